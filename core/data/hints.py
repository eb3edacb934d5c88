"""What the user has said about their files, and what to ask them where a file can be read in more than one way."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from ..errors import Cure, HeadscopeError, unknown

ORDERS = ("good-first", "bad-first")
NO_COLUMN = "none"


@dataclass(frozen=True)
class Hints:
    """A column is named by its header, or by its number from 1. `NO_COLUMN` says that an optional one is not there."""

    good: str | None = None
    bad: str | None = None
    header: bool = False
    """Whether there is one, though the columns are given by number."""
    order: str | None = None
    paradigm_column: str | None = None
    phenomenon_column: str | None = None
    sentence_column: str | None = None
    """Of a table with one sentence to a row."""
    label_column: str | None = None
    """It says whether a row's sentence is grammatical, or which of a row's two sentences is."""
    good_label: str | None = None
    """The label of a grammatical sentence."""
    first_label: str | None = None
    """The label which says that the first of a row's two sentences is the grammatical one."""
    item_column: str | None = None
    prefix_column: str | None = None
    """It holds a beginning, which the sentence columns continue."""
    region_column: str | None = None
    """It holds the words of each sentence that are scored."""
    factors: tuple[str, ...] = ()
    """The columns whose levels make a design's conditions."""
    contrast: tuple[str, ...] = ()
    """The levels that are predicted to be more surprising, each as `factor=level` or `factor=level>other level`.

    One factor gives its main effect, and several give their interaction.
    """
    formula: str | None = None
    """A prediction in SyntaxGym's notation, in place of a contrast or of the file's own predictions."""
    margin: tuple[int, ...] = ()
    """The comparisons whose effects add up to the margin, counted from 1. By default all the inequalities do."""
    tolerance: float | None = None
    """How many bits apart the sides of `=` may be."""

    def __post_init__(self) -> None:
        # The command line and JSON give lists, and a caller may give one name alone. Hints are used as keys.
        for name in ("factors", "contrast", "margin"):
            given = getattr(self, name) or ()
            object.__setattr__(self, name, (given,) if isinstance(given, str | int) else tuple(given))
        if self.order not in (None, *ORDERS):
            raise unknown("order", str(self.order), ORDERS)
        if (self.good is None) != (self.bad is None) or (self.good is not None and self.good == self.bad):
            raise HeadscopeError(
                "The grammatical and the ungrammatical sentences need a column each.",
                Cure("Name two different columns, one with --good and one with --bad.", "Choose two different ones."),
            )
        if self.contrast and self.formula:
            raise HeadscopeError("A contrast and a formula were both given.", "Give one of them.")
        if self.tolerance is not None and not 0 <= self.tolerance < math.inf:
            raise HeadscopeError(f"The tolerance must be a number of bits from 0 up, not {self.tolerance}.")

    def with_answer(self, answer: "Hints") -> "Hints":
        said = {each.name: getattr(answer, each.name) for each in fields(self)}
        return replace(self, **{name: value for name, value in said.items() if value != getattr(Hints, name)})


@dataclass(frozen=True)
class Choice:
    value: str | bool | tuple[str, ...]
    label: str


@dataclass(frozen=True)
class Ask:
    """One control of a form."""

    field: str
    """Of `Hints`."""
    prompt: str
    choices: tuple[Choice, ...]
    several: bool = False
    """Whether the answer is a list of the choices' values."""


class AmbiguousError(HeadscopeError):
    """The file can be read in more than one way. A page shows `sample` and `asks`, and the command names a flag."""

    def __init__(
        self,
        question: str,
        flags: str,
        sample: Sequence[Sequence[str]],
        asks: Sequence[Ask],
        columns: Sequence[str] = (),
    ) -> None:
        super().__init__(question, Cure(flags, "Answer below."))
        self.question, self.sample, self.asks, self.columns = question, sample, tuple(asks), columns
        self.topic = (asks[0].field, *columns)
        """The key for `Reader.answers`. One answer serves every file that begins with the same row."""

    def answer(self, chosen: Mapping[str, Any]) -> Hints:
        """From the value that was chosen for each `Ask`, by its field."""
        return Hints(**{ask.field: chosen[ask.field] for ask in self.asks})


def ask_order(file: str, sample: Sequence[Sequence[str]]) -> AmbiguousError:
    labels = ("The grammatical one comes first", "The ungrammatical one comes first")
    return AmbiguousError(
        f"Nothing in {file} says which sentence of each pair is the grammatical one.",
        "Star the ungrammatical ones, or add `--order good-first` or `--order bad-first`.",
        sample,
        [Ask("order", "In each pair of lines", tuple(map(Choice, ORDERS, labels)))],
    )
