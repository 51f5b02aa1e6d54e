"""A Cox model as arrays, which the checks can refit with more columns or fewer rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.core.survival import clusters_of
from islr_py.models.coxph import newton
from islr_py.models.coxph.fit import CoxFit
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.numerics.partial_likelihood import CoxPoint, PartialLikelihood

_MOST_STEPS = 25


@dataclass(frozen=True, eq=False)
class WorkingCox:
    """``terms`` has each column's term, or "". With ``clusters``, its tests are robust."""

    likelihood: PartialLikelihood
    x: Floats
    terms: list[str]
    offset: Floats
    ties: str
    clusters: Ints | None

    @classmethod
    def of(cls, fit: CoxFit) -> "WorkingCox":
        """A column with an infinite estimate joins the offset, so that the rest can be judged."""
        frame, own = fit.frame, fit.solution
        x, finite = frame.predictor_matrix[:, own.kept], ~own.unbounded
        terms = [fit.design.terms.labels[k] for k in fit.design.assign[1:][own.kept][finite]]
        offset = frame.offset_or_zeros + x[:, ~finite] @ own.values[~finite]
        clusters = clusters_of(frame) if fit.has_robust_errors else None
        return cls(fit.likelihood_of(frame), x[:, finite], terms, offset, fit.ties, clusters)

    @cached_property
    def solution(self) -> newton.CoxSolution:
        """The estimates."""
        return newton.maximise(self.likelihood, self.x, self.offset, _MOST_STEPS)

    @cached_property
    def centred(self) -> Floats:
        """The columns that have estimates."""
        return newton.centred(self.likelihood, self.x[:, self.solution.kept])

    @cached_property
    def point(self) -> CoxPoint:
        """The likelihood at the estimates."""
        return self.likelihood.at(self.offset + self.centred @ self.solution.values)

    def plus(self, z: Floats, term: str = "", instead_of: str | None = None) -> "WorkingCox":
        """With further columns."""
        kept = [j for j, own in enumerate(self.terms) if own != instead_of]
        terms = [*(self.terms[j] for j in kept), *[term] * z.shape[1]]
        return replace(self, x=np.column_stack([self.x[:, kept], z]), terms=terms)

    def weighted(self, weights: Floats) -> "WorkingCox":
        """With other weights."""
        likelihood = PartialLikelihood.of(self.likelihood.observed, weights, self.ties)
        return replace(self, likelihood=likelihood)

    def without(self, rows: Ints) -> "WorkingCox":
        """With no weight on these rows."""
        weights = self.likelihood.weights.copy()
        weights[rows] = 0
        return self.weighted(weights) if len(rows) else self

    def gain_over(self, other: "WorkingCox") -> float:
        """The likelihood ratio statistic."""
        return max(2 * (self.solution.log_lik - other.solution.log_lik), 0)

    def score_test(self, z: Floats, g: Floats | None = None) -> tuple[float, Floats]:
        """The p-value for adding z g(t), and one Newton step towards its coefficients.

        ``g`` has a value for each event. The variance is that left after the model's own columns.
        """
        point, own, p = self.point, self.likelihood, self.centred.shape[1]
        g = np.ones(len(own.sets.events)) if g is None else g
        z = newton.centred(own, z)
        whole = point.information(z, g**2)
        mixed = point.information(np.column_stack([self.centred, z]), g)[:p, p:]
        shared, scales = self.solution.covariance @ mixed, np.sqrt(np.abs(np.diag(whole))) + 1e-150
        sizes, axes = np.linalg.eigh((whole - mixed.T @ shared) / np.outer(scales, scales))
        whitening = axes[:, sizes > 1e-8] / np.sqrt(sizes[sizes > 1e-8]) / scales[:, None]
        if not (df := whitening.shape[1]):
            return 1.0, np.zeros(z.shape[1])
        score = (g * own.weights[own.sets.events]) @ point.schoenfeld(z) @ whitening
        statistic = score @ score
        if self.clusters is not None:
            parts = (point.scores(z, g) - point.scores(self.centred) @ shared) @ whitening
            totals = np.array([np.bincount(self.clusters, own.weights * v) for v in parts.T])
            statistic = score @ newton.inverse_of(totals @ totals.T) @ score
        return float(chi_squared_upper(statistic, df)), whitening @ score
