"""The lesson on the penalty."""

import numpy as np

from islr_py.assess.teaching.arithmetic import (
    ONE,
    Arithmetic,
    Lessons,
    Number,
    lesson,
    line,
)
from islr_py.models.glmnet.fit import PathFit
from islr_py.numerics.elastic_net import Solver


def penalty_lesson(fit: PathFit) -> Lessons:
    solver = Solver(fit.penalty.problem(fit.frame, "glmnet")[0])
    slopes = fit.path.coefficients[1:, fit.position][solver.used] * solver.spreads
    sizes = float(solver.lasso[solver.first :] @ np.abs(slopes)) * solver.y_scale
    squares = float(solver.ridge[solver.first :] @ slopes**2) * solver.y_scale
    alpha, lambda_, scale = fit.penalty.alpha, fit.lambda_used, solver.y_scale
    divisor, by = ("(2 s)", Number(2) * scale) if solver.is_gaussian else ("2", Number(2))
    arithmetic: Arithmetic
    if alpha == 1:
        formula, arithmetic = "Σ |b|", Number(sizes)
    elif alpha == 0:
        formula, arithmetic = f"Σ b² / {divisor}", Number(squares) / by
    else:
        formula = f"(α Σ |b| + (1 − α) Σ b² / {divisor})"
        arithmetic = Number(alpha) * sizes + (ONE - alpha) * squares / by
    value = lambda_ * (alpha * sizes + (1 - alpha) * squares / (2 * scale))
    return lesson(
        "penalty",
        "Penalty",
        f"penalty = λ × {formula}",
        [line("penalty", Number(lambda_) * arithmetic, value)],
        "The fit minimises half the mean deviance plus this charge on its slopes b",
        ", each multiplied by its column's standard deviation" if fit.penalty.standardize else "",
        ". " if fit.penalty.penalty_factor is None else ". The sums carry your penalty factors. ",
        "As in glmnet, s is the response's spread. " if solver.is_gaussian and alpha < 1 else "",
        "A larger λ shrinks the slopes, trading variance for bias",
        ", and sets some to exactly zero." if alpha else ".",
    )
