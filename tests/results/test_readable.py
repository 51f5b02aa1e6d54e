import math

import pytest

from islr_py.results.readable import p_phrase, percent, readable


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (-0.0, "0"),
        (1000, "1,000"),
        (999.96, "1,000"),
        (0.09996, "0.100"),
        (0.5, "0.5"),
        (-1234567.8, "−1,234,568"),
        (0.00001234, "0.0000123"),
        (-1.234e-7, "−1.23 × 10⁻⁷"),
        (2.5e15, "2.5 × 10¹⁵"),
        (-math.inf, "−∞"),
        (math.nan, "NA"),
    ],
)
def test_readable(value, text):
    assert readable(value) == text


@pytest.mark.parametrize(
    ("fraction", "text"),
    [
        (0, "0%"),
        (1, "100%"),
        (0.07, "7%"),
        (0.6999, "70.0%"),
        (-0.123, "−12.3%"),
        (0.0000123, "0.0012%"),
        (0.9996, "99.96%"),
        (25, "2,500%"),
        (math.nan, "NA"),
    ],
)
def test_percent(fraction, text):
    assert percent(fraction) == text


@pytest.mark.parametrize(
    ("p", "text"),
    [
        (0, "p < 0.001"),
        (0.00099, "p < 0.001"),
        (0.001, "p = 0.001"),
        (0.0497, "p = 0.0497"),
        (0.0503, "p = 0.0503"),
        (0.05, "p = 0.050"),
        (1, "p = 1.000"),
    ],
)
def test_p_phrase_never_rounds_across_a_threshold(p, text):
    assert p_phrase(p) == text
