"""A fitted forest: its predictions, importance, printed text and report."""

from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.arguments import flag, one_of
from islr_py.arrays import Floats
from islr_py.core.predictions import OUT_OF_BAG, HeldOut
from islr_py.core.result import ChartMakers
from islr_py.core.summaries import one_row, with_missingness
from islr_py.data.frames import Data
from islr_py.data.vectors import number_literal
from islr_py.formula.frame import ModelFrame
from islr_py.models.random_forest.out_of_bag import Forest
from islr_py.models.shared.ensemble import Ensemble, EnsembleSummary, curve_lines
from islr_py.models.shared.single_precision import Ruler
from islr_py.models.shared.split_variables import feature_matrix
from islr_py.results.charts import Axis, Chart
from islr_py.results.document import Description, Headline, Panels, Prose, Section
from islr_py.results.numbers import format_number
from islr_py.results.printing import matrix_text
from islr_py.results.summary import wrapped
from islr_py.results.tables import Table

_R_TYPES = {"response": "class", "vote": "prob"}
_MOST_CLASS_CURVES = 3
# Work is counted in rows times trees. Each call costs about as much as this many more rows.
_OVERHEAD_ROWS = 500
_QUICK_REFIT = 200_000
_QUICK_PERMUTATION = 30_000_000


class ForestFit(Ensemble):
    """The result of ``random_forest`` or ``bagging``."""

    fitted_rows = OUT_OF_BAG

    _ruler: Ruler
    _forest: Forest
    _centre: float
    _spread: float

    simpler_when_larger = ("nodesize",)

    @property
    def title(self) -> str:
        method = "Bagged trees" if self.mtry == len(self._features) > 1 else "Random forest"
        return f"{method} for {self.type}"

    @property
    def type(self) -> str:
        """Either "regression" or "classification"."""
        return "regression" if self.classes is None else "classification"

    @property
    def ntree(self) -> int:
        """The number of trees."""
        return len(self._forest.trees)

    @property
    def mtry(self) -> int:
        """The number of variables tried at each split."""
        return self._forest.grower.mtry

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

    def __str__(self) -> str:
        lines = [
            f"\nCall:\n {self.r_call} ",
            f"               Type of random forest: {self.type}",
            f"                     Number of trees: {self.ntree}",
            f"No. of variables tried at each split: {self.mtry}\n",
        ]
        if self.classes is None:
            lines += [
                f"          Mean of squared residuals: {format_number(self.oob_error, 7)}",
                f"                    % Var explained: {_hundredths(self._explained)}",
            ]
        else:
            lines += [
                f"        OOB estimate of  error rate: {_hundredths(self.oob_error)}%",
                f"Confusion matrix:\n{matrix_text(self._oob_confusion())}",
            ]
        return with_missingness("\n".join(lines), self.frame)

    def summary(self) -> EnsembleSummary:
        """R's printed forest, then the variables by their impurity importance."""
        table = self.importance(type=2)
        table = table.sort_values(table.columns[0], ascending=False, kind="stable")
        reminder = wrapped(
            "These errors, fitted() and predict() without new data are out-of-bag: each row is "
            "predicted by the trees that were grown without it.",
            hanging="",
        )
        text = f"{self}\n\nVariable importance:\n{table!r}\n\n{reminder}"
        return EnsembleSummary(text, self.notes, table)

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

    def describe(self) -> Description:
        is_counted = (self.frame.weights_or_ones > 0).astype(np.float64)
        headlines = self._r_squared_headlines("out of bag", self.held_out()[1], is_counted)
        tried = Headline(
            "Variables tried", f"{self.mtry:,}", f"of {len(self._features):,}, at each split"
        )
        measure = (
            "How much a tree's out-of-bag error rises, on average, when a variable is shuffled."
            if self._permutes_quickly
            else "How much purer the splits on each variable make the nodes. This favours "
            "variables with many values; importance(fit) also measures by shuffling."
        )
        curve = Prose(
            "The error when each row is predicted by the trees grown without it. More trees never "
            "overfit: there are enough once the curve is level."
        )
        return self.description(
            [*headlines, Headline("Trees", f"{self.ntree:,}", "on bootstrap samples"), tried],
            self._variable_findings(),
            [
                self._variable_section(measure),
                Section(
                    "are_there_enough_trees",
                    "Are there enough trees?",
                    [Panels(self._error_charts(), curve)],
                ),
            ],
        )

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return self._centre + self._spread * self._averages(frame)[:, 0]

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        return self._averages(frame)

    def held_out(self) -> HeldOut:
        predict = self.predict_mean if self.classes is None else self.predict_probabilities
        return HeldOut(OUT_OF_BAG, predict(self.frame))

    def _averages(self, frame: ModelFrame) -> Floats:
        if self.is_training(frame):
            return self._forest.out_of_bag.copy()
        return self._forest.predict(self._ruler.positions(feature_matrix(frame)))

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

    def _oob_confusion(self) -> pd.DataFrame:
        """True classes by predicted ones, which is how R's randomForest lays them out."""
        labels, predicted = self.response.class_labels, self.predict_codes(self.frame)
        is_scored = (predicted >= 0) & (self.frame.weights_or_ones > 0)
        counts = np.zeros((len(labels), len(labels)))
        np.add.at(counts, (self.observed(self.frame)[is_scored], predicted[is_scored]), 1)
        cells = np.column_stack([counts, self._forest.errors[-1, 1:]])
        return pd.DataFrame(cells, labels, [*labels, "class.error"])

    def _own_charts(self) -> ChartMakers:
        return {
            "error": self._error_charts,
            "importance": self._importance_charts,
            "dependence": self._dependence_charts,
        }

    def _error_charts(self) -> list[Chart]:
        labels = (
            self.response.class_labels
            if len(self.response.class_labels) <= _MOST_CLASS_CURVES
            else []
        )
        curves = dict(zip(["All rows", *labels], self.oob_curve.to_numpy().T, strict=False))
        error = Axis("Mean squared error" if self.classes is None else "Error rate")
        alt = "Out-of-bag error against the number of trees."
        trees = Axis("Trees", integers=True)
        return [Chart("Out-of-bag error", trees, error, curve_lines(curves), alt=alt)]


def _hundredths(fraction: float) -> str:
    """A percentage as R rounds it here."""
    return number_literal(round(100 * fraction, 2))
