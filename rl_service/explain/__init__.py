"""Why a policy did what it did: as a batch job over recorded episodes, or live."""

from rl_service.explain.decision import Decision
from rl_service.explain.job import Summary, explain
from rl_service.explain.live import LiveExplainer
from rl_service.explain.settings import Settings

__all__ = ["Decision", "LiveExplainer", "Settings", "Summary", "explain"]
