"""B-splines against SciPy's."""

import numpy as np
import pytest
from scipy.interpolate import BSpline

from islr_py.numerics.splines import b_spline_basis


@pytest.mark.parametrize("interior", [[], [0.2, 0.2, 0.7], [0, 0.5], [0.001, 0.5, 0.999]])
@pytest.mark.parametrize("degree", [1, 3, 5])
def test_values_and_derivatives_inside_outside_and_at_the_knots(interior, degree):
    x = np.array([*np.linspace(-0.5, 1.5, 9_001), *interior, 0, 1])
    knots = np.sort([*[0, 1] * (degree + 1), *interior])
    splines = BSpline(knots, np.eye(len(knots) - degree - 1), degree)
    for derivative in range(3):
        found = b_spline_basis(x, np.array(interior), (0.0, 1.0), degree, derivative)
        np.testing.assert_allclose(found, splines(x, nu=derivative), rtol=1e-11, atol=1e-10)


def test_a_value_that_is_not_finite_has_no_basis():
    found = b_spline_basis(np.array([np.nan, np.inf, -np.inf]), np.array([0.5]), (0.0, 1.0))
    assert np.isnan(found).all()
