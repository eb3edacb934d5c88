"""What each head's attention follows, in English EWT or in the user's treebank."""

from pathlib import Path

import pandas as pd

from ...data.treebank import EWT, open_treebank
from ...errors import HeadscopeError
from ...live.lab import Lab
from ...live.profile import profile as measure
from ...progress import Progress
from ...studies.heads import HeadStudy


def profile(lab: Lab, study: HeadStudy, treebank: str | Path = EWT, progress: Progress = False) -> pd.DataFrame:
    opened = open_treebank(treebank)
    return measure(lab, study, opened, progress).assign(treebank=Path(opened.name).name)


def keep(study: HeadStudy, rows: pd.DataFrame) -> None:
    """In place of any profile that the study had."""
    if study.bundled:
        raise HeadscopeError(f"The study {study.name!r} is bundled, and cannot be changed.")
    with study.store.locked():
        study.store.write(study.registered("profile").file, rows.to_parquet(index=False, compression="zstd"))
