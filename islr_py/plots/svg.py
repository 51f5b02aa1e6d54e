"""A figure as SVG with few elements, for a report.

matplotlib's own SVG wraps each tick in five groups and gives each element a style to parse, and a
PDF engine pays for every one. Here strokes that look alike share a path, and text stays text.
"""

import base64
import io
from functools import lru_cache
from html import escape
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.image import imsave
from matplotlib.path import Path
from matplotlib.textpath import TextToPath
from matplotlib.transforms import Affine2D, Transform

_INCH = 72
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
_ANCHORS = {"left": "", "center": ' text-anchor="middle"', "right": ' text-anchor="end"'}
_CAPS = {"butt": "", "round": ' stroke-linecap="round"', "projecting": ' stroke-linecap="square"'}
# In points: how far a line may be moved to save a corner.
_UNSEEN = 0.02
_NO_METADATA: dict[str, Any] = {"Software": None}

_Colour = tuple[float, ...] | None


def svg_of(figure: Figure, dots_per_inch: int) -> str:
    """The figure, with its rasterised artists as images of this resolution."""
    figure.set_dpi(_INCH)
    width, height = figure.get_size_inches()
    writer = _Writer(width * _INCH, height * _INCH, dots_per_inch)
    mixed: Any = MixedModeRenderer
    figure.draw(mixed(figure, width, height, dots_per_inch, writer))
    return writer.document()


class _Writer(RendererBase):
    """Collects elements, each with the rectangle that clips it. Lengths are in points."""

    def __init__(self, width: float, height: float, dots_per_inch: int) -> None:
        super().__init__()
        self.width, self.height, self._dot = width, height, _INCH / dots_per_inch
        self._flip = Affine2D().scale(1, -1).translate(0, height)
        self._family = _family(FontProperties())
        # The clip, and then a whole element, or the attributes and outline of an opaque stroke.
        self._elements: list[tuple[str, str, str]] = []

    def document(self) -> str:
        clips: dict[str, int] = {}
        parts = []
        for clip, elements in groupby(self._elements, lambda element: element[0]):
            inner = ""
            for (start, is_stroke), run in groupby(elements, lambda e: (e[1], bool(e[2]))):
                outlines = [outline for _, _, outline in run]
                joined = f'<path{start} d="{"".join(outlines)}"/>'
                inner += joined if is_stroke else start * len(outlines)
            number = clips.setdefault(clip, len(clips)) if clip else None
            parts.append(f'<g clip-path="url(#c{number})">{inner}</g>' if clip else inner)
        shapes = "".join(f'<clipPath id="c{n}"><rect {c}/></clipPath>' for c, n in clips.items())
        width, height = f"{self.width:.2f}", f"{self.height:.2f}"
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}pt" height="{height}pt" '
            f'viewBox="0 0 {width} {height}" font-family="{self._family}" stroke-linejoin="round">'
            f"<defs>{shapes}</defs>{''.join(parts)}</svg>"
        )

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.width, self.height

    def get_image_magnification(self) -> float:
        return 1 / self._dot

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        return _measured(s, prop.copy(), tuple(rcParams["font.sans-serif"]))

    def draw_path(
        self,
        gc: GraphicsContextBase,
        path: Path,
        transform: Transform,
        rgbFace: Any = None,
    ) -> None:
        is_straight = path.codes is None or bool(np.all(np.asarray(path.codes) <= Path.LINETO))
        is_line = rgbFace is None and is_straight
        if is_line and not path.should_simplify:
            path = Path(path.vertices, path.codes)
            path.simplify_threshold = _UNSEEN
        page = (0, 0, self.width, self.height) if rgbFace is None else None
        placed = path.cleaned(transform + self._flip, True, page, simplify=is_line, curves=True)
        self._add(gc, rgbFace, [_outline(placed.vertices, placed.codes)])

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: Any = None,
    ) -> None:
        spots = (trans + self._flip).transform(path.vertices)
        spots = spots[np.all((spots >= 0) & (spots <= (self.width, self.height)), axis=1)]
        if not len(spots) or not len(marker_path):
            return
        marker = marker_path.cleaned(marker_trans + Affine2D().scale(1, -1), curves=True)
        corners, codes = np.asarray(marker.vertices), marker.codes
        if marker_path is Path.unit_circle():
            radius = f"{np.abs(corners[0]).max():.3g}"
            dots = "".join(f'<circle cx="{x:.2f}" cy="{y:.2f}" r="{radius}"/>' for x, y in spots)
            self._elements.append((self._clip(gc), f"<g{_paint(gc, rgbFace)}>{dots}</g>", ""))
            return
        # Marks that may overlap stay apart, so that faint ones add up to a darker one.
        gaps = spots[1:, 0] - np.maximum.accumulate(spots[:-1, 0])
        starts = 1 + np.flatnonzero(gaps < np.ptp(corners[:, 0]) + gc.get_linewidth())
        runs = np.split(spots, starts)
        self._add(gc, rgbFace, ["".join(_outline(corners + s, codes) for s in r) for r in runs])

    def draw_image(
        self, gc: GraphicsContextBase, x: float, y: float, im: Any, transform: Any = None
    ) -> None:
        png = io.BytesIO()
        imsave(png, im[::-1], format="png", metadata=_NO_METADATA)
        height, width = (pixels * self._dot for pixels in im.shape[:2])
        place = f'x="{x:.2f}" y="{self.height - y - height:.2f}"'
        source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        element = f'<image {place} width="{width:.2f}" height="{height:.2f}" href="{source}"/>'
        self._elements.append((self._clip(gc), element, ""))

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        look = f' font-size="{prop.get_size():.4g}"{_colour("fill", gc, gc.get_rgb())}'
        if mtext and (angle == 0 or mtext.get_rotation_mode() == "anchor"):
            # Held by the point that it is aligned to, text stays in place in a reader's own font.
            along = np.array([np.cos(np.radians(angle)), -np.sin(np.radians(angle))])
            at_x, at_y = mtext.get_transform().transform(mtext.get_unitless_position())
            x, y = (x, y) + along * (along @ (at_x - x, self.height - at_y - y))
            look += _ANCHORS[mtext.get_horizontalalignment()]
        if angle:
            look += f' transform="rotate({-angle:g} {x:.2f} {y:.2f})"'
        if prop.get_weight() == "bold":
            look += ' font-weight="bold"'
        if (family := _family(prop)) != self._family:
            look += f' font-family="{family}"'
        element = f'<text x="{x:.2f}" y="{y:.2f}"{look}>{escape(s, quote=False)}</text>'
        self._elements.append((self._clip(gc), element, ""))

    def _add(self, gc: GraphicsContextBase, fill: _Colour, outlines: list[str]) -> None:
        clip, paint = self._clip(gc), _paint(gc, fill)
        is_plain = 'fill="none"' in paint and "opacity" not in paint
        self._elements += [
            (clip, paint, outline) if is_plain else (clip, f'<path{paint} d="{outline}"/>', "")
            for outline in filter(None, outlines)
        ]

    def _clip(self, gc: GraphicsContextBase) -> str:
        if (box := gc.get_clip_rectangle()) is None:
            return ""
        x, y, width, height = box.bounds
        top = self.height - y - height
        return f'x="{x:.2f}" y="{top:.2f}" width="{width:.2f}" height="{height:.2f}"'


