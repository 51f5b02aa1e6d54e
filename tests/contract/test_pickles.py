"""A pickle holds only the columns in use. In memory, and in other processes, nothing is lost."""

import copy
import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.errors import DataError, quietly
from tests.contract.cases import CASES, carseats

SECRET = "Jane Roe"
RANDOM = np.random.default_rng(1)
DATA = carseats().assign(
    owner=[f"{SECRET} {k}" for k in range(150)],
    noise=RANDOM.normal(size=150),
    w=RANDOM.uniform(1, 2, 150),
    fold=np.arange(150) % 3,
    other_fold=np.arange(150) % 4,
    region=[f"Region {k % 30}" for k in range(150)],
)
NUMBERS = DATA[["Sales", "Price", "w", "noise", "owner"]]


@pytest.fixture(autouse=True)
def _quiet():
    with quietly():
        yield


def saved(result):
    return pickle.loads(pickle.dumps(result))


def assert_keeps_nothing_unused(result):
    written = pickle.dumps(result)
    assert SECRET.encode() not in written
    assert DATA.noise.to_numpy()[5:8].tobytes() not in written


def line():
    return islr.lm("Sales ~ Price", DATA)


def logistic():
    return islr.glm("High ~ Price", DATA, "binomial")


def stepped():
    return islr.step(line(), "~ . + w + Age + Population", trace=False)


def stepped_twice():
    env = {"k": 2, "z": DATA.Education.to_numpy()}
    first = islr.step(islr.lm("Sales ~ Price + Urban", DATA, env=env), trace=False)
    return islr.step(first, "~ . + I(Age^k) + z + Population", trace=False)


def tuned():
    return islr.tune(islr.lm, "Sales ~ poly(Price, d)", DATA, {"d": [1, 2]}, cross=2, seed=1)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_model_keeps_only_its_columns_and_still_predicts(case):
    fit = case.fit(DATA)
    assert_keeps_nothing_unused(fit)
    assert str(saved(fit)) == str(fit)
    assert case.formula in str(fit.without_training())
    assert saved(fit).predict(DATA.head()).equals(fit.predict(DATA.head()))


