"""Labels in the order of an English locale: the Unicode Collation Algorithm.

Labels are compared by their letters first, then by accents, then by case. Spaces and punctuation
count, and come before digits.
"""

import string
from collections.abc import Callable, Iterable
from functools import cache

_ASCII_ORDER = (
    "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$" + string.digits + string.ascii_lowercase
)
_RANKS = bytes(_ASCII_ORDER.find(chr(code).lower()[0]) + 1 for code in range(256))
_IGNORED = bytes(code for code in range(128) if not _RANKS[code])
# Versions of Unicode later than pyuca's table sort curly quotation marks with the straight ones.
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def collated(labels: Iterable[str]) -> list[str]:
    """Labels in the order that R gives them in an English locale.

    >>> collated(["b", "B", "10", "é", "A", "9", "a", "_x"])
    ['_x', '10', '9', 'a', 'A', 'b', 'B', 'é']
    """
    labels = list(labels)
    return sorted(labels, key=ascii_key if all(map(str.isascii, labels)) else unicode_key)


def ascii_key(label: str) -> bytes:
    """The key for an ASCII label: far quicker than the full algorithm, and in the same order."""
    text = label.encode()
    return text.translate(_RANKS, _IGNORED) + b"\0" + text.swapcase()


def unicode_key(label: str) -> tuple[tuple[int, ...], str]:
    """The key for any label. The label itself settles ties."""
    return _unicode_weights()(label.translate(_STRAIGHT_QUOTES)), label


@cache
def _unicode_weights() -> Callable[[str], tuple[int, ...]]:
    from pyuca.collator import Collator_10_0_0

    weights: Callable[[str], tuple[int, ...]] = Collator_10_0_0().sort_key
    return weights
