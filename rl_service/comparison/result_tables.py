"""A study's figures as tables."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rl_service.text_tables import table, with_interval

if TYPE_CHECKING:
    from rl_service.comparison.results import Comparison, Matrix, Standing


def tables(result: Comparison) -> str:
    header, rows = _standings_table(result.variants, result.metric, result.metric.replace("_", " "))
    header.insert(1, "seeds")
    if result.threshold is not None:
        reaching = f"reached {result.threshold:{_style(result.metric)}}"
        header += [reaching, "median steps", "median seconds"]
    for row, each in zip(rows, result.variants, strict=True):
        row.insert(1, str(len(each.seeds)))
        if result.threshold is not None:
            reached = sum(steps is not None for steps in each.steps_to_threshold)
            row += [f"{reached} of {len(each.seeds)}", _median(each.steps_to_threshold)]
            row.append(_median(each.seconds_to_threshold))
    parts = ["Interquartile means over seeds, with 95% intervals", table(header, rows)]
    for name, measure in result.measures.items():
        parts.append(table(*_standings_table(measure.variants, measure.metric, name)))
    if result.cross_play:
        parts.append(_matrix_table(result.cross_play, "win rate of the row"))
        parts.append(_matrix_table(result.cross_play_of_columns, "win rate of the column"))
    if result.failures:
        parts.append(f"Runs that failed, and are not counted: {len(result.failures)}")
    return "\n\n".join(parts)


def _standings_table(
    standings: Sequence[Standing], metric: str, title: str
) -> tuple[list[str], list[list[str]]]:
    style, first, rows = _style(metric), standings[0].name, []
    for each in standings:
        gap = each.differences.get(first)
        behind = with_interval(gap.iqm, gap.interval, f"+{style}") if gap else ""
        rows.append([each.name, with_interval(each.iqm, each.interval, style), behind])
    return ["variant", title, f"less {first}"], rows


def _matrix_table(matrix: Matrix, title: str) -> str:
    rows = [
        [name, *(with_interval(each.iqm, each.interval, ".1%") for each in row.values())]
        for name, row in matrix.items()
    ]
    return table([title, *next(iter(matrix.values()))], rows)


def _style(metric: str) -> str:
    return ".1%" if metric == "win_rate" else ".4g"


def _median(values: Sequence[float | None]) -> str:
    """Seeds that never got there count as the slowest."""
    median = statistics.median(math.inf if each is None else each for each in values)
    return f"{median:,.0f}" if math.isfinite(median) else "not reached"
