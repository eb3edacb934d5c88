"""Finding a model's files, on the hub or in a folder. Only safetensors weights are taken, and no code."""

import hashlib
import json
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any

from .. import paths
from ..errors import Cure, HeadscopeError
from ..progress import Progress
from ..seeds import digest
from . import families, hub
lazy from .anatomy import anatomy_of
lazy from .loading import load_tokenizer, skeleton

ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"
_SMALL = ["*.json", "*.txt", "*.model"]
_IDENTITY = ["config.json", "tokenizer*.json", "vocab.*", "merges.txt", "*_tokens*.json", "*.model"]
_TOKENIZER = ["tokenizer.json", "vocab.*", "*.model"]
_WEIGHTS = "model*.safetensors"
_WANTED = [*_SMALL, _WEIGHTS]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str | None
    """The commit on the hub; None for a folder."""

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "config.json").read_bytes()))
        except (OSError, ValueError, TypeError, RecursionError) as error:
            raise HeadscopeError(
                f"{self.name} is not a transformers model: it has no readable config.json.", families.EXAMPLES
            ) from error

    @property
    def causal(self) -> bool:
        """Whether it reads from left to right. If not, it is a masked model."""
        return families.is_causal(self.name, self.config)

    def require_encoder(self) -> None:
        if self.causal:
            raise HeadscopeError(
                f"{self.name} reads from left to right, and this needs a model like BERT that reads both ways.",
                Cure(
                    "Choose such a model, or, for head values, `--judge likelihood`.",
                    "Choose such a model, or, for head values, the judge “Likelihood of the whole sentence”.",
                ),
            )

    @property
    def shape(self) -> tuple[int, int]:
        """Layers, and heads in each."""
        return families.shape(self.name, self.config)

    def files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for pattern in _WANTED for path in self.folder.glob(pattern)}

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in _weights(self.folder))

    @property
    def stamp(self) -> str:
        """Changes whenever a weights file is written or replaced."""
        stats = [(path, path.stat()) for path in _weights(self.folder)]
        return str([(path, stat.st_ino, stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size) for path, stat in stats])

    def hash_files(self) -> str:
        """Of the configuration and the tokenizer, which decide the numbers as much as the weights do."""
        found = sorted({*self.folder.glob(pattern) for pattern in _IDENTITY})
        return digest(*(f"{path.name} {hashlib.sha256(path.read_bytes()).hexdigest()}" for path in found))

    def hash_weights(self) -> str:
        total = hashlib.sha256()
        for path in _weights(self.folder):
            with path.open("rb") as file:
                while block := file.read(1 << 24):
                    total.update(block)
        return total.hexdigest()


def find(name: str, progress: Progress = True, revision: str | None = None) -> Checkpoint:
    """A local folder, or a hub model at a branch, tag or commit. What was downloaded before needs no network call.

    A model that cannot be studied is refused before its weights are downloaded, wherever its other files show that.
    """
    checkpoint = outline(name, revision)
    if not bytes_to_download(checkpoint):
        return checkpoint
    anatomy_of(skeleton(checkpoint), checkpoint)
    load_tokenizer(checkpoint)
    # By the name that was asked for, as some mirrors serve no commit but a branch's.
    folder = hub.download(name, revision, _WANTED, progress)
    if not _has_all_weights(folder):
        raise hub.unavailable(name, "some of its weights are missing")
    return Checkpoint(name, folder, folder.name)


def outline(name: str, revision: str | None = None) -> Checkpoint:
    """The same with perhaps only the configuration and the tokenizer, which are a small download."""
    if (folder := paths.typed(name)).is_dir():
        if revision:
            raise HeadscopeError(
                f"{name} is a folder, and only a model on the Hugging Face hub has revisions.",
                Cure("Leave out --revision.", "Leave the revision empty."),
            )
        checkpoint = Checkpoint(str(folder.resolve()), folder, None)
    else:
        folder = _cached_outline(name, revision) or hub.download(name, revision or None, _SMALL, False)
        checkpoint = Checkpoint(name, folder, folder.name)
    families.refuse_unsupported(name, checkpoint.config)
    return checkpoint


def bytes_to_download(checkpoint: Checkpoint) -> int:
    """Of the weights that are not here yet. A model that has none in the safetensors format is refused."""
    name, folder = checkpoint.name, checkpoint.folder
    if _has_all_weights(folder):
        return 0
    there = hub.listing(name, checkpoint.revision) if checkpoint.revision else {}
    if missing := sum(size for file, size in there.items() if fnmatch(file, _WEIGHTS) and not (folder / file).exists()):
        return missing
    if _weights(folder):
        raise HeadscopeError(f"Some of the weights files of {name} are missing.", "Copy or download the model again.")
    raise HeadscopeError(
        f"{name} has no model.safetensors. Pickled weights (.bin, .pt) can run code and are not loaded.",
        "Choose another model, or save this one to a folder with transformers' save_pretrained.",
    )


def is_here(name: str, commit: str | None, revision: str | None = None) -> bool:
    """Whether a study's model needs no network. A folder has no `commit`; `revision` is what the user asked for."""
    return is_downloaded(name, commit) or is_downloaded(name, revision) if commit else _has_all_weights(Path(name))


def is_downloaded(name: str, revision: str | None) -> bool:
    """Whether all of a hub model is on this machine, at a branch, tag or commit."""
    folder = _cached_outline(name, revision)
    return folder is not None and _has_all_weights(folder)


def _cached_outline(name: str, revision: str | None) -> Path | None:
    folder = hub.cached(name, revision or None, _SMALL)
    if folder and (folder / "config.json").exists() and any(any(folder.glob(each)) for each in _TOKENIZER):
        return folder
    return None


def _weights(folder: Path) -> list[Path]:
    return sorted(folder.glob(_WEIGHTS))


def _has_all_weights(folder: Path) -> bool:
    """A large model comes in numbered files, and an interrupted download leaves only some."""
    if (folder / "model.safetensors").exists():
        return True
    try:
        index = json.loads((folder / "model.safetensors.index.json").read_bytes())
        return all((folder / file).exists() for file in set(index["weight_map"].values()))
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        return False
