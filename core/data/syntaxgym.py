"""Designs in SyntaxGym's JSON. Each suite becomes a paradigm, under its own name and item numbers."""

from typing import Any

import pandas as pd

from ..errors import HeadscopeError
from . import regions
from .design import DESIGN_COLUMN, Condition, DesignItem
from .factorial import check_predictions, predicted
from .found import OWN_COLUMNS, Found
from .hints import Hints
from .sentences import tidy
from .tables import cell_text


def is_suite(value: object) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("items"), list):
        return False
    return "region_meta" in value or any(isinstance(item, dict) and "conditions" in item for item in value["items"])


def read(suite: dict[str, Any], file: str, title: str, hints: Hints, notes: list[str]) -> pd.DataFrame:
    meta, labels = (part if isinstance(part := suite.get(key), dict) else {} for key in ("meta", "region_meta"))
    if (metric := meta.get("metric") or "sum") not in ("sum", ["sum"]):
        raise HeadscopeError(
            f"{file} takes the {cell_text(metric)[:40]} of each region's surprisals, and Headscope takes their sum.",
            "Set its metric to “sum” if that is what you want.",
        )
    predictions = predicted([hints.formula] if hints.formula else _formulas(suite, file), hints, file)
    items: dict[str, DesignItem] = {}
    for place, entry in enumerate(suite["items"], start=1):
        name = _text(entry.get("item_number", place) if isinstance(entry, dict) else place)
        try:
            conditions = tuple(_condition(each, labels) for each in entry["conditions"])
        except TypeError, KeyError:
            notes.append(f"{file}, item {name} is left out: it lacks its conditions, their names or their regions.")
            continue
        if name in items:
            notes.append(f"{file}, item {name} (entry {place}) is left out: an earlier item has that number.")
        elif any(map(_repeats, [conditions, *(each.regions for each in conditions)])):
            notes.append(f"{file}, item {name} is left out: it has a condition or a region twice.")
        else:
            items[name] = DesignItem(name, conditions, predictions, hints.margin)
    check_predictions(predictions, [*item.conditions for item in items.values()], file)
    rows, paradigm = [], _text(meta.get("name")) or title
    for name, item in items.items():
        if fault := item.fault():
            notes.append(f"{file}, item {name} is left out: {fault}.")
        else:
            found = Found.designed(0, item)
            rows.append((paradigm, None, found.good, found.bad, f"{file}, item {name}", name, found.design))
    return pd.DataFrame(rows, columns=[*OWN_COLUMNS, "item", DESIGN_COLUMN], dtype=str)


def _formulas(suite: dict[str, Any], file: str) -> list[str]:
    given = suite.get("predictions")
    listed = given if isinstance(given, list) else [given]
    formulas = [each.get("formula") if isinstance(each, dict) else each for each in listed]
    if not formulas or not all(isinstance(each, str) for each in formulas):
        raise HeadscopeError(
            f"{file} has no predictions, or one that is not a formula.",
            'Write each like {"type": "formula", "formula": "(2;%good%) < (2;%bad%)"}.',
        )
    return list(map(_text, formulas))


def _condition(entry: dict[str, Any], labels: dict[str, Any]) -> Condition:
    parts = [(_text(each["region_number"]), cell_text(each["content"])) for each in entry["regions"]]
    if all(number.isdecimal() and len(number) < 9 for number, _ in parts):
        parts.sort(key=lambda part: int(part[0]))
    named = ((number, _text(labels.get(number)), content) for number, content in parts)
    return regions.joined(_text(entry["condition_name"]), named)


def _repeats(named: tuple[Any, ...]) -> bool:
    return len({each.name for each in named}) < len(named)


def _text(value: object) -> str:
    """Some programs write the number 2 as 2.0."""
    return tidy(cell_text(int(value) if isinstance(value, float) and value.is_integer() else value))
