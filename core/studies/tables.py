"""The one list of what a study stores: each table's columns, who makes it, and when a study needs it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from ..models.checkpoints import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from .settings import ErasureSettings, HeadSettings, Settings

PAIRS, MEANS, CHECKPOINT = "pairs.parquet", "means.safetensors", "checkpoint.safetensors"
ADAPTER = (f"adapter/{ADAPTER_CONFIG}", f"adapter/{ADAPTER_WEIGHTS}")
IRREPLACEABLE = (PAIRS, *ADAPTER)
"""These cannot be computed again."""
FEWEST_FOR_UMAP = 20
_MAKERS = "headscope.core.making.tables"


class Stage(Enum):
    """When a table of a study of heads is made, and what its maker is given."""

    MAP = auto()
    """First, paradigm by paradigm: `maker(lab, study, paradigm)` gives rows, by the name of their table."""
    SUMMARY = auto()
    """Once every map is there: `maker(lab, study)` gives the whole table."""
    PRUNING = auto()
    """Last, table by table, and in each paradigm by paradigm, like `MAP`."""


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...]
    """Those that it always has."""
    maker: str | None = None
    """The function that makes it, as `module:function`. It is imported only when there is work to do."""
    stage: Stage = Stage.PRUNING
    title: str = ""
    """For the progress bar."""
    key: tuple[str, ...] = ("paradigm",)
    """The columns that name a unit of work."""
    units: Callable[[Any], int] = lambda settings: len(settings.paradigms)
    """How many a study with these settings needs, which may be none."""
    optional: bool = False
    """Whether it is made only when asked for."""
    follows_maps: bool = False
    """Whether it must be made again when the maps are."""
    exported: bool = False
    """Whether `export` prints it as it is."""

    @property
    def file(self) -> str:
        return f"{self.name}.parquet"


def _where(applies: Callable[[HeadSettings], bool]) -> Callable[[HeadSettings], int]:
    return lambda settings: len(settings.paradigms) if applies(settings) else 0


def _pruning(name: str, title: str, columns: tuple[str, ...], **more: Any) -> Table:
    maker = f"{_MAKERS}.pruning:{name.replace('-', '_')}"
    return Table(name, ("paradigm", *columns), maker, Stage.PRUNING, title, follows_maps=True, **more)


def _earlier(name: str, columns: tuple[str, ...], follows_maps: bool) -> Table:
    """A table as version 0.1.0 made it. It is read, and never made."""
    return Table(f"paper-{name}", ("paradigm", *columns), units=lambda _: 0, follows_maps=follows_maps)


_COUNTS = ("pairs", "right_before", "lost", "gained", "margin_before", "margin_after")
_OUTCOME = (*_COUNTS, "tosses", "margin_se")
HEAD_TABLES = [
    Table("items", ("paradigm", "row", "margin", "tie"), f"{_MAKERS}.baseline:items", Stage.MAP),
    Table(
        "margins",
        ("paradigm", "row", "margin"),
        f"{_MAKERS}.baseline:margins",
        Stage.MAP,
        units=_where(lambda settings: settings.own_suite),
    ),
    Table("diagnostics", ("paradigm", "split", "samples", "noisy", "sum"), f"{_MAKERS}.values:values", Stage.MAP),
    Table("values", ("paradigm", "layer", "head", "value", "se", "half_0"), f"{_MAKERS}.values:values", Stage.MAP),
    Table("words", ("paradigm", "point"), f"{_MAKERS}.summaries:words", Stage.SUMMARY, "Comparing words"),
    Table(
        "bigrams",
        ("paradigm", "accuracy"),
        f"{_MAKERS}.summaries:bigrams",
        Stage.SUMMARY,
        "Training the word-bigram control",
        units=_where(lambda settings: settings.trains),
    ),
    Table(
        "umap",
        ("paradigm", "scaling", "x", "y"),
        f"{_MAKERS}.summaries:umap",
        Stage.SUMMARY,
        "Drawing the flat map",
        units=_where(lambda settings: len(settings.paradigms) >= FEWEST_FOR_UMAP),
        follows_maps=True,
    ),
    Table(
        "coalitions",
        ("paradigm", "on", "accuracy", "margin"),
        f"{_MAKERS}.coalitions:coalitions",
        Stage.SUMMARY,
        "Scoring the lesson's coalitions",
        units=lambda _: 1,
        optional=True,
        follows_maps=True,
    ),
    Table(
        "profile",
        ("layer", "head", "relation", "direction", "accuracy", "baseline", "offset", "cases"),
        f"{_MAKERS}.profile:profile",
        Stage.SUMMARY,
        "Profiling the heads",
        key=("treebank",),
        units=lambda _: 1,
        optional=True,
    ),
    _pruning("curves", "Pruning curves", ("heads", "draw", *_OUTCOME)),
    _pruning("controls", "Controls", ("heads",)),
    _pruning("perplexity", "Perplexity", ("heads", "before", "after"), units=_where(lambda each: not each.training)),
    _pruning("cross-pruning", "Cross-pruning", ("mask_from", *_OUTCOME), optional=True),
    _earlier("items", ("row", "margin", "permuted_margin", "tie"), follows_maps=False),
    _earlier("margins", ("row", "margin"), follows_maps=False),
    _earlier("curves", ("heads", "draw", *_COUNTS), follows_maps=True),
    _earlier("cross-pruning", ("mask_from", *_COUNTS), follows_maps=True),
]


def _by_layer(name: str, *columns: str) -> Table:
    return Table(name, ("layer", *columns), key=("layer",), units=lambda settings: len(settings.probed))


def _by_pair(name: str, *columns: str) -> Table:
    return Table(name, ("task", "row", *columns), key=("task", "row"), units=lambda each: sum(each.pairs.values()))


ERASURE_TABLES = [
    Table("nouns", ("concept", "training", "held_out", "position_accuracy"), key=("concept",), units=lambda _: 1),
    _by_layer("plane", "label", "x", "y"),
    _by_layer("recovery", "eraser", "linear", "nonlinear"),
    _by_layer("probes", "iteration", "accuracy", "after_null"),
    _by_pair("predictions", "eraser", "layer", "prediction"),
    _by_pair("items", "gold", "baseline"),
]
"""`making.erasure` makes them all."""
TABLES = {"heads": HEAD_TABLES, "erasure": ERASURE_TABLES}

_HEADS, _ERASURE = "headscope.core.studies.heads:HeadStudy", "headscope.core.studies.erasure:ErasureStudy"
VIEWS = {
    "heads": {
        "values": f"{_HEADS}.values",
        "accuracy": f"{_HEADS}.accuracy",
        "items": f"{_HEADS}.items",
        "diagnostics": f"{_HEADS}.diagnostics",
        "curves": f"{_HEADS}.curves",
        "cross-pruning": f"{_HEADS}.cross_pruning",
        "languages": "headscope.core.studies.languages:overlap",
        "paper-curves": f"{_HEADS}.paper_curves",
        "paper-cross-pruning": f"{_HEADS}.paper_cross_pruning",
    },
    "erasure": {name: f"{_ERASURE}.{name}" for name in ("probes", "recovery", "downstream", "subcases", "flips")},
}
"""The tables that `export` works out from the stored ones, each by a function of the study."""
CLUSTER_VIEWS = ("clusters", "cluster-tests")
LESION_VIEWS = {
    "lesions": "headscope.core.lesions.tables:summary",
    **{
        f"lesion-{name}": f"headscope.core.lesions.tables:{name}"
        for name in ("doses", "costs", "paradigms", "controls", "parts")
    },
}
"""Each is a function of the study's lesions, which have a folder of their own."""


def exports(kind: str) -> list[str]:
    plain = [table.name for table in TABLES[kind] if table.exported]
    return [*VIEWS[kind], *([*CLUSTER_VIEWS, *LESION_VIEWS] if kind == "heads" else ()), *plain]


def directions_file(layer: int) -> str:
    return f"erasers/{layer}.safetensors"


def needed(kind: str, settings: Settings, optional: list[str]) -> dict[str, int]:
    """The files that a finished study has, and how many units each holds."""
    tables = [table for table in TABLES[kind] if not table.optional or table.name in optional]
    others: list[str] = []
    if isinstance(settings, HeadSettings):
        others = [MEANS, *(ADAPTER if settings.training else ()), *([PAIRS] if settings.own_suite else [])]
    elif isinstance(settings, ErasureSettings):
        others = [directions_file(layer) for layer in settings.probed]
    return dict.fromkeys(others, 1) | {table.file: units for table in tables if (units := table.units(settings))}
