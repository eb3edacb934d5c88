"""Finding a model's files, on the hub or in a folder. Only safetensors weights are taken, and no code."""

import hashlib
import io
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import HeadscopeError, UnavailableError

ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"
_WANTED = ["*.json", "*.txt", "*.model", "model*.safetensors"]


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
    def shape(self) -> tuple[int, int]:
        """Layers, and heads in each."""
        from .architectures import architecture

        architecture(self.config.get("model_type", ""))
        return self.config["num_hidden_layers"], self.config["num_attention_heads"]

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in _weights(self.folder))

    @cached_property
    def weights_hash(self) -> str:
        total = hashlib.sha256()
        for path in _weights(self.folder):
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    total.update(block)
        return total.hexdigest()


def find(name: str, progress: Callable[[int, int], None] | None = None, revision: str | None = None) -> Checkpoint:
    """A local folder or a hub model. A model that was downloaded before is used with no network call.

    `progress` is told the bytes downloaded and their total, in place of the hub's own progress bar.
    """
    folder = Path(name).expanduser()
    checkpoint = (
        Checkpoint(str(folder.resolve()), folder, None) if folder.is_dir() else _from_hub(name, revision, progress)
    )
    if not _weights(checkpoint.folder):
        raise HeadscopeError(
            f"{name} has no model.safetensors. Pickled weights (.bin, .pt) can run code and are not loaded; "
            "save the model again with transformers' save_pretrained."
        )
    return checkpoint


def _weights(folder: Path) -> list[Path]:
    return sorted(folder.glob("model*.safetensors"))


def _from_hub(name: str, revision: str | None, progress: Callable[[int, int], None] | None) -> Checkpoint:
    from huggingface_hub import errors, snapshot_download
    from tqdm import tqdm

    class Reporter(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            if progress and self.unit == "B" and self.total:
                progress(self.n, self.total)

    def fetch(offline: bool) -> Checkpoint:
        folder = snapshot_download(
            name,
            revision=revision,
            allow_patterns=_WANTED,
            ignore_patterns="*/*",
            local_files_only=offline,
            tqdm_class=Reporter if progress else None,
        )
        return Checkpoint(name, Path(folder), Path(folder).name)

    with suppress(OSError, ValueError):
        cached = fetch(offline=True)
        if _weights(cached.folder):
            return cached
    try:
        return fetch(offline=False)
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
