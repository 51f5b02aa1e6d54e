"""Polynomials that are orthogonal over a sample, by their three-term recurrence.

P₀ = 1 and Pₖ₊₁ = (z − αₖ) Pₖ − Pₖ₋₁ normₖ / normₖ₋₁, with normₖ = Σ Pₖ² and αₖ = Σ z Pₖ² / normₖ.
"""

import numpy as np

from islr_py.arrays import Floats


def recurrence(z: Floats, degree: int) -> tuple[Floats, Floats]:
    """α₀ to α_(degree − 1), and norm₀ to norm_degree."""
    alpha, norms = np.empty(degree), np.full(degree + 1, float(len(z)))
    previous, current = np.zeros(len(z)), np.ones(len(z))
    for k in range(degree):
        alpha[k] = np.sum(z * current**2) / norms[k]
        previous, current = current, _next(z, previous, current, alpha, norms, k)
        norms[k + 1] = np.sum(current**2)
    return alpha, norms


def orthonormal_polynomials(z: Floats, degree: int, alpha: Floats, norms: Floats) -> Floats:
    """A column Pₖ / √normₖ for each degree from 1."""
    basis = np.empty((len(z), degree))
    previous, current = np.zeros(len(z)), np.ones(len(z))
    for k in range(degree):
        previous, current = current, _next(z, previous, current, alpha, norms, k)
        basis[:, k] = current / np.sqrt(norms[k + 1])
    return basis


def _next(
    z: Floats, previous: Floats, current: Floats, alpha: Floats, norms: Floats, k: int
) -> Floats:
    return np.asarray((z - alpha[k]) * current - norms[k] / norms[max(k - 1, 0)] * previous)
