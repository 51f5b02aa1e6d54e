"""Against tests/reference/multinom_inference.R: car's tests, and nnet's refits and predictions."""

import numpy as np
import pytest

from islr_py import DataError, multinom
from islr_py.errors import quietly
from tests.support import assert_matches, dataset, r_results

CASES = r_results("multinom_inference")


@pytest.fixture(scope="module", params=CASES)
def fitted(request):
    r = CASES[request.param]
    return multinom(r["formula"], dataset(r["data"]), weights=r["weights"]), r


def test_type_3_is_cars_under_sum_contrasts(fitted):
    fit, r = fitted
    assert_matches(fit.anova(type=3), r["type_3"], rtol=1e-6)


def test_add1_matches_refits(fitted):
    fit, r = fitted
    table = fit.add1(" + ".join(["~ .", *r["scope"]]), test="Chisq")
    # nnet's p-value is 1 minus a probability.
    assert_matches(table.iloc[1:], r["added"], rtol=1e-6, atol=1e-15)


def test_linear_hypothesis_matches_car(fitted):
    fit, r = fitted
    test = fit.linear_hypothesis(r["hypotheses"]).iloc[1]
    # nnet's quasi-Newton search stops short of the maximum.
    assert_matches(test[["Df", "Chisq", "Pr(>Chisq)"]].to_numpy(), r["wald"], rtol=1e-4)


def test_predict_at_matches_nnet_with_other_weights(fitted):
    fit, r = fitted
    assert list(fit.estimates.names) == r["moved"]["index"]
    frame = fit.frame_for(dataset(r["data"]))
    assert_matches(fit.predict_at(frame, np.array(r["moved"]["values"])), r["probabilities"])


def test_an_aliased_column():
    data = dataset("Carseats").assign(Twice=lambda table: 2 * table.Sales)
    with quietly():
        fit = multinom("ShelveLoc ~ Sales + Twice + Price", data)
    frame = fit.frame_for(data.head(2).assign(Twice=[2 * data.Sales.iloc[0], 0]))
    probabilities = fit.predict_at(frame, fit.estimates.values)
    assert_matches(probabilities[0], fit.update(". ~ . - Twice").fitted().to_numpy()[0])
    assert np.isnan(probabilities[1]).all()
    with pytest.raises(DataError, match="estimable"):
        fit.anova(type=3)
