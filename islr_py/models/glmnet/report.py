"""The charts and report of a penalised fit."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from islr_py.arguments import one_of
from islr_py.arrays import Floats
from islr_py.errors import count
from islr_py.inference.family_outcome import modelled_event
from islr_py.models.shared.coefficient_paths import MOST_CURVES, path_chart
from islr_py.results.charts import Axis, Chart, Guide, Points, Segments
from islr_py.results.document import Block, Headline, Name, Panels, Prose, Section
from islr_py.results.readable import percent, readable

if TYPE_CHECKING:
    from islr_py.models.glmnet.cv_fit import ValidatedPathFit
    from islr_py.models.glmnet.fit import PathFit

# As in R, the penalty falls and the model grows towards the right.
_PENALTY_AXIS = Axis("−log(λ)")
_TOP_TICKS = 7


def path_charts(fit: "PathFit", xvar: str = "lambda") -> list[Chart]:
    """Each coefficient against the penalty, the L1 "norm" or the share of "dev"iance explained."""
    slopes = fit.path.coefficients[1:]
    x, axis = {
        "lambda": (_minus_log(fit.lambda_), _PENALTY_AXIS),
        "norm": (np.abs(slopes).sum(axis=0), Axis("L1 norm")),
        "dev": (fit.dev_ratio, Axis("Share of deviance explained")),
    }[one_of("xvar", xvar, ["lambda", "norm", "dev"])]
    marks = [Guide(float(x[fit.position]))] if fit.chooser else []
    return [replace(path_chart(fit.frame, slopes, x, axis, marks), top=_sizes_axis(fit, x))]


def validation_charts(fit: "ValidatedPathFit") -> list[Chart]:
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


def left_side(fit: "PathFit") -> str:
    """What the linear predictor measures."""
    if fit.penalty.family == "binomial":
        return f"log odds of {modelled_event(fit.frame, fit.classes)}"
    scale = "log of predicted" if fit.penalty.family == "poisson" else "predicted"
    return f"{scale} {fit.design.response}"


def headlines(fit: "PathFit") -> list[Headline]:
    """The penalty in use, and the size and fit of its model."""
    at, p = fit.position, len(fit.frame.predictor_columns)
    how = "as given" if not fit.chooser else f"of {len(fit.df)} on the path"
    return [
        Headline("Penalty λ", readable(fit.lambda_used), how),
        Headline("Non-zero slopes", f"{fit.df[at]:,}", f"of {count(p, 'column')}"),
        Headline(f"{_spread(fit).title()} explained", percent(_explained(fit)), "training rows"),
    ]


def findings(fit: "PathFit") -> list[Prose]:
    """Which model the report describes, and how much it accounts for."""
    kept, p = int(fit.df[fit.position]), len(fit.frame.predictor_columns)
    how = f", chosen by {fit.chooser}," if fit.chooser else ""
    sentences = [
        Prose(
            f"At λ = {readable(fit.lambda_used)}{how} the model keeps {kept:,} of "
            f"{count(p, 'column')} and accounts for {percent(_explained(fit))} of the "
            f"{_spread(fit)} of ",
            Name(fit.design.response),
            " in the rows it was fitted to.",
        )
    ]
    if kept < p:
        dropped = "A column set to zero may still be related to the response"
        sentences.append(Prose(f"{dropped}: of several similar columns, often only one is kept."))
    if fit.chooser and fit.foldid is None:
        sentences.append(Prose("To choose λ by cross-validation, use ", Name("cv_glmnet"), "."))
    return sentences


def path_section(fit: "PathFit") -> Section:
    """The cross-validation curve, if there is one, and the coefficient paths."""
    blocks: list[Block] = []
    if fit.foldid is not None:
        caption = Prose(
            "Cross-validated error with bars of one standard error. The penalty was chosen on "
            "these folds, so the best value is a little optimistic; ",
            Name("cv(fit)"),
            " repeats the choice within each fold.",
        )
        blocks.append(Panels(fit.charts("cv"), caption))
    caption = Prose(
        "Standardised coefficients as the penalty falls. ",
        f"At most {MOST_CURVES} are drawn. " * (len(fit.frame.predictor_columns) > MOST_CURVES),
        "The largest are labelled",
        ", and the dotted line marks the model in use." if fit.chooser else ".",
    )
    paths = path_charts(fit) if len(fit.lambda_) > 1 else []
    return Section("penalty", "The penalty", [*blocks, Panels(paths, caption)])


def _explained(fit: "PathFit") -> float:
    return round(float(fit.dev_ratio[fit.position]), 10)


def _spread(fit: "PathFit") -> str:
    is_plain = fit.penalty.family == "gaussian" and fit.design.terms.intercept
    return "variance" if is_plain and fit.frame.offset is None else "deviance"


def _minus_log(lambdas: Floats) -> Floats:
    """A penalty of 0 is drawn one unit beyond the smallest other."""
    least = float(lambdas[lambdas > 0].min(initial=lambdas[0] or 1))
    return np.asarray(-np.log(np.maximum(lambdas, least / np.exp(1))))


def _sizes_axis(fit: "PathFit", x: Floats) -> Axis:
    at = np.abs(x - np.linspace(x.min(), x.max(), _TOP_TICKS)[:, None]).argmin(axis=1)
    return Axis("Non-zero slopes", {float(x[k]): str(fit.df[k]) for k in at})
