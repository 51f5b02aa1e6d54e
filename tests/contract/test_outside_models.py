"""Models written as the manual's page says, with no more hooks than it asks for."""

import cloudpickle
import numpy as np
import pytest
from scipy.special import expit

import islr_py as islr
from islr_py import interface as api
from islr_py.core.model_info import MODELS
from islr_py.errors import NotApplicableError
from tests.support import assert_matches

AUTO = islr.load_data("Auto").iloc[::4].assign(high=lambda d: d.mpg > 25)
RIGHT = " ~ horsepower + factor(origin)"


def copy_of(known, predict):
    """A model from outside that has the estimates of one of ours."""
    is_binary = known.can("family")

    class Outsider(api.CoefficientModel, api.Classifier):
        estimates: api.Estimates

        def predict_at(self, frame, coefficients):
            return predict(frame.matrix @ coefficients)

    def outsider(formula, data):
        training = api.Training.of(formula, data)
        classes = api.class_response(training.frame, "outsider").levels if is_binary else None
        return Outsider(**training.fields(outsider, response=classes), estimates=known.estimates)

    api.declare(
        Outsider,
        {outsider: "a model from outside"},
        responses=["numeric", "binary"],
        assumptions=api.Assumptions(["collinearity"]),
        capabilities=["coefficients"],
    )
    del MODELS["outsider"]
    return outsider(known.formula, AUTO)


@pytest.mark.parametrize(
    ("response", "predict"),
    [
        ("mpg", lambda eta: eta),
        ("mpg", lambda eta: eta[:, None]),
        ("high", expit),
        ("high", lambda eta: np.column_stack([expit(-eta), expit(eta)])),
    ],
)
def test_estimates_and_predict_at_are_enough(response, predict):
    if response == "mpg":
        known = islr.lm(response + RIGHT, AUTO)
    else:
        known = islr.glm(response + RIGHT, AUTO, family="binomial")
    fit = copy_of(known, predict)
    ours = fit.predict() if response == "mpg" else fit.predict(type="prob").iloc[:, 1]
    assert_matches(ours.to_numpy(), known.fitted().to_numpy())
    effects, expected = (
        islr.avg_comparisons(each).tidy()[["estimate", "std.error"]] for each in (fit, known)
    )
    np.testing.assert_allclose(effects, expected, rtol=1e-5)


def test_a_class_from_a_script_can_go_to_other_processes():
    known = islr.lm("mpg" + RIGHT, AUTO)
    kind = cloudpickle.loads(cloudpickle.dumps(type(copy_of(known, np.positive))))
    assert kind.info.capabilities == ["coefficients"]


def test_without_a_likelihood_the_error_gives_a_call_that_works():
    known = islr.lm("mpg" + RIGHT, AUTO)
    fit = copy_of(known, np.positive)
    with pytest.raises(NotApplicableError, match=r"^A model.* use anova\(fit, type=2\)"):
        islr.drop1(fit)
    assert islr.anova(fit, type=2)["Chisq"].iloc[0] == pytest.approx(known.tidy().statistic[1] ** 2)
