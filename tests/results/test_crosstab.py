import pickle

import numpy as np
import pandas as pd
import pytest

from islr_py.errors import DataError
from islr_py.results.crosstab import table
from tests.results.printed_cases import random_frame
from tests.support import r_results

A = pd.Series(["u", "u", "v"], [10, 11, 12], name="a")
B = pd.Series(["x", "y", "y"], [10, 11, 12], name="b")


@pytest.mark.parametrize("case", r_results("summaries")["tables"])
def test_tables_print_as_in_r(case):
    columns = [column for _, column in random_frame(case).items()]
    counts = table(*columns, use_na=case["use_na"], dnn=case["dnn"])
    assert str(counts) == str(pickle.loads(pickle.dumps(counts))) == case["text"]
    assert str(counts / 7) == case["shares"]


@pytest.mark.parametrize("b", [B, B[::-1], list(B), B.to_numpy(), pd.Categorical(B), pd.Index(B)])
def test_values_are_paired_by_label_or_else_by_position(b):
    assert table(A, b).to_numpy().tolist() == [[1, 1], [0, 1]]


def test_equal_indexes_may_repeat_labels():
    assert table(A.set_axis([0, 0, 1]), B.set_axis([0, 0, 1])).loc["u", "y"] == 1


def test_levels_keep_their_type_and_rs_order():
    assert table([10, 9, 10]).to_dict() == {9: 1, 10: 2}
    assert list(table(["b", "B", "a", "A"]).index) == ["a", "A", "b", "B"]
    assert table(pd.Categorical(["x"], ["z", "x"])).tolist() == [0, 1]
    assert table([0.3, 0.1 + 0.2]).tolist() == [2]


def test_series_name_the_axes():
    counts = table(A, B)
    assert (counts.index.name, counts.columns.name) == ("a", "b")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: table(A, B[:2]), "3 values and b has 2"),
        (lambda: table(A, B.reset_index(drop=True)), "different index labels"),
        (lambda: table(A.set_axis([0, 0, 1]), B.set_axis([0, 1, 0])), "different index labels"),
        (lambda: table("abc"), "one column"),
        (lambda: table(A, B, dnn=["a"]), "one name for each"),
        (lambda: table(A, use_na="yes"), "use_na="),
        (lambda: table(np.arange(10_001), np.arange(10_001)), "10,001 rows"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(DataError, match=message):
        call()
