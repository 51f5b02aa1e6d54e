import numpy as np
import pytest

from islr_py import DataError, knn, lda
from islr_py.inference.boundary_plots import boundary_charts, boundary_panels
from islr_py.results.charts import Points
from tests.support import dataset


def test_regions_are_the_predictions_with_other_predictors_at_their_median():
    iris = dataset("iris")
    fit = lda("Species ~ Sepal.Length + log(Petal.Length) + Petal.Width", iris)
    (chart,) = boundary_charts(fit, ["Petal.Width", "Petal.Length"])
    regions = chart.layers[0]
    x, y = np.meshgrid(regions.x, regions.y)
    grid = {"Petal.Width": x.ravel(), "Petal.Length": y.ravel(), "Sepal.Length": [5.8] * x.size}
    assert np.array_equal(regions.codes.ravel(), fit.predict(grid).cat.codes)
    points = {layer.label: layer for layer in chart.layers if isinstance(layer, Points)}
    assert points["virginica"].x.tolist() == iris["Petal.Width"][100:].tolist()


def test_a_row_dropped_from_the_grid_leaves_a_blank():
    fit = lda("am ~ wt + sqrt(mpg - 10 * (5.5 - wt) / 3)", dataset("mtcars"))
    codes = boundary_charts(fit)[0].layers[0].codes
    assert np.isnan(codes[0, 0])
    assert np.isfinite(codes[-1]).all()


@pytest.mark.parametrize(
    ("formula", "variables", "message"),
    [
        ("factor(am) ~ wt + vs", ["wt", "vs"], "two continuous predictors"),
        ("factor(am) ~ vs", None, "a continuous predictor"),
        ("factor(am) ~ wt + hp", ["wt", "wt"], "must name two"),
        ("factor(am) ~ wt + hp", ["wt", "hpp"], "Did you mean 'hp'"),
        ("mpg ~ wt + hp", None, "for classifiers"),
    ],
)
def test_what_cannot_be_drawn_is_refused(formula, variables, message):
    fit = knn(formula, dataset("mtcars"), scale=True)
    with pytest.raises(DataError, match=message):
        boundary_charts(fit, variables)
    assert variables is not None or boundary_panels(fit) == []
