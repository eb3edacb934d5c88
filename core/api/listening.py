"""Hearing a pruned model, and seeing what its heads attend to."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..progress import Progress
from ..studies.library import Library
from ..studies.study import Study
from .pruning import Heads, chosen_ablation

if TYPE_CHECKING:
    import pandas as pd


def generate(
    study: str | Study,
    prompt: str,
    *,
    heads: Heads = (),
    lesion: str | None = None,
    dose: int | None = None,
    off: str | None = None,
    words: int | None = None,
    likeliest: bool = False,
) -> pd.DataFrame:
    """The prompt as the whole model and the pruned model go on with it, or fill its blank (`___`).

    With `likeliest`, the likeliest tokens at each step and their probabilities instead.
    """
    import pandas as pd

    from ..live import generate
    from ..live.lab import shared_lab

    opened = Library.usual().heads(study)
    ablation = chosen_ablation(opened, heads, off, lesion, dose)
    both = generate.speak(shared_lab(), opened, prompt, ablation, generate.USUAL_WORDS if words is None else words)
    if likeliest:
        return generate.likeliest_table(both)
    return pd.DataFrame({"model": generate.MODELS, "text": [each.text for each in both]})


def profile(study: str | Study, *, treebank: str | Path | None = None, progress: Progress = True) -> pd.DataFrame:
    """How well each head's attention follows each dependency relation, beside the best fixed offset.

    With no treebank this is the study's stored profile, or else one from English EWT. A study of your own keeps it.
    """
    from ..data.treebank import EWT
    from ..live.lab import shared_lab
    from ..making.tables import profile as making

    opened = Library.usual().heads(study)
    if treebank is None and opened.has("profile"):
        return opened.profile()
    rows = making.profile(shared_lab(), opened, treebank or EWT, progress)
    if not opened.bundled:
        making.keep(opened, rows)
    return rows[list(opened.registered("profile").columns)]
