import numpy as np
import pandas as pd
import pytest

from islr_py.errors import DataError
from islr_py.results.export import to_latex, to_markdown


def markdown_cells(values, label="x", **options):
    text = to_markdown(pd.DataFrame({label: values}), index=False, **options)
    return [line[1:-1].strip() for line in text.splitlines()[2:]]


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        ([39.935861, -0.157845], ["39.9359", "−0.1578"]),
        ([1999, 2005], ["1999", "2005"]),
        ([1.0, 390.0, np.nan], ["1", "390", ""]),
        ([1.5, 22.25], ["1.50", "22.25"]),
        ([1234567.891, 4321.987], ["1,234,568", "4,322"]),
        ([2.5, 3.21987e-9], ["2.5", "3.220 × 10⁻⁹"]),
        ([np.inf, 0.0], ["∞", "0"]),
        ([2**62 + 1], ["4,611,686,018,427,387,905"]),
        ([True, False], ["TRUE", "FALSE"]),
        (pd.array([1, None], "Int64"), ["1", ""]),
        (pd.Categorical(["a", None]), ["a", ""]),
        (pd.to_datetime(["2020-01-31", None]), ["2020-01-31", ""]),
    ],
)
def test_cells_have_sensible_digits(values, cells):
    assert markdown_cells(values) == cells


@pytest.mark.parametrize("label", ["Pr(>|t|)", "Pr(F)", "P(Chi)", "p_value", "Bonferroni p"])
def test_p_values_are_bounded(label):
    assert markdown_cells([0.01234, 1e-30, np.nan], label) == ["0.012", "< 0.001", ""]


@pytest.mark.parametrize("label", ["p", "price", "pval_rank"])
def test_other_small_numbers_are_not_taken_for_p_values(label):
    assert markdown_cells([0.0005], label) == ["0.0005"]


@pytest.mark.parametrize(
    ("text", "latex", "markdown"),
    [
        ("a_b$", r"a\_b\$", r"a\_b\$"),
        ("50% & #1", r"50\% \& \#1", "50% &amp; #1"),
        ("<b>|", r"\textless{}b\textgreater{}\textbar{}", r"&lt;b&gt;\|"),
        ("{{x}}", r"\{\{x\}\}", r"\{\{x\}\}"),
        (r"\input", r"\textbackslash{}input", r"\\input"),
        ("[a](b)*", "{[}a{]}(b){*}", r"\[a\](b)\*"),
        ("a\nb", r"a\textbackslash{}nb", r"a\\nb"),
        ("a--b", "a-{}-b", "a--b"),
        ("收入", "收入", "收入"),
    ],
)
def test_text_stays_text_in_labels_and_cells(text, latex, markdown):
    data = pd.DataFrame({text: [text]}, [text])
    assert to_latex(data, caption=text).count(latex) == 4
    assert to_markdown(data).count(markdown) == 3


def test_latex_numbers_are_set_as_mathematics():
    text = to_latex(pd.Series([-12345.678, 2e-9]))
    assert "$-12{,}346$" in text
    assert r"$2 \times 10^{-9}$" in text


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        ([1, 2], {}, "not list"),
        (pd.DataFrame(), {}, "no columns"),
        (pd.Series([1]), {"digits": 0}, "digits="),
    ],
)
def test_bad_input_is_refused(value, options, message):
    with pytest.raises(DataError, match=message):
        to_markdown(value, **options)
