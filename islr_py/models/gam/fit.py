"""Generalised additive models: a generalised linear model, plus a curve for each smooth term."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, one_of
from islr_py.arrays import Floats, Mask
from islr_py.core.vif import inflation_of
from islr_py.data.frames import Data
from islr_py.errors import DataError, count, listing, warn
from islr_py.formula.design import NumericCoding
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, Inputs, PerRow
from islr_py.inference.aliasing import refuse_too_wide
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.estimates import Covariance, Estimates
from islr_py.inference.family_outcome import family_outcome, problem_of, without_empty_trials
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.glm_residuals import GlmInfluence
from islr_py.inference.separation import separation_in
from islr_py.inference.submodels import Submodels
from islr_py.interface import Call, Training, training_frame
from islr_py.models.gam import smooth_terms
from islr_py.models.gam.anova import GamTests, comparison_table
from islr_py.models.gam.smooth_terms import SPECIALS, SmoothTerm
from islr_py.models.gam.summary import GamSummary
from islr_py.models.glm.fit import checked_control, family_fields
from islr_py.numerics.backfitting import Backfit
from islr_py.numerics.families import family_named
from islr_py.numerics.irls import EPSILON, Iterated, Problem, irls
from islr_py.numerics.least_squares import LeastSquares
from islr_py.numerics.local_scoring import Additive, is_perfect, local_scoring
from islr_py.numerics.separation import Separation
from islr_py.numerics.term_smoothers import LocalSmoother, Smoother, SplineSmoother
from islr_py.results.tables import AnovaTable

MOST_SHAPES = 3_000
_CERTAIN = 1e-12


class GamFit(GeneralisedModel):
    """An additive model. As in R, its coefficients include each smooth term's linear part."""

    smooths: Mapping[str, SmoothTerm]
    additive: Additive
    # The equations behind the curves. A saved ``additive`` lacks them, since they need the rows.
    backfit: Backfit

    _types_with_errors = ("link", "response", "terms")

    @property
    def title(self) -> str:
        return "Additive model" if self.is_least_squares else "Generalised additive model"

    @property
    def is_least_squares(self) -> bool:
        """Whether the family is gaussian, with the identity link."""
        return (self.family.name, self.family.link.name) == ("gaussian", "identity")

    @property
    def nl_df(self) -> pd.Series:
        """Each smooth term's degrees of freedom beyond its linear part."""
        return pd.Series(self.additive.df, list(self.smooths), dtype=float, copy=True)

    @property
    def df(self) -> pd.Series:
        """Each smooth term's degrees of freedom: its smoother's trace, less the constant."""
        return self.nl_df + [len(self.design.term_columns[label]) for label in self.smooths]

    @property
    def rank(self) -> float:  # type: ignore[override]
        """The whole model's degrees of freedom: its coefficients and its curves."""
        return self.solution.rank + (round(self.additive.df.sum(), 7) if self.smooths else 0)

    @property
    def is_quick(self) -> bool:
        work = len(self.frame) * (len(self.smooths) + 1) + len(self.backfit.gram) ** 2 / 4
        return super().is_quick and work * self.iter <= 300_000

    def confint(
        self,
        parm: str | Sequence[str] | None = None,
        level: float = 0.95,
        *,
        method: str | None = None,
        vcov: Covariance = None,
    ) -> pd.DataFrame:
        """Intervals estimate ± t × SE. Without smooth terms, those of ``lm`` or ``glm``."""
        if not self.smooths and (method or not self.is_least_squares):
            return super().confint(parm, level, method=method, vcov=vcov)
        one_of("method", method or "wald", ["wald"])
        table = CoefficientModel.confint(self, parm, level, vcov=vcov)
        table[self.unbounded[self._positions_of(parm)]] = np.nan
        return table

    @property
    def curves(self) -> Collection[str]:
        return self.smooths.keys()

    @property
    def profiles_intervals(self) -> bool:
        return not (self.smooths or self.is_least_squares)

    @cached_property
    def influence(self) -> GlmInfluence:
        if not self.smooths:
            return GlmInfluence(*self._influence_parts)
        points = self.smoothed_points(self.frame)
        parts: Any = (*self._influence_parts, self.additive, self.backfit, points)
        return GamInfluence(*parts)

    def _shown_residuals(self) -> Floats:
        return self.influence.residuals

    def submodels(self, frame: ModelFrame) -> Submodels:
        if self.smooths:
            raise DataError(
                "drop1(), add1() and step() need a model without s() or lo(). "
                "Use update(), then anova()."
            )
        if smooth_terms.has_smooth_terms(frame.design.terms):
            raise DataError("add1() cannot add s() or lo(). Use update(), then anova().")
        return super().submodels(frame)

    def summary(self, vcov: Covariance = None, *, level: float | None = None) -> GamSummary:
        """R's summary, with the coefficients and a line for each smooth term."""
        return GamSummary(self._tests(None), vcov, level, self.df, self.concurvity)

    def nested_table(self, fits: Sequence[Any], test: str | None) -> AnovaTable:
        """Analysis of deviance of nested lm, glm and gam fits."""
        return comparison_table(fits, test)

    def _sequential_table(self, test: str | None) -> AnovaTable:
        """With smooth terms, R's tests of the curves."""
        if not self.smooths:
            return super()._sequential_table(test)
        return self._tests(test).nonparametric_table()

    def _marginal_table(self, type: int, test: str | None) -> AnovaTable:
        if not self.smooths:
            return super()._marginal_table(type, test)
        one_of("type", type, [1, 2])
        return self._tests(test).marginal_table()

    def _tests(self, test: str | None) -> GamTests:
        if test is not None:
            raise DataError("test= is for comparing several fits.")
        return GamTests(self, self.smooths, self.additive)

    def concurvity(self) -> pd.Series:
        """The share of each fitted smooth term that the other terms could reproduce, 0 to 1."""
        return pd.Series(self._concurvity, list(self.smooths), copy=True)

    @cached_property
    def _concurvity(self) -> Floats:
        effects = {label: self.term_effect(self.frame, label) for label in self.smooths}
        return smooth_terms.concurvity(
            self.frame, self.iterated.working_weights, self.smooths, effects
        ).to_numpy()

    def vif(self) -> pd.DataFrame:
        """Variance inflation among the terms' linear parts. See also ``concurvity``."""
        columns, intercept = self.design.term_columns, self.design.terms.intercept
        return inflation_of(self.iterated.solution, columns, intercept)

    def smoothed_points(self, frame: ModelFrame) -> list[Floats]:
        """The values that each smooth term runs over."""
        return [term.points(frame) for term in self.smooths.values()]

    def linear_predictor(self, frame: ModelFrame) -> Floats:
        """Xb, plus the curves and any offset."""
        predictor = super().linear_predictor(frame)
        for j, points in enumerate(self.smoothed_points(frame)):
            predictor += self.additive.curve(j, points)
        return predictor

    def parameters(self, vcov: Covariance = None) -> Estimates:
        """With curves, coordinates that are 0 at the fit: only their covariance is of use."""
        if not self.smooths:
            return super().parameters(vcov)
        if self.estimates_under(vcov).method is not None:
            self._refuse_curves()
        covariance = self.dispersion * self.additive.covariance
        return Estimates(
            [""] * len(covariance), np.zeros(len(covariance)), covariance, self.test_df
        )

    def averaged_link(self, frame: ModelFrame, shares: Any) -> tuple[Floats, Floats]:
        if not self.smooths:
            return super().averaged_link(frame, shares)
        return shares @ self.linear_predictor(frame), self._averaged_rows(frame, shares)

    def estimable(self, gradient: Floats) -> Mask:
        return np.ones(len(gradient), bool) if self.smooths else super().estimable(gradient)

    def _averaged_rows(self, frame: ModelFrame, shares: Any) -> Floats:
        if not self.smooths:
            return super()._averaged_rows(frame, shares)
        return self.additive.averaged_rows(frame.matrix, self.smoothed_points(frame), shares)

    def term_effect(self, frame: ModelFrame, label: str) -> Floats:
        effect = super().term_effect(frame, label)
        if label in self.smooths:
            j = list(self.smooths).index(label)
            effect += self.additive.curve(j, self.smooths[label].points(frame))
        return effect

    def term_errors(
        self,
        frame: ModelFrame,
        label: str,
        with_constant: bool = False,
        other: Estimates | None = None,
    ) -> Floats:
        """The standard error of ``term_effect``, or of that plus the model's constant."""
        at = self.design.term_columns[label]
        x = np.tile(self._centre * with_constant, (len(frame), 1))
        x[:, at] += frame.matrix[:, at] - self._centre[at]
        if other is not None:
            return other.errors_of(x)
        j = list(self.smooths).index(label) if label in self.smooths else None
        points = self.smooths[label].points(frame) if label in self.smooths else None
        return np.sqrt(self.dispersion * self.additive.part_variances(x, j, points))

    def _smoothed_columns(self) -> list[str]:
        # ns, bs and poly are curves too.
        codings = self.design.codings
        bases = [name for name, at in self.design.term_columns.items() if len(at) > 1]
        curved = [name for name in bases if isinstance(codings.get(name), NumericCoding)]
        variables = self.design.terms.variables
        return self.design.sources_of(*(variables[label] for label in [*self.smooths, *curved]))

    def _intervals_of(self, type: str) -> list[str]:
        return ["none", "confidence", *["prediction"] * (self.is_least_squares and type != "terms")]

    def _with_errors(
        self, frame: ModelFrame, type: str, interval: str, t: float, other: Estimates | None
    ) -> pd.DataFrame:
        if type == "terms":
            fit = self._term_contributions(frame)
            errors = frame.table({k: self.term_errors(frame, str(k), other=other) for k in fit})
            errors = errors.mask(fit.isna().to_numpy())
            margin = t * errors.to_numpy()
            groups = {"fit": fit, "lwr": fit - margin, "upr": fit + margin, "se_fit": errors}
            return pd.concat(groups, axis=1)
        table = super()._with_errors(frame, type, interval, t, other)
        if interval != "prediction":
            return table
        if self._is_weighted:
            warn("The fit is weighted; this interval is for a weight of 1.")
        centre = table["fit"].to_numpy()
        margin = t * np.hypot(table["se_fit"].to_numpy(), self.sigma())
        return table.assign(lwr=centre - margin, upr=centre + margin)

    def _predictor_errors(self, frame: ModelFrame, other: Estimates | None = None) -> Floats:
        if other is not None:
            return super()._predictor_errors(frame, other)
        variances = self.additive.variances(frame.matrix, self.smoothed_points(frame))
        return np.sqrt(self.dispersion * variances)

    def _ratios(
        self, verb: str, link: str, level: float, method: str | None, vcov: Covariance
    ) -> pd.DataFrame:
        """No single ratio describes a smooth term, so those are left out."""
        curved = [column for name in self.smooths for column in self.design.term_columns[name]]
        table = super()._ratios(verb, link, level, method, vcov)
        return table.drop(index=table.index[curved])


