"""Predictions about the surprisal of regions, in SyntaxGym's notation. A formula is parsed, and never run as code.

`(5;%gap%)` is the surprisal of region 5 in the condition `gap`, in bits. Such values and plain numbers are joined by
`+` and `-`, scaled by `*` and `/`, grouped by brackets, and compared by `<`, `>` or `=`. `&` joins comparisons.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from ..errors import HeadscopeError
from ..seeds import generator

type Place = tuple[str, str]
"""The name of a condition, and that of one of its regions."""
TOLERANCE = 0.001
"""Bits. `=` holds when its sides are this close, unless the user gives another tolerance."""
ROUNDING = 0.0001
"""Bits. A smaller effect is the arithmetic's noise, and counts as zero."""
LONGEST_FORMULA = 5000
DEEPEST_BRACKETS = 50
_TOKEN = re.compile(r"\s*(?:\(\s*(?P<region>[^;()\[\]]+?)\s*;\s*%(?P<condition>.+?)%\s*\)|(?P<number>\d*\.?\d+)|\S)")
_CLOSING = {"[": "]", "(": ")"}


@dataclass(frozen=True)
class Comparison:
    """One `<`, `>` or `=`, with both sides moved to one, so that the effect is positive when an inequality holds."""

    text: str
    kind: Literal["inequality", "equality"]
    weights: tuple[tuple[Place, float], ...]
    constant: float = 0
    tolerance: float = TOLERANCE

    @property
    def has_margin(self) -> bool:
        """A margin is a weighted sum of surprisals and nothing else, which grammar predicts to be above zero."""
        return self.kind == "inequality" and not self.constant

    def effect(self, surprisals: Mapping[Place, float]) -> float:
        """In bits, as the surprisals are. For `=` it is the left side less the right."""
        total = self.constant + sum(weight * surprisals[place] for place, weight in self.weights)
        return 0.0 if abs(total) < ROUNDING else total

    def holds(self, surprisals: Mapping[Place, float]) -> bool:
        effect = self.effect(surprisals)
        return bool(effect > 0 if self.kind == "inequality" else abs(effect) <= self.tolerance)


@dataclass(frozen=True)
class Prediction:
    """A formula, which holds if all of its comparisons do."""

    text: str
    comparisons: tuple[Comparison, ...]

    def holds(self, surprisals: Mapping[Place, float]) -> bool:
        return all(comparison.holds(surprisals) for comparison in self.comparisons)

    @property
    def chance(self) -> float | None:
        """How often it would hold if every surprisal were independent noise from one normal distribution.

        Two comparisons of separate regions give 1/4, and two that put one region below two others give 1/3. None where
        that depends on how large the noise is: with `=`, with a constant, or with weights that do not add up to zero.
        """
        places = list(dict.fromkeys(place for each in self.comparisons for place, _ in each.weights))
        weights = np.array([[dict(each.weights).get(place, 0) for place in places] for each in self.comparisons], float)
        if not all(each.has_margin for each in self.comparisons) or not np.allclose(weights.sum(axis=1), 0):
            return None
        count = len(weights)
        if count > 3:
            noise = generator("chance").standard_normal((len(places), 100_000))
            return float((weights @ noise > 0).all(axis=0).mean())
        # Up to three correlated normal values have a closed form for being all positive.
        units = weights / np.linalg.norm(weights, axis=1, keepdims=True)
        correlations = (units @ units.T)[np.triu_indices(count, 1)].clip(-1, 1)
        return float(0.5**count + np.arcsin(correlations).sum() / (2 ** (count - 1) * math.pi))


def written(place: Place) -> str:
    """The surprisal of a region, as a formula spells it."""
    condition, region = place
    return f"({region};%{condition}%)"


@lru_cache(maxsize=4096)
def parse(formula: str, tolerance: float = TOLERANCE) -> Prediction:
    if len(formula) > LONGEST_FORMULA:
        raise HeadscopeError(f"A formula may have {LONGEST_FORMULA:,} characters, and this one has more.", "Split it.")
    text = formula.strip()
    return Prediction(text, tuple(_Parser(text, tolerance).whole()))


_Sum = dict[Place | None, float]
"""A weight for each place, and the constant under None."""


