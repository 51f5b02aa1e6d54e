"""The lasso and ridge for a Cox model."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py import DataError, FormulaError, IslrWarning, cv_glmnet, lasso
from tests.support import assert_matches, dataset, r_results

BRAIN = dataset("BrainCancer").dropna()
ALL = "Surv(time, status) ~ ."


def table(name):
    if name != "wide":
        return dataset(name)
    islr.set_seed(3)
    wide = pd.DataFrame(islr.rnorm(40 * 90).reshape(90, 40).T, columns=range(1, 91)).add_prefix("V")
    time = np.ceil(20 * islr.rexp(40) * np.exp(wide.V1 - wide.V2))
    return wide.assign(time=time, status=1 * (islr.runif(40) < 0.8))


@pytest.mark.parametrize("case", r_results("glmnet_cox")["cases"], ids=lambda case: case["data"])
def test_the_path_and_its_cross_validation_are_rs(case):
    fit = cv_glmnet(case["formula"], table(case["data"]), family="cox", seed=1, **case["arguments"])
    assert (fit.name, list(fit.index.values())) == (case["name"], case["index"])
    found = {
        "lambda": fit.lambda_,
        "last": fit.beta.iloc[:, -1],
        "coef": fit.coef("lambda_min"),
        "risk": fit.predict(s="lambda_min", type="response"),
    }
    found |= {name: getattr(fit, name) for name in ("dev_ratio", "nulldev", "cvm", "cvsd")}
    for name, values in found.items():
        assert_matches(values, case[name], rtol=1e-6, atol=1e-6)


def test_with_no_penalty_it_is_coxph():
    formula = "Surv(ceiling(time / 12), status) ~ ki + gtv + diagnosis + strata(sex)"
    plain = islr.coxph(formula, BRAIN)
    fit = lasso(formula, BRAIN, family="cox", lambda_=0, cox_ties="efron")
    assert_matches(fit.coef(), plain.coef(), rtol=1e-6)
    assert_matches(fit.residuals(), plain.residuals(), atol=1e-6)
    assert islr.cv(fit, 4, seed=1).error == pytest.approx(islr.cv(plain, 4, seed=1).error)
    assert islr.test_error(fit, BRAIN[::2]) == pytest.approx(islr.test_error(plain, BRAIN[::2]))


def test_an_unpenalised_column_with_no_finite_estimate_is_noted():
    data = BRAIN.assign(spared=(BRAIN.status == 0) & (BRAIN.ki > 80))
    with pytest.warns(IslrWarning, match="coefficients of 'sparedTRUE' have no finite"):
        lasso(ALL, data, family="cox", lambda_=0.1, penalty_factor={"spared": 0, "ki": 0})


def test_every_output_names_the_event():
    fit = cv_glmnet(ALL, BRAIN, family="cox", nfolds=3, nlambda=10, seed=1)
    assert "Event: status = 1" in str(fit.summary())
    assert "(Intercept)" not in str(fit.summary())
    assert fit.describe().facts["Event"] == "status = 1"
    assert 'cox.ties = "breslow"' in str(fit.r_code)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        (ALL, {"family": "gaussian"}, 'family="cox"'),
        ("time ~ ki + gtv", {}, "needs a survival time"),
        (ALL, {"type_measure": "auc"}, "'C'"),
        (
            ALL,
            {
                "type_measure": "C",
                "foldid": np.where(BRAIN.status, np.arange(87) + 1, 0),
                "nlambda": 2,
            },
            "Use fewer folds",
        ),
        (ALL, {"foldid": "status"}, "every event"),
    ],
)
def test_bad_input_names_its_cause(formula, options, cause):
    with pytest.raises((DataError, FormulaError), match=cause):
        cv_glmnet(formula, BRAIN, **{"family": "cox", **options})
