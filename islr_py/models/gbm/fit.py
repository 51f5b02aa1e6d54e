"""A boosted model: its predictions, errors and relative influence."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import one_of, whole_number
from islr_py.arrays import Floats
from islr_py.core.predictions import HeldOut, cross_validated
from islr_py.core.result import Which
from islr_py.core.summaries import one_row, with_missingness
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.frame import ModelFrame
from islr_py.inference.partial_dependence import partial_dependence
from islr_py.models.gbm.boosting import BoostedTrees
from islr_py.models.shared.ensemble import Ensemble, EnsembleSummary
from islr_py.models.shared.single_precision import Ruler
from islr_py.models.shared.split_variables import feature_matrix
from islr_py.results.charts import Chart
from islr_py.results.printing import frame_text
from islr_py.results.tables import Table

# Work is counted in rows times trees. Each tree costs about as much as this many more rows.
_OVERHEAD_ROWS = 2_000
_QUICK_REFIT = 4_000_000


@dataclass(frozen=True, eq=False)
class Validation:
    """The cross-validated deviance after each tree, and the held-out scores at the best."""

    n_folds: int
    deviances: Floats
    best: int
    scores: Floats


@dataclass(frozen=True, eq=False, repr=False)
class GbmSummary(EnsembleSummary):
    """R's table of relative influence, whose columns are ``var`` and ``rel_inf``."""

    @property
    def var(self) -> list[str]:
        """The variables, from the most influential down."""
        return list(self.importance.index)

    @property
    def rel_inf(self) -> pd.Series:
        """Each variable's percentage of the influence."""
        return self.importance["rel.inf"].copy()


