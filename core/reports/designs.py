"""What a report says of a study's designs."""

import pandas as pd

from ..data.catalogue import title
from ..studies.heads import HeadStudy

MARGIN = (
    "For a design, an item's margin is the sum of the effects of the comparisons below, and accuracy is the share of "
    "items whose margin is positive. That is easier than for a whole formula to hold, which needs all of its "
    "comparisons to. `headscope score --summary` gives how often each formula holds, and its chance level."
)


def margins(study: HeadStudy) -> pd.DataFrame:
    """A row for each comparison that the margin of a design is made of. Empty for a study of pairs."""
    if not study.settings.own_suite:  # The named suites are all of pairs.
        return pd.DataFrame()
    suite = study.suite()
    rows = [
        (title(name), comparison.text)
        for name in filter(suite.is_design, study.maps().paradigms)
        for item in suite.design(name)
        for comparison in item.in_margin
    ]
    return pd.DataFrame(list(dict.fromkeys(rows)), columns=["Paradigm", "In the margin"])
