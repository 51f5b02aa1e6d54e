"""Linear models and smoothers predict the same once their training rows are gone."""

import warnings

import pandas as pd
import pytest

import islr_py as islr

DATA = islr.load_data("Carseats").head(120)
# The last row is outside the training range, which smoothers warn of.
NEW = DATA.head(3).assign(Price=[100, 120, 500])
WEIGHTED = {"weights": "Education"}
NOISE = {"interval": "prediction", "se_fit": True}
TERMS = {"type": "terms"}
MANY = "Sales ~ Price + Age + ShelveLoc"


@pytest.mark.parametrize(
    ("model", "formula", "settings", "requests"),
    [
        ("lm", MANY, WEIGHTED, [NOISE, NOISE | WEIGHTED, TERMS]),
        ("glm", "US ~ Price", {"family": "binomial"}, [{"interval": "confidence"}, TERMS]),
        ("glm_nb", "Advertising ~ Price", {}, [{"type": "response", "se_fit": True}]),
        ("gam", "Sales ~ s(Price, 3) + lo(Age)", WEIGHTED, [NOISE, TERMS | {"se_fit": True}]),
        ("loess", "Sales ~ Price", WEIGHTED, [NOISE]),
        ("smooth_spline", "Sales ~ Price", WEIGHTED, [NOISE, {"deriv": 1}]),
        ("regsubsets", MANY, {}, [{"id": 2}]),
        ("lasso", MANY, {"lambda_": [1, 0.1]}, [{"s": 0.1}, {"s": 1, "type": "nonzero"}]),
        ("cv_glmnet", MANY, {"seed": 1, "nlambda": 5}, [{"s": "lambda_min"}]),
        ("pcr", MANY, {"seed": 1}, [{"ncomp": [1, 2]}, {"type": "scores"}]),
    ],
)
def test_predictions_and_their_warnings_stay(model, formula, settings, requests):
    fit = getattr(islr, model)(formula, DATA, **settings)
    bare = fit.without_training()
    for request in [{}, *requests]:
        (expected, said), (found, repeated) = (answer(each, request) for each in (fit, bare))
        pd.testing.assert_frame_equal(found, expected, check_exact=True)
        assert repeated == said
    rows = fit.frame_for(NEW)
    assert (bare.predict_mean(rows) == fit.predict_mean(rows)).all()
    if hasattr(type(fit), "coef"):
        assert bare.coef().equals(fit.coef())


def test_a_penalty_off_the_path_needs_the_rows():
    bare = islr.lasso(MANY, DATA, lambda_=[1, 0.1]).without_training()
    with pytest.raises(islr.DataError, match="needs the rows"):
        bare.predict(NEW, s=0.5)


def answer(fit, request):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        table = pd.DataFrame(fit.predict(NEW, **request))
    return table, [str(warning.message) for warning in caught]
