"""Lessons on results that are not formula fits. Each kind registers its own with ``lessons_of``."""

from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np

from islr_py.assess.classification.confusion_matrix import Confusion
from islr_py.assess.classification.roc_curves import Roc, RocOverlay
from islr_py.assess.resampling.bootstrap import Bootstrap
from islr_py.assess.resampling.cross_validation import CrossValidation
from islr_py.assess.teaching.anova_tables import anova_lessons
from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line, root, total
from islr_py.assess.teaching.classical import lessons_on
from islr_py.assess.teaching.error_rates import auc_lesson, class_error_lessons
from islr_py.core.result import Result
from islr_py.inference.classical.result import ClassicalTest
from islr_py.numerics.distributions import t_multiplier
from islr_py.results.tables import AnovaTable

_MOST_FOLDS_SHOWN, _MOST_STATISTICS = 10, 6


@singledispatch
def lessons_of(result: object) -> Lessons:
    """A result's lessons by the name that asks for each: by default, those that it declares."""
    info = result.info if isinstance(result, Result) else None
    return info.lessons(result) if info and info.lessons else {}


lessons_of.register(AnovaTable, anova_lessons)
lessons_of.register(ClassicalTest, lessons_on)
lessons_of.register(Confusion, class_error_lessons)
lessons_of.register(Roc, auc_lesson)


@lessons_of.register
def _curves(overlay: RocOverlay) -> Lessons:
    areas = {name: auc_lesson(curve)["AUC"] for name, curve in overlay.curves}
    return {name: replace(area, name=f"{area.name}: {name}") for name, area in areas.items()}


@lessons_of.register
def _cross_validation(result: CrossValidation) -> Lessons:
    folds = result._errors
    sizes, means = folds.weights[folds.weights > 0], folds.means[folds.weights > 0]
    k, n, mean = len(sizes), sizes.sum(), float(np.average(means, weights=sizes))
    name = "MSEᵢ" if folds.is_root else "errorᵢ"
    if np.ptp(sizes) == 0:
        formula, parts, divisor = f"Σ {name} / k", list(map(Number, means)), k
    else:
        parts = [Number(size) * error for size, error in zip(sizes, means, strict=True)]
        formula, divisor = f"Σ nᵢ {name} / n", n
    average = (total(parts) if k <= _MOST_FOLDS_SHOWN else Number(mean * divisor)) / divisor
    if folds.is_root:
        formula, average = f"√({formula})", root(average)
    k = int(folds.sizes.sum()) if folds.is_by_case else k
    words: dict[str, Any] = {
        "k": k,
        "is_leave_one_out": folds.is_by_case or (folds.sizes <= 1).all(),
    }
    words |= {"is_weighted": (result.held_out.weights != 1).any(), "loss": result.loss}
    lines = [line("CV", average, result.error)]
    lessons = lesson("cross-validation", "cross_validation", f"CV = {formula}", lines, **words)
    spread = Number(result.se * np.sqrt(k))
    lines = [line("SE", spread / root(k), result.se)]
    formula = "SE = the standard deviation of the folds' errors / √k"
    return lessons | lesson("SE", "cv_standard_error", formula, lines)


@lessons_of.register
def _bootstrap(result: Bootstrap) -> Lessons:
    n, z = result.n_cases, t_multiplier(0.95, np.inf)
    drawn = ONE - (ONE - ONE / n) ** n
    lines = [line("share drawn", drawn, 1 - (1 - 1 / n) ** n)]
    formula = "share drawn = 1 − (1 − 1 / n)^n"
    lessons = lesson("bootstrap", "bootstrap", formula, lines, n=n, B=result.R)
    errors, biases, limits = [], [], []
    for name, row in result.summary().head(_MOST_STATISTICS).iterrows():
        size, estimate, bias, se, _ = row
        errors.append(
            line(f"SE of {name}", root(Number(se**2 * (size - 1)) / (Number(size) - 1)), se)
        )
        biases.append(line(f"bias of {name}", Number(estimate + bias) - estimate, bias))
        centre, margin = Number(estimate) - bias, Number(z) * se
        limits.append(line(f"lower for {name}", centre - margin, estimate - bias - z * se))
        limits.append(line(f"upper for {name}", centre + margin, estimate - bias + z * se))
    formula = "SE = √(Σ (α̂* − mean of α̂*)² / (B − 1))"
    lessons |= lesson("SE", "bootstrap_standard_error", formula, errors)
    lessons |= lesson("bias", "bootstrap_bias", "bias = mean of α̂* − α̂", biases)
    return lessons | lesson("interval", "bootstrap_interval", "α̂ − bias ± 1.96 × SE", limits)
