"""Lessons on one row: its prediction, residual, leverage and influence."""

import numpy as np

from islr_py.assess.teaching.arithmetic import (
    ONE,
    Arithmetic,
    Lessons,
    Number,
    exp,
    lesson,
    line,
    root,
    squared,
    total,
)
from islr_py.assess.teaching.coefficient_meaning import predictor_scale
from islr_py.core.fit import Fit
from islr_py.data.vectors import level_label
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.families import NegativeBinomial
from islr_py.results.document import Name, Prose
from islr_py.results.printing import label_text

_MOST_PRODUCTS = 6


def row_lessons(fit: Fit, row: int) -> Lessons:
    """The lessons for this position among the rows used."""
    name = f"row {label_text(fit.frame.index[row])}"
    if not has_least_squares(fit):
        return _residual(fit, row, name)
    lessons = _fitted(fit, row, name) | _residual(fit, row, name)
    weights = fit.frame.weights_or_ones
    if weights[row] == 0 or fit.rank == 0:
        return lessons
    at = int(np.count_nonzero(weights[:row]))
    return (
        lessons
        | _leverage(fit, row, at, name)
        | _studentised(fit, row, at, name)
        | _cooks_distance(fit, at, name)
    )


def most_extreme_row(fit: Fit, statistic: str = "Cook's distance") -> int:
    """The row that best shows a statistic: by default, the one that moves the fit most."""
    weighted = np.flatnonzero(fit.frame.weights_or_ones)
    if not has_least_squares(fit) or fit.rank == 0:
        return int(weighted[0])
    influence = fit.influence
    measures = {"leverage": influence.leverage, "studentised residual": influence.studentised}
    sizes = np.abs(measures.get(statistic, influence.cooks_distance))
    return int(weighted[np.nan_to_num(sizes).argmax()])


def _fitted(fit: LinearModel, row: int, name: str) -> Lessons:
    frame = fit.frame
    x, b = frame.matrix[row], np.nan_to_num(fit.solution.coefficients)
    eta = float(fit.linear_predictor(frame)[row])
    used = np.flatnonzero(x * b)
    shown = used[:_MOST_PRODUCTS]
    pieces: list[Arithmetic] = [
        Number(b[j]) if fit.design.assign[j] < 0 else Number(b[j]) * x[j] for j in shown
    ]
    others = {
        "the other columns": len(used) > len(shown),
        "the curves": fit.has_curves,
        "the offset": frame.offset is not None,
    }
    rest = " and ".join(part for part, is_there in others.items() if is_there)
    if rest or not pieces:
        pieces.append(Number(eta - float(x[shown] @ b[shown])))
    link = fit.family.link.name if has_family(fit) else "identity"
    symbol = "ŷ" if link == "identity" else "η"
    formula, lines = f"{symbol} = Σ b x", [line(symbol, total(pieces), eta)]
    inverses = {
        "logit": ("1 / (1 + exp(−η))", ONE / (ONE + exp(-eta))),
        "log": ("exp(η)", exp(eta)),
    }
    if link in inverses:
        formula += f"\nŷ = {inverses[link][0]}"
        lines.append(line("ŷ", inverses[link][1], fit.predict_mean(frame)[row]))
    return lesson(
        "fitted value",
        f"Fitted value of {name}",
        formula,
        lines,
        "Each coefficient times the row's value of its column, leaving out zeros, adds up to ",
        predictor_scale(fit),
        " for rows like this one.",
        f" The last number is the part from {rest}." if rest else "",
    )


def _residual(fit: Fit, row: int, name: str) -> Lessons:
    frame, response = fit.frame, Name(fit.design.response)
    y = fit.observed(frame)[row]
    if fit.classes is None:
        predicted = fit.predict_mean(frame)[row]
        meaning = Prose("The value of ", response, " in this row, less the model's prediction.")
    else:
        code = 1 if len(fit.classes) == 2 else int(y)
        y, predicted = float(y == code), fit.predict_probabilities(frame)[row, code]
        event = Name(f"{response} = {level_label(fit.classes[code])}")
        meaning = Prose(
            "Here y is 1 if ", event, " and 0 if not, and ŷ is the model's probability."
        )
    lines = [line("e", Number(y) - predicted, y - predicted)]
    return lesson("residual", f"Residual of {name}", "e = y − ŷ", lines, meaning)


