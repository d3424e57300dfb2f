import numpy as np
import pytest
from scipy import stats

from rl_service.intervals import (
    bootstrap_interval,
    interquartile_mean,
    mean_interval,
    rate_interval,
)


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in intervals])


@pytest.mark.parametrize("trials", [10, 200])
def test_a_rate_is_covered_at_least_95_times_in_100_whatever_it_is(trials):
    low, high = np.transpose([rate_interval(wins, trials) for wins in range(trials + 1)])
    rates = np.linspace(0, 1, 501)[:, None]
    chances = stats.binom.pmf(np.arange(trials + 1), trials, rates)
    covered = (chances * ((low <= rates) & (rates <= high))).sum(1)
    assert 0.95 <= covered.min() < 0.97


def test_a_mean_is_covered_95_times_in_100():
    samples = np.random.default_rng(0).normal(3, 2, (4000, 5))
    assert coverage(map(mean_interval, samples), 3) == pytest.approx(0.95, abs=0.01)


def test_the_interquartile_mean_drops_each_outer_quarter():
    assert interquartile_mean([100, 2, 3, 7, -50]) == 4
    assert interquartile_mean([1, 2, 6]) == 3
    values = np.random.default_rng(0).random((3, 11))
    assert interquartile_mean(values) == pytest.approx(stats.trim_mean(values, 0.25, axis=1))


@pytest.mark.parametrize("seeds", [3, 5, 10])
def test_the_bootstrap_keeps_its_coverage_with_few_seeds(seeds):
    samples = np.random.default_rng(seeds).normal(3, 2, (1000, seeds))
    assert 0.93 <= coverage(map(bootstrap_interval, samples), 3) <= 0.98


def test_the_bootstrap_covers_skewed_scores():
    scores = stats.beta(8, 1)  # win rates that crowd towards one
    truth = scores.ppf(np.linspace(0.25, 0.75, 1001)).mean()
    samples = scores.rvs((1000, 5), random_state=0)
    assert 0.93 <= coverage(map(bootstrap_interval, samples), truth) <= 0.98


def test_the_bootstrap_covers_a_difference():
    generator = np.random.default_rng(0)
    ours, theirs = generator.normal(3, 2, (1000, 5)), generator.normal(1, 0.7, (1000, 5))
    assert 0.93 <= coverage(map(bootstrap_interval, ours, theirs), 2) <= 0.985


def test_one_value_has_no_interval_and_equal_values_have_no_width():
    assert bootstrap_interval([1.0]) is None
    assert bootstrap_interval([1.0, 2.0], [1.0]) is None
    assert mean_interval(np.ones(1)) is None
    assert bootstrap_interval([0.3] * 5, [0.1] * 5) == pytest.approx((0.2, 0.2))
    assert bootstrap_interval([1, 5, 2, 9]) == bootstrap_interval([9, 1, 2, 5])
