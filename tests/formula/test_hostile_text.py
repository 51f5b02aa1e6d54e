"""Any text gives a formula or a FormulaError; input past a limit is refused before allocating."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islr_py import FormulaError, IslrError, lm, model_matrix
from islr_py.errors import quietly
from islr_py.formula.functions import FUNCTIONS
from islr_py.formula.operators import INFIX
from islr_py.formula.parser import parse_formula
from islr_py.formula.terms import expand

seeded = settings(derandomize=True, deadline=None, database=None, print_blob=False)

TABLE = pd.DataFrame(
    {
        "y": [1.0, 4, 2, 8, 5, 7, 3, 9],
        "x": [0.5, -1, 2, 0, 3.5, np.nan, 1, 6],
        "g": list("abcabcab"),
        "o": pd.Categorical(list("lhlhlhhl"), ["l", "h"], ordered=True),
        "l": [True, False] * 4,
        "d": pd.date_range("2024-01-01", periods=8),
    }
)
ATOMS = [*TABLE, ".", "0", "1", "2", "3", "0.5", "1e308", "NA", "Inf", "NULL", "TRUE", "'a'", "''"]
ATOMS += ["c()", "sum", "cbind(x, y)", "c(1, 2)", "-1"]
KEYWORDS = ["df", "degree", "knots", "breaks", "levels", "labels", "ref", "base", "na.rm", "by"]
KEYWORDS += ["raw", "center", "Boundary.knots", "probs", "length.out", "right", "constraints"]


def compounds(parts):
    arguments = parts | st.builds("{}={}".format, st.sampled_from(KEYWORDS), parts)
    names = st.sampled_from(sorted(FUNCTIONS))
    return (
        st.builds("{} {} {}".format, parts, st.sampled_from(sorted(INFIX)), parts)
        | st.builds("{}({})".format, st.sampled_from(["", "-", "!", "I"]), parts)
        | st.builds("{}({})".format, names, st.lists(arguments, max_size=3).map(", ".join))
    )


expressions = st.recursive(st.sampled_from(ATOMS), compounds, max_leaves=8)


def check_expression(text):
    """It fits, predicts its own rows as it fitted them, or is refused in words."""
    try:
        with quietly():
            fit = lm(f"y ~ {text}", TABLE)
            predicted = fit.predict(TABLE.loc[fit.fitted().index[::-1]])
    except IslrError:
        return
    np.testing.assert_allclose(predicted[::-1], fit.fitted(), rtol=1e-5, atol=1e-6)


@settings(seeded, max_examples=500)
@given(st.text() | st.text("y~x+-*/:^()[],.=`'\" \\01e%in!<&|é\n"))
def test_any_text_is_a_formula_or_a_formula_error(text):
    try:
        formula = parse_formula(text)
        expand(formula, ["a", "b"])
    except FormulaError:
        return
    assert parse_formula(formula.text).text == formula.text


@settings(seeded, max_examples=400)
@given(expressions)
def test_any_expression_fits_or_is_refused_in_words(text):
    check_expression(text)


@pytest.mark.parametrize("text", ["x * cbind(1e308, y)", "I(-l - 1e308)"])
def test_expressions_that_fuzzing_found(text):
    with pytest.raises(IslrError, match="too large"):
        lm(f"y ~ {text}", TABLE)


def test_two_thousand_written_out_terms():
    names = [f"x{k}" for k in range(2_000)]
    data = pd.DataFrame(np.arange(6_000.0).reshape(3, -1), columns=names)
    assert model_matrix("~ 0 + " + " + ".join(names), data).equals(data)


@pytest.mark.parametrize(
    "right",
    [
        ".^10",
        "(.)*(.)*(.)*(.)",
        "poly(x0, 1e6)",
        "poly(x0, x1, x2, x3, x4, degree = 50)",
        "ns(x0, 1e9)",
        "cut(x0, 1e9)",
        "I(1:1e12)",
        "I(seq(0, 1, length.out = 1e12))",
        "factor(x0):factor(x1):factor(x2)",
        "interaction(x0, x1, x2)",
        "(" * 5_000 + "x0" + ")" * 5_000,
        "-" * 5_000 + "x0",
        "x0^" * 5_000 + "2",
        "x0 + " * 50_000 + "x0",
    ],
    ids=lambda text: text[:40],
)
def test_formulas_past_a_limit_are_refused_before_allocating(right):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 81))).add_prefix("x")
    tracemalloc.start()
    with pytest.raises(IslrError, match=r"limit|at most|more columns"):
        lm(f"x80 ~ {right}", data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize("term", ["id", "factor(id)", "factor(y)", "coded"])
def test_an_id_column_is_refused(term):
    rows = np.arange(210_000)
    data = pd.DataFrame({"y": rows * 1.0, "id": np.char.add("row", rows.astype(str))})
    with pytest.raises(IslrError, match=r"210,000|209,999"):
        lm(f"y ~ {term}", data.assign(coded=pd.Categorical(rows)))
