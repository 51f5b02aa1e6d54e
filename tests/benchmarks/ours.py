"""Our side of each case: the work that is timed, returning numbers to hold against the peers'."""

import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import islr_py as islr
from islr_py.cli.command import main

_drawings = []
_folders = {}


def _estimates_and_errors(summary):
    return summary.coefficients.to_numpy()[:, :2].ravel()


def _test_error(fit, test):
    predicted = fit.predict(test)
    return np.mean(predicted != test.y if fit.classes else (predicted - test.y) ** 2)


def _panel_fit(train, family):
    return islr.lm("y ~ .", train) if family == "gaussian" else islr.glm("y ~ .", train, family)


def panel_report(train, test, family):
    islr.report(_panel_fit(train, family))
    return []


def pooled_report(train, test, family):
    return panel_report(train.drop(columns="firm"), test, family)


def absorbed(train, test, family):
    """With the errors of all the levels, of which those of the five slopes are compared."""
    return _estimates_and_errors(_panel_fit(train, family).summary())[2:12]


def linear(train, test):
    return _estimates_and_errors(islr.lm("y ~ .", train).summary())


def diagnostics(train, test):
    summary = islr.lm("y ~ .", train).summary()
    by_row = summary.leverage, summary.studentized_residuals, summary.cooks_distance
    return [*_estimates_and_errors(summary), *map(np.max, by_row), *summary.vif["VIF"]]


def checked(train, test):
    fit = islr.lm("y ~ .", train)
    islr.check(fit)
    return _estimates_and_errors(fit.summary())


def logistic(train, test):
    return _estimates_and_errors(islr.glm("y ~ .", train, "binomial").summary())


def curves(train, test):
    formula = "Surv(time, status) ~ I(x0 > 0)"
    return [*islr.survfit(formula, train).median(), islr.survdiff(formula, train).chisq]


def cox_lasso(train, test):
    return min(islr.cv_glmnet("Surv(time, status) ~ .", train, family="cox", seed=1).cvm)


def cox(train, test):
    strata = " - g + strata(g)" * ("g" in train)
    summary = islr.coxph(f"Surv(time, status) ~ .{strata}", train).summary()
    return [*summary.coefficients["coef"], *summary.coefficients["se(coef)"], *summary.concordance]


def average_slopes(train, test):
    table = islr.avg_slopes(islr.glm("y ~ x1 + x2 + x3 + g", train, "binomial")).tidy()
    return table[["estimate", "std.error"]].to_numpy().ravel()


def printed_summary(train, test):
    summary = islr.lm("y ~ .", train).summary()
    str(summary)
    return _estimates_and_errors(summary)


def bootstrap(train, test):
    return islr.boot(islr.lm("y ~ .", train), R=1000, seed=1).se


def _files(train):
    """The rows as CSV and a model of them, made before the clock starts."""
    if len(train) not in _folders:
        folder = Path(_folders.setdefault(len(train), tempfile.TemporaryDirectory()).name)
        islr.save_model(islr.lm("y ~ .", train.head(1_000)), folder / "model.islr")
        train.to_csv(folder / "new.csv", index=False)
    folder = Path(_folders[len(train)].name)
    return [str(folder / name) for name in ("model.islr", "new.csv", "scored.csv")]


def scored_file(train, test):
    model, source, output = _files(train)
    assert main(["predict", model, source, "-o", output]) == 0
    return []


def copied_file(train, test):
    _, source, output = _files(train)
    pd.read_csv(source).to_csv(output, index=False)
    return []


def _ends(table):
    return table.iloc[[0, len(table) // 2, -1]].select_dtypes("number").to_numpy().ravel()


def read_file(train, test):
    return _ends(islr.read_data(_files(train)[1]))


def read_file_pandas(train, test):
    return _ends(pd.read_csv(_files(train)[1]))


scored_file.prepare = copied_file.prepare = read_file.prepare = read_file_pandas.prepare = _files


def import_package(train, test):
    subprocess.run([sys.executable, "-c", "from islr_py import *"], check=True)
    return []


def import_pandas_and_scipy(train, test):
    subprocess.run([sys.executable, "-c", "import pandas, scipy.stats"], check=True)
    return []


def html_report(train, test):
    islr.report(islr.lm("y ~ .", train))
    return []


def report_figures(train, test):
    """Only the drawing that ``html_report`` does. The untimed first call notes what that is."""
    from islr_py.reporting import page

    if not _drawings:
        with mock.patch.object(page, "image_rows", wraps=page.image_rows) as spy:
            html_report(train, test)
        _drawings.extend(spy.call_args_list)
    for drawing in _drawings:
        page.image_rows(*drawing.args, **drawing.kwargs)
    return []


def best_subsets(train, test, nvmax):
    return islr.regsubsets("y ~ .", train, nvmax=nvmax).summary().rss


def lasso(train, test):
    return min(islr.cv_glmnet("y ~ .", train, seed=1).cvm)


def error_strata(train, test):
    terms = "factor(a) * factor(b)"
    return islr.aov(f"y ~ {terms} + Error(s/({terms}))", train).tidy()["statistic"].sum()


def adjusted_means(train, test):
    means = islr.emmeans(islr.lm("y ~ education * factor(year) + age", train), "~ education | year")
    table = islr.pairs(means).summary(infer=True)
    return table["upper.CL"].sum(), table["SE"].sum(), table["p.value"].sum()


def additive(train, test, formula):
    return islr.gam(formula, train).deviance()


def local_regression(train, test, formula, span):
    return np.mean(islr.loess(formula, train, span=span).residuals() ** 2)


def single_tree(train, test, mindev):
    return _test_error(islr.tree("y ~ .", train, mindev=mindev), test)


def forest(train, test, ntree):
    return _test_error(islr.random_forest("y ~ .", train, ntree=ntree, seed=1), test)


def boosting(train, test, n_trees):
    fit = islr.gbm("y ~ .", train, n_trees=n_trees, interaction_depth=4, seed=1)
    return _test_error(fit, test)


def bayesian_trees(train, test, ndpost, nskip):
    return _test_error(islr.bart("y ~ .", train, ndpost=ndpost, nskip=nskip, seed=1), test)


def support_vectors(train, test):
    return _test_error(islr.svm("y ~ .", train), test)


def mixed(train, test, formula, binary):
    fit = islr.glmer(formula, train, "binomial") if binary else islr.lmer(formula, train)
    return [*fit.fixef(), *fit.var_corr().tidy()["sdcor"][:1], fit.log_lik()]
