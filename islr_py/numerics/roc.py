"""How well scores rank two groups: the ROC curve, its area, and DeLong's variance.

All three come from the weight of each group at each distinct score, so one sort is enough.
"""

from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class Ranking:
    """The distinct scores in rising order, and the weight of each group at each.

    ``sizes`` are the numbers of negative and positive cases. Whole weights count as repeated
    rows; other weights give Kish's effective size, (Σ w)² / Σ w².
    """

    scores: Floats
    negatives: Floats
    positives: Floats
    sizes: tuple[float, float]

    @classmethod
    def of(cls, scores: Floats, is_positive: Mask, weights: Floats) -> "Ranking":
        """Tally the rows. Both groups must have some weight."""
        distinct, places = np.unique(scores, return_inverse=True)
        groups = weights * ~is_positive, weights * is_positive
        are_counts = not (weights % 1).any()
        sizes = [float(w.sum() if are_counts else w.sum() ** 2 / (w @ w)) for w in groups]
        negatives, positives = (np.bincount(places, w).astype(np.float64) for w in groups)
        return cls(distinct, negatives, positives, (sizes[0], sizes[1]))

    @property
    def thresholds(self) -> Floats:
        """-∞, the midpoints between neighbouring scores, and ∞."""
        lower, upper = self.scores[:-1], self.scores[1:]
        middle = lower / 2 + upper / 2
        # Between adjacent floats the midpoint can round up, and the upper score must exceed it.
        return np.concatenate([[-np.inf], np.where(middle < upper, middle, lower), [np.inf]])

    @property
    def specificity(self) -> Floats:
        """The share of negatives at or below each threshold."""
        return _running_share(self.negatives)

    @property
    def sensitivity(self) -> Floats:
        """The share of positives above each threshold."""
        return _running_share(self.positives[::-1])[::-1]

    @property
    def area(self) -> float:
        """P(a positive outscores a negative) + P(they tie) / 2."""
        return float(np.average(_midpoints(self.specificity), weights=self.positives))

    @property
    def shares(self) -> tuple[Floats, Floats]:
        """At each score, the share of its pairs that a negative, and a positive, has in order."""
        return _midpoints(self.sensitivity), _midpoints(self.specificity)

    @property
    def area_variance(self) -> float:
        """S₁₀ / m + S₀₁ / n, from the variance of each case's share of rivals outranked."""
        if min(self.sizes) <= 1:
            return np.nan
        groups = zip(self.shares, (self.negatives, self.positives), self.sizes, strict=True)
        area = self.area
        return float(sum(np.average((s - area) ** 2, weights=w) / (n - 1) for s, w, n in groups))


def _running_share(weights: Floats) -> Floats:
    totals = np.append(0.0, np.cumsum(weights))
    return np.asarray(totals / totals[-1])


def _midpoints(values: Floats) -> Floats:
    return (values[:-1] + values[1:]) / 2
