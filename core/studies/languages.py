"""How far one construction uses the same heads in different languages, between a floor and a ceiling.

A map from half of the items is noisier than a whole one, so a ceiling from halves would be too low for whole maps.
Every figure here is therefore of half maps: the first half of one paradigm against the second half of the other.
"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ..analysis.maps import unit_length
from ..arrays import Bools, Floats
from ..errors import Cure, HeadscopeError
from .heads import HeadStudy
from .study import derived
from .tables import PAIRS

MEASURES = ["overlap", "floor", "related", "ceiling"]
EXPLANATION = (
    "Overlap is the correlation of two maps over all heads. The floor is the same for unrelated phenomena in another "
    "language, and the ceiling for two halves of one paradigm. Every figure compares maps that were made from half of "
    "the items, so all have the same amount of noise."
)


@dataclass(frozen=True)
class Languages:
    """A study's paradigms that have a language."""

    rows: pd.DataFrame
    """By paradigm: its `language`, `construction` and `phenomenon`."""

    @classmethod
    def of(cls, study: HeadStudy, paradigms: list[str]) -> Languages:
        suite = study.suite()
        rows = [(name, suite.language(name), suite.construction(name), suite.phenomena[name]) for name in paradigms]
        table = pd.DataFrame(rows, columns=["paradigm", "language", "construction", "phenomenon"])
        return cls(table.dropna().set_index("paradigm"))

    @property
    def shared(self) -> pd.DataFrame:
        """The rows whose construction is there in several languages."""
        return self.rows[self.rows.groupby("construction")["language"].transform("nunique") > 1]

    def unrelated_to(self, rows: pd.DataFrame) -> Bools:
        """A phenomenon may go by another name in each language's file, so every name of these constructions counts."""
        names = self.rows["phenomenon"][self.rows["construction"].isin(rows["construction"])]
        return np.asarray(~self.rows["phenomenon"].isin(names))


@derived("values.parquet", PAIRS)
def mapped(study: HeadStudy) -> Languages:
    """Of the paradigms whose maps are finished."""
    return Languages.of(study, study.maps().paradigms)


def has_languages(study: HeadStudy) -> bool:
    """A study whose sentences are lost or have changed can still be browsed, so that is no error here."""
    with suppress(HeadscopeError):
        return not mapped(study).shared.empty
    return False


def require_languages(study: HeadStudy) -> Languages:
    if mapped(study).shared.empty:
        own = "Give your own file the columns `language` and `construction`"
        raise HeadscopeError(
            f"The study {study.name!r} has no maps of one construction in two languages.",
            Cure(f"{own}, or make a study with `--suite multilingual`.", f"{own}, or study the multilingual suite."),
        )
    return mapped(study)


@derived("values.parquet", PAIRS)
def overlap(study: HeadStudy) -> pd.DataFrame:
    """A row for each construction and two of its languages.

    `related` is the overlap with the phenomenon's other constructions in the other language. If it is as high as
    `overlap`, the heads belong to the phenomenon, and not to the construction.
    """
    languages = require_languages(study)
    rows, found = languages.rows.reset_index(), []
    alike = _half_correlations(study, list(rows["paradigm"]))
    spoken, built = rows["language"].to_numpy(), rows["construction"].to_numpy()
    for construction, own in rows.groupby("construction", sort=False):
        unrelated = languages.unrelated_to(own)
        related = ~unrelated & (built != construction)
        for one, other in combinations(own.sort_values("language").index, 2):
            if spoken[one] == spoken[other]:
                continue
            floor = [alike[at, unrelated & (spoken != spoken[at])] for at in (one, other)]
            kin = [alike[at, related & (spoken == spoken[beside])] for at, beside in ((one, other), (other, one))]
            ceiling = np.sqrt(max(alike[one, one], 0) * max(alike[other, other], 0))
            figures = alike[one, other], _mean(floor), _mean(kin), ceiling
            found.append((construction, spoken[one], spoken[other], *figures))
    return with_share(pd.DataFrame(found, columns=["construction", "language", "other_language", *MEASURES]))


def with_share(table: pd.DataFrame) -> pd.DataFrame:
    """Add how much of the way from the floor to the ceiling the overlap goes. Blank where there is hardly a way."""
    room = table["ceiling"] - table["floor"]
    return table.assign(share=(table["overlap"] - table["floor"]) / room.where(room > 0.05))


def averaged(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    return with_share(table.groupby(by, sort=False, as_index=False)[MEASURES].mean())


def finding(table: pd.DataFrame) -> str:
    """One or two sentences, from `overlap`."""
    mean = table[MEASURES].mean()
    words = f"Maps of one construction correlate at {mean['overlap']:.2f} across languages"
    ceiling = f"two halves of one paradigm at {mean['ceiling']:.2f}"
    if np.isnan(mean["floor"]):
        return (
            f"{words}, and {ceiling}. The study has no unrelated phenomenon, so there is no floor, and this does not "
            "show that the heads are special to the construction."
        )
    words = f"{words}. Unrelated phenomena correlate at {mean['floor']:.2f}, and {ceiling}."
    if np.isnan(mean["related"]):
        return words
    return f"{words} Other constructions of the same phenomenon correlate at {mean['related']:.2f} across languages."


def _half_correlations(study: HeadStudy, paradigms: list[str]) -> Floats:
    """`[paradigms, paradigms]`. The diagonal has each paradigm's two halves."""
    halves = (half.only(paradigms).values for half in study.half_maps())
    first, second = (unit_length(values - values.mean(1, keepdims=True)) for values in halves)
    return np.asarray(first @ second.T + second @ first.T) / 2


def _mean(parts: list[Floats]) -> float:
    values = np.concatenate(parts)
    return float(values.mean()) if len(values) else np.nan
