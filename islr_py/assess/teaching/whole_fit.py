"""Lessons on a whole fit: its sums of squares, or its likelihood and deviance."""

import math
from contextlib import suppress

import numpy as np

from islr_py.arrays import ratio
from islr_py.assess.teaching import arithmetic as maths
from islr_py.assess.teaching.anova_tables import anova_lessons
from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line
from islr_py.assess.teaching.notation import n_predictors, residual_df
from islr_py.core.fit import Fit
from islr_py.errors import NotApplicableError
from islr_py.inference.capabilities import has_family, has_least_squares, has_likelihood
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.generalised_model import GeneralisedModel
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.nesting import columns_of
from islr_py.numerics.distributions import f_upper

# Only differences between criteria matter, and those lie in the last digits.
_CRITERION_DIGITS = 6
_TWICE_LOG = "D = −2 log L"
CP = "Cp = (RSS + 2 d σ̂²) / n"


def whole_fit_lessons(fit: Fit) -> Lessons:
    """How closely the model fits, and at what cost in parameters."""
    if has_likelihood(fit) and fit.is_reml:
        return {}
    if has_family(fit):
        lessons = _family_deviance(fit) | _dispersion(fit)
    elif has_least_squares(fit):
        lessons = _residual_error(fit) | _explained(fit) | _cp(fit)
    else:
        lessons = _likelihood_deviance(fit) if has_likelihood(fit) else {}
    return lessons | (_criteria(fit) if has_likelihood(fit) else {})


def _residual_error(fit: LinearModel) -> Lessons:
    is_weighted, sigma, (df_text, df) = fit.frame.weights is not None, fit.sigma(), residual_df(fit)
    formula = f"RSE = √(RSS / {df_text}), where RSS = Σ {'w ' * is_weighted}(y − ŷ)²"
    lines = [line("RSE", maths.root(Number(fit.deviance()) / df), sigma)]
    words = {"response": fit.design.response, "is_weighted": is_weighted, "sigma": sigma}
    words |= {"n": fit.nobs(), "p": n_predictors(fit)}
    return lesson("RSE", "residual_standard_error", formula, lines, **words)


def _explained(fit: LinearModel) -> Lessons:
    summary, intercept = fit.summary(), int(fit.design.terms.intercept)
    if summary.fstatistic is None:
        return {}
    rss, tss, f = Number(fit.deviance()), Number(summary.null_deviance), summary.fstatistic
    w, numdf, dendf = "w " * (fit.frame.weights is not None), f.numdf, f.dendf
    (n_less, y), df = ("(n − 1)", "(y − ȳ)") if intercept else ("n", "y"), residual_df(fit)[0]
    has_offset = fit.frame.offset is not None
    words = {"response": fit.design.response, "has_offset": has_offset, "has_intercept": intercept}

    formula = f"R² = 1 − RSS / TSS, where TSS = Σ {w}{y}²"
    lines = [line("R²", ONE - rss / tss, summary.r_squared)]
    lessons = lesson("R2", "r_squared", formula, lines, share=summary.r_squared, **words)

    formula = f"adjusted R² = 1 − (RSS / {df}) / (TSS / {n_less})"
    adjusted = ONE - (rss / dendf) / (tss / (fit.nobs() - intercept))
    lines = [line("adjusted R²", adjusted, summary.adj_r_squared)]
    lessons |= lesson("adjusted R2", "adjusted_r_squared", formula, lines)
    if not math.isfinite(f.value):
        return lessons

    formula = f"F = ((TSS − RSS) / p) / (RSS / {df})"
    tail = maths.function(
        f"Pr(F({numdf}, {dendf}) > {{}})", lambda x: f_upper(x, numdf, dendf), f.value
    )
    lines = [line("F", (tss - rss) / numdf / (rss / dendf), f.value), maths.p_line(tail, f.p_value)]
    lessons |= lesson("F", "f_statistic", formula, lines, **words)
    first_two = zip(["sums of squares", "anova"], anova_lessons(fit.anova()).values(), strict=False)
    return lessons | dict(first_two)


def _cp(fit: LinearModel) -> Lessons:
    n, d, rss = fit.nobs(), n_predictors(fit), fit.deviance()
    arithmetic = (Number(rss) + Number(2) * d * fit.dispersion) / n
    lines = [line("Cp", arithmetic, (rss + 2 * d * fit.dispersion) / n)]
    return lesson("Cp", "cp", CP, lines, d=d, is_searched=False)


def likelihood_lesson(fit: Fit) -> Lessons:
    """What the coefficients of a model of two classes, or of counts, are chosen to maximise."""
    if (
        not has_family(fit)
        or not fit.family.is_discrete
        or not math.isfinite(log_l := float(fit.log_lik()))
    ):
        return {}
    y, mean, weights = fit.problem.y, fit.iterated.mean, fit.problem.weights
    words = {"response": fit.design.response, "has_curves": fit.has_curves}
    if fit.response.kind == "binary" and math.isclose(fit.deviance(), -2 * log_l):
        parts = [float(weights @ logs) for logs in (y * np.log(mean), (1 - y) * np.log1p(-mean))]
        w = "w " * bool((weights != 1).any())
        formula = f"log L = Σ {w}log(ŷ) where y is 1 + Σ {w}log(1 − ŷ) where y is 0"
        lines = [line("log L", maths.total(parts), log_l)]
        return lesson("likelihood", "likelihood", formula, lines, event=fit.event, **words)
    lines = [line("log L", Number(fit.nobs()) * (log_l / fit.nobs()), log_l)]
    formula = "log L = Σ log Pr(the row's y) = n × their average"
    return lesson("likelihood", "likelihood", formula, lines, event=None, **words)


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
    if fit.response.kind == "survival":
        return {}  # A partial likelihood is not the probability of the data.
    likelihood = float(fit.log_lik())
    first = line("D", Number(-2) * likelihood, -2 * likelihood)
    if fit.response.class_labels and not fit.can("mixed"):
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
    df_text, df = residual_df(fit)
    formula = f"dispersion = Σ e² / {df_text}, where e is a row's Pearson residual"
    pearson = Number(fit.dispersion * fit.df_residual)
    lines = [line("dispersion", pearson / df, fit.dispersion)]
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
