"""`tournament`: everybody on one side plays everybody on the other."""

from __future__ import annotations

import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

from rl_service.comparison.field import Field, Player, Run, short_names
from rl_service.config.loading import Overrides, as_assignments
from rl_service.errors import UserError
from rl_service.intervals import rate_interval
from rl_service.matches import play, usual_episodes
from rl_service.ratings import Pairing, bradley_terry, rating_intervals
from rl_service.seating import alone
from rl_service.seeds import Purpose
from rl_service.text_tables import table, with_interval


@dataclass(frozen=True)
class Match:
    """The row plays the game's first team, and the figures are the row's but for one."""

    row: str
    column: str
    win_rate: float
    win_rate_ci: tuple[float, float]
    column_win_rate: float
    points: float  # one for any game won, and a half for one that nobody won
    outcomes: dict[str, int]


@dataclass(frozen=True)
class Rating:
    name: str
    rating: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Tournament:
    teams: list[str]  # of the rows and of the columns
    episodes: int  # in each match
    matrix: list[list[Match]]
    ratings: list[Rating]  # the best first
    left_out: list[str]  # snapshots that do not fit the game

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        header = [" against ".join(self.teams), *(each.column for each in self.matrix[0])]
        wins = [
            [row[0].row, *(with_interval(each.win_rate, each.win_rate_ci, ".1%") for each in row)]
            for row in self.matrix
        ]
        ratings = [[r.name, with_interval(r.rating, r.interval, ".0f")] for r in self.ratings]
        parts = [
            f"Win rate of {self.teams[0]} over {self.episodes:,} episodes, with 95% intervals",
            table(header, wins),
            table(["player", "rating"], ratings),
        ]
        if self.left_out:
            parts.append(f"These do not fit the game: {', '.join(self.left_out)}")
        return "\n\n".join(parts)


def tournament(
    runs: Sequence[Run] | Mapping[str, Run],
    *,
    episodes: int | None = None,
    seed: int = 0,
    scripts: bool = True,
    snapshots: bool = False,
    overrides: Overrides = (),
    trust_code: bool = False,
) -> Tournament:
    """`runs` may be given by name. The env's `scripts` and the runs' `snapshots` can take part."""
    field = Field(
        runs if isinstance(runs, Mapping) else short_names(runs),
        as_assignments(overrides),
        scripts=scripts,
        snapshots=snapshots,
        trust_code=trust_code,
    )
    episodes = usual_episodes(field.game({})[1], episodes, seed)
    rows, columns = field.sides.values()
    played = [_match(field, *pair, episodes, seed) for pair in product(rows, columns)]
    pairings = [Pairing(each.row, each.column, each.points, episodes) for each in played]
    intervals = rating_intervals(pairings)
    ratings = [Rating(*each, intervals[each[0]]) for each in bradley_terry(pairings).items()]
    return Tournament(
        list(field.sides),
        episodes,
        [played[start : start + len(columns)] for start in range(0, len(played), len(columns))],
        sorted(ratings, key=lambda each: -each.rating),
        field.left_out,
    )


def _match(field: Field, row: Player, column: Player, episodes: int, seed: int) -> Match:
    first, second = field.sides
    # Each pair has episodes of its own, as the intervals assume, whatever the order of the runs.
    marks = [zlib.crc32(os.fsencode(each.name)) for each in (row, column)]
    scores = play(
        *field.game({first: row.who, second: column.who}),
        sides={first: row.who},
        opponents={second: alone(column.name, column.who)},
        episodes=episodes,
        seed=(seed, Purpose.TOURNAMENT, *marks),
    )
    if not scores.has_outcomes:
        raise UserError(
            f"ratings go by who wins, and {scores.spec.name} reports no outcomes. Have it put "
            "`outcome` in its infos, or compare returns with `evaluate --opponent`."
        )
    wins = scores.wins(first)
    interval = rate_interval(wins, episodes)
    rates = wins / episodes, interval, scores.wins(second) / episodes
    return Match(row.name, column.name, *rates, scores.points(first), scores.outcomes())
