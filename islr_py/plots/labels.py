"""Text at points of a chart. Lengths are in points, from the axes' lower left corner.

A label that goes "beside" its point picks, from rings of candidates that are free of points and
other labels, a place that is near and crosses few lines. The most crowded labels pick first. One
that ends up far away gets a leader line, and one with no free place is left out. Labels that share
one x, as at the ends of curves, stand in a column to its right.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from matplotlib.axes import Axes

from islr_py.arrays import Floats, Mask
from islr_py.plots import style
from islr_py.plots.thinning import complete, evenly, floats
from islr_py.results.charts import Labels, Layer, Line, Points, Segments

_MOST_LABELS = 500
_MOST_INK = 3_000
_SPOTS_ON_A_LINE = 150
_WIDEST = 130.0
_CLEARANCE = 3.5
_DOT = 2.0
_RINGS = (_CLEARANCE, 7, 12, 18, 25, 33, 42, 54, 68)
_LEADER_FROM = 10
# Costs count the spots of line that a label covers.
_COST_OF_A_RING, _COST_OF_A_CROWD = 2, 7
_ANGLES = np.radians([0, 180, 90, 270, 40, 140, 320, 220, 20, 160, 340, 200, 65, 115, 295, 245])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_SIDES = {"centre": (0, 0), "above": (0, 1), "below": (0, -1), "left": (-1, 0), "right": (1, 0)}


@dataclass(frozen=True, eq=False)
class _Label:
    layer: Labels
    text: str
    point: tuple[float, float]
    half: Floats

    def offset(self, side: Floats, distance: float) -> Floats:
        """From the point to the centre of the text, when that stands off to one side."""
        return np.asarray(side * distance + np.clip(side * 1.5, -1, 1) * self.half)


def make_room(ax: Axes, layers: Sequence[Labels], size: tuple[float, float]) -> None:
    """Widen any limits that follow the data, so that labels with a fixed place fit inside."""
    fixed = [label for label in _labels(layers) if label.layer.place != "beside"]
    if not fixed:
        return
    to_unit = ax.transScale + ax.transLimits
    offsets = np.array([label.offset(_side(label), _CLEARANCE) for label in fixed]) / size
    halves = np.array([label.half for label in fixed]) / size
    for _ in range(2):
        centres = to_unit.transform([label.point for label in fixed]) + offsets
        corners = np.vstack([centres - halves, centres + halves])
        ax.update_datalim(to_unit.inverted().transform(corners))
        ax.autoscale_view()


def place(ax: Axes, layers: Sequence[Layer]) -> None:
    """Write a chart's labels on axes whose size and limits are final."""
    labels = list(_labels([layer for layer in layers if isinstance(layer, Labels)]))
    if not labels:
        return
    size = floats(ax.bbox.size) * 72 / ax.figure.dpi
    to_unit = ax.transData + ax.transAxes.inverted()
    anchors = to_unit.transform([label.point for label in labels]) * size
    ink = to_unit.transform(_ink(layers)) * size
    dots = _Dots(to_unit.transform(_points(layers)) * size, size)
    in_view = np.all((anchors > -1) & (anchors < size + 1), axis=1)
    is_free = np.array([label.layer.place == "beside" for label in labels])
    if is_free.all() and _stack(ax, labels, anchors, size):
        return
    neighbours = (np.abs(anchors[:, None] - anchors).sum(axis=2) < 40).sum(axis=1)
    taken = np.column_stack([anchors, np.full_like(anchors, _DOT)])[in_view & is_free]
    for i in np.lexsort((-neighbours, is_free)):
        if not in_view[i]:
            continue
        label = labels[i]
        found = (
            _free_place(label, anchors[i], taken, dots, ink, size)
            if is_free[i]
            else (label.offset(_side(label), _CLEARANCE), _CLEARANCE)
        )
        if found is not None:
            _write(ax, label, *found)
            leader = np.pad(_leader(anchors[i], *found), ((0, 0), (0, 2)))
            taken = np.vstack([taken, leader, [*(anchors[i] + found[0]), *label.half]])


def _stack(ax: Axes, labels: Sequence[_Label], anchors: Floats, size: Floats) -> bool:
    """Write labels in a column, each as near its own height as it can be, if they suit one."""
    halves = np.array([label.half for label in labels])
    widest, line = 2 * halves.max(axis=0)
    has_room = anchors[0, 0] + widest < size[0] and line * len(labels) < size[1]
    if len(labels) < 2 or np.ptp(anchors[:, 0]) > 0 or not has_room:
        return False
    order = np.argsort(anchors[:, 1], kind="stable")
    # Less the lines below each, the heights need only rise.
    below = line * np.arange(len(labels))
    lowered = scipy.optimize.isotonic_regression(anchors[order, 1] - below).x
    heights = below + np.clip(lowered, line / 2, size[1] - below[-1] - line / 2)
    for i, height in zip(order, heights, strict=True):
        offset = np.array([_CLEARANCE + halves[i, 0], height - anchors[i, 1]])
        _write(ax, labels[i], offset, _CLEARANCE)
    return True


