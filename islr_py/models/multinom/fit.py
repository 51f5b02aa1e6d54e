"""Multinomial logistic regression."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, matched, one_of, proportion, whole_number
from islr_py.arrays import Floats
from islr_py.core.call import Call
from islr_py.core.fit import Classifier
from islr_py.core.response_checks import class_labels, class_response, refuse_unused
from islr_py.core.result import ChartMaker
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor, Level, Numeric
from islr_py.errors import DataError, count, listing, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, Inputs, PerRow
from islr_py.formula.training import training_frame
from islr_py.inference.aliasing import dependence_notes, refuse_too_wide
from islr_py.inference.likelihood import LikelihoodFit, LogLikelihood
from islr_py.inference.linear_model import (
    Parm,
    anova_type,
    column_positions,
    interval_table,
    wald_tests,
)
from islr_py.inference.nesting import Scope
from islr_py.models.multinom import likelihood_ratios
from islr_py.models.multinom.report import coefficient_charts, multinom_overview, multinom_sections
from islr_py.models.multinom.separation import fitting_hazard
from islr_py.models.multinom.summary import MultinomSummary, fit_text
from islr_py.models.shared.classifier_charts import prediction_makers
from islr_py.models.shared.r_habits import answering_r_habits
from islr_py.models.shared.training_error import training_error
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.softmax import Softmax, fit_softmax
from islr_py.results.document import Description
from islr_py.results.tables import AnovaTable, Table

_MOST_COEFFICIENTS = 3_000
_QUICK_OPERATIONS = 2e8


@answering_r_habits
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
    """Fit log(P(class k) / P(first class)) = x'bₖ by maximum likelihood.

    Parameters
    ----------
    formula, data, subset, contrasts, env
        As for :func:`lm`.
    weights : str, array or Series, optional
        The number of cases that each row stands for.
    maxit : int
        The most Newton steps to take.

    Examples
    --------
    >>> from islr_py import coef, load_data
    >>> coef(multinom("ShelveLoc ~ Sales + Price", load_data("Carseats"))).round(2)
            (Intercept)  Sales  Price
    Good         -20.43   1.35   0.08
    Medium        -6.02   0.51   0.03
    """
    inputs = Inputs.of(formula, data, subset, weights, env, contrasts=contrasts)
    frame = training_frame(inputs)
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
    aliasing = dependence_notes(solution.basis, frame.design.columns)
    hazard = fitting_hazard(frame, response, solution)
    return MultinomFit(
        call=Call.of(multinom, inputs, maxit=maxit),
        frame=frame,
        classes=response.levels,
        notes=(*frame.notes, *aliasing, *([hazard] if hazard else [])),
        is_regular=hazard is None,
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
    if len(empty := np.flatnonzero(np.bincount(response.codes, frame.weights) == 0)):
        raise DataError(
            f"Every row of class {listing(response.labels[k] for k in empty)} has zero weight. "
            "Leave those rows out with subset=."
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MultinomFit(Classifier, LikelihoodFit):
    """The result of ``multinom``. It ``is_regular`` if it converged, without separation."""

    solution: Softmax
    is_regular: bool

    _hooks: ClassVar[frozenset[str]] = Classifier._hooks | {
        "coefficient_table",
        "is_regular",
        "solution",
    }

    @property
    def title(self) -> str:
        return "Multinomial logistic regression"

    @property
    def lev(self) -> list[Level]:
        """The classes."""
        return list(self.classes or ())

    @property
    def r_call(self) -> str:
        return f"library(nnet)\n{self.call.r()}"

    @property
    def is_quick(self) -> bool:
        return super().is_quick and len(self.frame) * self.edf**2 <= _QUICK_OPERATIONS

    @property
    def converged(self) -> bool:
        """Whether the deviance stopped falling within ``maxit`` steps."""
        return self.solution.converged

    @property
    def coefficients(self) -> pd.DataFrame:
        """The same as ``coef()``."""
        return self.coef()

    @property
    def rank(self) -> int:
        """The number of columns that are not aliased."""
        return self.solution.basis.rank

    @property
    def edf(self) -> int:
        """The number of coefficients estimated."""
        return self.solution.slopes.size

    @property
    def df_residual(self) -> int:
        """Rows times (classes - 1), less the coefficients."""
        return self.nobs() * len(self._modelled) - self.edf

    @property
    def null_deviance(self) -> float:
        """The deviance with only the intercept, or with equal probabilities if there is none."""
        totals = np.bincount(self.observed(self.frame), self.frame.weights)
        shares = totals / totals.sum() if self.design.terms.intercept else 1 / len(totals)
        return -2 * float(np.sum(totals * np.log(shares)))

    def __str__(self) -> str:
        return fit_text(self)

    def summary(self) -> MultinomSummary:
        """R's summary, with z tests."""
        return MultinomSummary(self)

    def coef(self) -> pd.DataFrame:
        """A row for each class but the first; NaN for a column that earlier ones determine."""
        return pd.DataFrame(self.solution.coefficients, self._modelled, list(self.design.columns))

    def vcov(self) -> pd.DataFrame:
        """The coefficients' covariance, labelled ``class:column`` as in R."""
        return pd.DataFrame(self._covariance, self._names, self._names, copy=True)

    def coefficient_table(self) -> pd.DataFrame:
        """Estimate, SE, their ratio and its p-value."""
        estimates, errors = self.solution.coefficients.ravel(), np.sqrt(np.diag(self._covariance))
        return wald_tests(estimates, errors, self._names, np.inf)

    def confint(self, parm: Parm = None, level: float = 0.95) -> pd.DataFrame:
        """Wald intervals, estimate ± z × SE, for all columns or those named in ``parm``."""
        width = self.design.width
        starts = width * np.arange(len(self._modelled))[:, None]
        rows = starts + column_positions(parm, self.design.columns)
        table = self.coefficient_table().take(rows.ravel())
        margins = t_multiplier(proportion("level", level), np.inf) * table["Std. Error"]
        limits = np.column_stack([table["Estimate"] - margins, table["Estimate"] + margins])
        return interval_table(limits, table.index, level)

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """exp(b), the factor on the odds against the first class, with its Wald interval."""
        table = self.confint(level=level)
        table.insert(0, "Odds ratio", self.solution.coefficients.ravel())
        with np.errstate(over="ignore"):
            ratios = pd.DataFrame(np.exp(table))
        baseline = class_labels(self)[0]
        return Table.of(ratios, f"Odds ratios for {self.design.response}, against {baseline}")

    def deviance(self) -> float:
        """-2 Σ w log P(the row's class)."""
        return self.solution.deviance

    def log_lik(self) -> LogLikelihood:
        """The maximised log-likelihood."""
        return LogLikelihood.of(-self.deviance() / 2, self.edf)

    def fitted(self) -> pd.DataFrame:
        """Each class's probability in the rows used, as in R."""
        return self.frame.table(self.predict_probabilities(self.frame), list(self.classes or ()))

    def residuals(self) -> pd.DataFrame:  # type: ignore[override]
        """1 for the row's class and 0 for the others, minus each class's probability."""
        probabilities = self.fitted()
        return probabilities.rsub(np.eye(probabilities.shape[1])[self.observed(self.frame)])

    def anova(self, *others: "MultinomFit", type: int = 1, test: str = "Chisq") -> AnovaTable:
        """Likelihood ratio tests of the terms, or of this model against other, nested ones.

        Type 1 adds terms in order, and type 2 tests each after all that do not contain it.
        """
        if not all(isinstance(other, MultinomFit) for other in others):
            raise DataError("anova() compares a multinom only with other multinom fits.")
        matched("test", test, ["Chisq", "LRT"])
        if one_of("type", anova_type(type), [1] if others else [1, 2]) == 2:
            return likelihood_ratios.marginal_table(self)
        if others:
            return likelihood_ratios.comparison_table([self, *others])
        return likelihood_ratios.sequential_table(self)

    def drop1(self, scope: Scope = None, *, test: str | None = None, k: float = 2) -> AnovaTable:
        """The fit without each term in turn. ``test="Chisq"`` adds likelihood ratio tests."""
        return likelihood_ratios.deletions_table(self, scope, test, k)

    def tidy(self, *, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """A row for each coefficient in each class, with broom's columns."""
        table = self.coefficient_table()
        table.columns = pd.Index(["estimate", "std.error", "statistic", "p.value"])
        if flag("conf_int", conf_int):
            table[["conf.low", "conf.high"]] = self.confint(level=conf_level).to_numpy()
        table.index = pd.MultiIndex.from_product([self._modelled, list(self.design.columns)])
        return Table.of(table.reset_index(names=["y.level", "term"]))

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model."""
        figures = {
            "edf": self.edf,
            "null.deviance": self.null_deviance,
            "deviance": self.deviance(),
            "logLik": float(self.log_lik()),
            "AIC": self.aic(),
            "BIC": self.bic(),
            "training.error": training_error(self),
            "nobs": self.nobs(),
        }
        return one_row(figures)

    def describe(self) -> Description:
        return self._description(*multinom_overview(self), multinom_sections(self))

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        probabilities = self.solution.probabilities(frame.matrix)
        if frame is not self.frame:
            probabilities[~self.solution.basis.estimable(frame.matrix)] = np.nan
        return probabilities

    def _prediction(
        self, frame: ModelFrame, type: str | None = None, threshold: float | None = None
    ) -> pd.Series | pd.DataFrame:
        basis = self.solution.basis
        if frame is not self.frame and (n_lost := int((~basis.estimable(frame.matrix)).sum())):
            warn(
                f"There is no prediction for {count(n_lost, 'row')} that would need the aliased "
                f"{listing(self.design.columns[column] for column in basis.aliased)}."
            )
        return super()._prediction(frame, type, threshold)

    def _n_cases(self) -> float:
        """The total weight, as in R."""
        return float(self.frame.weights_or_ones.sum())

    def _chart_makers(self) -> Mapping[str | int, ChartMaker]:
        makers = prediction_makers(self)
        coefficients = partial(coefficient_charts, self)
        return {"effects": makers["effects"], **makers, "coefficients": coefficients}

    @cached_property
    def _covariance(self) -> Floats:
        return self.solution.covariance()

    @property
    def _modelled(self) -> pd.Index:
        return pd.Index(list(self.classes or ())[1:])

    @property
    def _names(self) -> list[str]:
        if len(self._modelled) == 1:
            return list(self.design.columns)
        labels = class_labels(self)[1:]
        return [f"{label}:{column}" for label in labels for column in self.design.columns]
