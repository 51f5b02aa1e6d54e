import pickle

import numpy as np
import pandas as pd
import pytest

import islr_py
from islr_py import IslrError, IslrWarning, coef, cv, glm, lm, step, step_path, summary
from tests.support import assert_matches, dataset, lines, r_results

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")


@pytest.mark.parametrize("r", r_results("selection")["steps"], ids=lambda r: r["formula"])
def test_the_trace_path_and_choice_are_rs(r, capsys):
    model, family = (glm, {"family": r["family"]}) if r["family"] else (lm, {})
    start = model(r["formula"], dataset(r["data"]).dropna(), weights=r["weights"], **family)
    fit = step(start, r["scope"], **dict(r["options"]))
    assert lines(capsys.readouterr().out) == lines(r["trace"])
    assert_matches(coef(fit), r["coef"], rtol=1e-6)
    path = step_path(fit)
    assert path.Step.tolist() == r["steps"]
    assert_matches(path.drop(columns="Step"), r["path"], atol=1e-8)


def test_the_choice_warns_once_that_its_p_values_are_optimistic():
    with pytest.warns(IslrWarning, match="optimistic") as caught:
        fit = lm("mpg ~ .", dataset("mtcars")).step(trace=0)
    assert [warning.filename for warning in caught] == [__file__]
    assert "optimistic" in str(summary(pickle.loads(pickle.dumps(fit))))


def test_rows_are_fixed_once():
    air = dataset("airquality")
    forward = step(lm("Temp ~ Wind", air), "~ . + Ozone + Solar.R + Day", trace=False)
    complete = step(lm("Temp ~ Wind", air.dropna()), "~ . + Ozone + Solar.R + Day", trace=False)
    assert_matches(coef(forward), coef(complete))
    assert any("leaves out 42 rows" in note for note in forward.notes)
    backward = step(lm("Wind ~ Ozone + Solar.R", air), k=5, trace=False)
    assert (backward.formula, backward.nobs()) == ("Wind ~ Ozone", 111)
    assert backward.refit(np.arange(50)).frame.index.equals(backward.frame.index[:50])


def test_a_factor_with_its_own_contrast_can_be_dropped():
    start = lm("Sales ~ Price + Urban", dataset("Carseats"), contrasts={"Urban": "sum"})
    assert step(start, trace=False).formula == "Sales ~ Price"


def test_cross_validation_repeats_the_search_and_finds_no_skill_in_noise():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 21))).add_prefix("x")
    fit = step(lm("x0 ~ .", data), trace=False)
    assert cv(lm(fit.formula, data), k=5, seed=1).error < data.x0.var()
    assert cv(fit, k=5, seed=1).error > data.x0.var()


def test_a_search_after_a_search_is_refitted_from_the_very_start():
    data = dataset("mtcars")

    def twice(rows):
        return step(step(lm("mpg ~ .", rows), trace=False), k=5, trace=False)

    assert twice(data).refit(np.arange(22)).formula == twice(data.iloc[:22]).formula


def test_the_reported_code_repeats_the_search():
    data = dataset("mtcars")
    fit = step(lm("mpg ~ wt", data), {"lower": "~ wt", "upper": "~ wt * hp + am"}, k=3, trace=False)
    names = {**vars(islr_py), "data": data}
    exec(fit.describe().python_call, names)
    assert names["fit"].formula == fit.formula == "mpg ~ wt + hp + wt:hp"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scope": "~ hp"}, "upper scope lacks"),
        ({"scope": {"lower": "~ hp"}}, "model lacks"),
        ({"scope": {"top": "~ hp"}}, "scope= must be"),
        ({"scope": "~ . + hpp"}, "Did you mean 'hp'"),
        ({"direction": "up"}, "direction"),
        ({"k": -1}, "k="),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(IslrError, match=message):
        step(lm("mpg ~ wt", dataset("mtcars")), **options)


def test_models_without_an_aic_are_refused():
    cars = dataset("mtcars")
    with pytest.raises(IslrError, match="does not have"):
        step(glm("carb ~ wt", cars, family="quasipoisson"))
    with pytest.raises(IslrError, match="fits exactly"):
        step(lm("mpg ~ wt + hp", cars.iloc[2:5]))
    with pytest.raises(IslrError, match="takes an lm or glm"):
        step(cars)


@pytest.mark.parametrize("model", ["multinom", "polr"])
def test_any_model_with_a_likelihood_takes_the_path_of_step_aic(model):
    r = r_results("step_likelihood")[model]
    start = getattr(islr_py, model)("Sat ~ Infl * Cont + Type", dataset("housing"), weights="Freq")
    fit = step(start, "~ .^2", trace=False)
    path = step_path(fit)
    assert (path.Step.tolist(), list(fit.design.terms.labels)) == (r["step"], r["terms"])
    assert_matches(path["Resid. Dev"], r["deviance"])
    assert_matches(path["AIC"], r["aic"])
    assert "library(MASS)" in str(fit.r_code)
    assert fit.r_code.call.function == "stepAIC"


def test_a_second_search_keeps_the_env_of_its_scope_in_every_fold():
    cars = dataset("mtcars")

    def searched(data):
        first = step(lm("mpg ~ wt + drat", data, env={"k": 2, "z": data.hp}), trace=False)
        return step(first, "~ . + I(wt^k) + z", trace=False)

    fit, folds = searched(cars), np.arange(32) % 2
    gaps = [
        cars.mpg[folds == k]
        - searched(cars[folds != k]).predict(cars.assign(z=cars.hp)[folds == k])
        for k in (0, 1)
    ]
    assert cv(fit, folds=folds).error == pytest.approx((pd.concat(gaps) ** 2).mean())
    names = {"data": cars, "z": cars.hp}
    exec(fit.python_code.with_header(), names)
    assert names["fit"].formula == fit.formula
