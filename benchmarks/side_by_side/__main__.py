"""Runs rl-service and its peers in turn, and prints the median ratio to the fastest peer.

python benchmarks/side_by_side
python benchmarks/side_by_side small large --rounds 5 --peers agilerl
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from cases import CASES, TARGET_RETURN
from libraries import PEERS, measure, python_of

OUR_LONGEST_SECONDS = 600
PEERS_CAP = 5  # times our own seconds to the target
PEERS_AT_ONCE = 2  # with their own settings, the learner's one thread is what takes the time


def print_rates(names: list[str], peers: list[str], rounds: int, seconds: float) -> None:
    taken = []
    for _ in range(rounds):
        taken.append({library: measure(library, names, seconds) for library in ["ours", *peers]})
        print(taken[-1], file=sys.stderr)
    print(f"| measure | ours | {' | '.join(peers)} | ratio | range |")
    print("|---|" + "--:|" * (len(peers) + 3))
    for name in names:
        theirs = [[each[peer][name]["value"] for peer in peers] for each in taken]
        for key in [key for key in ("value", "float32") if key in taken[0]["ours"][name]]:
            ours = [each["ours"][name][key] for each in taken]
            ratios = [own / max(others) for own, others in zip(ours, theirs, strict=True)]
            cells = [f"{median(each):,.0f}" for each in (ours, *zip(*theirs, strict=True))]
            title = CASES[name].title + (", float32" if key == "float32" else "")
            spread = f"{min(ratios):.1f} to {max(ratios):.1f}"
            print(f"| {title} | {' | '.join(cells)} | {median(ratios):.1f} | {spread} |")


def print_learning(peers: list[str]) -> None:
    ours = measure("ours", ["learning"], OUR_LONGEST_SECONDS)["learning"]
    print(f"\n{CASES['learning'].title}\n")
    print(f"ours: {ours['value']:.0f} s and {ours['steps']:,} steps; {ours['why']}", flush=True)
    with ThreadPoolExecutor(PEERS_AT_ONCE) as pool:
        cap = PEERS_CAP * ours["value"]
        results = list(pool.map(lambda peer: measure(peer, ["learning"], cap)["learning"], peers))
    for peer, theirs in zip(peers, results, strict=True):
        verb = "reached" if theirs["return"] >= TARGET_RETURN else "capped at its best of"
        print(
            f"{peer}: {theirs['value']:.0f} s and {theirs['steps']:,} steps; "
            f"{verb} {theirs['return']:.1f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=3, help="of each rate")
    options = parser.parse_args()
    for peer in options.peers:
        python_of(peer)
    if rates := [name for name in options.cases if CASES[name].matched]:
        print_rates(rates, options.peers, options.rounds, options.seconds)
    if "learning" in options.cases:
        # RLlib is far too slow for this. AgileRL has subprocesses, so it goes last, and alone.
        print_learning([peer for peer in reversed(options.peers) if peer != "rllib"])


if __name__ == "__main__":
    main()
