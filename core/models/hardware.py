"""Which device and precision to compute in."""

import os
import platform
from dataclasses import dataclass

import torch

from ..errors import HeadscopeError, unknown

PRECISIONS = {"bf16": torch.bfloat16, "fp32": torch.float32}


@dataclass(frozen=True)
class Hardware:
    device: str
    precision: str

    @property
    def dtype(self) -> torch.dtype:
        return PRECISIONS[self.precision]

    @property
    def batch_tokens(self) -> int:
        """Tokens to a batch: on a CPU few enough to stay in cache, on a GPU enough to fill it."""
        return 16384 if self.device == "cuda" else 2048

    def describe(self) -> str:
        if self.device == "cuda":
            return f"{torch.cuda.get_device_name()}, {self.precision}"
        processor = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        return f"{processor}, {self.device}, {torch.get_num_threads()} threads, {self.precision}"


def detect() -> Hardware:
    """CUDA, else MPS, else the CPU; half precision only where the hardware has instructions for it."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    devices = [name for name, there in present.items() if there]
    device = os.environ.get("HEADSCOPE_DEVICE") or devices[0]
    if device not in devices:
        raise HeadscopeError(f"HEADSCOPE_DEVICE is {device!r}, but this machine has only: {', '.join(devices)}.")
    precision = os.environ.get("HEADSCOPE_PRECISION") or ("bf16" if _fast_at_bf16(device) else "fp32")
    if precision not in PRECISIONS:
        raise unknown("HEADSCOPE_PRECISION", precision, PRECISIONS)
    return Hardware(device, precision)


def _fast_at_bf16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device == "cpu" and any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
