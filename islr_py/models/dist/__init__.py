"""Distances between rows."""

import math

import numpy as np
import pandas as pd

from islr_py.core.result import Views
from islr_py.core.summaries import TextSummary
from islr_py.errors import count
from islr_py.models.dist.distances import Distances
from islr_py.models.dist.report import CHARTS, describe
from islr_py.models.shared.unsupervised.result import omitted
from islr_py.results.layout import grid_text
from islr_py.results.numbers import format_numbers
from islr_py.results.printing import axis_labels, vector_text
from islr_py.results.tables import MOST_PRINTED_CELLS

_QUARTILES = {"Min.": 0, "1st Qu.": 0.25, "Median": 0.5, "3rd Qu.": 0.75, "Max.": 1}


def triangle_text(d: Distances, most_cells: int = MOST_PRINTED_CELLS) -> str:
    """The lower triangle, as R prints it."""
    n = min(d.size, math.isqrt(most_cells))
    labels = axis_labels(d.labels[:n])
    cells = format_numbers(d._among(np.arange(n)))
    columns = [
        [labels[j], *(cells[i * n + j] if i > j else "" for i in range(1, n))] for j in range(n - 1)
    ]
    return grid_text(labels[1:], columns) + omitted(row=d.size - n)


def summarise(d: Distances) -> TextSummary:
    """The quartiles and mean of the distances."""
    quartiles = np.quantile(d.values, list(_QUARTILES.values()))
    figures = list(zip(_QUARTILES, quartiles, strict=True))
    figures.insert(3, ("Mean", d.values.mean()))
    kind = f"{d.method} distance" if d.method else "distance"
    heading = f"{count(len(d), kind)} between {d.size:,} rows"
    return TextSummary(f"{heading}\n{vector_text(pd.Series(dict(figures)), 4)}", d.notes)


Distances.views = Views(triangle_text, summarise, CHARTS, describe)
