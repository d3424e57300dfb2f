"""How long explaining takes, for a trained run.

    python benchmarks/explain.py latency RUN
    python benchmarks/explain.py scaling RUN [--episodes 1000 10000] [options of `explain`]

`latency` is the CPU time of one warm thread: for the whole job on a single episode (manoeuvres,
Shapley values, ranking, tables and report), and for a step of the live explainer.
`scaling` runs the real command on Ray, and measures its whole tree of processes.
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import torch
from threadpoolctl import threadpool_limits

import rl_service
from rl_service.episodes import EpisodeStore
from rl_service.explain import LiveExplainer, explain
from rl_service.storage import Folder

SAMPLE_SECONDS = 0.5


def live_seconds(folder):
    """Of each step of each agent, keyed by whether the step was a switch."""
    store = EpisodeStore(Folder(folder))
    policy, (episode,) = store.load_policy(), store.read(store.shards()[0])
    team, scene = next(iter(policy.teams.values())), episode.recording.spec.scene
    units = [unit.name for unit in scene.units]
    for index, agent in enumerate(team.agent_names):
        live = LiveExplainer(policy, agent, scene)
        seen = episode.observations(team.name, index)
        for step in episode.acting_steps(team.name, index):
            started = time.process_time()
            update = live.update(seen[step], episode.poses.position_m[step, units.index(agent)])
            yield update.decision is not None, time.process_time() - started


def latency(run, scratch, episodes):
    torch.set_num_threads(1)
    threadpool_limits(1)
    jobs, steps, sizes = [], [], []
    for seed in range(episodes + 1):
        folder = scratch / str(seed)
        length = rl_service.evaluate(run, episodes=1, seed=seed, record=folder).mean_length
        started = time.process_time()
        summary = explain(folder, workers=0, track=False)
        seconds = time.process_time() - started
        live = list(live_seconds(folder))
        if seed:  # the first one warms up
            jobs.append((seconds, 100 * seconds / length))
            sizes.append((length, summary.key_decisions))
            steps += live
    rows = {
        "whole job on one episode": [seconds for seconds, _ in jobs],
        "the same, for each 100 steps": [scaled for _, scaled in jobs],
        "live step with a switch": [seconds for switch, seconds in steps if switch],
        "live step without one": [seconds for switch, seconds in steps if not switch],
    }
    print("A mean episode has {:.0f} steps and {:.1f} key decisions.".format(*np.mean(sizes, 0)))
    print("\n| | count | median ms | slowest ms |\n|---|---|---|---|")
    for name, seconds in rows.items():
        median, slowest = 1000 * np.quantile(seconds or [np.nan], [0.5, 1])
        print(f"| {name} | {len(seconds)} | {median:.1f} | {slowest:.1f} |")


def measure(command):
    """Seconds, and the peak MB of the driver and of all processes, with shared pages split."""
    started, peaks = time.perf_counter(), np.zeros(2)
    driver = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while driver.poll() is None:
        with contextlib.suppress(psutil.Error):
            tree = [driver, *driver.children(recursive=True)]
            sizes = [process.memory_full_info().pss / 1e6 for process in tree]
            peaks = np.maximum(peaks, [sizes[0], sum(sizes)])
        time.sleep(SAMPLE_SECONDS)
    if driver.returncode:
        sys.exit(f"explain exited with {driver.returncode}")
    return np.array([time.perf_counter() - started, *peaks])


def scaling(run, scratch, counts, options):
    print("| episodes | seconds | driver MB | all processes MB |\n|---|---|---|---|")
    results = []
    for count in counts:
        folder = scratch / str(count)
        rl_service.evaluate(run, episodes=count, record=folder)
        command = [sys.executable, "-m", "rl_service", "explain", folder, "--no-track", *options]
        results.append(measure(command))
        print("| {:,} | {:.0f} | {:,.0f} | {:,.0f} |".format(count, *results[-1]), flush=True)
    print("| ratio | {:.1f} | {:.2f} | {:.2f} |".format(*results[-1] / results[0]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["latency", "scaling"])
    parser.add_argument("run")
    parser.add_argument("--episodes", type=int, nargs="+")
    arguments, explain_options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as temporary:
        if arguments.what == "latency":
            latency(arguments.run, Path(temporary), *(arguments.episodes or [20]))
        else:
            counts = arguments.episodes or [1000, 10_000]
            scaling(arguments.run, Path(temporary), counts, explain_options)
