"""The lesson on the penalty."""

import numpy as np

from islr_py.assess.teaching.arithmetic import ONE, Arithmetic, Lessons, Number, lesson, line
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
    lines = [line("penalty", Number(lambda_) * arithmetic, value)]
    words = {"alpha": alpha, "is_standardised": fit.penalty.standardize}
    words |= {
        "is_gaussian": solver.is_gaussian,
        "has_factors": fit.penalty.penalty_factor is not None,
    }
    return lesson("penalty", "penalty", f"penalty = λ × {formula}", lines, **words)
