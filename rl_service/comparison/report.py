"""A study's files: its figures as JSON, CSV and Markdown, and its plots."""

from __future__ import annotations

import io
import warnings
from typing import Any

import matplotlib as mpl
import numpy as np
import pyarrow as pa
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter
from pyarrow import csv

from rl_service.comparison.result_tables import tables
from rl_service.comparison.results import Comparison
from rl_service.storage import Folder
from rl_service.text_tables import plain

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # names are the user's
    "svg.fonttype": "none",  # so that the viewer finds a font for any script
    "svg.hashsalt": "rl-service",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.3,
}
_BY_SEED = ("env_steps", "train_seconds", "steps_to_threshold", "seconds_to_threshold")


def write_report(result: Comparison, folder: Folder) -> None:
    folder.write_json("results.json", result.as_dict())
    rows = [
        {"variant": each.name, "seed": seed, result.metric: each.scores[index]}
        | {column: getattr(each, column)[index] for column in _BY_SEED}
        for each in result.variants
        for index, seed in enumerate(each.seeds)
    ]
    with folder.writing("scores.csv") as path:
        csv.write_csv(pa.Table.from_pylist(rows), path)
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the viewer's font draws it
        for name, figure in (("curves.svg", _curves(result)), ("scores.svg", _scores(result))):
            picture = io.BytesIO()
            figure.savefig(picture, format="svg", metadata={"Date": None})
            folder.write_bytes(name, picture.getvalue())
    parts = [
        f"# {plain(result.name)}",
        tables(result),
        *(f"- {plain(failure)}" for failure in result.failures),
        "![Learning curves](curves.svg)",
        "![The score of each seed](scores.svg)\n",
    ]
    folder.write_bytes("report.md", "\n\n".join(parts).encode())


def _curves(result: Comparison) -> Figure:
    figure = Figure((10, 4), layout="constrained")
    by_steps, by_time = figure.subplots(1, 2, sharey=True)
    lines = []
    for number, each in enumerate(result.variants):
        values = [band.iqm for band in each.curve]
        ends = np.reshape([band.interval or (band.iqm,) * 2 for band in each.curve], (-1, 2)).T
        for axes, along in ((by_steps, "env_steps"), (by_time, "seconds")):
            places = [getattr(band, along) for band in each.curve]
            (line,) = axes.plot(places, values, color=f"C{number}", dashes=(6, 2 * (number // 10)))
            axes.fill_between(places, *ends, color=f"C{number}", alpha=0.12, linewidth=0)
        lines.append(line)
    for axes, label in ((by_steps, "env steps"), (by_time, "seconds of training")):
        axes.set_xlabel(label)
        if result.threshold is not None:
            axes.axhline(result.threshold, color="grey", linestyle=":")
    by_steps.xaxis.set_major_formatter(EngFormatter(sep=""))
    _label(by_steps.yaxis, result.metric, "validation")
    names = [each.name for each in result.variants]
    figure.legend(lines, names, loc="outside upper center", ncols=min(len(names), 4), frameon=False)
    return figure


def _scores(result: Comparison) -> Figure:
    figure = Figure((7, 1 + 0.45 * len(result.variants)), layout="constrained")
    axes = figure.subplots()
    for number, each in enumerate(result.variants):
        colour = f"C{number}"
        if each.interval:
            axes.hlines(number, *each.interval, color=colour, linewidth=9, alpha=0.3)
        axes.plot(each.scores, [number] * len(each.scores), ".", color=colour)
        axes.plot(each.iqm, number, "k|", markersize=16)
    axes.set_yticks(range(len(result.variants)), [each.name for each in result.variants])
    axes.set_ylim(len(result.variants) - 0.5, -0.5)
    _label(axes.xaxis, result.metric, "each seed, interquartile mean and 95% interval")
    return figure


def _label(axis: Axis, metric: str, note: str) -> None:
    axis.set_label_text(f"{metric.replace('_', ' ')} ({note})")
    if metric == "win_rate":
        axis.set_major_formatter(PercentFormatter(1))
