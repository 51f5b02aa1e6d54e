"""Numbers as people write them: 1,234.5 or 1.234,5, and the marks for a missing value."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from islr_py.arrays import Floats
from islr_py.data.grid import Cells, Runs, bytes_of

# These are missing in any column of a file. "None" is not among them: it is a common level.
MISSING = frozenset({"", "NA", "?", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"})
# These, in any case, are missing among numbers, but could be levels among words.
MISSING_NUMBER = frozenset(map(str.casefold, MISSING)) | {
    *(".", "..", "-", "--", "–", "—", "n.a.", "\\n", "nat"),
    *("#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
}

# Most wrong readings fail on the first values, which saves trying a long column.
FIRST_FEW, _GLANCE = 100, 10
_CURRENCIES = "$€£¥₹"
_CURRENCY = f"[{_CURRENCIES}]"
_SPACERS = " \u00a0\u202f\u2009'’"
# A true minus sign, and the full-width forms that Chinese and Japanese keyboards give.
_IN_ASCII = dict(zip("−－．０１２３４５６７８９", "--.0123456789", strict=True))
_PLAIN = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?)"
_PLAIN_NUMBER = re.compile(rf"\s*{_PLAIN}\s*", re.IGNORECASE)
_GROUPED = rf"[-+]?[1-9][0-9]{{0,2}}(?:(?:,[0-9]{{2}})*[,{_SPACERS}][0-9]{{3}})+(?:\.[0-9]*)?"
_POINT_NUMBER = f"(?i)^(?:{_PLAIN}|{_GROUPED})$"
_DRESSED_NUMBER = re.compile(
    rf"[-+−–(<>~'\s]{{0,3}}(?:{_CURRENCY}\s?[-−]?)?[.,]?\d[\d.,{_SPACERS}]{{0,30}}"
    rf"(?:[eE][-+]?\d+)?\s?(?:%|{_CURRENCY})?[-)*]?\s*"
)
# A point that cannot be one between thousands.
_NEEDS_POINT = re.compile(r"-?(?:0\.[0-9]+|[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,}))")
_LONG_WHOLE = r"^[-+]?[0-9]{16,}(?:\.0*)?$"
_CURRENCY_MARK = rf"\pZ?{_CURRENCY}\pZ?"


def is_plain_number(text: str) -> bool:
    """Whether the text is a number as a program would write it."""
    return _PLAIN_NUMBER.fullmatch(text) is not None


def looks_like_number(text: str) -> bool:
    """Whether a person would take the text for a number: 1,234 and 12% and $5 too."""
    return is_plain_number(text) or _DRESSED_NUMBER.fullmatch(text) is not None


def characters_in(texts: Cells, characters: str) -> set[str]:
    """Those of the characters that occur anywhere in the texts."""
    # One search of all the text is far quicker than one for each cell.
    joined = bytes_of(texts)[0].tobytes()
    return {character for character in characters if character.encode() in joined}


def read_numbers(texts: Cells, decimal: str) -> NDArray[Any] | None:
    """The texts as integers or floats, or None unless all are numbers with this decimal mark.

    Thousands may be grouped, and amounts may carry the sign of one currency. Whole numbers that
    are written in full stay exact, however long.
    """
    if decimal == "," and any(map(_NEEDS_POINT.fullmatch, texts[:_GLANCE].to_pylist())):
        return None
    if len(texts) > FIRST_FEW:
        if (first := read_numbers(texts[:FIRST_FEW], decimal)) is None:
            return None
        if first.dtype == np.int64 and (integers := _plain_integers(texts)) is not None:
            return integers
    if decimal == ",":
        # An apostrophe groups thousands under either mark.
        texts = pc.replace_substring(texts, ".", "'")
        texts = pc.replace_substring(texts, ",", ".")
    numbers = _floats(texts)
    if numbers is None and (plain := _undressed(texts)) is not None:
        texts, numbers = plain, _floats(plain)
    if numbers is None or not (_are_whole(numbers[:FIRST_FEW]) and _are_whole(numbers)):
        return numbers
    if np.abs(numbers).max() < 2**53:
        return numbers if characters_in(texts, ".eE") else numbers.astype(np.int64)
    is_in_full = pc.match_substring_regex(texts, _LONG_WHOLE).true_count > 0
    if np.isfinite(numbers).all():
        return _exact_integers(texts) if is_in_full else numbers
    # Hundreds of digits are a code, and not infinity.
    return None if pc.match_substring_regex(texts, "[0-9]{309}").true_count else numbers


def plain_decimals(runs: Runs) -> Floats | None:
    """The numbers, if every cell is one and the first show that a point is the decimal mark.

    That is what ``read_numbers`` would find, without joining the runs.
    """
    opening = filter(_NEEDS_POINT.fullmatch, runs[:_GLANCE].to_pylist())
    if all(float(text).is_integer() for text in opening):
        return None
    try:
        numbers: Floats = np.concatenate(runs.cast(pa.float64()).chunks)
    except pa.ArrowInvalid:
        return None
    return None if np.isnan(numbers).any() else numbers


def _are_whole(numbers: Floats) -> bool:
    return bool((numbers == np.trunc(numbers)).all())


def _plain_integers(texts: Cells) -> NDArray[np.int64] | None:
    """The texts as int64, if all are just digits, with any minus sign, and fit."""
    content = bytes_of(texts)[0]
    # Arrow would take 0x10 for 16, and is slow to refuse a column of decimals.
    if content.max() > ord("9") or (content == ord(".")).any():
        return None
    with suppress(pa.ArrowInvalid):
        return _cast(texts, np.int64)
    return None


def _exact_integers(texts: Cells) -> NDArray[Any]:
    """The whole numbers as int64 or uint64 if they fit, and otherwise as Python's integers."""
    with suppress(pa.ArrowInvalid):
        return _cast(texts, np.int64)
    integers = [int(Decimal(text)) for text in texts.to_pylist()]
    least, most = min(integers), max(integers)
    if least >= -(2**63) and most < 2**63:
        return np.array(integers, np.int64)
    return np.array(integers, np.uint64 if least >= 0 and most < 2**64 else object)


def _cast(texts: Cells, dtype: type[np.generic]) -> NDArray[Any]:
    """The numbers in an array that can be changed, which ``to_numpy`` gives only by copying."""
    numbers = texts.cast(pa.from_numpy_dtype(dtype))
    return np.frombuffer(numbers.buffers()[1], dtype, len(numbers), 8 * numbers.offset)


def _floats(texts: Cells) -> Floats | None:
    try:
        numbers: Floats = _cast(texts, np.float64)
    except pa.ArrowInvalid:
        return None
    return None if np.isnan(numbers).any() else numbers


def _undressed(texts: Cells) -> Cells | None:
    """The texts without grouping or a currency, if all are then numbers."""
    if len(characters_in(texts, _CURRENCIES)) > 1:
        return None
    texts = pc.replace_substring_regex(texts, _CURRENCY_MARK, "", max_replacements=1)
    for character in characters_in(texts, "".join(_IN_ASCII)):
        texts = pc.replace_substring(texts, character, _IN_ASCII[character])
    if pc.match_substring_regex(texts, _POINT_NUMBER).false_count:
        return None
    return pc.replace_substring_regex(texts, f"[,{_SPACERS}]", "")
