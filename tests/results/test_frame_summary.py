import numpy as np
import pandas as pd
import pytest

from islr_py.errors import DataError
from islr_py.results.frame_summary import summarise_frame
from tests.results.printed_cases import random_frame
from tests.support import dataset, r_results

R = r_results("summaries")


@pytest.mark.parametrize("name", R["sets"])
def test_data_sets_are_summarised_as_in_r(name):
    assert str(summarise_frame(dataset(name))) == R["sets"][name]


@pytest.mark.parametrize("case", R["summaries"])
def test_random_columns_are_summarised_as_in_r(case):
    data = random_frame(case)
    assert str(summarise_frame(data)) == case["text"]
    assert str(summarise_frame(data.iloc[:, 0])) == case["first"]


def test_empty_and_infinite_columns_are_summarised_as_in_r():
    data = pd.DataFrame({"empty": np.nan, "infinite": [1, np.inf, -np.inf, 2]})
    assert str(summarise_frame(data)) == R["odd"]


def test_text_is_summarised_as_a_factor():
    iris = dataset("iris")
    assert str(summarise_frame(iris.astype({"Species": str}))) == R["sets"]["iris"]


def test_missing_values_do_not_round_tiny_ones_to_zero():
    assert "2e-12" in str(summarise_frame(pd.Series([2e-12, np.nan])))


def test_times_stay_in_their_zone():
    times = pd.Series(pd.to_datetime(["2020-06-01 09:30"]).tz_localize("Asia/Tokyo"))
    assert "2020-06-01 09:30:00" in str(summarise_frame(times))


def test_values_are_reachable():
    summary = summarise_frame({"x": [1, 2, 6, None], "g": ["b", "a", "b", "b"]})
    assert summary.table.loc["x"].tolist() == [1, 1.5, 2, 3, 4, 6, 1]
    assert (summary["x"]["Mean"], summary["x"]["NA's"], summary["g"]["b"]) == (3, 1, 3)
    assert summary.to_frame().query("variable == 'g'").value.tolist() == [1, 3, 0]
    with pytest.raises(DataError, match="Did you mean 'x'"):
        summary["X"]
