"""Against R 4.5's lowess()."""

import numpy as np
import pytest

from islr_py.numerics.lowess import lowess


@pytest.mark.parametrize(
    ("passes", "expected"),
    [
        (0, [8.933521052, 9.600002782, 12.71829083, 13.82208799]),
        (3, [8.212143698, 8.739652126, 11.41114744, 12.49511053]),
    ],
)
def test_uneven_steps_with_wild_values(passes, expected):
    x = np.arange(1.0, 501) ** 2
    curve = lowess(x, np.cos(x) + np.log(x) + 9 * (x % 7 == 0), passes)
    assert np.interp(x[[0, 99, 332, 499]], *curve) == pytest.approx(expected, rel=1e-6)


def test_one_value_far_from_the_rest():
    x = np.array([*range(1, 20), 400.0])
    curve = lowess(x, np.sin(x) + 9 * (x == 7), 3)
    expected = [0.4427630198, -0.1597430541, -0.2825128507, -0.8509201888]
    assert np.interp(x[[0, 6, 18, 19]], *curve) == pytest.approx(expected, rel=1e-6)


def test_a_line_is_its_own_curve():
    x = np.repeat(np.arange(10.0), 3)
    at, curve = lowess(x, 2 * x, 3)
    assert (at.tolist(), curve) == (list(range(10)), pytest.approx(2 * at, abs=1e-12))
