"""Measures one library, in the virtual environment that holds it: LIBRARY SECONDS CASE..."""

import importlib
import json
import sys
from pathlib import Path

import torch
from cases import CASES
from stopwatch import Measured, Stopwatch


def main() -> None:
    library, seconds, *names = sys.argv[1:]
    torch.set_num_threads(1)
    module, figures = importlib.import_module(f"with_{library}"), {}
    for name in names:
        if library == "ours":
            figures[name] = module.measure(CASES[name], float(seconds), name)
            continue
        try:
            module.train(CASES[name], Stopwatch(CASES[name], float(seconds)).tick)
        except Measured as measured:
            figures[name] = measured.args[0]
    Path("figures.json").write_text(json.dumps(figures))


if __name__ == "__main__":
    main()
