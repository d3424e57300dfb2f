"""Plays noise-free episodes and keeps their scores."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence

from envs.batch import BatchEnv, Watcher
from policies.cpu import one_thread
from rl_service.config import EnvChoice
from rl_service.errors import UserError
from rl_service.games import GameFacts, make_game
from rl_service.scores import Scores, Tally
from rl_service.seating import Entrant, Lineup, player, pools

MAX_EPISODE_STEPS = 100_000
_BATCHED_WORLDS, _PYTHON_WORLDS = 512, 20
# Of all worlds together. Every world plays on until the longest episode ends, so more would waste.
_OBSERVED_NUMBERS, _AGENTS = 1 << 20, 2048


def usual_episodes(facts: GameFacts, episodes: int | None, seed: int) -> int:
    """As many as the user asked for, or else the default. Checks both of their numbers."""
    if (episodes is not None and episodes < 1) or seed < 0:
        raise UserError("episodes must be at least 1, and the seed at least 0")
    return episodes or (1000 if facts.batched else 100)


@one_thread()
def play(
    choice: EnvChoice,
    facts: GameFacts,
    *,
    sides: Mapping[str, Entrant],
    opponents: Mapping[str, Lineup],
    episodes: int,
    seed: Sequence[int],
    watcher: Watcher | None = None,
) -> Scores:
    """Episodes 0 to `episodes` - 1, each to its end, so that short ones are not favoured."""
    per_world = sum(team.views * team.observation_size for team in facts.stacked.teams)
    most = _BATCHED_WORLDS if facts.batched else _PYTHON_WORLDS
    room = min(_OBSERVED_NUMBERS // per_world, _AGENTS // len(facts.spec.agents))
    worlds = min(episodes, most, max(room, 1))
    with contextlib.closing(make_game(choice, worlds)) as game:
        env = BatchEnv(
            game,
            seed=seed,
            opponents=pools(game.spec, opponents, seed),
            reward_weights=choice.rewards,
            watcher=watcher,
        )
        players = {team: player(game.spec.team(team), who, seed) for team, who in sides.items()}
        ended: list[Tally] = []
        while (wanted := env.episode < episodes).any():
            if env.length[wanted].max() >= MAX_EPISODE_STEPS:
                raise UserError(
                    f"an episode of {choice.env} has not ended after {MAX_EPISODE_STEPS:,} steps; "
                    "give the env a time limit"
                )
            step = env.step(
                {team: each.play(game, team, env.all_worlds) for team, each in players.items()}
            )
            if step.finished:
                ended.append(Tally.of([step.finished]))
    tally = Tally.of(ended)
    return Scores(facts.spec, tally.rows(tally.episode.argsort()[:episodes]))
