"""Frozen linear layers through oneDNN, which on x86 CPUs is faster than torch's default, above all in fp32."""

import os
import platform
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from .hardware import Hardware

AVAILABLE = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")
_TYPICAL_ROWS = 512


def limit_kernel_caches() -> None:
    """oneDNN and torch each keep a compiled kernel for every batch shape, and packed batches have many shapes.

    At the default of 1,024 kernels these caches grow past a gigabyte. Only the environment can set their size, and it
    is read at the first computation, so this is called just before a model is first loaded or timed.
    """
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "128")


def _pack(weight: Tensor) -> Tensor:
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight.detach().contiguous(), _TYPICAL_ROWS)
    return packed


def _product(x: Tensor, packed: Tensor, bias: Tensor | None, gelu: str | None = None) -> Tensor:
    operation, algorithm = ("gelu", gelu) if gelu else ("none", "")
    result: Tensor = torch.ops.mkldnn._linear_pointwise(x, packed, bias, operation, [], algorithm)
    return result


class PackedLinear(nn.Module):
    """`x @ weight.T + bias` with the weight laid out once for the CPU, and optionally the GELU that follows it."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = _pack(linear.weight)
        self.bias = linear.bias
        self.gelu: str | None = None
        """The GELU's approximation, `none` or `tanh`, if there is one."""

    @cached_property
    def transposed(self) -> Tensor:
        """The layout for backward passes, which only some uses need."""
        return _pack(self.packed.to_dense().T)

    def forward(self, x: Tensor) -> Tensor:
        if not x.requires_grad:
            return _product(x, self.packed, self.bias, self.gelu)
        result: Tensor = _Differentiable.apply(x, self)
        return nn.functional.gelu(result, approximate=self.gelu) if self.gelu else result


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: PackedLinear) -> Tensor:
        ctx.layer = layer
        return _product(x, layer.packed, layer.bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return back(ctx.layer, gradient), None


class InPrecision(nn.Module):
    """A linear layer that computes in some precision, inside a model that otherwise stays in fp32."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype, onednn: bool) -> None:
        super().__init__()
        self.dtype, self.inner = dtype, PackedLinear(linear.to(dtype)) if onednn else linear.to(dtype)

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.inner(x.to(self.dtype))
        return result.to(x.dtype)


def back(layer: PackedLinear | nn.Linear, x: Tensor) -> Tensor:
    """`x @ weight`: through a layer the other way."""
    return _product(x.contiguous(), layer.transposed, None) if isinstance(layer, PackedLinear) else x @ layer.weight


def frozen(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], bias is not None, device="meta")
    layer.weight = nn.Parameter(weight, requires_grad=False)
    if bias is not None:
        layer.bias = nn.Parameter(bias, requires_grad=False)
    return layer


def replace_frozen(module: nn.Module, replacement: Callable[[nn.Linear], nn.Module]) -> None:
    """Replace every frozen linear layer below `module`."""
    for name, child in module.named_children():
        if isinstance(child, Conv1D):  # A linear layer that is kept transposed.
            child = frozen(child.weight.T, child.bias)
        if isinstance(child, nn.Linear) and not child.weight.requires_grad:
            setattr(module, name, replacement(child))
        else:
            replace_frozen(child, replacement)


def usable(hardware: Hardware) -> bool:
    """Whether `PackedLinear` can be used on this hardware."""
    limit_kernel_caches()
    return hardware.device == "cpu" and AVAILABLE and _works(hardware.dtype)


@cache
def _works(dtype: torch.dtype) -> bool:
    """The calls to oneDNN are private to PyTorch, and some processors lack bf16. So each call is tried once."""
    with torch.inference_mode(False):
        weight, x = torch.arange(24 * 16.0).sin().view(24, 16), torch.arange(3 * 16.0).cos().view(3, 16)
        plain, x = frozen(weight.to(dtype), weight[:, 0].contiguous().to(dtype)), x.to(dtype)
        try:
            layer, y = PackedLinear(plain), plain(x)
            pairs = [(layer(x), y), (back(layer, y), back(plain, y))]
            for layer.gelu in ("none", "tanh"):
                pairs.append((layer(x), nn.functional.gelu(y, approximate=layer.gelu)))
            return all(torch.allclose(found, expected, rtol=0.05, atol=0.05) for found, expected in pairs)
        except Exception:  # Another version of PyTorch may fail here in any way.
            return False