@dataclass(frozen=True, eq=False)
class GamInfluence(GlmInfluence):
    """As for a glm, with the leverage of the whole additive fit."""

    additive: Additive
    backfit: Backfit
    points: list[Floats]

    @cached_property
    def leverage(self) -> Floats:
        """How far each row's fitted value follows its own working response."""
        own = self.additive.self_influence(self.backfit, self.frame.matrix, self.points)
        leverage = own[self.rows] * self.root_weights**2
        return np.where(leverage > 1 - 1e-9, 1.0, leverage)

    def whitened_rows(self) -> Floats:
        raise DataError(
            "Robust covariances, dfbetas and added-variable plots need a model without s() or "
            "lo(). Use ns(x, df) in their place."
        )


@known_keywords
def gam(
    formula: str,
    data: Data,
    family: str = "gaussian",
    *,
    link: str | None = None,
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    contrasts: Contrasts = None,
    epsilon: float = EPSILON,
    maxit: int = 100,
    env: Env = None,
) -> GamFit:
    """Fit an additive model, g(E y) = b₀ + f₁(x₁) + f₂(x₂) + ..., by local scoring.

    Parameters
    ----------
    formula : str
        An R formula, in which ``s(x, 4)`` is a smoothing spline with 4 degrees of freedom,
        ``s(x)`` is one whose smoothness is chosen by REML, and ``lo(x, span=0.5, degree=1)`` and
        ``lo(x, z)`` are local regressions.
    family, link, epsilon, maxit : optional
        As in ``glm``.
    data, subset, weights, offset, contrasts, env
        As in ``lm``.

    Returns
    -------
    GamFit
        ``.df`` and ``.nl_df`` are each smooth term's degrees of freedom, with and without its
        linear part. The summary has ``.smooth_terms``, and R's two tables as ``.parametric_anova``
        and ``.anova``.

    Notes
    -----
    The test in ``smooth_terms`` refers the residuals of the fit without the curve to their own mean
    and variance. A REML term's df depend on the response, so it is tested at 4 and 16 df, with
    Bonferroni's correction. REML chooses up to 41 df, and a fixed spline may have 200. The smooth
    terms may have 3,000 columns between them, which is about 50 splines.

    As in R, the span of ``lo(x)`` is a share of the distinct values. That of ``lo(x, z)`` is a
    share of the rows, and x and z are not rescaled. ``lo`` blends cubics between fitted points, and
    they can swing across the long tail of a skewed variable, so smooth its logarithm.

    Examples
    --------
    >>> from islr_py import deviance, load_data
    >>> fit = gam("wage ~ s(year, 4) + s(age, 5) + education", load_data("Wage"))
    >>> round(deviance(fit), -1)
    3689770.0
    """
    chosen, control = family_named(family, link), checked_control(epsilon, maxit)
    inputs = Inputs.of(formula, data, subset, weights, env, offset=offset, contrasts=contrasts)
    frame = training_frame(inputs, specials=SPECIALS, copies=3.2)
    smooths, outcome = smooth_terms.smooth_terms(frame), family_outcome(frame, chosen, "gam")
    frame = without_empty_trials(frame, outcome)
    refuse_too_wide(frame)
    smoothers = [term.smoother(frame, outcome.weights) for term in smooths.values()]
    _refuse_too_flexible(frame, smooths, smoothers)
    problem = problem_of(frame, outcome, chosen, control, frame.matrix)
    linear = irls(problem)
    refuse_too_wide(frame, linear.solution.rank)
    points = [term.points(frame) for term in smooths.values()]
    result, additive = local_scoring(problem, linear, smoothers, points)
    if smooths:
        _refuse_df(frame, smooths, result.solution.rank + float(additive.df.sum()))
    separation = separation_in(problem, linear)
    fields = family_fields(Training(inputs, frame), outcome, problem, result, separation)
    fields["notes"] += tuple(_curve_notes(problem, result, additive, smooths, separation))
    if smooths:
        fields["solution"] = additive.linear_part(cast(LeastSquares, result.solution))
    call = Call.of(gam, inputs, family=family, link=link, **control)
    return GamFit(call=call, **fields, smooths=smooths, additive=additive, backfit=additive.backfit)


