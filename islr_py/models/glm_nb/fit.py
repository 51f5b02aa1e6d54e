"""Negative binomial regression, with the shape θ estimated by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy
from scipy import special

from islr_py.arguments import known_keywords
from islr_py.arrays import Floats
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import Contrasts, Env, Inputs, PerRow
from islr_py.inference.aliasing import refuse_too_wide
from islr_py.inference.estimates import Covariance, LogLikelihood
from islr_py.inference.family_outcome import family_outcome, problem_of
from islr_py.inference.likelihood_ratios import likelihood_ratio_table
from islr_py.interface import Call, Training, training_frame
from islr_py.models.glm.fit import GlmFit, checked_control
from islr_py.models.glm.summary import GlmSummary
from islr_py.numerics.families import NegativeBinomial, family_named
from islr_py.numerics.irls import EPSILON, MAXIT, Iterated, Problem, irls
from islr_py.results.numbers import format_numbers
from islr_py.results.tables import AnovaTable

# At this many times the mean count, θ adds nothing visible to the Poisson variance.
_LARGEST_THETA = 1e5
_SMALLEST_THETA = 1e-8


@known_keywords
def glm_nb(
    formula: str,
    data: Data,
    *,
    link: str = "log",
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    contrasts: Contrasts = None,
    epsilon: float = EPSILON,
    maxit: int = MAXIT,
    env: Env = None,
) -> "NegativeBinomialFit":
    """Fit a negative binomial regression, for counts whose variance is μ + μ² / θ.

    Parameters
    ----------
    formula : str
        An R formula whose response is a count.
    link : {"log", "sqrt", "identity"}
    data, subset, weights, offset, contrasts, epsilon, maxit, env
        As in ``glm``.

    Returns
    -------
    NegativeBinomialFit
        A ``glm`` fit that also has ``.theta``, ``.se_theta`` and ``.twologlik``.

    Notes
    -----
    As in MASS, the standard errors, intervals and tests of terms hold θ fixed. Only
    ``anova(small, large)`` estimates it for each model.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = glm_nb("bikers ~ temp + workingday", load_data("Bikeshare"))
    >>> round(fit.theta, 3)
    1.022
    """
    poisson, control = family_named("poisson", link), checked_control(epsilon, maxit)
    inputs = Inputs.of(formula, data, subset, weights, env, offset=offset, contrasts=contrasts)
    frame = training_frame(inputs, copies=1.4)
    outcome = family_outcome(frame, poisson, "glm_nb")
    refuse_too_wide(frame)
    problem, result = _alternate(problem_of(frame, outcome, poisson, control))
    assert isinstance(problem.family, NegativeBinomial)
    if problem.family.theta == _theta_ceiling(problem):
        note = (
            f"{frame.design.response} varies no more than a Poisson count, so theta has no finite "
            'estimate and the fit is Poisson\'s. Use glm(..., family="poisson").'
        )
        outcome = replace(outcome, notes=(*outcome.notes, note))
    call = Call.of(glm_nb, inputs, link=link, **control)
    return NegativeBinomialFit.of(call, Training(inputs, frame), outcome, problem, result)


class NegativeBinomialFit(GlmFit):
    """The result of ``glm_nb``. As in MASS, errors and tests of the terms hold θ fixed."""

    family: NegativeBinomial

    @property
    def title(self) -> str:
        link = self.family.link.name
        return "Negative binomial regression" + ("" if link == "log" else f" ({link} link)")

    @property
    def theta(self) -> float:
        """The shape: the smaller it is, the more the counts vary."""
        return self.family.theta

    @cached_property
    def se_theta(self) -> float:
        """θ's standard error from its observed information; NaN if θ has no finite estimate."""
        y, mu, theta = self.outcome.y, self.iterated.mean, self.theta
        if theta == _theta_ceiling(self.problem):
            return np.nan
        curvature = special.polygamma(1, theta) - special.polygamma(1, theta + y)
        curvature -= (mu**2 + theta * y) / (theta * (theta + mu) ** 2)
        information = float(self.outcome.weights @ curvature)
        return information**-0.5 if information > 0 else np.nan

    @property
    def twologlik(self) -> float:
        """Twice the log-likelihood."""
        return 2 * self.log_lik()

    def summary(
        self, vcov: Covariance = None, *, level: float | None = None
    ) -> "NegativeBinomialSummary":
        """MASS's summary. ``vcov`` is, say, "HC1" or "~ firm"; ``level`` adds intervals."""
        return NegativeBinomialSummary(self, vcov, level)

    def log_lik(self) -> LogLikelihood:
        """The maximised log-likelihood. θ counts as a parameter."""
        return LogLikelihood.of(super().log_lik(), self.rank + 1)

    def nested_table(self, fits: Sequence[Any], test: str | None) -> AnovaTable:
        """Likelihood ratio tests, with each fit at its own θ."""
        return likelihood_ratio_table(
            fits,
            test,
            "Negative Binomial Models",
            lambda fit: {
                "theta": fit.theta,
                "Resid. df": fit.df_residual,
                "2 x log-lik.": fit.twologlik,
            },
            df_header="df",
        )

    def _require_alike(self, fits: Sequence[Any]) -> None:
        if not all(type(fit) is type(self) and fit.family.link == self.family.link for fit in fits):
            raise DataError("anova() compares glm_nb fits that share a link. Use compare().")

    def glance(self) -> pd.DataFrame:
        """One row of figures for the whole model, with broom's columns and ``theta``."""
        return super().glance().assign(theta=self.theta)


