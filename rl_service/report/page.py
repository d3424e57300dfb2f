"""Puts the data, the styles, the scripts and Plotly into one page."""

from __future__ import annotations

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs


def render(document: dict[str, Any]) -> str:
    templates = Environment(
        loader=PackageLoader("rl_service.report", "."), autoescape=True, undefined=StrictUndefined
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template("report.html").render(report=document, plotly=get_plotlyjs())
