"""Ridge regression, the lasso and the elastic net."""

from collections.abc import Callable
from typing import Any

from islr_py.arguments import known_keywords
from islr_py.arrays import ArrayLike
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.formula.inputs import Env, PerRow
from islr_py.models.glmnet.fit import PathFit
from islr_py.models.glmnet.penalty import COPIES, Factors, Penalty


@known_keywords
def glmnet(
    formula: str,
    data: Data,
    *,
    alpha: float = 1.0,
    family: str = "gaussian",
    lambda_: ArrayLike | None = None,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    standardize: bool = True,
    penalty_factor: Factors = None,
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    env: Env = None,
) -> PathFit:
    """Minimise deviance / (2 Σw) + λ Σ (α abs(b) + (1 - α) b² / 2) along a path of penalties λ.

    As in R, b belongs to the standardised columns, a gaussian fit's squared penalty is divided by
    the response's standard deviation, and coefficients are reported in the data's units.

    Parameters
    ----------
    formula, data, subset, weights, offset, env
        As for ``lm``. The intercept is not penalised.
    alpha : float
        From 0, for ridge regression, to 1, for the lasso.
    family : {"gaussian", "binomial", "poisson"}
    lambda_ : float or array, optional
        The penalties. By default, up to ``nlambda`` of them, from the least that zeroes every slope
        down to ``lambda_min_ratio`` times that (0.0001, or 0.01 with more columns than rows).
    standardize : bool
        Penalise each coefficient times its column's standard deviation.
    penalty_factor : array or dict, optional
        A multiple of the penalty for each column, or for the terms and columns named. 0 never
        shrinks a coefficient, and infinity leaves it out.

    Examples
    --------
    >>> from islr_py import coef, load_data
    >>> fit = glmnet("mpg ~ weight + acceleration + year", load_data("Auto"), alpha=0.9)
    >>> coef(fit, s=1).round(3)
    (Intercept)    -2.602
    weight         -0.006
    acceleration    0.000
    year            0.568
    dtype: float64
    """
    penalty = Penalty(
        alpha, family, lambda_, nlambda, lambda_min_ratio, standardize, penalty_factor
    )
    training = Training.of(formula, data, subset, weights, env, offset=offset, copies=COPIES)
    return _path_fit(glmnet, training, penalty, alpha=alpha)


@known_keywords
def ridge(
    formula: str,
    data: Data,
    *,
    family: str = "gaussian",
    lambda_: ArrayLike | None = None,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    standardize: bool = True,
    penalty_factor: Factors = None,
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    env: Env = None,
) -> PathFit:
    """Ridge regression, which shrinks every coefficient: ``glmnet`` with ``alpha=0``.

    Examples
    --------
    >>> from islr_py import coef, load_data
    >>> fit = ridge("Salary ~ .", load_data("Hitters").dropna())
    >>> round(float(coef(fit, s=11498)["Hits"]), 3)
    0.138
    """
    penalty = Penalty(0.0, family, lambda_, nlambda, lambda_min_ratio, standardize, penalty_factor)
    training = Training.of(formula, data, subset, weights, env, offset=offset, copies=COPIES)
    return _path_fit(ridge, training, penalty)


@known_keywords
def lasso(
    formula: str,
    data: Data,
    *,
    family: str = "gaussian",
    lambda_: ArrayLike | None = None,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    standardize: bool = True,
    penalty_factor: Factors = None,
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    env: Env = None,
) -> PathFit:
    """The lasso, which sets some coefficients to zero: ``glmnet`` with ``alpha=1``.

    Examples
    --------
    >>> from islr_py import load_data, predict
    >>> predict(lasso("Salary ~ .", load_data("Hitters").dropna()), s=200, type="nonzero")
    ['CRuns', 'CRBI']
    """
    penalty = Penalty(1.0, family, lambda_, nlambda, lambda_min_ratio, standardize, penalty_factor)
    training = Training.of(formula, data, subset, weights, env, offset=offset, copies=COPIES)
    return _path_fit(lasso, training, penalty)


def _path_fit(
    model: Callable[..., PathFit], training: Training, penalty: Penalty, **options: Any
) -> PathFit:
    problem, response = penalty.problem(training.frame, model.__name__)
    notes = penalty.notes(training.frame, problem)
    fields = training.fields(model, options | penalty.options(), response, notes)
    return PathFit(**fields, penalty=penalty, path=penalty.path(problem))
