"""An item as its author wrote it: conditions, their regions, and predictions. A minimal pair is the simplest one."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..errors import Cure, HeadscopeError
from .predictions import TOLERANCE, Comparison, Place, Prediction, parse, written
from .task import LONGEST_SENTENCE, Item, Span, Term

DESIGN_COLUMN = "headscope_design"
"""Of a suite's table: each `DesignItem` as JSON. It is empty for a plain pair, and a suite of plain pairs lacks it."""
WHOLE = "*"
"""In a formula, all of a sentence."""
SENTENCE = "sentence"
"""The only region of a plain pair."""
CRITICAL = "critical"
"""The region that a spreadsheet marks, or the continuation of a prefix."""


@dataclass(frozen=True, slots=True)
class Region:
    name: str
    """What formulas call it. In SyntaxGym this is its number."""
    span: Span | None
    """It may be empty, and then has no surprisal. None leaves the choice of words to the judge, as in a `Term`."""
    label: str = ""
    """The author's description of it, if there is one."""


@dataclass(frozen=True, slots=True)
class Word:
    region: str
    text: str
    span: Span


@dataclass(frozen=True, slots=True)
class Condition:
    name: str
    sentence: str
    regions: tuple[Region, ...]
    """From left to right. Together they cover every word."""
    levels: tuple[tuple[str, str], ...] = ()
    """Each factor, with its level in this condition."""

    def span(self, region: str) -> Span | None:
        if region == WHOLE:
            return 0, len(self.sentence)
        return next(each.span for each in self.regions if each.name == region)

    def words(self) -> Iterator[Word]:
        """What stands between spaces. A word is cut where a region ends, so a region's words add up to the region."""
        for region in self.regions:
            start, stop = region.span or (0, len(self.sentence))
            for match in re.compile(r"\S+").finditer(self.sentence, start, stop):
                yield Word(region.name, match[0], match.span())


@dataclass(frozen=True, slots=True)
class Verdict:
    prediction: str
    """The comparison, as its formula spells it."""
    effect: float
    """In bits."""
    holds: bool


