"""Functions of a whole column. Their training values are kept, at any depth in a formula."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from islr_py.arrays import Floats
from islr_py.data.vectors import Numeric, Vector
from islr_py.errors import DataError, count
from islr_py.formula import values as read
from islr_py.formula.functions.dates import on_one_clock
from islr_py.formula.values import Site, like, matrix
from islr_py.numerics.moments import centres_and_spreads, variance
from islr_py.numerics.quantiles import quantiles

_Statistic = Callable[[Floats], Any]
MAD_TO_SD = 1.4826


def _range(x: Floats) -> Any:
    return [x.min(), x.max()]


def _median(x: NDArray[Any]) -> Any:
    if x.dtype != object:
        return np.median(x)
    total = np.sort(x)[[(len(x) - 1) // 2, len(x) // 2]].sum()
    return total // 2 if total % 2 == 0 else total / 2


# The first pick values out, so long integers keep their digits. All keep a date a date.
_PICKS = (np.max, np.min, _range, _median)
_LOCATIONS = (*_PICKS, np.mean)
_OF_ONE_COLUMN: dict[str, _Statistic] = {
    "IQR": lambda x: np.diff(quantiles(x, [0.25, 0.75])),
    "mad": lambda x: MAD_TO_SD * np.median(np.abs(x - np.median(x))),
    "mean": np.mean,
    "median": _median,
    "np.std": np.std,
    "np.var": np.var,
    "sd": lambda x: np.sqrt(variance(x)),
    "var": variance,
}
_OF_ALL_ARGUMENTS: dict[str, _Statistic] = {
    "max": np.max,
    "min": np.min,
    "prod": np.prod,
    "range": _range,
    "sum": np.sum,
}


def _summary(
    statistic: _Statistic, site: Site, x: Vector, *, na_rm: Vector | None = None
) -> Numeric:
    if statistic is variance:
        read.column_of_numbers(x)  # R would give a matrix its covariances.
    return _pooled_summary(statistic, site, x, na_rm=na_rm)


def _pooled_summary(
    statistic: _Statistic, site: Site, x: Vector, *more: Vector, na_rm: Vector | None = None
) -> Numeric:
    def compute() -> Numeric:
        sources = on_one_clock([x, *more])
        values = np.concatenate([read.numbers(vector).ravel() for vector in sources])
        missing = np.isnan(values)
        if missing.all():
            raise DataError("there are no values to summarise.")
        if missing.any() and not read.switch(na_rm, "na.rm"):
            raise DataError(
                f"the result is NA because of {count(int(missing.sum()), 'missing value')}. "
                "Add na.rm = TRUE."
            )
        if statistic in _PICKS:
            values = np.concatenate([read.exact_numbers(vector).ravel() for vector in sources])
        found = np.atleast_1d(np.asarray(statistic(values[~missing]), dtype=values.dtype))
        return _located(sources, found) if statistic in _LOCATIONS else Numeric(found)

    return site.learn(compute)


def _located(sources: list[Vector], values: Floats) -> Numeric:
    """Values on the scale of their sources: the median of dates is a date."""
    result = like(sources, values)
    return replace(result, kind="number") if result.kind == "logical" else result


def _quantile(
    site: Site, x: Vector, probs: Vector | None = None, na_rm: Vector | None = None
) -> Numeric:
    shares = np.linspace(0, 1, 5) if probs is None else read.numbers(probs).ravel()
    if not ((shares >= 0) & (shares <= 1)).all():
        raise DataError("probs= must lie between 0 and 1.")
    found = _summary(lambda values: quantiles(values, shares), site, x, na_rm=na_rm)
    return _located([x], found.values)


def _length(site: Site, x: Vector) -> Numeric:
    size = x.values.size if isinstance(x, Numeric) else len(x)
    return site.learn(lambda: Numeric(np.array([float(size)])))


def _rank(site: Site, x: Vector) -> Numeric:
    """The rank among the training values, with ties averaged. A new value falls between two."""
    present = ~np.isnan(read.column_of_numbers(x))
    values, ranks = read.exact_numbers(x)[present], np.full(len(x), np.nan)
    known = site.learn(lambda: np.sort(values))
    below, through = (np.searchsorted(known, values, side) for side in ("left", "right"))
    ranks[present] = (below + through + 1) / 2
    return Numeric(ranks)


def _scale(
    site: Site, x: Vector, center: Vector | None = None, scale: Vector | None = None
) -> Numeric:
    """(x - mean) / sqrt(sum((x - mean)^2) / (n - 1)), column by column."""
    return _rescaled(site, x, center, scale, lost_df=1)


def _standardize(
    site: Site,
    x: Vector,
    center: Vector | None = None,
    rescale: Vector | None = None,
    ddof: Vector | None = None,
) -> Numeric:
    """patsy's version of scale, which divides the sum of squares by n - ddof."""
    lost_df = read.whole(ddof, "ddof", default=0, least=0)
    return _rescaled(site, x, center, rescale, lost_df)


def _rescaled(
    site: Site, x: Vector, center: Vector | None, scale: Vector | None, lost_df: float
) -> Numeric:
    values = read.numbers(x)
    columns = values if values.ndim == 2 else values[:, None]

    def compute() -> tuple[Floats, Floats]:
        choices = chosen("center", center), chosen("scale", scale)
        centres, spreads = centres_and_spreads(columns, *choices, lost_df)
        if not spreads.all():
            raise DataError("a constant column cannot be scaled.")
        return centres, spreads

    centres, spreads = site.learn(compute)
    return matrix((columns - centres) / spreads, x.names if isinstance(x, Numeric) else None)


def chosen(name: str, choice: Vector | None) -> bool | Floats:
    """TRUE, FALSE, or the user's own value for each column."""
    if choice is None or (isinstance(choice, Numeric) and choice.kind == "logical"):
        return bool(read.scalar(choice, name, True))
    return read.numbers(choice, name).ravel()


FUNCTIONS: dict[str, Callable[..., Vector]] = {
    **{name: partial(_summary, f) for name, f in _OF_ONE_COLUMN.items()},
    **{name: partial(_pooled_summary, f) for name, f in _OF_ALL_ARGUMENTS.items()},
    "center": lambda site, x: _rescaled(site, x, None, Numeric(np.ones(1)), lost_df=0),
    "length": _length,
    "quantile": _quantile,
    "rank": _rank,
    "scale": _scale,
    "standardize": _standardize,
}
