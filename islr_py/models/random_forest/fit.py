"""A fitted forest: its predictions, out-of-bag error and importance."""

from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.arguments import flag, one_of
from islr_py.arrays import Floats
from islr_py.core.predictions import OUT_OF_BAG, HeldOut
from islr_py.core.summaries import one_row
from islr_py.data.frames import Data
from islr_py.formula.frame import ModelFrame
from islr_py.models.random_forest.out_of_bag import Forest
from islr_py.models.shared.ensemble import Ensemble
from islr_py.models.shared.single_precision import Ruler
from islr_py.models.shared.split_variables import feature_matrix
from islr_py.results.tables import Table

_R_TYPES = {"response": "class", "vote": "prob"}
# Work is counted in rows times trees. Each call costs about as much as this many more rows.
_OVERHEAD_ROWS = 500
_QUICK_REFIT = 200_000
_QUICK_PERMUTATION = 30_000_000


class RandomForestFit(Ensemble):
    """The result of ``random_forest`` or ``bagging``."""

    fitted_rows = OUT_OF_BAG

    _ruler: Ruler
    _forest: Forest

    simpler_when_larger = ("nodesize",)

    @property
    def title(self) -> str:
        method = "Bagged trees" if self.mtry == len(self._features) > 1 else "Random forest"
        return f"{method} for {self.type}"

    @property
    def type(self) -> str:
        """Either "regression" or "classification"."""
        return self._task

    @property
    def ntree(self) -> int:
        """The number of trees."""
        return len(self._forest.trees)

    @property
    def mtry(self) -> int:
        """The number of variables tried at each split."""
        return self._forest.bagger.mtry

    @property
    def treesize(self) -> pd.Series:
        """Each tree's number of leaves."""
        return pd.Series([tree.n_leaves for tree in self._forest.trees], self._tree_counts)

    @property
    def oob_error(self) -> float:
        """The mean squared error, or error rate, with each row predicted by trees that lack it."""
        return float(self._forest.errors[-1, 0] * self._spread**2)

    @property
    def oob_curve(self) -> pd.DataFrame:
        """The out-of-bag error of the first 1, 2, ... trees: overall, then within each class."""
        errors = self._forest.errors * self._spread**2
        return pd.DataFrame(errors, self._tree_counts, ["OOB", *self.response.class_labels])

    @property
    def mse(self) -> pd.Series | None:
        """R's name for a regression's ``oob_curve``."""
        return self.oob_curve["OOB"].rename("mse") if self.classes is None else None

    @property
    def err_rate(self) -> pd.DataFrame | None:
        """R's name for a classifier's ``oob_curve``."""
        return None if self.classes is None else self.oob_curve

    @property
    def predicted(self) -> pd.Series | pd.DataFrame:
        """R's name for the out-of-bag predictions."""
        return self.fitted()

    @property
    def is_quick(self) -> bool:
        return super().is_quick and self._work <= _QUICK_REFIT

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str | None = None,
        threshold: float | None = None,
    ) -> pd.Series | pd.DataFrame:
        """The trees' mean, their majority vote, or with ``type="prob"`` their shares of the vote.

        Without new data the predictions are out-of-bag, as in R: each row's comes from the trees
        grown without it, and is NaN if there are none. Pass the data to use every tree.
        """
        if self.classes is not None and type in _R_TYPES:
            type = _R_TYPES[type]
        return super().predict(newdata, type=type, threshold=threshold)

    def importance(self, type: int | None = None, *, scale: bool = True) -> pd.DataFrame:
        """Each variable's permutation importance (``type=1``), impurity importance (2), or both.

        The first is the mean rise in a tree's out-of-bag error when the variable is shuffled,
        divided by its standard error unless ``scale=False``. The second is the fall in RSS or
        Gini index over the variable's splits, averaged over the trees.
        """
        one_of("type", type, [None, 1, 2])
        gains = np.mean([tree.purity_gains for tree in self._forest.trees], axis=0)
        name = "IncNodePurity" if self.classes is None else "MeanDecreaseGini"
        impurity = self._by_variable(gains * self._spread**2).to_frame(name)
        if type == 2:
            return Table.of(impurity)
        mean, error = self._permutation_mean_and_error
        if flag("scale", scale):
            mean = mean / np.where(error > 0, error, 1.0)
        overall = "%IncMSE" if self.classes is None else "MeanDecreaseAccuracy"
        columns = [*self.response.class_labels, overall]
        permutation = pd.DataFrame(np.roll(mean, -1, axis=1), impurity.index, columns)
        parts = [permutation.iloc[:, -1:]] if type == 1 else [permutation, impurity]
        return Table.of(pd.concat(parts, axis=1))

    def glance(self) -> pd.DataFrame:
        """One row: the settings and the out-of-bag error."""
        figures = {"ntree": self.ntree, "mtry": self.mtry, "oob.error": self.oob_error}
        explained = {"r.squared": self._explained} if self.classes is None else {}
        return one_row({**figures, **explained, "nobs": self.nobs()})

    def held_out(self) -> HeldOut:
        return HeldOut(OUT_OF_BAG, self._predicted(self.frame))

    def _predicted(self, frame: ModelFrame) -> Floats:
        if self.is_training(frame):
            means = self._forest.out_of_bag.copy()
        else:
            means = self._forest.predict(self._ruler.positions(feature_matrix(frame)))
        return means if self.classes else self._centre + self._spread * means[:, 0]

    @property
    def _tree_counts(self) -> pd.Index:
        return pd.RangeIndex(1, self.ntree + 1, name="ntree")

    @property
    def _explained(self) -> float:
        variance = self.observed(self.frame)[self.frame.weights_or_ones > 0].var()
        return float(1 - self.oob_error / variance) if variance else np.nan

    @property
    def _work(self) -> int:
        return (len(self.frame) + _OVERHEAD_ROWS) * self.ntree

    @property
    def _permutes_quickly(self) -> bool:
        is_done = self.call.options["importance"]
        return bool(is_done) or self._work * len(self._features) <= _QUICK_PERMUTATION

    @cached_property
    def _permutation_mean_and_error(self) -> tuple[Floats, Floats]:
        owners, variables = pd.factorize(pd.Series([f.variable for f in self._features]))
        groups = [np.flatnonzero(owners == k) for k in range(len(variables))]
        rises = self._forest.permutation_losses(groups, self.call.options["n_jobs"])
        unit = self._spread**2
        return unit * rises.mean(axis=0), unit * rises.std(axis=0) / np.sqrt(self.ntree)

    def _leading_measure(self) -> pd.Series:
        is_numeric = self.classes is None
        if self._permutes_quickly:
            name = f"Rise in {'mean squared error' if is_numeric else 'error rate'} when shuffled"
            return self.importance(1, scale=False).iloc[:, 0].rename(name)
        name = f"Fall in {'RSS' if is_numeric else 'Gini index'} from its splits"
        return self.importance(2).iloc[:, 0].rename(name)
