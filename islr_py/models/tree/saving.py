"""How a tree is stored: a row for each node, then for its left branch, then for its right."""

from functools import reduce
from types import SimpleNamespace as Parts
from typing import Any

import numpy as np

from islr_py.models.shared.ensemble_saving import FEW_ROWS, SMALL_LEAVES
from islr_py.models.shared.split_variables import features_in
from islr_py.models.tree.fit import TreeFit
from islr_py.models.tree.pruning import Cut
from islr_py.numerics.tree_growing import MAX_DEPTH, Control
from islr_py.numerics.tree_nodes import Tree, TreeNode, TreeSplit
from islr_py.numerics.tree_splits import NEITHER
from islr_py.saving.facts import (
    Array,
    ByName,
    Converted,
    Facts,
    Flag,
    ListOf,
    Maybe,
    Real,
    Record,
    Saving,
    String,
    Wholes,
    require,
)
from islr_py.saving.values import VECTOR

_NO_SPLIT = TreeSplit(-1, 0.0)
_ROUNDING = 1e-12

_NODES: Facts = {
    "weights": Array("nodes", least=0),
    "deviances": Array("nodes"),
    "means": Array("nodes", "classes"),
    "predicted_classes": ("winners", Wholes("nodes", below="classes")),
    "listed_classes": ("labels", Wholes("nodes", below="classes")),
    "columns": Wholes("nodes", least=-1),
    "gains": Array("nodes"),
    "thresholds": Array("nodes", finite=False),
    "n_levels": Wholes("nodes"),
    "level_sides": Wholes(None, least=NEITHER, below=2),
}
_CONTROL: Facts = {**dict.fromkeys(["mincut", "minsize", "mindev"], Real(0)), "gini": Flag()}
_CUT: Facts = {
    "method": String(["deviance", "misclass"]),
    "by": String(["best", "k"]),
    "value": Real(finite=False),
}


def _as_arrays(tree: Tree) -> Parts:
    splits = [node.split or _NO_SPLIT for node in tree.nodes]
    sides = [np.arange(0) if split.sides is None else split.sides for split in splits]
    return Parts(
        **{n: getattr(tree, n) for n in ("weights", "deviances", "means", "winners", "labels")},
        columns=[split.column for split in splits],
        gains=[split.gain for split in splits],
        thresholds=[split.threshold for split in splits],
        n_levels=list(map(len, sides)),
        level_sides=np.concatenate(sides),
    )


def _as_tree(stored: Parts) -> Tree:
    require(stored.n_levels.sum() == len(stored.level_sides), "have a side for each level")
    sides = np.split(stored.level_sides, stored.n_levels.cumsum()[:-1])
    nodes, waiting = [], [1]
    for at, column in enumerate(stored.columns.tolist()):
        require(waiting and waiting[-1] < 2 ** (MAX_DEPTH + 1), "give each node a place")
        number, split = waiting.pop(), None
        if column >= 0:
            gain, threshold = float(stored.gains[at]), float(stored.thresholds[at])
            require(len(sides[at]) or not np.isnan(threshold), "have a rule for each split")
            split = TreeSplit(column, gain, threshold, sides[at] if len(sides[at]) else None)
            waiting += [2 * number + 1, 2 * number]
        totals = float(stored.weights[at]), float(stored.deviances[at]), stored.means[at]
        classes = int(stored.winners[at]), int(stored.labels[at])
        nodes.append(TreeNode(number, *totals, *classes, split))
    require(not waiting, "have two branches for each split")
    return Tree(nodes)


def _cut(method: str, by: str, value: float) -> Cut:
    return Cut(method, by, int(value) if by == "best" else value)


def _derived(fit: TreeFit) -> dict[str, Any]:
    call = reduce(lambda call, cut: cut.after(call), fit._cuts, fit.call)
    return {"call": call, "_features": features_in(fit.design, ())}


def _suits_predictors(fit: TreeFit) -> bool:
    n_levels = {j: len(feature.levels or ()) for j, feature in enumerate(fit._features)}
    splits = (node.split for node in fit._structure.nodes if node.split)
    return all(n_levels.get(s.column) == (0 if s.sides is None else len(s.sides)) for s in splits)


def _kept(fit: TreeFit) -> str:
    """A weight does not say how many rows it is made of, so a leaf that does not vary counts."""
    tree = fit._structure
    is_even = tree.deviances <= _ROUNDING * tree.deviances[0]
    is_small = is_even if fit._is_weighted else tree.weights <= FEW_ROWS
    return SMALL_LEAVES if is_small.any() else ""


SAVING = Saving(
    {
        "nodes": ("_structure", Converted(Record(Parts, _NODES), _as_arrays, _as_tree)),
        "settings": ("control", Record(Control, _CONTROL)),
        "prunings": ("_cuts", ListOf(Record(_cut, _CUT))),
        "dates": ("_dates", ByName(VECTOR)),
        "residual_summary": ("_residual_spread", Maybe(Array(6))),
    },
    _derived,
    {"split on its predictors": _suits_predictors},
    keeps_rows=_kept,
)
