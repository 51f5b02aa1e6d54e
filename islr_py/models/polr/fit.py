"""Ordinal regression: proportional odds, or an ordered probit."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import one_of, proportion, whole_number
from islr_py.arrays import Floats, Ints, Mask
from islr_py.core.predictions import Predictions
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, count, listing, warn
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, PerRow
from islr_py.inference.aliasing import dependence_notes, refuse_too_wide
from islr_py.inference.class_model import ClassModel, refuse_weightless
from islr_py.inference.estimates import Covariance, Parm, column_positions, interval_table, over_all
from islr_py.inference.likelihood_ratios import likelihood_ratio_table
from islr_py.inference.profile_intervals import crossing
from islr_py.interface import (
    CoefficientModel,
    Estimates,
    LikelihoodSubmodels,
    OrdinalResponse,
    Training,
    known_keywords,
)
from islr_py.models.polr import likelihood
from islr_py.models.polr.summary import PolrSummary
from islr_py.numerics.distributions import t_multiplier
from islr_py.results.tables import AnovaTable

_MOST_CLASSES = 200
_METHODS = {"logistic": "logistic", "logit": "logistic", "probit": "probit"}


@known_keywords
def polr(
    formula: str,
    data: Data,
    *,
    method: str = "logistic",
    subset: PerRow = None,
    weights: PerRow = None,
    contrasts: Contrasts = None,
    maxit: int = 100,
    env: Env = None,
) -> "PolrFit":
    """Fit an ordinal regression, P(y ≤ class k) = F(ζₖ - x'b), as ``MASS::polr`` does.

    A positive coefficient goes with higher classes.

    Parameters
    ----------
    formula : str
        An R formula whose response is an ordered factor with three or more levels.
    method : {"logistic", "probit"}
        The distribution F. With the logistic, exp(b) is an odds ratio at every threshold.
    weights : str, array or Series, optional
        The number of cases that each row stands for.
    data, subset, contrasts, env
        As for :func:`lm`.
    maxit : int
        The most Newton steps to take.

    Returns
    -------
    PolrFit
        ``coef`` gives the slopes and ``.zeta`` the thresholds. ``vcov`` and ``tidy`` have both.

    Notes
    -----
    There may be 200 classes. ``check`` cannot test the proportional odds if the lowest or the
    highest class has fewer than 10 cases.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = polr("ordered(education) ~ age + jobclass", load_data("Wage"))
    >>> round(float(fit.coef()["jobclass2. Information"]), 2)
    1.11
    """
    training = Training.of(formula, data, subset, weights, env, contrasts=contrasts, copies=7.7)
    frame, method = training.frame, _METHODS[one_of("method", method, _METHODS)]
    classes = _ordered_classes(frame)
    refuse_too_wide(frame)
    solution = _solved(frame, classes.codes, method, whole_number("maxit", maxit))
    notes = dependence_notes(solution.basis, frame.design.columns)
    if solution.is_separated:
        notes.append(
            f"Separation: the predictors put some rows in their class of {frame.design.response} "
            "with certainty. Some coefficients have no finite estimate, so those shown, and their "
            "standard errors, mean nothing. Likelihood ratio tests from anova(fit, type=2) are "
            "still a guide. Merge rare levels, or drop what separates."
        )
    elif not solution.converged:
        notes.append(f"The fit did not converge in {count(maxit, 'iteration')}. Raise maxit=.")
    if (n := float(frame.weights_or_ones.sum())) < min(len(solution.values), frame.n_weighted):
        notes.append(
            f"The weights count cases, and add up to only {n:.3g}, so the standard errors are too "
            "large. If they are shares, rescale them to add up to the number of cases."
        )
    response = OrdinalResponse(frame.design.response, classes.levels)
    return PolrFit(
        **training.fields(polr, {"method": method, "maxit": maxit}, response, notes),
        method=method,
        n=n,
        is_regular=solution.converged and not solution.is_separated,
        solution=solution,
    )


def _ordered_classes(frame: ModelFrame) -> Factor:
    classes, label = frame.response, frame.design.response
    if not isinstance(classes, Factor):
        raise DataError(f"polr() needs ordered classes, but {label} is not. Use ordered({label}).")
    if not classes.ordered:
        raise DataError(
            f"polr() needs an ordered response, but the classes of {label} have no order: "
            f"{listing(classes.labels)}. Give it from lowest to highest, as in ordered({label}, "
            'levels = c("low", "middle", "high")). If they have none, use multinom().'
        )
    if not 3 <= (k := len(classes.levels)) <= _MOST_CLASSES:
        other = 'glm(..., family="binomial")' if k < 3 else "lm()"
        raise DataError(
            f"polr() takes 3 to {_MOST_CLASSES} classes, but {label} has {k:,}. Use {other}."
        )
    refuse_weightless(frame, classes)
    if not frame.design.terms.intercept:
        raise DataError("The thresholds of polr() are its intercepts. Remove the - 1 or + 0.")
    return classes


def _solved(
    frame: ModelFrame,
    codes: Ints,
    method: str,
    maxit: int,
    columns: Ints | slice = slice(None),
    held: Floats | float = 0.0,
) -> likelihood.CumulativeLink:
    offset = held + frame.offset_or_zeros
    x = frame.matrix[:, columns]
    return likelihood.fit_cumulative_link(x, codes, frame.weights_or_ones, offset, method, maxit)


class PolrFit(ClassModel):
    """The result of ``polr``."""

    method: str
    solution: likelihood.CumulativeLink

    @property
    def title(self) -> str:
        return f"Ordered {self.method} regression"

    @cached_property
    def estimates(self) -> Estimates:
        """The slopes, and then the thresholds."""
        labels, width = self.response.class_labels, self.design.width
        names = [*self.design.columns[1:], *map("{}|{}".format, labels, labels[1:])]
        kept = np.r_[self.solution.basis.kept[1:] - 1, width - 1 : len(names)]
        values = np.full(len(names), np.nan)
        values[kept] = self.solution.values
        covariance = over_all(self.solution.covariance, kept, len(names))
        columns = np.r_[1:width, [-1] * (len(labels) - 1)]
        return Estimates(names, values, covariance, columns=columns)

    @property
    def link_name(self) -> str:
        return "logit" if self.method == "logistic" else self.method

    @property
    def unbounded(self) -> Mask:
        columns = super().unbounded
        columns[self.estimates.kept] = self.solution.undetermined
        return columns

    @property
    def null_deviance(self) -> float:
        """The deviance with only the thresholds and any offset."""
        return self._refit(self.frame, np.array([0])).deviance

    @property
    def zeta(self) -> pd.Series:
        """The thresholds between neighbouring classes."""
        return pd.Series(super().coef().iloc[self.design.width - 1 :])

    @property
    def lp(self) -> pd.Series:
        """x'b, plus any offset, for the rows used."""
        return self.frame.series(self.linear_predictor(self.frame))

    def nobs(self) -> int:
        """The number of cases, as in R."""
        return round(self.n)

    def coef(self) -> pd.Series:
        """The slopes; NaN for a column that earlier ones determine. ``zeta`` has the thresholds."""
        return pd.Series(super().coef().iloc[: self.design.width - 1])

    def summary(self, vcov: Covariance = None, *, level: float | None = None) -> PolrSummary:
        """MASS's summary. ``vcov`` is, say, "HC1" or "~ firm"; ``level`` adds intervals."""
        return PolrSummary(self, vcov, level)

    def confint(
        self,
        parm: Parm = None,
        level: float = 0.95,
        *,
        method: str | None = None,
        vcov: Covariance = None,
    ) -> pd.DataFrame:
        """Profile-likelihood intervals for the slopes; with ``method="wald"``, b ± z × SE."""
        positions = self._positions_of(parm)
        if not self._asks_for_profile(method, vcov):
            return super().confint(parm, level, vcov=vcov)
        z = t_multiplier(proportion("level", level), np.inf)
        limits = [self._limit(j, sign, z) for j in positions for sign in (-1, 1)]
        return interval_table(np.reshape(limits, (-1, 2)), self.coef().index[positions], level)

    def odds_ratios(
        self, level: float = 0.95, *, method: str | None = None, vcov: Covariance = None
    ) -> pd.DataFrame:
        """exp(b): the factor on the odds of a higher class, with the limits of ``confint``."""
        if self.method != "logistic":
            raise self.not_applicable("odds_ratios", 'it needs method="logistic"')
        chosen = self.estimates_under(vcov)
        table = self.confint(level=level, method=method, vcov=None if vcov is None else chosen)
        return self._odds_ratios(table, chosen, f"Odds ratios for a higher {self.design.response}")

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model, with broom's columns."""
        criteria = {"logLik": float(self.log_lik()), "AIC": self.aic(), "BIC": self.bic()}
        sizes = {"df.residual": self.df_residual, "nobs": self.nobs()}
        return one_row({"edf": self.edf, **criteria, "deviance": self.deviance(), **sizes})

    def linear_predictor(self, frame: ModelFrame, coefficients: Floats | None = None) -> Floats:
        """x'b plus any offset; NaN for a new row that would need an aliased coefficient."""
        values = self.estimates.values if coefficients is None else coefficients
        predictor = frame.predictor_matrix @ np.nan_to_num(values[: self.design.width - 1])
        if not self.is_training(frame):
            predictor[~self.solution.basis.estimable(frame.matrix)] = np.nan
        return predictor if frame.offset is None else predictor + frame.offset

    def predict_at(self, frame: ModelFrame, coefficients: Floats) -> Floats:
        thresholds = coefficients[self.design.width - 1 :]
        predictor = self.linear_predictor(frame, coefficients)
        return likelihood.class_probabilities(self.method, thresholds, predictor)

    def averaged_link(self, frame: ModelFrame, shares: Any) -> tuple[Floats, Floats]:
        """The latent score x'b, measured from the thresholds' mean, as emmeans measures it."""
        k, totals = len(self.zeta), shares @ np.ones((len(frame), 1))
        gradient = np.hstack([shares @ frame.predictor_matrix, np.tile(-totals / k, k)])
        offset = 0 if frame.offset is None else shares @ frame.offset
        return gradient @ np.nan_to_num(self.estimates.values) + offset, gradient

    def estimable(self, gradient: Floats) -> Mask:
        slopes, thresholds = np.hsplit(gradient, [self.design.width - 1])
        return self.solution.basis.estimable(np.column_stack([-thresholds.sum(axis=1), slopes]))

    def case_scores(self) -> Floats:
        frame, thresholds = self.frame, self.zeta.to_numpy()
        x, eta = frame.predictor_matrix, self.linear_predictor(frame)
        return likelihood.case_scores(self.method, x, self.observed(frame), thresholds, eta)

    def baseline(self, rows: Predictions, offset: Floats | None) -> Predictions:
        if offset is None:
            return super().baseline(rows, offset)
        thresholds = self._refit(self.frame, np.arange(1)).values
        return rows.by_probability(likelihood.class_probabilities(self.method, thresholds, offset))

    @property
    def profiles_intervals(self) -> bool:
        return True

    def submodels(self, frame: ModelFrame) -> LikelihoodSubmodels:
        size = float(frame.weights_or_ones.sum())
        return LikelihoodSubmodels(frame, self._refitted, size, shows_deviance=False)

    def nested_table(self, fits: Sequence[CoefficientModel], test: str | None) -> AnovaTable:
        return likelihood_ratio_table(
            fits,
            test,
            "ordinal regression models",
            lambda fit: {"Resid. df": fit.df_residual, "Resid. Dev": fit.deviance()},
        )

    def _require_alike(self, fits: Sequence[CoefficientModel]) -> None:
        if len({fit.title for fit in fits}) > 1:
            raise DataError("anova() compares polr fits that share a method. Use compare().")

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        is_slope = np.arange(len(table)) < self.design.width - 1
        return table.assign(**{"coef.type": np.where(is_slope, "coefficient", "scale")})

    def _positions_of(self, parm: Parm) -> Ints:
        return column_positions(parm, self.design.columns[1:])

    def _refit(
        self, frame: ModelFrame, columns: Ints, held: Floats | float = 0
    ) -> likelihood.CumulativeLink:
        maxit = self.call.options["maxit"]
        return _solved(frame, self.observed(frame), self.method, maxit, columns, held)

    def _refitted(self, frame: ModelFrame, columns: Ints) -> tuple[float, float]:
        solution = self._refit(frame, columns)
        if not (solution.converged or solution.is_separated):
            warn("A model in this table did not converge, so its test is unreliable. Raise maxit=.")
        return len(solution.values), solution.deviance

    def _limit(self, j: int, sign: int, z: float) -> float:
        """Where √(deviance - its least) reaches z, with slope j held below or above its best."""
        estimate, first = self.estimates.values[j], z * self.estimates.standard_errors[j]
        if np.isnan(estimate) or not self.is_regular:
            return np.nan
        root = partial(self._signed_root, j + 1, estimate, sign)
        return float(estimate + sign * crossing(root, z, first, 1e-6 * first))

    def _signed_root(self, j: int, estimate: float, sign: int, gap: float) -> tuple[float, float]:
        column, others = self.frame.matrix[:, j], np.setdiff1d(self.solution.basis.kept, j)
        refit = self._refit(self.frame, others, (estimate + sign * gap) * column)
        root = float(np.sqrt(max(refit.deviance - self.deviance(), 0)))
        return root, -sign * float(column @ refit.scores) / root if root else np.nan
