"""Finding a model's files, on the hub or in a folder. Only safetensors weights are taken, and no code."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .. import paths
from ..errors import HeadscopeError, UnavailableError
from ..progress import Progress, Step, bar_class
from ..seeds import digest

ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"
_SMALL = ["*.json", "*.txt", "*.model"]
_IDENTITY = ["config.json", "tokenizer*.json", "vocab.*", "merges.txt", "*_tokens*.json", "*.model"]
_WANTED = [*_SMALL, "model*.safetensors"]
_SHAPE_KEYS = (("num_hidden_layers", "n_layer", "n_layers"), ("num_attention_heads", "n_head", "n_heads"))


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str | None

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "config.json").read_bytes()))
        except (OSError, ValueError) as error:
            raise HeadscopeError(f"{self.name} is not a transformers model: it has no readable config.json.") from error

    @property
    def causal(self) -> bool:
        from .architectures import architecture

        return architecture(self.config.get("model_type", "")).causal

    def require_encoder(self) -> None:
        if self.causal:
            raise HeadscopeError(
                f"{self.name} reads from left to right, and a classifier needs a model like BERT that reads both ways. "
                "Choose such a model, or, for head values, `--judge likelihood`."
            )

    @property
    def shape(self) -> tuple[int, int]:
        """Layers, and heads in each."""
        from .architectures import architecture

        architecture(self.config.get("model_type", ""))
        try:
            layers, heads = (int(next(self.config[key] for key in keys if key in self.config)) for keys in _SHAPE_KEYS)
        except (RuntimeError, TypeError, ValueError) as error:
            raise HeadscopeError(f"The config.json of {self.name} gives no number of layers or heads.") from error
        return layers, heads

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
        found = sorted({path for pattern in _IDENTITY for path in self.folder.glob(pattern)})
        return digest(*(f"{path.name} {hashlib.sha256(path.read_bytes()).hexdigest()}" for path in found))

    def hash_weights(self) -> str:
        total = hashlib.sha256()
        for path in _weights(self.folder):
            with path.open("rb") as file:
                while block := file.read(1 << 24):
                    total.update(block)
        return total.hexdigest()


def find(name: str, progress: Progress = True, revision: str | None = None) -> Checkpoint:
    """A local folder or a hub model. A model that was downloaded before is used with no network call."""
    folder = paths.typed(name)
    checkpoint = (
        Checkpoint(str(folder.resolve()), folder, None) if folder.is_dir() else _from_hub(name, revision, progress)
    )
    if not _weights(checkpoint.folder):
        raise HeadscopeError(
            f"{name} has no model.safetensors. Pickled weights (.bin, .pt) can run code and are not loaded; "
            "save the model again with transformers' save_pretrained."
        )
    return checkpoint


def outline(name: str) -> Checkpoint:
    """The same with only the config and tokenizer, which are a small download."""
    return find(name) if paths.typed(name).is_dir() else _from_hub(name, None, False, _SMALL)


def is_here(name: str, revision: str | None) -> bool:
    """Whether `find` needs no network."""
    from huggingface_hub import try_to_load_from_cache

    configs = [try_to_load_from_cache(name, "config.json", revision=each) for each in (None, revision) if revision]
    folders = [Path(config).parent for config in configs if isinstance(config, str)] if revision else [Path(name)]
    return any(map(_weights, folders))


def _weights(folder: Path) -> list[Path]:
    return sorted(folder.glob("model*.safetensors"))


def _from_hub(name: str, revision: str | None, progress: Progress, wanted: list[str] = _WANTED) -> Checkpoint:
    from huggingface_hub import errors, snapshot_download

    def downloading(step: Step) -> None:
        if callable(progress) and step.unit == "B":
            progress(Step("Downloading the model", "MB", step.done >> 20, (step.total >> 20) + 1, step.seconds_left))

    def fetch(offline: bool) -> Checkpoint:
        folder = snapshot_download(
            name,
            revision=revision,
            allow_patterns=wanted,
            ignore_patterns="*/*",
            local_files_only=offline,
            tqdm_class=None if progress is True else bar_class(downloading),
        )
        return Checkpoint(name, Path(folder), Path(folder).name)

    with suppress(OSError, ValueError):
        cached = fetch(offline=True)
        if _weights(cached.folder) or (wanted is _SMALL and (cached.folder / "config.json").exists()):
            return cached
    try:
        return fetch(offline=False)
    except errors.GatedRepoError as error:
        raise HeadscopeError(
            f"The model {name} is gated. Accept its terms on huggingface.co, then sign in with `hf auth login`."
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise HeadscopeError(
            f"There is no model called {name!r}: it is neither a folder nor a public model on the Hugging Face hub. "
            "Hub names look like google-bert/bert-base-cased."
        ) from error
    except Exception as error:  # The hub client lets through the errors of whichever HTTP library it uses.
        raise UnavailableError(
            f"The model {name} is not on this machine and could not be downloaded ({type(error).__name__}). "
            "Check its name and the connection to huggingface.co."
        ) from error
