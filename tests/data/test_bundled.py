import numpy as np
import pytest

from islr_py.data.bundled import describe_data, list_data, load_data
from islr_py.errors import DataError
from tests.support import assert_matches, r_results

IN_R = r_results("bundled")
NAMES = sorted([*IN_R, "Heart"])


@pytest.mark.parametrize("name", IN_R)
def test_values_ties_and_levels_are_those_of_r(name):
    expected = IN_R[name]
    frame = load_data(name)
    if name == "Credit":
        frame = frame.drop(columns=["ID", "Gender", "Ethnicity"])
    numbers, factors = frame.select_dtypes("number"), frame.select_dtypes("category")
    weights = np.outer(*(np.sqrt(np.arange(1, size + 1)) for size in numbers.shape))

    assert len(frame) == expected["rows"]
    assert frame.isna().to_numpy().sum() == expected["missing"]
    assert_matches(np.nansum(numbers.to_numpy() * weights), expected["values"], rtol=1e-12)
    assert_matches(np.nansum(numbers.rank().to_numpy() * weights), expected["ranks"], rtol=1e-13)
    assert {c: list(factors[c].cat.categories) for c in factors} == dict(expected["levels"])
    positions = np.arange(1, len(frame) + 1)
    codes = {c: (factors[c].cat.codes.to_numpy(int) + 1) @ positions for c in factors}
    assert codes == dict(expected["codes"])
    assert list(frame.index) == expected.get("index", list(range(len(frame))))
    if expected["names"]:
        assert list(frame.columns) == expected["names"]


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"Fund", "Khan", "NCI60"}))
def test_every_column_is_described(name):
    assert list(describe_data(name).columns) == list(load_data(name).columns)


def test_every_set_is_listed():
    assert sorted(list_data().index) == NAMES


def test_credit_has_the_first_editions_levels():
    assert list(load_data("Credit")["Gender"].cat.categories) == ["Male", "Female"]


def test_heart_has_the_published_counts():
    heart = load_data("Heart")
    assert heart.shape == (303, 14)
    assert heart["AHD"].value_counts().to_dict() == {"No": 164, "Yes": 139}
    assert heart.isna().sum().loc[lambda n: n > 0].to_dict() == {"Ca": 4, "Thal": 2}


def test_each_load_is_fresh():
    edited = load_data("Auto")
    edited.iloc[0, 0] = -1
    assert load_data("Auto").iloc[0, 0] == 18


@pytest.mark.parametrize(
    ("name", "message"),
    [("auto", "Did you mean 'Auto'"), ("Carsets", "Did you mean 'Carseats'"), (3, "must be text")],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(DataError, match=message):
        load_data(name)
