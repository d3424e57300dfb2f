import math
from types import SimpleNamespace

import numpy as np
import pytest

from envs.spec import AgentSpec, BoxAction, DiscreteAction, Feature, ObservationSpec, Part, TeamSpec
from rl_service.explain.agent import AgentExplainer, Trace
from rl_service.explain.decision import Switch
from rl_service.explain.inputs import MOST_INPUTS, Inputs
from rl_service.explain.sentences import from_its_side, quantity
from rl_service.explain.settings import Settings

ACTION = BoxAction(("turn",), (-1.0,), (1.0,), (0.0,))
FEATURES = [
    Feature("last", subject="lead", phrase="the last turn of lead", is_last_action=True),
    Feature("bearing", "rad", phrase="the bearing of blue", wraps=True),
    Feature("lost", phrase="whether blue is lost"),
]
BEFORE, AFTER = [0, math.radians(170), 0], [1, math.radians(-160), 1]


def why(effects, features=FEATURES, before=BEFORE, after=AFTER):
    """The sentence for a linear policy on which each feature's change has the given effect."""
    weights = np.array(effects) / np.subtract(after, before)
    team = TeamSpec("red", (AgentSpec("lead", ObservationSpec.of(features), ACTION),))
    policy = SimpleNamespace(teams={"red": team}, outputs=lambda _, __, x: x @ weights[:, None])
    trace = Trace(np.array([before, after], np.float32), np.zeros((2, 1)), None)
    explainer = AgentExplainer(policy, "red", 0, Settings())
    sentence = explainer.decision(trace, 0, 1, Switch(1, 0.5, "level", "split_s")).sentence
    return sentence.removeprefix("At 0.5 s lead went from level to split-S, ")


def test_an_angle_changes_the_short_way_round():
    assert why([0, 1, 0.1]) == "mainly because the bearing of blue swung by 30° (to −160°)."


def test_a_close_second_is_named_and_an_opposing_feature_is_not():
    assert why([0, 0.4, 0.6]).startswith("mainly because blue is now lost and the bearing")
    assert why([0, -0.9, 0.5]).startswith("mainly because the bearing")
    assert "lost" not in why([0, -0.9, 0.5])


def test_the_own_last_action_leads_only_when_nothing_else_counts():
    assert why([0.8, 0, 0.2]) == (
        "because blue is now lost, and its own last action carried the change on."
    )
    assert why([1, 0, 0.01]) == "mainly because its last turn rose by 1 (to 1)."


@pytest.mark.parametrize(
    ("phrase", "after", "reason"),
    [
        ("the distance from lead to blue", 5900, "blue came 4.1 km closer (now 5.9 km)"),
        ("the distance from blue to lead", 10500, "blue got 500 m further away (now 10.5 km)"),
        ("the distance from mate to blue", 9000, "blue came 1 km closer to mate (now 9 km)"),
    ],
)
def test_a_distance_is_told_as_a_movement(phrase, after, reason):
    features = [Feature("gap", "m", phrase=phrase)]
    assert why([1], features, [10_000], [after]) == f"mainly because {reason}."


@pytest.mark.parametrize(
    ("phrase", "own"),
    [
        ("the north part of the course of red_1", "the north part of its course"),
        ("the angle of red_1 off the tail of red_10", "its angle off the tail of red_10"),
        ("the angle between the paths of red_1 and b", "the angle between the paths of it and b"),
        ("how far the centre is ahead of the red_1", "how far the centre is ahead of it"),
    ],
)
def test_an_agent_is_not_named_again_in_its_own_sentence(phrase, own):
    assert from_its_side(phrase, "red_1") == own


def choosing(actions, scale):
    """The sentence at the last of some rows, on which `go` scores as the one feature says."""
    observation = ObservationSpec.of([Feature("light")])
    team = TeamSpec("red", (AgentSpec("lead", observation, DiscreteAction(("wait", "go"))),))
    policy = SimpleNamespace(teams={"red": team}, outputs=lambda _, __, x: x * [[0, scale]])
    chosen = np.c_[actions].astype(np.float32)
    trace = Trace((2 * chosen - 1) * np.c_[1 : len(actions) + 1], chosen, None)
    explainer = AgentExplainer(policy, "red", 0, Settings())
    return explainer.decision(trace, 0, len(actions) - 1, Switch(9, None, "a", "b")).sentence


def test_a_choice_is_explained_from_where_it_differed_however_small_the_scores():
    assert choosing([1, 0, 0, 1], 1e-4).endswith("mainly because light rose by 6 (to 4).")
    assert choosing([1, 1, 1], 100).endswith("while it went on choosing go.")


def test_no_cause_is_given_for_a_change_that_did_not_happen():
    assert why([0, 0.5, -0.49]) == "with almost the same action as before."


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (4123, "m", "4.1 km"),
        (999.7, "m", "1 km"),
        (-36240, "m", "−36.2 km"),
        (312.4, "m/s", "312 m/s"),
        (math.pi / 18, "rad/s", "10°/s"),
        (12345.6, "", "12,346"),
        (-1e-9, "g", "0 g"),
    ],
)
def test_quantities_read_as_people_write_them(value, unit, text):
    assert quantity(value, unit) == text


def test_a_long_observation_is_cut_into_few_enough_inputs_and_a_one_hot_stays_whole():
    parts = (Part((3,), "one_hot", ("gear",)), Part((1000,)))
    features = tuple(Feature(f"f{index}") for index in range(1003))
    inputs = Inputs(AgentSpec("lead", ObservationSpec(parts, features), ACTION), Settings())
    assert len(inputs.explained) <= MOST_INPUTS
    assert sorted(place for each in inputs.explained for place in each.places) == list(range(1003))
    assert len(set(inputs.grouping.group_of[:3])) == 1
