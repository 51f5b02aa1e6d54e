"""The range of each numeric column in the rows used."""

from collections.abc import Mapping

import numpy as np

from islr_py.arrays import Floats
from islr_py.data.vectors import Factor, Vector


def ranges_of(
    columns: Mapping[str, Vector], weights: Floats | None = None
) -> dict[str, tuple[float, float]]:
    """The least and greatest finite value of each column of numbers or dates.

    Rows with no weight do not count.
    """
    rows = slice(None) if weights is None or weights.all() else weights > 0
    ranges = {}
    for name, column in columns.items():
        if isinstance(column, Factor) or column.kind == "logical" or column.values.ndim > 1:
            continue
        values = column.values[rows]
        low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
        if not -np.inf < low <= high < np.inf:
            values = values[np.isfinite(values)]
            low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
        if low <= high:
            ranges[name] = float(low), float(high)
    return ranges
