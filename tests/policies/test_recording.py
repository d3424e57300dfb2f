import itertools

import numpy as np
import pytest
import torch

from policies.actor import Actor
from policies.cpu import one_thread
from policies.learners import ActorCritic, QLearning
from policies.recording.products import multiply
from policies.recording.tape import Tape
from policies.recording.updates import RecordedUpdates
from policies.replay.fragment import Fragment
from policies.settings import LearnerSettings
from policies.shapes import AgentShape, GameShape, Image, Inputs, TeamShape
from policies.trainer import Trainer

STEPS, WORLDS = 10, 8
ADVISED = {"imitation": {"env_steps": 200, "weight_after": 0.1}}
PICTURE = Inputs(66, (Image(2, (8, 8, 1)),))


@pytest.fixture(autouse=True)
def as_in_training():
    with one_thread():
        yield


def trainer_of(*, learner=None, choices=0, inputs=Inputs(7), teams=1, **settings):  # noqa: B008
    torch.manual_seed(0)
    settings = LearnerSettings(hidden=[20, 12], batch_size=40, anneal_steps=400, **settings)
    bounds = [() if choices else (value,) * 2 for value in (-1.0, 1.0, 0.0)]
    agents = tuple(AgentShape(name, {}, choices, *bounds) for name in "ab")
    game = GameShape(tuple(TeamShape(n, agents, inputs, 2, bool(choices)) for n in "xy"[:teams]))
    kind = learner or (QLearning if settings.is_q_learning else ActorCritic)
    learners = {team.name: kind(Actor(team, settings), game) for team in game.teams}
    for each in learners.values():
        each.start(seed=0)
        each.actor_waits_until = 7
    return Trainer(learners, game, capacity=1000)


def train(trainer, rounds):
    for index in rounds:
        random, seen, taken = np.random.default_rng(index), {}, {}
        for team in trainer.game.teams:
            sizes = (STEPS + 1, WORLDS, 2)
            seen[f"{team.name}/observations"] = random.random((*sizes, team.observation.size), "f")
            if team.masked:
                seen[f"{team.name}/mask"] = random.random((*sizes, team.width)) < 0.8
            for column in {f"{team.name}/actions", f"{team.name}/advice"}:
                if column in trainer.replay.columns:
                    chosen = np.random.default_rng(index).integers(2, size=(STEPS, WORLDS, 2))
                    taken[column] = np.eye(team.width, dtype="f")[chosen]
        sizes = (STEPS, WORLDS, trainer.game.agents)
        alive = random.random((STEPS + 1, *sizes[1:])) < 0.9
        rewards, ended = random.random((*sizes, 1), "f"), np.zeros(sizes, bool)
        trainer.add(Fragment("", index, seen, {}, taken, alive, rewards, ended, ended[..., 0]))
        figures = trainer.update(8)
    return figures


def weights(trainer):
    return torch.cat([p.flatten() for team in trainer.learners.values() for p in team.parameters()])


@pytest.mark.parametrize(
    "settings",
    [
        {"name": "matd3"},
        {"name": "matd3", "precision": "bf16", "critic": "team", "share_weights": True},
        {"name": "per_matd3", "priority_sampling": "per_agent", "teams": 2},
        {"name": "maddpg", "choices": 3},
        {"name": "ilddpg", **ADVISED},
        {"name": "dqn", "choices": 3, "inputs": PICTURE},
        {"name": "dddqn", "choices": 3, "prioritised": True, **ADVISED},
    ],
    ids=lambda settings: "-".join([settings["name"], *list(settings)[1:]]),
)
def test_recorded_updates_learn_what_plain_ones_do(settings):
    recorded, plain = trainer_of(**settings), trainer_of(**settings)
    assert all(isinstance(each, RecordedUpdates) for each in recorded.updaters.values())
    plain.updaters = {name: each.update for name, each in plain.learners.items()}
    start = weights(plain)
    assert train(recorded, range(4)) == pytest.approx(train(plain, range(4)), rel=1e-3, abs=1e-5)
    assert (weights(recorded) - weights(plain)).norm() < 0.005 * (weights(plain) - start).norm()
    assert recorded.learners["x"].updates == 32


def test_a_state_loaded_after_recording_is_what_goes_on():
    straight, restored = trainer_of(), trainer_of()
    train(straight, range(2))
    train(restored, range(5, 8))
    restored.learners["x"].load_state_dict(straight.learners["x"].state_dict())
    restored.learners["x"].load_training_state(straight.learners["x"].training_state())
    restored.load_state_dict(straight.state_dict())
    assert train(restored, range(2, 4)) == train(straight, range(2, 4))
    assert torch.equal(weights(restored), weights(straight))


def test_your_own_learner_runs_its_python_on_every_update():
    class Counting(ActorCritic):
        calls = 0

        def critic_loss(self, errors, batch):
            self.calls += 1
            return super().critic_loss(errors, batch)

    trainer = trainer_of(learner=Counting)
    train(trainer, range(2))
    assert trainer.learners["x"].calls == 16


def test_a_tape_follows_its_inputs_and_starts_each_sum_afresh():
    values = torch.ones(3)

    def function():
        total = torch.zeros(3)
        for power in (1, 2):
            total += values**power * torch.full((3,), 2.0)
        return total

    tape = Tape(function)
    values.copy_(torch.tensor([1.0, 2.0, 3.0]))
    tape.replay()
    assert tape.result.tolist() == [4, 12, 24]
    with pytest.raises(TypeError, match="hands a tensor's value to Python"):
        Tape(lambda: values * values[0].item())


@pytest.mark.parametrize("rectify", [False, True])
def test_products_of_any_size_and_layout_agree_with_numpy(rectify):
    random = np.random.default_rng(0)

    def laid_out(rows, columns):
        yield random.standard_normal((2, rows, columns), "f")
        yield random.standard_normal((2, columns, rows), "f").swapaxes(1, 2)
        yield random.standard_normal((2, 2 * rows, 3 * columns), "f")[:, ::2, ::3]

    for rows, depth, columns in itertools.product([1, 8, 13], [1, 16, 21], [1, 8, 32, 75]):
        bias = random.standard_normal((2, rows, 1), "f")
        for left, right in itertools.product(laid_out(rows, depth), laid_out(depth, columns)):
            fenced = np.full((4, rows, columns), np.nan, "f")
            multiply(bias, left, right, fenced[1:3], rectify)
            wanted = bias + left.astype(float) @ right
            np.testing.assert_allclose(fenced[1:3], wanted.clip(0 if rectify else None), atol=1e-5)
            assert np.isnan(fenced[::3]).all()
