"""The sentences and the table of any model that has one coefficient to a column."""

import math

import pandas as pd
import pytest

from islr_py import glm, load_data, multinom
from islr_py.inference.sentences import Scale, term_sentences
from islr_py.models.shared.regression_report import coefficient_table
from islr_py.results.document import Prose

FORMULA = "US ~ Advertising + ShelveLoc + Price + I(Price^2)"


@pytest.fixture(scope="module")
def twins():
    """The same model twice, of which only the first is fitted by least-squares steps."""
    data = load_data("Carseats")
    return glm(FORMULA, data, "binomial"), multinom(FORMULA, data)


def wald_intervals(fit):
    return pd.DataFrame(fit.estimates.limits(1.96))


def test_sentences_need_only_the_estimates(twins):
    p_values = pd.Series([1e-9, 0.2, 0.3, 0.4], twins[0].design.terms.labels)
    scale = Scale(Prose("the odds"), math.e)
    first, second = (term_sentences(fit, scale, p_values, wald_intervals(fit)) for fit in twins)
    assert list(second) == ["Advertising", "ShelveLoc", "Price"]
    assert list(map(str, second.values())) == list(map(str, first.values()))


def test_a_terms_vif_stands_beside_its_first_coefficient(twins):
    table = coefficient_table(twins[1], wald_intervals(twins[1])).frame
    assert table["VIF"].notna().tolist() == [False, True, True, False, True, True]
