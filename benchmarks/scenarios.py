"""World steps a second of each scenario on one core, and how its scripts fare against each other.

python benchmarks/scenarios.py speed
python benchmarks/scenarios.py wins dogfight defence --episodes 1000
"""

import argparse
import itertools
import time

from envs.batch import BatchEnv
from envs.matches import outcome_shares
from envs.players import Random, player_names
from envs.registry import SCENARIOS, scenario

# Scenario, settings, worlds, and the steps a second that it should reach.
SPEED_CASES = (
    ("teaming", {"opponent": "straight"}, 2048, 3_000_000),
    ("teaming", {"opponent": "minmax"}, 2048, 1_000_000),
    ("dogfight", {"opponent": "minmax"}, 2048, 1_000_000),
    ("defence", {"opponent": "evader"}, 2048, 300_000),
    ("penetration", {"opponent": "flanker"}, 2048, 1_000_000),
    ("swarm", {"observation": "compact"}, 128, 30_000),
    ("swarm", {"observation": "grid"}, 128, None),
    ("swarm-mixed", {"observation": "compact"}, 128, 30_000),
)
TAPE_STEPS = 64
WARM_UP_STEPS = 300  # by then the worlds are spread over their episodes


def steps_a_second(name: str, settings: dict, worlds: int, seconds: float) -> float:
    """Of `BatchEnv.step` under random actions: opponent, rewards, guards, restarts and views."""
    env, player = BatchEnv(scenario(name, worlds, **settings)), Random()
    tape = [
        {team.name: player.play(env.game, team.name, env.all_worlds) for team in env.teams}
        for _ in range(TAPE_STEPS)
    ]
    for step in range(WARM_UP_STEPS):
        env.step(tape[step % TAPE_STEPS])
    began, steps = time.process_time(), 0
    while time.process_time() - began < seconds:
        for actions in tape:
            env.step(actions)
        steps += TAPE_STEPS * worlds
    return steps / (time.process_time() - began)


def print_speeds(names: list[str], seconds: float) -> None:
    print("| scenario | settings | worlds | steps/s | target |\n|---|---|--:|--:|--:|")
    for name, settings, worlds, target in SPEED_CASES:
        if name in names:
            speed = steps_a_second(name, settings, worlds, seconds)
            said = ", ".join(f"{key}={value}" for key, value in settings.items())
            wanted = f"{target:,}" if target else ""
            print(f"| {name} | {said} | {worlds} | {speed:,.0f} | {wanted} |", flush=True)


def print_wins(name: str, episodes: int, seed: int) -> None:
    """Every pairing in which at least one side has a script."""
    spec = scenario(name).spec
    first, second = spec.teams
    outcomes = [outcome.name for outcome in spec.outcomes]
    print(f"\n{name}, {episodes} episodes\n")
    print(f"| {' | '.join([first.name, second.name, *outcomes])} |")
    print("|---|---|" + "--:|" * len(outcomes))
    for opponent, player in itertools.product(player_names(second), player_names(first)):
        if opponent in second.scripts or player in first.scripts:
            game = scenario(name, episodes)
            shares = outcome_shares(game, {first.name: player, second.name: opponent}, seed)
            cells = [player, opponent, *(f"{share:.1%}" for share in shares.values())]
            print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["speed", "wins"])
    parser.add_argument("names", nargs="*", default=list(SCENARIOS), help="scenarios")
    parser.add_argument("--seconds", type=float, default=3.0, help="of CPU time for each speed")
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.table == "speed":
        print_speeds(options.names, options.seconds)
    else:
        for name in options.names:
            print_wins(name, options.episodes, options.seed)


if __name__ == "__main__":
    main()
