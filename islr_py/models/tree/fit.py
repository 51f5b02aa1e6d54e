"""A fitted tree."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import one_of
from islr_py.arrays import ArrayLike
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.models.tree import pruning, rules
from islr_py.models.tree.grown_tree import GrownTree
from islr_py.models.tree.sequence import TreeSequence
from islr_py.models.tree.summary import TreeSummary, shortened, summarise
from islr_py.results.tables import Table


class TreeFit(GrownTree):
    """A fitted tree. ``tidy()`` lists its nodes, and ``rules()`` its leaves."""

    simpler_when_larger = ("mincut", "mindev", "minsize")

    @property
    def where(self) -> pd.Series:
        """For each row used, the position in ``tidy()`` of its leaf."""
        return self.frame.series(self._reached(self.frame))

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
