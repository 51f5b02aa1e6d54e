"""The drawn tree.

A small tree hangs from its root, as in the book. A larger one lies on its side with a row for each
leaf. Each split stands between the last leaf of one branch and the first of the other, where
nothing else is drawn to its right, so labels of any length never collide. Lengths are in points.
"""

import heapq
import textwrap
from dataclasses import dataclass

import numpy as np

from islr_py.arguments import whole_number
from islr_py.arrays import Floats
from islr_py.models.tree.fit import TreeFit
from islr_py.models.tree.rules import question
from islr_py.numerics.tree_nodes import Tree, TreeSplit
from islr_py.results.charts import Axis, Chart, Labels, Layer, Points, Segments
from islr_py.results.layout import display_width, widest
from islr_py.results.readable import readable

LEAVES_ON_A_PAGE = 30

_INCH, _WIDTH, _MARGINS, _TRIMMINGS = 72.0, 460.0, 24.0, 52.0
_LETTER = 4.7
_ROW, _TIER, _WIDEST_STEP = 15.5, 44.0, 40.0
_MOST_UPRIGHT_LEAVES, _MOST_LEAVES = 10, 400
_LONGEST_QUESTION, _LONGEST_CLASS = 50, 24


@dataclass(frozen=True, eq=False)
class _Sketch:
    """The nodes drawn. ``across`` counts leaves, and puts a split midway between two of them."""

    tree: Tree
    across: Floats
    depths: Floats
    questions: list[str]
    outcomes: list[tuple[str, str]]


def tree_charts(fit: TreeFit, leaves: int = 60) -> list[Chart]:
    """The tree, or if it has more than ``leaves`` leaves, its strongest splits."""
    whole = fit._structure
    shown = _strongest(whole, whole_number("leaves", leaves, 2, _MOST_LEAVES))
    sizes = _leaves_below(whole)
    below = {node.number: int(size) for node, size in zip(whole.nodes, sizes, strict=True)}
    sketch = _Sketch(
        shown,
        _across(shown),
        np.array([node.depth for node in shown.nodes], dtype=float),
        [_short_question(fit, node.split) for node in shown.nodes if node.split],
        [_outcome(fit, shown, at, below) for at in np.flatnonzero(shown.is_leaf).tolist()],
    )
    part = "" if shown.size == whole.size else f", cut to {shown.size} of {whole.size:,} leaves"
    title = f"Tree for {fit.design.response}{part}"
    return [_upright(sketch, title) or _sideways(sketch, title)]


def _strongest(tree: Tree, leaves: int) -> Tree:
    """Starting from the root, open the split that gains most until there are enough leaves."""
    position = {node.number: at for at, node in enumerate(tree.nodes)}
    kept = np.zeros(len(tree), dtype=bool)
    waiting = [(0.0, 1)] if len(tree) > 1 else []
    for _ in range(min(leaves, tree.size) - 1):
        _, number = heapq.heappop(waiting)
        kept[position[number]] = True
        for child in (2 * number, 2 * number + 1):
            if split := tree.nodes[position[child]].split:
                heapq.heappush(waiting, (-split.gain, child))
    return tree.keeping(kept)


def _leaves_below(tree: Tree) -> Floats:
    return tree.branch_totals(tree.is_leaf.astype(float))


def _across(tree: Tree) -> Floats:
    leaves_before: Floats = tree.is_leaf.cumsum(dtype=float) - tree.is_leaf
    in_first_branch = np.roll(_leaves_below(tree), -1)
    return np.where(tree.is_leaf, leaves_before, leaves_before + in_first_branch - 0.5)


def _short_question(fit: TreeFit, split: TreeSplit) -> str:
    """Name as many levels as fit. Failing that, cut out the middle, which spares a threshold."""
    for most_levels in range(12, 0, -1):
        text = question(fit, split, most_levels)
        if display_width(text) <= _LONGEST_QUESTION:
            return text
    return _clipped(text, _LONGEST_QUESTION)


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _outcome(fit: TreeFit, tree: Tree, position: int, below: dict[int, int]) -> tuple[str, str]:
    """A leaf's prediction, and the rows on which it rests."""
    node = tree.nodes[position]
    rows = f"n = {readable(node.weight)}"
    if below[node.number] > 1:
        rows += f", {below[node.number]:,} leaves"
    if fit.classes is None:
        return readable(node.means[0], 4), rows
    label = _clipped(fit.response.class_labels[node.winner], _LONGEST_CLASS)
    return f"{label} ({node.means[node.winner]:.0%})", rows


