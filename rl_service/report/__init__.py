"""The report: one HTML file that works offline."""

from rl_service.report.page import render
from rl_service.report.scene import replay, rounded

__all__ = ["render", "replay", "rounded"]
