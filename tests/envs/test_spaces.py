import itertools
import subprocess
import sys

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple
from pydantic import TypeAdapter

from envs.errors import EnvError
from envs.spaces import (
    action_mask_of,
    describe_action,
    describe_observation,
    flatten_observation,
    from_env_action,
    to_env_action,
    unflatten_observation,
)
from envs.spec import AgentSpec, Feature, ObservationSpec, Part

PAIR = Box(0, 9, (2,))


def flat(space, raw):
    """Through JSON, as a loaded policy has the spec."""
    adapter = TypeAdapter(ObservationSpec)
    spec = adapter.validate_json(adapter.dump_json(describe_observation(space, "scout")))
    vector = flatten_observation(spec, raw)
    assert vector.dtype == np.float32
    assert vector.shape == (spec.size,)
    return vector.tolist()


@pytest.mark.parametrize(
    ("space", "raw", "expected"),
    [
        (Box(0, 9, (2, 2), np.int64), np.array([[1, 2], [3, 4]]), [1, 2, 3, 4]),
        (Box(0, 9, (), np.float64), 2.5, [2.5]),
        (Box(0, 255, (2,), np.uint8), np.array([7, 200], np.uint8), [7, 200]),
        (Discrete(3, start=-1), 0, [0, 1, 0]),
        (MultiDiscrete([2, 3], start=[0, 5]), np.array([1, 5]), [0, 1, 1, 0, 0]),
        (MultiDiscrete([[2], [2]]), np.array([[1], [0]]), [0, 1, 1, 0]),
        (MultiBinary(3), [1, 0, 1], [1, 0, 1]),
        (
            Dict(a=Tuple((Discrete(2), Dict(b=PAIR))), c=PAIR),
            {"c": [5, 6], "a": (1, {"b": [3, 4]})},
            [0, 1, 3, 4, 5, 6],
        ),
        (Dict(action_mask=MultiBinary(2), x=PAIR), {"action_mask": [1, 0], "x": [3, 4]}, [3, 4]),
    ],
)
def test_observations_are_flattened(space, raw, expected):
    assert flat(space, raw) == expected


def test_every_image_layout_gives_height_width_channels_in_0_to_1():
    image = np.random.default_rng(0).integers(256, size=(4, 5, 3), dtype=np.uint8)
    expected = [image[h, w, c] / 255 for h in range(4) for w in range(5) for c in range(3)]
    assert flat(Box(0, 255, (4, 5, 3), np.uint8), image) == pytest.approx(expected)
    first = np.moveaxis(image, 2, 0)
    assert flat(Box(0, 255, (3, 4, 5), np.uint8), first) == pytest.approx(expected)
    assert flat(Box(0, 255, (4, 5), np.uint8), first[0]) == pytest.approx(expected[::3])


@pytest.mark.parametrize(
    ("space", "kind", "shape"),
    [
        (Box(0, 255, (4, 5), np.uint8), "image", (4, 5, 1)),
        (Box(0, 255, (4, 84, 84), np.uint8), "image", (84, 84, 4)),
        (Box(-1, 1, (8, 8, 20)), "image", (8, 8, 20)),
        (Box(0, 1, (3, 3, 2), np.uint8), "box", (3, 3, 2)),
        (Box(-np.inf, np.inf, (8, 8, 3)), "box", (8, 8, 3)),
        (Box(0, 1, (20, 16)), "box", (20, 16)),
    ],
)
def test_what_counts_as_an_image(space, kind, shape):
    (part,) = describe_observation(space, "scout").parts
    assert (part.kind, part.shape) == (kind, shape)


def test_images_come_first_and_features_name_the_rest():
    space = Dict(at=PAIR, mode=Discrete(2, start=1), view=Box(0, 255, (1, 1), np.uint8))
    spec = describe_observation(space, "scout")
    assert [feature.name for feature in spec.features] == ["at[0]", "at[1]", "mode=1", "mode=2"]
    assert flat(space, {"at": [3, 4], "mode": 2, "view": [[255]]}) == [1, 3, 4, 0, 1]


def test_a_batch_games_parts_go_both_ways():
    parts = (Part((1, 2, 1), "image", ("map",), scale=4.0), Part((1,), path=("own",)))
    spec = ObservationSpec(parts, (Feature("speed"),))
    raw = unflatten_observation(spec, np.array([0.25, 1, 3], np.float32))
    assert {key: leaf.tolist() for key, leaf in raw.items()} == {"map": [[[1], [4]]], "own": [3]}
    assert flatten_observation(spec, raw).tolist() == [0.25, 1, 3]


def test_nested_discrete_values_come_back():
    space = Dict(a=Tuple((Discrete(3, start=4), MultiDiscrete([2, 3]))))
    spec, raw = describe_observation(space, "scout"), {"a": (5, (1, 2))}
    assert unflatten_observation(spec, flatten_observation(spec, raw)) == raw


def test_flattening_leaves_the_envs_buffer_alone():
    space, raw = Box(0, 2, (8, 8, 1)), np.ones((8, 8, 1), np.float32)
    assert flat(space, raw) == [0.5] * 64
    assert (raw == 1).all()


