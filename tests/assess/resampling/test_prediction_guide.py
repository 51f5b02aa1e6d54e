"""The guide to prediction, run as it is written, against R; and the validation set's options."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import islr_py as islr
from islr_py.errors import quietly
from tests.support import assert_matches, r_results

R = r_results("prediction")
GUIDES = Path(__file__).parents[3] / "docs" / "guides"
TEXT = (GUIDES / "prediction.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    """The names that the guide's examples leave, and the folder in which they ran."""
    names = {"folder": tmp_path_factory.mktemp("guide")}
    shutil.copytree(GUIDES / "data", names["folder"], dirs_exist_ok=True)
    with chdir(names["folder"]), quietly():
        for example in doctest.DocTestParser().get_examples(TEXT):
            exec(example.source, names)
    return SimpleNamespace(**names)


def test_the_split_and_the_errors_are_those_of_r(guide):
    assert guide.train.index.tolist() == R["train"]
    # libsvm stops within 0.001 of its optimum, at a point that depends on the rounding.
    assert_matches(guide.machines.performances["error"], R["tuning"], rtol=1e-3)
    table = islr.compare(guide.fits, test=guide.test, loss="rmse").table
    assert_matches(table["error"]["svm"], R["svm"], rtol=1e-3)
    assert_matches(table.loc["linear", ["error", "se"]], [R["linear"], R["linear_se"]])
    for loss, name in {"rmse": "linear", "mae": "linear_mae"}.items():
        assert_matches(islr.test_error(guide.linear, guide.test, loss=loss), R[name])


def test_the_command_scores_the_file_in_a_new_process(guide):
    (guide.folder / "scored.csv").unlink()
    arguments = shlex.split(re.search(r"^\$ islr (.*)", TEXT, re.M)[1])
    command = [sys.executable, "-m", "islr_py", *arguments]
    done = subprocess.run(command, cwd=guide.folder, capture_output=True, text=True, check=True)
    assert "age is outside its training range" in done.stderr
    scored = pd.read_csv(guide.folder / "scored.csv")
    with quietly():
        assert_matches(scored[".fitted"], guide.best.predict(scored).tolist(), rtol=1e-12)
    ours = [islr.test_error(guide.best, guide.test, loss="rmse"), *scored[".fitted"]]
    assert (
        np.abs(np.subtract(ours, R["boosted"]["mean"])) < np.multiply(3, R["boosted"]["sd"])
    ).all()


def test_the_report_tells_of_the_tuning_and_checks_the_fit_on_the_test_rows(guide):
    text = " ".join(re.sub("<[^>]+>", "", guide.page.html).split())
    assert "Cross-validation (grouped by mix) chose interaction_depth, from 3 candidates" in text
    assert re.search(r"on the training rows and \S+ on the new rows", text)
    assert "cv_folds" not in text


def test_a_contests_report_opens_with_its_result(guide):
    html = islr.report(guide.fits, test=guide.test).html
    assert html.index("has the lowest") < html.index("Intercept")
    assert "Even the best" not in html


def test_of_two_values_a_clear_winner_is_at_the_edge():
    auto = islr.load_data("Auto")
    for degrees, is_at_edge in [([1, 2], True), ([2, 3], False)]:
        tuned = islr.tune(islr.lm, "mpg ~ poly(horsepower, d)", auto, {"d": degrees}, seed=1)
        assert any("one end" in str(each) for each in tuned.describe().findings) == is_at_edge


@pytest.mark.parametrize("size", [0.5, 0.77, 31])
def test_a_split_has_its_share_of_each_stratum(size):
    data = pd.DataFrame({"y": np.repeat(list("abc"), [80, 14, 6]), "g": np.arange(100) // 2})
    for groups, unit in [(None, 1), ("g", 2)]:
        train, test = islr.validation_split(data, size, seed=1, groups=groups, strata="y")
        assert len(train) == unit * int(size * 100 / unit if size < 1 else size)
        assert sorted([*train.index, *test.index]) == list(range(100))
        gaps = train.y.value_counts() - data.y.value_counts() * len(train) / 100
        assert (gaps.abs() < unit).all()
        assert not groups or not set(train.g) & set(test.g)


def test_a_split_needs_groups_for_both_sides():
    with pytest.raises(islr.DataError, match="0 of 2 groups"):
        islr.validation_split({"g": [1, 1, 2, 2]}, 0.4, groups="g")
    with pytest.raises(islr.DataError, match="no label for 1 row"):
        islr.validation_split({"g": [1, None, 2, 2]}, 0.5, groups="g")


@pytest.mark.parametrize("loss", ["auc", "brier", "log_loss", "misclassification"])
def test_a_classifiers_test_error_takes_any_loss(loss):
    train, test = islr.validation_split(islr.load_data("Default"), 0.5, seed=1)
    fit = islr.glm("default ~ balance", train, family="binomial")
    p, y = fit.predict(test, type="response").to_numpy(), (test.default == "Yes").to_numpy()
    expected = {
        "auc": np.mean(p[y][:, None] > p[~y]),
        "brier": np.mean((y - p) ** 2),
        "log_loss": -np.mean(np.log(np.where(y, p, 1 - p))),
        "misclassification": np.mean((p > 0.5) != y),
    }
    assert islr.test_error(fit, test, loss=loss) == pytest.approx(expected[loss])


def test_rows_from_groups_that_a_tuned_model_has_seen_are_pointed_out(guide):
    train, test = islr.validation_split(guide.concrete.drop_duplicates(), 0.8, seed=1)
    curve = "strength ~ cement + poly(age, d)"
    fit = islr.tune(islr.lm, curve, train, {"d": [1, 2]}, cross=2, groups="mix", seed=1).best_model
    note = f"{test.mix.isin(train.mix).sum()} of the {len(test)} test rows are from groups"
    with pytest.warns(islr.IslrWarning, match=note):
        islr.test_error(fit, test)
    with pytest.warns(islr.IslrWarning, match=note):
        islr.compare(a=fit, b=islr.lm("strength ~ age", train), test=test)
    assert note in " ".join(islr.report(fit, test=test).html.split())
    assert islr.test_error(fit, test.drop(columns="mix")) > 0
