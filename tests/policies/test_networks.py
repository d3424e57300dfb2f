import numpy as np
import pytest
import torch

from policies.actions import ActionSpace
from policies.actor import Actor
from policies.cpu import fast_arithmetic
from policies.errors import LearningError
from policies.exploration import Explorer
from policies.networks import Stack
from policies.normaliser import Normaliser
from policies.settings import LearnerSettings
from policies.shapes import AgentShape, Image, Inputs, TeamShape
from policies.transfer import transfer

MIXED = TeamShape(
    "team",
    (
        AgentShape("box", {}, 0, (-1.0, 10.0), (5.0, 20.0), (0.0, 15.0)),
        AgentShape("chooser", {}, 3),
    ),
    Inputs(4),
    views=2,
)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("inputs", [Inputs(5), Inputs(2 + 9 * 7 * 2, (Image(1, (9, 7, 2)),))])
def test_stacked_members_are_separate_networks(inputs):
    stack = Stack(inputs, 2, hidden=[8], agents=3, copies=2)
    values = torch.randn(3, 4, inputs.size, requires_grad=True)
    outputs = stack(values)
    outputs[1, 2].sum().backward()
    assert not values.grad[:2].any() and values.grad[2].any()
    for parameter in stack.parameters():
        touched = parameter.grad.view(6, -1).any(1)
        assert touched.tolist() == [False] * 5 + [True]
    torch.testing.assert_close(stack(values, 1), outputs[:1])
    torch.testing.assert_close(stack.one_agent(1, values[1]), outputs[0, 1])


def test_shared_weights_still_tell_agents_apart():
    stack = Stack(Inputs(5), 2, hidden=[8], agents=3, shared=True)
    outputs = stack(values := torch.randn(1, 4, 5))[0]
    assert sum(each.numel() for each in stack.parameters()) == (5 + 3 + 1) * 8 + (8 + 1) * 2
    assert not torch.allclose(outputs[0], outputs[1])
    torch.testing.assert_close(stack.one_agent(2, values[0]), outputs[2])


def test_actions_reach_each_bound_and_zero_is_neutral():
    space = ActionSpace(MIXED)
    encoded = torch.tensor(
        [[[-1, 1, 0], [0, 0, 0], [0.5, -0.5, 0]], [[0, 0, 1], [1, 0, 0], [0, 1, 0]]]
    )
    actions = space.to_env(encoded)
    assert actions.tolist() == [[[-1, 20], [0, 15], [2.5, 12.5]], [[2, 0], [0, 0], [1, 0]]]
    torch.testing.assert_close(space.from_env(actions), encoded)


def test_masked_choices_are_never_taken_even_when_exploring():
    actor = Actor(MIXED, LearnerSettings(epsilon=0.5))
    mask = torch.tensor([True, False, True]).expand(2, 500, 3)
    outputs = torch.tensor([0.0, 9.0, 1.0]).expand(2, 500, 3)
    greedy = actor.space.greedy(outputs, mask)
    explored = Explorer(actor, 500, 0).perturb(greedy, mask)[1].mean(0)
    sampled = actor.space.differentiable(outputs, mask, torch.Generator().manual_seed(0))[1]
    assert greedy[1, 0].tolist() == [0, 0, 1]
    np.testing.assert_allclose(explored, [0.25, 0, 0.75], atol=0.05)
    np.testing.assert_allclose(sampled.mean(0), [0.269, 0, 0.731], atol=0.05)


def test_noise_has_the_stated_size_and_correlation():
    actor = Actor(MIXED, LearnerSettings(noise=0.1, noise_correlation=0.9))
    explorer, still = Explorer(actor, 4000, 0), torch.zeros(2, 4000, 3)
    first, second = (explorer.perturb(still, None)[0, :, 0] for _ in range(2))
    assert first.std() == pytest.approx(0.1, rel=0.05)
    assert np.corrcoef(first, second)[0, 1] == pytest.approx(0.9, abs=0.02)


def test_the_normaliser_matches_numpy_and_skips_absent_agents_and_images():
    normaliser = Normaliser(1, Inputs(4, (Image(3, (1, 1, 1)),)))
    values = torch.randn(300, 1, 4) * torch.tensor([1e4, 1e-3, 0, 1]) + 5
    present = torch.rand(300, 1) < 0.7
    for rows in torch.arange(300).split(70):
        normaliser.observe(values[rows], present[rows])
    kept = values[present].double()
    expected = (kept - kept.mean(0)) / kept.std(0, correction=0)
    expected[:, 2], expected[:, 3] = 0, kept[:, 3]
    np.testing.assert_allclose(normaliser(values)[present], expected, atol=1e-3)


def test_dueling_heads_centre_the_advantages_on_the_value():
    team = TeamShape("team", (AgentShape("a", {}, 2), AgentShape("b", {}, 3)), Inputs(2), 2)
    actor, values = Actor(team, LearnerSettings(name="dueling_dqn")), torch.randn(2, 5, 2)
    state_values = actor.network(values)[0, ..., -1]
    torch.testing.assert_close(actor.outputs(values)[0, :, :2].mean(-1), state_values[0])
    torch.testing.assert_close(actor.outputs(values)[1].mean(-1), state_values[1])


def test_q_learning_refuses_box_actions():
    with pytest.raises(LearningError, match="dqn needs discrete actions, but those of box"):
        Actor(MIXED, LearnerSettings(name="dqn"))


def named_actor(agents, features, **settings):
    slots = {name: index for index, name in enumerate(features)}
    shapes = tuple(AgentShape(name, slots, 0, (-1.0,), (1.0,), (0.0,)) for name in agents)
    return Actor(TeamShape("team", shapes, Inputs(len(slots)), 1), LearnerSettings(**settings))


@pytest.mark.parametrize("shared", [False, True])
def test_weights_carry_over_by_name_when_agents_and_features_join(shared):
    old = named_actor(["lead"], "xy", share_weights=shared)
    new = named_actor(["wingman", "lead"], "zyx", share_weights=shared)
    old.normaliser.observe(torch.randn(50, 1, 2) * 3 + 1, torch.ones(50, 1))
    transfer(old, new)
    seen = torch.randn(6, 1, 3)
    torch.testing.assert_close(new(seen)[:, 1], old(seen[..., [2, 1]])[:, 0])


def test_weights_that_do_not_fit_are_refused():
    with pytest.raises(LearningError, match="no feature name in common"):
        transfer(named_actor(["a"], "xy"), named_actor(["a"], "uvw"))
    with pytest.raises(LearningError, match=r"layers \[128, 128, 1\]"):
        transfer(named_actor(["a"], "xy"), named_actor(["a"], "xy", hidden=[8]))


def test_the_fast_path_keeps_float32_products_exact():
    left, right = torch.randn(2, 256, 64), torch.randn(2, 64, 256)
    with fast_arithmetic():
        products = left @ right
    # In bfloat16 the error would be a thousand times this.
    assert (products - left.double() @ right.double()).abs().max() < 1e-4


def test_outputs_keep_small_gaps_under_bfloat16():
    stack = Stack(Inputs(5), 2, hidden=[8], agents=1)
    with torch.no_grad():
        stack.body.layers[-1].weight.zero_()
        stack.body.layers[-1].bias[0, :, 0] = torch.tensor([100.0, 100.01])
    with torch.autocast("cpu", torch.bfloat16):
        outputs = stack(torch.randn(1, 4, 5))
    assert (outputs[..., 1] > outputs[..., 0]).all()
