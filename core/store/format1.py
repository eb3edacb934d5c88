"""Studies of format 1, which version 0.1.0 wrote. They are read as they lie, and converted when first changed.

No table is rewritten. Those whose meaning has changed get other names: 0.1.0 showed a classifier one order, and drew
its random heads from all layers.
"""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy from safetensors import SafetensorError, deserialize

from .manifest import Entry, Manifest

_ADAPTER = ["adapter/adapter_config.json", "adapter/adapter_model.safetensors"]
_BY_PARADIGM = ["values", "diagnostics", "items", "margins", "curves", "cross-pruning", "words", "umap"]
_HEADS_KEYS = {f"{name}.parquet": ["paradigm"] for name in _BY_PARADIGM}
_ERASURE_KEYS = {f"{name}.parquet": ["layer"] for name in ("probes", "recovery", "plane")} | {
    "nouns.parquet": ["concept"],
    "items.parquet": ["task", "row"],
    "predictions.parquet": ["task", "row"],
}
_ADDED_SINCE = ["means.safetensors", "controls.parquet", "perplexity.parquet", "bigrams.parquet"]
_UNREADABLE = Entry("unreadable", 0)
"""No file has this checksum, so the file is reported as damaged."""


def old_names(fields: dict[str, Any]) -> dict[str, str]:
    """Where format 1 keeps the files that format 2 calls otherwise."""
    if fields["kind"] != "heads":
        return {}
    one_order = ["items", "margins"] if fields["settings"]["judge"] == "classifier" else []
    return {f"paper-{name}.parquet": f"{name}.parquet" for name in ["curves", "cross-pruning", *one_order]}


def convert(fields: dict[str, Any], folder: Path) -> Manifest:
    """The manifest that the folder would have in format 2. Nothing is written."""
    settings = fields["settings"] | {"files_sha256": None, "revision": None}
    renamed = {old: new for new, old in old_names(fields).items()}
    keys: dict[str, list[str]]
    if fields["kind"] == "heads":
        keys = _HEADS_KEYS | {file: [] for file in [*_ADAPTER, "pairs.parquet", "checkpoint.safetensors"]}
        own_suite = (folder / "pairs.parquet").exists() or settings["suite"] not in ("blimp", "starter")
        settings |= {"off": "zero", "halves": "by-place", "own_suite": own_suite}
        if settings["method"] == "fast":
            # Its number of flips did not depend on the number of samples.
            settings["estimator"] = settings["estimator"] | {"flips_per_sample": 1e6, "pilot": 3, "extrapolate": False}
    else:
        keys = _ERASURE_KEYS | {f"erasers/{int(layer)}.safetensors": [] for layer in settings["probed"]}
    files = {
        renamed.get(file, file): _entry(folder / file, key) for file, key in keys.items() if (folder / file).exists()
    }
    if fields["complete"] and settings.get("training"):
        # These cannot be made again, so their loss must not pass for work that is still to do.
        files = dict.fromkeys(_ADAPTER, _UNREADABLE) | files
    excused = []
    if fields["kind"] == "heads" and fields["complete"]:
        excused = _ADDED_SINCE + [old for old, new in renamed.items() if new in files]
    return Manifest(
        kind=fields["kind"],
        settings=settings,
        commit=fields["revision"],
        optional=["cross-pruning"] if fields["cross_pruning"] else [],
        excused=excused,
        files=files,
        libraries=fields["libraries"],
        hardware=fields["hardware"],
        seconds=fields["seconds"],
    )


def _entry(path: Path, key: list[str]) -> Entry:
    """Format 1 has no checksums, so a file is trusted if it can be read."""
    content, units = path.read_bytes(), 1
    try:
        if path.suffix == ".parquet":
            table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
            units = len(set(zip(*(table[name].to_pylist() for name in key), strict=True))) if key else 1
            if path.stem == "values" and not np.isfinite(table["value"].to_pylist()).all():
                return _UNREADABLE
        elif path.suffix == ".safetensors":
            deserialize(content)
        else:
            json.loads(content)
    except OSError, ValueError, KeyError, TypeError, RecursionError, SafetensorError, pa.ArrowException:
        return _UNREADABLE
    return Entry(sha256(content).hexdigest(), units)
