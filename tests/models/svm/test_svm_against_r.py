"""Support vector machines against R's package e1071."""

from functools import cache

import numpy as np
import pytest

import islr_py as islr
from tests.support import assert_matches, dataset, lines, r_results

R = r_results("svm")
CASES = [name for name, case in R.items() if "formula" in case]
pytestmark = pytest.mark.filterwarnings("ignore:.*missing values:islr_py.IslrWarning")


@cache
def fit_of(name, tolerance=0.001):
    case = R[name]
    options = dict(case["options"])
    return islr.svm(case["formula"], dataset(case["data"]), tolerance=tolerance, **options)


def after_call(summary):
    text = lines(summary)
    return text[text.index("Parameters:") - 2 :]


def signs(fit, r_labels):
    """R's machine "a/b" is ours of the same name, or minus our "b/a"."""
    ours = fit.machine_labels
    names = [label if label in ours else "/".join(label.split("/")[::-1]) for label in r_labels]
    return [ours.index(name) for name in names], np.where(np.equal(names, r_labels), 1, -1)


@pytest.mark.parametrize("name", CASES)
def test_the_summary_and_support_vectors_are_rs(name):
    fit = fit_of(name)
    assert after_call(islr.summary(fit)) == after_call(R[name]["summary"])
    assert fit.index.tolist() == R[name]["index"]


@pytest.mark.parametrize("name", CASES)
def test_predictions_and_coefficients_are_rs(name):
    fit, expected, sign = fit_of(name, 1e-6), R[name], 1
    if fit.classes is None:
        assert_matches(fit.fitted(), expected["fitted"], rtol=1e-4, atol=1e-4)
    else:
        columns, sign = signs(fit, expected["machines"])
        values = np.column_stack([fit.predict(dataset(expected["data"]), type="decision")])
        assert_matches(values[:, columns] * sign, expected["decision"], rtol=1e-4, atol=1e-4)
        assert "".join(map(str, fit.predict().cat.codes)) == expected["classes"]
    if "coef" in expected:
        assert_matches(islr.coef(fit) * sign, expected["coef"], rtol=1e-4, atol=1e-4)


def test_far_more_columns_than_rows():
    khan = dataset("Khan")
    fit = islr.svm("y ~ . - set", khan, subset="set == 'train'", kernel="linear", cost=10)
    assert fit.index.tolist() == R["khan"]["index"]
    assert fit.predict(khan[khan.set == "test"]).astype(int).tolist() == R["khan"]["predict"]


def test_one_versus_all_is_a_machine_for_each_class():
    fit = islr.svm("Species ~ .", dataset("iris"), multiclass="ova", tolerance=1e-6)
    assert_matches(fit.predict(type="decision"), R["one_versus_all"], atol=1e-4)
    assert fit.predict().cat.codes.tolist() == np.argmax(R["one_versus_all"], axis=1).tolist()


@pytest.mark.parametrize("name", R["probabilities"])
def test_probabilities_are_within_rs_spread_over_seeds(name):
    expected = R["probabilities"][name]
    probabilities = islr.svm(expected["formula"], dataset(name)).predict(type="prob")
    assert_matches(probabilities, expected["mean"], atol=expected["spread"])
