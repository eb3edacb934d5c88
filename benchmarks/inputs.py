"""Files and studies that the code was not tuned to, in a home of their own. They are made once, and kept."""

import os
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd

from headscope import core
from headscope.core import paths

ZORRO = ("agreement_subject_verb-across_prepositional_phrase", "binding-principle_a")
MODELS = {"distil": "distilbert/distilbert-base-uncased", "deep": "FacebookAI/roberta-large-mnli"}
ROUGH: dict[str, Any] = {
    "recipe": core.Recipe(steps=2),
    "method": core.Fast(least=20, most=20, flips=20),
    "progress": False,
}
"""These studies are only there to have their models timed, so their classifiers and maps mean nothing."""


def suite(name: str) -> Path:
    if not (corpora := paths.corpora()):
        raise SystemExit("Set HEADSCOPE_DATA to a folder with other_suites/rublimp and other_suites/zorro.")
    return corpora.resolve() / "other_suites" / name


def prepare() -> Path:
    """Every input comes in two versions, 0 and 1."""
    home = paths.home() / "benchmarks" / "home"
    if (home / "done").exists():
        return home
    home.mkdir(parents=True, exist_ok=True)
    zorro = core.pairs(suite("zorro"))
    for version, name in enumerate(ZORRO):
        own = zorro[zorro["paradigm"] == name]
        own[:30].to_excel(home / f"zorro{version}.xlsx", index=False)
        joined = {side: [" ".join(own[side][row : row + 8]) for row in range(0, 400, 8)] for side in ("good", "bad")}
        pd.DataFrame(joined).to_csv(home / f"long{version}.csv", index=False)
    zorro.groupby("paradigm").head(200).to_csv(home / "zorro.csv", index=False)
    with patch.dict(os.environ, HEADSCOPE_HOME=str(home)):
        for study, model in MODELS.items():
            core.attribute(study, model=model, judge="classifier", suite=home / "zorro.csv", paradigms=ZORRO, **ROUGH)
    (home / "done").touch()
    return home
