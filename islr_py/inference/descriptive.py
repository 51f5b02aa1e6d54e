"""R's descriptive statistics. As in R, a missing value makes the result missing unless removed."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, matched, number, whole_number
from islr_py.arrays import ArrayLike, Floats, ratio
from islr_py.core.result import Result
from islr_py.data.frames import Data, as_frame, paired
from islr_py.data.numeric_input import (
    floats,
    is_table,
    numbers_or_times,
    probabilities_in,
    shaped_like,
)
from islr_py.data.vectors import Numeric, is_date
from islr_py.errors import DataError, count, listing, warn
from islr_py.numerics.moments import association, centres_and_spreads, is_constant, variance
from islr_py.numerics.quantiles import quantiles
from islr_py.results.crosstab import CrossTable
from islr_py.results.tables import Table

_USES = ("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")


@known_keywords
def mean(x: ArrayLike, trim: float = 0, na_rm: bool = False) -> Any:
    """The mean, Σx / n, without the share ``trim`` at each end. True counts as 1.

    >>> mean([1, 2, None]), mean([1, 2, None], na_rm=True)
    (nan, 1.5)
    """
    share = number("trim", trim, 0, 0.5)

    def trimmed(values: Floats) -> Any:
        cut = min(int(len(values) * share), (len(values) - 1) // 2)
        return np.mean(np.sort(values)[cut:-cut] if cut else values)

    return _statistic("mean", trimmed, x, na_rm)


@known_keywords
def median(x: ArrayLike | Result, na_rm: bool = False) -> Any:
    """The middle value, or the mean of the middle two; or the medians of survival curves.

    >>> median([1, 2, 4, 10])
    3.0
    """
    if isinstance(x, Result):
        return _own("median", x)()
    return _statistic("median", np.median, x, na_rm)


@known_keywords
def sd(x: ArrayLike, na_rm: bool = False) -> Any:
    """The standard deviation, √(Σ(x - x̄)² / (n - 1)). NumPy's ``std`` divides by n instead.

    >>> sd([1, 2, 3])
    1.0
    """
    return _statistic("sd", lambda values: np.sqrt(variance(values)), x, na_rm, least=2)


@known_keywords
def var(x: Data, y: Data | None = None, na_rm: bool = False, use: str | None = None) -> Any:
    """The variance, Σ(x - x̄)² / (n - 1). For a table or for two vectors, it is :func:`cov`.

    >>> var([1, 2, 6])
    7.0
    """
    use = use or ("na.or.complete" if flag("na_rm", na_rm) else "everything")
    return _associations(x, y, use, "covariance")


@known_keywords
def cov(x: Data, y: Data | None = None, use: str = "everything") -> Any:
    """The covariance, Σ(x - x̄)(y - ȳ) / (n - 1). The arguments work as in :func:`cor`.

    >>> cov([1, 2, 3], [2, 4, 9])
    3.5
    """
    return _associations(x, y, use, "covariance")


@known_keywords
def cor(x: Data, y: Data | None = None, use: str = "everything", method: str = "pearson") -> Any:
    """The correlation of two vectors, or of each column of a table with each other.

    Parameters
    ----------
    x, y : vector, matrix or table
        Two pandas objects are paired by their index.
    use : {"everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs"}
        A missing value gives NaN by default. "complete.obs" drops its row, "pairwise.complete.obs"
        drops it only from the pairs that need it, and "all.obs" refuses it.
    method : {"pearson", "kendall", "spearman"}

    Examples
    --------
    >>> from islr_py import load_data
    >>> cor(load_data("Auto")[["mpg", "weight"]])
                  mpg     weight
    mpg     1.0000000 -0.8322442
    weight -0.8322442  1.0000000
    """
    if y is None and _is_one_column(x):
        raise DataError("cor() needs two vectors, or a table.")
    return _associations(x, y, use, matched("method", method, ("pearson", "kendall", "spearman")))


@known_keywords
def quantile(
    x: ArrayLike | Result, probs: ArrayLike | None = None, na_rm: bool = False, *, type: int = 7
) -> Any:
    """Sample quantiles: a Series, or a number for one probability. ``type`` is R's, from 1 to 9.

    By default they are the quartiles and the two extremes. Survival curves give their quartiles.

    >>> quantile([1, 2, 4, 10], [0.25, 0.9]).round(4).to_dict()
    {'25%': 1.75, '90%': 8.2}
    """
    if isinstance(x, Result):
        return _own("quantile", x)(*[] if probs is None else [probs])
    shares = probabilities_in("probs=", (0, 0.25, 0.5, 0.75, 1) if probs is None else probs)
    vector = _values("quantile", x, na_rm)
    values = vector.values
    if np.isnan(shares).any():
        raise DataError("probs= must have no missing values.")
    if gaps := int(np.isnan(values).sum()):
        raise DataError(f"x has {count(gaps, 'missing value')}. Add na_rm=True.")
    if not len(values):
        raise DataError("x has no values, so it has no quantiles.")
    found = quantiles(values, shares.ravel(), whole_number("type", type, 1, 9))
    labels = [f"{100 * share:.7g}%" for share in shares.ravel()]
    shown = _in_units(vector, found)
    return pd.Series(shown, labels) if shares.ndim else shown[0]


@known_keywords
def scale(x: Data, center: ArrayLike = True, scale: ArrayLike = True) -> Any:
    """Standardise a vector or each column, as (x - mean) / sd. Missing values are passed over.

    ``center`` and ``scale`` are True, False, or a value for each column, such as those of the
    training rows. A pandas result keeps the two in ``attrs["center"]`` and ``attrs["scale"]``.

    >>> scale([1, 2, 3]).tolist()
    [-1.0, 0.0, 1.0]
    """
    source = as_frame(x, "x") if is_table(x) else x
    columns, labels = _columns("x", source)
    if not len(columns):
        raise DataError("x has no rows to scale.")
    choices = _choice("center", center, source), _choice("scale", scale, source)
    centres, spreads = centres_and_spreads(columns, *choices)
    if (flat := np.broadcast_to(spreads == 0, len(labels))).any():
        warn(f"There is no spread to divide by in {listing(labels[flat])}, which becomes NaN.")
    scaled = (columns - centres) / np.where(flat, np.nan, spreads)
    result = shaped_like(source, scaled.ravel() if _is_one_column(source) else scaled)
    if isinstance(result, pd.Series | pd.DataFrame):
        # Plain dicts, since pandas compares attrs when it joins tables.
        for name, values in {"center": centres, "scale": spreads}.items():
            each = np.broadcast_to(values, len(labels)).tolist()
            result.attrs[name] = dict(zip(labels, each, strict=True))
    return result


@known_keywords
def prop_table(x: Any, margin: int | str | list[int | str] | None = None) -> Any:
    """Counts as shares of their total, or of the totals along a ``margin``.

    As in R, ``margin=1`` makes each row sum to 1, and ``margin=2`` each column. It may also be the
    name of a variable, or a list.

    >>> from islr_py import table
    >>> prop_table(table(["a", "a", "b"], ["x", "y", "y"]), 1).to_numpy().tolist()
    [[0.5, 0.5], [0.0, 1.0]]
    """
    counts = floats("x", x)
    if (counts < 0).any():
        raise DataError(f"x must hold counts, but holds {np.nanmin(counts):g}.")
    axes = x.axes if isinstance(x, pd.Series | pd.DataFrame) else []
    names = [name for axis in axes for name in axis.names] or [None] * counts.ndim
    places = {key: k for k, name in enumerate(names) for key in (k + 1, name) if key}
    chosen = [] if margin is None else margin if isinstance(margin, list | tuple) else [margin]
    if any(name not in places for name in chosen):
        raise DataError(
            f"margin= must be among {', '.join(map(repr, places))}, not {margin!r}. "
            "As in R, 1 stands for the rows and 2 for the columns."
        )
    kept = [places[name] for name in chosen]
    if kept and len(names) > counts.ndim:
        if counts.ndim > 1:
            raise DataError("margin= needs a table with one variable on each side, from table().")
        totals = x.groupby(level=kept, observed=True).transform("sum").to_numpy()
    else:
        totals = counts.sum(tuple(set(range(counts.ndim)) - set(kept)), keepdims=True)
    shares = shaped_like(x, ratio(counts, totals))
    if isinstance(x, pd.Series):
        return type(x)(shares)
    return CrossTable(shares) if isinstance(x, pd.DataFrame) else shares


def _values(function: str, x: Any, na_rm: bool) -> Numeric:
    if is_table(x) and not isinstance(x, Table):
        raise DataError(
            f"{function}() takes one column, such as data['x'], not a table. "
            f"For each column, use data.apply({function})."
        )
    vector = numbers_or_times("x", x)
    return vector.take(np.flatnonzero(~vector.missing())) if flag("na_rm", na_rm) else vector


def _in_units(source: Numeric, found: Floats, is_spread: bool = False) -> list[Any]:
    """Numbers, dates or durations, as the source has. The spread of dates is a duration."""
    if source.is_duration or (is_date(source) and is_spread):
        return list(pd.to_timedelta(found, unit="D").round("us"))
    return list(source.with_values(found).to_pandas() if is_date(source) else found.tolist())


def _statistic(
    function: str, of: Callable[[Floats], Any], x: Any, na_rm: bool, least: int = 1
) -> Any:
    vector = _values(function, x, na_rm)
    values = vector.values
    if len(values) < least:
        warn(f"{function}() needs {count(least, 'value')} or more, so the result is NaN.")
    with np.errstate(invalid="ignore"):
        found = np.nan if len(values) < least or np.isnan(values).any() else of(values)
    return _in_units(vector, np.array([found]), is_spread=function == "sd")[0]


def _is_one_column(x: Any) -> bool:
    return not is_table(x) and np.ndim(x) < 2


def _columns(name: str, x: Any) -> tuple[Floats, pd.Index]:
    """A vector, matrix or frame as a matrix, with its columns' labels."""
    values = np.atleast_1d(floats(name, x))
    if values.ndim > 2:
        raise DataError(f"{name} must be a vector or a table, but has {values.ndim} dimensions.")
    if values.ndim == 1:
        label = x.name if isinstance(x, pd.Series) and x.name is not None else name
        return values[:, None], pd.Index([label])
    return values, x.columns if isinstance(x, pd.DataFrame) else pd.RangeIndex(values.shape[1])


