"""A boosted model: its predictions, relative influence, printed text and report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import one_of, whole_number
from islr_py.arrays import Floats
from islr_py.core.predictions import HeldOut, cross_validated
from islr_py.core.result import ChartMakers, Which
from islr_py.core.summaries import one_row, with_missingness
from islr_py.data.frames import Data
from islr_py.errors import DataError, count
from islr_py.formula.frame import ModelFrame
from islr_py.inference.partial_dependence import partial_dependence
from islr_py.models.gbm.boosting import BoostedTrees
from islr_py.models.shared.ensemble import Ensemble, EnsembleSummary, curve_lines
from islr_py.models.shared.single_precision import Ruler
from islr_py.models.shared.split_variables import feature_matrix
from islr_py.results.charts import Axis, Chart, Guide
from islr_py.results.document import Description, Headline, Name, Panels, Prose, Section
from islr_py.results.printing import frame_text
from islr_py.results.readable import readable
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
class BoostedSummary(EnsembleSummary):
    """R's table of relative influence, whose columns are ``var`` and ``rel_inf``."""

    @property
    def var(self) -> list[str]:
        """The variables, from the most influential down."""
        return list(self.importance.index)

    @property
    def rel_inf(self) -> pd.Series:
        """Each variable's percentage of the influence."""
        return self.importance["rel.inf"].copy()


class BoostedFit(Ensemble):
    """The result of ``gbm``."""

    _ruler: Ruler
    _trees: BoostedTrees
    _validation: Validation | None
    _centre: float
    _spread: float
    _n_predicting: int | None = None

    predict_choices = ("n_trees",)
    simpler_when_larger = ("n_minobsinnode",)

    @property
    def title(self) -> str:
        return f"Boosted trees for {'regression' if self.classes is None else 'classification'}"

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

    def __str__(self) -> str:
        influence = self._leading_measure()
        best = f"The best cross-validation iteration was {self.best_n_trees}.\n"
        text = (
            f"{self.r_call}\n"
            f"A gradient boosted model with {self.distribution} loss function.\n"
            f"{self.n_trees} iterations were performed.\n{best if self.best_n_trees else ''}"
            f"There were {len(influence)} predictors of which {(influence > 0).sum()} had "
            "non-zero influence."
        )
        return with_missingness(text, self.frame)

    def summary(self, n_trees: int | None = None) -> BoostedSummary:
        """R's table of relative influence, over the first ``n_trees``; by default, all."""
        table = self.importance(n_trees)
        shown = pd.DataFrame({"var": table.index, "rel.inf": table["rel.inf"]})
        return BoostedSummary(with_missingness(frame_text(shown), self.frame), self.notes, table)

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

    def describe(self) -> Description:
        settings, held_out = self._trees.settings, self.held_out()
        if held_out is None:
            where, predicted = "on the training rows", self._means(self._links(self.frame))
            curve = Prose(
                "Training error keeps falling, so it cannot show when further trees overfit. Pass ",
                Name("cv_folds=5"),
                " to choose their number.",
            )
        else:
            where, predicted = "in cross-validation", held_out[1]
            curve = Prose("Predictions use the trees up to the lowest cross-validated error.")
        headlines = self._r_squared_headlines(where, predicted, self.frame.weights_or_ones)
        choice = f"the best of {self.n_trees:,} by cross-validation" if held_out else "all are used"
        splits = Headline("Splits", f"{settings.interaction_depth:,}", "in each tree")
        measure = "Each variable's share of the improvement made by all the splits."
        return self.description(
            [*headlines, Headline("Trees", f"{self._n_used:,}", choice), splits],
            self._variable_findings(),
            [
                self._variable_section(measure),
                Section("how_many_trees", "How many trees?", [Panels(self._error_charts(), curve)]),
            ],
            {
                "Loss": self.distribution,
                "Each tree": f"{count(settings.interaction_depth, 'split')}, "
                f"shrunk by {readable(settings.shrinkage)}",
            },
        )

    def charts(self, which: Which = None, **options: Any) -> list[Chart]:
        """As in R, ``i=`` or ``i_var=`` names one or two variables for partial dependence."""
        if which is None and set(options) in ({"i"}, {"i_var"}):
            return partial_dependence(self, *options.values()).charts()
        return super().charts(which, **options)

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return self._means(self._links(frame))

    def predict_probabilities(self, frame: ModelFrame) -> Floats:
        return self._means(self._links(frame))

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

    def _predicting_with(self, n_trees: object) -> "BoostedFit":
        if n_trees is None:
            return self
        return replace(self, notes=(), _n_predicting=self._checked_count(n_trees))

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

    def _own_charts(self) -> ChartMakers:
        return {
            "importance": self._importance_charts,
            "error": self._error_charts,
            "dependence": self._dependence_charts,
        }

    def _error_charts(self) -> list[Chart]:
        errors = {"Training": self.train_error, "Cross-validated": self.cv_error}
        layers = curve_lines({k: v.to_numpy() for k, v in errors.items() if v is not None})
        if self.best_n_trees is not None:
            layers.append(Guide(x=self.best_n_trees))
        title = "Training error" if self.best_n_trees is None else "Error as trees are added"
        loss = Axis("Mean squared error" if self.classes is None else "Mean deviance")
        alt = f"{loss.label} against the number of trees."
        return [Chart(title, Axis("Trees", integers=True), loss, layers, alt=alt)]