class NegativeBinomialSummary(GlmSummary):
    """The summary of a ``glm``, followed by θ."""

    def __init__(
        self, fit: NegativeBinomialFit, vcov: Covariance = None, level: float | None = None
    ) -> None:
        super().__init__(fit, vcov, level)
        self.theta, self.se_theta, self.twologlik = fit.theta, fit.se_theta, fit.twologlik

    def _blocks(self) -> list[str]:
        size = -1 if np.isnan(self.se_theta) else int(np.floor(np.log10(self.se_theta)))
        decimals = max(2 - size, 0)
        figures = (self.theta, decimals), (self.se_theta, decimals), (self.twologlik, 3)
        theta, error, likelihood = (
            format_numbers([round(value, places)], nsmall=decimals)[0] for value, places in figures
        )
        return [
            *super()._blocks(),
            f"\n              Theta:  {theta} \n          Std. Err.:  {error} ",
            f" 2 x log-likelihood:  {likelihood} ",
        ]


def _alternate(problem: Problem) -> tuple[Problem, Iterated]:
    """From the Poisson fit, maximise over θ and over the coefficients until neither moves."""
    result, theta = irls(problem), np.nan
    for _ in range(2 * problem.maxit):
        previous, theta = theta, _best_theta(problem, result.mean, theta)
        problem = replace(problem, family=NegativeBinomial.of(theta, problem.family.link))
        before, result = result.mean, irls(problem, result.predictor)
        # θ matters only through the share of the variance that it adds.
        change = abs(1 / theta - 1 / previous) / (1 / theta + 1 / problem.average)
        # θ settles first, since it hardly depends on the coefficients.
        moved = np.mean(np.abs(result.mean - before) / (before + problem.average))
        if change < problem.epsilon and moved < problem.epsilon:
            break
    # The stopping rule is on the deviance, which fixes a parameter only to about √ε.
    if change < problem.epsilon**0.5:
        return problem, result
    return problem, replace(result, converged=False, iterations=2 * problem.maxit)


def _theta_ceiling(problem: Problem) -> float:
    return _LARGEST_THETA * max(problem.average, 1)


def _best_theta(problem: Problem, mu: Floats, guess: float) -> float:
    """The root of θ's score at these means; the ceiling if the likelihood never turns down."""
    y, weights, ceiling = problem.y, problem.weights, _theta_ceiling(problem)
    positions, counts = pd.factorize(y)
    totals = np.bincount(positions, weights)

    def score(log_theta: float) -> float:
        theta = np.exp(log_theta)
        steps = totals @ (special.digamma(counts + theta) - special.digamma(theta))
        return float(steps + weights @ ((mu - y) / (mu + theta) - np.log1p(mu / theta)))

    low = high = 0.0 if np.isnan(guess) else float(np.log(guess))
    while score(high) >= 0:
        if high >= np.log(ceiling):
            return ceiling
        low, high = high, high + 1
    while score(low) < 0:
        if low <= np.log(_SMALLEST_THETA):
            return _SMALLEST_THETA
        low, high = low - 1, low
    return min(float(np.exp(scipy.optimize.brentq(score, low, high, xtol=1e-11))), ceiling)
