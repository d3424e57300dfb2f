"""How often something can be done."""

import time
from collections.abc import Callable


def rate(call: Callable, seconds: float) -> float:
    began, calls = time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        call()
        calls += 1
    return calls / (time.perf_counter() - began)
