"""Designs from a table with one sentence to a row, a column of items, and a column for each factor."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ..errors import HeadscopeError, unknown
from . import contrasts
from .columns import ask_column, column_named, find
from .design import CRITICAL, SENTENCE, WHOLE, Condition, DesignItem
from .found import Found, assembled
from .grouping import Groups, grouped, unused_groupings
from .hints import AmbiguousError, Ask, Choice, Hints
from .long_table import LongTable
from .predictions import TOLERANCE, Prediction, parse

MOST_CONDITIONS = 64
type Items = dict[tuple[str | None, str, str], list[int]]
"""The rows of each item, by its phenomenon, paradigm and name."""


def predicted(formulas: Sequence[str], hints: Hints, file: str) -> tuple[Prediction, ...]:
    """The formulas, parsed, once it is sure that they have the comparisons that the user picked for the margin."""
    predictions = []
    for number, formula in enumerate(formulas, start=1):
        try:
            predictions.append(parse(formula, TOLERANCE if hints.tolerance is None else hints.tolerance))
        except HeadscopeError as error:
            raise HeadscopeError(f"{file}, prediction {number}: {error.cause}", error.cure) from error
    comparisons = dict(enumerate((each for prediction in predictions for each in prediction.comparisons), start=1))
    for number in hints.margin:
        if number not in comparisons or not comparisons[number].has_margin:
            able = "; ".join(f"{at}, which is {each.text}" for at, each in comparisons.items() if each.has_margin)
            raise HeadscopeError(
                f"{file} has no comparison {number} that can be a margin. `=` and comparisons with a constant cannot.",
                f"Choose from: {able}." if able else "Add a prediction with < or >.",
            )
    return tuple(predictions)


def check_predictions(predictions: Sequence[Prediction], conditions: Sequence[Condition], file: str) -> None:
    """A name that no item has is a mistake in the formula, and not in the items."""
    names = list(dict.fromkeys(each.name for each in conditions))
    regions = list(dict.fromkeys(region.name for each in conditions for region in each.regions))
    for number, prediction in enumerate(predictions if conditions else (), start=1):
        for (condition, region), _ in (weight for each in prediction.comparisons for weight in each.weights):
            for what, name, known in (("condition", condition, names), ("region", region, [*regions, WHOLE])):
                if name not in known:
                    error = unknown(what, name, known)
                    raise HeadscopeError(
                        f"{file}, prediction {number} ({prediction.text[:200]}): {error.cause}", error.cure
                    )


def possible_factors(long: LongTable, hints: Hints) -> list[int]:
    """The columns that vary within items, and have the same few values from one item to the next."""
    table = long.table
    items = _items(long, grouped(table, hints, []))
    found = []
    for place in range(len(table.names)):
        own = [{table.cells[row][place] for row in rows} for rows in items.values()]
        # Each paradigm may have levels of its own.
        uses = Counter((key[:2], value) for key, values in zip(items, own, strict=True) for value in values)
        paradigms = len({key[:2] for key in items})
        few = (
            len(uses) <= paradigms * (max(map(len, own), default=0) + len(items) // paradigms // 4) if items else False
        )
        if place not in (*long.used, long.item) and few and 2 * sum(len(values) > 1 for values in own) > len(own):
            found.append(place)
    return found


def read(long: LongTable, hints: Hints, notes: list[str]) -> pd.DataFrame:
    table = long.table
    if not long.items:
        others = [place for place in range(len(table.names)) if place not in long.used]
        if hints.item_column or not others:
            raise HeadscopeError(
                f"No column of {table.name} gathers its rows into items.",
                "Give the rows of each item the same number, in a column called `item`.",
            )
        raise ask_column(table, "item_column", "the item that each sentence belongs to", others)
    factors = _factors(long, hints)
    groups = grouped(table, hints, notes, factors)
    paradigms: dict[tuple[str | None, str], Items] = {}
    for key, rows in _items(long, groups).items():
        paradigms.setdefault(key[:2], {})[key] = rows
    found = [*_paradigm(long, factors, items, hints, notes) for items in paradigms.values()]
    used = {*long.used, *factors}
    # What differs between an item's rows cannot be kept in the item's one row.
    varying = {
        place
        for place in range(len(table.names))
        for items in paradigms.values()
        if any(len({table.cells[row][place] for row in rows} - {""}) > 1 for rows in items.values())
    }
    notes += unused_groupings(table, groups, used | varying)
    notes += [
        f"The column “{table.names[place]}” of {table.name} is not kept: it varies within items, and is no factor."
        for place in sorted(varying - used - {long.item})
    ]
    return assembled(table, groups, found, used | varying)


def _items(long: LongTable, groups: Groups) -> Items:
    items: Items = {}
    for row, name in enumerate(long.items):
        items.setdefault((groups.phenomena[row], groups.paradigms[row], name), []).append(row)
    return items


def _factors(long: LongTable, hints: Hints) -> list[int]:
    table = long.table
    if hints.factors:
        return list(dict.fromkeys(column_named(table.names, name, table.name) for name in hints.factors))
    possible = possible_factors(long, hints)
    named = {find(table.names, contrasts.factor_of(entry)) for entry in hints.contrast}
    if possible and set(possible) == named:
        return possible
    cells = {tuple(row[place] for place in possible) for row in table.cells}
    # A column such as `condition` may only repeat what the factors say, and then they are not all crossed.
    for places in (possible, [place for place in possible if place in named]):
        if places and math.prod(len(set(table.column(place))) for place in places) == len(cells):
            return places
    offered = possible or [place for place in range(len(table.names)) if place not in (*long.used, long.item)]
    names = [table.names[place] for place in offered]
    raise AmbiguousError(
        f"It is not clear which columns of {table.name} are the factors of its design.",
        f"These might be: {', '.join(names)}. Name them with `--factors NAME,NAME`.",
        table.sample,
        [Ask("factors", "The factors", tuple(Choice(name, name) for name in names), several=True)],
        table.names,
    )


def _paradigm(long: LongTable, factors: list[int], items: Items, hints: Hints, notes: list[str]) -> list[Found]:
    table = long.table
    conditions: dict[int, Condition] = {}
    for row in (row for rows in items.values() for row in rows):
        own = tuple((table.names[place], table.cells[row][place]) for place in factors)
        try:
            conditions[row] = replace(long.condition(row, contrasts.condition_name(own)), levels=own)
        except HeadscopeError as error:
            notes.append(f"{table.source(row)} is left out, with its item: {error.cause}.")
    whole = {key[2]: rows for key, rows in items.items() if all(row in conditions for row in rows)}
    if not whole:
        return []
    # The commonest set of conditions is the design, so that one mistyped level does not become a condition.
    sets = Counter(frozenset(conditions[row].name for row in rows) for rows in whole.values())
    expected = max(sets, key=lambda names: (sets[names], len(names)))
    usual = [each for each in conditions.values() if each.name in expected]
    predictions = predicted([hints.formula or _formula(long, usual, hints)], hints, table.name)
    check_predictions(predictions, usual, table.name)
    shape, found = _usual_regions(usual), []
    for name, rows in whole.items():
        item = DesignItem(name, tuple(conditions[row] for row in rows), predictions, hints.margin)
        if fault := _unlike_the_others(item, expected, shape) or item.fault():
            numbers = ", ".join(str(table.numbers[row]) for row in rows[:MOST_CONDITIONS])
            notes.append(f"{table.name}, item {name} (rows {numbers}) is left out: {fault}.")
        else:
            found.append(Found.designed(rows[0], item))
    return found


def _usual_regions(conditions: Sequence[Condition]) -> tuple[str, ...]:
    return Counter(tuple(region.name for region in each.regions) for each in conditions).most_common(1)[0][0]


def _unlike_the_others(item: DesignItem, expected: frozenset[str], regions: tuple[str, ...]) -> str:
    counts = Counter(each.name for each in item.conditions)
    if missing := sorted(expected - set(counts)):
        return f"it lacks the condition “{missing[0]}”"
    for each in item.conditions:
        if counts[each.name] > 1:
            return f"it has the condition “{each.name}” more than once"
        if each.name not in expected:
            return f"it has the condition “{each.name}”, which most items do not"
        if len(each.regions) != len(regions):
            return f"its condition “{each.name}” has another number of regions than most sentences"
    return ""


def _formula(long: LongTable, conditions: Sequence[Condition], hints: Hints) -> str:
    table = long.table
    levels = {
        factor: list(dict.fromkeys(each.levels[at][1] for each in conditions))
        for at, (factor, _) in enumerate(conditions[0].levels)
    }
    if not 2 <= math.prod(map(len, levels.values())) <= MOST_CONDITIONS:
        raise HeadscopeError(
            f"A design needs from 2 to {MOST_CONDITIONS} conditions, and the factors {', '.join(levels)} of "
            f"{table.name} do not give its items that many.",
            "Check which columns are the items and the factors.",
        )
    if hints.contrast:
        marked = [name for name in _usual_regions(conditions) if name.startswith((CRITICAL, SENTENCE))]
        return contrasts.formula(hints.contrast, levels, marked)
    usual = contrasts.usual(levels)
    examples = " or ".join(f"`--contrast '{','.join(each)}'` ({usual[each]})" for each in list(usual)[:2])
    raise AmbiguousError(
        f"{table.name} is a design with the factors {', '.join(levels)}, and nothing in it says what is predicted.",
        f"Name the levels that should be more surprising, as in {examples}. Or give `--formula`.",
        table.sample,
        [Ask("contrast", "What does grammar predict?", tuple(map(Choice, usual, usual.values(), strict=True)))],
        table.names,
    )
