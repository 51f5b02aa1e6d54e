import string

import numpy as np
import pandas as pd
import pytest

from islr_py import validation_split
from islr_py.errors import DataError
from islr_py.numerics.draws import rnorm, runif, sample, set_seed
from tests.support import assert_matches, dataset, r_results

R = r_results("random")
LETTERS = list(string.ascii_lowercase)


@pytest.mark.parametrize("case", R["continuous"], ids=lambda case: f"{case['name']}{case['seed']}")
def test_continuous_draws_match_r(case):
    set_seed(case["seed"])
    drawn = {"runif": runif, "rnorm": rnorm}[case["name"]](**case["arguments"])
    assert_matches(drawn, case["drawn"], rtol=1e-13)
    assert_matches(runif(1)[0], case["after"], rtol=1e-14)


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pd.Index, pd.Categorical])
def test_values_are_drawn_from_any_vector(kind):
    assert list(sample(kind(LETTERS), 10, seed=3)) == R["letters"]


def test_a_series_keeps_its_labels():
    assert list(sample(pd.Series(range(26), LETTERS), 10, seed=3).index) == R["letters"]


@pytest.mark.parametrize("size", [None, 26])
def test_a_shuffled_column_stays_shuffled_beside_the_others(size):
    data = pd.DataFrame({"letter": LETTERS}, index=range(100, 126))
    data["shuffled"] = sample(data.letter, size, seed=3)
    assert list(data.shuffled[:10]) == R["letters"]


def test_a_range_is_not_expanded():
    positions = sample(10**12, 3, seed=1)
    assert sample(range(5, 5 + 2 * 10**12, 2), 3, seed=1).tolist() == list(5 + 2 * positions)


def test_one_value_is_not_read_as_a_count():
    assert sample([10], seed=1).tolist() == [10]


def test_mixed_values_keep_their_types():
    assert set(sample([1, "a", (2, 3)], seed=1)) == {1, "a", (2, 3)}


@pytest.mark.parametrize("size", [20, 0.625, 0.65])
def test_validation_split_takes_rs_rows(size):
    train, test = validation_split(dataset("mtcars"), size, seed=1)
    assert {"train": list(train.index), "test": list(test.index)} == R["split"]


def test_validation_split_goes_by_position_when_labels_repeat():
    train, test = validation_split(pd.DataFrame({"x": range(100)}, [0] * 100), 0.29, seed=1)
    assert len(train) == 29
    assert sorted([*train.x, *test.x]) == list(range(100))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sample(pd.DataFrame({"x": [1, 2]})), "data.iloc"),
        (lambda: sample({1, 2}), "not this set"),
        (lambda: sample("abc"), "not this str"),
        (lambda: sample(2.5), "whole number"),
        (lambda: sample(pd.Series([1, 2]), prob=pd.Series([1, 2], [1, 0])), "different indexes"),
        (lambda: runif(-1), "at least 0"),
        (lambda: runif(10**12), "at most"),
        (lambda: runif(2, 1, 0), "above max"),
        (lambda: rnorm(2, sd=-1), "negative"),
        (lambda: rnorm(2, mean=np.nan), "finite"),
        (lambda: rnorm(2, mean="a"), "finite"),
        (lambda: rnorm(5, mean=[1, 2]), "2 values; give one, or 5"),
        (lambda: validation_split({"x": range(5)}, 5), "at least one row"),
        (lambda: validation_split({"x": range(5)}, 0.1), "0 of 5 rows"),
        (lambda: validation_split({"x": range(5)}, 2.5), "whole number"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(DataError, match=message):
        call()
