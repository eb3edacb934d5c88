"""A suite's items as a table, for the user to check how they were read."""

from collections.abc import Sequence

import pandas as pd

from .suites import Suite

PAIR_COLUMNS = ["paradigm", "phenomenon", "good", "bad"]


def listing(suite: Suite, paradigms: Sequence[str]) -> pd.DataFrame:
    """For a design, `good` has the sentences that should be less surprising, and `bad` those that should be more."""
    rows = [(name, suite.phenomena[name], good, bad) for name in paradigms for good, bad in suite.sides(name)]
    table = pd.DataFrame(rows, columns=PAIR_COLUMNS)
    if not any(map(suite.is_design, paradigms)):
        return table
    items = [*suite.design(name) for name in paradigms]
    return table.assign(
        item=[item.name for item in items],
        conditions=[" | ".join(f"{name}: {text}" for name, text in item.shown().items()) for item in items],
        prediction=[" | ".join(prediction.text for prediction in item.predictions) for item in items],
    )
