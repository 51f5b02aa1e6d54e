import numpy as np
import pytest
from scipy.stats import norm

from islr_py import DataError, FormulaError, IslrWarning, naive_bayes
from islr_py.errors import quietly
from tests.models.classifier_cases import after, r_cases
from tests.support import assert_matches, dataset, lines, r_results

fitted = r_cases(naive_bayes)


def test_naive_bayes_matches_e1071(fitted):
    fit, new, r = fitted
    # R floors a density that underflows; the smallest eps does the same here.
    with quietly():
        floored = fit.update(eps=fit.floor.eps or 5e-324)
    assert_matches(floored.predict(new, type="prob"), r["posterior"])
    assert_matches(fit.predict(new, type="prob"), r["posterior"], atol=1e-30)
    assert fit.predict(new).value_counts(sort=False).tolist() == r["counts"]
    assert lines(after("A-priori", fit)) == lines(after("A-priori", r["printed"]))


def test_rows_without_a_response_are_omitted_and_the_print_says_so():
    data = dataset("airquality")
    data["Month"] = data.Month.where(data.notna().all(axis=1))
    fit = naive_bayes("factor(Month) ~ Ozone + Solar.R + Wind", data)
    printed = r_results("classifiers")["incomplete_bayes"]["printed"]
    tables, dropped = after("A-priori", fit).rsplit("(", 1)
    assert lines(tables) == lines(after("A-priori", printed))
    assert dropped.startswith("42 observations deleted")
    assert fit.levels == [5, 6, 7, 8, 9]


def test_a_density_that_underflows_does_not_flip_the_class():
    fit = naive_bayes("am ~ wt", dataset("mtcars"))
    assert fit.predict({"wt": [20, 30, 100]}).tolist() == [0, 0, 0]


def test_each_column_of_a_basis_is_a_predictor():
    cars = dataset("mtcars")
    fit = naive_bayes("am ~ poly(wt, 2, raw=TRUE)", cars)
    x = np.column_stack([cars.wt, cars.wt**2])
    groups = (x[cars.am == k] for k in (0, 1))
    joint = np.array([len(g) * norm.pdf(x, g.mean(0), g.std(0, ddof=1)).prod(1) for g in groups])
    assert_matches(fit.predict(type="prob"), (joint / joint.sum(0)).T)


def test_a_predictor_constant_within_a_class_is_named():
    with pytest.warns(IslrWarning, match="'vs' is constant within class '8'"):
        naive_bayes("cyl ~ wt + vs", dataset("mtcars"))


@pytest.mark.parametrize(
    ("formula", "options", "error", "message"),
    [
        ("am ~ wt * hp", {}, FormulaError, "interaction wt:hp"),
        ("am ~ 1", {}, DataError, "at least one predictor"),
        ("am ~ wt", {"laplace": -1}, DataError, "laplace"),
        ("am ~ wt", {"threshold": 0}, DataError, "threshold"),
    ],
)
def test_bad_input_names_its_cause(formula, options, error, message):
    with pytest.raises(error, match=message):
        naive_bayes(formula, dataset("mtcars"), **options)
