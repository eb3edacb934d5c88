"""What the Shapley paper (Fekete and Bjerva) claims, beside the same figure from the bundled studies.

Everything uses the paper's scaling and k.
"""

from collections import Counter

import numpy as np
import pandas as pd

from ..analysis import cluster_tests, clusters
from ..analysis.maps import TOP
from ..analysis.pruning import ONE_ORDER
from ..analysis.scaling import SCALINGS
from ..arrays import Bools
from ..errors import HeadscopeError
from ..studies import bundled, clustering
from ..studies.clustering import Grouping
from ..studies.heads import HeadStudy
from ..studies.library import Library
from .claim import Claim

PAPER_K = 10
PAPER_ALPHA = 0.001
PAPER_GROUPS: dict[str, tuple[float, bool, list[str]]] = {
    "NPI": (-4.809, True, [
        "npi_present_1", "sentential_negation_npi_scope", "only_npi_licensor_present",
        "matrix_question_npi_licensor_present", "sentential_negation_npi_licensor_present",
    ]),
    "Island": (0.995, False, [
        "adjunct_island", "complex_NP_island", "coordinate_structure_constraint_complex_left_branch",
        "left_branch_island_simple_question", "left_branch_island_echo_question",
    ]),
    "Quantifiers": (-2.053, False, ["superlative_quantifiers_1", "superlative_quantifiers_2"]),
    "Binding": (-8.719, True, [
        "principle_A_domain_1", "principle_A_domain_2", "principle_A_domain_3", "principle_A_c_command",
    ]),
    "Filler-gap": (-4.885, True, [
        "principle_A_case_2", "principle_A_reconstruction", "wh_questions_object_gap", "wh_questions_subject_gap",
        "wh_questions_subject_gap_long_distance", "wh_vs_that_no_gap", "wh_vs_that_no_gap_long_distance",
    ]),
    "Wh vs that": (-1.855, False, ["wh_vs_that_with_gap", "wh_vs_that_with_gap_long_distance"]),
}  # fmt: skip
"""The paper's t for each of its six clusters, whether it was significant, and the members that both models share."""


def claims(library: Library) -> list[Claim]:
    studies = [library.heads(bundled.PAPERS_BERT), library.heads(bundled.PAPERS_ROBERTA)]
    if not all(map(_has_every_map, studies)):
        raise HeadscopeError("The claims need every map of bert-paper and roberta-paper.", "Reinstall Headscope.")
    bert, roberta = (clustering.group(study, PAPER_K, "paper") for study in studies)
    groups = {name: np.isin(bert.paradigms, members) for name, (_, _, members) in PAPER_GROUPS.items()}
    return [
        _top_heads(bert),
        _shared_clusters(bert, roberta, groups),
        _in_cluster_pruning(bert, groups),
        _stability(bert, roberta),
        _separation(bert, roberta),
        _number_agreement(roberta),
    ]


def purity_by_scaling(library: Library) -> pd.DataFrame:
    """Purity against the phenomena for each bundled study and scaling, over k-means seeds."""
    studies = [
        study
        for study in library.with_maps().values()
        if study.bundled and study.settings.suite == "blimp" and _has_every_map(study)
    ]
    groupings = [clustering.group(study, PAPER_K, scaling) for study in studies for scaling in SCALINGS]
    rows = [(g.study.name, g.scaling, *clusters.mean_purity(g.clustering.reruns, g.phenomena)) for g in groupings]
    return pd.DataFrame(rows, columns=["study", "scaling", "purity", "sd"])


def _has_every_map(study: HeadStudy) -> bool:
    return study.finished("values") == set(study.settings.paradigms)


def _top_heads(bert: Grouping) -> Claim:
    def falls(curves: pd.DataFrame, column: str) -> tuple[float, float]:
        rows = curves.query(f"heads == {TOP}")
        return -rows[column][rows["draw"] == 0].mean(), -rows[column][rows["draw"] > 0].mean()

    fair = bert.study.fair_curves()
    one_order, one_order_random = falls(bert.study.curves(), f"{ONE_ORDER}delta")
    top, random = falls(fair, "delta")
    same_paradigms, _ = falls(fair, f"{ONE_ORDER}delta")
    best = fair.query(f"heads == {TOP} and draw == 0")
    return Claim(
        "Removing a paradigm's top ten heads costs much accuracy",
        "Shown as a curve (Figure 3), for one order of each pair, with no random control",
        f"In one order, as in the paper, BERT's mean accuracy falls by {one_order:.3f} (with ten random heads, by "
        f"{one_order_random:.3f}). On the {len(best)} paradigms that were also asked in both orders, it falls by "
        f"{same_paradigms:.3f} in one order and by {top:.3f} in both (with random heads, by {random:.3f}), while the "
        f"margin goes from {best['margin_before'].mean():.1f} to {best['margin_after'].mean():.1f}. The two differ "
        "because the pruned classifier leans to one position, which costs it answers in one order and cancels "
        "over both",
        "Asked in both orders, the fall is 0.10 or more beyond that of random heads",
        bool(top - random >= 0.1),
    )


