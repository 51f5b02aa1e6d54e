"""What a model's Saving can ask for, shown on small models from outside the package."""

from unittest import mock

import numpy as np
import pytest

import islr_py as islr
from islr_py.core.model_info import MODELS
from islr_py.core.result import Result
from islr_py.errors import NeedsRowsError
from islr_py.interface import Assumptions, Fit, Training, declare
from islr_py.saving.facts import Array, Real, Saving
from tests.contract.cases import carseats


class Guess(Fit):
    level: float
    draws: np.ndarray

    def predict_mean(self, frame):
        return np.full(len(frame), self.level)


def guess(formula, data, *, folds=None, subset=None, weights=None, env=None):
    training = Training.of(formula, data, subset, weights, env)
    draws = np.asarray(islr.runif(len(training.frame)))
    return Guess(**training.fields(guess, {"folds": folds}), level=draws.mean(), draws=draws)


class Centre(Result):
    centre: np.ndarray


@pytest.fixture(autouse=True)
def declared():
    rows = {"row_facts": {"draws": Array("rows")}, "row_options": ["folds"]}
    shared = {"responses": ["numeric"], "assumptions": Assumptions(["overfitting"])}
    with mock.patch.dict(MODELS):
        declare(Guess, {guess: "a guess"}, **shared, saving=Saving({"level": Real()}, **rows))
        declare(Centre, {Centre: "a centre"}, **shared, saving=Saving({"centre": Array(2)}))
        yield


def test_a_random_fit_is_not_drawn_again(tmp_path):
    fit = guess("Sales ~ Price", carseats(), folds=np.arange(150) % 3)
    whole = islr.load_model(fit.save_model(tmp_path / "guess.islr", data=True))
    assert (whole.level, whole.draws.tolist()) == (fit.level, fit.draws.tolist())
    assert whole.call.options["folds"].tolist() == [0, 1, 2] * 50
    bare = islr.load_model(whole.save_model(tmp_path / "guess.islr"))
    assert bare.call.options["folds"] == "folds"
    with pytest.raises(NeedsRowsError):
        _ = bare.draws


def test_a_result_needs_no_formula(tmp_path):
    path = Centre(centre=np.array([1.5, 2.5])).save_model(tmp_path / "centre.islr")
    assert islr.load_model(path).centre.tolist() == [1.5, 2.5]
