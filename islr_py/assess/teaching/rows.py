"""Lessons on one row: its prediction, residual, leverage and influence."""

import numpy as np

from islr_py.assess.teaching import arithmetic as maths
from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line
from islr_py.assess.teaching.coefficient_meaning import meaning_of
from islr_py.assess.teaching.notation import n_coefficients, residual_df
from islr_py.core.fit import Fit
from islr_py.core.response import NominalResponse, NumericResponse
from islr_py.formula.frame import ModelFrame
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.families import NegativeBinomial
from islr_py.results.printing import label_text

_MOST_PRODUCTS = 6


def row_lessons(fit: Fit, row: int) -> Lessons:
    """The lessons for this position among the rows used."""
    name = row_name(fit, row)
    if not has_least_squares(fit):
        return _residual(fit, row, name)
    lessons = _fitted(fit, row, name) | _residual(fit, row, name)
    weights = fit.frame.weights_or_ones
    if weights[row] == 0 or fit.rank == 0:
        return lessons
    at = int(np.count_nonzero(weights[:row]))
    lessons |= prediction_lesson(fit, fit.frame.take(np.array([row])), name, weights[row])
    lessons |= _leverage(fit, row, at, name) | _studentised(fit, row, at, name)
    return lessons | _cooks_distance(fit, at, name)


def row_name(fit: Fit, row: int) -> str:
    """Such as "row 12", by its label."""
    return f"row {label_text(fit.frame.index[row])}"