@dataclass(frozen=True, slots=True)
class DesignItem:
    name: str
    """The author's number for it, or else its place in the paradigm, from 1."""
    conditions: tuple[Condition, ...]
    predictions: tuple[Prediction, ...]
    picked: tuple[int, ...] = ()
    """The comparisons whose effects add up to the margin, counted from 1. With none, all that have a margin do."""

    @classmethod
    def pair(cls, name: str, good: str, bad: str) -> DesignItem:
        whole = (Region(SENTENCE, None),)
        return cls.contrast(name, Condition("good", good, whole), Condition("bad", bad, whole), SENTENCE)

    @classmethod
    def contrast(cls, name: str, good: Condition, bad: Condition, region: str) -> DesignItem:
        """Predicts that the region is less surprising in the good sentence."""
        return cls(name, (good, bad), (parse(f"{written((good.name, region))} < {written((bad.name, region))}"),))

    @property
    def comparisons(self) -> list[Comparison]:
        return [*prediction.comparisons for prediction in self.predictions]

    @property
    def in_margin(self) -> list[Comparison]:
        numbered = enumerate(self.comparisons, start=1)
        return [each for number, each in numbered if each.has_margin and (number in self.picked or not self.picked)]

    def terms(self) -> dict[Place, Term]:
        """What to score for `verdicts` and for a plot by region: every region of every condition, with weight 1."""
        places = [(condition.name, region.name) for condition in self.conditions for region in condition.regions]
        places += [place for comparison in self.comparisons for place, _ in comparison.weights]
        return {place: self._term(place, 1) for place in places}

    def verdicts(self, surprisals: Mapping[Place, float]) -> list[Verdict]:
        """One for each comparison, from surprisals in bits."""
        return [Verdict(each.text, each.effect(surprisals), each.holds(surprisals)) for each in self.comparisons]

    def margin(self) -> Item:
        """What studies work on."""
        if not self.in_margin:
            raise HeadscopeError(
                "These items have no margin, because `=` and comparisons with a constant have none.",
                Cure("Add a prediction with < or >, or use `headscope score`.", "Add a prediction with < or >."),
            )
        return self.summed(self.in_margin)

    def summed(self, comparisons: Sequence[Comparison]) -> Item:
        """The item whose margin is the sum of some comparisons' effects, in a judge's own unit and with no constant."""
        weights: dict[Place, float] = {}
        for comparison in comparisons:
            for place, weight in comparison.weights:
                # A term weighs a log-probability, which is minus a surprisal.
                weights[place] = weights.get(place, 0) - weight
        terms = sorted((self._term(*each) for each in weights.items()), key=lambda term: term.weight < 0)
        counted = [term for term in terms if term.weight and (not term.region or term.region[0] < term.region[1])]
        return Item(tuple(counted or terms))

    def _term(self, place: Place, weight: float) -> Term:
        condition = next(each for each in self.conditions if each.name == place[0])
        return Term(condition.sentence, weight, condition.span(place[1]))

    def shown(self) -> dict[str, str]:
        """Each condition's sentence, with square brackets around the regions that the predictions are about."""
        places = {place for comparison in self.comparisons for place, _ in comparison.weights}
        return {
            each.name: bracketed(each.sentence, [r.span for r in each.regions if (each.name, r.name) in places])
            for each in self.conditions
        }

    def fault(self) -> str:
        """Why the item cannot be scored, if it cannot."""
        regions = {each.name: {WHOLE, *(region.name for region in each.regions)} for each in self.conditions}
        for comparison in self.comparisons:
            for (condition, region), _ in comparison.weights:
                if condition not in regions:
                    return f"it lacks the condition “{condition}”"
                if region not in regions[condition]:
                    return f"its condition “{condition}” has no region “{region}”"
        for each in self.conditions:
            if not each.sentence:
                return f"the sentence of its condition “{each.name}” is empty"
            if len(each.sentence) > LONGEST_SENTENCE:
                return f"a sentence is longer than {LONGEST_SENTENCE:,} characters"
        return ""

    def to_json(self) -> str:
        """For a cell of a stored suite. A suite's hash depends on this text, so its form must not change."""
        conditions = [
            [each.name, each.sentence, [[r.name, r.span, r.label] for r in each.regions], each.levels]
            for each in self.conditions
        ]
        record = {
            "item": self.name,
            "conditions": conditions,
            "predictions": [prediction.text for prediction in self.predictions],
            "tolerance": self.comparisons[0].tolerance,
            "margin": self.picked,
        }
        return json.dumps(record, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> DesignItem:
        try:
            record = json.loads(text)
            conditions = tuple(
                Condition(
                    name,
                    sentence,
                    tuple(Region(region, span and (span[0], span[1]), label) for region, span, label in regions),
                    tuple((factor, level) for factor, level in levels),
                )
                for name, sentence, regions, levels in record["conditions"]
            )
            predictions = tuple(parse(each, record.get("tolerance", TOLERANCE)) for each in record["predictions"])
            item = cls(record["item"], conditions, predictions, tuple(record["margin"]))
            if fault := item.fault():
                raise ValueError(fault)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise HeadscopeError("A stored item is damaged.", "Make the study again from its suite.") from error
        return item


def bracketed(sentence: str, spans: Sequence[Span | None]) -> str:
    """With square brackets around some stretches that do not overlap."""
    for start, stop in sorted({span for span in spans if span and span != (0, len(sentence))}, reverse=True):
        sentence = f"{sentence[:start]}[{sentence[start:stop]}]{sentence[stop:]}"
    return sentence


def sides(item: Item) -> tuple[str, str]:
    """Any item as two texts: what grammar predicts to be likelier, and what it predicts to be less likely.

    For a minimal pair these are its sentences. Otherwise each lists its sentences, with the regions in brackets.
    """
    if item.is_pair and (item.good != item.bad or item.terms[0].region == item.terms[1].region):
        return item.good, item.bad

    def side(terms: Sequence[Term]) -> str:
        sentences = dict.fromkeys(term.sentence for term in terms)
        return " / ".join(
            bracketed(each, [term.region for term in terms if term.sentence == each]) for each in sentences
        )

    return side([t for t in item.terms if t.weight > 0]), side([t for t in item.terms if t.weight <= 0])
