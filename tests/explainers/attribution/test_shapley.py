import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explainers import shapley
from explainers.errors import ExplainError


def network(features, seed=0):
    """A small ReLU network with two outputs, a point and a baseline."""
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(features, 24)) / features**0.5, rng.normal(size=(24, 2)) / 3
    x, baseline = rng.normal(size=(2, features))
    return lambda rows: np.tanh(np.maximum(rows @ first, 0) @ second), x, baseline


def by_definition(f, x, baseline):
    """The mean gain of each feature over every order of joining."""
    orders = list(itertools.permutations(range(len(x))))
    values = np.zeros((len(x), 2))
    for order in orders:
        row = baseline.copy()
        for feature in order:
            before = f(row[None])[0]
            row[feature] = x[feature]
            values[feature] += f(row[None])[0] - before
    return values / len(orders)


def products(features, seed=0):
    """A sum of products of three features. From 0 to 1, the three share each product equally."""
    rng = np.random.default_rng(seed)
    triples = np.array([rng.choice(features, 3, replace=False) for _ in range(60)])
    weights = rng.normal(size=60)
    truth = np.bincount(triples.ravel(), np.repeat(weights / 3, 3), features)
    return lambda rows: rows[:, triples].prod(axis=2) @ weights, truth[:, None]


def test_few_features_are_enumerated_exactly():
    f, x, baseline = network(5)
    result = shapley(f, x, baseline)
    np.testing.assert_allclose(result.values, by_definition(f, x, baseline), atol=1e-12)
    assert result.evaluations == 32
    assert not result.stderr.any()


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    features=st.integers(1, 30),
    evaluations=st.integers(160, 600),
    method=st.sampled_from(["regression", "permutation"]),
)
def test_values_sum_to_the_change_within_the_budget(features, evaluations, method):
    f, x, baseline = network(features)
    calls = []
    result = shapley(
        lambda rows: calls.append(len(rows)) or f(rows), x, baseline, evaluations, method=method
    )
    change = f(x[None])[0] - f(baseline[None])[0]
    np.testing.assert_allclose(result.values.sum(axis=0), change, atol=1e-10)
    assert result.values.shape == result.stderr.shape == (features, 2)
    assert sum(calls) == result.evaluations <= evaluations


def test_interactions_of_two_features_cost_the_regression_nothing():
    rng = np.random.default_rng(0)
    pairs = rng.normal(size=(40, 40))
    result = shapley(lambda rows: ((rows @ pairs) * rows).sum(axis=1), np.ones(40), np.zeros(40))
    np.testing.assert_allclose(result.values[:, 0], (pairs + pairs.T).sum(axis=0) / 2, atol=1e-8)
    assert result.stderr.max() < 1e-8


@pytest.mark.parametrize(
    ("method", "features", "evaluations"),
    [("regression", 14, 4096), ("regression", 50, 4096), ("permutation", 14, 2048)],
)
def test_intervals_cover_the_truth_95_percent_of_the_time(method, features, evaluations):
    covered = []
    for seed in range(2000 // features // 2):
        f, truth = products(features, seed)
        result = shapley(f, np.ones(features), np.zeros(features), evaluations, seed, method=method)
        covered.append(abs(result.values - truth) <= 1.96 * result.stderr + 1e-12)
    assert 0.92 < np.mean(covered) < 0.98


def test_the_regression_beats_permutations_on_the_same_budget():
    f, x, baseline = network(15)
    truth = shapley(f, x, baseline, method="exact").values
    errors = [
        np.linalg.norm(shapley(f, x, baseline, 1024, method=method).values - truth)
        for method in ["regression", "permutation"]
    ]
    assert errors[0] < errors[1] / 2


def test_an_error_target_is_met_or_stops_at_the_cap():
    f, truth = products(30)
    game = f, np.ones(30), np.zeros(30), 512
    met = shapley(*game, error_target=0.01)
    assert met.error <= 0.01 < shapley(*game).error
    assert np.linalg.norm(met.values - truth) / np.linalg.norm(truth) < 0.015
    capped = shapley(*game, error_target=1e-6, max_evaluations=3000)
    assert 2048 < capped.evaluations <= 3000


def test_unchanged_features_get_nothing_and_cost_nothing():
    f, x, baseline = network(60)
    baseline[3:] = x[3:]
    result = shapley(f, x, baseline)
    assert result.evaluations == 8
    assert result.values[:3].all() and not result.values[3:].any()
    assert not shapley(f, x, x).values.any()


def test_a_group_is_one_player():
    result = shapley(
        lambda rows: rows.prod(axis=1),
        [1, 1, 1],
        [0, 0, 0],
        names=["a", "b", "c"],
        groups={"pair": ["a", 2]},
    )
    assert result.names == ("pair", "b")
    np.testing.assert_allclose(result.values[:, 0], [0.5, 0.5])  # not 2/3 and 1/3


def test_a_held_feature_keeps_its_value():
    result = shapley(lambda rows: rows.prod(axis=1), [2, 3, 5], [0, 0, 0], held=[2])
    np.testing.assert_allclose(result.values[:, 0], [15, 15, 0])


def test_a_background_set_averages_its_baselines():
    f, x, _ = network(4)
    background = np.random.default_rng(1).normal(size=(3, 4))
    expected = np.mean([by_definition(f, x, row.copy()) for row in background], axis=0)
    np.testing.assert_allclose(shapley(f, x, background).values, expected, atol=1e-12)


def test_the_seed_decides_the_result_and_the_inputs_are_left_alone():
    f, x, baseline = network(20)
    kept = baseline.copy()
    first, again, other = (shapley(f, x, baseline, 512, seed, held=[0]) for seed in [1, 1, 2])
    assert np.array_equal(first.values, again.values)
    assert not np.array_equal(first.values, other.values)
    assert np.array_equal(baseline, kept)


def test_shap_agrees_and_plots_the_result():
    import matplotlib

    matplotlib.use("agg")
    import shap

    f, x, baseline = network(13)
    theirs = shap.KernelExplainer(f, baseline[None]).shap_values(x, nsamples=2**13, l1_reg=False)
    np.testing.assert_allclose(shapley(f, x, baseline, method="exact").values, theirs, atol=1e-8)
    result = shapley(f, x, baseline, names=list("abcdefghijklm"))
    np.testing.assert_allclose(result.values, theirs, atol=0.005)

    axes = shap.plots.bar(result.to_shap(["left", "right"])[0, :, 1], show=False)
    largest = result.names[abs(result.values[:, 1]).argmax()]
    assert axes.get_yticklabels()[0].get_text().endswith(largest)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"baseline": np.zeros(29)}, r"\(30,\) and \(29,\)"),
        ({"x": np.full(30, np.nan)}, "x holds NaN"),
        ({"f": lambda rows: np.full(len(rows), np.inf)}, "f returned NaN or infinity"),
        ({"f": lambda rows: rows[0]}, "f must map"),
        ({"evaluations": 50}, "at least 156 evaluations"),
        ({"method": "exact"}, "at most 20 features"),
        ({"method": "kernel"}, "method must be one of"),
        ({"error_target": 0}, "above zero"),
        ({"held": ["speed"]}, "no feature 'speed'"),
        ({"groups": {"a": [0], "b": [0]}}, "x0 is in two groups"),
        ({"names": ["a"]}, "1 names for 30 features"),
    ],
)
def test_bad_input_is_refused_with_its_cause(changes, message):
    arguments = {"f": lambda rows: rows.sum(axis=1), "x": np.ones(30), "baseline": np.zeros(30)}
    with pytest.raises(ExplainError, match=message):
        shapley(**arguments | changes)
