import numpy as np
import pytest

from islr_py.numerics.rounding import round_decimals, signif
from islr_py.results.numbers import (
    format_number,
    format_numbers,
    format_p_values,
    format_significant,
    zap_small,
)
from tests.results.printed_cases import floats
from tests.support import assert_matches, r_results

R = r_results("printing")


@pytest.mark.parametrize("case", R["numbers"])
def test_numbers_are_written_and_rounded_as_in_r(case):
    x, digits = floats(case["x"]), case["digits"]
    assert format_numbers(x, digits, case["nsmall"]) == case["format"]
    assert [format_significant(value, digits) for value in x] == case["formatC"]
    assert_matches(signif(x, digits), floats(case["signif"]), rtol=1e-14)
    assert_matches(round_decimals(x, digits - 3), floats(case["round"]), rtol=1e-14)
    assert_matches(zap_small(x, digits), floats(case["zapsmall"]), rtol=1e-14)


@pytest.mark.parametrize("case", R["p_values"])
def test_p_values_are_written_as_in_r(case):
    (eps,) = floats(case["eps"])
    assert format_p_values(floats(case["p"]), case["digits"], eps) == case["text"]


def test_integers_are_never_scientific():
    assert (format_number(100000), format_number(100000.0)) == ("100000", "1e+05")


def test_rounding_keeps_the_shape():
    assert signif(np.full((2, 3), 1234.0), 2).tolist() == [[1200.0] * 3] * 2


def test_the_extremes_of_float64_survive_rounding():
    extremes = [5e-324, 1.5e308]
    assert signif(extremes, 2).tolist() == extremes
    assert zap_small([5e-324]).tolist() == [5e-324]
