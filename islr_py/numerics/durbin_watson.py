"""The null distribution of the Durbin-Watson statistic d = e'Ae / e'e, given the predictors.

A = D'D, where D takes first differences. ``basis`` has orthonormal columns that span the model.
"""

from collections.abc import Iterable

import numpy as np
import scipy
from scipy import special

from islr_py.arrays import Floats
from islr_py.numerics.split_matrix import Sparse


def approximate_tails(d: float, *basis: Floats | Sparse) -> tuple[float, float]:
    """P(D ≤ d) and P(D ≥ d), from a normal distribution with D's exact mean and variance.

    The basis may come as several blocks of columns, of which some are sparse.
    """
    n, p = basis[0].shape[0], sum(block.shape[1] for block in basis)
    differences = [block[1:] - block[:-1] for block in basis]
    second = (part for block in differences for part in (block[1:] - block[:-1], block[[0, -1]]))
    inner = (left.T @ right for left in differences for right in differences)
    trace = 2 * (n - 1) - _squares(differences)
    trace_of_square = 2 * (3 * n - 4) - 2 * _squares(second) + _squares(inner)
    mean = trace / (n - p)
    variance = 2 * (trace_of_square - trace * mean) / ((n - p) * (n - p + 2))
    z = (d - mean) / np.sqrt(variance)
    return float(special.ndtr(z)), float(special.ndtr(-z))


def _squares(blocks: Iterable[Floats | Sparse]) -> float:
    return sum(float((block * block).sum()) for block in blocks)


def exact_tails(d: float, basis: Floats) -> tuple[float, float]:
    """The same exactly: P(Σ (λ - d) z² ≤ 0), over A's eigenvalues λ in the residual space."""
    residual_space = np.linalg.qr(basis, mode="complete").Q[:, basis.shape[1] :]
    eigenvalues = np.linalg.svd(np.diff(residual_space, axis=0), compute_uv=False) ** 2
    weights = np.append(eigenvalues, np.zeros(residual_space.shape[1] - len(eigenvalues))) - d
    if weights.sum() > 0:
        lower = _chance_negative(weights)
        return lower, 1 - lower
    upper = _chance_negative(-weights)
    return 1 - upper, upper


def _chance_negative(weights: Floats) -> float:
    """P(Σ w z² < 0), by inverting the moment generating function through its saddle point.

    On that line the integrand hardly oscillates, so tiny probabilities keep their digits.
    """
    if weights.min() >= 0:
        return 0.0

    def log_integrand(s: complex) -> complex:
        return complex(-0.5 * np.log(1 + 2 * s * weights).sum() - np.log(s))

    pole = -0.5 / weights.min()
    saddle = scipy.optimize.minimize_scalar(lambda s: log_integrand(s).real, bounds=(0, pole)).x
    height = log_integrand(saddle).real
    area, _ = scipy.integrate.quad(
        lambda t: np.exp(log_integrand(saddle * (1 + 1j * t)) - height).real, 0, np.inf, limit=200
    )
    return float(np.exp(height) * saddle * area / np.pi)
