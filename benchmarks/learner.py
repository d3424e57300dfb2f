"""Updates a second of the learner alone, replay sampling included, on made-up transitions.

python benchmarks/learner.py --hidden 64 --batch 256
"""

import argparse
import time

import numpy as np
import torch

from policies.actor import Actor
from policies.learners import ActorCritic
from policies.replay.fragment import Fragment
from policies.settings import LearnerSettings
from policies.shapes import AgentShape, GameShape, Inputs, TeamShape
from policies.trainer import Trainer

WORLDS, STEPS = 256, 50


def filled_trainer(options: argparse.Namespace) -> Trainer:
    bounds = [(value,) * options.actions for value in (-1.0, 1.0, 0.0)]
    agents = tuple(AgentShape(f"agent_{i}", {}, 0, *bounds) for i in range(options.agents))
    views = 1 if options.shared_view else options.agents
    team = TeamShape(
        "team", agents, Inputs(options.features), views, normalised=options.shared_view
    )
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
                seen={"team/observations": draw(STEPS + 1, WORLDS, views, options.features)},
                final={},
                taken={"team/actions": draw(*steps, options.actions)},
                alive=np.ones((STEPS + 1, WORLDS, options.agents), bool),
                rewards=draw(*steps, 1),
                terminated=np.zeros(steps, bool),
                done=np.zeros(steps[:2], bool),
            )
        )
    return trainer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"hidden": 64, "batch": 256, "agents": 3, "features": 18, "actions": 5}
    defaults |= {"algorithm": "matd3", "critic": "per_agent", "precision": "auto", "device": "cpu"}
    for name, default in {**defaults, "transitions": 100_000, "seconds": 3.0}.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    parser.add_argument("--shared-view", action="store_true", help="as in teaming")
    options = parser.parse_args()
    torch.set_num_threads(1)
    trainer = filled_trainer(options)
    trainer.update(16)
    began, updates = time.perf_counter(), 0
    while time.perf_counter() - began < options.seconds:
        trainer.update(16)
        updates += 16
    print(
        f"{updates / (time.perf_counter() - began):.0f} updates/s, {trainer.row_bytes} bytes a row"
    )


if __name__ == "__main__":
    main()
