"""Ridge regression, the lasso and the elastic net: a path that is exact at any penalty."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, number, one_of
from islr_py.arrays import ArrayLike, Floats, Ints
from islr_py.core.summaries import TextSummary, one_row
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, NeedsRowsError, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.models.glmnet.penalty import (
    Factors,
    Penalty,
    checked_lambdas,
    separation_notes,
)
from islr_py.models.shared.candidates import CandidatesFit, columns_for
from islr_py.numerics.cox_net import CoxProblem
from islr_py.numerics.elastic_net import Path, PenalisedProblem
from islr_py.numerics.families import family_named
from islr_py.results.tables import Table

Lambdas = ArrayLike | None

_QUICK_CELLS = 100_000


class PathSummary(TextSummary):
    """What R prints, then ``coefficients``: the intercept and non-zero slopes in use."""

    coefficients: pd.Series


class PathFit(CandidatesFit):
    """The result of ``glmnet``, ``ridge`` or ``lasso``.

    Without ``s=``, ``coef`` and ``predict`` give a column for each penalty. Whatever needs one
    model, such as ``fitted`` or ``cv``, uses ``lambda_used``.
    """

    penalty: Penalty
    path: Path

    predict_choices = ("s",)
    simpler_when_larger = ("lambda_",)
    _learnt = ("position",)

    @property
    def title(self) -> str:
        kind = {0.0: "Ridge", 1.0: "Lasso"}.get(self.penalty.alpha, "Elastic net")
        model = {"gaussian": "", "binomial": "logistic ", "poisson": "Poisson ", "cox": "Cox "}
        return f"{kind} {model[self.penalty.family]}regression"

    @property
    def lambda_(self) -> Floats:
        """The penalties, from the largest down."""
        return self.path.lambdas.copy()

    @property
    def a0(self) -> Floats:
        """The intercept at each penalty, which for a Cox model is 0."""
        return np.array(self.path.coefficients[0])

    @property
    def beta(self) -> pd.DataFrame:
        """The slopes, with a column for each penalty."""
        names = list(self.design.predictor_columns)
        return pd.DataFrame(self.path.coefficients[1:], names, copy=True).add_prefix("s")

    @property
    def df(self) -> Ints:
        """The number of non-zero slopes at each penalty."""
        return np.asarray(np.count_nonzero(self.path.coefficients[1:], axis=0))

    @property
    def dev_ratio(self) -> Floats:
        """The share of the null deviance explained at each penalty, in training."""
        return self.path.explained.copy()

    @property
    def nulldev(self) -> float:
        """The deviance with every slope at zero."""
        return self.path.null_deviance

    @property
    def lambda_used(self) -> float:
        """The penalty that stands for the whole fit."""
        return float(self.path.lambdas[self.position])

    @property
    def chooser(self) -> str | None:
        """What picked ``lambda_used``, if there was a choice."""
        return "corrected AIC" if len(self.path.lambdas) > 1 else None

    @cached_property
    def position(self) -> int:
        """Where -2 log L + 2 d n / (n - d - 1) is least, with d the effective degrees of freedom.

        Unlike AIC and BIC, this does not favour an exact fit when columns outnumber rows (Flynn,
        Hurvich and Simonoff, 2013). For a Cox model, n counts the events.
        """
        if len(self.path.lambdas) == 1:
            return 0
        problem, n, misfit = self._problem(), self.nobs(), self.deviance()
        df = problem.solver().effective_df(self.path)
        if self.penalty.family == "gaussian":
            misfit, df = n * np.log(np.maximum(misfit / self.nulldev, np.finfo(float).eps)), df + 1
        elif self.penalty.is_cox:
            events = problem.weights * problem.y[:, 2]
            n = int(max(np.count_nonzero(events), events.sum()))
        else:
            n = max(n, int(problem.weights.sum()))
        spare = n - df - 1
        cost = np.divide(2 * df * n, spare, out=np.full(len(df), np.inf), where=spare > 0)
        return int((misfit + cost).argmin())

    @property
    def is_quick(self) -> bool:
        most = _QUICK_CELLS * (5 if self.penalty.family == "gaussian" else 0.2)
        return super().is_quick and self.design.width * max(len(self.frame), 2_000) <= most

    def summary(self) -> PathSummary:
        """What R prints, and the coefficients at ``lambda_used``."""
        summary: PathSummary = super().summary()
        return summary

    def deviance(self) -> Floats:
        """The training deviance at each penalty."""
        return (1 - self.path.explained) * self.nulldev

    def coef(self, s: Lambdas = None, *, exact: bool = True) -> pd.Series | pd.DataFrame:
        """The coefficients at a penalty ``s``, or a column for each of several.

        They are always exact, so R's ``exact=`` changes nothing.
        """
        flag("exact", exact)
        coefficients, labels = self._coefficients(s)
        table = pd.DataFrame(coefficients, self._names, labels, copy=True)
        table = table.iloc[int(self.penalty.is_cox) :]
        return table if labels else table[0].rename(None)

    def predict(  # type: ignore[override]
        self,
        newdata: Data | None = None,
        s: Lambdas = None,
        *,
        type: str | None = None,
        threshold: float | None = None,
        exact: bool = True,
    ) -> pd.Series | pd.DataFrame | list[str]:
        """Predictions at a penalty ``s``, or a column for each of several.

        ``type`` is "link" (the default, as in R) or "response". Two classes also take "class"
        (their default) and "prob". "coefficients" is ``coef``, and "nonzero" names the columns in
        the model. A Cox model's link is x'b, and its response the relative risk exp(x'b).
        """
        flag("exact", exact)
        kinds = ["class", "prob"] * (self.classes is not None) + ["link", "response"]
        type = one_of("type", type or kinds[0], [*kinds, "coefficients", "nonzero"])
        if threshold is not None and type != "class":
            raise DataError('threshold= goes with type="class", for two classes.')
        if type == "coefficients":
            return self.coef(s)
        coefficients, labels = self._coefficients(s)
        if labels and type in ("prob", "nonzero"):
            raise DataError(f'type="{type}" needs a single penalty: pass s=.')
        if type == "nonzero":
            return [self.design.predictor_columns[j] for j in np.flatnonzero(coefficients[1:, 0])]
        frame = self.frame_for(newdata)
        values = (self._link if type == "link" else self._mean)(frame, coefficients)
        if type == "prob":
            return frame.table(np.column_stack([1 - values, values]), list(self.classes or ()))
        columns: list[Any] = list(values.T)
        if type == "class":
            cut = 0.5 if threshold is None else number("threshold", threshold, 0, 1)
            codes = (cut < values.T).astype(np.intp)
            columns = [Factor(each, self.classes or ()).to_pandas() for each in codes]
        if labels is None:
            return frame.series(columns[0])
        return frame.table(dict(enumerate(columns))).set_axis(labels, axis=1)

    def predict_mean(self, frame: ModelFrame) -> Floats:
        scale = self._link if self.penalty.is_cox else self._mean
        return scale(frame, self.path.coefficients[:, [self.position]])[:, 0]

    def residuals(self) -> pd.Series:
        """Observed minus fitted. For a Cox model, each row's events minus those expected."""
        if self.penalty.is_cox and isinstance(problem := self._problem(), CoxProblem):
            point = problem.likelihood.at(self.predict_mean(self.frame))
            return self.frame.series(point.martingale)
        return super().residuals()

    def _answers(self, verb: str) -> bool:
        return (verb != "residuals" or self.classes is None) and super()._answers(verb)

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        second = self.predict_mean(frame)
        return np.column_stack([1 - second, second])

    def tidy(self) -> pd.DataFrame:
        """A row for each non-zero coefficient at each penalty, with broom's columns."""
        terms, steps = np.nonzero(self.path.coefficients)
        columns = {
            "term": np.array(self._names)[terms],
            "step": steps + 1,
            "estimate": self.path.coefficients[terms, steps],
            "lambda": self.path.lambdas[steps],
            "dev.ratio": self.path.explained[steps],
        }
        return Table.of(pd.DataFrame(columns))

    def glance(self) -> pd.DataFrame:
        """The null deviance, and the size and fit of the model at ``lambda_used``."""
        figures = {
            "nulldev": self.nulldev,
            "lambda": self.lambda_used,
            "df": self.df[self.position],
            "dev.ratio": self.path.explained[self.position],
            "nobs": self.nobs(),
        }
        return one_row(figures)

    @cached_property
    def _factors(self) -> Floats:
        return self.penalty.factors(self.frame)

    @cached_property
    def _at_largest(self) -> Floats:
        """A path of glmnet's own starts at the null model, which ridge never quite reaches."""
        column = self.path.coefficients[:, 0]
        if self.penalty.alpha == 1:
            return column
        return self._problem().solver().at(self.path.lambdas[:1], column).coefficients[:, 0]

    def _problem(self) -> PenalisedProblem:
        return self.penalty.problem(self.frame, self.call.function.__name__)[0]

    def _coefficients(self, s: Any) -> tuple[Floats, list[Any] | None]:
        """A column for each penalty, and their labels; None if a single one was meant."""
        path = self.path
        if s is None:
            labels = [f"s{k}" for k in range(len(path.lambdas))]
            return path.coefficients, labels if len(labels) > 1 else None
        if isinstance(s, str):
            raise DataError(f"s= must be a number here. For {s!r}, fit with cv_glmnet().")
        lambdas, solver = checked_lambdas("s", s), None
        if self.training is None and len(off := np.setdiff1d(lambdas, path.lambdas)):
            raise NeedsRowsError(
                f"Without them, s= must be exactly one of the penalties in fit.lambda_, and "
                f"{off[0]:g} is not. To have it there, fit with lambda_={off[0]:g}."
            )
        if 0 in lambdas and 0 not in path.lambdas:
            checked_lambdas("s", s, problem := self._problem())
            for note in separation_notes(self.frame, problem, is_unpenalised=True):
                warn(note)
        columns = []
        for penalty in lambdas:
            nearest = int(np.abs(path.lambdas - penalty).argmin())
            column = path.coefficients[:, nearest]
            if penalty == path.lambdas[0]:
                column = self._at_largest
            elif penalty != path.lambdas[nearest]:
                solver = solver or self._problem().solver()
                column = solver.at(np.array([penalty]), column).coefficients[:, 0]
            columns.append(column)
        return np.column_stack(columns), lambdas.tolist() if np.ndim(s) else None

    def _link(self, frame: ModelFrame, coefficients: Floats) -> Floats:
        predictor = coefficients[0] + frame.predictor_matrix @ coefficients[1:]
        return np.asarray(predictor if frame.offset is None else predictor + frame.offset[:, None])

    def _mean(self, frame: ModelFrame, coefficients: Floats) -> Floats:
        mean = np.exp if self.penalty.is_cox else family_named(self.penalty.family).link.mean
        return np.asarray(mean(self._link(frame, coefficients)))

    def _arguments_for(self, rows: Ints, inputs: Inputs) -> dict[str, Any]:
        changes = super()._arguments_for(rows, inputs)
        if self.penalty.penalty_factor is not None:
            by_name = dict(zip(self.design.predictor_columns, self._factors, strict=True))
            changes["penalty_factor"] = [
                by_name.get(name, 1.0) for name in columns_for(inputs, **self.penalty.reading)
            ]
        return changes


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
    cox_ties: str = "breslow",
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    env: Env = None,
) -> PathFit:
    """Fit the lasso, ridge regression or the elastic net, along a path of penalties λ.

    It minimises deviance / (2 Σw) + λ Σ (α abs(b) + (1 - α) b² / 2).

    As in R, b belongs to the standardised columns, a gaussian fit's squared penalty is divided by
    the response's standard deviation, and coefficients are reported in the data's units.

    Parameters
    ----------
    formula, data, subset, weights, offset, env
        As for ``lm``. The intercept is not penalised.
    alpha : float
        From 0, for ridge regression, to 1, for the lasso.
    family : {"gaussian", "binomial", "poisson", "cox"}
        A Cox model's formula is as for ``coxph``: ``"Surv(time, status) ~ x + strata(g)"``.
    lambda_ : float or array, optional
        The penalties. By default, up to ``nlambda`` of them, from the least that zeroes every slope
        down to ``lambda_min_ratio`` times that (0.0001, or 0.01 with more columns than rows).
    standardize : bool
        Penalise each coefficient times its column's standard deviation.
    penalty_factor : array or dict, optional
        A multiple of the penalty for each column, or for the terms and columns named. 0 never
        shrinks a coefficient, and infinity leaves it out.
    cox_ties : {"breslow", "efron"}
        How a Cox model treats tied times. The default is glmnet's, and not that of ``coxph``.

    Returns
    -------
    PathFit
        The path is in ``.lambda_``, ``.a0``, ``.beta``, ``.df`` and ``.dev_ratio``. Without ``s=``,
        ``coef`` and ``predict`` give a column for each penalty. ``fitted``, ``cv`` and the report
        use ``.lambda_used``, which has the least −2 log L + 2 d n / (n − d − 1), where d is the
        effective number of parameters.

    Notes
    -----
    A Cox model may have start times, ``strata()`` and offsets, but not ``cluster()``. Its response
    is the relative risk exp(x'b), and its residuals are martingale residuals.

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
        alpha, family, lambda_, nlambda, lambda_min_ratio, standardize, penalty_factor, cox_ties
    )
    training = Training.of(formula, data, subset, weights, env, offset=offset, **penalty.reading)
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
    cox_ties: str = "breslow",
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
    penalty = Penalty(
        0.0, family, lambda_, nlambda, lambda_min_ratio, standardize, penalty_factor, cox_ties
    )
    training = Training.of(formula, data, subset, weights, env, offset=offset, **penalty.reading)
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
    cox_ties: str = "breslow",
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
    penalty = Penalty(
        1.0, family, lambda_, nlambda, lambda_min_ratio, standardize, penalty_factor, cox_ties
    )
    training = Training.of(formula, data, subset, weights, env, offset=offset, **penalty.reading)
    return _path_fit(lasso, training, penalty)


def _path_fit(
    model: Callable[..., PathFit], training: Training, penalty: Penalty, **options: Any
) -> PathFit:
    problem, response = penalty.problem(training.frame, model.__name__)
    notes = penalty.notes(training.frame, problem)
    fields = training.fields(model, options | penalty.options(), response, notes)
    return PathFit(**fields, penalty=penalty, path=penalty.path(problem))
