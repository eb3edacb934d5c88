"""The causal test of shared grammar: find a lesion in one language, and see what it costs the others.

The search sees no sentence of another language, neither to spare its grammar nor to spare its fluency.
"""

from collections.abc import Callable

import pandas as pd

from ..data import fluency
from ..data.suites import Suite
from ..data.topics import Topic
from ..errors import HeadscopeError, unknown
from ..lesions.find import Wish, find
from ..lesions.plan import FEWEST_PAIRS, Divided, Plan, Sample, grammatical
from ..lesions.subject import Subject
from ..progress import Step
from ..studies.heads import HeadStudy
from ..studies.languages import Languages, require_languages
from . import controls, prune
from .lab import Lab
from .prune import Trial
lazy from .lesion_model import JudgedModel

SAME, UNRELATED = "same constructions", "unrelated phenomena"
TESTED_ITEMS = 210
"""Of each language's same constructions, and of its unrelated phenomena."""


def targets(languages: Languages, language: str) -> list[str]:
    """The phenomena, and then the constructions, that this language shares with another."""
    own = languages.shared[languages.shared["language"] == language]
    return list(dict.fromkeys([*own["phenomenon"], *own["construction"]]))


def _chosen(languages: Languages, language: str, target: str | None) -> pd.DataFrame:
    """The paradigms to find the lesion on."""
    shared = languages.shared
    if (own := shared[shared["language"].str.casefold() == language.casefold()]).empty:
        raise unknown("language with a construction in common", language, dict.fromkeys(shared["language"]))
    if target is None:
        return own
    if target not in (known := targets(languages, own["language"].iloc[0])):
        raise unknown(f"shared phenomenon or construction in {language}", target, known)
    return own[(own["construction"] == target) | (own["phenomenon"] == target)]


def plan(suite: Suite, languages: Languages, chosen: pd.DataFrame) -> Plan:
    """It spares only this language's unrelated phenomena, and the fluency of its grammatical sentences."""
    language, rows = chosen["language"].iloc[0], languages.rows
    target = Divided.of(suite, list(chosen.index))
    if min(len(target.searched.items), len(target.scored.items)) < FEWEST_PAIRS // 4:
        raise HeadscopeError(
            f"{language} has too few such pairs, as a lesion needs some to search on and others to be scored on.",
            f"Give it at least {FEWEST_PAIRS} pairs that differ from each other.",
        )
    unrelated = rows[languages.unrelated_to(chosen) & (rows["language"] == language)]
    others = {str(name): Divided.of(suite, list(own.index)) for name, own in unrelated.groupby("phenomenon")}
    searched, scored = (
        tuple(dict.fromkeys(map(grammatical, sample.items))) for sample in (target.searched, target.scored)
    )
    return Plan(
        topic=Topic("phenomenon", f"the constructions of {language}"),
        phenomenon=chosen["phenomenon"].iloc[0],
        target=target,
        relatives=Sample((), ()),
        others={name: each for name, each in others.items() if each.searched.items and each.scored.items},
        others_are_borrowed=False,
        searched_text=searched[: len(fluency.searching_text())],
        scored_text=scored[: len(fluency.measuring_text())],
        text_is_own=True,
        probe=(),
        starter=Sample((), ()),
    )


def transfer(
    lab: Lab, study: HeadStudy, language: str, target: str | None, wish: Wish, report: Callable[[Step], None]
) -> pd.DataFrame:
    """A row for the same constructions in each language, the lesion's own first, then for unrelated phenomena."""
    suite, languages = study.suite(), require_languages(study)
    chosen = _chosen(languages, language, target)
    language, rows, planned = chosen["language"].iloc[0], languages.rows, plan(suite, languages, chosen)
    judge, means = lab.judge(study), lab.means(study, study.settings.off)
    lesion = find(Subject(JudgedModel(judge, means, lab.between), wish.kind, {}), planned, wish.most, report)
    kinds = {SAME: rows["construction"].isin(chosen["construction"]), UNRELATED: languages.unrelated_to(chosen)}
    groups = [
        (kind, spoken, names)
        for kind, members in kinds.items()
        for spoken in dict.fromkeys([language, *rows["language"]])
        if (names := list(rows.index[members & (rows["language"] == spoken)]))
    ]
    found = []
    for done, (kind, spoken, names) in enumerate(groups):
        report(Step("Scoring the other languages", "groups", done, len(groups), None))
        if not (items := Divided.of(suite, names).scored.first(TESTED_ITEMS).items):
            continue
        pruned = prune.score(lab, study, Trial(items, lesion.ablation()))
        # Every language meets the same random parts, since they are drawn under one name.
        random = controls.random_effect(lab, study, str(chosen.index[0]), pruned.trial)
        about = {"lesion_of": language, "parts": wish.kind, "size": lesion.size, "language": spoken, "tested": kind}
        measured = pruned.summary.iloc[0][["baseline", "pruned", "delta", "low", "high"]].to_dict()
        margins = {name: pruned.counts[name] for name in ("margin_before", "margin_after")}
        spared = kind == UNRELATED and spoken == language
        found.append(
            about | {"spared": spared, "pairs": len(items)} | measured | {"random_pruned": random.pruned} | margins
        )
    return pd.DataFrame(found)
