"""The charts, report and lesson of a penalised fit."""

from dataclasses import replace
from functools import partial

import numpy as np

from islr_py.arguments import one_of
from islr_py.arrays import Floats
from islr_py.assess.teaching.arithmetic import ONE, Arithmetic, Lessons, Number, lesson, line
from islr_py.core.result import ChartMakers
from islr_py.errors import count
from islr_py.models.glmnet.cross_validation import ValidatedPathFit
from islr_py.models.glmnet.fit import PathFit
from islr_py.models.glmnet.summary import estimates_used
from islr_py.models.shared import candidates_report
from islr_py.results.charts import Axis, Chart, Guide, Points, Segments
from islr_py.results.document import Block, Description, Headline, Panels, Section
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

# As in R, the penalty falls and the model grows towards the right.
_PENALTY_AXIS = Axis("−log(λ)")
_TOP_TICKS = 7


def chart_makers(fit: PathFit) -> ChartMakers:
    """What ``which=`` may name."""
    if isinstance(fit, ValidatedPathFit):
        return {"cv": partial(validation_charts, fit), "path": partial(path_charts, fit)}
    return {"path": partial(path_charts, fit)}


def path_charts(fit: PathFit, xvar: str = "lambda") -> list[Chart]:
    """Each coefficient against the penalty, the L1 "norm" or the share of "dev"iance explained."""
    slopes = fit.path.coefficients[1:]
    x, axis = {
        "lambda": (_minus_log(fit.lambda_), _PENALTY_AXIS),
        "norm": (np.abs(slopes).sum(axis=0), Axis("L1 norm")),
        "dev": (fit.dev_ratio, Axis("Share of deviance explained")),
    }[one_of("xvar", xvar, ["lambda", "norm", "dev"])]
    marks = [Guide(float(x[fit.position]))] if fit.chooser else []
    chart = candidates_report.path_chart(fit.frame, slopes, x, axis, marks)
    return [replace(chart, top=_sizes_axis(fit, x))]


def validation_charts(fit: ValidatedPathFit) -> list[Chart]:
    """The cross-validated error, with bars of one standard error and the two choices."""
    x, at = _minus_log(fit.lambda_), fit.curve.positions
    layers = [
        Segments(x, fit.cvlo, x, fit.cvup, colour="muted"),
        Points(x, fit.cvm, colour="accent"),
        Guide(float(x[at["min"]]), dash="dashed", label="lambda_min", colour="ink"),
        Guide(float(x[at["1se"]]), label="lambda_1se", colour="ink"),
    ]
    alt, top = f"Cross-validated {fit.name} against the penalty.", _sizes_axis(fit, x)
    return [Chart("Cross-validation", _PENALTY_AXIS, Axis(fit.name), layers, alt=alt, top=top)]


def describe(fit: PathFit) -> Description:
    """The whole report."""
    response, estimates = fit.design.response, estimates_used(fit)
    kept, p = int(fit.df[fit.position]), len(fit.frame.predictor_columns)
    share = round(float(fit.dev_ratio[fit.position]), 10)
    is_plain = fit.penalty.family == "gaussian" and fit.design.terms.intercept
    spread = "variance" if is_plain and fit.frame.offset is None else "deviance"
    how = f"of {len(fit.df)} on the path" if fit.chooser else "as given"
    headlines = [
        Headline("Penalty λ", readable(fit.lambda_used), how),
        Headline("Non-zero slopes", f"{kept:,}", f"of {count(p, 'column')}"),
        Headline(f"{spread.title()} explained", percent(share), "training rows"),
    ]
    figures = {"penalty": fit.lambda_used, "kept": kept, "n_columns": p, "share": share}
    words = {"chooser": fit.chooser, "spread": spread, "response": response}
    is_weighted = fit.frame.weights is not None
    findings = [say("candidates.penalty.kept", is_weighted=is_weighted, **figures, **words)]
    if 0 < kept < p:
        findings.append(say("candidates.penalty.dropped"))
    if not kept and fit.penalty.is_cox and isinstance(fit, ValidatedPathFit):
        at_best = int(fit.df[fit.curve.positions["min"]])
        findings.append(say("candidates.penalty.no_ranking", at_best=at_best))
    if fit.chooser and fit.foldid is None:
        findings.append(say("candidates.penalty.unvalidated"))
    findings += candidates_report.largest_findings(fit, estimates)
    caveat = say("candidates.penalty.caveat")
    section = candidates_report.estimates_section(fit, estimates, _left_side(fit), caveat)
    scaled = "standardised" if fit.penalty.standardize else "in their own units"
    settings = {"Penalty": f"alpha = {fit.penalty.alpha:g}, with the columns {scaled}"}
    if fit.penalty.is_cox:
        settings |= {"Event": str(fit.response.event), "Ties": fit.penalty.cox_ties.title()}
    return fit.description(headlines, findings, [section, _path_section(fit)], settings)


