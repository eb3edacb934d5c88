"""A paper's claims, beside this run's figures."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from headscope.core.reports.claim import Claim

from . import downloads, text


def table(claims: Sequence[Claim]) -> None:
    text.table(
        ["Claim", "The paper's figure", "This run", "Verdict", "Rule"],
        [
            (each.claim, each.paper, each.here, text.tag(each.verdict, "cool" if each.holds else "warm"), each.rule)
            for each in claims
        ],
        wide=True,
    )
    downloads.save("claims", pd.DataFrame(map(asdict, claims)))
