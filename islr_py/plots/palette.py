"""The colours of every chart."""

import colorsys

from matplotlib.colors import to_hex

from islr_py.results.charts import Colour

INK = "#1f2328"
MUTED = "#7d858f"
GRID = "#e9ebee"
PAPER = "#ffffff"

_ROLES = {"ink": INK, "muted": MUTED, "accent": "#c8401e"}
# Okabe and Ito's colour-blind-safe set, with Tol's wine and indigo for its yellow and black.
_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#882255", "#332288")
_GOLDEN_TURN = 0.381966


def shade(colour: Colour) -> str:
    """The hex code of a role or a palette position. Past the palette, hue and lightness vary."""
    if isinstance(colour, str):
        return _ROLES[colour]
    if colour < len(_PALETTE):
        return _PALETTE[colour]
    lightness = (0.72, 0.25, 0.42)[colour % 3]
    return to_hex(colorsys.hls_to_rgb((colour * _GOLDEN_TURN + 0.1) % 1, lightness, 0.45))
