"""B-spline and natural spline bases, with the same columns as R's."""

import numpy as np
import scipy

from islr_py.arrays import Floats


def b_spline_basis(
    x: Floats, interior: Floats, boundary: tuple[float, float], degree: int = 3, derivative: int = 0
) -> Floats:
    """All ``len(interior) + degree + 1`` B-splines at x. The end pieces continue outside."""
    ends = np.repeat(boundary, degree + 1)
    knots = np.sort(np.concatenate([ends, interior]))
    splines = scipy.interpolate.BSpline(knots, np.eye(len(knots) - degree - 1), degree)
    return np.asarray(splines(x, nu=derivative))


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
