import pandas as pd
import pytest

from islr_py import DataError, p_adjust
from tests.support import assert_matches, r_results


@pytest.mark.parametrize("family", r_results("p_adjust"))
def test_every_method_agrees_with_r(family):
    saved = r_results("p_adjust")[family]
    for method, expected in saved["adjusted"].items():
        assert_matches(p_adjust(saved["p"], method), expected)
        assert_matches(p_adjust(saved["p"], method, n=50), saved["of_50"][method])


def test_labels_are_kept_and_the_input_is_left_alone():
    p = pd.Series([0.01, 0.04], ["a", "b"])
    assert p_adjust(p).to_dict() == {"a": 0.02, "b": 0.04}
    assert p.tolist() == [0.01, 0.04]
    assert p_adjust(0.01, "bonf", 5) == 0.05


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.2, 1.2],), "from 0 to 1, not 1.2"),
        ((["0.2"],), "must hold numbers"),
        (([0.2], "bh"), "Did you mean 'BH'"),
        (([0.2, 0.1], "BH", 1), "at least 2"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(DataError, match=message):
        p_adjust(*arguments)
