"""A tree's splits in words, and the rule that leads to each leaf."""

from datetime import tzinfo
from functools import partial

import numpy as np
import pandas as pd

from islr_py.models.shared.split_variables import Feature
from islr_py.models.tree.grown_tree import GrownTree
from islr_py.numerics.tree_nodes import TreeSplit
from islr_py.numerics.tree_splits import LEFT, RIGHT
from islr_py.results.charts import Axis
from islr_py.results.printing import label_text

_MOST_LEVELS_NAMED = 8


def feature_names(fit: GrownTree) -> list[str]:
    """The columns as R's tree names them, with a dot before a matrix variable's column."""
    return [
        f.label if f.label == f.variable else f"{f.variable}.{f.label.removeprefix(f.variable)}"
        for f in fit._features
    ]


def conditions(fit: GrownTree) -> list[str]:
    """What takes a row from each node's parent to the node, as R writes it."""
    tree, names = fit._structure, feature_names(fit)
    texts = ["root"]
    for node, parent in zip(tree.nodes[1:], tree.parents[1:], strict=True):
        split, side = tree.nodes[parent].split, node.number % 2
        assert split is not None
        if split.sides is None:
            texts.append(f"{names[split.column]} {'<>'[side]} {_threshold_text(split.threshold)}")
        elif _is_logical(fit._features[split.column]):
            texts.append(f"{names[split.column]} {'<>'[side]} 0.5")
        else:
            texts.append(f"{names[split.column]}: {','.join(_levels(fit, split, side))}")
    return texts


def question(fit: GrownTree, split: TreeSplit, most_levels: int = _MOST_LEVELS_NAMED) -> str:
    """For a reader, the condition that sends a row to the first branch."""
    return _condition(fit, {LEFT: split}, most_levels)


def leaf_rules(fit: GrownTree, most_levels: int | None = None) -> list[str]:
    """The conditions that lead to each leaf, with those on one variable merged."""
    tree = fit._structure
    # For each node and column, the latest split taken to each side, which implies the earlier.
    paths: list[dict[int, dict[int, TreeSplit]]] = [{}]
    for node, parent in zip(tree.nodes[1:], tree.parents[1:], strict=True):
        split = tree.nodes[parent].split
        assert split is not None
        earlier = paths[parent].get(split.column, {}) if split.sides is None else {}
        paths.append({**paths[parent], split.column: {**earlier, node.number % 2: split}})
    return [
        " and ".join(_condition(fit, taken, most_levels) for taken in paths[leaf].values())
        or "all rows"
        for leaf in np.flatnonzero(tree.is_leaf)
    ]


def axis_of(fit: GrownTree, column: int) -> Axis:
    """A column's name, and whether it holds days since 1970, in some time zone."""
    feature = fit._features[column]
    if (dates := fit._dates.get(feature.variable)) is None:
        return Axis(feature.label)
    return Axis(feature.label, dates=True, zone=dates.zone)


def _is_logical(feature: Feature) -> bool:
    return feature.levels == ("FALSE", "TRUE") and "factor(" not in feature.label


def _condition(fit: GrownTree, taken: dict[int, TreeSplit], most_levels: int | None) -> str:
    side, split = next(iter(taken.items()))
    name = fit._features[split.column].label
    if split.sides is not None:
        levels = _levels(fit, split, side)
        named = levels[:most_levels]
        more = f" and {len(levels) - len(named):,} more" if len(named) < len(levels) else ""
        return f"{name}: {', '.join(named)}{more}"
    axis = axis_of(fit, split.column)
    written = partial(_date_text, axis.zone) if axis.dates else _threshold_text
    cuts = {side: written(split.threshold) for side, split in taken.items()}
    if len(cuts) == 2:
        return f"{cuts[RIGHT]} ≤ {name} < {cuts[LEFT]}"
    return f"{name} {'<≥'[side]} {cuts[side]}"


def _levels(fit: GrownTree, split: TreeSplit, side: int) -> list[str]:
    levels = fit._features[split.column].levels or ()
    return [levels[code] for code in np.flatnonzero(split.sides == side)]


def _threshold_text(threshold: float) -> str:
    """C's ``%g``, with more than six digits only if the threshold has them."""
    texts = (f"{threshold:.{digits}g}" for digits in range(6, 18))
    return next(text for text in texts if float(text) == threshold)


def _date_text(zone: tzinfo | None, days: float) -> str:
    return label_text(pd.Timestamp(round(days * 86_400), unit="s", tz=zone).tz_localize(None))