def _choice(name: str, choice: Any, x: Any) -> bool | Floats:
    """True, False or numbers. Those with labels are matched to the columns by name."""
    if isinstance(choice, bool | np.bool_):
        return bool(choice)
    if isinstance(choice, dict | pd.Series) and isinstance(x, pd.DataFrame):
        if absent := [label for label in x.columns if label not in choice]:
            raise DataError(f"{name}= has no value for {listing(absent)}.")
        choice = [choice[label] for label in x.columns]
    return floats(f"{name}=", choice)


def _associations(x: Any, y: Any, use: str, method: str) -> Any:
    use = matched("use", use.replace("_", ".") if isinstance(use, str) else use, _USES)
    x, y = (as_frame(v, name) if is_table(v) else v for name, v in (("x", x), ("y", y)))
    a, rows = _columns("x", x)
    b, columns = (a, rows) if y is None else _columns("y", y)
    if y is not None:
        b = b[paired({"x": _positions(x, a), "y": _positions(y, b)})[1].to_numpy()]
    is_complete = ~(np.isnan(a).any(axis=1) | np.isnan(b).any(axis=1))
    if use == "all.obs" and not is_complete.all():
        raise DataError('There are missing values. Leave their rows out with use="complete.obs".')
    if use in ("complete.obs", "na.or.complete"):
        a, b = a[is_complete], b[is_complete]
    found = association(a, b, method, is_pairwise=use == "pairwise.complete.obs")
    if len(a) < 2:
        warn(f"It takes 2 complete rows, and there are {len(a)}, so the result is NaN.")
    elif method != "covariance":
        found = np.clip(found, -1, 1)
        if flat := dict.fromkeys([*rows[is_constant(a)], *columns[is_constant(b)]]):
            warn(f"The standard deviation of {listing(flat)} is zero, so it has no correlation.")
        if y is None:
            is_defined = ~np.isnan(np.diag(found)) | (use != "pairwise.complete.obs")
            np.fill_diagonal(found, np.where(is_defined, 1, np.nan))
    if _is_one_column(x) and _is_one_column(y):
        return float(found[0, 0])
    return Table(found, rows, columns)


def _positions(source: Any, values: Floats) -> Any:
    positions = np.arange(len(values))
    is_labelled = isinstance(source, pd.Series | pd.DataFrame)
    return pd.Series(positions, source.index) if is_labelled else positions


def _own(verb: str, result: Result) -> Any:
    if not hasattr(type(result), verb):
        raise result.not_applicable(verb, "it takes numbers, or the curves from survfit()")
    return getattr(result, verb)
