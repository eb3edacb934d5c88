"""Headscope from Python. The command line calls these same functions. Each imports only what it needs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .errors import HeadscopeError, unknown
from .store.study import Study, all_studies, open_study, study_named

if TYPE_CHECKING:
    import pandas as pd

    from .heads import Mask
    from .pipelines.lab import Lab

TABLES = ("values", "accuracy", "items", "diagnostics", "curves", "cross-pruning", "clusters", "cluster-tests")
STUDY_COLUMNS = ("name", "kind", "model", "status")
Heads = str | Sequence[str]


def study_rows() -> list[tuple[str, str, str, str]]:
    rows = []
    for name, study in all_studies().items():
        try:
            rows.append((name, study.manifest.kind, study.settings.model, study.status))
        except HeadscopeError:
            rows.append((name, "", "", "unreadable"))
    return rows


def studies() -> pd.DataFrame:
    """The bundled studies, then your own."""
    import pandas as pd

    return pd.DataFrame(study_rows(), columns=list(STUDY_COLUMNS))


def pairs(suite: str, paradigms: Sequence[str] = ()) -> pd.DataFrame:
    """A suite's minimal pairs."""
    import pandas as pd

    from .data.suites import open_suite

    opened = open_suite(suite)
    rows = [
        (paradigm.name, paradigm.phenomenon, good, bad)
        for paradigm in map(opened.paradigm, opened.select(paradigms))
        for good, bad in zip(paradigm.good, paradigm.bad, strict=True)
    ]
    return pd.DataFrame(rows, columns=["paradigm", "phenomenon", "good", "bad"])


def attribute(name: str, *, progress: bool = True, **options: Any) -> Study:
    """Make or resume a study of head values. The options are those of `pipelines.plan.plan`."""
    from .pipelines.plan import plan

    study, manifest = study_named(name), plan(**options)
    from .pipelines.attribute import is_done, run

    if study.bundled and not is_done(study, manifest):
        raise HeadscopeError(f"The study {study.name!r} is bundled, and cannot be changed. Choose another name.")
    return run(study, manifest, progress=progress)


def export(study: str | Study, table: str, *, k: int | None = None, scaling: str = "shape") -> pd.DataFrame:
    """One of a study's `TABLES`. `k` and `scaling` are for clusters and their tests."""
    if table not in TABLES:
        raise unknown("table", table, TABLES)
    opened = open_study(study)
    if table.startswith("cluster"):
        from .pipelines.clustering import group

        grouping = group(opened, k, scaling)
        return grouping.table() if table == "clusters" else grouping.tests()
    from .pipelines import results

    frame: pd.DataFrame = getattr(results, table.replace("-", "_"))(opened)
    return frame


def prune(
    study: str | Study,
    *,
    heads: Heads | None = None,
    top: int | None = None,
    bottom: int | None = None,
    special: int | None = None,
    random: int | None = None,
    paradigms: Sequence[str] = (),
    suite: str | None = None,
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

    from .pipelines import masks, results
    from .pipelines.lab import shared_lab
    from .pipelines.prune import score_paradigm

    opened = open_study(study)
    rule, n = _one_rule(heads=heads, top=top, bottom=bottom, special=special, random=random)
    scored = results.suite_of(opened, suite)
    names = scored.select(paradigms or list(opened.settings.paradigms))

    def masks_for(name: str) -> list[Mask]:
        if heads is not None:
            return [opened.grid.parse(heads)]
        if scored.name == opened.settings.suite and mask_from in (None, name):
            return masks.for_own_pairs(opened, scored.paradigm(name), rule, n, seed)
        return [masks.choose(opened, mask_from or name, rule, n, seed)]

    tables = []
    for name, chosen in tqdm([(name, masks_for(name)) for name in names], "Pruning", disable=not progress):
        pruned = score_paradigm(shared_lab(), opened, scored, name, chosen, off, keep_states=len(names) == 1)
        # The brackets keep a spreadsheet from reading a lone 8.10 as the number 8.1.
        listed = " ".join(f"[{' '.join(opened.grid.names(mask))}]" for mask in chosen)
        tables.append(pruned.sentences() if sentences else pruned.summary.assign(heads=listed))
    return pd.concat(tables, ignore_index=True)


def _one_rule(**rules: Any) -> tuple[str, Any]:
    given = [(rule, value) for rule, value in rules.items() if value is not None]
    if len(given) != 1:
        raise HeadscopeError(f"Say which heads to switch off with exactly one of: {', '.join(rules)}.")
    return given[0]


def choose_heads(study: str | Study, paradigm: str, rule: str = "top", n: int = 10, *, seed: int = 1) -> list[str]:
    """The names of a paradigm's `n` heads by a rule: top, bottom, special or random."""
    from .pipelines import masks

    opened = open_study(study)
    return opened.grid.names(masks.choose(opened, paradigm, rule, n, seed))


def judge_pair(study: str | Study, good: str, bad: str, *, heads: Heads = (), off: str = "zero") -> pd.DataFrame:
    """The judgement of your own pair, with every head on and with `heads` off."""
    from .pipelines.prune import score_pair

    return score_pair(*_about_pair(study, good, bad, heads, off)).sentences().drop(columns="paradigm")


def deciding_heads(study: str | Study, good: str, bad: str, *, heads: Heads = (), off: str = "zero") -> pd.DataFrame:
    """What each head adds to your own pair's margin, while `heads` are off."""
    from .pipelines import prune

    return prune.deciding_heads(*_about_pair(study, good, bad, heads, off))


def attention(
    study: str | Study, good: str, bad: str, head: str, *, heads: Heads = (), off: str = "zero"
) -> pd.DataFrame:
    """Where `head` looks in your own pair, word by word, while `heads` are off."""
    from .pipelines import prune

    (watched,) = open_study(study).grid.parse([head])
    return prune.attention(*_about_pair(study, good, bad, heads, off), watched)


def _about_pair(
    study: str | Study, good: str, bad: str, heads: Heads, off: str
) -> tuple[Lab, Study, str, str, Mask, str]:
    from .pipelines.lab import shared_lab

    opened = open_study(study)
    return shared_lab(), opened, good, bad, opened.grid.parse(heads), off
