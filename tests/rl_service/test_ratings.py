from itertools import combinations

import numpy as np
import pytest

from rl_service.ratings import Pairing, bradley_terry, rating_intervals

TRUE = {"a": 700.0, "b": 900.0, "c": 1000.0, "d": 1100.0, "e": 1300.0}


def season(games, generator):
    return [
        Pairing(x, y, generator.binomial(games, 1 / (1 + 10 ** ((TRUE[y] - TRUE[x]) / 400))), games)
        for x, y in combinations(TRUE, 2)
    ]


def test_odds_of_ten_to_one_are_400_points():
    ratings = bradley_terry([Pairing("a", "b", 10_000, 11_000)])
    assert ratings == pytest.approx({"a": 1200, "b": 800}, abs=0.1)


def test_recovers_a_known_order_and_its_gaps():
    ratings = bradley_terry(season(1000, np.random.default_rng(0)))
    assert sorted(ratings, key=ratings.get) == list(TRUE)
    assert ratings == pytest.approx(TRUE, abs=20)


def test_orders_players_who_never_met():
    ratings = bradley_terry([Pairing("a", "b", 70, 100), Pairing("b", "c", 70, 100)])
    assert ratings["a"] > ratings["b"] > ratings["c"]


def test_the_order_of_games_and_of_sides_does_not_matter():
    generator = np.random.default_rng(1)
    totals = season(30, generator)
    games = [
        Pairing(x, y, n < won, 1) if generator.random() < 0.5 else Pairing(y, x, n >= won, 1)
        for x, y, won, count in totals
        for n in range(count)
    ]
    for _ in range(3):
        shuffled = [games[index] for index in generator.permutation(len(games))]
        assert bradley_terry(shuffled) == bradley_terry(totals)


def test_an_unbeaten_player_has_a_finite_rating_that_grows_with_the_evidence():
    few, many = (bradley_terry([Pairing("a", "b", n, n)])["a"] for n in (10, 1_000_000))
    assert 1000 < few < many < 3000


def test_a_circle_of_wins_and_games_against_oneself_rate_all_alike():
    circle = [Pairing(x, y, 10, 10) for x, y in ("ab", "bc", "ca", "aa")]
    assert bradley_terry(circle) == pytest.approx(dict.fromkeys("abc", 1000))


def test_intervals_cover_the_true_ratings_95_times_in_100():
    generator = np.random.default_rng(2)
    covered = [
        low <= TRUE[name] <= high
        for _ in range(600)
        for name, (low, high) in rating_intervals(season(100, generator)).items()
    ]
    assert 0.935 < np.mean(covered) < 0.965
