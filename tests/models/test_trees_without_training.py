"""Trees, ensembles and support vector machines predict without the rows they were fitted to."""

import pickle

import numpy as np
import pytest

import islr_py as islr
from tests.support import dataset

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

BART = {"ntree": 5, "ndpost": 20, "nskip": 5, "keepevery": 1, "seed": 1}
BOOSTING = {"n_trees": 8, "cv_folds": 2, "seed": 1}


@pytest.mark.parametrize(
    ("model", "response", "options", "requests"),
    [
        (islr.tree, "Sales", {}, [{"type": "where"}]),
        (islr.tree, "US", {}, [{"type": "prob"}, {"threshold": 0.7}]),
        (islr.bagging, "Sales", {"ntree": 5, "seed": 1}, []),
        (islr.random_forest, "ShelveLoc", {"ntree": 5, "seed": 1}, [{"type": "vote"}]),
        (islr.gbm, "Sales", BOOSTING, [{"n_trees": [2, 5]}]),
        (islr.gbm, "US", BOOSTING, [{"type": "link", "n_trees": 3}]),
        (islr.bart, "Sales", {**BART, "weights": "Education"}, [{"interval": "prediction"}]),
        (islr.bart, "US", BART, [{"interval": "credible"}]),
        (islr.svm, "Sales", {}, []),
        (islr.svm, "ShelveLoc", {"kernel": "linear"}, [{"type": "prob"}, {"type": "decision"}]),
    ],
)
def test_new_rows_get_the_same_predictions(model, response, options, requests):
    data = dataset("Carseats")
    fit, new = model(f"{response} ~ Price + Age + Urban", data[:120], **options), data[120:150]
    bare = pickle.loads(pickle.dumps(fit.without_training()))
    for request in [{}, *requests]:
        assert bare.predict(new, **request).equals(fit.predict(new, **request))
    if options.get("kernel") == "linear":
        assert np.array_equal(bare.coef(scaled=False), fit.coef(scaled=False))
