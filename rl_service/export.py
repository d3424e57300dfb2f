"""A policy as one ONNX graph, with an input and an output for each agent."""

from __future__ import annotations

import logging
import os
import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from envs.spec import DiscreteAction, TeamSpec
from rl_service.jobs import refuse_temporary
from rl_service.policy import Policy
from rl_service.storage import Folder


class _Graph(nn.Module):
    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.teams = list(policy.teams.values())
        self.actors = nn.ModuleList(policy.actors.values())

    def forward(self, inputs: dict[str, Tensor]) -> list[Tensor]:
        outputs = []
        for team, actor in zip(self.teams, self.actors, strict=True):
            seen = [_padded(inputs[name], team.observation_size) for name in team.agent_names]
            masks = [
                _padded(inputs.get(f"{name}_mask", each[:, :1]).float(), team.action_width) > 0
                for name, each in zip(team.agent_names, seen, strict=True)
            ]
            actions = actor(torch.stack(seen, 1), torch.stack(masks, 1) if team.masked else None)
            for index, agent in enumerate(team.agents):
                own = actions[:, index, : agent.action.size]
                discrete = isinstance(agent.action, DiscreteAction)
                outputs.append(_choice(agent.action, own) if discrete else own)  # type: ignore[arg-type]
        return outputs


def export_onnx(policy: Policy, out: str | os.PathLike[str]) -> Any:
    """Returns the graph. docs/formats.md describes its inputs and outputs."""
    target = Folder(out)
    refuse_temporary(target, "the model")
    inputs = {
        name: each for team in policy.teams.values() for name, each in _examples(team).items()
    }
    agents = [name for team in policy.teams.values() for name in team.agent_names]
    batch = torch.export.Dim("batch")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            _Graph(policy).eval(),
            (),
            kwargs={"inputs": inputs},
            input_names=list(inputs),
            output_names=[f"{name}_action" for name in agents],
            dynamic_shapes={"inputs": {name: {0: batch} for name in inputs}},
            verbose=False,
        )
    assert program
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with this machine's paths in them
    target.parent.write_bytes(target.name, model.SerializeToString())
    return model.graph


def _examples(team: TeamSpec) -> dict[str, Tensor]:
    rows = 7  # torch takes a batch of one for a constant
    inputs = {agent.name: torch.zeros(rows, agent.observation.size) for agent in team.agents}
    for agent in team.agents:
        if team.masked and isinstance(agent.action, DiscreteAction):
            inputs[f"{agent.name}_mask"] = torch.ones(
                rows, len(agent.action.names), dtype=torch.bool
            )
    return inputs


def _padded(values: Tensor, size: int) -> Tensor:
    return functional.pad(values, (0, size - values.shape[1]))


def _choice(action: DiscreteAction, index: Tensor) -> Tensor:
    number = index[:, 0].long()
    if action.factors is None:
        return number + action.start
    digits = []
    for factor in reversed(action.factors):
        digits.append(number % factor)
        number = number // factor
    return torch.stack(digits[::-1], 1) + action.start
