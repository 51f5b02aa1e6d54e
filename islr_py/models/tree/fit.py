"""Classification and regression trees, as R's package tree grows them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, number, one_of
from islr_py.arrays import ArrayLike
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, PerRow
from islr_py.interface import Training, refuse_unused
from islr_py.models.shared.split_variables import Feature, features_of, target_of
from islr_py.models.tree import pruning, rules
from islr_py.models.tree.grown_tree import GrownTree, as_sample
from islr_py.models.tree.sequence import TreeSequence
from islr_py.models.tree.summary import TreeSummary, shortened, summarise
from islr_py.numerics.tree_growing import MAX_DEPTH, Control, grow
from islr_py.numerics.tree_nodes import Tree
from islr_py.numerics.tree_splits import MOST_SEARCHED_LEVELS
from islr_py.results.tables import Table

_MINCUT, _MINSIZE = 5.0, 10.0
_MANY_LEVELS = 32
_MOST_CLASS_CELLS = 100_000_000


class TreeFit(GrownTree):
    """A fitted tree. ``tidy()`` lists its nodes, and ``rules()`` its leaves."""

    simpler_when_larger = ("mincut", "mindev", "minsize")

    @property
    def where(self) -> pd.Series:
        """For each row used, the position in ``tidy()`` of its leaf."""
        return self.frame.series(self._reached(self.frame))

    @cached_property
    def _cuts(self) -> list[pruning.Cut]:
        return pruning.cuts_of(self.call)

    def __repr__(self) -> str:
        return shortened(str(self))

    def summary(self) -> TreeSummary:
        """The size, the variables used, and the deviance and errors on the training rows."""
        return summarise(self)

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str | None = None,
        threshold: float | None = None,
    ) -> pd.Series | pd.DataFrame:
        """The mean, or the commonest class, of each row's leaf; NaN where a predictor is missing.

        ``type="prob"`` gives the classes' shares, and ``"where"`` the node's position in
        ``tidy()``. A row stops early at a split that never saw its level of a factor.
        """
        frame = self.frame_for(newdata)
        usual = ["response"] if self.classes is None else ["class", "prob"]
        kind = one_of("type", type or usual[0], [*usual, "vector", "where"])
        if kind != "where":
            return self._prediction(frame, usual[-1] if kind == "vector" else kind, threshold)
        if threshold is not None:
            raise DataError('threshold= goes with type="class".')
        return frame.series(self._reached(frame))

    def prune_tree(
        self,
        k: ArrayLike | None = None,
        best: int | None = None,
        *,
        method: str = "deviance",
        newdata: Data | None = None,
        eps: float = pruning.EPS,
    ) -> "TreeFit | TreeSequence":
        """The subtree that minimises cost + k × leaves, or the sequence of all such subtrees.

        Parameters
        ----------
        k
            The price of a leaf. Several values give the sequence at those values.
        best
            The number of leaves wanted. If the sequence skips it, the next larger tree is given.
        method
            The cost: ``"deviance"``, or ``"misclass"`` for the number of errors.
        newdata, eps
            Rows on which to score the sequence, and the probability that stands in for zero.
        """
        if best is None and (k is None or np.ndim(k) > 0):
            return pruning.sequence(self, method, k, newdata, eps)
        if newdata is not None:
            raise DataError("newdata= scores the whole sequence, so leave out best= and k=.")
        return pruning.Cut.of(self, method, k, best).applied_to(self)

    def prune_misclass(
        self, k: ArrayLike | None = None, best: int | None = None, *, newdata: Data | None = None
    ) -> "TreeFit | TreeSequence":
        """``prune_tree`` with the number of errors as the cost."""
        return self.prune_tree(k, best, method="misclass", newdata=newdata)

    def cv_tree(
        self,
        K: int = 10,
        *,
        method: str | None = None,
        FUN: Callable[..., Any] | None = None,
        rand: ArrayLike | None = None,
        seed: int | None = None,
    ) -> TreeSequence:
        """The pruning sequence, with each cost summed over K held-out folds.

        Each fold's tree is grown with this one's settings and pruned at the sequence's values of
        k. ``method`` is as for ``prune_tree``; ``FUN=prune_misclass`` is R's way to choose it.
        ``rand`` gives each row's fold, in place of R's draw ``sample(K, n, replace=TRUE)``.
        A held-out class that its leaf never saw is given the probability 0.001.
        """
        return pruning.cross_validate(self, pruning.method_of(method, FUN), K, rand, seed)

    def importance(self) -> pd.DataFrame:
        """Each variable's splits, and the fall in the splitting criterion that they bring."""
        splits = [node.split for node in self._structure.nodes if node.split is not None]
        labels = pd.Index(self.design.terms.labels)
        owners = labels.get_indexer(pd.Index([self._features[s.column].variable for s in splits]))
        falls = np.bincount(owners, [split.gain for split in splits], len(labels)).astype(float)
        columns = {
            "Reduction": falls,
            "Percent": 100 * falls / (falls.sum() or 1),
            "Splits": np.bincount(owners, minlength=len(labels)),
        }
        table = pd.DataFrame(columns, labels)
        return Table.of(table.sort_values("Reduction", ascending=False, kind="stable"))

    def rules(self) -> pd.DataFrame:
        """A row for each leaf: the conditions that lead to it, its size and its prediction."""
        leaves = self.tidy()[self._structure.is_leaf].set_index("node")
        leaves.insert(0, "rule", rules.leaf_rules(self))
        if self.classes is not None:
            winners = self._structure.winners[self._structure.is_leaf]
            leaves["yval"] = self.response.labelled(winners)
        return leaves.drop(columns=["split", "var"])

    def tidy(self) -> pd.DataFrame:
        """A row for each node, as in R's ``fit$frame``. ``split`` is the condition to enter it."""
        tree, names = self._structure, rules.feature_names(self)
        columns: dict[str, Any] = {
            "node": [node.number for node in tree.nodes],
            "split": rules.conditions(self),
            "var": [names[node.split.column] if node.split else "<leaf>" for node in tree.nodes],
            "n": tree.weights,
            "dev": tree.deviances,
            "yval": tree.means[:, 0],
        }
        if self.classes is not None:
            names = [f"yprob.{label}" for label in self.response.class_labels]
            columns["yval"] = self.response.labelled(tree.labels)
            columns.update(zip(names, tree.means.T, strict=True))
        return Table.of(pd.DataFrame(columns))

    def glance(self) -> pd.DataFrame:
        """The size, depth and training error."""
        summary, tree = self.summary(), self._structure
        row: dict[str, float] = {
            "size": self.size,
            "depth": self._depth,
            "null.deviance": tree.deviances[0],
            "deviance": summary.dev,
            "df.residual": summary.df,
        }
        if summary.misclass is not None:
            row["error"] = summary.misclass.errors / summary.misclass.n
        return one_row({**row, "nobs": self.nobs()})