def _shared_clusters(bert: Grouping, roberta: Grouping, groups: dict[str, Bools]) -> Claim:
    matches = {
        name: [float(clusters.match(group, g.labels)) for g in (bert, roberta)] for name, group in groups.items()
    }
    found = sum(min(pair) >= clusters.SAME_GROUP for pair in matches.values())
    return Claim(
        "At k = 10, six clusters appear in both BERT and RoBERTa",
        ", ".join(groups) + " (Table 2)",
        f"{found} of 6 appear in both. Overlap in BERT and RoBERTa: "
        + "; ".join(f"{name} {one:.2f}, {other:.2f}" for name, (one, other) in matches.items()),
        f"In both models, each group has a cluster that overlaps it by {clusters.SAME_GROUP} or more (Jaccard)",
        found == len(groups),
    )


def _in_cluster_pruning(bert: Grouping, groups: dict[str, Bools]) -> Claim:
    deltas, numbered = bert.deltas(), dict(enumerate(groups.values()))
    tests = cluster_tests.paper_test(deltas, numbered).set_axis(list(groups))
    significant = (tests["p_adjusted"] <= PAPER_ALPHA) & (tests["t"] < 0)
    sound = cluster_tests.permutation_test(bert.margin_deltas(), numbered).set_axis(list(groups))["p_adjusted"] <= 0.05

    def listed(rows: list[tuple[str, float, bool]]) -> str:
        return "t: " + ", ".join(f"{name} {t:.3f}{' (significant)' * bool(mark)}" for name, t, mark in rows)

    return Claim(
        "In BERT, in-cluster pruning hurts significantly more for NPI, Binding and Filler-gap",
        listed([(name, t, mark) for name, (t, mark, _) in PAPER_GROUPS.items()]) + " (Table 8)",
        listed([(name, tests["t"][name], significant[name]) for name in groups])
        + f". Headscope's own test, on margins, passes, at 0.05: {', '.join(sound.index[sound]) or 'none'}",
        f"On the paper's groups, its three significant ones are so here, by its test at {PAPER_ALPHA}",
        all(significant[name] for name, (_, mark, _) in PAPER_GROUPS.items() if mark),
    )


def _stability(bert: Grouping, roberta: Grouping) -> Claim:
    table = clustering.purities(bert, roberta).set_index(["against", "runs_of"])
    purity, chance = table["purity"], table["purity"] + 3 * table["sd"]
    models = {bert.study.name: "BERT", roberta.study.name: "RoBERTa"}
    return Claim(
        "Clusters are far more stable than chance",
        "Purity against BERT's: BERT 0.497, RoBERTa 0.530, random 0.277. "
        "Against RoBERTa's: BERT 0.532, RoBERTa 0.765, random 0.285 (Table 5)",
        ". ".join(
            f"Against {label}'s: BERT {purity[name, bert.study.name]:.3f}, "
            f"RoBERTa {purity[name, roberta.study.name]:.3f}, "
            f"random {purity[name, 'random clusters']:.3f}"
            for name, label in models.items()
        ),
        "All four purities are over three standard deviations above that of random clusters",
        all(purity[against, runs] > chance[against, "random clusters"] for against in models for runs in models),
    )


def _separation(*models: Grouping) -> Claim:
    purities, sizes, descriptions = [], [], []
    for model, label in zip(models, ("BERT", "RoBERTa"), strict=True):
        largest = max(model.groups.values(), key=np.count_nonzero)
        purities.append(clusters.mean_purity(model.clustering.reruns, model.phenomena)[0])
        sizes.append(largest.sum())
        descriptions.append(
            f"{label}: purity against the phenomena {purities[-1]:.3f}, "
            f"largest cluster {sizes[-1]} paradigms of {len(set(model.phenomena[largest]))} phenomena"
        )
    return Claim(
        "RoBERTa separates phenomena better",
        "BERT puts 25 paradigms of nine phenomena in one cluster; RoBERTa has no such cluster",
        ". ".join(descriptions),
        "RoBERTa has the higher purity and the smaller largest cluster",
        bool(purities[1] > purities[0] and sizes[1] < sizes[0]),
    )


def _number_agreement(roberta: Grouping) -> Claim:
    wanted = "determiner_noun_agreement"
    contents = [Counter(roberta.maps.phenomena[name] for name in roberta.members(c)) for c in roberta.groups]
    best = max(contents, key=lambda counts: counts[wanted])
    determiner, verb = best[wanted], best["subject_verb_agreement"]
    return Claim(
        "In RoBERTa, number agreement is one cluster",
        "All eight determiner-noun paradigms with three subject-verb ones, in a cluster of 12 (Table 3)",
        f"{determiner} of 8 determiner-noun paradigms with {verb} subject-verb ones, in a cluster of {best.total()}",
        "One cluster has all eight and at least three subject-verb paradigms, and they are most of it",
        determiner == 8 and verb >= 3 and determiner + verb > best.total() / 2,
    )
