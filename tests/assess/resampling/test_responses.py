"""What resampling takes from a fit's Response, and what it keeps of the user's folds and files."""

from dataclasses import replace

import numpy as np
import pytest

import islr_py as islr
from islr_py.core.response import OrdinalResponse
from islr_py.errors import quietly
from tests.reporting.fits import content
from tests.support import assert_matches, dataset

CARS = dataset("mtcars").assign(fold=np.arange(32) % 4, one=1.0)


def test_held_out_classes_keep_the_order_of_an_ordinal_response():
    with quietly():
        fit = islr.lda('cut(mpg, c(0, 17, 22, 40), labels=c("low", "mid", "high")) ~ wt', CARS)
    fit = replace(fit, response=OrdinalResponse(fit.response.label, fit.classes))
    result, levels = islr.cv(fit, folds="fold"), ["low", "mid", "high"]
    assert result.predictions.cat.ordered
    assert list(result.predictions.cat.categories) == list(result.probabilities) == levels
    assert list(result.confusion().table.index) == list(islr.confusion(fit).table) == levels


@pytest.mark.parametrize("folds", ["fold", CARS["fold"].to_numpy()], ids=["column", "labels"])
@pytest.mark.parametrize(
    "change", [{"weights": "one"}, {"data": CARS.iloc[::-1]}], ids=["weights", "data"]
)
def test_tuning_keeps_its_given_folds_after_an_update(folds, change):
    formula, ranges = "qsec ~ poly(disp, d)", {"d": range(1, 7)}
    tuned = islr.tune(islr.lm, formula, CARS, ranges, folds=folds)
    expected = []
    for fold in range(4):
        train, test = CARS[CARS["fold"] != fold], CARS[CARS["fold"] == fold]
        inner = islr.tune(islr.lm, formula, train, ranges, folds="fold")
        expected += list(inner.best_model.predict(test).items())
    with quietly():
        updated = tuned.best_model.update(**change)
    found = islr.cv(updated, folds="fold", seed=0).predictions
    assert_matches([found[name] for name, _ in expected], [value for _, value in expected])


def test_rows_that_the_reader_left_out_reach_the_report(tmp_path):
    path = tmp_path / "cars.csv"
    path.write_text(CARS.to_csv(index=False) + "\nSource: Motor Trend\n")
    with pytest.warns(islr.IslrWarning, match="footnotes") as caught:
        tuned = islr.tune(islr.knn, "mpg ~ wt", path, {"k": [1, 5]}, seed=1)
    assert len(caught) == 1
    with quietly():
        results = [
            islr.lm("mpg ~ wt", path),
            islr.prcomp("~ mpg + wt", path),
            tuned,
            tuned.best_model,
        ]
    pages = [*map(content, results), content(islr.lm("mpg ~ wt", CARS), test=path)]
    assert [sum("footnotes" in note for note in page.notes) for page in pages] == [1] * 5
