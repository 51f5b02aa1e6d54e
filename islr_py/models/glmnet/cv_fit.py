"""A penalised path whose penalty was chosen by cross-validation."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, one_of
from islr_py.arrays import ArrayLike, Floats, Ints
from islr_py.assess.resampling.folds import DEFAULT_FOLDS, chosen_folds
from islr_py.core.call import Call
from islr_py.core.summaries import one_row
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.errors import quietly
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.models.glmnet.cross_validation import Curve, chosen_measure, validated_curve
from islr_py.models.glmnet.fit import PathFit
from islr_py.models.glmnet.penalty import COPIES, Factors, Penalty
from islr_py.models.glmnet.ridge_and_lasso import glmnet
from islr_py.numerics.random import recorded_seed
from islr_py.results.tables import Table

_NAMED_PENALTIES = {
    f"{prefix}{rule}": rule for prefix in ("lambda_", "lambda.", "") for rule in ("min", "1se")
}


@known_keywords
def cv_glmnet(
    formula: str,
    data: Data,
    *,
    alpha: float = 1.0,
    family: str = "gaussian",
    lambda_: ArrayLike | None = None,
    nfolds: int = DEFAULT_FOLDS,
    foldid: PerRow = None,
    type_measure: str = "default",
    seed: int | None = None,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    standardize: bool = True,
    penalty_factor: Factors = None,
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    env: Env = None,
) -> "ValidatedPathFit":
    """Fit ``glmnet`` and choose its penalty by cross-validation.

    ``lambda_min`` has the least error. ``lambda_1se``, which ``coef`` and ``predict`` use by
    default, is the largest penalty within one standard error of that.

    Parameters
    ----------
    nfolds : int
        The folds are those that R draws after the same seed.
    foldid : column name or array, optional
        Each row's fold, instead.
    type_measure : {"default", "deviance", "mse", "mae", "class", "auc"}
        The error to minimise; by default, the deviance. The last two are for two classes.
    seed : int, optional
        Draw the folds from this seed, and not from the ``set_seed`` stream.

    The other arguments are those of ``glmnet``.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = cv_glmnet("Salary ~ .", load_data("Hitters").dropna(), seed=1)
    >>> round(fit.lambda_1se, 1)
    69.4
    """
    penalty = Penalty(
        alpha, family, lambda_, nlambda, lambda_min_ratio, standardize, penalty_factor
    )
    training = Training.of(formula, data, subset, weights, env, offset=offset, copies=COPIES)
    folds = chosen_folds(training.inputs, training.frame, nfolds, foldid, seed)
    problem, response = penalty.problem(training.frame, "cv_glmnet")
    measure, notes = chosen_measure(type_measure, problem, folds)
    path = penalty.path(problem)
    curve, fold_means = validated_curve(penalty, problem, path.lambdas, folds, measure)
    options = {"nfolds": nfolds, "foldid": foldid, "type_measure": type_measure, "seed": seed}
    notes = [*penalty.notes(training.frame, problem), *notes]
    return ValidatedPathFit(
        **training.fields(
            cv_glmnet, {"alpha": alpha, **penalty.options(), **options}, response, notes
        ),
        seed=None if foldid is not None else recorded_seed(seed),
        penalty=penalty,
        path=path,
        curve=curve,
        _folds=folds,
        _fold_means=fold_means,
    )


class ValidatedPathFit(PathFit):
    """The result of ``cv_glmnet``. ``s=`` may be "lambda_min" or, by default, "lambda_1se"."""

    curve: Curve

    @property
    def name(self) -> str:
        """The measure of error."""
        return self.curve.name

    @property
    def cvm(self) -> Floats:
        """The mean cross-validated error at each penalty."""
        return self.curve.mean.copy()

    @property
    def cvsd(self) -> Floats:
        """The standard error of ``cvm``."""
        return self.curve.error.copy()

    @property
    def cvup(self) -> Floats:
        """``cvm + cvsd``."""
        return self.curve.mean + self.curve.error

    @property
    def cvlo(self) -> Floats:
        """``cvm - cvsd``."""
        return self.curve.mean - self.curve.error

    @property
    def nzero(self) -> Ints:
        """The number of non-zero slopes at each penalty."""
        return self.df

    @property
    def lambda_min(self) -> float:
        """The penalty with the best ``cvm``."""
        return float(self.path.lambdas[self.curve.positions["min"]])

    @property
    def lambda_1se(self) -> float:
        """The largest penalty whose ``cvm`` is within one standard error of the best."""
        return self.lambda_used

    @property
    def index(self) -> dict[str, int]:
        """The positions, from 0, of ``lambda_min`` and ``lambda_1se`` in ``lambda_``."""
        return self.curve.positions

    @property
    def glmnet_fit(self) -> PathFit:
        """The path on all the rows, as ``glmnet`` returns it."""
        call = Call.of(glmnet, self.inputs, alpha=self.penalty.alpha, **self.penalty.options())
        shared = {name: getattr(self, name) for name in ("training", "response", "penalty", "path")}
        with quietly():
            return PathFit(call=call, notes=self.notes, **shared)

    @property
    def chooser(self) -> str:
        return "cross-validation and the one-standard-error rule"

    @cached_property
    def position(self) -> int:
        """Where ``lambda_1se`` is."""
        return self.curve.positions["1se"]

    @property
    def is_quick(self) -> bool:
        return False

    def tidy(self) -> pd.DataFrame:
        """A row for each penalty, with broom's columns."""
        headers = ["lambda", "estimate", "std.error", "conf.low", "conf.high", "nzero"]
        columns = [self.lambda_, self.cvm, self.cvsd, self.cvlo, self.cvup, self.nzero]
        return Table.of(pd.DataFrame(dict(zip(headers, columns, strict=True))))

    def glance(self) -> pd.DataFrame:
        """The two chosen penalties, with broom's columns."""
        chosen = {"lambda.min": self.lambda_min, "lambda.1se": self.lambda_1se}
        return one_row({**chosen, "nobs": self.nobs()})

    def _coefficients(self, s: Any) -> tuple[Floats, list[Any] | None]:
        if isinstance(s, list | tuple) and any(isinstance(each, str) for each in s):
            return np.hstack([self._coefficients(each)[0] for each in s]), list(s)
        if s is not None and not isinstance(s, str):
            return super()._coefficients(s)
        rule = "1se" if s is None else _NAMED_PENALTIES[one_of("s", s, _NAMED_PENALTIES)]
        return self.path.coefficients[:, [self.curve.positions[rule]]], None

    def _arguments_for(self, inputs: Inputs) -> dict[str, Any]:
        nfolds = min(self.call.options["nfolds"], len(inputs.data))
        return {**super()._arguments_for(inputs), "nfolds": nfolds}
