"""How a hierarchical clustering is stored: as its merges, and the labels of their rows."""

from typing import Any

import numpy as np

from islr_py.models.shared.unsupervised.saving import VARIABLES, unsupervised_saving
from islr_py.numerics.linkage import UPDATES
from islr_py.saving.facts import Array, Maybe, Real, String, Wholes
from islr_py.saving.values import ROW_LABELS


def _is_tree(fit: Any) -> bool:
    """Whether each row and each merge but the last is joined once, by a later merge."""
    n, nodes = fit.nobs(), fit._children
    is_once = n > 1 and np.array_equal(np.sort(nodes, axis=None), np.arange(2 * n - 2))
    has_each_row = fit.observations is None or len(fit.observations) == n
    return bool(is_once and has_each_row and (nodes.max(axis=1) < n + np.arange(n - 1)).all())


SAVING = unsupervised_saving(
    {
        "variables": ("observations", Maybe(VARIABLES)),
        "distance": ("dist_method", Maybe(String())),
        "power": ("_power", Real(0)),
        "linkage": ("method", String(UPDATES)),
        "row_labels": ("_labels", ROW_LABELS),
        "merges": ("_children", Wholes("merges", 2)),
        "heights": ("_heights", Array("merges")),
    },
    rules={"be a tree of its rows": _is_tree},
    keeps_rows="each row's label and its place in the tree",
)
