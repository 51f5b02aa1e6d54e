"""What is particular to some saved models: predict's choices, and models with no response."""

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.errors import DataError, NeedsRowsError, NotApplicableError
from islr_py.saving.document import restored, written
from tests.contract.test_saving import DATA, NEW, assert_documented, contents, outcome

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

WHOLE, NAMES = DATA.dropna(), ["Sales", "Price", "Income"]
TABLE, FORMULA = WHOLE[NAMES], "Sales ~ Price + Income + ShelveLoc"
FOLDS, WEIGHTS = np.arange(150) % 4, np.arange(150) % 3
MANY = {"Price": np.linspace(60, 160, 3_001), "Sales": np.sin(np.arange(3_001))}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.islr"


def drawn(which, **options):
    return lambda fit: [vars(layer) for layer in fit.charts(which, **options)[0].layers]


def predicting(**choices):
    return lambda fit: fit.predict(NEW, **choices)


def assert_kept(fit, path, without_rows, with_rows):
    """The first verbs give the same from either file, and the others need ``data=True``."""
    bare, whole = (islr.load_model(fit.save_model(path, data)) for data in (False, True))
    assert_documented(path)
    assert b"patient" not in contents(path)["model.json"]
    for verb in [*without_rows, *with_rows]:
        assert isinstance(expected := outcome(verb, fit), str)
        assert outcome(verb, whole) == expected
        if verb in without_rows:
            assert outcome(verb, bare) == expected
        else:
            with pytest.raises(NeedsRowsError):
                verb(bare)
    return bare, whole


CHOICES = {
    "lda": (
        lambda: islr.lda("ShelveLoc ~ Price + I(2 * Price) + Sales", WHOLE),
        [predicting(type="scores", dimen=1), predicting(type="prob", prior=[0.2, 0.3, 0.5])],
        [lambda fit: fit.summary().mahalanobis],
    ),
    "naive_bayes": (
        lambda: islr.naive_bayes("High ~ poly(Income, 2) + Price + US", DATA, eps=0.01),
        [lambda fit: fit.predict(DATA, type="prob"), drawn("distributions", variables="US")],
        [drawn("distributions", variables="Price")],
    ),
    "pcr": (
        lambda: islr.pcr(FORMULA, DATA, foldid=FOLDS),
        [
            str,
            predicting(ncomp=[0, 3]),
            predicting(type="scores"),
            drawn("validation", val_type="R2"),
        ],
        [lambda fit: fit.foldid, lambda fit: fit.scores, lambda fit: fit.update().rmsep],
    ),
    "regsubsets": (
        lambda: islr.regsubsets(FORMULA, DATA, criterion="cv", force_in="Price", weights=WEIGHTS),
        [islr.summary, predicting(id=2), lambda fit: fit.criteria, drawn("criteria")],
        [lambda fit: fit.foldid],
    ),
    "robust loess": (
        lambda: islr.loess("Sales ~ Price", DATA, family="symmetric", weights=WEIGHTS),
        [predicting(se_fit=True, interval="prediction")],
        [lambda fit: fit.robust],
    ),
    "loess on a grid": (lambda: islr.loess("Sales ~ Price", MANY), [predicting(se_fit=True)], []),
    "smooth_spline": (
        lambda: islr.smooth_spline(
            "Sales ~ Price", DATA, cv=True, subset="Age > 30", weights="Age"
        ),
        [islr.glance, predicting(deriv=1), predicting(se_fit=True), lambda fit: fit.r_call],
        [drawn("cv")],
    ),
}


@pytest.mark.parametrize(("fit", "without_rows", "with_rows"), CHOICES.values(), ids=CHOICES)
def test_every_choice_of_a_model_survives(fit, without_rows, with_rows, path):
    assert_kept(fit(), path, without_rows, with_rows)


GIVEN = {
    "table": ([TABLE], {}, NEW),
    "matrix": ([TABLE.to_numpy()], {"subset": np.arange(9, 99)}, NEW[NAMES].to_numpy()),
    "formula": (["~ poly(Price, 2) + I(ShelveLoc == 'Good')", WHOLE], {"subset": "Age > 30"}, NEW),
}


