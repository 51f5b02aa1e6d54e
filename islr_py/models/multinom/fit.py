"""Multinomial logistic regression."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from islr_py.arguments import known_keywords, whole_number
from islr_py.arrays import Floats, Ints, Mask
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor, Level, Numeric
from islr_py.errors import DataError, count, listing, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, PerRow
from islr_py.inference.aliasing import dependence_notes, refuse_too_wide
from islr_py.inference.class_model import ClassModel, refuse_weightless
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.estimates import Covariance, Estimates, Parm, column_positions
from islr_py.inference.likelihood_ratios import likelihood_ratios
from islr_py.inference.nesting import numbered_models
from islr_py.inference.submodels import LikelihoodSubmodels, Submodels
from islr_py.interface import Training, class_response, refuse_unused
from islr_py.models.multinom.separation import Doubt, doubt_about
from islr_py.models.multinom.summary import MultinomSummary
from islr_py.models.shared.training_error import training_error
from islr_py.numerics.softmax import Softmax, fit_softmax
from islr_py.results.tables import AnovaTable

_MOST_COEFFICIENTS = 3_000
_QUICK_OPERATIONS = 2e8


@known_keywords
def multinom(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    contrasts: Contrasts = None,
    maxit: int = 100,
    env: Env = None,
) -> "MultinomFit":
    """Fit a multinomial logistic regression, log(P(class k) / P(first class)) = x'bₖ.

    Parameters
    ----------
    formula, data, subset, contrasts, env
        As for :func:`lm`.
    weights : str, array or Series, optional
        The number of cases that each row stands for.
    maxit : int
        The most Newton steps to take.

    Returns
    -------
    MultinomFit
        ``coef`` has a row for each class but the first. Elsewhere a coefficient is named
        ``class:column``, as in ``linear_hypothesis(fit, "Good:Price = Medium:Price")``. The summary
        has ``.standard_errors``, ``.z_values`` and ``.p_values``. Intervals are Wald's.

    Notes
    -----
    There may be 3,000 coefficients. Under separation the training rows' probabilities hold, but the
    coefficients, their tests and predictions between the separated classes do not.

    Examples
    --------
    >>> from islr_py import coef, load_data
    >>> coef(multinom("ShelveLoc ~ Sales + Price", load_data("Carseats"))).round(2)
            (Intercept)  Sales  Price
    Good         -20.43   1.35   0.08
    Medium        -6.02   0.51   0.03
    """
    training = Training.of(formula, data, subset, weights, env, contrasts=contrasts, copies=3.2)
    frame = training.frame
    if isinstance(frame.response, Numeric) and frame.response.values.ndim == 2:
        raise DataError(
            f"multinom() cannot take the counts {frame.design.response}. Give each class's count a "
            "row of its own, as pandas.melt does, and pass the counts as weights=."
        )
    response = class_response(frame, "multinom")
    _refuse_unfittable(frame, response)
    solution = fit_softmax(
        frame.matrix,
        response.codes,
        len(response.levels),
        frame.weights,
        intercept=frame.design.terms.intercept,
        maxit=whole_number("maxit", maxit),
    )
    refuse_too_wide(frame, solution.basis.rank)
    doubt = doubt_about(frame, response, solution)
    notes = dependence_notes(solution.basis, frame.design.columns) + ([doubt.note] if doubt else [])
    return MultinomFit(
        **training.fields(multinom, {"maxit": maxit}, response.levels, notes),
        n=float(frame.weights_or_ones.sum()),
        is_regular=doubt is None,
        _doubt=doubt,
        solution=solution,
    )


def _refuse_unfittable(frame: ModelFrame, response: Factor) -> None:
    refuse_unused(frame, "multinom")
    refuse_too_wide(frame)
    design, n_classes = frame.design, len(response.levels)
    if design.width == 0:
        raise DataError("multinom() needs an intercept or a predictor to the right of ~.")
    if (size := (n_classes - 1) * design.width) > _MOST_COEFFICIENTS:
        raise DataError(
            f"{n_classes:,} classes and {count(design.width, 'column')} would need {size:,} "
            f"coefficients; the limit is {_MOST_COEFFICIENTS:,}.{design.widest_term()}"
        )
    refuse_weightless(frame, response)


class MultinomFit(ClassModel):
    """The result of ``multinom``."""

    solution: Softmax
    _doubt: Doubt | None

    @property
    def lev(self) -> list[Level]:
        """The classes."""
        return list(self.classes or ())

    @property
    def is_quick(self) -> bool:
        return super().is_quick and len(self.frame) * self.edf**2 <= _QUICK_OPERATIONS

    @property
    def converged(self) -> bool:
        """Whether the deviance stopped falling within ``maxit`` steps."""
        return self.solution.converged

    @cached_property
    def unbounded(self) -> Mask:
        columns = super().unbounded
        if (doubt := self._doubt) and doubt.is_separation:
            known = doubt.undetermined
            columns[self.estimates.kept] = True if known is None else known
        return columns

    @property
    def rank(self) -> int:
        """The number of coefficients estimated."""
        return self.solution.slopes.size

    @property
    def df_residual(self) -> int:
        """Rows times (classes - 1), less the coefficients."""
        return self.nobs() * len(self._modelled) - self.edf

    @cached_property
    def null_deviance(self) -> float:
        """The deviance with only the intercept, or with equal probabilities if there is none."""
        totals = np.bincount(self.observed(self.frame), self.frame.weights)
        shares = totals / totals.sum() if self.design.terms.intercept else 1 / len(totals)
        return -2 * float(np.sum(totals * np.log(shares)))

    @cached_property
    def estimates(self) -> Estimates:
        """Class after class, labelled ``class:column`` as in R."""
        columns = np.tile(np.arange(self.design.width), len(self._modelled))
        values, covariance = self.solution.coefficients.ravel(), self.solution.covariance()
        prefixes = [f"{label}:" for label in self.several_classes[1:]] or [""]
        names = [prefix + column for prefix in prefixes for column in self.design.columns]
        return Estimates(names, values, covariance, columns=columns)

    @property
    def df_of_means(self) -> float:
        """The number of coefficients, as in R's emmeans."""
        return self.rank

    def summary(self, vcov: Covariance = None, *, level: float | None = None) -> MultinomSummary:
        """R's summary, with z tests under ``vcov``. ``level`` adds confidence intervals."""
        return MultinomSummary(self, self.null_deviance, vcov, level)

    def coef(self) -> pd.DataFrame:
        """A row for each class but the first; NaN for a column that earlier ones determine."""
        return pd.DataFrame(self.solution.coefficients, self._modelled, list(self.design.columns))

    def odds_ratios(self, level: float = 0.95, *, vcov: Covariance = None) -> pd.DataFrame:
        """exp(b), the factor on the odds against the first class, with its Wald interval."""
        chosen, baseline = self.estimates_under(vcov), self.response.class_labels[0]
        heading = f"Odds ratios for {self.design.response}, against {baseline}"
        return self._odds_ratios(self.confint(level=level, vcov=chosen), chosen, heading)

    def residuals(self) -> pd.DataFrame:  # type: ignore[override]
        """1 for the row's class and 0 for the others, minus each class's probability."""
        probabilities = self.fitted()
        return probabilities.rsub(np.eye(probabilities.shape[1])[self.observed(self.frame)])

    def submodels(self, frame: ModelFrame) -> Submodels:
        return LikelihoodSubmodels(frame, self._refitted, frame.n_weighted * len(self._modelled))

    def nested_table(self, fits: Sequence[CoefficientModel], test: str | None) -> AnovaTable:
        fits, table = likelihood_ratios(fits, test)
        table = table.astype({"Resid. df": int}).set_axis(range(1, len(fits) + 1))
        heading = f"Likelihood ratio tests of Multinomial Models\n\n{numbered_models(fits)}"
        return AnovaTable.of(table, heading)

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model."""
        figures = {
            "edf": self.edf,
            "null.deviance": self.null_deviance,
            "deviance": self.deviance(),
            "logLik": float(self.log_lik()),
            "AIC": self.aic(),
            "BIC": self.bic(),
            "training.error": self._training_error,
            "nobs": self.nobs(),
        }
        return one_row(figures)

    @cached_property
    def _training_error(self) -> float:
        return training_error(self)

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        probabilities = self.solution.probabilities(frame.matrix)
        if not self.is_training(frame):
            probabilities[~self.solution.basis.estimable(frame.matrix)] = np.nan
        return probabilities

    def predict_at(self, frame: ModelFrame, coefficients: Floats) -> Floats:
        slopes = np.nan_to_num(coefficients).reshape(len(self._modelled), -1)
        scores = np.column_stack([np.zeros(len(frame)), frame.matrix @ slopes.T])
        probabilities: Floats = softmax(scores, axis=1)
        probabilities[~self.solution.basis.estimable(frame.matrix)] = np.nan
        return probabilities[:, 1:] if len(self._modelled) == 1 else probabilities

    def averaged_response(self, frame: ModelFrame, shares: Any) -> tuple[Floats, Floats]:
        """With the exact derivatives: that of pₖ by class j's coefficients is pₖ (δₖⱼ - pⱼ) x."""
        p, k = self.predict_probabilities(frame), len(self.lev)
        shown = range(k) if k > 2 else [1]
        gradient = [
            [shares.multiply(p[:, i] * ((i == j) - p[:, j])) @ frame.matrix for j in range(1, k)]
            for i in shown
        ]
        by_average = np.moveaxis(np.array(gradient), 2, 0)
        return shares @ p[:, shown], by_average.reshape(-1, (k - 1) * self.design.width)

    def case_scores(self) -> Floats:
        residuals = self.residuals().to_numpy()[:, 1:, None]
        return np.reshape(residuals * self.frame.matrix[:, None, :], (len(self.frame), -1))

    def _refitted(self, frame: ModelFrame, columns: Ints) -> tuple[float, float]:
        solution = self.solution
        if not (self.is_training(frame) and len(columns) == self.design.width):
            solution = fit_softmax(
                frame.matrix[:, columns],
                self.observed(frame),
                len(self.lev),
                frame.weights,
                intercept=self.design.terms.intercept,
                maxit=self.call.options["maxit"],
            )
        if not solution.converged:
            warn("A model in this table did not converge, so its test is unreliable. Raise maxit=.")
        return solution.slopes.size, solution.deviance

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        table.insert(0, "y.level", self._modelled.repeat(self.design.width))
        return table.assign(term=list(self.design.columns) * len(self._modelled))

    def _positions_of(self, parm: Parm) -> Ints:
        starts = self.design.width * np.arange(len(self._modelled))[:, None]
        return np.ravel(starts + column_positions(parm, self.design.columns))

    def _prediction(
        self, frame: ModelFrame, type: str | None = None, threshold: float | None = None
    ) -> pd.Series | pd.DataFrame:
        basis = self.solution.basis
        if not self.is_training(frame) and (n_lost := int((~basis.estimable(frame.matrix)).sum())):
            warn(
                f"There is no prediction for {count(n_lost, 'row')} that would need the aliased "
                f"{listing(self.design.columns[column] for column in basis.aliased)}."
            )
        return super()._prediction(frame, type, threshold)

    @property
    def _modelled(self) -> pd.Index:
        return pd.Index(list(self.classes or ())[1:])
