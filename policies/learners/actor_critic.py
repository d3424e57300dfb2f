"""Deterministic actor-critic. Its settings give IDDPG, ILDDPG, MADDPG, MATD3 and MA2IDDPG."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

import torch
from torch import Tensor, nn

from policies.actor import Actor
from policies.learners.base import TeamLearner, frozen_copy, td_targets
from policies.networks import Stack
from policies.replay.batches import Batch, Moment, TeamMoment
from policies.shapes import GameShape, Inputs


class ActorCritic(TeamLearner):
    is_own: Tensor

    def __init__(self, actor: Actor, game: GameShape) -> None:
        super().__init__(actor, game)
        settings, team = self.settings, actor.team
        if settings.centralised:
            inputs = game.joint + Inputs(sum(len(each.agents) * each.width for each in game.teams))
        else:
            inputs = team.observation + Inputs(team.width)
        self.one_critic = settings.centralised and settings.critic == "team"
        self.critic = Stack(
            inputs,
            1,
            hidden=settings.hidden,
            agents=1 if self.one_critic else len(team.agents),
            copies=2 if settings.twin_critics else 1,
            shared=settings.share_weights,
            factory=actor.factory,
        )
        self.target_critic = frozen_copy(self.critic)
        is_own = torch.eye(len(team.agents), dtype=torch.bool)[:, :, None, None]
        self.register_buffer("is_own", is_own, persistent=False)

    def trained_networks(self) -> dict[str, tuple[nn.Module, float]]:
        rate = self.settings.learning_rate
        actor_rate = self.settings.actor_learning_rate or rate / 2
        return {"critic": (self.critic, rate), "actor": (self.actor, actor_rate)}

    def update(self, batch: Batch, teams: Mapping[str, TeamLearner]) -> Tensor:
        with self.products():
            with torch.no_grad():
                targets = td_targets(batch.returns, batch.discounts, self.next_values(batch, teams))
            values = self.values(self.critic, batch.now, batch.actions)
            errors = (values - targets) * self.acting(batch)
            loss = self.critic_loss(errors, batch)
        self.descend("critic", loss)

        self.updates += 1
        if self.updates % self.settings.policy_delay == 0:
            if self.updates > self.actor_waits_until:
                with self.products():
                    loss = self.actor_loss(batch)
                self.descend("actor", loss)
            self.track(self.target_critic, self.critic)
            self.track(self.target_actor, self.actor)

        largest = errors.detach().abs().amax(0)
        self.statistics.update(q=values.detach(), td_error=largest)
        return largest

    def next_update_kind(self) -> Hashable:
        number = self.updates + 1
        if number % self.settings.policy_delay:
            return "critic"
        return number > self.actor_waits_until, self.imitating

    def next_values(self, batch: Batch, teams: Mapping[str, TeamLearner]) -> Tensor:
        """(critics, batch): the smaller twin's value of what the target policies do next."""
        actions = {
            name: teams[name].target_actions(each) for name, each in batch.after.teams.items()
        }
        return self.values(self.target_critic, batch.after, actions).amin(0)

    def target_actions(self, moment: TeamMoment) -> Tensor:
        actions, settings, space = super().target_actions(moment), self.settings, self.actor.space
        if not (settings.target_noise and space.any_box):
            return actions
        noise = actions.new_empty(actions.shape)  # contiguous, or the draw is ten times slower
        noise.normal_(0, settings.target_noise, generator=self.generator)
        noise.clamp_(-settings.target_noise_clip, settings.target_noise_clip)
        return actions.addcmul_(noise, space.box * moment.alive).clamp_(-1, 1)

    def critic_loss(self, errors: Tensor, batch: Batch) -> Tensor:
        """`errors` is (twins, critics, batch)."""
        return (errors.square() * batch.weights).mean()

    def actor_loss(self, batch: Batch) -> Tensor:
        own, space = batch.now.teams[self.name], self.actor.space
        outputs = self.actor.outputs(own.observations)
        loss = self.settings.saturation_penalty * outputs.square().mean()
        loss = loss + self.copying_loss(outputs, batch)
        if self.imitating:
            return loss
        actions = space.differentiable(outputs, own.mask, self.generator) * own.alive
        if self.settings.centralised and not self.one_critic:
            # Each agent's critic judges that agent's new action among the others' stored ones.
            actions = torch.where(self.is_own, actions, batch.actions[self.name])
        values = self.values(self.critic, batch.now, {**batch.actions, self.name: actions}, twins=1)
        return loss - (values * self.acting(batch)).mean()

    def values(
        self, critic: Stack, moment: Moment, actions: Mapping[str, Tensor], twins: int | None = None
    ) -> Tensor:
        """(twins, critics, batch). Actions may have a leading axis, with a set for each critic."""
        if moment.joint is None:
            pieces = [moment.teams[self.name].observations, actions[self.name]]
        else:
            flat = (each.transpose(-3, -2).flatten(-2) for each in actions.values())
            pieces = [moment.joint, *(each if each.dim() == 3 else each[None] for each in flat)]
        sets = max(len(piece) for piece in pieces)
        inputs = torch.cat([piece.expand(sets, -1, -1) for piece in pieces], -1)
        return critic(inputs, twins).squeeze(-1)

    def acting(self, batch: Batch) -> Tensor:
        """(critics, batch): one where the critic's agent, or any of its team, took an action."""
        alive = batch.now.teams[self.name].alive.squeeze(-1)
        return alive.amax(0, keepdim=True) if self.one_critic else alive