@known_keywords
def tree(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
    split: str = "deviance",
    mincut: float | None = None,
    minsize: float | None = None,
    mindev: float = 0.01,
) -> TreeFit:
    """Grow a classification or regression tree by recursive binary splitting.

    Each split is the one that most lowers the deviance: Σ w (y − ȳ)² for a numeric response, and
    −2 Σₖ nₖ log(nₖ / n) for classes. A factor is split into any two groups of its levels.

    Parameters
    ----------
    formula, data, subset, env
        As for ``lm``, but without interactions or offsets.
    weights
        How many rows each row counts as, in the criterion and in ``mincut`` and ``minsize``.
    split
        ``"deviance"``, or ``"gini"`` to lower n Σₖ pₖ (1 − pₖ) instead.
    mincut
        The fewest rows in a child: 5, or half of ``minsize`` if that is less.
    minsize
        The fewest rows in a node that is split: 10, or twice ``mincut`` if that is more.
    mindev
        A split must lower the criterion by more than this share of its value at the root.

    Notes
    -----
    A number is cut midway between two neighbouring values, and a new value equal to the cut goes
    right. To keep the order of a factor's levels, write ``as.numeric(x)``. With three or more
    classes, every division of up to 20 levels is tried; beyond that the search can miss the best,
    and a note says so. ``minsize=2, mindev=0`` grows the tree until no split gains anything,
    or to a depth of 500. Of equally good splits, the first variable and the lowest cut win.

    A pruned tree remembers how it was pruned, so ``update``, ``cv`` and ``boot`` prune each refit
    in the same way.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = tree("Sales ~ Price + ShelveLoc", load_data("Carseats"))
    >>> fit.prune_tree(best=2).rules()["rule"].tolist()
    ['ShelveLoc: Bad, Medium', 'ShelveLoc: Good']
    """
    control = _control(split, mincut, minsize, mindev)
    training = Training.of(formula, data, subset, weights, env)
    frame = training.frame
    refuse_unused(frame, "tree")
    features, target = features_of(frame, "tree"), target_of(frame, "tree")
    n_classes, response = target.n_classes, frame.design.response
    if control.gini and not n_classes:
        raise DataError(f'split="gini" is for classes, but {response} is a number.')
    if n_classes * len(frame) > _MOST_CLASS_CELLS:
        raise DataError(
            f"{response} has {n_classes:,} classes in {len(frame):,} rows, and the limit on their "
            f"product is {_MOST_CLASS_CELLS:,}. Merge the rare classes."
        )
    structure = grow(as_sample(frame, features, target.values, n_classes), control)
    cautions = [*_level_notes(features, n_classes), *_growth_notes(structure, control, frame)]
    options = {"split": split, "mincut": mincut, "minsize": minsize, "mindev": mindev}
    return TreeFit(
        **training.fields(tree, options, target.response, [*target.notes, *cautions]),
        _structure=structure,
        _features=features,
        control=control,
    )


