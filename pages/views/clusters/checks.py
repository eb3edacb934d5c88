"""The views of the Clusters page that ask whether to believe it."""

import pandas as pd
import streamlit as st

from headscope.core.analysis.cluster_tests import PERMUTATIONS
from headscope.core.analysis.clusters import RUNS
from headscope.core.analysis.maps import TOP
from headscope.core.analysis.scaling import SCALING_TITLES
from headscope.core.figures import clusters as figures
from headscope.core.reports import head_claims
from headscope.core.reports.methods import judged_by
from headscope.core.studies import clustering
from headscope.core.studies.bundled import PAPERS_BERT, PAPERS_ROBERTA
from headscope.core.studies.clustering import Grouping
from headscope.pages.widgets import access, claims, cluster_map, downloads, frame, jobs, text, url
from headscope.pages.widgets.text import signed

from .explore import label

ALPHA = 0.05
COUNTERPARTS = {PAPERS_BERT: PAPERS_ROBERTA, PAPERS_ROBERTA: PAPERS_BERT, "bert": "roberta", "roberta": "bert"}
"""The study to compare each with, if the reader names none."""


def _number(value: float, form: str, scale: float = 1) -> str:
    return "–" if pd.isna(value) else signed(scale * value, form).removeprefix("+")


def _verdict(p: float) -> str:
    if pd.isna(p):
        return "too few paradigms"
    return text.tag("shares heads", "cool") if p <= ALPHA else "cannot tell"


def test(grouping: Grouping) -> None:
    if not grouping.can_be_tested:
        text.notice(
            "The test needs each paradigm's top heads scored on every other, which this study does not have yet."
        )
        jobs.offer_cross_pruning(grouping.study)
        return
    table = grouping.tests()
    accuracy = "one-order accuracy" if grouping.study.settings.training else "accuracy"
    tested, passed = table["p"].count(), (table["p_adjusted"] <= ALPHA).sum()
    if not tested:
        text.notice(
            "No cluster can be tested at this k: a test needs two paradigms inside a cluster and two outside it."
        )
        return
    text.lead(
        f"In {passed} of {tested} testable clusters, switching off one member's top {TOP} heads hurts the other "
        "members more than chance explains."
    )
    text.table(
        [
            "Cluster",
            "Extra change in members' margin, in nats",
            "p (Holm)",
            "Verdict",
            f"Paper's test, in points of {accuracy}: inside",
            "outside",
            "t",
            "p (Bonferroni)",
        ],
        [
            (
                label(row["cluster"], row["name"]),
                _number(row["effect"], ".2f"),
                _number(row["p_adjusted"], ".2g"),
                _verdict(row["p_adjusted"]),
                _number(row["paper_inside"], ".1f", 100),
                _number(row["paper_outside"], ".1f", 100),
                _number(row["paper_t"], ".2f"),
                _number(row["paper_p_adjusted"], ".2g"),
            )
            for row in table.to_dict("records")
        ],
        wide=True,
    )
    downloads.save("cluster-tests", table)
    text.caption(
        "The first test reads margins. It leaves out each mask's effect on its own paradigm, removes each mask's "
        "strength and each "
        f"paradigm's fragility, and permutes the labels {PERMUTATIONS:,} times. The paper's t-test, on the right and "
        "in the figure, does none of that, so it can pass a cluster that is merely fragile. "
        f"{judged_by(grouping.study)}."
    )
    figure = figures.inside_outside(grouping.deltas(), grouping.groups, grouping.names)
    study = grouping.study
    cells = study.paper_cross_pruning() if study.has("paper-cross-pruning") else study.cross_pruning()
    downloads.chart("cross-pruning", figure, cells, f"Changes are in {accuracy}. {cluster_map.subject(grouping)}")


def compare(grouping: Grouping) -> None:
    study = grouping.study
    others = {name: other for name, other in frame.studies().items() if other != study}
    if not others:
        text.notice("There is no other study to compare with.")
        return
    other = others[url.select("other", "Compare with", frame.titles(others), COUNTERPARTS.get(study.name), width=380)]
    shared = len(clustering.group(study, None, grouping.scaling, other).paradigms)
    one = clustering.group(study, min(grouping.k, shared), grouping.scaling, other)
    if shared < len(grouping.paradigms):
        text.caption(f"Both are clustered on the paradigms that they share ({shared}), with k = {one.k}.")
    two = one.in_study(other)
    flows = clustering.flows(one, two)
    kept = (flows["cluster"] == flows["other_matches"]).sum()
    text.lead(f"With the clusters matched as well as possible, {kept} of {shared} paradigms stay in theirs.")
    downloads.chart(
        "flows", figures.flows(flows, [study.name, other.name]), flows, cluster_map.subject(one), sources=[study, other]
    )
    if study.settings.judge != other.settings.judge:
        text.caption("The two studies have different judges, so their groupings are compared, and not their values.")
    elif study.settings.weights_sha256 == other.settings.weights_sha256:
        agreement = clustering.map_agreement(study, other)
        text.caption(
            f"These studies share a model, so single heads can be compared too. In the median paradigm their maps "
            f"correlate at {agreement['correlation'].median():.2f}, and "
            f"{agreement['top_ten_shared'].median():.0f} of the top {TOP} heads are the same."
        )
        downloads.save("map-agreement", agreement)
    _purities("purity", clustering.purities(one, two), "runs_of", "against", f"Purity of {RUNS} runs of", "against ")
    text.caption(
        "Purity is the share of paradigms that are in their cluster's commonest class (the paper's Table 5), with its "
        "standard deviation over runs. It rises with k even for random clusters, so read it against that row."
    )


def _purities(name: str, rows: pd.DataFrame, down: str, across: str, corner: str, prefix: str = "") -> None:
    cells = rows.assign(
        cell=[f"{purity:.3f} ± {sd:.3f}" for purity, sd in zip(rows["purity"], rows["sd"], strict=True)]
    )
    text.table(
        [corner, *(prefix + column for column in rows[across].unique())],
        [(key, *group["cell"]) for key, group in cells.groupby(down, sort=False)],
    )
    downloads.save(name, rows)


def paper(_: Grouping) -> None:
    found = head_claims.claims(access.library())
    downloads.about(access.library().heads(PAPERS_BERT), "and-roberta")
    text.caption(
        "Fekete and Bjerva's claims, beside the same figures from the studies of the paper's experiment, with "
        "the paper's scaling and "
        "k = 10. The controls above do not apply here."
    )
    claims.table(found)
    st.subheader("How well the clusters follow the phenomena", anchor=False)
    rows = head_claims.purity_by_scaling(access.library())
    _purities(
        "purity-by-scaling",
        rows.assign(scaling=rows["scaling"].map(SCALING_TITLES)),
        "study",
        "scaling",
        "Purity at k = 10",
    )
    text.caption(
        f"Means and standard deviations over {RUNS} k-means seeds. The default scaling was picked, before these "
        "studies were made, by this same measure on BERT values; so BERT's figure is flattered, and RoBERTa's is the "
        "fair test."
    )
