"""Penalised fits as R prints them, and the R code that fits them."""

import numpy as np
import pandas as pd

from islr_py.core.summaries import with_missingness
from islr_py.formula.design import INTERCEPT
from islr_py.models.glmnet.cross_validation import ValidatedPathFit
from islr_py.models.glmnet.fit import PathFit, PathSummary
from islr_py.numerics.rounding import round_decimals, signif
from islr_py.results.code import Code, RCall, RScript, Statement
from islr_py.results.numbers import format_number
from islr_py.results.printing import vector_text
from islr_py.results.summary import wrapped
from islr_py.results.tables import AnovaTable

_DIGITS = 4
_STRATIFIED = (
    'x <- x[, !grepl("^strata[(][^:]*$", colnames(x)), drop = FALSE]',
    'y <- stratifySurv(y, as.integer(interaction(frame[startsWith(names(frame), "strata(")])))',
)


def fit_text(fit: PathFit) -> str:
    """What R prints for the fit itself."""
    table = _choices(fit) if isinstance(fit, ValidatedPathFit) else _steps(fit)
    event = f"\nEvent: {fit.response.event}\n" * fit.penalty.is_cox
    return f"\nCall:  {fit.r_call.without('control')} \n\n{table}\n{event}"


def _steps(fit: PathFit) -> str:
    """The size, percentage of deviance explained and penalty at each step."""
    columns = {
        "Df": fit.df,
        "%Dev": round_decimals(100 * fit.dev_ratio, 2),
        "Lambda": signif(fit.lambda_, _DIGITS),
    }
    return str(AnovaTable.of(pd.DataFrame(columns, range(1, len(fit.df) + 1))))


def _choices(fit: ValidatedPathFit) -> str:
    """The measure, and a row for each of the two chosen penalties."""
    at = np.array(list(fit.curve.positions.values()))
    columns = {
        "Lambda": fit.lambda_[at],
        "Index": at + 1,
        "Measure": fit.cvm[at],
        "SE": fit.cvsd[at],
        "Nonzero": fit.nzero[at],
    }
    table = AnovaTable.of(pd.DataFrame(columns, list(fit.curve.positions)), digits=_DIGITS)
    return f"Measure: {fit.name} \n\n{table}"


def estimates_used(fit: PathFit) -> pd.Series:
    """The intercept and non-zero slopes at ``lambda_used``."""
    estimates = pd.Series(fit.path.coefficients[:, fit.position], fit._names)
    return estimates[(estimates != 0) | (estimates.index == INTERCEPT) & (not fit.penalty.is_cox)]


def summarise(fit: PathFit) -> PathSummary:
    """What R prints, followed by the model that stands for the fit."""
    how, estimates = f", chosen by {fit.chooser}" if fit.chooser else "", estimates_used(fit)
    lead = f"Non-zero coefficients at lambda = {format_number(fit.lambda_used, _DIGITS)}{how}:"
    text = f"{fit}\n{wrapped(lead, hanging='')}\n{vector_text(estimates, _DIGITS, gap=2)}"
    return PathSummary(with_missingness(text, fit), fit.notes, estimates)


def r_code(fit: PathFit) -> RScript:
    """The same path to the same precision. R's function takes a matrix, from ``model.frame``."""
    slopes = "[, -1, drop = FALSE]" * fit.design.terms.intercept
    is_lone = len(fit.design.predictor_columns) == 1
    # glmnet models the second column, where glm models the first.
    has_trials = fit.classes is None and fit.penalty.family == "binomial"
    return RScript(
        Statement(fit.call.r("model.frame", {}).with_arguments(drop_unused_levels=True), "frame"),
        f"x <- model.matrix(terms(frame), frame){slopes}",
        "y <- model.response(frame)",
        *_STRATIFIED * bool(fit.design.terms.groupings),
        "x <- cbind(x, 0) # glmnet needs two columns, and ignores a constant one." * is_lone,
        fit.r_foldid,
        "y <- if (is.matrix(y)) y[, 2:1] else cbind(1 - y, y)" * has_trials,
        _matrix_call(fit).with_arguments(control=Code("list(thresh = 1e-14, maxit = 1e7)")),
    )


def _matrix_call(fit: PathFit) -> RCall:
    penalty, given = fit.penalty, fit.call.settings()
    if penalty.alpha != 1:
        given = {"alpha": penalty.alpha, **given}
    # Factors are relative, so that of a lone column changes nothing.
    if given.pop("penalty_factor", None) is not None and len(fit.design.predictor_columns) > 1:
        given["penalty_factor"] = fit._factors
    if "foldid" in given:
        given["foldid"] = Code("foldid")
    if penalty.is_cox:
        given["cox_ties"] = penalty.cox_ties  # R is about to change its default.
    elif not fit.design.terms.intercept:
        given["intercept"] = False
    for name, is_given in [("weights", fit._is_weighted), ("offset", bool(fit.design.offsets))]:
        if is_given:
            given[name] = Code(f"model.{name}(frame)")
    function = "glmnet" if fit._n_folds is None else "cv.glmnet"
    packages = ["survival"] * penalty.is_cox + ["glmnet"]
    return RCall(function, [], {"x": Code("x"), "y": Code("y"), **given}, packages)
