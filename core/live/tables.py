"""The tables that `prune` gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..ablation import Ablation
from ..analysis.specificity import assess
from ..data.suites import SUITES, Suite, open_suite
from ..data.task import Paradigm
from ..errors import Cure, HeadscopeError
from ..studies import masks
from ..studies.heads import HeadStudy
from . import controls, prune
from .lab import Lab
from .prune import Pruned, Trial


@dataclass(frozen=True)
class Rule:
    """So many heads by one of `masks.RULES`, from the map of `source` or else of each paradigm itself."""

    name: str
    count: int
    draw: int = 1
    source: str | None = None


def to_score(study: HeadStudy, suite: str | Path | Suite | None, paradigms: Sequence[str]) -> tuple[Suite, list[str]]:
    """The suite, by default the study's own, and its paradigms: those named, or those that the study has."""
    settings = study.settings
    scored = study.suite() if suite is None else open_suite(suite)
    known = scored.name in SUITES or (scored.name, scored.hash) == (settings.suite, settings.suite_hash)
    shared = [name for name in settings.paradigms if name in scored.phenomena]
    names = scored.select(paradigms or (shared if known else ()))
    if settings.judge_kind.trained:
        scored.require_pairs(names)
    return scored, names


def trial(study: HeadStudy, paradigm: Paradigm, ablation: Ablation, rule: Rule | None = None) -> Trial:
    items = paradigm.items("development")
    if rule is None:
        return Trial(tuple(items), ablation)
    if rule.name != "random" and not rule.source and paradigm.name not in study.settings.paradigms:
        raise HeadscopeError(
            f"The study {study.name!r} has no map of {paradigm.name!r}.",
            Cure(
                "Name one of its paradigms with --mask-from, or the heads with --heads.", "Choose the heads yourself."
            ),
        )
    if rule.source:
        study.require_map(rule.source)
    return Trial.of(items, masks.for_items(study, paradigm, rule.name, rule.count, rule.draw, rule.source), ablation)


@dataclass(frozen=True)
class Scoring:
    lab: Lab
    study: HeadStudy
    suite: Suite
    paradigm: Paradigm
    trial: Trial
    keep_states: bool

    def _pruned(self) -> Pruned:
        return prune.score(self.lab, self.study, self.trial, keep_states=self.keep_states)

    def sentences(self) -> pd.DataFrame:
        rows = self._pruned().sentences()
        rows.insert(0, "paradigm", self.paradigm.name)
        return rows

    def summary(self, with_controls: bool) -> pd.DataFrame:
        pruned = self._pruned()
        row = pruned.summary.assign(suite=self.suite.name)
        row.insert(0, "paradigm", self.paradigm.name)
        if with_controls:
            found = controls.controls(self.lab, self.study, self.suite, self.paradigm, self.trial)
            for name, effect in (("random", found.random), ("unrelated", found.unrelated), ("others", found.others)):
                for measure in ("baseline", "pruned", "margin_before", "margin_after"):
                    row[f"{name}_{measure}"] = getattr(effect, measure, float("nan"))
            row["perplexity_before"], row["perplexity_after"] = found.perplexity or (float("nan"), float("nan"))
            row["verdict"] = assess(pruned.effect, found).loss.value
        # The brackets keep a spreadsheet from reading a lone 8.10 as the number 8.1.
        listed = (" ".join(self.study.grid.names(mask)) for mask in dict.fromkeys(self.trial.masks))
        return row.assign(heads=" ".join(f"[{names}]" for names in listed))
