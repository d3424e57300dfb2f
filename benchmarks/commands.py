"""Seconds of each command on a usual input and on one ten times as large.

python benchmarks/commands.py RUN [NAME...]

RUN is a trained `teaming` run. Each is timed as a process of its own, and as a second call in this
process, which is what the Python API costs.
"""

import contextlib
import io
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rl_service.cli import app

CONFIGS = {
    "team.yaml": "{env: swarm, env_args: {action: box, max_steps: 100}}",
    "dqn.yaml": "{env: swarm, env_args: {max_steps: 100}, algorithm: {name: dddqn}}",
}
BRIEF = "--set algorithm.steps_per_update=32 --set validation.episodes=2 --out {out}"
FILL = "train teaming --set algorithm.warmup_steps=1e9 --out {out} --set budget.env_steps={n}"

# Name, then the command and its two sizes. {out} is a new folder, and {before} that of the last.
COMMANDS = {
    "help": ("--help", [None]),
    "config error": ("train teaming --set algoritm.gamma=1", [None]),
    "train to the first update": (
        "train teaming --set algorithm.warmup_steps=1 --set budget.env_steps=1 --out {out}",
        [None],
    ),
    "train MATD3 for 100 updates, agents": (
        "train team.yaml --set env_args.fighter.count={n} --set budget.env_steps=4200 " + BRIEF,
        [3, 30],
    ),
    "train DDDQN for 100 updates, agents": (
        "train dqn.yaml --set env_args.fighter.count={n} --set budget.env_steps=4200 " + BRIEF,
        [3, 30],
    ),
    "train DDDQN on images for 100 updates, cell size": (
        "train dqn.yaml --set env_args.observation=grid --set env_args.fighter.count=3 "
        "--set env_args.grid_cell_m={n} --set budget.env_steps=4200 " + BRIEF,
        [50, 16],
    ),
    "fill a replay and save it, transitions": (FILL, [100_000, 1_000_000]),
    "resume and save again, transitions": (
        FILL.replace("{out}", "{before}") + " --resume",
        [100_000, 1_000_000],
    ),
    "evaluate, episodes": ("evaluate {run} --episodes {n}", [1000, 10_000]),
    "tournament, episodes a pair": ("tournament {run} --episodes {n}", [100, 1000]),
    "record, episodes": ("evaluate {run} --episodes {n} --record {out}", [10, 100]),
    "explain and report, episodes": ("explain {before} --workers 0", [10, 100]),
    "export": ("export {run} --out {out}.onnx", [None]),
}


def as_process(arguments: list[str]) -> int:
    command = [sys.executable, "-m", "rl_service", *arguments]
    return subprocess.run(command, capture_output=True).returncode


def as_call(arguments: list[str]) -> int:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return app(arguments, standalone_mode=False) or 0


def seconds(way, row: int, name: str, size: int | None, run: str, place: str) -> float:
    out, before = (f"{place}-{number}-{size}" for number in (row, row - 1))
    line = COMMANDS[name][0].format(n=size, run=shlex.quote(run), out=out, before=before)
    began = time.perf_counter()
    if way(shlex.split(line)) != (2 if name == "config error" else 0):
        raise SystemExit(f"failed: rl-service {line}")
    return time.perf_counter() - began


def main() -> None:
    run, *wanted = sys.argv[1:]
    run = str(Path(run).absolute())
    print("| command | size | process | call |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{scratch}/mlflow.db"
        for name, text in CONFIGS.items():
            Path(name).write_text(text)
        for row, (name, (_, sizes)) in enumerate(COMMANDS.items()):
            if wanted and not name.startswith(tuple(wanted)):
                continue
            called = name not in ("help", "config error")
            if called:  # imports, compiles, and makes MLflow's tables
                seconds(as_call, row, name, sizes[0], run, "warm")
            for size in sizes:
                process = seconds(as_process, row, name, size, run, "process")
                call = f"{seconds(as_call, row, name, size, run, 'call'):.1f}" if called else ""
                print(f"| {name} | {size or ''} | {process:.2f} | {call} |", flush=True)


if __name__ == "__main__":
    main()
