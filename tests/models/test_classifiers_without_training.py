"""A classifier predicts from its Design and its estimates alone."""

import pickle

import pandas as pd
import pytest

from islr_py import knn, lda, multinom, naive_bayes, qda
from islr_py.errors import quietly
from tests.support import dataset

PRIOR = [0.2, 0.3, 0.5]


@pytest.mark.parametrize(
    ("model", "options", "estimates"),
    [
        (multinom, {"type": "prob"}, "coefficients"),
        (lda, {"type": "prob", "prior": PRIOR}, "scaling"),
        (lda, {"type": "scores", "dimen": 1}, "means"),
        (qda, {"type": "prob", "prior": PRIOR}, "means"),
        (naive_bayes, {"type": "prob"}, "prior"),
        (knn, {}, "k"),
    ],
)
def test_predictions_and_estimates_need_no_rows(model, options, estimates):
    data = dataset("Carseats")
    new = data.tail(20).assign(Price=lambda table: table.Price.mask(table.Price > 130))
    with quietly():
        fit = model("ShelveLoc ~ poly(Sales, 2) + Price + US", data.head(300))
        bare = pickle.loads(pickle.dumps(fit.without_training()))
        predicted = [pd.DataFrame(each.predict(new, **options)) for each in (bare, fit)]
    pd.testing.assert_frame_equal(*predicted)
    assert str(getattr(bare, estimates)) == str(getattr(fit, estimates))