@pytest.mark.parametrize(
    ("space", "raw", "message"),
    [
        (PAIR, np.zeros(1), r"shape \(1,\), but its space has \(2,\)"),
        (PAIR, np.zeros((1, 2)), r"shape \(1, 2\)"),
        (PAIR, [0, np.nan], r"NaN \(index 1\)"),
        (PAIR, {"x": 1}, "should be numbers"),
        (Discrete(3), 3, "from 0 to 2, but is 3"),
        (Discrete(3), 0.5, "whole number"),
        (MultiDiscrete([2, 2]), [0, 0, 0], "3 entries, but its space has 2"),
        (Dict(a=Dict(b=PAIR)), {"a": {}}, r"observation\['a'\] has no entry 'b'"),
        (Dict(a=PAIR), np.zeros(2), "no entry 'a'"),
        (Dict(note=Text(5)), None, r"scout.*\['note'\].*Text.*not supported"),
        (Discrete(10**9), None, "scout.*limit is 100,000"),
        (Dict(), None, "nothing to observe"),
    ],
)
def test_bad_observations_are_named(space, raw, message):
    with pytest.raises(EnvError, match=message):
        flat(space, raw)


def test_box_actions_keep_their_own_bounds_and_shape():
    space = Box(np.array([[0.1, -3.0]]), np.array([[0.3, -0.1]]), dtype=np.float64)
    action = describe_action(space, "scout")
    assert action.neutral == pytest.approx((0.2, -1.55))
    for row, expected in ([9, 9, 0], [0.3, -0.1]), ([-9, -9, 0], [0.1, -3]), ([0.2, -1], [0.2, -1]):
        raw = to_env_action(action, np.array(row))
        assert raw.dtype == np.float32
        assert space.contains(raw)
        assert from_env_action(action, raw) == pytest.approx(expected)


def test_a_box_without_axes():
    space = Box(0, 1, ())
    assert space.contains(to_env_action(describe_action(space, "scout"), [0.5]))


def test_discrete_actions_start_where_the_env_does():
    action = describe_action(Discrete(3, start=-1), "scout")
    raw = to_env_action(action, np.array([2, 0], np.float32))
    assert (type(raw), raw) == (int, 1)
    assert from_env_action(action, np.int64(-1)).tolist() == [0]


@pytest.mark.parametrize(
    ("space", "digits"),
    [(MultiDiscrete([2, 3], start=[1, 1]), [(1, 2), (1, 2, 3)]), (MultiBinary(3), [(0, 1)] * 3)],
)
def test_combinations_are_numbered_in_order(space, digits):
    action, combinations = describe_action(space, "scout"), list(itertools.product(*digits))
    assert len(action.names) == len(combinations)
    for index, combination in enumerate(combinations):
        raw = to_env_action(action, [index])
        assert space.contains(raw)
        assert tuple(raw) == combination
        assert from_env_action(action, combination).tolist() == [index]


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (Box(np.float32([0, 0]), np.float32([1, np.inf])), "unbounded in dimension 1"),
        (Box(0, np.finfo(np.float32).max, (1,)), "unbounded in dimension 0"),
        (Box(0, 3, (1,), np.int64), "use Discrete or MultiDiscrete"),
        (MultiDiscrete([10] * 30), "limit of 1,024"),
        (MultiDiscrete([2, 2], start=[0, 1]), "same start"),
        (Discrete(10**9), "limit is 10,000"),
        (Dict(move=Discrete(2)), "not supported"),
    ],
)
def test_unusable_action_spaces_are_refused(space, message):
    with pytest.raises(EnvError, match=f"scout.*{message}"):
        describe_action(space, "scout")


@pytest.mark.parametrize(
    ("space", "raw"),
    [(PAIR, 1.0), (PAIR, [0, np.nan]), (PAIR, None), (Discrete(2), 2), (Discrete(2), 0.5)],
)
def test_wrong_actions_are_refused(space, raw):
    with pytest.raises(EnvError, match="the action"):
        from_env_action(describe_action(space, "scout"), raw)


def mask(sees, does, raw=None, info=None):
    agent = AgentSpec("a", describe_observation(sees, "a"), describe_action(does, "a"))
    found = action_mask_of(agent, raw, info)
    return None if found is None else found.tolist()


def test_masks_come_from_the_observation_or_the_info():
    with_mask = Dict(action_mask=MultiBinary(2), x=PAIR)
    assert mask(with_mask, Discrete(2), {"action_mask": [0, 1]}) == [False, True]
    assert mask(PAIR, Discrete(2), info={"action_mask": np.int8([1, 0])}) == [True, False]
    assert mask(PAIR, Discrete(2), info={}) is None
    assert mask(PAIR, PAIR, info={"action_mask": [1, 0]}) is None


@pytest.mark.parametrize("raw", [([0, 1], [1, 0, 1]), np.array([0, 1, 1, 0, 1])])
def test_a_combination_is_allowed_where_all_its_choices_are(raw):
    assert mask(PAIR, MultiDiscrete([2, 3]), info={"action_mask": raw}) == [0, 0, 0, 1, 0, 1]


@pytest.mark.parametrize(("raw", "message"), [([1], "shape"), ([0, -np.inf], "only 0 and 1")])
def test_wrong_masks_are_refused(raw, message):
    with pytest.raises(EnvError, match=message):
        mask(PAIR, Discrete(2), info={"action_mask": raw})


def test_a_loaded_policy_needs_no_numba():
    code = "import sys, envs.spaces, envs.stacking; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
