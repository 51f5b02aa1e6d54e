"""Numbers as R writes them.

R gives a vector one layout: the fewest decimals that show every value to ``digits`` significant
digits, in fixed notation unless scientific notation is narrower. Python has one NaN where R has
NA and NaN, so it is written "NA" unless the caller says otherwise.
"""

import math
import sys
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from islr_py.arrays import Floats
from islr_py.numerics.rounding import round_decimals


def format_numbers(
    values: ArrayLike, digits: int = 7, nsmall: int = 0, *, na: str = "NA"
) -> list[str]:
    """R's ``format`` of a vector: one notation, common decimals, equal widths.

    Fixed notation has at least ``nsmall`` decimals. Integer types are never scientific.

    >>> format_numbers([1.5, -22.25, float("nan")])
    ['  1.50', '-22.25', '    NA']
    """
    array = np.asarray(values)
    if array.dtype.kind in "iu":
        texts = [str(value) for value in array.ravel().tolist()]
    else:
        numbers = _as_list(array)
        layout = _common_layout([x for x in numbers if math.isfinite(x)], digits, nsmall)
        # Adding zero turns -0.0 into 0.0.
        texts = [format(x + 0.0, layout) if math.isfinite(x) else _word(x, na) for x in numbers]
    width = max(map(len, texts), default=0)
    return [text.rjust(width) for text in texts]


def format_number(value: float, digits: int = 7) -> str:
    """R's ``format`` of one number.

    >>> format_number(100000.0), format_number(1 / 3, 4)
    ('1e+05', '0.3333')
    """
    return format_numbers([value], digits)[0]


class ShortFloat(float):
    """A figure for reading, such as a test error, which the prompt shows to R's seven digits.

    Arithmetic, ``str``, formatting and pickles have every digit.

    >>> error = ShortFloat(70 / 3)
    >>> error, str(error)
    (23.33333, '23.333333333333332')
    """

    __slots__ = ()

    def __repr__(self) -> str:
        return repr(float(format_number(self)) if math.isfinite(self) else float(self))

    def __str__(self) -> str:
        return repr(float(self))

    def __reduce__(self) -> tuple[type[float], tuple[float]]:
        return float, (float(self),)


def format_significant(value: float, digits: int) -> str:
    """R's ``formatC(value, digits=digits)``: C's ``%g``, padded to ``digits + 1`` characters.

    >>> format_significant(428.02, 4)
    '  428'
    """
    text = f"{value:.{digits}g}" if math.isfinite(value) else _word(value, "NaN")
    return text.rjust(digits + 1)


def format_p_values(
    values: ArrayLike, digits: int, eps: float = sys.float_info.epsilon
) -> list[str]:
    """R's ``format.pval``: large and small values are laid out apart; below ``eps``, a bound.

    >>> format_p_values([0.25, 0.0123, 3e-9, 1e-30], 3)
    ['0.2500', '0.0123', '3e-09', '<2e-16']
    """
    numbers = _as_list(values)
    least_fixed = 1e-4 if digits > 1 else 1e-3
    large = [i for i, p in enumerate(numbers) if p >= max(eps, least_fixed)]
    small = [i for i, p in enumerate(numbers) if eps <= p < least_fixed]
    texts: dict[int, str] = {}
    for group in (large, small):
        texts.update(zip(group, format_numbers([numbers[i] for i in group], digits), strict=True))
    bound = _bound(eps, digits, max(map(len, texts.values()), default=0))
    return [texts.get(i, bound if p < eps else "NA") for i, p in enumerate(numbers)]


def zap_small(values: ArrayLike, digits: int = 7) -> Floats:
    """R's ``zapsmall``: rounded so that the largest value keeps about ``digits`` digits.

    >>> zap_small([1.0, 1e-20], 7).tolist()
    [1.0, 0.0]
    """
    largest = max((abs(x) for x in _as_list(values) if not math.isnan(x)), default=0.0)
    decimals = max(0.0, digits - math.log10(largest)) if largest else digits
    return round_decimals(values, math.floor(decimals + 0.5))


def _as_list(values: ArrayLike) -> list[float]:
    numbers: list[float] = np.asarray(values, dtype=np.float64).ravel().tolist()
    return numbers


def _word(value: float, na: str) -> str:
    return na if math.isnan(value) else "Inf" if value > 0 else "-Inf"


def _common_layout(finite: Iterable[float], digits: int, nsmall: int) -> str:
    """The format specification that R would choose for these values."""
    decimals, significant, whole_width, sign_width, exponent_width = 0, 1, 1, 0, 4
    for value in finite:
        mantissa, _, power = f"{abs(value):.{digits - 1}e}".partition("e")
        needed, exponent = max(1, len(mantissa.rstrip("0")) - 1), int(power)
        # 9996 to three digits is 1e+04, yet fixed notation writes it with four figures.
        carried = exponent >= digits and abs(value) < 10.0**exponent - 0.5
        decimals = max(decimals, needed - exponent - 1)
        significant = max(significant, needed)
        whole_width = max(whole_width, max(1, exponent + 1 - carried) + (value < 0))
        sign_width = max(sign_width, value < 0)
        exponent_width = max(exponent_width, len(power) + 1)
    fixed_width = whole_width + decimals + (decimals > 0)
    scientific_width = sign_width + significant + (significant > 1) + exponent_width
    if fixed_width <= scientific_width:
        shown = max(decimals, nsmall)
        return f"{whole_width + shown + (shown > 0)}.{shown}f"
    return f"{scientific_width}.{significant - 1}e"


def _bound(eps: float, digits: int, neighbours_width: int) -> str:
    """``< 2.2e-16``, shortened towards the width of the p-values beside it."""
    digits = max(1, digits - 2)
    if not neighbours_width:
        return ("<" if digits == 1 else "< ") + format_number(eps, digits)
    if digits + 6 > neighbours_width:
        digits = max(1, neighbours_width - 7)
    is_tight = digits == 1 and neighbours_width <= 6
    return ("<" if is_tight else "< ") + format_number(eps, digits)
