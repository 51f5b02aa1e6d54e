"""Estimates of the room that a table's text takes, in ``ch``, the width of a digit.

They follow Arial. For the characters of a number they are exact, which lines up decimal points.
"""

import re
import unicodedata

_WIDTHS = {
    **dict.fromkeys("., :;/!fijltI[]", 0.5),
    **dict.fromkeys("()-r", 0.6),
    **dict.fromkeys("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", 0.7),
    **dict.fromkeys("×−<>=+", 1.05),
    **dict.fromkeys("mwMW%@", 1.6),
}
_CAPITAL, _IDEOGRAPH = 1.3, 1.8
_LONG_WORD = re.compile(r"\S{24,}")
_WORD_PART = re.compile(r".{6,18}[_:.,)/+*]|.{1,18}")


def width(text: str) -> float:
    """The width of the text on one line."""
    return sum(_WIDTHS.get(character) or _width_by_class(character) for character in text)


def least_width(text: str) -> float:
    """The width of the text with every possible line break taken."""
    return max((width(word) for piece in pieces(text) for word in piece.split()), default=0)


def pieces(text: str) -> list[str]:
    """The text, cut where a very long word may break: after punctuation if it has any."""
    cuts = [
        word.start() + part.start()
        for word in _LONG_WORD.finditer(text)
        for part in _WORD_PART.finditer(word[0])
        if part.start()
    ]
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def _width_by_class(character: str) -> float:
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return _IDEOGRAPH
    return _CAPITAL if character.isupper() else 1
