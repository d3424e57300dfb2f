"""Seconds of training until the `teaming` preset first validates at 99%, on two cores.

python benchmarks/time_to_win.py
"""

import tempfile
from statistics import median

from rl_service import evaluate, train

SEEDS, WANTED = range(5), 0.99


def main() -> None:
    seconds = []
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as folder:
            changes = {"seed": seed, "resources.env_runners": 1, "stages.2.promote.above": WANTED}
            curve = train("teaming", f"{folder}/run", overrides=changes, quiet=True).curve
            fresh = evaluate(f"{folder}/run").win_rate
        seconds.append(next((p.seconds for p in curve if p.win_rate >= WANTED), float("inf")))
        print(f"seed {seed}: {seconds[-1]:.0f} s; {fresh:.1%} on fresh episodes", flush=True)
    print(f"median: {median(seconds):.0f} s")


if __name__ == "__main__":
    main()
