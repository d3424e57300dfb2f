"""How the games' code is compiled, and cached on disk."""

from __future__ import annotations

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import njit
from numba.extending import register_jitable

# NumPy's error model leaves out the test for division by zero, which would block vectorising.
# Only a `kernel` gets an entry from Python, which is much of the time that compiling takes.
# An `inlined` function makes no array, and so need not count references to those that it is given.
subkernel = register_jitable(error_model="numpy")
inlined = register_jitable(error_model="numpy", forceinline=True, _nrt=False)

_SHARED_CODE = ("compiling", "fleet", "flight", "geometry", "plane", "readings", "simd", "streams")


def kernel(function: Callable[..., Any]) -> Any:
    """Compile at the first call, and keep the result on disk.

    numba sees a change only in the kernel's own file. It files the result under the function's
    name, so with a digest in the name, a change in code that the kernel calls counts too.
    """
    function.__qualname__ += f"_{_digest(Path(inspect.getfile(function)).parent)}"
    return njit(cache=True, error_model="numpy", no_cfunc_wrapper=True)(function)


@functools.cache
def _digest(folder: Path) -> str:
    """Of the shared compiled code and, in a scenario's folder, of all but its settings."""
    top = Path(__file__).parent
    files = [top / f"{name}.py" for name in _SHARED_CODE]
    if folder != top:
        files += sorted(set(folder.glob("*.py")) - {folder / "settings.py"})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]
