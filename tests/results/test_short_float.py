"""A figure that judges a fit is shown to R's seven digits, and keeps all of its own."""

import json
import pickle

import pandas as pd
import pytest

import islr_py as ip
from islr_py.results.code import python_value
from islr_py.results.numbers import ShortFloat


def test_the_prompt_shows_what_r_prints():
    ip.set_seed(1)
    train, test = ip.validation_split(ip.load_data("Auto"), 196)
    assert repr(ip.test_error(ip.lm("mpg ~ horsepower", train), test)) == "23.26601"
    fit = ip.lm("mpg ~ horsepower", ip.load_data("Auto"))
    shown = [ip.aic(fit), ip.bic(fit), ip.deviance(fit), ip.sigma(fit)]
    assert repr(shown) == "[2363.324, 2375.237, 9385.916, 4.905757]"


@pytest.mark.parametrize("value", [0.1 + 0.2, 123456789.123, 1e-300 / 3, float("inf")])
def test_no_digit_is_lost_when_it_is_written_out(value):
    short = ShortFloat(value)
    written = [
        str(short),
        f"{short}",
        json.dumps(short),
        pd.Series([short]).to_csv().split(",")[-1],
    ]
    assert {float(text) for text in [*written, python_value(short, "x")]} == {value}
    assert repr(pickle.loads(pickle.dumps(short))) == repr(value)
