"""R's ``set.seed``, ``sample``, and ``rnorm`` and its kin."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from islr_py.arguments import number, whole_number, within_memory
from islr_py.arrays import ArrayLike, Floats, Ints
from islr_py.errors import DataError, count
from islr_py.numerics import laws, variates
from islr_py.numerics.random import MOST_DRAWS, stream
from islr_py.numerics.variates import each

_MOST_TRIALS = 2**31 - 2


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
        A shuffled Series keeps its index in place, so ``data["y"] = sample(data.y)`` shuffles the
        column. In any other draw from a Series, each value keeps its label.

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
    drawn = values.take(stream(seed).sample(len(values), size, replace, prob))
    if isinstance(x, pd.Series) and not replace and len(drawn) == len(x):
        # Labels that moved with their values would let pandas put each back in its own row.
        return pd.Series(drawn).set_axis(x.index)
    return drawn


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
def rexp(n: int, rate: ArrayLike = 1.0, *, seed: int | None = None) -> Floats:
    """Draw R's exponential numbers, with mean 1 / rate. The arguments work as in :func:`rnorm`.

    >>> rexp(3, seed=1).round(7).tolist()
    [0.7551818, 1.1816428, 0.1457067]
    """
    (rates,) = _parameters(laws.EXPONENTIAL, n, rate)
    return variates.exponentials(stream(seed), len(rates)) / rates


@within_memory
def rchisq(n: int, df: ArrayLike, ncp: ArrayLike = 0.0, *, seed: int | None = None) -> Floats:
    """Draw R's chi-squared numbers. The arguments work as in :func:`rnorm`.

    >>> draws = rchisq(3, df=4, seed=1)
    """
    return each(variates.chi_squared, stream(seed), *_parameters(laws.CHI_SQUARED, n, df, ncp))


@within_memory
def rt(n: int, df: ArrayLike, ncp: ArrayLike | None = None, *, seed: int | None = None) -> Floats:
    """Draw R's t numbers: (z + ncp) / √(χ² / df). The arguments work as in :func:`rnorm`.

    >>> draws = rt(3, df=5, seed=1)
    """
    dfs, shifts = _parameters(laws.T, n, df, 0 if ncp is None else ncp)
    source = stream(seed)
    if ncp is None:
        return each(lambda s, df: s.next_normal() / variates.mean_square(s, df) ** 0.5, source, dfs)
    # Given ncp=, R draws all the numerators first.
    return (shifts + source.normal(n)) / np.sqrt(each(variates.mean_square, source, dfs))


@within_memory
def rf(
    n: int, df1: ArrayLike, df2: ArrayLike, ncp: ArrayLike | None = None, *, seed: int | None = None
) -> Floats:
    """Draw R's F numbers: (χ² / df1) / (χ² / df2). The arguments work as in :func:`rnorm`.

    >>> draws = rf(3, 2, 20, seed=1)
    """
    top, bottom, shifts = _parameters(laws.F, n, df1, df2, 0 if ncp is None else ncp)
    source, square = stream(seed), variates.mean_square
    if ncp is None:
        return each(lambda s, a, b: square(s, a) / square(s, b), source, top, bottom)
    return each(variates.chi_squared, source, top, shifts) / top / each(square, source, bottom)


@within_memory
def rbinom(n: int, size: ArrayLike, prob: ArrayLike, *, seed: int | None = None) -> Ints:
    """Draw R's counts of successes in ``size`` trials. The arguments work as in :func:`rnorm`.

    >>> rbinom(5, 10, 0.5, seed=1).tolist()
    [4, 4, 5, 7, 4]
    """
    sizes, probs = _parameters(laws.BINOMIAL, n, size, prob)
    number("size", sizes.max(initial=0), most=_MOST_TRIALS)
    return variates.binomials(stream(seed), sizes.round(), probs)


@within_memory
def rpois(n: int, lambda_: ArrayLike, *, seed: int | None = None) -> Ints:
    """Draw R's Poisson counts, with mean ``lambda_``. The arguments work as in :func:`rnorm`.

    >>> rpois(5, 3, seed=1).tolist()
    [2, 2, 3, 5, 2]
    """
    (means,) = _parameters(laws.POISSON, n, lambda_)
    number("lambda_", means.max(initial=0), most=_MOST_TRIALS)
    return variates.poissons(stream(seed), means)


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


def _parameters(law: laws.Law, n: int, *given: ArrayLike) -> list[Floats]:
    n = whole_number("n", n, 0, MOST_DRAWS)
    values = [_recycled(name, value, n) for name, value in zip(law.rules, given, strict=True)]
    law.check(*values)
    return values


def _recycled(name: str, value: ArrayLike, n: int) -> Floats:
    values = np.asarray(value)
    is_known = pd.notna if name in ("df", "df2") else np.isfinite
    if values.dtype.kind not in "iufb" or values.ndim > 1 or not is_known(values).all():
        raise DataError(f"{name}= must be a finite number, or a vector of them.")
    if not values.size or n % values.size:
        raise DataError(f"{name}= has {count(values.size, 'value')}; give one, or {n:,}.")
    return np.tile(values.astype(np.float64), n // values.size)
