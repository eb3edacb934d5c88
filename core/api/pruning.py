"""Live work on a study of head values."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

lazy import pandas as pd

from ..ablation import Ablation
from ..errors import HeadscopeError
from ..progress import Progress, bar, note
from ..studies.library import Library
from ..studies.study import Study
lazy from ..analysis.scaling import scale
lazy from ..data.suites import Suite, open_suite
lazy from ..live import pair, tables
lazy from ..live import place as placing
lazy from ..live.lab import shared_lab
lazy from ..live.lesion import unseen
lazy from ..making.readable import check_readable
lazy from ..studies import masks
lazy from ..studies.heads import HeadStudy
lazy from ..studies.lesions import find_lesion

type Heads = str | Sequence[str]


def place(
    suite: str | Path | Suite,
    among: str | Study,
    *,
    paradigms: Sequence[str] = (),
    nearest: int = 10,
    scaling: str = "shape",
    progress: Progress = False,
) -> pd.DataFrame:
    """For each paradigm of the suite, the `nearest` paradigms of a study, by that study's own model and judge."""
    if nearest < 1:
        raise HeadscopeError(f"The number of nearest paradigms to list must be 1 or more, not {nearest}.")
    study, mine, tables = Library.usual().heads(among), open_suite(suite), []
    names = mine.select(paradigms)
    scale(study.maps().values, scaling)  # A wrong name is refused before the work.
    for warning in check_readable(study.model.find(), study.settings.judge, mine, names):
        note(warning)
    with bar(progress, "Placing", "paradigm", 0, len(names)) as shown:
        for name in names:
            tables.append(placing.place(shared_lab(), study, mine.paradigm(name), scaling).table.head(nearest))
            shown.update()
    return pd.concat(tables, ignore_index=True)


def prune(
    study: str | Study,
    *,
    heads: Heads | None = None,
    top: int | None = None,
    bottom: int | None = None,
    special: int | None = None,
    random: int | None = None,
    lesion: str | None = None,
    dose: int | None = None,
    paradigms: Sequence[str] = (),
    suite: str | Path | Suite | None = None,
    mask_from: str | None = None,
    off: str | None = None,
    seed: int = 1,
    sentences: bool = False,
    controls: bool = False,
    progress: Progress = False,
) -> pd.DataFrame:
    """Switch heads off and score each paradigm's development pairs: a row for each paradigm, or for each pair.

    Name the `heads`, or give a number for one rule. A rule follows each paradigm's own map, or that of `mask_from`.
    A stored `lesion` goes off alone or with those heads: all of it, or the first `dose` of its parts.
    Heads go off as they did for the study's maps, unless `off` is `mean` or `zero`.
    """
    opened = Library.usual().heads(study)
    rules = {"top": top, "bottom": bottom, "special": special, "random": random}
    given = [tables.Rule(name, n, seed, mask_from) for name, n in rules.items() if n is not None]
    if (ways := len(given) + (heads is not None)) > 1 or (not ways and lesion is None):
        raise HeadscopeError(f"Say what to switch off: a lesion, or exactly one of heads, {', '.join(rules)}, or both.")
    if sentences and controls:
        raise HeadscopeError("Controls are of whole paradigms.", "Ask for the sentences or for the controls.")
    scored, names = tables.to_score(opened, suite, paradigms)
    ablation = chosen_ablation(opened, heads or (), off, lesion, dose)
    trials = [tables.trial(opened, scored.paradigm(name), ablation, *given) for name in names]
    if lesion is not None:
        trials = [unseen(opened, scored.paradigm(name), trial) for name, trial in zip(names, trials, strict=True)]
    rows = []
    with bar(progress, "Pruning", "paradigm", 0, len(names)) as shown:
        for name, trial in zip(names, trials, strict=True):
            scoring = tables.Scoring(shared_lab(), opened, scored, scored.paradigm(name), trial, len(names) == 1)
            rows.append(scoring.sentences() if sentences else scoring.summary(controls))
            shown.update()
    table = pd.concat(rows, ignore_index=True)
    return table if lesion is None else table.assign(lesion=lesion)


def chosen_ablation(study: HeadStudy, heads: Heads, off: str | None, lesion: str | None, dose: int | None) -> Ablation:
    """What the arguments that these functions share say is off."""
    mask = study.grid.parse(heads)
    if lesion is None:
        if dose is not None:
            raise HeadscopeError(
                "A dose is a number of a lesion's parts, and no lesion was named.", "Add --lesion NAME."
            )
        return Ablation(mask, off=off or study.settings.off)
    ablation = find_lesion(Library.usual(), study, lesion).ablation(dose, mask)
    return replace(ablation, off=off or ablation.off)


def choose_heads(study: str | Study, paradigm: str, rule: str = "top", n: int = 10, *, seed: int = 1) -> list[str]:
    """The names of a paradigm's `n` heads by a rule: top, bottom, special, or random from the top ones' layers."""
    opened = Library.usual().heads(study)
    return opened.grid.names(masks.choose(opened, paradigm, rule, n, seed))


def judge_pair(
    study: str | Study,
    good: str,
    bad: str,
    *,
    heads: Heads = (),
    lesion: str | None = None,
    dose: int | None = None,
    off: str | None = None,
) -> pd.DataFrame:
    """The judgement of your own pair, with every head on and with `heads` and any `lesion` off."""
    opened = Library.usual().heads(study)
    return pair.judge_pair(
        shared_lab(), opened, pair.typed_pair(good, bad), chosen_ablation(opened, heads, off, lesion, dose)
    ).sentences()


def deciding_heads(
    study: str | Study,
    good: str,
    bad: str,
    *,
    heads: Heads = (),
    lesion: str | None = None,
    dose: int | None = None,
    off: str | None = None,
) -> pd.DataFrame:
    """What each head adds to your own pair's margin, while `heads` are off."""
    opened = Library.usual().heads(study)
    return pair.deciding_heads(
        shared_lab(), opened, pair.typed_pair(good, bad), chosen_ablation(opened, heads, off, lesion, dose)
    )


def attention(
    study: str | Study,
    good: str,
    bad: str,
    head: str,
    *,
    heads: Heads = (),
    lesion: str | None = None,
    dose: int | None = None,
    off: str | None = None,
) -> pd.DataFrame:
    """Where `head` looks in your own pair, word by word, while `heads` are off."""
    opened = Library.usual().heads(study)
    (watched,) = opened.grid.parse([head])
    return pair.attention(
        shared_lab(), opened, pair.typed_pair(good, bad), chosen_ablation(opened, heads, off, lesion, dose), watched
    )
