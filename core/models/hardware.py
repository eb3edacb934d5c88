"""Which device and precision to compute in."""

import getpass
import os
import platform
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import gettempdir

import torch
from filelock import FileLock, Timeout

from ..errors import HeadscopeError, unknown

PRECISIONS = {"bf16": torch.bfloat16, "fp32": torch.float32}
NOISE = {"bf16": 0.01, "fp32": 1e-4}
"""A margin that is nearer to zero than this may be nothing but rounding."""
SMALLEST_BATCH = 32


@dataclass(frozen=True)
class Hardware:
    device: str
    precision: str

    @property
    def dtype(self) -> torch.dtype:
        return PRECISIONS[self.precision]

    @property
    def noise(self) -> float:
        return NOISE[self.precision]

    @property
    def batch_tokens(self) -> int:
        """Tokens to a batch: on a CPU few enough to stay in cache, on a GPU what its memory usually holds."""
        if self.device != "cuda":
            return 2048
        return min(max(torch.cuda.get_device_properties().total_memory >> 20, 2048), 65536)

    def smaller(self, batch_tokens: int) -> int:
        """The batch to try after the memory ran out."""
        if batch_tokens <= SMALLEST_BATCH:
            raise HeadscopeError(
                f"The {self.device} memory ran out even on the smallest batch.",
                "Close other programs that use it, or choose a smaller model."
                + ("" if self.device == "cpu" else " To use the CPU, start Headscope with HEADSCOPE_DEVICE=cpu."),
            )
        return batch_tokens // 2

    def describe(self) -> str:
        if self.device == "cuda":
            return f"{torch.cuda.get_device_name()}, {self.precision}"
        processor = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        return f"{processor}, {self.device}, {torch.get_num_threads()} threads, {self.precision}"


PLAINEST = Hardware("cpu", "fp32")


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has an error of its own for this. MPS and the CPU raise a plain `RuntimeError`."""
    words = ("out of memory", "can't allocate memory", "not enough memory", "invalid buffer size")
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    return isinstance(error, RuntimeError) and any(each in str(error).lower() for each in words)


def detect() -> Hardware:
    """CUDA, else MPS, else the CPU; half precision only where the hardware has instructions for it."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    devices = [name for name, there in present.items() if there]
    device = os.environ.get("HEADSCOPE_DEVICE") or devices[0]
    if device not in devices:
        raise HeadscopeError(
            f"HEADSCOPE_DEVICE is {device!r}, but this machine has only: {', '.join(devices)}.",
            "Set it to one of those, or leave it unset.",
        )
    precision = os.environ.get("HEADSCOPE_PRECISION") or ("bf16" if _fast_at_bf16(device) else "fp32")
    if precision not in PRECISIONS:
        raise unknown("HEADSCOPE_PRECISION", precision, PRECISIONS)
    return Hardware(device, precision)


def claim_gpu() -> None:
    """Where several processes share a machine with several GPUs, let this thread use one that no other has taken."""
    if torch.cuda.device_count() > 1:
        torch.cuda.set_device(_free_gpu()[0])


@cache
def _free_gpu() -> tuple[int, object]:
    """A GPU's number, and the lock that is held on it for as long as this process lives."""
    for number in range(torch.cuda.device_count()):
        name = f"headscope-{getpass.getuser()}-gpu-{torch.cuda.get_device_properties(number).uuid}.lock"
        with suppress(Timeout):
            return number, FileLock(Path(gettempdir()) / name, thread_local=False).acquire(timeout=0)
    return os.getpid() % torch.cuda.device_count(), None


def _fast_at_bf16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device == "cpu" and any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
