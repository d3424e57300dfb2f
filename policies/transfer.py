"""Carries an actor's weights to another by agent and feature name."""

from __future__ import annotations

import torch

from policies.actor import Actor
from policies.errors import LearningError
from policies.networks import StackedNetwork


@torch.no_grad()
def transfer(source: Actor, target: Actor) -> None:
    """Agents match by name, or else by position. Newcomers keep their fresh weights.

    A new feature gets zero weight, so an agent acts as before until it learns to use it.
    """
    old, new = source.network.body, target.network.body
    if _layout(source) == _layout(target):
        target.load_state_dict(source.state_dict())
        return
    if not (isinstance(old, StackedNetwork) and isinstance(new, StackedNetwork)) or old.encoders:
        raise LearningError(
            f"the weights of {source.team.name} do not fit {target.team.name}: only the built-in "
            "network without images carries over to other agents or features"
        )
    alike = source.network.shared == target.network.shared or len(source.team.agents) == 1
    if _widths(old) != _widths(new) or not alike:
        raise LearningError(
            f"the weights of {source.team.name} (layers {_widths(old)}) do not fit "
            f"{target.team.name} (layers {_widths(new)}): hidden, share_weights and the actions "
            "must be the same"
        )
    for before, after in _matching_agents(source, target):
        _transfer_agent(source, before, target, after)


def _transfer_agent(source: Actor, before: int, target: Actor, after: int) -> None:
    old, new = source.network.body, target.network.body
    assert isinstance(old, StackedNetwork) and isinstance(new, StackedNetwork)
    known, wanted = source.team.agents[before].features, target.team.agents[after].features
    withheld = {*source.settings.without_features, *target.settings.without_features}
    names = [name for name in wanted if name in known and name not in withheld]
    if not names:
        raise LearningError(
            f"{source.team.agents[before].name} and {target.team.agents[after].name} have no "
            "feature name in common, so no weights can carry over"
        )
    old_slots, new_slots = [known[name] for name in names], [wanted[name] for name in names]
    old_view, new_view = before % source.team.views, after % target.team.views
    for name, values in target.normaliser.state_dict().items():
        values[new_view, new_slots] = source.normaliser.state_dict()[name][old_view, old_slots]

    first = new.layers[0].weight
    old_slots = [source.read.tolist().index(slot) for slot in old_slots]
    new_slots = [target.read.tolist().index(slot) for slot in new_slots]
    cleared = list(range(len(target.read)))
    if target.network.shared:  # the agent's identity is one more input
        cleared.append(len(target.read) + after)
        if source.network.shared:
            old_slots.append(len(source.read) + before)
            new_slots.append(cleared[-1])
        before = after = 0
    first[after][:, cleared] = 0
    first[after][:, new_slots] = old.layers[0].weight[before][:, old_slots]
    for old_layer, new_layer in zip(old.layers, new.layers, strict=True):
        new_layer.bias[after] = old_layer.bias[before]
        if new_layer.weight is not first:
            new_layer.weight[after] = old_layer.weight[before]


def _matching_agents(source: Actor, target: Actor) -> list[tuple[int, int]]:
    places = {agent.name: index for index, agent in enumerate(source.team.agents)}
    named = [
        (places[agent.name], index)
        for index, agent in enumerate(target.team.agents)
        if agent.name in places
    ]
    return named or [(index, index) for index in range(min(len(places), len(target.team.agents)))]


def _layout(actor: Actor) -> object:
    shapes = {name: values.shape for name, values in actor.state_dict().items()}
    return shapes, [agent.features for agent in actor.team.agents], actor.withheld.tolist()


def _widths(network: StackedNetwork) -> list[int]:
    return [layer.weight.shape[1] for layer in network.layers]