def _refuse_too_flexible(
    frame: ModelFrame, smooths: Mapping[str, SmoothTerm], smoothers: list[Smoother]
) -> None:
    if (size := sum(smoother.size for smoother in smoothers)) > MOST_SHAPES:
        raise DataError(
            f"The smooth terms would need {size:,} columns; the limit is {MOST_SHAPES:,}. "
            "Use larger spans, or ns(x, df) for some splines."
        )
    if fixed := [term.df - 1 for term in smooths.values() if term.df is not None]:
        _refuse_df(frame, smooths, frame.design.width + sum(fixed))


def _refuse_df(frame: ModelFrame, smooths: Mapping[str, SmoothTerm], df: float) -> None:
    if df > frame.n_weighted - 0.5:
        raise DataError(
            f"With {listing(smooths)} the model has {df:.4g} degrees of freedom, but there are "
            f"only {count(frame.n_weighted, 'row')}. Use fewer terms, or smoother ones."
        )


def _curve_notes(
    problem: Problem,
    result: Iterated,
    additive: Additive,
    smooths: Mapping[str, SmoothTerm],
    separation: Separation | None,
) -> list[str]:
    notes = []
    for label, smoother, df in zip(smooths, additive.backfit.smoothers, additive.df, strict=True):
        if isinstance(smoother, SplineSmoother) and smoother.df is None and smoother.is_full(df):
            notes.append(
                f"REML gave {label} {df + 1:.1f} degrees of freedom, nearly all that it may, so "
                "the curve could be too smooth. Try a larger number as df=."
            )
        if isinstance(smoother, LocalSmoother) and smoother.is_deficient:
            notes.append(
                f"The span of {label} is too small, or its variables are collinear: some "
                "neighbourhoods cannot determine its polynomial, so the curve is arbitrary there."
            )
    if problem.family.estimates_dispersion and is_perfect(problem, result):
        notes.append("The response is fitted perfectly, so errors and tests only measure rounding.")
    is_at_an_end = problem.family.sides(problem.y) != 0
    is_certain = is_at_an_end & (np.abs(problem.y - result.mean) < _CERTAIN)
    is_certain &= problem.weights > 0 if separation is None else separation.overlap
    if smooths and is_certain.any():
        notes.append(
            f"The curves of {listing(smooths)} fit {count(int(is_certain.sum()), 'row')} with "
            "certainty, which is a form of separation. Their size and errors there mean little. "
            "Use fewer degrees of freedom."
        )
    return notes
