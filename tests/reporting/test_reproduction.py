"""The code that reproduces a fit runs and tells no secrets, and a report spares its data."""

import html
import pickle

import numpy as np
import pytest

import islr_py as ip
from islr_py import interface
from islr_py.errors import DataError, IslrError, quietly

AUTO = ip.load_data("Auto")
ENV = {"token": "hunter2", "log": "hunter2", "weight": "hunter2", "d": 2, "k": 3, "since": 72}


def rerun(fit, **names):
    names = {**vars(ip), "data": AUTO, **names}
    with quietly():
        exec(str(fit.python_code), names)
    return names["fit"]


def fits():
    formula = "mpg ~ poly(horsepower, d) + log(weight)"
    fit = ip.lm(formula, AUTO, subset="year > since", env=ENV)
    yield fit
    yield fit.update(". ~ . + I(year^k)")
    yield ip.tune(ip.lm, formula, AUTO, {"d": [1, 2]}, env=ENV, cross=2, seed=1).best_model
    yield ip.tune(ip.knn, "mpg ~ year", AUTO, {"k": [1, 5]}, env=ENV, cross=2, seed=1).best_model
    chosen = ip.step(fit, "~ . + I(year^k)", trace=False)
    yield chosen
    yield chosen.update(". ~ . + I(acceleration^k)", env=ENV)


def test_only_the_env_entries_in_use_are_kept():
    with quietly():
        for fit in fits():
            assert "hunter2" not in str(fit.python_code) + str(fit.r_code) + str(fit) + repr(
                fit.call
            )
            assert b"hunter2" not in pickle.dumps(fit)
            np.testing.assert_allclose(rerun(fit).fitted(), fit.fitted())
            saved, rows = pickle.loads(pickle.dumps(fit)), np.arange(200)
            np.testing.assert_allclose(saved.refit(rows).fitted(), fit.refit(rows).fitted())


def test_a_saved_fit_asks_for_env_again():
    saved = pickle.loads(pickle.dumps(next(fits())))
    with pytest.raises(IslrError, match="Pass env= again"):
        saved.update(". ~ . + I(year^k)")
    assert "I(year^k)" in saved.update(". ~ . + I(year^k)", env={"k": 3}).coef()


def test_an_unused_entry_is_not_touched():
    numbers = iter(range(3))
    ip.lm("mpg ~ weight", AUTO, env={"numbers": numbers, "ragged": [[1], [1, 2]]})
    assert list(numbers) == [0, 1, 2]


@pytest.mark.parametrize(
    "subset", [None, range(0, 392, 2), np.arange(392) ** 2 % 391, (AUTO.year > 72).to_numpy()]
)
def test_the_code_names_the_rows(subset):
    fit = ip.lm("mpg ~ weight + year + cylinders", AUTO, subset=subset)
    with quietly():
        for model in (fit, ip.step(fit, trace=False)):
            fewer = model.without_rows(positions=fit.frame.positions[[3, 50]])
            again = rerun(fewer)
            assert again.frame.positions.tolist() == fewer.frame.positions.tolist()
            assert (again.formula, again.notes) == (fewer.formula, fewer.notes)


def test_r_counts_the_rows_from_one():
    code = str(ip.lm("mpg ~ weight", AUTO).without_rows(positions=[3, 50]).r_code)
    assert code.startswith("subset <- setdiff(1:392, c(4, 51))\nlm(")


def test_a_report_does_not_overwrite_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = AUTO[["mpg", "weight"]].to_csv(index=False)
    files = [tmp_path / name for name in ("cars.html", "test.html", "other.csv")]
    for file in files:
        file.write_text(text)
    (tmp_path / "link.html").symlink_to("cars.html")
    (tmp_path / "other.html").symlink_to("other.csv")
    fit = ip.lm("mpg ~ weight", files[0])
    for attempt in (
        lambda: ip.report(fit, "cars.html"),
        lambda: ip.report(fit, "link.html"),
        lambda: ip.report(fit, "other.html"),
        lambda: ip.report(fit, "test.html", test="test.html"),
        lambda: ip.report(ip.prcomp("cars.html", scale=True), files[0]),
    ):
        with pytest.raises(DataError, match="would overwrite the data"):
            attempt()
    assert all(file.read_text() == text for file in files)


def test_r_gets_the_rows_in_a_form_that_its_function_takes():
    boosted = ip.gbm("mpg ~ weight", AUTO, n_trees=2, seed=1).without_rows(positions=[3])
    assert str(boosted.r_code).endswith(
        "gbm(formula = mpg ~ weight, data = data[subset, ], n.trees = 2)"
    )
    components = ip.prcomp("~ mpg + weight", AUTO, subset=range(50), scale=True)
    assert "seq(1, 50, by = 1)" in ip.report(components).html


def test_r_code_defines_the_names_that_came_from_env():
    code = str(next(fits()).r_code)
    assert code.startswith("d <- 2\nsince <- 72\nlm(")


@pytest.mark.parametrize(
    ("package", "expected"), [(None, ""), ("means", "library(means)\nmean_of(")]
)
def test_a_model_from_elsewhere_has_r_code_only_if_it_says_so(package, expected, monkeypatch):
    class MeanFit(interface.Fit):
        pass

    def mean_of(formula, data):
        inputs = interface.Inputs.of(formula, data)
        frame = interface.training_frame(inputs)
        response, training = interface.response_of(frame), interface.Training(inputs, frame)
        return MeanFit(
            call=interface.Call.of(mean_of, inputs), response=response, training=training
        )

    monkeypatch.setattr(interface, "MODELS", {})
    interface.declare(
        MeanFit,
        {mean_of: "a mean"},
        responses=["numeric"],
        assumptions=interface.Assumptions(["overfitting"]),
        r_package=package,
    )
    described = mean_of("mpg ~ weight", AUTO).description([], [], [])
    assert described.r_call == (expected and f"{expected}formula = mpg ~ weight, data = data)")
    assert "# `mean_of` is what you passed." in described.python_call


def test_a_reports_code_gives_the_intervals_that_were_asked_for():
    fit = ip.lm("mpg ~ weight", AUTO)
    page = html.unescape(ip.report(fit, vcov="HC3", level=0.9).html)
    assert 'findings(fit, vcov="HC3", level=0.9)' in page
    assert "import cv, findings, lm" in page
