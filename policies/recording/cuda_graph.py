"""A function's GPU kernels, launched as one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import torch


class CudaGraph:
    """Recording runs `function`, and each `replay` refreshes the tensors in `result`."""

    def __init__(self, function: Callable[[], Any], generators: Iterable[torch.Generator]) -> None:
        self._graph = torch.cuda.CUDAGraph()
        for generator in generators:
            self._graph.register_generator_state(generator)
        with torch.cuda.graph(self._graph, capture_error_mode="thread_local"):
            self.result = function()
        self.replay()  # capturing computes nothing

    def replay(self) -> None:
        self._graph.replay()
