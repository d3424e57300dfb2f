"""Puts the data, the styles, the scripts and Plotly into one page."""

from __future__ import annotations

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from plotly.offline import get_plotlyjs


def render(document: dict[str, Any]) -> str:
    return _template().render(report=document)


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader("rl_service.report", "."), autoescape=True, undefined=StrictUndefined
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template("report.html", globals={"plotly": get_plotlyjs()})
