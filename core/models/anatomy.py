"""Where any transformers model keeps its heads and neurons, found from the sizes of its layers and with no weights."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from torch import nn
from transformers.pytorch_utils import Conv1D

from ..ablation import HEADS, NEURONS
from .checkpoints import Checkpoint
from .families import unsupported

USUAL_LENGTH = 2048
"""The longest sequence for a model that names no limit."""
_ATTENTION = re.compile("attention|attn", re.IGNORECASE)
_WINDOW = re.compile("(window|window_size|attention_chunk_size)$")
_KEYS = re.compile(r"\.(k|key)(_\w+)?$")


@dataclass(frozen=True)
class Anatomy:
    """Modules are given by their names in the model."""

    stacks: tuple[str, ...]
    """The lists that have an entry for each layer."""
    outputs: Mapping[str, tuple[str, ...]]
    """For each kind of part, each layer's output projection. Its input is the parts' outputs side by side."""
    counts: Mapping[str, int]
    """How many parts of each kind a layer has."""
    queries_and_values: tuple[str, ...]
    """The projections into attention, but for those that make only keys."""
    width: int
    max_tokens: int
    window: int
    """No token in a sequence of this length is too far back for any layer to see."""


def anatomy_of(model: Any, checkpoint: Checkpoint) -> Anatomy:
    """The model may be on the meta device. That gates at these places really work is for the check to show."""
    (depth, heads), config = checkpoint.shape, model.config.get_text_config()

    def refused(reason: str) -> Exception:
        return unsupported(checkpoint.name, checkpoint.config, reason)

    width = getattr(config, "hidden_size", None)
    lists = {name: each for name, each in model.named_modules() if isinstance(each, nn.ModuleList)}
    stacks = tuple(
        name
        for name, stack in lists.items()
        if len(stack) == depth
        and not any(name.startswith(f"{other}.") for other in lists)
        and any(_sizes(module)[1] == width for module in stack.modules())
    )
    if not stacks:
        raise refused("it has no stack of separate layers in which heads could be switched off one by one")
    for stack in stacks:
        for name, weight in lists[stack].named_parameters():
            if "expert" in name or weight.squeeze().dim() > 2 or "conv" in name:
                raise refused("its layers have experts or convolutions, and not just attention and neurons")

    found: dict[str, list[str]] = {HEADS: [], NEURONS: []}
    inputs: list[str] = []
    for layer in range(depth):
        modules = [*lists[stack][layer].named_modules(prefix=f"{stack}.{layer}") for stack in stacks]
        linears = {name: _sizes(module) for name, module in modules if any(_sizes(module))}
        writers = [name for name, (_, size) in linears.items() if size == width]
        attending = [name for name in writers if _ATTENTION.search(name)]
        feeding = sorted((name for name in writers if name not in attending), key=linears.__getitem__)
        if not attending or not feeding:
            raise refused(f"its layer {layer} has no ordinary {'feed-forward' if attending else 'attention'} part")
        found[HEADS].append(attending[-1])
        found[NEURONS].append(feeding[-1])
        inputs += [name for name in linears if _ATTENTION.search(name) and name != attending[-1]]

    sizes = {kind: {_sizes(model.get_submodule(name))[0] for name in names} for kind, names in found.items()}
    if any(len(each) > 1 for each in sizes.values()) or min(sizes[HEADS]) % heads:
        raise refused("its heads or its feed-forward layers are not all of one size")
    longest = _longest(model, config)
    spans = [size for key, size in config.to_dict().items() if _WINDOW.search(key)]
    return Anatomy(
        stacks=stacks,
        outputs={kind: tuple(names) for kind, names in found.items()},
        counts={HEADS: heads, NEURONS: min(sizes[NEURONS])},
        queries_and_values=tuple(name for name in inputs if not _KEYS.search(name)),
        width=int(config.hidden_size),
        max_tokens=longest,
        window=min([longest, *(size for size in spans if type(size) is int and size > 0)]),
    )


def _sizes(module: nn.Module) -> tuple[int, int]:
    """Of a linear layer's input and output; zeros for any other module."""
    if isinstance(module, nn.Linear):
        return module.in_features, module.out_features
    return (module.nx, module.nf) if isinstance(module, Conv1D) else (0, 0)


def _longest(model: Any, config: Any) -> int:
    limits = [getattr(config, key, None) for key in ("max_position_embeddings", "max_seq_len")]
    longest = next((limit for limit in limits if limit and limit > 0), USUAL_LENGTH)
    for name, module in model.named_modules():
        # Models like RoBERTa number their positions from after the padding token.
        if "position" in name and isinstance(module, nn.Embedding) and module.padding_idx is not None:
            return int(min(longest, module.num_embeddings - module.padding_idx - 1))
    return int(longest)
