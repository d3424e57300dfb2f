"""Updates a second of the learner alone, replay sampling included, on made-up transitions.

python benchmarks/learner.py --hidden 64 --batch 256
"""

import argparse
from dataclasses import dataclass, fields

import numpy as np
import torch
from side_by_side.rates import rate

from policies.actor import Actor
from policies.learners import ActorCritic
from policies.replay.fragment import Fragment
from policies.settings import LearnerSettings
from policies.shapes import AgentShape, GameShape, Inputs, TeamShape
from policies.trainer import Trainer

WORLDS, STEPS = 256, 50
UPDATES_AT_ONCE = 16  # as for one delivery from a runner


@dataclass
class Options:
    """The defaults are the sizes of mpe2's simple_spread."""

    hidden: int = 64
    batch: int = 256
    agents: int = 3
    features: int = 18
    actions: int = 5
    algorithm: str = "matd3"
    critic: str = "per_agent"
    precision: str = "auto"
    device: str = "cpu"
    transitions: int = 100_000
    seconds: float = 3.0


def filled_trainer(options: Options) -> Trainer:
    bounds = [(value,) * options.actions for value in (-1.0, 1.0, 0.0)]
    agents = tuple(AgentShape(f"agent_{i}", {}, 0, *bounds) for i in range(options.agents))
    team = TeamShape("team", agents, Inputs(options.features), options.agents, normalised=False)
    settings = LearnerSettings(
        name=options.algorithm,
        hidden=[options.hidden] * 2,
        batch_size=options.batch,
        critic=options.critic,
        precision=options.precision,
    )
    game = GameShape((team,))
    learner = ActorCritic(Actor(team, settings), game).to(options.device)
    learner.start(seed=0)
    trainer = Trainer({"team": learner}, game)
    random = np.random.default_rng(0)

    def draw(*shape):
        return random.uniform(-1, 1, shape).astype(np.float32)

    steps = (STEPS, WORLDS, options.agents)
    for index in range(-(-options.transitions // (WORLDS * STEPS))):
        trainer.add(
            Fragment(
                "made up",
                index,
                seen={"team/observations": draw(STEPS + 1, *steps[1:], options.features)},
                final={},
                taken={"team/actions": draw(*steps, options.actions)},
                alive=np.ones((STEPS + 1, WORLDS, options.agents), bool),
                rewards=draw(*steps, 1),
                terminated=np.zeros(steps, bool),
                done=np.zeros(steps[:2], bool),
            )
        )
    return trainer


def updates_a_second(trainer, seconds: float) -> float:
    def updates() -> None:
        trainer.update(UPDATES_AT_ONCE)
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()

    updates()
    return UPDATES_AT_ONCE * rate(updates, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for field in fields(Options):
        parser.add_argument(f"--{field.name}", type=type(field.default), default=field.default)
    options = Options(**vars(parser.parse_args()))
    torch.set_num_threads(1)
    trainer = filled_trainer(options)
    speed = updates_a_second(trainer, options.seconds)
    print(f"{speed:.0f} updates/s, {trainer.row_bytes} bytes a row")


if __name__ == "__main__":
    main()