def _outline(vertices: Any, codes: Any) -> str:
    """Path data. A curve's command is written once, before the first of its points."""
    parts, owed = [], 0
    for (x, y), code in zip(vertices.tolist(), codes.tolist(), strict=True):
        if code in _COMMANDS:
            parts.append(f"{' ' if owed else _COMMANDS[code]}{x:.2f} {y:.2f}")
            owed = (owed or Path.NUM_VERTICES_FOR_CODE[code]) - 1
        elif code == Path.CLOSEPOLY:
            parts.append("z")
    return "".join(parts)


def _paint(gc: GraphicsContextBase, fill: _Colour) -> str:
    paint = ' fill="none"' if fill is None else _colour("fill", gc, fill)
    if not (width := gc.get_linewidth()) or not gc.get_rgb()[3]:
        return paint
    paint += f'{_colour("stroke", gc, gc.get_rgb())} stroke-width="{width:.3g}"'
    if (join := gc.get_joinstyle()) != "round":
        paint += f' stroke-linejoin="{join}"'
    if (dashes := gc.get_dashes()[1]) is not None:
        paint += f' stroke-dasharray="{" ".join(f"{dash:.3g}" for dash in np.ravel(dashes))}"'
    return paint + _CAPS[gc.get_capstyle()]


def _colour(name: str, gc: GraphicsContextBase, colour: Any) -> str:
    red, green, blue, alpha = (*colour, 1.0)[:4]
    alpha = gc.get_alpha() if gc.get_forced_alpha() else alpha
    opacity = f' {name}-opacity="{alpha:.3g}"' if alpha < 1 else ""
    return f' {name}="{to_hex((red, green, blue))}"{opacity}'


def _family(font: FontProperties) -> str:
    sans = ", ".join([*map(repr, rcParams["font.sans-serif"]), "sans-serif"])
    return ", ".join(sans if name == "sans-serif" else repr(name) for name in font.get_family())


@lru_cache(maxsize=4096)
def _measured(
    text: str, font: FontProperties, _sans: tuple[str, ...]
) -> tuple[float, float, float]:
    """``_sans`` keys the cache: a style can change what a family means."""
    return TextToPath().get_text_width_height_descent(text, font, ismath=False)