def _left_side(fit: PathFit) -> str:
    """What the linear predictor measures."""
    if fit.penalty.family == "binomial":
        return f"log odds of {fit.response.event}"
    if fit.penalty.is_cox:
        return f"log relative hazard of {fit.response.event}"
    scale = "log of predicted" if fit.penalty.family == "poisson" else "predicted"
    return f"{scale} {fit.design.response}"


def _path_section(fit: PathFit) -> Section:
    """The cross-validation curve, if there is one, and the coefficient paths."""
    blocks: list[Block] = []
    if isinstance(fit, ValidatedPathFit):
        caption = say("candidates.captions.validation", is_score=fit.curve.is_score)
        blocks.append(Panels(fit.charts("cv"), caption))
    facts = {"total": len(fit.frame.predictor_columns), "is_chosen": bool(fit.chooser)}
    caption = say("candidates.captions.path", most=candidates_report.MOST_CURVES, **facts)
    paths = path_charts(fit) if len(fit.lambda_) > 1 else []
    return Section("penalty", "The penalty", [*blocks, Panels(paths, caption)])


def _minus_log(lambdas: Floats) -> Floats:
    """A penalty of 0 is drawn one unit beyond the smallest other."""
    least = float(lambdas[lambdas > 0].min(initial=lambdas[0] or 1))
    return np.asarray(-np.log(np.maximum(lambdas, least / np.exp(1))))


def _sizes_axis(fit: PathFit, x: Floats) -> Axis:
    at = np.abs(x - np.linspace(x.min(), x.max(), _TOP_TICKS)[:, None]).argmin(axis=1)
    return Axis("Non-zero slopes", {float(x[k]): str(fit.df[k]) for k in at})


def penalty_lesson(fit: PathFit) -> Lessons:
    solver = fit._problem().solver()
    slopes = fit.path.coefficients[1:, fit.position][solver.used] * solver.spreads
    sizes = float(solver.lasso[solver.first :] @ np.abs(slopes)) * solver.y_scale
    squares = float(solver.ridge[solver.first :] @ slopes**2) * solver.y_scale
    alpha, lambda_, scale = fit.penalty.alpha, fit.lambda_used, solver.y_scale
    # glmnet minimises deviance / (2 n) + lambda_ × (α Σ |β| + (1 − α) Σ β² / (2 s)).
    n, misfit = float(solver.problem.weights.sum()), float(fit.deviance()[fit.position])
    name, by_s = ("RSS", " / s") if solver.is_gaussian else ("deviance", "")
    rule, charge, size = "2 n × lambda_", "Σ |β|", sizes
    factor: Arithmetic = Number(2) * n * lambda_
    summed: Arithmetic = Number(sizes)
    book = 2 * n * lambda_
    if alpha == 0:
        rule, charge, size, summed = f"n × lambda_{by_s}", "Σ β²", squares, Number(squares)
        factor = Number(n) * lambda_ / scale if by_s else Number(n) * lambda_
        book = n * lambda_ / scale
    elif alpha < 1:
        charge = f"(α Σ |β| + (1 − α) Σ β² / 2{by_s})"
        halved = (ONE - alpha) * squares / 2
        summed = Number(alpha) * sizes + (halved / scale if by_s else halved)
        size = alpha * sizes + (1 - alpha) * squares / (2 * scale)
    formula = f"minimum = {name} + λ {charge}, where λ = {rule}"
    lines = [
        line("λ", factor, book),
        line("penalty", Number(book) * summed, book * size),
        line("minimum", Number(misfit) + book * size, misfit + book * size),
    ]
    words = {"alpha": alpha, "is_standardised": fit.penalty.standardize}
    has_factors = fit.penalty.penalty_factor is not None
    words |= {"is_gaussian": solver.is_gaussian, "has_factors": has_factors}
    return lesson("penalty", "penalty", formula, lines, **words)
