"""A bootstrap's statistic may return a result."""

import pandas as pd
import pytest

from islr_py import DataError, boot, lm
from tests.support import dataset


def test_the_estimates_of_a_result_are_named():
    fit = lm("mpg ~ wt", dataset("mtcars"))
    of_result, of_numbers = (boot(fit, f, R=5, seed=1) for f in (lambda f: f, lambda f: f.coef()))
    pd.testing.assert_frame_equal(of_result.t, of_numbers.t)


def test_a_result_without_estimates_is_refused():
    with pytest.raises(DataError, match="Partial dependence has no estimates"):
        boot(lm("mpg ~ wt", dataset("mtcars")), lambda f: f.partial_dependence("wt"), R=2)
