"""The plots and the report of a forest."""

import numpy as np

from islr_py.core.result import NamedCharts
from islr_py.data.frames import Data
from islr_py.models.random_forest.fit import RandomForestFit
from islr_py.models.shared import ensemble_report as ensemble
from islr_py.results.charts import Axis, Chart
from islr_py.results.document import Description, Headline, Panels, Section
from islr_py.results.wording import say

_MOST_CLASS_CURVES = 3


def describe(fit: RandomForestFit) -> Description:
    """The variables that matter, and the course of the fitting."""
    is_counted = (fit.frame.weights_or_ones > 0).astype(np.float64)
    headlines = ensemble.r_squared_headlines(fit, "out of bag", fit.held_out()[1], is_counted)
    tried = Headline(
        "Variables tried", f"{fit.mtry:,}", f"of {len(fit._features):,}, at each split"
    )
    measure = say("ensembles.captions.forest_importance", is_shuffled=fit._permutes_quickly)
    figure = Panels(_error_charts(fit), say("ensembles.captions.out_of_bag_error"))
    course = Section("number_of_trees", "Are there enough trees?", [figure])
    headlines += [Headline("Trees", f"{fit.ntree:,}", "on bootstrap samples"), tried]
    return ensemble.description(fit, headlines, measure, course)


def _error_charts(fit: RandomForestFit, test: Data | None = None) -> list[Chart]:
    labels = fit.response.class_labels
    labels = labels if len(labels) <= _MOST_CLASS_CURVES else []
    curves = dict(zip(["All rows", *labels], fit.oob_curve.to_numpy().T, strict=False))
    error = Axis("Mean squared error" if fit.classes is None else "Error rate")
    title = "Out-of-bag error"
    if test is not None:
        title = "Test and out-of-bag error"
        curves = {
            "Test": fit.test_curve(test).to_numpy()[:, 0],
            "Out of bag": fit.oob_curve.to_numpy()[:, 0],
        }
    alt = f"{title} against the number of trees."
    trees = Axis("Trees", integers=True)
    return [Chart(title, trees, error, ensemble.curve_lines(curves), alt=alt)]


CHARTS: NamedCharts = {"error": _error_charts, **ensemble.CHARTS}
