"""Explains an agent while it plays."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from envs.errors import EnvError
from envs.game import Flags, Floats
from envs.spaces import action_mask_of, flatten_observation
from envs.spec import Scene
from envs.stacking import History
from explainers.manoeuvres import OnlineRecogniser
from rl_service.errors import UserError
from rl_service.explain.agent import AgentExplainer, Trace
from rl_service.explain.decision import Decision, Switch
from rl_service.explain.inputs import check_patterns
from rl_service.explain.settings import Settings
from rl_service.explain.switches import ActionRecogniser
from rl_service.policy import Policy

if TYPE_CHECKING:
    from rl_service.baselines import Contestant

REMEMBERED_STEPS = 256


class Update(NamedTuple):
    manoeuvre: str | None  # None until the first is recognised
    decision: Decision | None  # only on a switch


class _Moment(NamedTuple):
    observation: Floats
    action: Floats
    mask: Flags


class LiveExplainer:
    """Give `update` each of an agent's observations in turn, and `reset` between episodes.

    With a `scene`, switches are changes of manoeuvre, and `update` needs the agent's position.
    Without one they are changes of action. `settings` are those of `explain`.
    """

    def __init__(
        self, policy: Contestant, agent: str, scene: Scene | None = None, **settings: Any
    ) -> None:
        places = {
            name: (team.name, index)
            for team in policy.teams.values()
            for index, name in enumerate(team.agent_names)
        }
        if agent not in places:
            raise UserError(f"the policy has no agent {agent!r}; it has {', '.join(places)}")
        team, index = places[agent]
        self._explainer = AgentExplainer(policy, team, index, Settings.checked(**settings))
        check_patterns([self._explainer.agent], self._explainer.settings)
        self._scene = scene
        self._unstacked, self._frames = self._explainer.agent, 1
        if isinstance(policy, Policy):
            entry = next(each for each in policy.manifest.teams if each.spec.name == team)
            self._unstacked, self._frames = entry.spec.agents[index], policy.env.frames
        self.reset()

    def reset(self) -> None:
        self._by_track = OnlineRecogniser(flat=self._scene.flat) if self._scene else None
        self._by_action = ActionRecogniser(self._explainer.agent.action)
        self._history = History((1, self._unstacked.observation.size), self._frames)
        self._recent: deque[_Moment] = deque(maxlen=REMEMBERED_STEPS)
        self._manoeuvre: str | None = None
        self._step = self._start_step = -1

    def update(
        self,
        observation: Any,
        position_m: ArrayLike | None = None,
        info: Mapping[str, Any] | None = None,
    ) -> Update:
        """`observation` and `info` are as the env gave them. `position_m` is (east, north, up)."""
        if self._scene and position_m is None:
            raise UserError("an explainer with a scene needs the agent's position_m on every step")
        moment = self._moment(observation, info)
        time_s = (self._step + 1) * self._scene.step_s if self._scene else None
        manoeuvre: str | None
        if self._by_track is None or time_s is None or position_m is None:
            manoeuvre = self._by_action.update(moment.action)
        else:
            manoeuvre = self._by_track.update(time_s, position_m)
        self._step += 1
        self._recent.append(moment)

        decision = None
        switched = self._manoeuvre is not None and manoeuvre != self._manoeuvre
        if switched:
            decision = self._explain(
                Switch(self._step, time_s, str(self._manoeuvre), str(manoeuvre))
            )
        if switched or self._step == 0:
            self._start, self._start_step = moment, self._step
        self._manoeuvre = manoeuvre
        return Update(manoeuvre, decision)

    def _moment(self, observation: Any, info: Mapping[str, Any] | None) -> _Moment:
        agent = self._unstacked
        try:
            flat = flatten_observation(agent.observation, observation)
            allowed = action_mask_of(agent, observation, info)
        except EnvError as error:
            raise UserError(f"{agent.name}: {error}") from None
        self._history.push(flat[None])
        (seen,) = self._history.stacked()
        outputs = self._explainer.outputs(seen[None])[0]
        mask = np.ones(len(outputs), bool) if allowed is None else allowed
        if agent.action.kind == "discrete":
            outputs = np.array([np.where(mask, outputs, -np.inf).argmax()], np.float32)
        return _Moment(seen, outputs, mask)

    def _explain(self, switch: Switch) -> Decision:
        moments = list(self._recent)
        since = len(moments) - 1 - (self._step - self._start_step)
        if since < 0:
            moments, since = [self._start, *moments], 0
        trace = Trace(*map(np.array, zip(*moments, strict=True)))
        return self._explainer.decision(trace, since, len(moments) - 1, switch)
