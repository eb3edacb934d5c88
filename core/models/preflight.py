"""Before any weights are downloaded: can this model be studied, and on this machine?"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch

from ..ablation import NEURONS
from ..errors import HeadscopeError
from . import checkpoints, families
from .anatomy import anatomy_of
from .checkpoints import Checkpoint
from .hardware import Hardware, detect
from .judges import judge_kind
from .loading import load_language_tokenizer, load_tokenizer, require_fast_encoder, skeleton

_GB = 1e9
_PROGRAM_BYTES = 0.7 * _GB
"""Python, PyTorch and transformers."""
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class Needs:
    """What a study of a model will take."""

    checkpoint: Checkpoint
    """With its configuration and tokenizer, and perhaps no weights yet."""
    runner: str
    """`fast` or `general`, unless the check on loading finds otherwise."""
    download_bytes: int
    memory_bytes: int
    """An estimate of the most that is in use at once, apart from a GPU's memory."""
    warnings: tuple[str, ...]


def examine(
    name: str,
    revision: str | None = None,
    judge: str | None = None,
    *,
    erasure: bool = False,
    hardware: Hardware | None = None,
    elsewhere: bool = False,
) -> Needs:
    """Refuse a model that is not supported, has no safetensors weights, or cannot fit in memory.

    This downloads only the configuration and the tokenizer. Give the `judge` if it is chosen, or `erasure` for an
    erasure study. If the work will run `elsewhere`, as on a cluster, this machine's memory does not count.
    """
    checkpoint, hardware = checkpoints.outline(name, revision), hardware or detect()
    download = checkpoints.bytes_to_download(checkpoint)
    if erasure:
        require_fast_encoder(checkpoint)
    if judge and judge_kind(judge).reads_both_ways:
        checkpoint.require_encoder()
    is_language_model = judge is not None and not judge_kind(judge).trained
    (load_language_tokenizer if is_language_model else load_tokenizer)(checkpoint)
    host, device = memory_needed(checkpoint, hardware)
    warnings = () if elsewhere else _fit(checkpoint.name, hardware, host, device)
    return Needs(checkpoint, "fast" if families.is_fast(checkpoint.config) else "general", download, host, warnings)


def memory_needed(checkpoint: Checkpoint, hardware: Hardware) -> tuple[int, int]:
    """Bytes of the computer's memory and of a CUDA card's, for making a map."""
    model = skeleton(checkpoint)
    anatomy, size = anatomy_of(model, checkpoint), hardware.dtype.itemsize
    every = sum(each.numel() for each in model.parameters())
    layers = sum(each.numel() for stack in anatomy.stacks for each in model.get_submodule(stack).parameters())
    words = model.get_input_embeddings().weight.numel()
    # A backward pass keeps about this many numbers for each token in each layer, and takes half a batch at once.
    kept = 4 * checkpoint.shape[0] * (10 * anatomy.width + 3 * anatomy.counts[NEURONS]) * hardware.batch_tokens // 2
    # The weights are loaded in fp32. A CPU then lays out the layers and the vocabulary once for each direction.
    copies = 2 if hardware.device == "cpu" else 1
    working = 4 * (every - layers) + copies * size * (layers + words) + kept
    if hardware.device == "cuda":
        return int(_PROGRAM_BYTES + 4 * every), max(4 * every, working)
    return int(_PROGRAM_BYTES + max(4 * every, working)), 0


def _fit(name: str, hardware: Hardware, host: int, device: int) -> tuple[str, ...]:
    """Refuse what cannot fit, and warn of what may not."""
    total, free = _memory()
    need = f"A study of {name} needs about {host / _GB:.1f} GB of memory"
    if host > total:
        raise HeadscopeError(
            f"{need}, and this machine has {total / _GB:.1f} GB.",
            "Choose a smaller model, or use a machine with more memory.",
        )
    warnings = [f"{need}, and {free / _GB:.1f} GB are free now. Close other programs first."] if host > free else []
    if hardware.device == "cuda" and device > (card := torch.cuda.get_device_properties().total_memory):
        warnings.append(
            f"{name} needs about {device / _GB:.1f} GB on the GPU, which has {card / _GB:.1f} GB. "
            "It will run in smaller batches or on the CPU, and so more slowly."
        )
    return tuple(warnings)


def _memory() -> tuple[int, int]:
    """In all, and free now. A container may be allowed less than the machine has."""
    memory = psutil.virtual_memory()
    total: int = memory.total
    with suppress(OSError, ValueError):
        total = min(total, int(_CONTAINER_LIMIT.read_text()))
    return total, min(total, memory.available)
