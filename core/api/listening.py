"""Hearing a pruned model, and seeing what its heads attend to."""

from pathlib import Path

lazy import pandas as pd

from ..progress import Progress
from ..studies.library import Library
from ..studies.study import Study
from .pruning import Heads, chosen_ablation
lazy from ..data.treebank import EWT
lazy from ..live import generate as live
lazy from ..live.lab import shared_lab
lazy from ..making.tables import profile as making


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
    opened = Library.usual().heads(study)
    ablation = chosen_ablation(opened, heads, off, lesion, dose)
    both = live.speak(shared_lab(), opened, prompt, ablation, live.USUAL_WORDS if words is None else words)
    if likeliest:
        return live.likeliest_table(both)
    return pd.DataFrame({"model": live.MODELS, "text": [each.text for each in both]})


def profile(study: str | Study, *, treebank: str | Path | None = None, progress: Progress = True) -> pd.DataFrame:
    """How well each head's attention follows each dependency relation, beside the best fixed offset.

    With no treebank this is the study's stored profile, or else one from English EWT. A study of your own keeps it.
    """
    opened = Library.usual().heads(study)
    if treebank is None and opened.has("profile"):
        return opened.profile()
    rows = making.profile(shared_lab(), opened, treebank or EWT, progress)
    if not opened.bundled:
        making.keep(opened, rows)
    return rows[list(opened.registered("profile").columns)]
