"""What ``report`` says of real results."""

import gc
import re
import weakref
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.core.fit import Fit
from islr_py.results import document as d
from tests.contract.cases import CASES, carseats
from tests.reporting.fits import blocks, content, findings, texts

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

AUTO = islr.load_data("Auto")


def errors(description):
    return blocks(description, d.Tabular, d.Part.PERFORMANCE)[0].frame


def run(description, **tables):
    exec(description.python_call, tables)
    return tables


@pytest.fixture
def refits():
    with mock.patch.object(Fit, "refit", autospec=True, side_effect=Fit.refit) as spy:
        yield spy


@pytest.mark.parametrize("case", CASES, ids=str)
def test_every_model_has_every_part_under_the_options_and_code_for_the_same_fit(case):
    train, test = carseats().iloc[:110], carseats().iloc[110:]
    fit = case.fit(train)
    labels = {"Price": "Cost ($)", "ShelveLoc": "Shelf", "Sales": "Units"}
    description = content(fit, test=test, rows=False, labels=labels, teach=True)
    assert not re.search(r"store \d", texts(description))
    for_readers = texts(description, but=("subject", "python", "r", "notes", "worked", d.Verbatim))
    assert not re.search("Price|ShelveLoc|Sales", for_readers)
    parts = {section.part for section in description.sections}
    assert parts >= {d.Part.ESTIMATES, d.Part.CHECKS, d.Part.PERFORMANCE}
    assert 2 <= len(description.headlines) <= 4
    assert description.verdicts
    assert description.r_call
    scale = 1 if fit.classes is None else 100
    assert errors(description).iloc[0, 0] == pytest.approx(scale * islr.test_error(fit, test))
    again = run(description, data=train, test=test)["fit"]
    assert islr.predict(again, test).equals(islr.predict(fit, test))


@pytest.mark.parametrize(
    "make",
    [
        lambda data: islr.cv(islr.lda("High ~ Price", data), 5),
        lambda data: islr.cv_glm(data, islr.glm("Sales ~ Price", data), K=5),
        lambda data: islr.boot(islr.lm("Sales ~ Price", data), R=50),
        lambda data: islr.tune(islr.knn, "High ~ Price", data, ranges={"k": [3, 9]}),
        lambda data: islr.confusion(islr.lda("High ~ Price", data)),
        lambda data: islr.cv(islr.gbm("Sales ~ Price", data, n_trees=5), 3),
        lambda data: islr.compare(*(islr.gbm("Sales ~ Price", data, n_trees=k) for k in (2, 5))),
        lambda data: islr.sampling_distribution(islr.lm("Sales ~ Price", data), nsim=20),
        lambda data: islr.roc(islr.lda("High ~ Price", data)),
    ],
)
def test_an_assessments_code_gives_the_same_report(make):
    islr.set_seed(4)
    islr.rnorm(7)
    description = content(make(carseats()))
    *setup, last = description.python_call.splitlines()
    is_named = " = " in last.partition("(")[0] or "tuned" in last
    names = {"data": carseats()}
    exec("\n".join([*setup, last if is_named else f"result = {last}"]), names)
    again = content(names.get("tuned") or names["result"])
    assert (findings(again), again.headlines) == (findings(description), description.headlines)


@pytest.mark.parametrize(
    "make",
    [islr.prcomp, lambda data: islr.kmeans(data, 3), lambda data: islr.hclust(islr.dist(data))],
)
def test_an_unsupervised_report_warns_of_scale_and_its_code_runs(make):
    islr.set_seed(None)
    islr.sample(30)
    result = make(data := islr.load_data("USArrests"))
    description = content(result)
    assert "scaling" in str(description.alert)
    assert str(run(description, data=data)["fit"]) == str(result)
    with pytest.raises(islr.DataError, match="test= is for a model that predicts"):
        content(result, test=data)


def test_the_first_page_names_a_problem_only_where_there_is_one():
    assert "non-linearity" in str(content(islr.lm("mpg ~ horsepower", AUTO)).alert)
    assert content(islr.lm("Sales ~ Price + ShelveLoc", islr.load_data("Carseats"))).alert is None


def test_the_error_is_that_of_cv_beside_the_variance():
    fit = islr.lm("mpg ~ horsepower", AUTO)
    expected = [islr.cv(fit, seed=1).error, islr.deviance(fit) / 392, AUTO.mpg.var(ddof=0)]
    assert list(errors(content(fit))["MSE"]) == pytest.approx(expected)


def test_the_baseline_for_test_rows_is_the_training_mean():
    train, test = AUTO.iloc[:200], AUTO.iloc[200:]
    table = errors(content(islr.lm("mpg ~ horsepower", train), test=test))
    expected = ((test.mpg - train.mpg.mean()) ** 2).mean()
    assert table.loc["No predictors", "MSE"] == pytest.approx(expected)


def test_a_report_cross_validates_each_fit_once(refits):
    fits = [model("High ~ Price + Age", carseats()) for model in (islr.lda, islr.qda, islr.lda)]
    content(fits[0])
    assert refits.call_count == 10
    content(fits[1:])
    assert refits.call_count == 30