def _labels(layers: Sequence[Labels]) -> Iterator[_Label]:
    for layer in layers:
        x, y, size = floats(layer.x), floats(layer.y), style.SMALL_SIZE * layer.size
        texts = list(layer.texts)
        for i in evenly(len(texts), _MOST_LABELS):
            text = style.printable(str(texts[i]))
            if layer.place == "beside":
                text = style.wrapped(text, size, _WIDEST, most_lines=1)
            if text and np.isfinite([x[i], y[i]]).all():
                extent = np.array([style.width_of(text, size) + 2, style.height_of(text, size) - 1])
                yield _Label(layer, text, (x[i], y[i]), extent / 2 + 2 * layer.boxed)


def _side(label: _Label) -> Floats:
    return np.array(_SIDES[label.layer.place], dtype=float)


class _Dots:
    """Where the points are, as running totals on a grid, which is quick for any number."""

    def __init__(self, points: Floats, size: Floats) -> None:
        self._last = np.maximum(np.ceil(size), 1).astype(np.intp)
        counts = np.histogramdd(points, self._last, [(0, end) for end in self._last])[0]
        self._totals = np.pad(counts.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))

    def touch(self, centres: Floats, half: Floats) -> Mask:
        """Whether a box about each centre would cover any part of a point."""
        corners = np.floor(centres - half - _DOT), np.ceil(centres + half + _DOT)
        (x0, y0), (x1, y1) = (np.clip(c, 0, self._last).astype(np.intp).T for c in corners)
        totals = self._totals
        return np.asarray(totals[x1, y1] + totals[x0, y0] > totals[x0, y1] + totals[x1, y0])


def _points(layers: Sequence[Layer]) -> Floats:
    each = [np.column_stack(complete(p.x, p.y)) for p in layers if isinstance(p, Points)]
    return np.vstack([np.empty((0, 2)), *each])


def _ink(layers: Sequence[Layer]) -> Floats:
    """A sample of the places that have a line on them."""
    spots = [np.empty((0, 2))]
    for layer in layers:
        if isinstance(layer, Segments):
            ends = np.column_stack(complete(layer.x0, layer.y0, layer.x1, layer.y1))
            spots.append(np.linspace(ends[:, :2], ends[:, 2:], 30).reshape(-1, 2))
        elif isinstance(layer, Line) and np.isfinite(path := np.c_[layer.x, layer.y]).all():
            steps = 1 + _SPOTS_ON_A_LINE // max(len(path), 1)
            spots.append(np.linspace(path[:-1], path[1:], steps + 1)[1:].reshape(-1, 2))
    ink = np.vstack(spots)
    return ink[evenly(len(ink), _MOST_INK)]


def _free_place(
    label: _Label, anchor: Floats, taken: Floats, dots: _Dots, ink: Floats, size: Floats
) -> tuple[Floats, float] | None:
    """``taken`` has a row for each obstacle: its centre, and half its width and height."""
    # Points on the rim of a cloud have empty space on their outer side.
    outward = (anchor / size - 0.5) @ _DIRECTIONS[:4].T
    sides = np.vstack([_DIRECTIONS[:4][np.argsort(-outward, kind="stable")], _DIRECTIONS[4:]])
    best, least_cost = None, np.inf
    for ring, distance in enumerate(_RINGS):
        if least_cost <= ring * _COST_OF_A_RING:
            break
        offsets = label.offset(sides, distance)
        centres = anchor + offsets
        inside = np.all((centres >= label.half) & (centres <= size - label.half), axis=1)
        touches = np.abs(centres[:, None] - taken[:, :2]) < taken[:, 2:] + label.half
        is_taken = np.any(np.all(touches, axis=2), axis=1) | dots.touch(centres, label.half)
        for side in np.flatnonzero(inside & ~is_taken):
            covered = np.all(np.abs(centres[side] - ink) < label.half + 1, axis=1).sum()
            leader = _leader(anchor, offsets[side], distance)
            struck = np.all(np.abs(leader[:, None] - taken[:, :2]) < taken[:, 2:], axis=2).sum()
            cost = min(covered, _COST_OF_A_CROWD) + struck + ring * _COST_OF_A_RING
            if cost < least_cost:
                best, least_cost = (offsets[side], distance), cost
            if not covered + struck:
                break
    return best


def _leader(anchor: Floats, offset: Floats, distance: float) -> Floats:
    """Places along the line from a point to its label; none if the label is too near for one."""
    steps = np.arange(2 * _DOT, distance, 2 * _DOT) if distance > _LEADER_FROM else np.empty(0)
    return floats(anchor + np.outer(steps, offset) / np.linalg.norm(offset))


def _write(ax: Axes, label: _Label, offset: Floats, distance: float) -> None:
    colour = style.shade(label.layer.colour)
    box = {"boxstyle": "round,pad=0.25", "fc": style.PAPER, "ec": colour, "lw": 0.6}
    leader = {"arrowstyle": "-", "color": style.MUTED, "lw": 0.4, "shrinkA": 0, "shrinkB": 0}
    # Starting at the text's nearest edge is much quicker than clipping the line to its box.
    leader |= {"patchA": None, "relpos": tuple(0.5 - np.clip(offset / label.half, -1, 1) / 2)}
    ax.annotate(
        label.text,
        label.point,
        xytext=(offset[0], offset[1]),
        textcoords="offset points",
        ha="center",
        va="center",
        annotation_clip=False,
        bbox=box if label.layer.boxed else None,
        arrowprops=leader if distance > _LEADER_FROM else None,
        **style.literal(label.text, style.SMALL_SIZE * label.layer.size, colour),
    )