class GbmFit(Ensemble):
    """The result of ``gbm``."""

    _ruler: Ruler
    _trees: BoostedTrees
    _validation: Validation | None
    _n_predicting: int | None = None

    predict_choices = ("n_trees",)
    simpler_when_larger = ("n_minobsinnode",)

    @property
    def title(self) -> str:
        return f"Boosted trees for {self._task}"

    @property
    def distribution(self) -> str:
        """One of "gaussian", "bernoulli" and "multinomial"."""
        return self._trees.settings.distribution

    @property
    def n_trees(self) -> int:
        """The number of trees grown."""
        return self._trees.settings.n_trees

    @property
    def best_n_trees(self) -> int | None:
        """The number of trees with the least cross-validated error; None without ``cv_folds``."""
        return None if self._validation is None else self._validation.best

    @property
    def train_error(self) -> pd.Series:
        """The mean deviance of the training rows after each tree: for a gaussian, the MSE."""
        return self._curve(self._trees.deviances[:, 0])

    @property
    def cv_error(self) -> pd.Series | None:
        """As ``train_error``, for the held-out folds; None without ``cv_folds``."""
        return None if self._validation is None else self._curve(self._validation.deviances)

    @property
    def is_quick(self) -> bool:
        fits = 1 + (0 if self._validation is None else self._validation.n_folds)
        trees = fits * self.n_trees * self._trees.settings.n_scores
        return super().is_quick and trees * (len(self.frame) + _OVERHEAD_ROWS) <= _QUICK_REFIT

    def summary(self, n_trees: int | None = None) -> GbmSummary:
        """R's table of relative influence, over the first ``n_trees``; by default, all."""
        table = self.importance(n_trees)
        shown = pd.DataFrame({"var": table.index, "rel.inf": table["rel.inf"]})
        return GbmSummary(with_missingness(frame_text(shown), self.frame), self.notes, table)

    def predict(
        self,
        newdata: Data | None = None,
        *,
        type: str | None = None,
        threshold: float | None = None,
        n_trees: int | Sequence[int] | None = None,
    ) -> pd.Series | pd.DataFrame:
        """Predict from the first ``n_trees``: by default ``best_n_trees``, or else all.

        A classifier gives the class. ``type="prob"`` gives a column for each class, "response"
        the probability of the second of two, and "link" its log odds. Any offset is included.
        Several numbers of trees give a column for each.
        """
        if n_trees is not None and np.ndim(n_trees):
            sizes: list[int] = np.ravel(n_trees).tolist()
            if not sizes:
                raise DataError("n_trees= is empty.")
            each = {
                n: self.predict(newdata, type=type, threshold=threshold, n_trees=n) for n in sizes
            }
            return pd.concat(each, axis=1)
        kinds = ["link", "response"] + ([] if self.classes is None else ["class", "prob"])
        kind = one_of("type", type or ("response" if self.classes is None else "class"), kinds)
        if threshold is not None and kind != "class":
            raise DataError('threshold= is for classifiers, and goes with type="class".')
        frame, model = self.frame_for(newdata), self._predicting_with(n_trees)
        if kind in ("class", "prob"):
            return model._prediction(frame, kind, threshold)
        if kind == "response" and self.classes is not None:
            values = model.predict_probabilities(frame)
        else:
            values = model._links(frame)
        if self.distribution == "multinomial":
            return frame.table(values, list(self.classes or ()))
        return frame.series(values[:, -1])

    def importance(self, n_trees: int | None = None) -> pd.DataFrame:
        """Relative influence: each variable's percentage of the improvement made by all splits.

        As in R, it covers all the trees unless ``n_trees`` is given.
        """
        n_trees = self.n_trees if n_trees is None else self._checked_count(n_trees)
        gains = self._by_variable(self._trees.gains(n_trees))
        shares = 100 * gains / (gains.sum() or 1.0)
        return Table.of(shares.sort_values(ascending=False, kind="stable").to_frame("rel.inf"))

    def glance(self) -> pd.DataFrame:
        """One row: the settings, and the mean deviance at the number of trees that predicts."""
        settings, validated = self._trees.settings, self.cv_error
        figures = {
            "distribution": self.distribution,
            "n.trees": self._n_used,
            "interaction.depth": settings.interaction_depth,
            "shrinkage": settings.shrinkage,
            "train.error": self.train_error[self._n_used],
            "cv.error": np.nan if validated is None else validated[self._n_used],
            "nobs": self.nobs(),
        }
        return one_row(figures)

    def charts(self, which: Which = None, **options: Any) -> list[Chart]:
        """As in R, ``i=`` or ``i_var=`` names one or two variables for partial dependence."""
        if which is None and set(options) in ({"i"}, {"i_var"}):
            return partial_dependence(self, *options.values()).charts()
        return super().charts(which, **options)

    def held_out(self) -> HeldOut | None:
        if self._validation is None:
            return None
        links = self._as_links(self._validation.scores, self.frame)
        source = cross_validated(f"{self._validation.n_folds}-fold cross-validation")
        return HeldOut(source, self._means(links))

    @property
    def _n_used(self) -> int:
        return self._n_predicting or self.best_n_trees or self.n_trees

    def _checked_count(self, n_trees: object) -> int:
        return whole_number("n_trees", n_trees, 1, self.n_trees)

    def _predicting_with(self, n_trees: object) -> "GbmFit":
        if n_trees is None:
            return self
        shorter = copy(self)
        vars(shorter).update(_n_predicting=self._checked_count(n_trees))
        return shorter

    def _predicted(self, frame: ModelFrame) -> Floats:
        return self._means(self._links(frame))

    def _links(self, frame: ModelFrame) -> Floats:
        x = self._ruler.positions(feature_matrix(frame))
        return self._as_links(self._trees.scores(x, self._n_used), frame)

    def _as_links(self, scores: Floats, frame: ModelFrame) -> Floats:
        links = self._centre + self._spread * scores
        return links if frame.offset is None else links + frame.offset[:, None]

    def _means(self, links: Floats) -> Floats:
        """The predicted numbers, or a column of probabilities for each class."""
        from scipy.special import expit, softmax

        if self.distribution == "gaussian":
            return links[:, 0]
        if self.distribution == "bernoulli":
            return np.asarray(expit(links * [-1, 1]))
        return np.asarray(softmax(links, axis=1))

    def _curve(self, deviances: Floats) -> pd.Series:
        counts = pd.RangeIndex(1, self.n_trees + 1, name="n_trees")
        return pd.Series(deviances * self._spread**2, counts)

    def _leading_measure(self) -> pd.Series:
        return self.importance(self._n_used)["rel.inf"].rename("Relative influence (%)")