def test_a_search_is_not_repeated_and_its_error_is_labelled_as_training(refits):
    description = content(islr.step(islr.lm("Sales ~ Price + Age + US", carseats()), trace=False))
    assert refits.call_count == 0
    assert description.headlines[-1].label == "Training RMSE"
    assert "New rows will usually do worse" in findings(description)


def test_a_report_leaves_the_random_stream_alone_and_does_not_keep_the_fit():
    fit = islr.lda("High ~ Price", carseats())
    islr.set_seed(1)
    content(fit)
    assert islr.runif(1)[0] == pytest.approx(0.2655087)  # R: set.seed(1); runif(1)
    watched = weakref.ref(fit)
    del fit
    gc.collect()
    assert watched() is None


def test_the_worst_rows_are_named_by_their_labels():
    data = carseats()
    data.loc["store 17", "Sales"] = 90
    data.loc["store 3", "Price"] = np.nan
    description = content(islr.knn("Sales ~ Price", data, k=30))
    (table,) = blocks(description, d.Tabular, d.Part.UNUSUAL_ROWS)
    worst = table.frame.iloc[0]
    assert (worst.name, worst.Price, worst.Observed) == ("store 17", data.Price["store 17"], 90)


def test_a_missing_logical_value_among_the_worst_rows_stays_missing():
    data = carseats().assign(Old=lambda d: (d.Age > 50).astype("boolean"))
    data.loc["store 17", ["Sales", "Old"]] = [90, pd.NA]
    description = content(islr.knn("Sales ~ Price + is.na(Old)", data, k=30))
    (table,) = blocks(description, d.Tabular, d.Part.UNUSUAL_ROWS)
    assert table.frame.Old.isna().tolist() == [True] + [False] * 7


def test_a_list_of_fits_is_compared_on_shared_folds_and_its_code_runs():
    fits = {"line": islr.lm("mpg ~ weight", AUTO), "curve": islr.lm("mpg ~ ns(weight, 3)", AUTO)}
    description = content(fits)
    expected = [islr.cv(fit, seed=1).error for fit in fits.values()]
    assert list(errors(description)["Error"]) == pytest.approx(expected)
    assert [verdict.name for verdict in description.verdicts] == ["line", "curve"]
    assert description.r_call.startswith("library(splines)")
    assert run(description, data=AUTO)["result"].best == "curve"


def test_teach_adds_lessons_and_nothing_else_does():
    fit = islr.lm("mpg ~ horsepower", AUTO)
    assert blocks(content(fit), d.Lesson) == []
    names = [lesson.name for lesson in blocks(content(fit, teach=True), d.Lesson)]
    assert {"R²", "Standard error of horsepower"} <= set(names)


def test_the_code_says_which_names_it_assumes():
    code = content(islr.lm("mpg ~ weight", AUTO, weights=AUTO.year.to_numpy())).python_call
    assert "# `weights` is what you passed." in code


@pytest.mark.parametrize("given", [[], "mpg ~ weight", AUTO, [islr.lm("mpg ~ weight", AUTO), 3]])
def test_what_is_no_result_is_refused_and_an_old_file_is_kept(given, tmp_path):
    (old := tmp_path / "old.html").write_text("old")
    with pytest.raises(islr.IslrError, match="takes a fitted model"):
        islr.report(given, old)
    assert old.read_text() == "old"


def test_a_bad_test_table_leaves_an_old_file_as_it_was(tmp_path):
    (old := tmp_path / "old.html").write_text("old")
    with pytest.raises(islr.IslrError, match="weight"):
        islr.report(islr.lm("mpg ~ weight", AUTO), old, test=AUTO[["mpg"]])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_plot_of_scores_shows_the_scores():
    fit = islr.prcomp(islr.load_data("USArrests"), scale=True)
    (points,) = fit.charts("scores", choices=(1, 3))[0].layers
    np.testing.assert_array_equal(np.c_[points.x, points.y], fit.x[["PC1", "PC3"]])


def sentences(description):
    listed = [item for bullets in blocks(description, d.Bullets) for item in bullets.items]
    return " ".join(map(str, [*description.findings, *listed]))


def test_a_curve_is_described_by_its_changes_and_never_per_unit():
    x = np.linspace(0, 10, 201)
    data = pd.DataFrame({"x": x, "y": (x - 4) ** 2 + 10 + np.cos(40 * x)})
    for formula in ("y ~ poly(x, 2)", "y ~ x + I(x^2)"):
        text = sentences(content(islr.lm(formula, data)))
        assert re.search(r"is (8\.0|7\.9)\d lower with x = 5 than with 1", text)
        assert re.search(r"is (24\.0|23\.9)\d* higher with x = 9 than with 5", text)
        assert "unit" not in text


@pytest.mark.parametrize(("n", "p"), [(600, 200), (1_000_000, 1)])
def test_a_large_model_gives_a_small_report(n, p):
    rng = np.random.default_rng(1)
    data = pd.DataFrame(rng.normal(size=(n, p))).add_prefix("x")
    page = islr.report(islr.lm("y ~ .", data.assign(y=data.iloc[:, -1] + rng.normal(size=n))))
    assert len(page.html.encode()) < 5_000_000
    assert f"higher for each extra unit of <code>x{p - 1}</code>" in page.html
