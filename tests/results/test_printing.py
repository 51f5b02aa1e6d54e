import pandas as pd
import pytest

from islr_py.inference.classical.result import HypothesisTest
from islr_py.results.coefficient_text import coefficient_text
from islr_py.results.printing import frame_text, matrix_text, unnamed_vector_text, vector_text
from tests.results.printed_cases import floats, frame, series
from tests.support import lines, r_results

R = r_results("printing")


@pytest.mark.parametrize("case", R["vectors"])
def test_vectors_print_as_in_r(case):
    x, digits, quote = series(case["x"], case["index"]), case["digits"], case["quote"]
    assert vector_text(x, digits, case["gap"], quote=quote) == case["named"]
    assert unnamed_vector_text(x, digits, quote=quote) == case["unnamed"]


@pytest.mark.parametrize("case", R["matrices"])
def test_matrices_print_as_in_r(case):
    options = {name: case[name] for name in ("digits", "na", "gap", "right", "quote")}
    assert matrix_text(frame(case["x"]), **options) == case["text"]


@pytest.mark.parametrize("case", R["frames"])
def test_frames_print_as_in_r(case):
    assert frame_text(frame(case["x"]), case["digits"], case["row_names"]) == case["text"]


@pytest.mark.parametrize("case", R["coefficients"])
def test_coefficients_print_as_in_r(case):
    assert coefficient_text(frame(case["x"]), case["digits"]) == case["text"]


@pytest.mark.parametrize("case", R["tests"])
def test_hypothesis_tests_print_as_in_r(case):
    statistic, p = floats(case["statistic"] + case["p"])
    parameters = dict(case["parameters"])
    test = HypothesisTest(
        method=case["method"],
        data_name="fit",
        statistic_name="BP",
        statistic=statistic,
        p_value=p,
        parameters=parameters,
        alternative=case["alternative"],
    )
    assert f"{test}\n" == case["text"]


def test_dates_and_categories_print_as_their_labels():
    dates = pd.to_datetime(["2020-01-31", None])
    data = pd.DataFrame({"d": dates, "g": pd.Categorical(["a", None])}, index=[1, 2])
    assert lines(frame_text(data)) == [
        "           d    g",
        "1 2020-01-31    a",
        "2       <NA> <NA>",
    ]


def test_a_line_break_in_a_label_stays_in_its_cell():
    assert lines(frame_text(pd.DataFrame({"a\nb": [1]}, ["r"]))) == ["  a\\nb", "r    1"]
