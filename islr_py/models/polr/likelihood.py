"""Maximum likelihood for a cumulative link, P(y ≤ k) = F(ζₖ - x'b), by Newton's method."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from islr_py.arrays import Floats, Ints, Mask
from islr_py.numerics.least_squares import LeastSquares, least_squares
from islr_py.numerics.separation import find_separation
from islr_py.numerics.threads import one_blas_thread

# Beyond this, either distribution's density is 0 in double precision.
_FAR = 1e4
_SETTLED_STEP = 1e-7
_MOST_HALVINGS = 40


class Latent(NamedTuple):
    """A symmetric distribution: F, its inverse, its density f, and f′ / f."""

    cdf: Callable[[Floats], Floats]
    quantile: Callable[[Floats], Floats]
    density: Callable[[Floats], Floats]
    log_slope: Callable[[Floats], Floats]


LATENTS = {
    "logistic": Latent(
        special.expit,
        special.logit,
        lambda z: special.expit(z) * special.expit(-z),
        lambda z: -np.tanh(z / 2),
    ),
    "probit": Latent(
        special.ndtr,
        special.ndtri,
        lambda z: np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi),
        np.negative,
    ),
}


@dataclass(frozen=True, eq=False)
class CumulativeLink:
    """``values`` are the slopes of the columns that ``basis`` kept, and then the thresholds.

    ``scores`` has each row's derivative of log L by its own x'b.
    """

    basis: LeastSquares
    values: Floats
    covariance: Floats
    deviance: float
    scores: Floats
    converged: bool
    is_separated: bool
    undetermined: Mask


def class_probabilities(method: str, thresholds: Floats, predictor: Floats) -> Floats:
    """F(ζₖ - η) - F(ζₖ₋₁ - η), with a column for each class."""
    cuts = _cuts(thresholds, predictor)
    return _between(LATENTS[method], cuts[:, :-1], cuts[:, 1:])


def case_scores(method: str, x: Floats, codes: Ints, thresholds: Floats, eta: Floats) -> Floats:
    """For one case of each row, the derivatives of its log-likelihood by b and then by ζ."""
    latent, rows, picks = LATENTS[method], np.arange(len(x)), np.eye(len(thresholds) + 2)[:, 1:-1]
    low, high = (_cuts(thresholds, eta)[rows, codes + k] for k in (0, 1))
    chance = np.maximum(_between(latent, low, high), 1e-300)
    down, up = (latent.density(end)[:, None] / chance[:, None] for end in (low, high))
    return np.hstack([x * (down - up), picks[codes + 1] * up - picks[codes] * down])


def _cuts(thresholds: Floats, predictor: Floats) -> Floats:
    ends = ((0, 0), (-np.inf, np.inf))
    return np.pad(thresholds - predictor[:, None], ((0, 0), (1, 1)), constant_values=ends)


@one_blas_thread()
def fit_cumulative_link(
    x: Floats, codes: Ints, weights: Floats, offset: Floats, method: str, maxit: int
) -> CumulativeLink:
    """Minimise -2 Σ w log P(the row's class). X's first column is the intercept."""
    latent, used = LATENTS[method], weights > 0
    basis = least_squares(x, np.zeros(len(x)), weights, intercept=True)
    # Orthonormal columns keep the steps exact, whatever the predictors' units.
    z, w = basis.whitened(x)[used, 1:], weights[used]
    p, picks = z.shape[1], np.eye(codes.max() + 2)[:, 1:-1]
    upper, lower = (np.hstack([-z, picks[codes[used] + k]]) for k in (1, 0))
    is_top, is_bottom = codes[used] == codes.max(), codes[used] == 0

    def assess(theta: Floats) -> tuple[float, Floats, Floats, Floats]:
        high = np.where(is_top, _FAR, upper @ theta - offset[used])
        low = np.where(is_bottom, -_FAR, lower @ theta - offset[used])
        chance = _between(latent, low, high)
        return -2 * float(w @ np.log(chance)) if chance.min() > 0 else np.inf, low, high, chance

    theta = _start(latent, z, codes[used], w, offset[used])
    deviance, low, high, chance = assess(theta)
    for _ in range(maxit + 1):
        up, down = (latent.density(end) / np.maximum(chance, 1e-300) for end in (high, low))
        scores = upper * up[:, None] - lower * down[:, None]
        information = (scores.T * w) @ scores
        information -= (upper.T * (w * up * latent.log_slope(high))) @ upper
        information += (lower.T * (w * down * latent.log_slope(low))) @ lower
        step = np.linalg.lstsq(information, w @ scores, rcond=None)[0]
        converged = bool(w @ scores @ step <= 1e-16 * (deviance + w.sum()))
        if converged:
            break
        for halvings in range(_MOST_HALVINGS):
            trial = theta + step / 2**halvings
            if (outcome := assess(trial))[0] <= deviance * (1 + 1e-14):
                theta, (deviance, low, high, chance) = trial, outcome
                break
    is_separated, undetermined = False, np.zeros(len(theta), dtype=bool)
    if not converged or np.abs(upper @ step).max() > _SETTLED_STEP or chance.max() > 1 - 1e-10:
        margins = np.vstack([upper[~is_top], -lower[~is_bottom]])
        if is_separated := find_separation(margins, np.ones(len(margins))) is not None:
            # Which coefficients it unsettles is a question about the data's own columns.
            own = x[used][:, basis.kept[1:]]
            margins[:, :p] = np.vstack([-own[~is_top], own[~is_bottom]])
            found = find_separation(margins, np.ones(len(margins)))
            undetermined = found.undetermined if found else ~undetermined
    # Back to the data's own columns. Their centring had gone into the thresholds.
    back = np.eye(len(theta))
    back[:p, :p], back[p:, :p] = basis.inverse_factor[1:, 1:], -basis.inverse_factor[0, 1:]
    covariance = back @ np.linalg.pinv(information, 1e-300, hermitian=True) @ back.T
    by_row = np.zeros(len(x))
    by_row[used] = w * (down - up)
    return CumulativeLink(
        basis, back @ theta, covariance, deviance, by_row, converged, is_separated, undetermined
    )


def _start(latent: Latent, z: Floats, codes: Ints, w: Floats, offset: Floats) -> Floats:
    """Slopes that undo what they can of the offset, and thresholds as wide as the rest needs."""
    slopes = -(w * offset) @ z
    rest = offset + z @ slopes
    centre = np.average(rest, weights=w)
    thresholds = latent.quantile(np.cumsum(np.bincount(codes, w))[:-1] / w.sum())
    return np.append(slopes, centre + thresholds * np.hypot(1, rest.std()))


def _between(latent: Latent, low: Floats, high: Floats) -> Floats:
    """F(high) - F(low), taken from the nearer tail so that it keeps its digits."""
    from_above = latent.cdf(-low) - latent.cdf(-high)
    return np.where(low > 0, from_above, latent.cdf(high) - latent.cdf(low))