def _upright(sketch: _Sketch, title: str) -> Chart | None:
    """The root at the top; None if the labels would not fit."""
    tree, x, y = sketch.tree, sketch.across, -sketch.depths
    letters = int((_WIDTH - _MARGINS) / tree.size / _LETTER)
    if tree.size > _MOST_UPRIGHT_LEAVES:
        return None
    questions = [
        textwrap.wrap(text, 2 * letters - 3, break_long_words=False) for text in sketch.questions
    ]
    outcomes = [
        [*textwrap.wrap(top, letters, break_long_words=False), n] for top, n in sketch.outcomes
    ]
    if any(len(lines) > 2 or widest(lines) > 2 * letters - 3 for lines in questions) or any(
        len(lines) > 3 or widest(lines) > letters for lines in outcomes
    ):
        return None
    splits, leaves = ~tree.is_leaf, tree.is_leaf
    layers = [
        *_skeleton(tree, x, y, upright=True),
        Labels(x[splits], y[splits], list(map("\n".join, questions)), "centre", True, colour="ink"),
        Labels(x[leaves], y[leaves], list(map("\n".join, outcomes)), "below", colour="ink"),
    ]
    limits = y.min() - 0.85, 0.35
    return Chart(
        f"{title}: go left if true",
        Axis(hidden=True, limits=(-0.5, tree.size - 0.5)),
        Axis(hidden=True, limits=limits),
        layers,
        alt=_alt(sketch, title),
        size=(_WIDTH / _INCH, ((limits[1] - limits[0]) * _TIER + _TRIMMINGS) / _INCH),
    )


def _sideways(sketch: _Sketch, title: str) -> Chart:
    """The root at the left, and the leaves in a column at the right."""
    tree, splits, leaves = sketch.tree, ~sketch.tree.is_leaf, sketch.tree.is_leaf
    outcomes = [f"{top}   {rows}" for top, rows in sketch.outcomes]
    end = _WIDTH - _MARGINS - _LETTER * widest(outcomes) - 8
    room = end - 6 - _LETTER * np.array([display_width(text) for text in sketch.questions])
    step = np.min(np.maximum(room, 60) / np.maximum(sketch.depths[splits], 1), initial=_WIDEST_STEP)
    x, y = np.where(leaves, end, step * sketch.depths), -sketch.across
    layers = [
        *_skeleton(tree, x, y, upright=False),
        Labels(x[splits], y[splits], sketch.questions, "right", colour="ink"),
        Labels(x[leaves] + 2, y[leaves], outcomes, "right", colour="ink"),
    ]
    return Chart(
        f"{title}: go up if true",
        Axis(hidden=True, limits=(-2, _WIDTH - _MARGINS - 2)),
        Axis(hidden=True, limits=(0.5 - tree.size, 0.5)),
        layers,
        alt=_alt(sketch, title),
        size=(_WIDTH / _INCH, (tree.size * _ROW + _TRIMMINGS) / _INCH),
    )


def _skeleton(tree: Tree, x: Floats, y: Floats, *, upright: bool) -> list[Layer]:
    """An elbow from each node's parent to the node, and a mark at each leaf."""
    above = tree.parents[1:]
    corner = (x[1:], y[above]) if upright else (x[above], y[1:])
    groups = {k: tree.is_leaf & (tree.winners == k) for k in np.unique(tree.winners).tolist()}
    return [
        Segments(x[above], y[above], *corner, colour="muted"),
        Segments(*corner, x[1:], y[1:], colour="muted"),
        *(Points(x[group], y[group], "square", colour=k) for k, group in groups.items()),
    ]


def _alt(sketch: _Sketch, title: str) -> str:
    if not sketch.questions:
        return f"{title}, with no splits."
    return f"{title}, with {sketch.tree.size} leaves. The first split is {sketch.questions[0]}."
