"""The two learners. Subclass one to try an idea of your own."""

from policies.learners.actor_critic import ActorCritic
from policies.learners.base import TeamLearner
from policies.learners.q_learning import QLearning

__all__ = ["ActorCritic", "QLearning", "TeamLearner"]
