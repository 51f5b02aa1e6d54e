"""Numbers for sentences and reports, written as a journal would set them."""

import math

_MINUS = "−"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_TYPED = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")
_PLAIN_EXPONENTS = range(-5, 12)
_SMALLEST_P_VALUE = 0.001


def readable(value: float, digits: int = 3) -> str:
    """A number to ``digits`` significant digits, without rounding away any whole digit.

    Trailing zeros are kept where they are significant, so only an exact value looks exact.

    >>> [readable(x) for x in (-0.15784, 12345.6, 2.0, 2.0004, 3.2e-9)]
    ['−0.158', '12,346', '2', '2.00', '3.2 × 10⁻⁹']
    """
    if math.isnan(value):
        return "NA"
    sign, size = _MINUS if value < 0 else "", abs(value)
    if math.isinf(size):
        return f"{sign}∞"
    mantissa, _, power = f"{size:.{digits - 1}e}".partition("e")
    exponent = int(power)
    if exponent in _PLAIN_EXPONENTS:
        figures, scale = f"{size:,.{max(0, digits - 1 - exponent)}f}", ""
    else:
        figures, scale = mantissa, f" × 10{str(exponent).translate(_SUPERSCRIPTS)}"
    if "." in figures and float(f"{mantissa}e{power}") == size:
        figures = figures.rstrip("0").rstrip(".")
    return sign + figures + scale


def decimals_for(value: float, significant: int) -> int:
    """The decimals that show so many significant digits."""
    if not value or not math.isfinite(value):
        return 0
    return max(0, significant - 1 - int(f"{value:.{significant - 1}e}".partition("e")[2]))


def digits_apart(first: float, second: float) -> int:
    """Enough significant digits to tell two unequal numbers apart.

    >>> digits_apart(1.5, 5.5), digits_apart(1001.2, 1001.7)
    (3, 5)
    """
    return max(3, 2 + int(math.log10(max(abs(first), abs(second)) / abs(first - second))))


def as_typed(text: str) -> str:
    """A number that ``readable`` wrote, as it would be typed into a program.

    >>> as_typed("−3.2 × 10⁻⁹"), as_typed("12,346")
    ('-3.2e-9', '12346')
    """
    return text.replace(" × 10", "e").translate(_TYPED)


def fixed(value: float, decimals: int, largest: float) -> str:
    """A number to so many decimals, among others whose greatest size is ``largest``.

    >>> fixed(-1999.5, 1, 2024), fixed(1999.5, 1, 50_000)
    ('−1999.5', '1,999.5')
    """
    # Four figures go without a separator, so that a column of years still looks like one.
    grouping = "," if largest >= 10_000 else ""
    # As a float, a long integer would lose digits. Adding zero turns -0.0 into 0.0.
    is_whole = isinstance(value, int) and not decimals
    text = f"{value:{grouping}}" if is_whole else f"{value + 0.0:{grouping}.{decimals}f}"
    return text.replace("-", _MINUS)


def percent(fraction: float) -> str:
    """A fraction as a percentage to one decimal. Only exactly none or all is 0% or 100%.

    >>> [percent(x) for x in (0.6876, 0.95, 0.00033, 0.99996)]
    ['68.8%', '95%', '0.033%', '99.996%']
    """
    value = 100.0 * fraction
    if not math.isfinite(value):
        return readable(value)
    if abs(value) < 1:
        return f"{readable(float(f'{value:.12g}'), 2)}%"
    shortfall = round(100 - value, 10)
    decimals = -math.floor(math.log10(shortfall)) if 0 < shortfall < 0.1 else 1
    is_whole = round(value, 10).is_integer()
    return f"{value:,.{0 if is_whole else decimals}f}%".replace("-", _MINUS)


def p_text(p: float) -> str:
    """A p-value for a table's cell.

    >>> [p_text(p) for p in (0.4321, 0.0123, 0.04996, 1e-9)]
    ['0.432', '0.012', '0.04996', '< 0.001']
    """
    if math.isnan(p):
        return "NA"
    if p < _SMALLEST_P_VALUE:
        return f"< {_SMALLEST_P_VALUE}"
    for decimals in range(3, 7):
        rounded = round(p, decimals)
        # Rounding must not land a value on a level that readers compare it with.
        if rounded == p or rounded not in (0.01, 0.05):
            break
    return f"{p:.{decimals}f}"


def p_phrase(p: float) -> str:
    """A p-value for a sentence.

    >>> p_phrase(0.0123), p_phrase(1e-9)
    ('p = 0.012', 'p < 0.001')
    """
    return f"p {p_text(p)}" if p < _SMALLEST_P_VALUE else f"p = {p_text(p)}"
