"""Numbers as spreadsheets write them, with either decimal mark."""

import math
import re
import unicodedata
from collections.abc import Iterable

# 1,234 and 1.234 are each a thousand in one country and about one in another.
_AMBIGUOUS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_LAST_MARK = re.compile(r"[.,](?=[^.,]*$)")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:[,'\s]\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:[.'\s]\d{3})+(?:,\d*)?"),
}


def decimal_mark_shown(cell: str) -> str | None:
    """The decimal mark that a cell proves, if it does."""
    mark = _LAST_MARK.search(cell)
    if not mark or _AMBIGUOUS.fullmatch(cell) or cell.count(mark[0]) > 1:
        return None
    return mark[0]


def first_ambiguous(cells: Iterable[str], marks: str) -> str | None:
    """The first cell whose value depends on whether one of `marks` is the decimal mark."""
    return next((cell for cell in cells if _AMBIGUOUS.fullmatch(cell) and cell[-4] in marks), None)


def parse_number(cell: str, decimal_mark: str) -> float:
    """Raises ValueError unless the cell is a finite number with this decimal mark."""
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")  # full-width digits, thin spaces
    if _GROUPED[decimal_mark].fullmatch(cell):
        cell = re.sub(rf"[^-\d{decimal_mark}]", "", cell)
    elif decimal_mark == "," and "." in cell:
        raise ValueError(cell)
    value = float(cell.replace(decimal_mark, "."))
    if not math.isfinite(value):
        raise ValueError(cell)
    return value
