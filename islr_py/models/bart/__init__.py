"""Bayesian additive regression trees."""

import numpy as np

from islr_py.core.summaries import with_missingness
from islr_py.interface import Assumptions, Views, declare
from islr_py.models.bart.fit import BartFit, bart
from islr_py.models.bart.report import CHARTS, describe
from islr_py.models.bart.saving import SAVING
from islr_py.models.shared.ensemble import EnsembleSummary
from islr_py.results.code import Code, RCall, RScript, Statement
from islr_py.results.numbers import format_number


def fit_text(fit: BartFit) -> str:
    """The call, the length of the chain and, for a numeric response, σ."""
    schedule = fit._chain.schedule
    kept = f"{fit.ndpost} kept from {schedule.sweeps} sweeps, after {schedule.nskip} skipped"
    lines = [
        f"\nCall:\n{fit.call.r()}\n",
        f"{fit.title}{'' if fit.classes is None else ', with a probit link'}",
        f"Trees: {fit.ntree}",
        f"Draws: {kept}",
    ]
    if fit.classes is None:
        low, high = (format_number(q, 4) for q in np.quantile(fit._sigmas, [0.025, 0.975]))
        lines.append(f"Sigma: {format_number(fit.sigma(), 4)} (95% from {low} to {high})")
    return with_missingness("\n".join(lines), fit)


def summarise(fit: BartFit) -> EnsembleSummary:
    """The chain, σ, and each variable's importance."""
    table = fit.importance()
    return EnsembleSummary(f"{fit}\n\nVariable importance:\n{table!r}", fit.notes, table)


def r_code(fit: BartFit) -> RScript:
    """R's ``gbart`` takes a matrix, so the formula goes through ``model.frame`` first."""
    y, arguments = "y", {}
    if fit.classes is not None:
        y, arguments["type"] = "as.integer(factor(y)) - 1", "pbart"
    if fit._is_weighted:
        arguments["w"] = Code("1 / sqrt(model.weights(frame))")
    return RScript(
        Statement(fit.call.r("model.frame", {}), "frame"),
        "x <- model.matrix(terms(frame), frame)[, -1, drop = FALSE]",
        "y <- model.response(frame)",
        RCall("gbart", [Code("x"), Code(y)], arguments | fit.call.settings(), ["BART"]),
    )


declare(
    BartFit,
    {bart: "Bayesian additive regression trees"},
    area="Trees and SVMs",
    responses=["numeric", "binary"],
    r_code=r_code,
    assumptions=Assumptions(
        ["correlated_errors", "nonconstant_variance", "outliers", "overfitting"],
        "A sum of trees assumes no form for the mean.",
        is_regularised=True,
    ),
    views=Views(fit_text, summarise, CHARTS, describe),
    saving=SAVING,
)
