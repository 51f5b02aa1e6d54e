import numpy as np
import pytest

import islr_py
from islr_py import DataError, IslrWarning, coef, lm, pcr, plsr, predict, set_seed, summary
from tests.models.shrinkage_tables import table
from tests.support import assert_matches, dataset, lines, r_results


@pytest.mark.parametrize(
    "r", r_results("shrinkage")["components"], ids=lambda r: f"{r['model']}-{r['data']}"
)
def test_fits_and_validation_are_rs_after_the_same_seed(r):
    set_seed(2)
    options = {"validation": "none", **r["options"]}
    fit = getattr(islr_py, r["model"])(r["formula"], table(r["data"]), **options)
    assert lines(summary(fit)) == lines(r["summary"])
    assert_matches(fit.rmsep, r["rmsep"])
    assert_matches(coef(fit, 2, original_scale=False), r["coef"])
    assert_matches(predict(fit, ncomp=2), r["fitted"])
    assert_matches(fit.scores.iloc[:, :2].abs(), r["scores"])


@pytest.mark.parametrize("model", [pcr, plsr])
@pytest.mark.parametrize(
    ("name", "formula"), [("Boston", "medv ~ ."), ("warpbreaks", "breaks ~ wool + tension")]
)
def test_all_the_components_give_least_squares_on_the_original_scale(model, name, formula):
    data = dataset(name)
    assert_matches(
        coef(model(formula, data, scale=True, validation="none")), coef(lm(formula, data))
    )


@pytest.mark.parametrize("model", [pcr, plsr])
def test_dependent_columns_leave_fewer_components(model):
    data = dataset("mtcars")
    with pytest.warns(IslrWarning, match="leaves 2 components"):
        fit = model("mpg ~ wt + hp + I(wt + hp)", data, validation="LOO")
    assert_matches(predict(fit, ncomp=2), predict(lm("mpg ~ wt + hp", data)))


def test_the_default_validates_as_the_book_does_and_keeps_an_ncomp_that_is_given():
    fit = pcr("Salary ~ .", dataset("Hitters").dropna(), ncomp=3, scale=True, seed=2)
    assert fit.rmsep.loc["CV"].round(1).tolist() == [452.0, 351.9, 353.2, 355.0]
    assert (fit.best_ncomp, fit.ncomp_used) == (1, 3)
    assert_matches(predict(fit), predict(fit, ncomp=3))
    assert 'validation = "CV"' in str(fit.r_call)


def test_an_ncomp_that_validation_lowers_is_noted():
    with pytest.warns(IslrWarning, match="allow only 4 components"):
        pcr("mpg ~ .", dataset("mtcars")[:6], ncomp=5)


def test_the_default_is_the_cross_validated_best():
    fit = plsr("mpg ~ .", dataset("mtcars"), scale=True, validation="LOO")
    best = int(np.argmin(fit.rmsep.loc["CV"]))
    assert 0 < best < fit.ncomp
    assert_matches(predict(fit), predict(fit, ncomp=[best, fit.ncomp])[f"{best} comps"])


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("mpg ~ wt + hp", {"ncomp": 3}, "too many components"),
        ("mpg ~ wt + hp", {"validation": "CV", "segments": 40}, "more folds"),
        ("mpg ~ wt + hp", {"validation": "cv"}, "Did you mean 'CV'"),
        ("mpg ~ wt + hp", {"validation": "LOO", "segments": 4}, "go with validation"),
        ("mpg ~ wt + I(0 * hp)", {"scale": True}, "constant"),
        ("mpg ~ wt + offset(hp)", {}, "offset"),
        ("factor(am) ~ wt", {}, "numeric response"),
    ],
)
def test_bad_input_is_refused(formula, options, message):
    with pytest.raises(DataError, match=message):
        pcr(formula, dataset("mtcars"), **options)


@pytest.mark.parametrize("ncomp", [None, 6])
def test_held_out_predictions_have_the_validated_error(ncomp):
    data = dataset("mtcars")
    fit = plsr("mpg ~ .", data, ncomp=ncomp, scale=True, seed=1)
    assert_matches(np.mean((data.mpg - fit.held_out()[1]) ** 2), fit.msep.iloc[0, fit.ncomp_used])
    assert fit.update(validation="none").held_out() is None


def test_a_balanced_experiment_has_arbitrary_principal_components_but_one_partial_one():
    data, formula = dataset("warpbreaks"), "breaks ~ wool + ordered(tension)"
    with pytest.warns(IslrWarning, match="Components 1 and 2 have the same variance"):
        pcr(formula, data, ncomp=1, scale=True, seed=1)
    fit = plsr(formula, data, scale=True, validation="none")
    assert_matches(predict(fit, ncomp=[1, 3]).T, [predict(lm(formula, data))] * 2)


@pytest.mark.parametrize("other", ["Age", "Income", "CompPrice", "Education", "Population"])
def test_rounding_does_not_choose_the_sign_of_loadings_that_tie(other):
    data = dataset("Carseats")
    fit = pcr(f"Sales ~ Price + {other}", data, scale=True, validation="none")
    assert_matches(fit.loadings.loc["Price"], [0.5**0.5] * 2)