def most_extreme_row(fit: Fit, statistic: str = "Cook's distance") -> int:
    """The row that best shows a statistic: by default, the one that moves the fit most."""
    weighted = np.flatnonzero(fit.frame.weights_or_ones)
    if not has_least_squares(fit) or fit.rank == 0:
        return int(weighted[0])
    influence = fit.influence
    if statistic == "prediction interval":  # A typical row shows it best.
        return int(weighted[influence.leverage.argsort()[len(weighted) // 2]])
    measures = {"leverage": influence.leverage, "studentised residual": influence.studentised}
    sizes = np.abs(measures.get(statistic, influence.cooks_distance))
    return int(weighted[np.nan_to_num(sizes).argmax()])


def _fitted(fit: LinearModel, row: int, name: str) -> Lessons:
    frame = fit.frame
    x, b = frame.take(np.array([row])).matrix[0], np.nan_to_num(fit.solution.coefficients)
    eta = float(fit.linear_predictor(frame)[row])
    used = np.flatnonzero(x * b)
    shown = used[:_MOST_PRODUCTS]
    pieces: list[maths.Arithmetic] = [
        Number(b[j]) if fit.design.assign[j] < 0 else Number(b[j]) * x[j] for j in shown
    ]
    rest = {
        "has_more_columns": len(used) > len(shown),
        "has_curves": fit.has_curves,
        "has_offset": frame.offset is not None,
    }
    if any(rest.values()) or not pieces:
        pieces.append(Number(eta - float(x[shown] @ b[shown])))
    link = fit.family.link.name if has_family(fit) else "identity"
    symbol = "ŷ" if link == "identity" else "η"
    formula, lines = f"{symbol} = Σ β̂ x", [line(symbol, maths.total(pieces), eta)]
    inverses = {
        "logit": ("1 / (1 + exp(−η))", ONE / (ONE + maths.exp(-eta))),
        "log": ("exp(η)", maths.exp(eta)),
    }
    if link in inverses:
        formula += f"\nŷ = {inverses[link][0]}"
        lines.append(line("ŷ", inverses[link][1], fit.predict_mean(frame)[row]))
    scale = meaning_of(fit, 0).scale
    return lesson("fitted value", "fitted_value", formula, lines, row=name, scale=scale, **rest)


def prediction_lesson(fit: LinearModel, rows: ModelFrame, name: str, weight: float = 1) -> Lessons:
    """The 95% intervals for the mean and for a new response, at the first of these rows."""
    if has_family(fit) or not fit.dispersion > 0:
        return {}
    centre, t = float(fit.linear_predictor(rows)[0]), t_multiplier(0.95, fit.df_residual)
    se, rse = np.sqrt(fit.dispersion * fit.solution.row_variances(rows.regressors)[0]), fit.sigma()
    is_weighted = fit.frame.weights is not None
    noise = maths.squared(rse) / weight if is_weighted else maths.squared(rse)
    narrow, wide = t * se, t * np.sqrt(se**2 + rse**2 / weight)
    lines = [
        line("margin for the mean", Number(t) * se, narrow),
        line("margin for a new row", Number(t) * maths.root(maths.squared(se) + noise), wide),
        line("lower", Number(centre) - wide, centre - wide),
        line("upper", Number(centre) + wide, centre + wide),
    ]
    formula = "for the mean: ŷ ± t* × SE(ŷ)\n"
    formula += f"for a new row: ŷ ± t* × √(SE(ŷ)² + RSE²{' / w' * is_weighted})"
    words = {"row": name, "response": fit.design.response, "is_weighted": is_weighted}
    limits = {"lower": centre - narrow, "upper": centre + narrow}
    lines = lines if np.isfinite(centre) else []
    return lesson("prediction interval", "prediction_interval", formula, lines, **words, **limits)


def _residual(fit: Fit, row: int, name: str) -> Lessons:
    response, topic = fit.response, "residual"
    if not isinstance(response, NumericResponse | NominalResponse):
        return {}
    y, expected = response.observed(fit.frame)[row], response.expected(fit, fit.frame)[row]
    predicted, words = expected[0], {"row": name, "response": response.label}
    if labels := response.class_labels:
        code, predicted = (1, predicted) if len(expected) == 1 else (y, expected[y])
        topic, words["level"], y = "class_residual", labels[code], float(y == code)
    lines = [line("e", Number(y) - predicted, y - predicted)]
    return lesson("residual", topic, "e = y − ŷ", lines, **words)


def _leverage(fit: LinearModel, row: int, at: int, name: str) -> Lessons:
    influence, frame = fit.influence, fit.frame
    h, n = float(influence.leverage[at]), len(influence.index)
    is_weighted = fit.working_weights is not None
    if fit.has_curves:
        formula, first = "h = how far ŷ moves when the row's own y moves by 1", None
    elif not is_weighted and fit.rank == 2 and fit.design.terms.intercept:
        x = frame.matrix[:, fit.solution.kept[1]]
        distance = maths.squared(Number(x[row]) - x.mean()) / (n * x.var())
        formula, first = "h = 1 / n + (x − x̄)² / Σ (x − x̄)²", line("h", ONE / n + distance, h)
    else:
        variance = fit.dispersion * fit.solution.row_variances(frame.regressors[[row]])[0]
        share = maths.squared(np.sqrt(variance))
        if is_weighted:
            share = Number(influence.root_weights[at] ** 2) * share
        if has_family(fit):
            formula, share = "h = w SE(η)² / dispersion", share / fit.dispersion
        else:
            formula = f"h = {'w ' * is_weighted}SE(ŷ)² / RSE²"
            share /= maths.squared(np.sqrt(fit.dispersion))
        first = line("h", share, h)
    size_text, size = n_coefficients(fit)
    relative = line("h / average", Number(h) / (size / n), h * n / fit.rank)
    formula, lines = f"{formula}\naverage = {size_text} / n", [first, relative]
    return lesson("leverage", "leverage", formula, lines, row=name, is_weighted=is_weighted)


def _studentised(fit: LinearModel, row: int, at: int, name: str) -> Lessons:
    influence = fit.influence
    h, t = influence.leverage[at], float(influence.studentised[at])
    if not np.isfinite(t):
        return {}
    e, without, remainder = influence.residuals[at], influence.deleted_sigma[at], ONE - h
    rest = Number(fit.deviance()) - maths.squared(e) / remainder
    df_text, df = residual_df(fit, left_out=1)
    sigma = line("s", maths.root(rest / df), without)
    if has_family(fit):
        pull = Number(h) * maths.squared(fit.family_residuals.pearson[row]) / remainder
        arithmetic = (
            Number(-1) * maths.root(maths.squared(e) + pull)
            if t < 0
            else maths.root(maths.squared(e) + pull)
        )
        formula = "t = ±√(d² + h e² / (1 − h))"
        if fit.family.estimates_dispersion or isinstance(fit.family, NegativeBinomial):
            formula = f"s = √((deviance − d² / (1 − h)) / {df_text})\n{formula} / s"
            lines = [sigma, line("t", arithmetic / without, t)]
        else:
            lines = [line("t", arithmetic, t)]
    else:
        formula = f"s = √((RSS − e² / (1 − h)) / {df_text})\nt = e / (s √(1 − h))"
        lines = [sigma, line("t", Number(e) / (Number(without) * maths.root(remainder)), t)]
    kind = {"has_family": has_family(fit), "is_binary": fit.response.kind == "binary"}
    words = {"row": name, "response": fit.design.response, "t": t, **kind}
    words["is_weighted"] = fit.frame.weights is not None
    return lesson("studentised residual", "studentised_residual", formula, lines, **words)


def _cooks_distance(fit: LinearModel, at: int, name: str) -> Lessons:
    influence = fit.influence
    h, r = influence.leverage[at], influence.cooks_residuals.values[at]
    e = r * np.sqrt(fit.dispersion * (1 - h))
    is_glm = has_family(fit)
    variance = Number(fit.dispersion) if is_glm else maths.squared(np.sqrt(fit.dispersion))
    size_text, size = n_coefficients(fit)
    arithmetic = maths.squared(e) * h / (size * variance * maths.squared(ONE - h))
    formula = f"D = e² h / ({size_text} × {'dispersion' if is_glm else 'RSE²'} × (1 − h)²)"
    lines = [line("D", arithmetic, influence.cooks_distance[at])]
    words = {"row": name, "is_weighted": fit.working_weights is not None}
    return lesson("Cook's distance", "cooks_distance", formula, lines, **words)
