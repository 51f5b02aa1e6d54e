"""Averages of predictions, held against each model's own predictions and their errors."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.effects.engine import averaged_predictions
from tests.contract.cases import CASES, carseats

NEW = carseats().iloc[:8]
LABELS = pd.DataFrame({"row": range(8)})


@pytest.fixture(scope="module", params=CASES, ids=str)
def fit(request):
    return request.param.fit(carseats())


def test_an_average_of_one_row_is_its_prediction(fit):
    rows = fit.frame_for(NEW)
    found = averaged_predictions(fit, rows, sparse.eye_array(8).tocsr(), LABELS)
    np.testing.assert_allclose(found.values, fit.response.expected(fit, rows).ravel())
    assert len(found.labels) == len(found.values)
    assert np.isfinite(found.standard_errors).all() == fit.can("coefficients")
    if fit.can("least_squares"):
        errors = fit.predict(NEW, type="response", se_fit=True)["se_fit"]
        np.testing.assert_allclose(found.standard_errors, errors, 1e-7)


def test_exact_derivatives_are_the_numerical_ones(fit):
    if fit.can("least_squares") and not fit.has_curves:
        rows, shares = fit.frame_for(NEW), sparse.csr_array(np.arange(16.0).reshape(2, 8) / 50)
        exact = fit.averaged_response(rows, shares)[1]
        numerical = CoefficientModel.averaged_response(fit, rows, shares)[1]
        np.testing.assert_allclose(exact, numerical, 1e-6, 1e-12)
