"""Charts' colours, and their text: literal, in a font that has its letters, measured in points.

Measuring from the font lets a figure be laid out without drawing it first.
"""

import colorsys
import re
from functools import cache, lru_cache
from typing import Any

from matplotlib import rcParams
from matplotlib.colors import to_hex
from matplotlib.font_manager import FontProperties, findfont, fontManager
from matplotlib.textpath import TextToPath

from islr_py.results.charts import Colour

INK = "#1f2328"
MUTED = "#7d858f"
GRID = "#e9ebee"
PAPER = "#ffffff"

_ROLES = {"ink": INK, "muted": MUTED, "accent": "#c8401e"}
# Okabe and Ito's colour-blind-safe set, with Tol's wine and indigo for its yellow and black.
_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#882255", "#332288")
_GOLDEN_TURN = 0.381966
TITLE_SIZE = 9.5
LABEL_SIZE = 8.5
SMALL_SIZE = 8.0
LEADING = 1.25

_CJK = re.compile("[\u1100-\u11ff\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef]")
_CJK_FAMILIES = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "Yu Gothic",
    "Malgun Gothic",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
)
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_LONGEST_TEXT = 300


def shade(colour: Colour) -> str:
    """The hex code of a role or a palette position. Past the palette, hue and lightness vary."""
    if isinstance(colour, str):
        return _ROLES.get(colour, colour)
    if colour < len(_PALETTE):
        return _PALETTE[colour]
    lightness = (0.72, 0.25, 0.42)[colour % 3]
    return to_hex(colorsys.hls_to_rgb((colour * _GOLDEN_TURN + 0.1) % 1, lightness, 0.45))


def literal(text: str, size: float, colour: str = INK) -> dict[str, Any]:
    """The properties of a matplotlib Text that shows ``text`` as it is, never as maths."""
    font = {"family": list(_families(text)), "size": size, "color": colour}
    return {**font, "parse_math": False, "usetex": False}


def printable(text: str) -> str:
    """The text with spaces for control characters, which no font has and SVG forbids."""
    return _CONTROL.sub(" ", text)


def width_of(text: str, size: float) -> float:
    """The width of the longest line."""
    families = _families(text)
    face = findfont(FontProperties(family=list(families)))
    return size * max(_ems(line, families, face) for line in text.split("\n"))


def height_of(text: str, size: float) -> float:
    """The height of all the lines; nothing for no text."""
    return size * LEADING * (text.count("\n") + 1) if text else 0.0


def shortened(text: str, size: float, room: float) -> str:
    """One line that fits. The middle goes, since related names often differ only at the end."""
    text = printable(text).replace("\n", " ")
    shown, keep = text, min(len(text), _LONGEST_TEXT)
    while keep > 2 and (len(shown) > _LONGEST_TEXT or width_of(shown, size) > room):
        keep = max(2, min(keep - 1, int(keep * 0.93)))
        tail = keep * 2 // 5
        shown = f"{text[: keep - tail].rstrip()}…{text[len(text) - tail :].lstrip()}"
    return shown


def wrapped(text: str, size: float, room: float, most_lines: int = 2) -> str:
    """The text broken at spaces into lines that fit, and shortened where that is not enough."""
    text = printable(text)
    if width_of(text[:_LONGEST_TEXT], size) <= room:
        return text
    lines: list[str] = []
    for word in text.split():
        if lines and (len(lines) == most_lines or width_of(f"{lines[-1]} {word}", size) <= room):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return "\n".join(shortened(line, size, room) for line in lines)


def _families(text: str) -> tuple[str, ...]:
    # DejaVu Sans comes with matplotlib and has the Greek and the symbols that other fonts lack.
    fallbacks = () if text.isascii() else ("DejaVu Sans",)
    return (*rcParams["font.family"], *fallbacks, *(_cjk_families() if _CJK.search(text) else ()))


@cache
def _cjk_families() -> tuple[str, ...]:
    installed = set(fontManager.get_font_names())
    return tuple(family for family in _CJK_FAMILIES if family in installed)


@lru_cache(maxsize=4096)
def _ems(line: str, families: tuple[str, ...], _face: str) -> float:
    """The width at size 1. ``_face`` keys the cache: a style can change what a family means."""
    font = FontProperties(family=list(families), size=1)
    return TextToPath().get_text_width_height_descent(line, font, ismath=False)[0]
