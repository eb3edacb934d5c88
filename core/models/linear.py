"""Frozen linear layers through oneDNN, which on x86 CPUs is faster than torch's default, above all in fp32."""

import os
import platform
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

AVAILABLE = torch.backends.mkldnn.is_available() and platform.machine().lower() in ("x86_64", "amd64")
_TYPICAL_ROWS = 512

# oneDNN and torch each keep a compiled kernel for every batch shape. Packed batches have many shapes, and at the
# default of 1,024 kernels these caches grow past a gigabyte.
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
        result: Tensor = _Differentiable.apply(x, self)  # type: ignore[no-untyped-call]
        return nn.functional.gelu(result, approximate=self.gelu) if self.gelu else result


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: PackedLinear) -> Tensor:
        ctx.layer = layer
        return _product(x, layer.packed, layer.bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return back(ctx.layer, gradient), None


def back(layer: PackedLinear | nn.Linear, x: Tensor) -> Tensor:
    """`x @ weight`: through a layer the other way."""
    return _product(x.contiguous(), layer.transposed, None) if isinstance(layer, PackedLinear) else x @ layer.weight


def frozen(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], weight.shape[0], bias is not None, device="meta")
    layer.weight = nn.Parameter(weight, requires_grad=False)
    if bias is not None:
        layer.bias = nn.Parameter(bias, requires_grad=False)
    return layer


def packed(layer: nn.Linear, device: str) -> PackedLinear | nn.Linear:
    return PackedLinear(layer) if device == "cpu" and AVAILABLE else layer


def pack_linears(module: nn.Module) -> None:
    """Replace every frozen linear layer below `module`."""
    for name, child in module.named_children():
        if isinstance(child, nn.Linear) and not child.weight.requires_grad:
            setattr(module, name, PackedLinear(child))
        else:
            pack_linears(child)
