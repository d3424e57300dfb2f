"""Settings of torch and the C library under which a CPU trains small networks fastest."""

from __future__ import annotations

import contextlib
import ctypes
import platform
from collections.abc import Iterator

import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def multiplies_bfloat16() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextlib.contextmanager
def fast_arithmetic() -> Iterator[None]:
    products = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    before = products.fp32_precision
    # Allowing bfloat16 is torch's only switch that sends float32 products to oneDNN, which on AMD
    # is twice as fast as MKL. oneDNN rounds them only where there is AMX, so here they stay exact.
    if multiplies_bfloat16() and not torch.cpu.get_capabilities()["amx_bf16"]:
        products.fp32_precision = "bf16"
    # Adam's averages for idle units decay to denormal numbers, on which a CPU is very slow.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        products.fp32_precision = before


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """More gain little on small networks, and are five times slower on a machine that is busy."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def keep_freed_memory() -> None:
    """glibc would hand each update's tensors back to the system, and fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)