@pytest.mark.parametrize(("data", "options", "new"), GIVEN.values(), ids=GIVEN)
@pytest.mark.parametrize("model", [islr.prcomp, islr.kmeans])
def test_new_rows_get_their_scores_and_clusters(model, data, options, new, path):
    if model is islr.prcomp:
        fit = model(*data, **options, scale=True, rank=2)
        own = [str, drawn("scree"), lambda fit: fit.reconstruct(1, new)], [lambda fit: fit.x]
    else:
        fit = model(*data, 3, **options, scale=True, nstart=2)
        own = [islr.tidy, islr.glance], [lambda fit: fit.cluster]
    shared = [islr.summary, lambda fit: fit.predict(new)]
    bare, whole = assert_kept(fit, path, shared + own[0], [islr.check, *own[1]])
    assert "Clustering vector" not in repr(bare)
    saved = [contents(each.save_model(path)) for each in (fit, bare, whole)]
    assert saved[0] == saved[1] == saved[2]
    assert not [s for s in (b"Secret", b"store ") if s in b"".join(saved[0].values())]
    assert all(len(v) < 300 for name, v in saved[0].items() if name.endswith(".npy"))
    with pytest.raises(NeedsRowsError):
        bare.save_model(path, data=True)


def test_a_tree_of_rows_can_be_cut_and_drawn(path):
    verbs = [str, islr.tidy, lambda fit: fit.cutree([2, 5]), drawn("dendrogram", k=3)]
    fit = islr.hclust("~ Price + Age", WHOLE, "average", subset="Age > 70")
    assert_kept(fit, path, verbs, [lambda fit: fit.python_call, islr.check])
    given = islr.as_dist(islr.dist(TABLE.head(8)).to_frame())
    assert_kept(islr.hclust(given**2, "centroid"), path, verbs, [])
    document = written(fit, False)[0]
    document["facts"]["merges"] = document["facts"]["merges"][::-1]
    with pytest.raises(DataError, match="be a tree"):
        restored(document, {})


@pytest.mark.parametrize(
    ("fit", "kept"),
    [
        (lambda: islr.hclust(TABLE), "label"),
        (lambda: islr.kmeans(np.array([[0, 0], [1, 0], [0, 1], [9, 9]]), 2), "centres"),
        (lambda: islr.lda("I(Price == max(Price)) ~ Age", WHOLE), "one or two rows"),
        (lambda: islr.naive_bayes("I(Price == max(Price)) ~ Age", WHOLE), "one or two rows"),
        (lambda: islr.prcomp("~ rank(Price) + Age", WHOLE), "rank"),
    ],
)
def test_facts_that_give_rows_away_say_so(fit, kept, path):
    fit = fit()
    with pytest.warns(islr.IslrWarning, match=f"{kept}.*Share the file only"):
        fit.save_model(path)


def test_components_name_a_function_and_not_the_data_file(path):
    table, own = path.with_name("Secret.csv"), {"twice": lambda x: 2 * x}
    TABLE.head(8).assign(Secret=["01:30:00", "02:00:00"] * 4).to_csv(table, index=False)
    fit = islr.prcomp("~ twice(Price) + Sales", table, env=own)
    assert "Secret" in fit.notes[0]
    assert b"Secret" not in contents(fit.save_model(path, data=True))["model.json"]
    pd.testing.assert_frame_equal(islr.load_model(path, own).x, fit.x, check_exact=True)
    for env, message in ((None, "needs your function"), ({"twice": np.log}, "unchanged")):
        with pytest.raises(DataError, match=message):
            islr.load_model(path, env)


def test_a_result_that_is_no_model_is_refused(path):
    for result in (islr.dist(TABLE), islr.t_test(TABLE.Price)):
        with pytest.raises(NotApplicableError, match=r"is not one.*report.*tidy"):
            result.save_model(path)
