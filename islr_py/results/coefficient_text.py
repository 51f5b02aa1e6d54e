"""Tables of estimates and tests, printed with stars as R's ``printCoefmat`` prints them."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.numerics.rounding import round_decimals
from islr_py.results.layout import aligned, grid_text
from islr_py.results.numbers import format_numbers, format_p_values, zap_small
from islr_py.results.printing import axis_labels

LEGEND = "Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_P_VALUE_PREFIXES = ("Pr(", "P(", "p-v")
_ANOVA_STATISTICS = ("F", "F value", "Cp", "Chisq")


def coefficient_text(frame: pd.DataFrame, digits: int = 4) -> str:
    """Estimates, standard errors, a test statistic and, if there is one, its p-value.

    A row without an estimate is NA, as an aliased term is in R. A gap beside an estimate is NaN.

    >>> columns = ["Estimate", "Std. Error", "t value", "Pr(>|t|)"]
    >>> table = pd.DataFrame([[-0.157845, 0.006446, -24.489, 7e-81]], ["horsepower"], columns)
    >>> print(coefficient_text(table))
                Estimate Std. Error t value Pr(>|t|)
    horsepower -0.157845   0.006446  -24.49   <2e-16 ***
    ---
    Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1
    """
    values, labels = frame.to_numpy(dtype=np.float64), axis_labels(frame.columns)
    has_stars = is_p_value(labels[-1])
    has_p = has_stars or labels[-1] == "p"
    statistic = len(labels) - 1 - has_p if len(labels) > 2 else len(labels)
    cells = _estimate_cells(values[:, :statistic], digits)
    _reveal_small_values(cells, values, digits)
    if statistic < len(labels):
        cells.append(_statistic_cells(values[:, statistic], digits))
    if has_p:
        cells.append(format_p_values(values[:, -1], _test_digits(digits)))
    for row, column in zip(*np.nonzero(np.isnan(values)), strict=True):
        cells[column][row] = "NA" if math.isnan(values[row, 0]) else "NaN"
    marks = significance_stars(values[:, -1]) if has_stars else []
    return starred_text(axis_labels(frame.index), labels, cells, marks)


def anova_cells(values: Floats, labels: Sequence[str], digits: int = 5) -> list[list[str]]:
    """The columns of R's class "anova" as text. A column's name decides how it is rounded."""
    has_p = is_p_value(labels[-1])
    cells = []
    for position, label in enumerate(labels[: len(labels) - has_p]):
        column = values[:, position]
        if label in _ANOVA_STATISTICS:
            cells.append(_statistic_cells(column, digits))
        elif label.endswith("Df"):
            cells.append(format_numbers(column, digits))
        else:
            cells.append(format_numbers(zap_small(column, digits), digits))
    if has_p:
        cells.append(format_p_values(values[:, -1], _test_digits(digits)))
    for row, column in zip(*np.nonzero(np.isnan(values)), strict=True):
        cells[column][row] = ""
    return cells


def is_p_value(label: str) -> bool:
    """Whether R would take a last column with this name for p-values."""
    return label.startswith(_P_VALUE_PREFIXES)


def significance_stars(p_values: Floats) -> list[str]:
    """The stars for each p-value; an empty list if none is below 0.1."""
    numbers = p_values.tolist()
    if not any(p < _STARS[-1][0] for p in numbers):
        return []
    return [next((mark for level, mark in _STARS if p <= level), "") for p in numbers]


def starred_text(
    row_labels: Sequence[str],
    labels: Sequence[str],
    cells: Sequence[Sequence[str]],
    marks: Sequence[str],
) -> str:
    """Columns of cells under their labels, then any stars and their legend."""
    columns = [[label, *column] for label, column in zip(labels, cells, strict=True)]
    if marks:
        columns.append(["", *aligned(marks)])
    text = grid_text(row_labels, columns)
    return f"{text}\n---\n{LEGEND}" if marks else text


def _test_digits(digits: int) -> int:
    return max(1, min(5, digits - 1))


def _estimate_cells(values: Floats, digits: int) -> list[list[str]]:
    """Estimates and errors share decimals, enough to give the smallest ``digits`` digits."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    whole_digits = 1 + math.floor(math.log10(sizes.min())) if sizes.size else 1
    texts = format_numbers(round_decimals(values.T, max(1, digits - whole_digits)), digits)
    rows, columns = values.shape
    return [texts[column * rows : (column + 1) * rows] for column in range(columns)]


def _statistic_cells(values: Floats, digits: int) -> list[str]:
    return format_numbers(round_decimals(values, _test_digits(digits)), digits)


def _reveal_small_values(cells: list[list[str]], values: Floats, digits: int) -> None:
    """Rewrite, together, the cells that rounding has turned into zero."""
    hidden = [
        (row, column)
        for column, texts in enumerate(cells)
        for row, text in enumerate(texts)
        if not text.strip(" -0.e+") and values[row, column] != 0
    ]
    rewritten = format_numbers([values[place] for place in hidden], max(1, digits - 1))
    for (row, column), text in zip(hidden, rewritten, strict=True):
        cells[column][row] = text
