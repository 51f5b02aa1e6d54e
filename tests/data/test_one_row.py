import numpy as np
import pandas as pd
import pytest

import islr_py as islr

TABLE = pd.DataFrame({"x": [1, 2, 3, 4, 5], "z": [2, 1, 4, 3, 7], "y": [1.2, 1.9, 3.4, 3.8, 5.6]})


def test_a_row_as_a_series_gives_rs_prediction():
    fit = islr.lm("y ~ x + z", TABLE)
    assert islr.predict(fit, TABLE.iloc[0]).to_dict() == pytest.approx({0: 1.2752941})
    assert islr.predict(fit, pd.Series({"z": 2, "x": 1})).tolist() == pytest.approx([1.2752941])


@pytest.mark.parametrize(
    "use",
    [
        lambda fit, row: islr.predict(fit, row, interval="prediction", weights="z"),
        lambda fit, row: fit.augment(row)[[".fitted"]],
        lambda fit, row: pd.DataFrame([islr.test_error(fit, row, weights="z")]),
    ],
)
def test_a_row_of_mixed_kinds_is_as_good_as_a_table(use):
    table = pd.concat([TABLE, TABLE**2]).set_axis(list("abcdefghij"))
    table["g"] = pd.Categorical([4, 6, 6, 8, 4] * 2)
    table["paid"] = table.x > 3
    table["day"] = pd.date_range("2024-01-01", periods=10, tz="Europe/Berlin")
    fit = islr.lm("y ~ x + g + paid + day", table)
    pd.testing.assert_frame_equal(use(fit, table.iloc[3]), use(fit, table.iloc[[3]]))


def test_a_row_is_projected_on_principal_components():
    fit = islr.prcomp(TABLE)
    np.testing.assert_allclose(islr.predict(fit, TABLE.iloc[2]), islr.predict(fit).iloc[[2]])


@pytest.mark.parametrize("index", [[0, 1], ["a", "b"], ["x", "y"]])
def test_a_series_can_still_be_the_one_column(index):
    column = pd.Series([0, 1], index, name="x")
    predicted = islr.predict(islr.lm("y ~ x", TABLE), column)
    assert predicted.to_dict() == pytest.approx(dict(zip(index, [-0.03, 1.04], strict=True)))
