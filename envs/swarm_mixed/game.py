"""`swarm-mixed` behind the game interface."""

from envs.swarm.game import Swarm
from envs.swarm_mixed.settings import Settings


def create(settings: Settings, worlds: int) -> Swarm:
    return Swarm("swarm-mixed", settings, worlds)
