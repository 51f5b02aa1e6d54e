"""Checks of a model from outside the package, which has only ``predict_mean``."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import check, interface
from islr_py.assess.checks.topics import OF_FORM, OF_USE
from islr_py.interface import Assumptions, Call, Finding, Fit, Inputs, Topic, Training
from tests.assess.checks.helpers import remedied, sound_table, with_verdict

THREE = ["nonlinearity", "nonconstant_variance", "outliers"]


@pytest.fixture(autouse=True)
def private_registry(monkeypatch):
    monkeypatch.setattr(interface, "MODELS", {})


def outside_model(assumptions):
    """Least squares, perhaps with shrunken slopes. It takes neither weights nor a subset."""

    class PlainFit(Fit):
        estimates: np.ndarray

        def predict_mean(self, frame):
            return frame.matrix @ self.estimates

    def plain(formula, data, keep=1.0):
        inputs = Inputs.of(formula, data, None, None, None)
        frame = interface.training_frame(inputs)
        y = interface.numeric_response(frame, "plain")
        target = y.mean() + keep * (y - y.mean())
        return PlainFit(
            call=Call.of(plain, inputs, keep=keep),
            training=Training(inputs, frame),
            response=interface.response_of(frame),
            estimates=np.linalg.lstsq(frame.matrix, target, rcond=None)[0],
        )

    if assumptions is not None:
        interface.declare(
            PlainFit, {plain: "a plain fit"}, responses=["numeric"], assumptions=assumptions
        )
    return plain


def simulated(defect=None):
    random = np.random.default_rng(3)
    x, z, errors = random.uniform(1, 5, 300), random.normal(size=300), random.normal(size=300)
    errors *= x**2 / 4 if defect == "nonconstant_variance" else 1
    errors[[5, 50]] += 25 * (defect == "outliers")
    errors += np.sin(np.arange(300) / 5) * 2 * (defect == "correlated_errors")
    y = 2 * x + z + errors + (x - 3) ** 2 * (defect == "nonlinearity")
    return pd.DataFrame({"x": x, "z": z, "y": y}, index=np.arange(300) % 200)


@pytest.mark.parametrize("defect", THREE)
def test_a_planted_defect_is_found_and_its_remedy_clears_it(defect):
    data = simulated(defect)
    fit = outside_model(Assumptions(THREE))("y ~ x + z", data)
    assert with_verdict(sound_table(fit, data)) == [defect]
    after = remedied(fit, data, defect)
    if defect == "outliers":
        assert list(after.index) == [5, 50]  # The rows to look at.
    else:
        assert check(after).table.verdict[defect] == "ok"


def test_a_curve_has_the_remedy_that_lm_finds():
    data = simulated("nonlinearity")
    ours = check(outside_model(Assumptions(THREE))("y ~ x + z", data)).table
    theirs = check(islr.lm("y ~ x + z", data)).table
    assert ours.remedy["nonlinearity"] == theirs.remedy["nonlinearity"] != ""


def test_shrinkage_does_not_pass_for_a_curve():
    fit = outside_model(Assumptions(THREE))("y ~ x + z", simulated(), keep=0.5)
    assert check(fit).table.verdict["nonlinearity"] == "ok"


@pytest.mark.parametrize("defect", [None, "correlated_errors"])
def test_a_check_that_cannot_apply_says_so(defect):
    data = simulated(defect)
    fit = outside_model(Assumptions([*OF_FORM, *OF_USE]))("y ~ x + z", data)
    table = sound_table(fit, data)
    assert list(table.index) == [*OF_FORM, *OF_USE, "grouped_rows", "missing_data"]
    assert with_verdict(table, "not assessed") == [
        "influence",
        "separation",
        "overdispersion",
        "small_levels",
        "equal_covariance",
        "class_imbalance",
        "scaling",
    ]
    assert with_verdict(table, "caution") == [defect] * bool(defect)
    assert with_verdict(table) == []
    assert check(fit).charts()


def test_a_check_of_the_models_own_is_worded_by_the_model():
    assumptions = Assumptions(
        own={"sign": lambda _: Finding("problem", "A mean is below 0.")},
        topics={"sign": Topic("Sign", "Amounts cannot be negative.", "All is above 0.")},
    )
    fit = outside_model(assumptions)("y ~ x", simulated())
    printed = str(check(fit))
    assert "PROBLEM  sign\n         A mean is below 0.\n         Amounts cannot" in printed
    assert "Try:" not in printed
    assert "found a problem: sign. Amounts cannot be negative." in islr.report(fit).html


@pytest.mark.parametrize(
    ("assumptions", "message"),
    [
        (Assumptions(), "must name some checks"),
        (Assumptions(["outlier"]), "outliers"),
        (Assumptions(own={"sign": print}), "'sign' has no words"),
    ],
)
def test_a_bad_declaration_is_refused(assumptions, message):
    with pytest.raises(islr.DataError, match=message):
        outside_model(assumptions)


@pytest.mark.parametrize("verb", [check, islr.report, islr.variance_weights])
def test_an_undeclared_fit_is_refused_and_not_reassured(verb):
    with pytest.raises(islr.DataError, match="PlainFit has not declared"):
        verb(outside_model(None)("y ~ x", simulated()))