RESULTS = {
    "removed from a dot": lambda: islr.lm("Sales ~ . - owner - noise", NUMBERS),
    "step": stepped,
    "update of data": lambda: stepped().update(data=DATA.head(100)),
    "tune": tuned,
    "cv": lambda: islr.cv(line(), 2, seed=1),
    "cv_glm": lambda: islr.cv_glm(DATA, logistic(), K=2, seed=1),
    "boot": lambda: islr.boot(line(), lambda refit: refit.sigma(), R=3, seed=1),
    "compare": lambda: islr.compare([line(), islr.lm("Sales ~ Age", DATA)], test=DATA.head(30)),
    "summary": lambda: line().summary(),
    "explain": lambda: islr.explain(line()),
    "confusion": lambda: islr.confusion(logistic(), DATA),
    "roc": lambda: islr.roc(logistic(), DATA),
    "partial_dependence": lambda: islr.partial_dependence(line(), "Price"),
    "avg_slopes": lambda: islr.avg_slopes(line()),
    "cv_tree": lambda: islr.cv_tree(islr.tree("Sales ~ Price", DATA), K=2, seed=1),
    "prcomp": lambda: islr.prcomp("~ . - owner - noise", NUMBERS, scale=True),
    "kmeans": lambda: islr.kmeans("~ Sales + Price", DATA, 2, seed=1),
    "hclust": lambda: islr.hclust("~ Sales + Price", DATA, subset="Age > 40"),
    "dist": lambda: islr.dist("~ Sales + Price", DATA),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_keeps_only_its_columns(name):
    result = RESULTS[name]()
    assert_keeps_nothing_unused(result)
    assert str(saved(result)) == str(result)


def test_the_width_of_the_table_does_not_count():
    wide = pd.DataFrame(RANDOM.normal(size=(200, 300))).add_prefix("x")
    sizes = [len(pickle.dumps(islr.lm("x0 ~ x1", table))) for table in (wide, wide[["x0", "x1"]])]
    assert sizes[0] < sizes[1] + 100


def test_a_column_is_written_once_however_many_fits_share_it():
    start = islr.lm("Sales ~ Price + w", DATA, subset='region != "Region 99"')
    fit = islr.step(start, "~ . + Age", trace=False).update(". ~ . + Income")
    written = pickle.dumps(fit)
    assert written.count(DATA.w.to_numpy().tobytes()) == 1
    strings = [value for _, value, _ in pickletools.genops(written) if isinstance(value, str)]
    # Arrow keeps text end to end, and other arrays keep it as objects.
    assert written.count(b"Region 0Region 1Region 2") == 5 or strings.count("Region 2") <= 5


@pytest.mark.parametrize(
    "make",
    [
        RESULTS["removed from a dot"],
        lambda: islr.lm("Sales ~ Price", DATA, subset="Age > 30", weights="w", offset="Income / 9"),
        lambda: islr.cv_glmnet("Sales ~ Price + Age", DATA, foldid="fold", nlambda=5),
        lambda: islr.tune(
            islr.pcr, "Sales ~ Price + Age", DATA, {"foldid": ["fold", "other_fold"]}, cross=2
        ).best_model.update(scale=True),
        stepped,
        stepped_twice,
        lambda: stepped_twice().update(weights="w"),
        lambda: stepped().update(data=DATA.head(120)),
        lambda: islr.step(tuned().best_model, "~ . + Age + Population", trace=False),
    ],
)
def test_a_saved_fit_refits_as_before(make):
    fit = make()
    again, rows = saved(saved(fit)), np.arange(20, 100)
    for before, after in [(fit, again), (fit.update(), saved(again.update()))]:
        islr.set_seed(1)
        expected = before.refit(rows).fitted()
        islr.set_seed(1)
        pd.testing.assert_series_equal(after.refit(rows).fitted(), expected)


def test_columns_keep_their_types_and_levels():
    data = pd.DataFrame(
        {
            "y": pd.array([1, 2, None, 4, 7, 5], "Int64"),
            "a": pd.Categorical(list("uvuvuv"), ["u", "v"]),
            "b": pd.Categorical(list("uvuvuv"), ["v", "u"]),
            "c": pd.Series(list("ppqqpq"), dtype=object),
            "t": pd.date_range("2020-01-01", periods=6, tz="Europe/Paris"),
        }
    ).set_axis(pd.MultiIndex.from_product([[1, 1, 2], ["m", "n"]], names=["i", "j"]))
    pd.testing.assert_frame_equal(saved(islr.lm("y ~ .", data)).inputs.data, data)


USES_OF_ANOTHER_COLUMN = [
    lambda fit: fit.update(". ~ . + fold").coef(),
    lambda fit: fit.update(". ~ . - Price").update(subset="fold > 0").coef(),
    lambda fit: fit.add1("~ . + fold")["AIC"],
    lambda fit: fit.vcov(cluster="fold"),
    lambda fit: islr.cv(fit, folds="fold").error,
    lambda fit: islr.step(fit, "~ . + fold", trace=False).coef(),
]


@pytest.mark.parametrize("use", USES_OF_ANOTHER_COLUMN)
def test_a_copy_has_every_column_and_a_saved_fit_asks_for_the_data(use):
    fit = line()
    for other in (copy.copy(fit), copy.deepcopy(fit), saved(fit).update(data=DATA)):
        np.testing.assert_array_equal(use(other), use(fit))
        assert other.augment().owner.equals(DATA.owner)
    with pytest.raises(DataError, match=r"no column 'fold'.*Pass data= again"):
        use(saved(fit))


def test_an_unsupervised_result_keeps_its_table_in_memory_only():
    components = RESULTS["prcomp"]()
    assert "owner" in copy.deepcopy(components).augment()
    with pytest.raises(DataError, match="saved fit keeps only the columns"):
        saved(components).plot("scores", groups="owner")


def test_new_data_that_lack_a_column_are_not_blamed_on_saving():
    with pytest.raises(DataError, match="no column 'Price'") as raised:
        saved(line()).update(data=DATA[["Sales"]])
    assert "saved" not in str(raised.value)


@pytest.mark.parametrize(
    "run",
    [
        lambda n: islr.cv(stepped_twice(), 3, seed=1, n_jobs=n).error,
        lambda n: islr.cv(RESULTS["removed from a dot"](), 3, seed=1, n_jobs=n).error,
        lambda n: islr.compare([line(), stepped()], k=3, seed=1, n_jobs=n),
        lambda n: islr.tune(
            islr.knn, "High ~ Price", DATA, {"k": [1, 9]}, subset="w > 1.2", seed=1, n_jobs=n
        ).summary(),
        lambda n: islr.boot(line(), lambda f: f.augment().noise.mean(), R=4, seed=1, n_jobs=n),
        lambda n, fit=line(): islr.boot(  # noqa: B008
            DATA, lambda _, rows: fit.update(". ~ noise", subset=rows).coef(), R=4, seed=1, n_jobs=n
        ),
    ],
)
def test_other_processes_give_the_serial_result(run):
    assert str(run(2)) == str(run(1))
    assert "failed" not in str(run(1))


def test_a_fit_without_its_rows_holds_no_table_and_prints_its_call():
    fit = islr.lm("Sales ~ Price", DATA, weights=DATA.w, subset="Age > 30")
    bare = fit.without_training()
    assert DATA.w.to_numpy()[5:8].tobytes() not in pickle.dumps(bare.call)
    assert b"islr_py.formula.inputs" not in pickle.dumps(bare)
    assert 'lm("Sales ~ Price", data, subset="Age > 30", weights=weights)' in str(bare)
    assert str(bare.python_code) == str(fit.python_code)


@pytest.mark.parametrize("scheme", ["treatment", "sum"])
def test_the_name_of_a_contrast_keeps_no_entry_or_column(scheme):
    formula, data = f"Sales ~ C(ShelveLoc, {scheme})", islr.load_data("Carseats")
    for fit in (
        islr.lm(formula, data, env={scheme: SECRET}),
        islr.lm(formula, data.assign(**{scheme: SECRET})),
    ):
        assert SECRET.encode() not in pickle.dumps(fit)
        assert SECRET not in str(fit.python_code)
