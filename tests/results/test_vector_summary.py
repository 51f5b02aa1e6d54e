"""``summary`` of one vector, and of a table of counts."""

import datetime

import numpy as np
import pandas as pd
import pytest

from islr_py import summary, table
from tests.support import lines, r_results

R = r_results("column_kinds")
VECTORS = {
    "numbers": [1.5, None, 3, 1000.25],
    "logical": [True, None, False],
    "text": ["a", "b", None],
    "dates": [*(datetime.date(2024, 1, 1) + datetime.timedelta(k) for k in (0, 3, 10, 40)), None],
    "durations": [datetime.timedelta(days) for days in (1, 2.5, 7)],
    "times": list(pd.date_range("2023-12-30", periods=5, freq="11h", tz="Europe/Berlin")),
}


@pytest.mark.parametrize("container", [list, tuple, np.array, pd.Series, pd.Index, pd.array])
@pytest.mark.parametrize("kind", VECTORS)
def test_a_vector_is_summarised_as_in_r(kind, container):
    assert lines(summary(container(VECTORS[kind]))) == lines(R["vectors"][kind])


def test_a_categorical_is_summarised_as_a_factor():
    assert lines(summary(pd.Categorical(VECTORS["text"]))) == lines(R["vectors"]["factor"])


def test_the_counts_of_text_can_be_picked_out():
    assert summary(pd.Series(["a", "b", "a"]))["a"] == 2


@pytest.mark.parametrize("name", R["tables"])
def test_a_table_is_tested_as_in_r(name):
    case = R["tables"][name]
    assert str(summary(table(*case["vectors"]))) == case["text"]


def test_a_table_with_an_empty_row_has_no_test_statistic():
    assert str(summary(table(pd.Categorical([1, 2], [1, 2, 3]), [1, 2]))) == R["empty_row"]
