"""What generic code may ask of a mixed model."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from islr_py.arrays import Floats, Mask
from islr_py.formula.design import INTERCEPT
from islr_py.formula.frame import ModelFrame
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.estimates import Covariance
from islr_py.inference.mean_intervals import mean_limits
from islr_py.inference.random_terms import RandomTerm, VarianceComponent, random_terms
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.families import Family
from islr_py.numerics.least_squares import LeastSquares

_QUICK_EFFECTS = 300


class MixedModel(CoefficientModel):
    """The capability "mixed": g(E y) = Xb + Zu, plus any offset, where u is normal.

    ``fixed`` is b. ``solution`` knows which columns are aliased. ``components`` are in lme4's
    order, the term with most groups first. ``residual_sd`` is 1 for counts and proportions.
    ``criterion`` is -2 log L, or the REML criterion.
    """

    family: Family
    solution: LeastSquares
    fixed: Floats
    components: tuple[VarianceComponent, ...]
    residual_sd: float
    criterion: float
    converged: bool

    @property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def link_name(self) -> str:
        return self.family.link.name

    @property
    def stopped_short(self) -> bool:
        return not self.converged and not self.unbounded.any()

    @property
    def is_quick(self) -> bool:
        """Time grows with the cube of the number of crossed effects beside the largest factor's."""
        first, *rest = self.components
        beside = sum(part.modes.size for part in rest if part.group != first.group)
        return super().is_quick and beside <= _QUICK_EFFECTS

    @property
    def n_groups(self) -> dict[str, int]:
        """Each grouping factor's number of levels."""
        return {part.group: len(part.levels) for part in self.components}

    def term_of(self, component: VarianceComponent) -> RandomTerm:
        """The formula's term, which gives any frame's ``groups`` and ``matrix`` of effects."""
        return random_terms(self.design.terms)[component.position]

    def linear_predictor(
        self, frame: ModelFrame, components: Sequence[VarianceComponent] | None = None
    ) -> Floats:
        """Xb, any offset and these components' effects; by default, all that the frame can give.

        A new group has no effect. A row that would need an aliased coefficient is NaN.
        """
        predictor = frame.matrix @ np.nan_to_num(self.fixed) + frame.offset_or_zeros
        for part in self.components if components is None else components:
            term = self.term_of(part)
            if {*term.by, *term.effects.variables} <= {*frame.groups, *frame.effects}:
                at = part.positions(term.groups(frame))
                predictor += np.einsum("ij,ij->i", term.matrix(frame), part.modes[at]) * (at >= 0)
        if not self.is_training(frame):
            predictor[~self.solution.estimable(frame.matrix)] = np.nan
        return predictor

    def predict_at(self, frame: ModelFrame, coefficients: Floats) -> Floats:
        change = frame.matrix @ np.nan_to_num(coefficients - self.fixed)
        return self.family.link.mean(self.linear_predictor(frame) + change)[:, None]

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return self.family.link.mean(self.linear_predictor(frame))

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        second = self.predict_mean(frame)
        return np.column_stack([1 - second, second])

    def averaged_response(self, frame: ModelFrame, shares: Any) -> tuple[Floats, Floats]:
        predictor, link = self.linear_predictor(frame), self.family.link
        slopes = shares.multiply(link.derivative(predictor)).tocsr()
        return (shares @ link.mean(predictor))[:, None], np.asarray(slopes @ frame.matrix)

    def averaged_link(self, frame: ModelFrame, shares: Any) -> tuple[Floats, Floats]:
        """For the population: every random effect is 0."""
        rows = np.asarray(shares @ frame.matrix)
        return rows @ np.nan_to_num(self.fixed) + shares @ frame.offset_or_zeros, rows

    def expected_limits(
        self, frame: ModelFrame, level: float, vcov: Covariance
    ) -> tuple[Floats, Floats]:
        """Formed on the link's scale, so that they are possible means."""
        estimates, x = self.parameters(vcov), frame.matrix
        margin = t_multiplier(level, estimates.df_of(x)) * estimates.errors_of(x)
        lower, upper = mean_limits(self.family, self.linear_predictor(frame), margin)
        return lower[:, None], upper[:, None]

    def estimable(self, gradient: Floats) -> Mask:
        return self.solution.estimable(gradient)

    def pearson_residuals(self, components: Sequence[VarianceComponent] | None = None) -> Floats:
        """(y - μ) √(w / V(μ)): within groups, or with no ``components`` about the population."""
        mean = self.family.link.mean(self.linear_predictor(self.frame, components))
        precision = self.prior_weights / self.family.variance(mean)
        return np.asarray((self.observed(self.frame) - mean) * np.sqrt(precision))

    @cached_property
    def residual_quartiles(self) -> Floats:
        """Those of the Pearson residuals over σ, in the rows with some weight."""
        scaled = self.pearson_residuals()[self.prior_weights > 0] / self.residual_sd
        return np.asarray(np.quantile(scaled, np.linspace(0, 1, 5)))

    @property
    def prior_weights(self) -> Floats:
        """The user's weights, times any numbers of trials."""
        return self.frame.weights_or_ones

    def variance_parts(self) -> tuple[float, list[float], float]:
        """On the link's scale, the variance of Xb; each component's; and the rest.

        A component with a group for each row is overdispersion, and counts among the rest.
        """
        fixed = (self.frame.matrix @ np.nan_to_num(self.fixed))[self.frame.weights_or_ones > 0]
        between = self._between_groups()
        rest = self._residual_variance() + (sum(self._random_variances()) - sum(between))
        return float(fixed.var(ddof=1)), between, rest

    def variance_shares(self) -> tuple[float, dict[str, float], float]:
        """The same as shares of their sum, by grouping factor."""
        fixed, parts, rest = self.variance_parts()
        whole, between = fixed + sum(parts) + rest, dict[str, float]()
        for part, variance in zip(self.components, parts, strict=True):
            if len(part.levels) < len(self.frame):
                between[part.group] = between.get(part.group, 0) + variance / whole
        return fixed / whole, between, rest / whole

    def spreads(self, name: Callable[[str], str] = str) -> dict[str, float]:
        """The SDs and correlations in the order of ``confint``, labelled with each ``name``."""
        found: dict[str, float] = {}
        for part in self.components:
            effects = ["intercept" if k == INTERCEPT else name(k) for k in part.columns]
            by = name(part.group)
            found |= {f"SD of {k}, by {by}": sd for k, sd in zip(effects, part.sd, strict=True)}
            for i, j in combinations(range(len(effects)), 2):
                found[f"Correlation of {effects[i]} and {effects[j]}, by {by}"] = part.correlation[
                    i, j
                ]
        return found | ({} if self.family.is_discrete else {"Residual SD": self.residual_sd})

    def _between_groups(self) -> list[float]:
        parts = zip(self._random_variances(), self.components, strict=True)
        return [variance * (len(part.levels) < len(self.frame)) for variance, part in parts]

    def _random_variances(self) -> list[float]:
        """For each component, the mean of z'Σz over the rows."""
        used = self.frame.weights_or_ones > 0
        rooted = (self.term_of(part).matrix(self.frame) @ part.root for part in self.components)
        return [float(np.square(rows[used]).sum() / used.sum()) for rows in rooted]

    def _residual_variance(self) -> float:
        return self.residual_sd**2
