"""R's d, p and q functions: densities, tail areas and quantiles."""

from collections.abc import Callable
from typing import Any, ParamSpec

from islr_py.arguments import known_keywords
from islr_py.arrays import ArrayLike
from islr_py.numerics import laws

_Parameters = ParamSpec("_Parameters")

_HELP = """{purpose}

Each argument is a number or a vector, and vectors must be equally long. A missing value gives NaN.
{options}

Examples
--------
>>> value = {name}({example})
"""
_TAILS = "``lower_tail=False`` is for P(X > x), and with ``log_p=True`` the probability is a log."


def _documented(example: str) -> Callable[[Callable[_Parameters, Any]], Callable[_Parameters, Any]]:
    def define(function: Callable[_Parameters, Any]) -> Callable[_Parameters, Any]:
        name = function.__name__
        options = "``log=True`` gives the logarithm." if name.startswith("d") else _TAILS
        function.__doc__ = _HELP.format(
            purpose=function.__doc__, options=options, name=name, example=example
        )
        return known_keywords(function)

    return define


@_documented("2")
def dnorm(x: ArrayLike, mean: ArrayLike = 0, sd: ArrayLike = 1, log: bool = False) -> Any:
    """The density of the normal distribution."""
    return laws.NORMAL.density(x, (mean, sd), log)


