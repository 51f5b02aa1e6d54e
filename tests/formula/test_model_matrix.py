"""Model matrices against R's, and patsy's spellings against patsy."""

import numpy as np
import pandas as pd
import patsy
import pytest

from islr_py import FormulaError, lm, model_matrix
from tests.support import REFERENCE, r_results

pytestmark = pytest.mark.filterwarnings("ignore:In .*I\\(:islr_py.IslrWarning")


@pytest.fixture(scope="module")
def data():
    grades = pd.CategoricalDtype(["lo", "mid", "hi", "top"], ordered=True)
    table = pd.read_csv(REFERENCE / "data" / "formulas.csv", dtype={"g": grades})
    return table.astype({"a": pd.CategoricalDtype(["a", "B", "c"])})


@pytest.mark.parametrize("formula", r_results("formulas"))
def test_columns_order_and_labels_are_rs(formula, data):
    expected = r_results("formulas")[formula]
    matrix = model_matrix(formula, data)
    assert list(matrix.columns) == expected["columns"]
    sums = np.sin(np.arange(1, len(data) + 1)) @ matrix.to_numpy()
    np.testing.assert_allclose(sums, expected["sums"], rtol=1e-10, atol=1e-11)


@pytest.mark.parametrize(
    "terms",
    [
        "C(k)",
        "C(a, Treatment('c'))",
        "C(a, Treatment(reference=1))",
        "C(k, Treatment(reference=3))",
        "C(a, Treatment)",
        "C(a, Sum)",
        "C(a, Sum())",
        "C(k, Helmert)",
        "C(k, Poly)",
        "C(k, Diff)",
        "C(b, levels=['yes', 'no'])",
        "Q('two words')",
        "np.log(x) + np.sqrt(x) + np.power(z, 3) + np.maximum(z, 0) + np.square(x)",
        "np.where(z > 0, x, 0)",
        "I(x - np.mean(x)) + I(x / np.std(x))",
        "I(x ** 2)",
        "(x + z + k) ** 2",
        "center(x) + standardize(z) + standardize(k, ddof=1)",
        "standardize(x, ddof=2)",
        "bs(x, df=5, include_intercept=True)",
        "bs(x, knots=[3, 6], degree=2, lower_bound=0, upper_bound=10)",
        "cr(x, df=4)",
        "cr(x, df=4, constraints='center')",
        "cc(x, df=4)",
    ],
)
def test_patsys_spellings_give_patsys_columns(terms, data):
    expected = patsy.dmatrix(terms, data)
    np.testing.assert_allclose(model_matrix(f"~ {terms}", data), expected, atol=1e-12)


@pytest.mark.parametrize("terms", ["x - offset(z)", "-offset(z) + x", "x:offset(z)"])
def test_an_offset_that_is_not_added_is_refused(terms, data):
    with pytest.raises(FormulaError, match="offset can only be added"):
        model_matrix(f"y ~ {terms}", data)


def test_update_removes_an_offset(data):
    fit = lm("y ~ x + offset(z)", data).update(". ~ . - offset(z)")
    assert fit.coef().equals(lm("y ~ x", data).coef())


SMALL = {"x": [1, 2, 4, 7], "y": [1, 3, 2, 5], "z": [3, None, 1, 2]}


@pytest.mark.parametrize(
    "term",
    ["round(cbind(x, y))", "signif(cbind(x, y))", "log(cbind(x, y), 2)", "pmax(cbind(x, y), 3)"],
)
def test_a_function_of_a_matrix_keeps_its_column_names(term):
    assert list(model_matrix(f"~ 0 + {term}", SMALL)) == [f"{term}x", f"{term}y"]


@pytest.mark.parametrize(
    ("term", "as_in_r"),
    [
        ("I(is.na(cbind(x, z)) * 1)", [[0, 0], [0, 1], [0, 0], [0, 0]]),
        ("I(x / length(cbind(x, y)))", [[0.125], [0.25], [0.5], [0.875]]),
        ("I(x * sum(seq(5, by = -2)))", [[9], [18], [36], [63]]),
    ],
)
def test_matrices_and_sequences_have_rs_values(term, as_in_r):
    assert model_matrix(f"~ 0 + {term}", SMALL).to_numpy().tolist() == as_in_r


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("I(x %in% seq(5, by = 2))", "never get from 5 to 1"),
        ("C(x, Sum(omit = 1))", "no argument 'omit'"),
    ],
)
def test_an_argument_that_cannot_apply_is_refused(term, message):
    with pytest.raises(FormulaError, match=message):
        model_matrix(f"~ {term}", SMALL)
