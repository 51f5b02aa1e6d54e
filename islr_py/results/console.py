"""Printing on any console, pipe or file, for the library and the command alike."""

import codecs
import io
import re
import sys
import unicodedata

_PLAIN = dict(zip("‘’“”−–—×·", "''\"\"---x*", strict=True)) | {
    "±": "+/-",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "≈": "~=",
    "…": "...",
    "∞": "Inf",
    "√": "sqrt ",
    "½": "1/2",
    "‖": "||",
    "Σ": "sum",
    "λ": "lambda",
    "ŷ": "y-hat",
    "û": "u-hat",
    "ȳ": "y-bar",
    "\N{COMBINING MACRON}": "-bar",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "-hat",
}
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "₀₁₂₃₄₅₆₇₈₉₊₋₍₎ᵢⱼₖₘₚₜ"
_SCRIPT = re.compile(f"[{_RAISED}]+|[{_LOWERED}]+")
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")


def survive_any_console(*, even_unicode: bool = True) -> None:
    """Have standard output and error spell out a character that their encoding lacks.

    Done on the streams, this covers results, tables, warnings and errors, and leaves the strings
    themselves alone. A way of replacing characters that the user chose is kept.
    """
    codecs.register_error("islr", _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if (
            isinstance(stream, io.TextIOWrapper)
            and not stream.closed
            and (even_unicode or not codecs.lookup(stream.encoding).name.startswith("utf"))
            and stream.errors in ("strict", "surrogateescape", "backslashreplace")
        ):
            stream.reconfigure(errors="islr")


def _stand_in(error: UnicodeError) -> tuple[str | bytes, int]:
    """ASCII for the first character that the console lacks, or for a whole exponent or index."""
    assert isinstance(error, UnicodeEncodeError)
    text, at = error.object, error.start
    if script := _SCRIPT.match(text, at):
        plain = unicodedata.normalize("NFKC", script[0]).replace("−", "-")
        if text[at] in _RAISED and (before := text[len(text[:at].rstrip(_RAISED)) : at]):
            # cp1252 has already written the ¹ of 10¹⁵, and 10¹^5 would be another number.
            return f"[exponent {unicodedata.normalize('NFKC', before)}{plain}]", script.end()
        return ("^" if text[at] in _RAISED else "_") + plain, script.end()
    if "\udc80" <= text[at] <= "\udcff":
        # A byte of a file's name that could not be decoded goes out as it came in.
        return text[at].encode("ascii", "surrogateescape"), at + 1
    if text[at] in _PLAIN:
        return _PLAIN[text[at]], at + 1
    if greek := _GREEK.fullmatch(unicodedata.name(text[at], "")):
        return greek[2].lower() if greek[1] == "SMALL" else greek[2].title(), at + 1
    return text[at].encode("ascii", "backslashreplace").decode(), at + 1
