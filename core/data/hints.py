"""What the user has said about their files, and what to ask them where a file can be read in more than one way."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ..errors import Cure, HeadscopeError, unknown

ORDERS = ("good-first", "bad-first")
NO_COLUMN = "none"


def _hint(metavar: str, meaning: str, default: object = None) -> Any:
    """The command line makes a flag of each hint, with `meaning` as its help."""
    return field(default=default, metadata={"metavar": metavar, "meaning": meaning})


@dataclass(frozen=True)
class Hints:
    """A column is named by its header, or by its number from 1. `NO_COLUMN` says that an optional one is not there."""

    good: str | None = _hint("COLUMN", "the grammatical sentences' header, or its number if there is none")
    bad: str | None = _hint("COLUMN", "the same for the ungrammatical ones")
    header: bool = _hint("", "the columns are given by number, but they do have a header", False)
    order: str | None = _hint("ORDER", f"{' or '.join(ORDERS)}, for sentences that have no header or star")
    paradigm_column: str | None = _hint("COLUMN", "default: a usual name, or else the file's name serves")
    phenomenon_column: str | None = _hint("COLUMN", "likewise")
    sentence_column: str | None = _hint("COLUMN", "in a table with one sentence to a row")
    label_column: str | None = _hint("COLUMN", "it says whether a row's sentence is grammatical, or which of two is")
    good_label: str | None = _hint("LABEL", "the label of a grammatical sentence")
    first_label: str | None = _hint("LABEL", "the label which says that the first of two sentences is grammatical")
    item_column: str | None = _hint("COLUMN", "it gathers rows into items")
    prefix_column: str | None = _hint("COLUMN", "it holds a beginning, which the sentence columns continue")
    region_column: str | None = _hint("COLUMN", "it holds the words of each sentence that are scored")
    factors: tuple[str, ...] = _hint("NAME,NAME", "the columns whose levels make a design's conditions", ())
    contrast: tuple[str, ...] = _hint(
        "LEVELS",
        "the levels that should be more surprising, each as factor=level or factor=level>other: "
        "one gives a main effect, and several, with commas between them, give an interaction",
        (),
    )
    formula: str | None = _hint("TEXT", "a prediction in SyntaxGym's notation, in place of a contrast or a file's own")
    margin: tuple[int, ...] = _hint("N,N", "the comparisons that make the margin, from 1 (default: all < and >)", ())
    tolerance: float | None = _hint("BITS", "how far apart the sides of = may be (default: 0.001)")

    def __post_init__(self) -> None:
        # The command line gives text, and JSON gives lists. Hints are used as keys, so they hold tuples.
        for name in ("factors", "contrast", "margin"):
            object.__setattr__(self, name, _several(getattr(self, name)))
        try:
            object.__setattr__(self, "margin", tuple(map(int, self.margin)))
            object.__setattr__(self, "tolerance", None if self.tolerance is None else float(self.tolerance))
        except ValueError as error:
            raise HeadscopeError(
                "The margin is given as whole numbers, such as 1,2, and the tolerance as a number, such as 0.5."
            ) from error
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

    def with_answer(self, answer: Hints) -> Hints:
        said = {each.name: getattr(answer, each.name) for each in fields(self)}
        return replace(self, **{name: value for name, value in said.items() if value != getattr(Hints, name)})


def _several(given: str | int | Sequence[object] | None) -> tuple[object, ...]:
    if isinstance(given, str):
        return tuple(each.strip() for each in given.split(",") if each.strip())
    return (given,) if isinstance(given, int) else tuple(given or ())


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
        [Ask("order", "In each pair of lines", tuple(map(Choice, ORDERS, labels, strict=True)))],
    )