def _leverage(fit: LinearModel, row: int, at: int, name: str) -> Lessons:
    influence, frame = fit.influence, fit.frame
    h, n = float(influence.leverage[at]), len(influence.index)
    is_weighted = fit.working_weights is not None
    if fit.has_curves:
        formula, first = "h = how far ŷ moves when the row's own y moves by 1", None
    elif not is_weighted and fit.rank == 2 and fit.design.terms.intercept:
        x = frame.matrix[:, fit.solution.kept[1]]
        distance = squared(Number(x[row]) - x.mean()) / (n * x.var())
        formula, first = "h = 1 / n + (x − x̄)² / Σ (x − x̄)²", line("h", ONE / n + distance, h)
    else:
        variance = fit.dispersion * fit.solution.row_variances(frame.matrix[[row]])[0]
        share = squared(np.sqrt(variance))
        if is_weighted:
            share = Number(influence.root_weights[at] ** 2) * share
        if has_family(fit):
            formula, share = "h = w SE(η)² / dispersion", share / fit.dispersion
        else:
            formula = f"h = {'w ' * is_weighted}SE(ŷ)² / RSE²"
            share /= squared(np.sqrt(fit.dispersion))
        first = line("h", share, h)
    relative = line("h / average", Number(h) / (Number(fit.rank) / n), h * n / fit.rank)
    return lesson(
        "leverage",
        f"Leverage of {name}",
        f"{formula}\naverage = p / n",
        [first, relative],
        "How much this row's own response decides its fitted value, from 0 to 1. It is high "
        "where the predictors are unusual",
        " or the weight w is large" if is_weighted else "",
        ". High leverage gives a row the power to move the fit; it need not have used it.",
    )


def _studentised(fit: LinearModel, row: int, at: int, name: str) -> Lessons:
    influence = fit.influence
    h, t = influence.leverage[at], float(influence.studentised[at])
    if not np.isfinite(t):
        return {}
    e, without, remainder = influence.residuals[at], influence.deleted_sigma[at], ONE - h
    rest = Number(fit.deviance()) - squared(e) / remainder
    sigma = line("s", root(rest / (Number(fit.df_residual) - 1)), without)
    if has_family(fit):
        pull = Number(h) * squared(fit.family_residuals.pearson[row]) / remainder
        arithmetic = Number(-1) * root(squared(e) + pull) if t < 0 else root(squared(e) + pull)
        formula = "t = ±√(d² + h e² / (1 − h))"
        symbols = "Here d is its deviance residual and e its Pearson residual. "
        if fit.family.estimates_dispersion or isinstance(fit.family, NegativeBinomial):
            formula = f"s = √((D − d² / (1 − h)) / (n − p − 1))\n{formula} / s"
            lines = [sigma, line("t", arithmetic / without, t)]
        else:
            lines = [line("t", arithmetic, t)]
    else:
        formula = "s = √((RSS − e² / (1 − h)) / (n − p − 1))\nt = e / (s √(1 − h))"
        lines = [sigma, line("t", Number(e) / (Number(without) * root(remainder)), t)]
        residual = "y − ŷ" if fit.frame.weights is None else "√w (y − ŷ)"
        symbols = f"Here e is {residual}, h the leverage, and s the RSE without this row. "
    scale = "on roughly a normal scale" if has_family(fit) else "in standard errors"
    benchmark = (
        "With two classes that is very rough, so use it only to rank the rows."
        if fit.classes is not None
        else "Beyond ±3 is unusual, but among many rows a few will be so by chance."
    )
    return lesson(
        "studentised residual",
        f"Studentised residual of {name}",
        formula,
        lines,
        "How far this row's ",
        Name(fit.design.response),
        f" lies {'below' if t < 0 else 'above'} what a fit to the other rows predicts, {scale}. "
        f"{symbols}{benchmark}",
    )


def _cooks_distance(fit: LinearModel, at: int, name: str) -> Lessons:
    influence = fit.influence
    h, r = influence.leverage[at], influence.cooks_residuals.values[at]
    e = r * np.sqrt(fit.dispersion * (1 - h))
    is_glm = has_family(fit)
    variance = Number(fit.dispersion) if is_glm else squared(np.sqrt(fit.dispersion))
    arithmetic = squared(e) * h / (Number(fit.rank) * variance * squared(ONE - h))
    return lesson(
        "Cook's distance",
        f"Cook's distance of {name}",
        f"D = e² h / (p × {'dispersion' if is_glm else 'RSE²'} × (1 − h)²)",
        [line("D", arithmetic, influence.cooks_distance[at])],
        "How far all the fitted values would move if this row were left out. It is large only "
        "when the row has both a residual and leverage; near 1, the row alone shifts the fit.",
        " Here e is the Pearson residual." if fit.working_weights is not None else "",
    )
