"""Lessons and simulations for models that are defined outside the package."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import islr_py as ip
from islr_py import interface as api
from islr_py.core.model_info import MODELS
from islr_py.results.wording import all_names
from tests.assess.teaching.calculator import checked_answers

SEATS = ip.load_data("Carseats").iloc[:120]
SEATS = SEATS.assign(
    Small=SEATS.Sales / 100,
    Shelf=pd.Categorical(SEATS.ShelveLoc, ["Bad", "Medium", "Good"], ordered=True),
)


class Average(api.Fit):
    def predict_mean(self, frame):
        return np.full(len(frame), self.observed(self.frame).mean())


class Shares(api.Classifier):
    def predict_probabilities(self, frame):
        counts = np.bincount(self.observed(self.frame))
        return np.tile(counts / counts.sum(), (len(frame), 1))


class Normal(api.CoefficientModel):
    """Normal regression by maximum likelihood. The last parameter, log σ, has no column."""

    @property
    def estimates(self):
        x, y = self.frame.matrix, self.observed(self.frame)
        b, (rss,), *_ = np.linalg.lstsq(x, y, rcond=None)
        n, p = x.shape
        covariance = np.eye(p + 1) / (2 * n)
        covariance[:p, :p] = rss / n * np.linalg.inv(x.T @ x)
        names, values = [*self.design.columns, "log(sigma)"], np.append(b, np.log(rss / n) / 2)
        return api.Estimates(names, values, covariance, columns=np.append(np.arange(p), -1))

    def predict_mean(self, frame):
        return self.predict_at(frame, self.estimates.values)

    def predict_at(self, frame, coefficients):
        return frame.matrix @ coefficients[:-1]

    def log_lik(self):
        sigma, y = np.exp(self.estimates.values[-1]), self.observed(self.frame)
        value = stats.norm.logpdf(y, self.predict_mean(self.frame), sigma).sum()
        return api.LogLikelihood.of(value, self.rank)

    def submodels(self, frame):
        def refit(frame, columns):
            x, y = frame.matrix[:, columns], self.observed(frame)
            variance = np.mean((y - x @ np.linalg.lstsq(x, y, rcond=None)[0]) ** 2)
            return x.shape[1] + 1, len(y) * (np.log(2 * np.pi * variance) + 1)

        return api.LikelihoodSubmodels(frame, refit, len(frame))


def fitted(kind, formula, **declared):
    def outsider(formula, data, subset=None):
        inputs = api.Inputs.of(formula, data, subset)
        frame = api.training_frame(inputs)
        response = api.response_of(frame)
        if kind is Shares:
            response = api.OrdinalResponse(response.label, ("Bad", "Medium", "Good"))
        call, training = api.Call.of(outsider, inputs), api.Training(inputs, frame)
        return kind(call=call, training=training, response=response)

    api.declare(
        kind,
        {outsider: "a model from outside"},
        responses=["ordinal" if kind is Shares else "numeric"],
        assumptions=api.Assumptions(["overfitting"]),
        capabilities=["coefficients", "likelihood"] if kind is Normal else [],
        **declared,
    )
    del MODELS["outsider"]
    return outsider(formula, SEATS)


def lessons(fit, what=None):
    return {lesson.name: lesson for lesson in ip.explain(fit, what).lessons}


@pytest.mark.parametrize(
    ("kind", "response", "error"),
    [(Average, "Sales", "Mean squared error"), (Shares, "Shelf", "Error rate")],
)
def test_a_model_that_only_predicts_is_taught(kind, response, error):
    fit = fitted(kind, f"{response} ~ Price + US")
    assert list(lessons(fit)) == [f"{error}, training rows"]
    for what in [None, "Price", "US", "VIF", "residual", SEATS.index[3]]:
        assert all(map(checked_answers, lessons(fit, what).values()))
    with pytest.raises(ip.DataError, match="no AIC to explain"):
        ip.explain(fit, "AIC")
    assert f"{error}, " in ip.report(fit, teach=True).html


def test_an_ordinal_response_is_simulated_in_order():
    draws = ip.simulate(fitted(Shares, "Shelf ~ Price"), 50, seed=1)
    assert set(draws.dtypes) == {SEATS.Shelf.dtype}
    assert (draws >= "Medium").mean().mean() == pytest.approx(
        (SEATS.Shelf > "Bad").mean(), abs=0.02
    )


def test_a_likelihood_that_is_a_density_has_no_share_explained():
    fit, same = fitted(Normal, "Small ~ Price + US"), ip.lm("Small ~ Price + US", SEATS)
    deviance = lessons(fit)["Deviance"]
    assert checked_answers(deviance) == {"D": f"−{2 * ip.log_lik(same):.1f}"}
    for criterion in ("AIC", "BIC"):
        assert (
            lessons(fit, criterion)[criterion].worked == lessons(same, criterion)[criterion].worked
        )
    assert "Deviance" in ip.report(fit, teach=True).html


def test_a_coefficient_is_given_no_meaning_that_its_model_did_not_declare():
    fit = fitted(Normal, "Sales ~ US + Price")
    assert "Coefficient of Price" in lessons(fit)
    assert not [name for name in lessons(fit, "Price") if "sigma" in name]
    for name in ("Price", "log(sigma)"):
        found = lessons(fit, name)
        assert "depends on the model" in str(found[f"Coefficient of {name}"].meaning)
        assert not re.search("odds|higher|lower,", " ".join(str(x.meaning) for x in found.values()))
        assert all(checked_answers(x) for x in list(found.values())[1:])
    spread = checked_answers(found["Standard error of log(sigma)"])["SE"]
    assert float(spread) == pytest.approx(1 / np.sqrt(2 * len(SEATS)), abs=5e-6)
    assert len(found) == 5


def test_a_declared_meaning_is_used():
    def meaning(fit, position):
        if fit.estimates.columns[position] < 0:
            return api.CoefficientMeaning(sentence="It is the log of the spread.")
        return api.CoefficientMeaning("typical sales")

    fit = fitted(Normal, "Sales ~ Price + US", coefficient_meaning=meaning)
    first = {name: str(ip.explain(fit, name).lessons[0].meaning) for name in ("US", "log(sigma)")}
    assert first["log(sigma)"] == "It is the log of the spread."
    size = ip.coef(ip.lm("Sales ~ Price + US", SEATS))["USYes"]
    assert f"stay the same, typical sales is {size:.4g} higher" in first["US"]


def test_a_column_that_an_aliased_one_repeats_compares_no_rows():
    with pytest.warns(UserWarning, match="Twice"):
        fit = ip.multinom("ShelveLoc ~ Price + Twice + Age", SEATS.assign(Twice=2 * SEATS.Price))
    assert "does not compare" in str(ip.explain(fit, "Good:Price").lessons[0].meaning)
    assert "stay the same" in str(ip.explain(fit, "Good:Age").lessons[0].meaning)


def test_each_lesson_in_the_wording_is_named_in_the_source():
    source = "".join(path.read_text("utf-8") for path in Path(ip.__file__).parent.rglob("*.py"))
    for name in all_names():
        topic, *parts = name.split(".")
        if topic == "lessons":
            key = parts[0] if parts[-1] in ("name", "meaning") else parts[-1]
            assert f'"{name}"' in source or f'"{key}"' in source, name
