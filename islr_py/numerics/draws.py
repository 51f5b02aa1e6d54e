"""R's ``set.seed``, ``sample``, ``runif`` and ``rnorm``, and the validation split."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from islr_py.arguments import number, whole_number, within_memory
from islr_py.arrays import ArrayLike, Floats
from islr_py.data.frames import Data, as_frame
from islr_py.errors import DataError, count
from islr_py.numerics.random import MOST_DRAWS, stream


def set_seed(seed: int | None) -> None:
    """Restart the package's random stream where R's ``set.seed(seed)`` starts.

    Parameters
    ----------
    seed : int or None
        A whole number within ±(2³¹ − 1). None starts afresh from entropy.

    Examples
    --------
    >>> set_seed(1)
    >>> sample(392, 3).tolist()
    [323, 166, 128]
    """
    stream().restart(seed)


@within_memory
def sample(
    x: int | Sequence[Any] | ArrayLike,
    size: int | None = None,
    replace: bool = False,
    prob: ArrayLike | None = None,
    *,
    seed: int | None = None,
) -> Any:
    """Draw the positions or values that R's ``sample`` draws.

    Parameters
    ----------
    x : int, list, array, Series, Index or Categorical
        A count n draws from the positions 0 to n − 1. Anything else is the values to draw from.
    size : int, optional
        How many to draw. The default is all of them: a shuffle.
    replace : bool
        Whether a value can be drawn again.
    prob : array, optional
        A weight for each value, in the same order. They need not sum to one.
    seed : int, optional
        Draw as if after ``set_seed(seed)``, and leave the shared stream alone.

    Returns
    -------
    ndarray, or the same kind of pandas object as ``x``

    Examples
    --------
    >>> sample(["a", "b", "c"], 5, replace=True, seed=1).tolist()
    ['a', 'c', 'a', 'b', 'a']
    """
    if isinstance(x, Real):
        return stream(seed).sample(whole_number("x", x, 0), size, replace, prob)
    if isinstance(x, range):
        return x.start + x.step * stream(seed).sample(len(x), size, replace, prob)
    values = _population(x)
    both_labelled = isinstance(x, pd.Series) and isinstance(prob, pd.Series)
    if both_labelled and not pd.Series(prob).index.equals(pd.Series(x).index):
        raise DataError("x and prob= have different indexes. Pass prob.reindex(x.index).")
    return values.take(stream(seed).sample(len(values), size, replace, prob))


@within_memory
def runif(n: int, min: ArrayLike = 0.0, max: ArrayLike = 1.0, *, seed: int | None = None) -> Floats:
    """Draw R's uniform numbers: min + (max − min) u.

    Parameters
    ----------
    n : int
    min, max : float or array
        The limits. An array is repeated to length n, which its length must divide.
    seed : int, optional
        Draw as if after ``set_seed(seed)``, and leave the shared stream alone.

    Examples
    --------
    >>> runif(3, seed=1).round(7).tolist()
    [0.2655087, 0.3721239, 0.5728534]
    """
    n = whole_number("n", n, 0, MOST_DRAWS)
    values, upper = _recycled("min", min, n), _recycled("max", max, n)
    if np.any(upper < values):
        raise DataError("min= must not be above max=.")
    # R spends no draw on a value that is certain.
    varies = upper > values
    values[varies] += (upper - values)[varies] * stream(seed).uniform(int(varies.sum()))
    return values


@within_memory
def rnorm(n: int, mean: ArrayLike = 0.0, sd: ArrayLike = 1.0, *, seed: int | None = None) -> Floats:
    """Draw R's normal numbers: mean + sd z.

    Parameters
    ----------
    n : int
    mean, sd : float or array
        An array is repeated to length n, which its length must divide.
    seed : int, optional
        Draw as if after ``set_seed(seed)``, and leave the shared stream alone.

    Examples
    --------
    >>> rnorm(3, seed=1).round(7).tolist()
    [-0.6264538, 0.1836433, -0.8356286]
    """
    n = whole_number("n", n, 0, MOST_DRAWS // 2)
    values, spread = _recycled("mean", mean, n), _recycled("sd", sd, n)
    if np.any(spread < 0):
        raise DataError(f"sd= must not be negative, but holds {spread.min()}.")
    varies = spread > 0
    values[varies] += spread[varies] * stream(seed).normal(int(varies.sum()))
    return values


@within_memory
def validation_split(
    data: Data, size: float, seed: int | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split rows at random, as R's ``train <- sample(nrow(data), size)`` does.

    Parameters
    ----------
    data : DataFrame
    size : int or float
        The number of training rows; or, below 1, their share of all rows, rounded down.
    seed : int, optional
        Draw as if after ``set_seed(seed)``, and leave the shared stream alone.

    Returns
    -------
    train, test : DataFrame
        The training rows in the order drawn, and the others in the data's order.

    Examples
    --------
    >>> train, test = validation_split({"x": range(6)}, 0.5, seed=1)
    >>> train.x.tolist(), test.x.tolist()
    ([0, 3, 2], [1, 4, 5])
    """
    frame = as_frame(data)
    n = len(frame)
    # Rounding first keeps 0.29 of 100 rows from being 28.
    rows = int(round(size * n, 6)) if number("size", size, 0) < 1 else whole_number("size", size)
    if not 0 < rows < n:
        raise DataError(
            f"size={size} puts {rows:,} of {count(n, 'row')} in the training set. "
            "The training and test sets each need at least one row."
        )
    chosen = stream(seed).sample(n, rows)
    return frame.take(chosen), frame.take(np.delete(np.arange(n), chosen))


def _population(x: object) -> pd.Series | pd.Index | pd.Categorical | NDArray[Any]:
    if isinstance(x, pd.Series | pd.Index | pd.Categorical):
        return x
    if isinstance(x, list | tuple) and not all(isinstance(value, Real) for value in x):
        # Left to itself, numpy would turn [1, "a"] into text and tuples into rows.
        return np.fromiter(x, dtype=object, count=len(x))
    values = np.asarray(x)
    if values.ndim != 1:
        raise DataError(
            f"sample() takes a count or a vector of values, not this {type(x).__name__}. "
            "For rows of a table, use data.iloc[sample(len(data), size)]."
        )
    return values


def _recycled(name: str, value: ArrayLike, n: int) -> Floats:
    values = np.asarray(value)
    if values.dtype.kind not in "iufb" or values.ndim > 1 or not np.isfinite(values).all():
        raise DataError(f"{name}= must be a finite number, or a vector of them.")
    if not values.size or n % values.size:
        raise DataError(f"{name}= has {count(values.size, 'value')}; give one, or {n:,}.")
    return np.tile(values.astype(np.float64), n // values.size)
