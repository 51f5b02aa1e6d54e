"""B-spline and natural spline bases, with the same columns as R's."""

import numpy as np

from islr_py.arrays import Floats, Ints

# Few enough for the recurrence to work in the processor's cache.
_BLOCK_ROWS = 8_192


def b_spline_basis(
    x: Floats, interior: Floats, boundary: tuple[float, float], degree: int = 3, derivative: int = 0
) -> Floats:
    """All ``len(interior) + degree + 1`` B-splines at x. The end pieces continue outside.

    By de Boor's recurrence: Bᵢ,ₖ = (x − tᵢ) Aᵢ + (tᵢ₊ₖ₊₁ − x) Aᵢ₊₁, and its slope is k (Aᵢ − Aᵢ₊₁),
    where Aᵢ = Bᵢ,ₖ₋₁ / (tᵢ₊ₖ − tᵢ). Every check needs this, and SciPy's is slow to import.
    """
    ends = np.repeat(boundary, degree + 1)
    knots = np.sort(np.concatenate([ends, interior]))
    x = np.where(np.isfinite(x), x, np.nan)
    basis = np.zeros((len(x), len(knots) - degree - 1))
    for start in range(0, len(x), _BLOCK_ROWS):
        part, rows = x[start : start + _BLOCK_ROWS], basis[start : start + _BLOCK_ROWS]
        first = np.searchsorted(knots[degree + 1 : -degree - 1], part, "right")
        cells = np.arange(len(part)) * basis.shape[1] + first
        for j, values in enumerate(_local_splines(part, knots, first, degree, derivative)):
            rows.ravel()[cells + j] = values
    basis[np.isnan(x)] = np.nan
    return basis


def _local_splines(
    x: Floats, knots: Floats, first: Ints, degree: int, derivative: int
) -> list[Floats]:
    """The ``degree + 1`` splines that are not zero at each x, of which ``first`` is the first."""
    splines = [np.full(len(x), float(derivative <= degree))]
    to_knots = [knots[first + 1 + j] - x for j in range(2 * degree)]
    for k in range(1, degree + 1):
        widths = knots[k:] - knots[:-k]
        inverses = np.divide(1, widths, out=np.zeros(len(widths)), where=widths > 0)
        lower, splines = splines, [np.zeros(len(x))]
        for j, values in enumerate(lower, degree - k):
            share = values * inverses[j + 1 :][first]
            is_slope = k > degree - derivative
            splines[-1] += share * (-k if is_slope else to_knots[j + k])
            splines.append(share * (k if is_slope else -to_knots[j]))
    return splines


def natural_spline_basis(
    x: Floats, interior: Floats, boundary: tuple[float, float], intercept: bool = False
) -> Floats:
    """Cubic splines with no curvature at the boundary knots, and straight beyond them.

    The columns are B Q: B the B-splines, and Q an orthonormal basis of the coefficient vectors
    whose second derivative is zero at both ends.
    """
    ends = np.array(boundary)
    inside = np.clip(x, *boundary)
    basis = b_spline_basis(inside, interior, boundary)
    outside = np.flatnonzero(np.abs(x - inside) > 0)
    slopes = b_spline_basis(inside[outside], interior, boundary, derivative=1)
    basis[outside] += (x - inside)[outside, None] * slopes
    first = 0 if intercept else 1
    curvature = b_spline_basis(ends, interior, boundary, derivative=2)[:, first:]
    straight_ended: Floats = np.linalg.qr(curvature.T, mode="complete").Q[:, 2:]
    return basis[:, first:] @ straight_ended