@_documented("2")
def pnorm(
    q: ArrayLike,
    mean: ArrayLike = 0,
    sd: ArrayLike = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """P(X ≤ q) for the normal distribution."""
    return laws.NORMAL.tail(q, (mean, sd), lower_tail, log_p)


@_documented("0.95")
def qnorm(
    p: ArrayLike,
    mean: ArrayLike = 0,
    sd: ArrayLike = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The smallest x with P(X ≤ x) ≥ p, for the normal distribution."""
    return laws.NORMAL.quantile(p, (mean, sd), lower_tail, log_p)


@_documented("2, 10")
def dt(x: ArrayLike, df: ArrayLike, ncp: ArrayLike = 0, log: bool = False) -> Any:
    """The density of the t distribution."""
    return laws.T.density(x, (df, ncp), log)


@_documented("2, 10")
def pt(
    q: ArrayLike, df: ArrayLike, ncp: ArrayLike = 0, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """P(X ≤ q) for the t distribution."""
    return laws.T.tail(q, (df, ncp), lower_tail, log_p)


@_documented("0.95, 10")
def qt(
    p: ArrayLike, df: ArrayLike, ncp: ArrayLike = 0, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The smallest x with P(X ≤ x) ≥ p, for the t distribution."""
    return laws.T.quantile(p, (df, ncp), lower_tail, log_p)


@_documented("2, 3")
def dchisq(x: ArrayLike, df: ArrayLike, ncp: ArrayLike = 0, log: bool = False) -> Any:
    """The density of the chi-squared distribution."""
    return laws.CHI_SQUARED.density(x, (df, ncp), log)


@_documented("2, 3")
def pchisq(
    q: ArrayLike, df: ArrayLike, ncp: ArrayLike = 0, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """P(X ≤ q) for the chi-squared distribution."""
    return laws.CHI_SQUARED.tail(q, (df, ncp), lower_tail, log_p)


@_documented("0.95, 3")
def qchisq(
    p: ArrayLike, df: ArrayLike, ncp: ArrayLike = 0, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The smallest x with P(X ≤ x) ≥ p, for the chi-squared distribution."""
    return laws.CHI_SQUARED.quantile(p, (df, ncp), lower_tail, log_p)


@_documented("2, 3, 20")
def df(x: ArrayLike, df1: ArrayLike, df2: ArrayLike, ncp: ArrayLike = 0, log: bool = False) -> Any:
    """The density of the F distribution."""
    return laws.F.density(x, (df1, df2, ncp), log)


@_documented("2, 3, 20")
def pf(
    q: ArrayLike,
    df1: ArrayLike,
    df2: ArrayLike,
    ncp: ArrayLike = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """P(X ≤ q) for the F distribution."""
    return laws.F.tail(q, (df1, df2, ncp), lower_tail, log_p)


@_documented("0.95, 3, 20")
def qf(
    p: ArrayLike,
    df1: ArrayLike,
    df2: ArrayLike,
    ncp: ArrayLike = 0,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The smallest x with P(X ≤ x) ≥ p, for the F distribution."""
    return laws.F.quantile(p, (df1, df2, ncp), lower_tail, log_p)


@_documented("2, 10, 0.5")
def dbinom(x: ArrayLike, size: ArrayLike, prob: ArrayLike, log: bool = False) -> Any:
    """P(X = x) for the binomial distribution."""
    return laws.BINOMIAL.density(x, (size, prob), log)


@_documented("2, 10, 0.5")
def pbinom(
    q: ArrayLike, size: ArrayLike, prob: ArrayLike, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """P(X ≤ q) for the binomial distribution."""
    return laws.BINOMIAL.tail(q, (size, prob), lower_tail, log_p)


@_documented("0.95, 10, 0.5")
def qbinom(
    p: ArrayLike, size: ArrayLike, prob: ArrayLike, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The smallest x with P(X ≤ x) ≥ p, for the binomial distribution."""
    return laws.BINOMIAL.quantile(p, (size, prob), lower_tail, log_p)


@_documented("2, 3")
def dpois(x: ArrayLike, lambda_: ArrayLike, log: bool = False) -> Any:
    """P(X = x) for the Poisson distribution."""
    return laws.POISSON.density(x, (lambda_,), log)


@_documented("2, 3")
def ppois(q: ArrayLike, lambda_: ArrayLike, lower_tail: bool = True, log_p: bool = False) -> Any:
    """P(X ≤ q) for the Poisson distribution."""
    return laws.POISSON.tail(q, (lambda_,), lower_tail, log_p)


@_documented("0.95, 3")
def qpois(p: ArrayLike, lambda_: ArrayLike, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The smallest x with P(X ≤ x) ≥ p, for the Poisson distribution."""
    return laws.POISSON.quantile(p, (lambda_,), lower_tail, log_p)


@_documented("2, 2")
def dexp(x: ArrayLike, rate: ArrayLike = 1, log: bool = False) -> Any:
    """The density of the exponential distribution with mean 1 / rate."""
    return laws.EXPONENTIAL.density(x, (rate,), log)


@_documented("2, 2")
def pexp(q: ArrayLike, rate: ArrayLike = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """P(X ≤ q) for the exponential distribution with mean 1 / rate."""
    return laws.EXPONENTIAL.tail(q, (rate,), lower_tail, log_p)


@_documented("0.95, 2")
def qexp(p: ArrayLike, rate: ArrayLike = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The smallest x with P(X ≤ x) ≥ p, for the exponential distribution with mean 1 / rate."""
    return laws.EXPONENTIAL.quantile(p, (rate,), lower_tail, log_p)


@_documented("2, 0, 4")
def dunif(x: ArrayLike, min: ArrayLike = 0, max: ArrayLike = 1, log: bool = False) -> Any:
    """The density of the uniform distribution."""
    return laws.UNIFORM.density(x, (min, max), log)


@_documented("2, 0, 4")
def punif(
    q: ArrayLike,
    min: ArrayLike = 0,
    max: ArrayLike = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """P(X ≤ q) for the uniform distribution."""
    return laws.UNIFORM.tail(q, (min, max), lower_tail, log_p)


@_documented("0.95, 0, 4")
def qunif(
    p: ArrayLike,
    min: ArrayLike = 0,
    max: ArrayLike = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The smallest x with P(X ≤ x) ≥ p, for the uniform distribution."""
    return laws.UNIFORM.quantile(p, (min, max), lower_tail, log_p)
