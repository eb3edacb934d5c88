"""What a study's report says and shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from ..ablation import WAYS_OFF
from ..analysis import pruning, specificity
from ..analysis.maps import TOP, held_in_both
from ..data.catalogue import title
from ..data.nli import TASKS
from ..data.topics import Topic
from ..erasure.erasers import usual
from ..figures import clusters, erasure, heads
from ..figures import languages as language_figures
from ..figures import lesions as lesion_figures
from ..figures import pruning as pruning_figures
from ..lesions import tables as lesion_tables
from ..lesions.lesion import Lesion
from ..studies import clustering, languages
from ..studies.erasure import ErasureStudy
from ..studies.heads import HeadStudy
from ..studies.warnings import warnings
from . import designs
from . import lesions as lesion_words

MOST_MAPS = 24
FEWEST_TO_CLUSTER = 4


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: Sequence[str] = ()
    figures: Sequence[go.Figure] = ()
    tables: Sequence[pd.DataFrame] = ()


def of_heads(study: HeadStudy, among: Sequence[HeadStudy], lesions: Sequence[Lesion] = ()) -> Iterator[Section]:
    yield _maps(study, study.sibling(among))
    yield _accuracy(study)
    if study.settings.own_suite and len(margins := designs.margins(study)):
        yield Section("Designs", [designs.MARGIN], tables=[margins])
    if study.has_curves:
        yield _pruning(study)
    if lesions:
        yield _lesions(lesions)
    if len(study.maps().paradigms) >= FEWEST_TO_CLUSTER:
        yield _clusters(study, among)
    if languages.has_languages(study):
        yield _languages(study)


def _maps(study: HeadStudy, sibling: HeadStudy | None) -> Section:
    maps, figures = study.maps(), []
    topics = [Topic("paradigm", name) for name in maps.paradigms]
    if len(topics) > MOST_MAPS:
        topics = [Topic("phenomenon", name) for name in dict.fromkeys(maps.phenomena.values())]
    for topic in topics[:MOST_MAPS]:
        values = maps.mean(members := topic.paradigms(maps.phenomena))
        held = held_in_both(values, sibling.maps().mean(members)) if sibling else ()
        figures.append(
            heads.heatmap(values, title(topic.name), label=study.settings.game.label, marked=held, height=360)
        )
    words = ["Orange heads help, and blue ones hurt. A dot marks a value that cannot be told from zero."]
    if sibling:
        words.append(f"Ringed heads are in the top {TOP} again when the classifier is trained anew ({sibling.name}).")
    if len(topics) > MOST_MAPS:
        words.append(f"These are the first {MOST_MAPS} of {len(topics)} phenomena.")
    return Section("Head values", [*words, *warnings(study, maps.paradigms)], figures)


def _accuracy(study: HeadStudy) -> Section:
    rows, words = study.accuracy(), []
    if rows["bigram_accuracy"].notna().any():
        words.append(f"A model of word bigrams, trained on the same pairs, gets {rows['bigram_accuracy'].mean():.0%}.")
    return Section("Accuracy", words, [heads.accuracy(rows)])


def _pruning(study: HeadStudy) -> Section:
    rows, tables = study.curves(), []
    heading = f"Mean of {rows['paradigm'].nunique()} paradigms"
    figures = [
        pruning_figures.curve(pruning.curve(rows, each), heading, measure=each) for each in pruning.measures(rows)
    ]
    words = [f"Heads that are off give {WAYS_OFF[study.settings.off]}.", specificity.MARGIN]
    n = min(TOP, int(rows["heads"].max()))
    if recorded := {name: found for name in study.maps().paradigms if (found := study.recorded_controls(name, n))}:
        verdicts = [
            (title(name), own.baseline, own.pruned, specificity.assess(own, controls).sentence)
            for name, (own, controls) in recorded.items()
        ]
        tables.append(pd.DataFrame(verdicts, columns=["Paradigm", "Accuracy", f"Top {n} heads off", "The loss"]))
    return Section("Pruning", words, figures, tables)


def _lesions(lesions: Sequence[Lesion]) -> Section:
    figures = [lesion_figures.dissociation(lesion_tables.costs(lesions))]
    for lesion in lesions[:MOST_MAPS]:
        figures.append(lesion_figures.dose_curve(lesion_tables.doses([lesion]), lesion.kind, title=title(lesion.name)))
    words = [lesion_words.METHOD, lesion_words.AIMED_FOR, lesion_words.VERDICTS]
    return Section("Lesions", words, figures, [lesion_words.overview(lesions)])


def _clusters(study: HeadStudy, among: Sequence[HeadStudy]) -> Section:
    grouping = clustering.group(study)
    points, method = grouping.plane()
    figure = clusters.plane(grouping.marked(among).assign(x=points[:, 0], y=points[:, 1]), "cluster", method)
    headings = {
        "cluster": "Cluster",
        "name": "Name",
        "firmness": "Firmness",
        "survives": "Survives retraining",
        "words_explain": "Words may explain it",
    }
    table = grouping.overview(among).filter(list(headings)).rename(columns=headings)
    if grouping.can_be_tested:
        table["p of sharing heads (Holm)"] = grouping.tests()["p_adjusted"]
    table["Members"] = ["; ".join(map(title, grouping.members(cluster))) for cluster in grouping.groups]
    caveat = grouping.words_caveat()
    return Section(f"Clusters (k = {grouping.k})", [caveat] if caveat else [], [figure], [table])


def _languages(study: HeadStudy) -> Section:
    rows = languages.overlap(study)
    means = languages.averaged(rows, ["construction"])
    labels = [title(name) for name in means["construction"]]
    figure = language_figures.overlap(means, labels, "The same heads across languages")
    return Section("Languages", [languages.finding(rows), languages.EXPLANATION], [figure])


def of_erasure(study: ErasureStudy) -> Iterator[Section]:
    probes = study.probes()
    yield Section(
        "Probes",
        ["Held-out accuracy of each classifier, and of a second series after the first."],
        [
            erasure.probes(probes, "accuracy", "While directions are removed"),
            erasure.probes(probes, "after_null", "After all are removed"),
        ],
    )
    if scored := study.scored():
        yield Section(
            "What the model loses",
            [study.conclusion(), "The dotted line is the unedited model, and bands are paired 95% intervals."],
            [erasure.accuracy(study.compared(task, usual(names)), TASKS[task]) for task, names in scored.items()],
        )
