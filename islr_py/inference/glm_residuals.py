"""Residuals of a generalised linear model, and what each row does to it, in one-step form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from islr_py.arrays import Floats, ratio
from islr_py.errors import DataError
from islr_py.inference.family_outcome import Outcome
from islr_py.inference.influence import Influence, Plotted
from islr_py.numerics.families import Binomial, Family, NegativeBinomial, are_whole

_SMALLEST_TAIL = 1e-16
# Not R's stream: data simulated after set_seed() must not share their uniforms with the jitter.
_JITTER_SEED = 19_960_236


@dataclass(frozen=True, eq=False)
class FamilyResiduals:
    """Each kind of residual, for every row used. Without df, the fit is exact."""

    family: Family
    outcome: Outcome
    mean: Floats
    dispersion: float
    has_df: bool

    @cached_property
    def deviance(self) -> Floats:
        """± √(w d(y, μ))."""
        y, mu = self.outcome.y, self.mean
        squares = np.maximum(self.outcome.weights * self.family.unit_deviance(y, mu), 0)
        return np.copysign(np.sqrt(squares), y - mu) if self.has_df else np.zeros(len(y))

    @cached_property
    def pearson(self) -> Floats:
        """(y - μ) √(w / V(μ))."""
        mu = self.mean
        return (self.outcome.y - mu) * np.sqrt(self.outcome.weights / self.family.variance(mu))

    @cached_property
    def has_quantile(self) -> bool:
        """Whether the fit gives each response a distribution. Two classes always have one."""
        family = self.family
        if self.outcome.classes is not None or not family.is_discrete:
            return True
        return not family.is_quasi and all(are_whole(values, 1e-3) for values in self._counts)

    @cached_property
    def quantile(self) -> Floats:
        """Φ⁻¹(F(y)), with F drawn uniformly within a count's jump (Dunn and Smyth, 1996).

        Under a correct model they are standard normal. The draws are the same at every call.
        """
        if not self.has_quantile:
            raise DataError(
                "Quantile residuals need whole counts and a family that is not quasi. "
                'Use "pearson".'
            )
        family, mu, weights = self.family, self.mean, self.outcome.weights
        with np.errstate(divide="ignore", invalid="ignore"):
            if family.is_discrete:
                y, trials = np.round(self._counts)
                below = np.where(y > 0, family.cdf(y - 1, mu, trials, 1.0), 0.0)
                jitter = np.random.default_rng(_JITTER_SEED).random(len(y))
                share = below + jitter * (family.cdf(y, mu, trials, 1.0) - below)
            else:
                share = family.cdf(self.outcome.y, mu, weights, np.float64(self.dispersion))
        scores = special.ndtri(np.clip(share, _SMALLEST_TAIL, 1 - _SMALLEST_TAIL))
        return np.where(weights > 0, scores, np.nan)

    @cached_property
    def _counts(self) -> tuple[Floats, Floats]:
        """Each row's count, and its number of trials."""
        outcome = self.outcome
        if not isinstance(self.family, Binomial) or self.outcome.classes is not None:
            return outcome.y, np.ones(len(outcome.y))
        trials = outcome.weights if outcome.trials is None else outcome.trials
        return outcome.y * trials, trials


@dataclass(frozen=True, eq=False)
class GlmInfluence(Influence):
    """As for least squares, but with deviance and Pearson residuals where R uses each."""

    kinds: FamilyResiduals
    predictor_label = "Linear predictor"
    has_symmetric_errors = False

    @cached_property
    def standardised_pearson(self) -> Floats:
        """Pearson's e / √(φ (1 - h))."""
        errors = np.sqrt(self.dispersion * self.remainder)
        return ratio(self.kinds.pearson[self.rows], errors)

    @cached_property
    def studentised(self) -> Floats:
        """Williams's (1987) ± √(d² + h e² / (1 - h)), over s₍ᵢ₎ unless binomial or Poisson."""
        pull = self.kinds.pearson[self.rows] ** 2 * self.leverage / self.remainder
        size = np.sign(self.residuals) * np.sqrt(self.residuals**2 + pull)
        family = self.kinds.family
        is_scaled = family.estimates_dispersion or isinstance(family, NegativeBinomial)
        return ratio(size, self.deleted_sigma) if is_scaled else size

    @property
    def studentised_df(self) -> float:
        # As in car::outlierTest, which treats a glm.nb fit as it does an lm.
        return super().studentised_df if isinstance(self.kinds.family, NegativeBinomial) else np.inf

    @cached_property
    def cooks_distance(self) -> Floats:
        """e² h / (p φ (1 - h)²), with Pearson's e."""
        return ratio(self.standardised_pearson**2 * self.leverage, self.rank * self.remainder)

    @property
    def level_residuals(self) -> Plotted:
        if self.kinds.outcome.classes is not None:
            return self.normal_residuals
        return Plotted("Pearson residual", self.kinds.pearson[self.rows])

    @cached_property
    def normal_residuals(self) -> Plotted:
        if self.kinds.has_quantile:
            return Plotted("Quantile residual", self.kinds.quantile[self.rows])
        return Plotted("Standardised deviance residual", self.standardised)

    @property
    def cooks_residuals(self) -> Plotted:
        return Plotted("Standardised Pearson residual", self.standardised_pearson)
