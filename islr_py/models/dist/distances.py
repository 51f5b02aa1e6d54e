"""The distance between every two rows."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from islr_py.arguments import known_keywords, matched, positive
from islr_py.arrays import Floats, Ints
from islr_py.data.frames import Data
from islr_py.errors import DataError, count, listing
from islr_py.formula.inputs import Env, PerRow
from islr_py.numerics.memory import check_size
from islr_py.models.shared.unsupervised import reading
from islr_py.models.shared.unsupervised.observations import Observations, observe
from islr_py.models.shared.unsupervised.result import Listing
from islr_py.results.code import Code, PythonCall, RCall
from islr_py.results.printing import label_text
from islr_py.results.tables import Table

MOST_ROWS = 30_000
_SCIPY_METRICS = {
    "euclidean": "euclidean",
    "manhattan": "cityblock",
    "maximum": "chebyshev",
    "correlation": "correlation",
}
_ASYMMETRY = 1e-8


class Distances(Listing):
    """The result of :func:`dist` or :func:`as_dist`.

    ``values`` is the lower triangle by columns, R's and scipy's order, and cannot be written to.
    ``method`` and ``observations`` are None if the distances were given.
    """

    method: str | None
    observations: Observations | None
    _values: Floats
    _labels: pd.Index
    _power: float = 1.0

    title = "Distances between rows"

    @property
    def values(self) -> Floats:
        """Each pair's distance: rows 0 and 1, 0 and 2, ..., 1 and 2, ..."""
        view = self._values.view()
        view.flags.writeable = False
        return view

    @property
    def labels(self) -> pd.Index:
        """The rows' labels."""
        return self._labels.copy()

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self._labels)

    def __len__(self) -> int:
        return len(self._values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __pow__(self, power: float) -> Self:
        """R's ``d^2``, which centroid and median linkage are meant for."""
        power = positive("power", power)
        return self._replaced(_values=self._values**power, _power=self._power * power)

    def to_frame(self) -> pd.DataFrame:
        """The square table of distances: R's ``as.matrix``."""
        check_size("A square table of these distances", self.size, self.size)
        return pd.DataFrame(
            scipy.spatial.distance.squareform(self._values), self.labels, self.labels, copy=False
        )

    def _among(self, rows: Ints) -> Floats:
        """The square matrix of distances among a few rows."""
        low, high = np.minimum.outer(rows, rows), np.maximum.outer(rows, rows)
        return np.where(low == high, 0.0, self._values[self._starts()[low] + high - low - 1])

    def _pair(self, places: Ints) -> tuple[Ints, Ints]:
        """The two rows that each of these places in ``values`` is between."""
        starts = self._starts()
        first = starts.searchsorted(places, side="right") - 1
        return first, places - starts[first] + first + 1

    def tidy(self) -> pd.DataFrame:
        """A row for each pair."""
        check_size("A table of every pair", len(self), 3)
        first, second = (self.labels.to_flat_index()[r] for r in np.triu_indices(self.size, 1))
        return Table.of(pd.DataFrame({"item1": first, "item2": second, "distance": self._values}))

    @property
    def python_code(self) -> PythonCall:
        """Python code that makes these distances from ``data``."""
        return distances_in_python(self.observations, self.method, self._power)

    @property
    def r_code(self) -> RCall:
        """The same in R."""
        return distances_in_r(self.observations, self.method, self._power)

    def _starts(self) -> Ints:
        """Where each row's distances to later rows begin."""
        rows = np.arange(self.size)
        return rows * (2 * self.size - rows - 1) // 2


def distances_in_python(seen: Observations | None, method: str | None, power: float) -> PythonCall:
    """The call that makes distances between these rows, raised to a power."""
    options = {} if method == "euclidean" else {"method": method}
    call = seen.python("dist", **options) if seen else PythonCall("as_dist", [Code("data")])
    return call if power == 1 else replace(call, suffix=f" ** {power:g}")


def distances_in_r(seen: Observations | None, method: str | None, power: float) -> RCall:
    """The same in R."""
    if seen is None:
        call = RCall("as.dist", [Code("data")])
    elif method == "correlation":
        call = RCall("as.dist", [Code(f"1 - cor(t({seen.r_matrix}))")])
    else:
        options = {} if method == "euclidean" else {"method": method}
        call = RCall("dist", [Code(seen.r_matrix)], options)
    return call if power == 1 else replace(call, suffix=f"^{power:g}")


@reading.formula_first
@known_keywords
def dist(
    data: Data,
    method: str = "euclidean",
    *,
    scale: bool = False,
    formula: str | None = None,
    subset: PerRow = None,
    env: Env = None,
) -> Distances:
    """The distance between every two rows, for up to 30,000 rows.

    Parameters
    ----------
    data
        A table or array of numbers, or a file's path. A one-sided formula may come before it.
    method
        "euclidean", √Σ(x - y)²; "manhattan", Σ abs(x - y); "maximum", max abs(x - y); or
        "correlation", one minus the correlation of the two rows.
    scale
        Whether to standardise each variable first.
    formula, subset, env
        The variables, the rows to use, and extra values for the formula.

    Returns
    -------
    Distances
        ``.to_frame()`` is the square table, ``.values`` the lower triangle in R's order, and
        ``d ** 2`` the squared distances. ``plot`` draws a heat map.

    Examples
    --------
    >>> dist([[0, 0], [3, 4], [6, 8]])
       0  1
    1  5
    2 10  5
    """
    method = matched("method", method, _SCIPY_METRICS)
    observations = observe(data, formula, subset, env, center=scale, scale=scale)
    _check_rows(len(observations))
    matrix = np.ascontiguousarray(observations.matrix)
    if method == "correlation":
        _check_profiles(matrix, observations.index)
    return Distances(
        method=method,
        observations=observations,
        _values=scipy.spatial.distance.pdist(matrix, _SCIPY_METRICS[method]),
        _labels=observations.index,
        notes=observations.notes,
    )


@known_keywords
def as_dist(data: Data) -> Distances:
    """Distances that are already worked out, such as ``1 - data.T.corr()``: R's ``as.dist``.

    Parameters
    ----------
    data
        A square table or array, either symmetric or with nothing above its diagonal.

    Examples
    --------
    >>> as_dist([[0, 2, 7], [2, 0, 4], [7, 4, 0]]).values.tolist()
    [2.0, 7.0, 4.0]
    """
    if isinstance(data, Distances):
        return data
    table = _by_position(data)
    n = len(table)
    if table.shape[1] != n or n < 2:
        raise DataError(
            f"as_dist() takes a square table of distances, not {count(n, 'row')} by "
            f"{count(table.shape[1], 'column')}. To work out distances from data, use dist()."
        )
    _check_rows(n)
    square = reading.numbers_in(table)
    above = ~np.tri(n, dtype=bool)
    values = square.T[above]
    _check_given(values, square[above], square.diagonal())
    labels = table.index
    if isinstance(data, pd.DataFrame) and labels.equals(pd.RangeIndex(n)):
        labels = data.columns
    return Distances(method=None, observations=None, _values=values.clip(0), _labels=labels.copy())


def looks_like_distances(data: Data) -> bool:
    """Whether a table is square, and symmetric or with zeros down its diagonal."""
    table = _by_position(data)
    if table.shape[0] != table.shape[1] or table.select_dtypes("number").shape != table.shape:
        return False
    square = np.nan_to_num(reading.numbers_in(table))
    if len(square) < 2:
        return False
    departure = min(np.abs(square.diagonal()).max(), np.abs(square - square.T).max())
    return bool(departure <= _ASYMMETRY * np.abs(square).max())


def _by_position(data: Data) -> pd.DataFrame:
    """The columns of a square table are its rows, whose labels may repeat."""
    if isinstance(data, pd.DataFrame) and not data.columns.is_unique:
        data = data.set_axis(range(data.shape[1]), axis=1)
    return reading.as_table(data)


def _check_rows(n: int) -> None:
    if n > MOST_ROWS:
        pairs = n * (n - 1) // 2
        raise DataError(
            f"{n:,} rows have {pairs:,} distances, which would take {pairs * 8 / 1e9:,.1f} GB of "
            f"memory; the limit is {MOST_ROWS:,} rows. Use a sample of the rows, or kmeans()."
        )


def _check_profiles(matrix: Floats, index: pd.Index) -> None:
    if matrix.shape[1] < 3:
        raise DataError(
            f"Correlation distance needs at least 3 variables, not {matrix.shape[1]}: with fewer, "
            "every correlation is 1, -1 or undefined."
        )
    flat = index[np.ptp(matrix, axis=1) == 0]
    if len(flat):
        raise DataError(
            f"A row with the same value for every variable has no correlation with any other: "
            f"{listing(map(label_text, flat))}. Remove such rows, or choose another method=."
        )


def _check_given(below: Floats, above: Floats, diagonal: Floats) -> None:
    if not np.isfinite(below).all():
        n_unusable = int((~np.isfinite(below)).sum())
        raise DataError(
            f"Below its diagonal the table has {count(n_unusable, 'missing or infinite value')}. "
            "Every pair of rows needs a distance."
        )
    slack = _ASYMMETRY * np.abs(below).max()
    if (np.abs(diagonal) > slack).any() or below.min() < -slack:
        raise DataError(
            "Distances are never negative, and are 0 on the diagonal. If these are correlations "
            "or other similarities, pass 1 minus them."
        )
    if np.nan_to_num(above).any() and not (np.abs(above - below) <= slack).all():
        raise DataError(
            "The table is not symmetric: the distance from one row to another differs from the "
            "distance back. To average the two, pass (table + table.T) / 2."
        )
