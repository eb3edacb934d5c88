"""Live work on a study of head values."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import HeadscopeError
from ..progress import Progress, bar
from ..store.study import Study, open_study

if TYPE_CHECKING:
    import pandas as pd

    from ..data.suites import Suite
    from ..heads import Mask
    from ..pipelines.lab import Lab

Heads = str | Sequence[str]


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
    import pandas as pd

    from ..analysis.scaling import scale
    from ..data.suites import open_suite
    from ..pipelines import place, plan, results
    from ..pipelines.lab import checkpoint_of, shared_lab

    if nearest < 1:
        raise HeadscopeError(f"The number of nearest paradigms to list must be 1 or more, not {nearest}.")
    study, mine, tables = open_study(among), open_suite(suite), []
    names = mine.select(paradigms)
    scale(results.maps(study).values, scaling)  # A wrong name is refused before the work.
    plan.check_readable(checkpoint_of(study), study.settings.judge, mine, names)
    with bar(progress, "Placing", "paradigm", 0, len(names)) as shown:
        for name in names:
            measured = place.measure(shared_lab(), study, mine.paradigm(name))
            tables.append(place.neighbours(shared_lab(), study, measured, scaling).head(nearest))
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
    paradigms: Sequence[str] = (),
    suite: str | Path | Suite | None = None,
    mask_from: str | None = None,
    off: str = "zero",
    seed: int = 1,
    sentences: bool = False,
    progress: bool = False,
) -> pd.DataFrame:
    """Switch heads off and score each paradigm's development pairs: a row for each paradigm, or for each pair.

    Name the `heads`, or give a number for one rule. A rule follows each paradigm's own map, or that of `mask_from`.
    """
    import pandas as pd
    from tqdm import tqdm

    from ..data.suites import SUITES
    from ..pipelines import masks, results
    from ..pipelines.lab import shared_lab
    from ..pipelines.prune import score_paradigm

    opened = open_study(study)
    rule, n = _one_rule(heads=heads, top=top, bottom=bottom, special=special, random=random)
    scored = results.suite_of(opened, suite)
    own = (scored.name, scored.hash) == (opened.settings.suite, opened.settings.suite_hash)
    shared = [name for name in opened.settings.paradigms if name in scored.phenomena]
    names = scored.select(paradigms or (shared if own or scored.name in SUITES else ()))

    def masks_for(name: str) -> list[Mask]:
        if heads is not None:
            return [opened.grid.parse(heads)]
        if rule != "random" and not mask_from and name not in shared:
            raise HeadscopeError(
                f"The study {opened.name!r} has no map of {name!r}. Name one of its paradigms with --mask-from, or "
                "the heads with --heads."
            )
        return masks.for_any_pairs(opened, scored.paradigm(name), mask_from or name, rule, n, seed)

    tables = []
    for name, chosen in tqdm([(name, masks_for(name)) for name in names], "Pruning", disable=not progress):
        pruned = score_paradigm(shared_lab(), opened, scored, name, chosen, off, keep_states=len(names) == 1)
        # The brackets keep a spreadsheet from reading a lone 8.10 as the number 8.1.
        listed = " ".join(f"[{' '.join(opened.grid.names(mask))}]" for mask in dict.fromkeys(chosen))
        tables.append(pruned.sentences() if sentences else pruned.summary.assign(heads=listed))
    return pd.concat(tables, ignore_index=True)


def _one_rule(**rules: Any) -> tuple[str, Any]:
    given = [(rule, value) for rule, value in rules.items() if value is not None]
    if len(given) != 1:
        raise HeadscopeError(f"Say which heads to switch off with exactly one of: {', '.join(rules)}.")
    return given[0]


def choose_heads(study: str | Study, paradigm: str, rule: str = "top", n: int = 10, *, seed: int = 1) -> list[str]:
    """The names of a paradigm's `n` heads by a rule: top, bottom, special or random."""
    from ..pipelines import masks

    opened = open_study(study)
    return opened.grid.names(masks.choose(opened, paradigm, rule, n, seed))


def judge_pair(study: str | Study, good: str, bad: str, *, heads: Heads = (), off: str = "zero") -> pd.DataFrame:
    """The judgement of your own pair, with every head on and with `heads` off."""
    from ..pipelines.prune import score_pair

    return score_pair(*_about_pair(study, good, bad, heads, off)).sentences().drop(columns="paradigm")


def deciding_heads(study: str | Study, good: str, bad: str, *, heads: Heads = (), off: str = "zero") -> pd.DataFrame:
    """What each head adds to your own pair's margin, while `heads` are off."""
    from ..pipelines import prune

    return prune.deciding_heads(*_about_pair(study, good, bad, heads, off))


def attention(
    study: str | Study, good: str, bad: str, head: str, *, heads: Heads = (), off: str = "zero"
) -> pd.DataFrame:
    """Where `head` looks in your own pair, word by word, while `heads` are off."""
    from ..pipelines import prune

    (watched,) = open_study(study).grid.parse([head])
    return prune.attention(*_about_pair(study, good, bad, heads, off), watched)


def _about_pair(
    study: str | Study, good: str, bad: str, heads: Heads, off: str
) -> tuple[Lab, Study, str, str, Mask, str]:
    from ..pipelines.lab import shared_lab

    opened = open_study(study)
    return shared_lab(), opened, good, bad, opened.grid.parse(heads), off
