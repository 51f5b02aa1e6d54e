"""Residuals of a generalised linear model, and what each row does to it, in one-step form."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from islr_py.arrays import Floats
from islr_py.errors import DataError
from islr_py.inference.influence import Influence, Plotted, ratio
from islr_py.numerics.families import Binomial, NegativeBinomial, are_whole

if TYPE_CHECKING:
    from islr_py.models.glm.fit import GlmFit

_SMALLEST_TAIL = 1e-16
# Not R's stream: data simulated after set_seed() must not share their uniforms with the jitter.
_JITTER_SEED = 19_960_236


class GlmInfluence(Influence):
    """As for least squares, but with deviance and Pearson residuals where R uses each."""

    fit: "GlmFit"
    predictor_label = "Linear predictor"
    has_symmetric_errors = False

    @cached_property
    def standardised_pearson(self) -> Floats:
        """Pearson's e / √(φ (1 - h))."""
        errors = np.sqrt(self.fit.dispersion * self.remainder)
        return ratio(pearson_residuals(self.fit)[self.rows], errors)

    @cached_property
    def studentised(self) -> Floats:
        """Williams's (1987) ± √(d² + h e² / (1 - h)), over s₍ᵢ₎ unless binomial or Poisson."""
        pull = pearson_residuals(self.fit)[self.rows] ** 2 * self.leverage / self.remainder
        size = np.sign(self.residuals) * np.sqrt(self.residuals**2 + pull)
        family = self.fit.family
        is_scaled = family.estimates_dispersion or isinstance(family, NegativeBinomial)
        return ratio(size, self.deleted_sigma) if is_scaled else size

    @property
    def studentised_df(self) -> float:
        # As in car::outlierTest, which treats a glm.nb fit as it does an lm.
        return super().studentised_df if isinstance(self.fit.family, NegativeBinomial) else np.inf

    @cached_property
    def cooks_distance(self) -> Floats:
        """e² h / (p φ (1 - h)²), with Pearson's e."""
        return ratio(self.standardised_pearson**2 * self.leverage, self.fit.rank * self.remainder)

    @property
    def level_residuals(self) -> Plotted:
        if self.fit.classes is not None:
            return self.normal_residuals
        return Plotted("Pearson residual", pearson_residuals(self.fit)[self.rows])

    @cached_property
    def normal_residuals(self) -> Plotted:
        if has_quantile_residuals(self.fit):
            return Plotted("Quantile residual", quantile_residuals(self.fit)[self.rows])
        return Plotted("Standardised deviance residual", self.standardised)

    @property
    def cooks_residuals(self) -> Plotted:
        return Plotted("Standardised Pearson residual", self.standardised_pearson)


def deviance_residuals(fit: "GlmFit") -> Floats:
    """± √(w d(y, μ))."""
    y, mu = fit.outcome.y, fit.iterated.mean
    squares = np.maximum(fit.outcome.weights * fit.family.unit_deviance(y, mu), 0)
    return np.copysign(np.sqrt(squares), y - mu) if fit.df_residual else np.zeros(len(y))


def pearson_residuals(fit: "GlmFit") -> Floats:
    """(y - μ) √(w / V(μ))."""
    mu = fit.iterated.mean
    return (fit.outcome.y - mu) * np.sqrt(fit.outcome.weights / fit.family.variance(mu))


def has_quantile_residuals(fit: "GlmFit") -> bool:
    """Whether the fit gives each response a distribution. Two classes always have one."""
    family = fit.family
    if fit.classes is not None or not family.is_discrete:
        return True
    return not family.is_quasi and all(are_whole(values, 1e-3) for values in _counts(fit))


def quantile_residuals(fit: "GlmFit") -> Floats:
    """Φ⁻¹(F(y)), with F drawn uniformly within a count's jump (Dunn and Smyth, 1996).

    Under a correct model they are standard normal. The draws are the same at every call.
    """
    if not has_quantile_residuals(fit):
        raise DataError(
            'Quantile residuals need whole counts and a family that is not quasi. Use "pearson".'
        )
    family, mu, weights = fit.family, fit.iterated.mean, fit.outcome.weights
    with np.errstate(divide="ignore", invalid="ignore"):
        if family.is_discrete:
            y, trials = np.round(_counts(fit))
            below = np.where(y > 0, family.cdf(y - 1, mu, trials, 1.0), 0.0)
            jitter = np.random.default_rng(_JITTER_SEED).random(len(y))
            share = below + jitter * (family.cdf(y, mu, trials, 1.0) - below)
        else:
            share = family.cdf(fit.outcome.y, mu, weights, np.float64(fit.dispersion))
    scores = special.ndtri(np.clip(share, _SMALLEST_TAIL, 1 - _SMALLEST_TAIL))
    return np.where(weights > 0, scores, np.nan)


def _counts(fit: "GlmFit") -> tuple[Floats, Floats]:
    """Each row's count, and its number of trials."""
    outcome = fit.outcome
    if not isinstance(fit.family, Binomial) or fit.classes is not None:
        return outcome.y, np.ones(len(outcome.y))
    trials = outcome.weights if outcome.trials is None else outcome.trials
    return outcome.y * trials, trials


RESIDUALS: dict[str, Callable[["GlmFit"], Floats]] = {
    "deviance": deviance_residuals,
    "pearson": pearson_residuals,
    "working": lambda fit: fit.working_residuals,
    "response": lambda fit: fit.outcome.y - fit.iterated.mean,
    "quantile": quantile_residuals,
}
