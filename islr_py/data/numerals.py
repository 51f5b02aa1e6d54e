"""Numbers as people write them: 1,234.5 or 1.234,5, and the marks for a missing value."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# These are missing in any column of a file. "None" is not among them: it is a common level.
MISSING = frozenset({"", "NA", "?", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"})
# These, in any case, are missing among numbers, but could be levels among words.
MISSING_NUMBER = frozenset(map(str.casefold, MISSING)) | {
    *(".", "..", "-", "--", "–", "—", "n.a.", "\\n", "nat"),
    *("#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
}

# Most wrong readings fail on the first values, which saves trying a long column.
_FIRST_FEW = 100
_CURRENCY = "[$€£¥₹]"
_SPACERS = " \u00a0\u202f\u2009'’"
_PLAIN = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?)"
_PLAIN_NUMBER = re.compile(rf"\s*{_PLAIN}\s*", re.IGNORECASE)
_GROUPED = rf"[-+]?[1-9][0-9]{{0,2}}(?:(?:,[0-9]{{2}})*[,{_SPACERS}][0-9]{{3}})+(?:\.[0-9]*)?"
_POINT_NUMBER = re.compile(f"{_PLAIN}|{_GROUPED}", re.IGNORECASE)
_DRESSED_NUMBER = re.compile(
    rf"[-+−–(<>~'\s]{{0,3}}(?:{_CURRENCY}\s?[-−]?)?[.,]?\d[\d.,{_SPACERS}]{{0,30}}"
    rf"(?:[eE][-+]?\d+)?\s?(?:%|{_CURRENCY})?[-)*]?\s*"
)
_CURRENCY_MARK = re.compile(rf"\s?({_CURRENCY})\s?")
_NOT_IN_PLAIN_NUMBERS = re.compile(r"[^-+.0-9eE]")
_SWAP_MARKS = str.maketrans(",.", ".,")
_DROP_GROUPING = str.maketrans("", "", "," + _SPACERS)


def is_plain_number(text: str) -> bool:
    """Whether the text is a number as a program would write it."""
    return _PLAIN_NUMBER.fullmatch(text) is not None


def looks_like_number(text: str) -> bool:
    """Whether a person would take the text for a number: 1,234 and 12% and $5 too."""
    return is_plain_number(text) or _DRESSED_NUMBER.fullmatch(text) is not None


def read_numbers(texts: Sequence[str], decimal: str) -> NDArray[Any] | None:
    """The texts as int64 or float64, or None unless all are numbers with this decimal mark.

    Thousands may be grouped, and amounts may carry the sign of one currency.
    """
    if len(texts) > _FIRST_FEW and read_numbers(texts[:_FIRST_FEW], decimal) is None:
        return None
    if decimal == ",":
        texts = [text.translate(_SWAP_MARKS) for text in texts]
    joined = "".join(texts)
    if _NOT_IN_PLAIN_NUMBERS.search(joined):
        if len(set(_CURRENCY_MARK.findall(joined))) > 1:
            return None
        texts = [_CURRENCY_MARK.sub("", text, count=1).replace("−", "-") for text in texts]
        if not all(map(_POINT_NUMBER.fullmatch, texts)):
            return None
        texts = [text.translate(_DROP_GROUPING) for text in texts]
    try:
        numbers = np.array(texts, dtype=object).astype(np.float64)
    except ValueError:
        return None
    is_whole = "." not in joined and "e" not in joined.lower() and np.abs(numbers).max() < 2**53
    return numbers.astype(np.int64) if is_whole else numbers