class _Parser:
    """Recursive descent. Brackets may hold a sum or comparisons, so each level hands up whichever it found."""

    def __init__(self, text: str, tolerance: float) -> None:
        self.text, self.tolerance = text, tolerance
        self.tokens = list(_TOKEN.finditer(text))
        self.at = self.depth = 0

    def whole(self) -> list[Comparison]:
        found = self._conjunction()
        if self._next:
            raise self._fault(f"“{self._next}” at character {self.tokens[self.at].end()} is not expected there")
        return self._as_comparisons(found)

    @property
    def _next(self) -> str:
        return self.tokens[self.at][0].strip() if self.at < len(self.tokens) else ""

    def _take(self, *signs: str) -> str:
        sign = self._next if self._next in signs else ""
        self.at += bool(sign)
        return sign

    def _conjunction(self) -> _Sum | list[Comparison]:
        found = self._comparison()
        while self._take("&"):
            found = self._as_comparisons(found) + self._as_comparisons(self._comparison())
        return found

    def _comparison(self) -> _Sum | list[Comparison]:
        first, left = self.at, self._sum()
        if not (sign := self._take("<", ">", "=")):
            return left
        left, right = self._as_sum(left), self._as_sum(self._sum())
        effect = _added(right, left, -1) if sign == "<" else _added(left, right, -1)
        weights = tuple((place, weight) for place, weight in effect.items() if place and weight)
        if not weights:
            raise self._fault("one of its comparisons does not depend on any region")
        if not all(map(math.isfinite, effect.values())):
            raise self._fault("one of its numbers is too large")
        text = " ".join(self.text[self.tokens[first].start() : self.tokens[self.at - 1].end()].split())
        kind: Literal["inequality", "equality"] = "equality" if sign == "=" else "inequality"
        return [Comparison(text, kind, weights, effect.get(None, 0), self.tolerance)]

    def _sum(self) -> _Sum | list[Comparison]:
        found = {} if self._next in ("+", "-", "−") else self._product()
        while sign := self._take("+", "-", "−"):
            found = _added(self._as_sum(found), self._as_sum(self._product()), 1 if sign == "+" else -1)
        return found

    def _product(self) -> _Sum | list[Comparison]:
        found = self._value()
        while sign := self._take("*", "/"):
            scaled, number = self._as_sum(found), self._as_sum(self._value())
            if sign == "*" and set(scaled) == {None}:
                scaled, number = number, scaled
            if set(number) != {None} or not number[None]:
                raise self._fault("a surprisal can be multiplied or divided only by a number other than zero")
            found = _added({}, scaled, number[None] if sign == "*" else 1 / number[None])
        return found

    def _value(self) -> _Sum | list[Comparison]:
        if opening := self._take(*_CLOSING):
            self.depth += 1
            if self.depth > DEEPEST_BRACKETS:
                raise self._fault(f"its brackets are more than {DEEPEST_BRACKETS} deep")
            found = self._conjunction()
            self.depth -= 1
            if not self._take(_CLOSING[opening]):
                raise self._fault(f"its brackets are unbalanced, as a “{_CLOSING[opening]}” is missing")
            return found
        if not self._next:
            raise self._fault("it ends too early")
        token = self.tokens[self.at]
        self.at += 1
        if token["number"]:
            return {None: float(token["number"])}
        if token["region"]:
            return {(token["condition"], token["region"]): 1}
        raise self._fault(f"“{token[0].strip()}” at character {token.end()} is not expected there")

    def _as_sum(self, found: _Sum | list[Comparison]) -> _Sum:
        if isinstance(found, list):
            raise self._fault("it calculates with a comparison")
        return found

    def _as_comparisons(self, found: _Sum | list[Comparison]) -> list[Comparison]:
        if not isinstance(found, list):
            raise self._fault("a part of it compares nothing")
        return found

    def _fault(self, reason: str) -> HeadscopeError:
        return HeadscopeError(
            f"The formula “{self.text[:200]}” cannot be read: {reason}.",
            "Write it like `(2;%good%) < (2;%bad%)`, and join several comparisons with `&`.",
        )


def _added(one: _Sum, other: _Sum, factor: float) -> _Sum:
    return {key: one.get(key, 0) + factor * other.get(key, 0) for key in one | other}