def _control(split: str, mincut: float | None, minsize: float | None, mindev: float) -> Control:
    gini = one_of("split", split, ["deviance", "gini"]) == "gini"
    cut = None if mincut is None else number("mincut", mincut, 0)
    size = max(_MINSIZE, 2 * (cut or 0)) if minsize is None else number("minsize", minsize, 0)
    if cut is None:
        cut = min(_MINCUT, size // 2)
    elif cut > size / 2:
        raise DataError(
            f"mincut={cut:g} must be at most half of minsize={size:g}, since a node holds both "
            "its children. Give only one of the two."
        )
    return Control(max(cut, 1), max(size, 2), number("mindev", mindev, 0), gini)


def _level_notes(features: tuple[Feature, ...], n_classes: int) -> list[str]:
    notes = []
    for feature in features:
        n_levels = len(feature.levels or ())
        if n_levels > _MANY_LEVELS:
            notes.append(
                f"{feature.label} has {n_levels:,} levels, which can be divided in so many ways "
                "that a split on it may fit by chance. Merge rare levels, or leave it out if it "
                "identifies rows."
            )
        if n_levels > MOST_SEARCHED_LEVELS and n_classes > 2:
            notes.append(
                f"With more than {MOST_SEARCHED_LEVELS} levels in a node and more than two "
                f"classes, {feature.label} is divided by a local search, which may miss the best "
                "split."
            )
    return notes


def _growth_notes(structure: Tree, control: Control, frame: ModelFrame) -> list[str]:
    if any(node.depth == MAX_DEPTH for node in structure.nodes):
        return [f"Growth stopped at the limit of {MAX_DEPTH} levels. Raise mincut= or mindev=."]
    if structure.weights[0] < control.minsize <= frame.n_weighted:
        return [
            f"The weights add up to {structure.weights[0]:.4g}, which is below minsize="
            f"{control.minsize:g}, so nothing was split. Scale them to have a mean of 1."
        ]
    return []
