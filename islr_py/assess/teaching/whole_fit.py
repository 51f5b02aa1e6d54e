"""Lessons on a whole fit: its errors, and its least squares or likelihood if it has them."""

import math
from contextlib import suppress

import numpy as np

from islr_py.arrays import Floats, ratio
from islr_py.assess.classification.confusion_matrix import Confusion, confusion
from islr_py.assess.classification.predictions import ClassPredictions
from islr_py.assess.performance import Performance
from islr_py.assess.teaching import arithmetic as maths
from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line
from islr_py.core.fit import Fit
from islr_py.core.predictions import TRAINING, Predictions, RowSource
from islr_py.core.response import NominalResponse, NumericResponse
from islr_py.errors import NotApplicableError, quietly
from islr_py.inference.capabilities import has_family, has_least_squares, has_likelihood
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.nesting import columns_of
from islr_py.numerics.distributions import f_upper

# Only differences between criteria matter, and those lie in the last digits.
_CRITERION_DIGITS = 6
_TWICE_LOG = "D = −2 log L"


def whole_fit_lessons(fit: Fit) -> Lessons:
    """How closely the model fits, and at what cost in parameters."""
    if has_family(fit):
        lessons = _family_deviance(fit) | _dispersion(fit)
    elif has_least_squares(fit):
        lessons = _residual_error(fit) | _explained(fit)
    else:
        lessons = _likelihood_deviance(fit) if has_likelihood(fit) else {}
    return lessons | (_criteria(fit) if has_likelihood(fit) else {})


def _residual_error(fit: LinearModel) -> Lessons:
    is_weighted, sigma = fit.frame.weights is not None, fit.sigma()
    formula = f"RSE = √(RSS / (n − p)), where RSS = Σ {'w ' * is_weighted}(y − ŷ)²"
    lines = [
        line("RSE", maths.root(Number(fit.deviance()) / (Number(fit.nobs()) - fit.rank)), sigma)
    ]
    words = {"response": fit.design.response, "is_weighted": is_weighted, "sigma": sigma}
    return lesson("RSE", "residual_standard_error", formula, lines, **words)


def _explained(fit: LinearModel) -> Lessons:
    summary, intercept = fit.summary(), int(fit.design.terms.intercept)
    if summary.fstatistic is None:
        return {}
    rss, tss, f = Number(fit.deviance()), Number(summary.null_deviance), summary.fstatistic
    w, numdf, dendf = "w " * (fit.frame.weights is not None), f.numdf, f.dendf
    n_less, p_less, y = ("(n − 1)", "(p − 1)", "(y − ȳ)") if intercept else ("n", "p", "y")
    has_offset = fit.frame.offset is not None
    words = {"response": fit.design.response, "has_offset": has_offset, "has_intercept": intercept}

    formula = f"R² = 1 − RSS / TSS, where TSS = Σ {w}{y}²"
    lines = [line("R²", ONE - rss / tss, summary.r_squared)]
    lessons = lesson("R2", "r_squared", formula, lines, share=summary.r_squared, **words)

    formula = f"adjusted R² = 1 − (RSS / (n − p)) / (TSS / {n_less})"
    adjusted = ONE - (rss / dendf) / (tss / (fit.nobs() - intercept))
    lines = [line("adjusted R²", adjusted, summary.adj_r_squared)]
    lessons |= lesson("adjusted R2", "adjusted_r_squared", formula, lines)
    if not math.isfinite(f.value):
        return lessons

    formula = f"F = ((TSS − RSS) / {p_less}) / (RSS / (n − p))"
    tail = maths.function(
        f"P(F({numdf}, {dendf}) > {{}})", lambda x: f_upper(x, numdf, dendf), f.value
    )
    lines = [line("F", (tss - rss) / numdf / (rss / dendf), f.value), maths.p_line(tail, f.p_value)]
    return lessons | lesson("F", "f_statistic", formula, lines, **words)


def _family_deviance(fit: GeneralisedModel) -> Lessons:
    deviance, likelihood = fit.deviance(), float(fit.log_lik())
    formula, first = "D = Σ d², where d is a row's deviance residual", None
    if fit.response.kind == "binary" and math.isclose(deviance, -2 * likelihood):
        formula, first = _TWICE_LOG, line("D", Number(-2) * likelihood, deviance)
    elif fit.family.is_discrete and math.isfinite(likelihood):
        formula = "D = 2 (log L of a perfect fit − log L)"
        first = line("D", Number(2) * (Number(likelihood + deviance / 2) - likelihood), deviance)
    return _deviance(fit, formula, first, deviance, fit.null_deviance)


def _likelihood_deviance(fit: CoefficientModel) -> Lessons:
    """A perfect fit to classes has L = 1, so only there is −2 log L a distance from one."""
    likelihood = float(fit.log_lik())
    first = line("D", Number(-2) * likelihood, -2 * likelihood)
    if fit.response.class_labels:
        with suppress(NotApplicableError):  # A model that cannot be refitted has no null deviance.
            null = fit.submodels(fit.frame).fitted(columns_of(fit.design, [])).deviance
            return _deviance(fit, _TWICE_LOG, first, -2 * likelihood, null)
    response = fit.design.response
    return lesson("deviance", "relative_deviance", _TWICE_LOG, [first], response=response)


