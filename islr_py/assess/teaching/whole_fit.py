"""Lessons on a whole linear, generalised linear or multinomial fit."""

import math
from typing import Any

import numpy as np

from islr_py.arrays import ratio
from islr_py.assess.teaching.arithmetic import (
    ONE,
    Lessons,
    Number,
    function,
    lesson,
    line,
    p_line,
    root,
)
from islr_py.core.fit import Fit
from islr_py.inference.capabilities import has_family, has_least_squares, has_likelihood
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.distributions import f_upper
from islr_py.results.document import Name, Prose
from islr_py.results.readable import percent, readable

# Only differences between criteria matter, and those lie in the last digits.
_CRITERION_DIGITS = 6


def whole_fit_lessons(fit: Fit) -> Lessons:
    """How closely the model fits, and at what cost in parameters."""
    if has_family(fit):
        return _deviance(fit) | _dispersion(fit) | _criteria(fit)
    if has_least_squares(fit):
        return _residual_error(fit) | _explained(fit) | _criteria(fit)
    return _deviance(fit) | _criteria(fit) if has_likelihood(fit) else {}


def _residual_error(fit: LinearModel) -> Lessons:
    is_weighted, sigma = fit.frame.weights is not None, fit.sigma()
    return lesson(
        "RSE",
        "Residual standard error",
        f"RSE = √(RSS / (n − p)), where RSS = Σ {'w ' * is_weighted}(y − ŷ)²",
        [line("RSE", root(Number(fit.deviance()) / (Number(fit.nobs()) - fit.rank)), sigma)],
        "In a row of weight 1, " if is_weighted else "In a typical row, ",
        Name(fit.design.response),
        f" lies about {readable(sigma)} from the model's prediction, in its own units. The "
        "divisor is the n rows less the p coefficients, since each coefficient lets the fit "
        "come closer by chance. RSS is also called the deviance.",
    )


def _explained(fit: LinearModel) -> Lessons:
    summary, intercept = fit.summary(), int(fit.design.terms.intercept)
    if summary.fstatistic is None:
        return {}
    rss, tss, f = Number(fit.deviance()), Number(summary.null_deviance), summary.fstatistic
    w, numdf, dendf = "w " * (fit.frame.weights is not None), f.numdf, f.dendf
    n_less, p_less = ("(n − 1)", "(p − 1)") if intercept else ("n", "p")
    response = Prose(Name(fit.design.response), " less its offset" * (fit.frame.offset is not None))
    about = "its mean" if intercept else "zero"
    adjusted = ONE - (rss / dendf) / (tss / (fit.nobs() - intercept))
    tail = function(f"P(F({numdf}, {dendf}) > {{}})", lambda x: f_upper(x, numdf, dendf), f.value)
    return lesson(
        "R2",
        "R²",
        f"R² = 1 − RSS / TSS, where TSS = Σ {w}{'(y − ȳ)²' if intercept else 'y²'}",
        [line("R²", ONE - rss / tss, summary.r_squared)],
        f"The model accounts for {percent(summary.r_squared)} of the variation of ", response,
        f" about {about}, in the rows it was fitted to. Adding a term never lowers R², and a "
        "high R² does not show that the model has the right form.",
        "" if intercept else " Do not compare it with the R² of a model that has an intercept.",
    ) | lesson(
        "adjusted R2",
        "Adjusted R²",
        f"adjusted R² = 1 − (RSS / (n − p)) / (TSS / {n_less})",
        [line("adjusted R²", adjusted, summary.adj_r_squared)],
        "R², with each sum of squares divided by its degrees of freedom. It rises only when a "
        "new term lowers the residual standard error, and it can be negative.",
    ) | lesson(
        "F",
        "F statistic",
        f"F = ((TSS − RSS) / {p_less}) / (RSS / (n − p))",
        [line("F", (tss - rss) / numdf / (rss / dendf), f.value), p_line(tail, f.p_value)]
        if math.isfinite(f.value) else [],
        "The variation of ", response, " explained for each coefficient tested, against the "
        f"noise. If every coefficient{' but the intercept' * intercept} were zero, F would be "
        "near 1, and p is how often it would be this large. A small p does not say which of "
        "them is not zero.",
    )  # fmt: skip


def _deviance(fit: Any) -> Lessons:
    deviance, null, likelihood = fit.deviance(), fit.null_deviance, float(fit.log_lik())
    formula, first = "D = Σ d², where d is a row's deviance residual", None
    if fit.classes is not None and math.isclose(deviance, -2 * likelihood):
        formula, first = "D = −2 log L", line("D", Number(-2) * likelihood, deviance)
    elif has_family(fit) and fit.family.is_discrete and math.isfinite(likelihood):
        formula = "D = 2 (log L of a perfect fit − log L)"
        first = line("D", Number(2) * (Number(likelihood + deviance / 2) - likelihood), deviance)
    explained = round(1 - float(ratio(deviance, null)), 12)
    return lesson(
        "deviance",
        "Deviance",
        f"{formula}\nshare explained = 1 − D / D₀",
        [first, line("share explained", ONE - Number(deviance) / null, explained)],
        "How far the fitted values are from ",
        Name(fit.design.response),
        " in the training rows: what the residual sum of squares is to least squares. Lower is "
        "closer. D₀, the null deviance, is that of the model with no predictors.",
        " L is the probability that the model gives to the responses seen." if first else "",
    )


def _dispersion(fit: GeneralisedModel) -> Lessons:
    if not fit.family.estimates_dispersion:
        return {}
    pearson = Number(fit.dispersion * fit.df_residual)
    return lesson(
        "dispersion",
        "Dispersion",
        "dispersion = Σ e² / (n − p), where e is a row's Pearson residual",
        [line("dispersion", pearson / (Number(fit.nobs()) - fit.rank), fit.dispersion)],
        "The variance of ",
        Name(fit.design.response),
        " is taken to be this multiple of the family's variance function. Every standard error "
        "is proportional to its square root.",
    )


def _criteria(fit: CoefficientModel) -> Lessons:
    likelihood = fit.log_lik()
    misfit, k = Number(-2) * float(likelihood), likelihood.df
    n = fit.n_cases
    has_spread = k > fit.rank
    return lesson(
        "AIC",
        "AIC",
        "AIC = −2 log L + 2 k",
        [line("AIC", misfit + Number(2) * k, fit.aic(), _CRITERION_DIGITS)],
        "Misfit, from the likelihood L, plus a charge for each of the k parameters",
        ", which include one for the spread" if has_spread else "",
        ". It means nothing alone. Among models of ",
        Name(fit.design.response),
        " on the same rows, the lowest is expected to predict best.",
    ) | lesson(
        "BIC",
        "BIC",
        "BIC = −2 log L + log(n) k",
        [line("BIC", misfit + function("log({})", np.log, n) * k, fit.bic(), _CRITERION_DIGITS)],
        "As AIC, but the charge for a parameter grows with the number of rows, so it tends to "
        "prefer smaller models. The log is natural.",
    )