def _deviance(fit: Fit, formula: str, first: str | None, deviance: float, null: float) -> Lessons:
    explained = round(1 - float(ratio(deviance, null)), 12)
    lines = [first, line("share explained", ONE - Number(deviance) / null, explained)]
    words = {"response": fit.design.response, "shows_likelihood": first is not None}
    formula += "\nshare explained = 1 − D / D₀"
    return lesson("deviance", "deviance", formula, lines, **words)


def _dispersion(fit: GeneralisedModel) -> Lessons:
    if not fit.family.estimates_dispersion:
        return {}
    formula = "dispersion = Σ e² / (n − p), where e is a row's Pearson residual"
    pearson = Number(fit.dispersion * fit.df_residual)
    lines = [line("dispersion", pearson / (Number(fit.nobs()) - fit.rank), fit.dispersion)]
    return lesson("dispersion", "dispersion", formula, lines, response=fit.design.response)


def _criteria(fit: CoefficientModel) -> Lessons:
    likelihood, n = fit.log_lik(), fit.n_cases
    misfit, k = Number(-2) * float(likelihood), likelihood.df
    aic = line("AIC", misfit + Number(2) * k, fit.aic(), _CRITERION_DIGITS)
    bic = line(
        "BIC", misfit + maths.function("log({})", np.log, n) * k, fit.bic(), _CRITERION_DIGITS
    )
    words = {"response": fit.design.response, "has_spread": has_least_squares(fit) and k > fit.rank}
    lessons = lesson("AIC", "aic", "AIC = −2 log L + 2 k", [aic], **words)
    formula = "BIC = −2 log L + log(n) k"
    return lessons | lesson("BIC", "bic", formula, [bic], counts_rows=n == fit.nobs())


def error_lessons(fit: Fit, found: Performance | None = None) -> Lessons:
    """The mean squared error, or the error rate and with two classes its parts.

    They are of the rows in ``found``, or else of those that the model was fitted to.
    """
    response = fit.response
    if isinstance(response, NumericResponse):
        if found is None:
            return _squared_error(fit, response.predictions(fit, fit.frame), fit.fitted_rows)
        return _squared_error(fit, found.rows, found.source)
    if not isinstance(response, NominalResponse):
        return {}
    with quietly():
        if found is None:
            return _class_errors(confusion(fit))
        return _class_errors(Confusion.of(ClassPredictions.of(fit, found.rows, found.source)))


def _on_rows(response: str, rows: RowSource, weights: Floats) -> dict[str, object]:
    kind = {"is_training": rows == TRAINING, "is_weighted": (weights != 1).any()}
    return {"response": response, "rows": rows, **kind}


def _squared_error(fit: Fit, predictions: Predictions, rows: RowSource) -> Lessons:
    gaps = predictions.observed - predictions.predicted
    is_known = ~np.isnan(gaps)
    weights = predictions.weights[is_known]
    if not weights.any():
        return {}
    summed, n = float(weights @ gaps[is_known] ** 2), float(weights.sum())
    formula = "MSE = Σ (y − ŷ)² / n" if (weights == 1).all() else "MSE = Σ w (y − ŷ)² / Σ w"
    mean = summed / n
    lines = [line("MSE", Number(summed) / n, mean), line("RMSE", maths.root(mean), np.sqrt(mean))]
    words = _on_rows(fit.design.response, rows, weights)
    return lesson("MSE", "mean_squared_error", formula, lines, **words)


def _class_errors(matrix: Confusion) -> Lessons:
    predictions = matrix.predictions
    counts, rows = matrix.table.to_numpy(dtype=float), predictions.source
    misclassified = Number(counts[~np.eye(len(counts), dtype=bool)].sum())
    lines = [line("error", misclassified / counts.sum(), matrix.error)]
    words = _on_rows(predictions.response, rows, predictions.weights_or_ones)
    words |= {"error": matrix.error, "baseline": matrix.baseline_error}
    formula = "error = rows misclassified / all rows"
    lessons = lesson("error rate", "error_rate", formula, lines, **words)
    if len(counts) != 2:
        return lessons
    (tn, fn), (fp, tp) = counts
    negative, positive = (f"{predictions.response} = {label}" for label in predictions.labels)
    words = {"rows": rows, "negative": negative, "positive": positive}
    for name, formula, right, wrong in [
        ("sensitivity", "TP / (TP + FN)", tp, fn),
        ("specificity", "TN / (TN + FP)", tn, fp),
        ("precision", "TP / (TP + FP)", tp, fp),
    ]:
        rate = float(getattr(matrix, name))
        lines = [line(name, Number(right) / (Number(right) + wrong), rate)]
        lessons |= lesson(name, name, f"{name} = {formula}", lines, rate=rate, **words)
    return lessons
