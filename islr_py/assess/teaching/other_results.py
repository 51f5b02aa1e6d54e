"""Lessons on results that are not formula fits. Each kind registers its own with ``lessons_of``."""

from dataclasses import replace
from functools import singledispatch

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.classification.confusion_matrix import Confusion
from islr_py.assess.classification.roc_curves import Roc, RocOverlay
from islr_py.assess.resampling.adjusted_cv import AdjustedCrossValidation
from islr_py.assess.resampling.bootstrap import Bootstrap
from islr_py.assess.resampling.cross_validation import CrossValidation
from islr_py.assess.resampling.fold_errors import FoldErrors
from islr_py.assess.resampling.tuning import Tuning
from islr_py.assess.teaching.anova_tables import anova_lessons
from islr_py.assess.teaching.arithmetic import (
    ONE,
    Arithmetic,
    Lessons,
    Number,
    lesson,
    line,
    root,
    total,
)
from islr_py.assess.teaching.classical.lessons import lessons_on, tukey_lessons
from islr_py.assess.teaching.error_rates import auc_lesson, class_error_lessons
from islr_py.assess.teaching.multiple_testing import multiple_testing_lessons
from islr_py.assess.teaching.power import power_lessons
from islr_py.core.result import Result
from islr_py.inference.classical.result import ClassicalTest
from islr_py.inference.effects.tukey_hsd import TukeyHSD
from islr_py.inference.multiple_testing.column_tests import MultipleTests
from islr_py.inference.power import Power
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
lessons_of.register(TukeyHSD, tukey_lessons)
lessons_of.register(MultipleTests, multiple_testing_lessons)
lessons_of.register(Power, power_lessons)
lessons_of.register(Confusion, class_error_lessons)
lessons_of.register(Roc, auc_lesson)


@lessons_of.register
def _curves(overlay: RocOverlay) -> Lessons:
    areas = {name: auc_lesson(curve)["AUC"] for name, curve in overlay.curves}
    return {name: replace(area, name=f"{area.name}: {name}") for name, area in areas.items()}


@lessons_of.register
def _cross_validation(result: CrossValidation) -> Lessons:
    return _fold_lessons(result._errors, result.loss)


@lessons_of.register
def _adjusted_cross_validation(result: AdjustedCrossValidation) -> Lessons:
    (raw, adjusted), sizes, full = result._delta, result._fold_sizes, result._apparent
    formula, average = _average("costᵢ", sizes, result._fold_costs)
    lines = [line("CV", average, raw)]
    lessons = lesson("cross-validation", "cv_glm", f"CV = {formula}", lines, k=len(sizes))
    formula = "adjusted = CV − (the folds' fits' average cost − the full fit's cost)"
    lines = [line("adjusted", Number(raw) - (Number(raw + full - adjusted) - full), adjusted)]
    return lessons | lesson("adjusted", "cv_adjustment", formula, lines)


@lessons_of.register
def _tuning(result: Tuning) -> Lessons:
    scores, search = result.scores, result.procedure
    folds = scores.folds[scores.choice("min")]
    assert folds is not None
    lessons = _fold_lessons(folds, search.loss.name) if folds.se >= 0 else {}
    if not search.grid.ranges:
        return lessons
    worst = scores.sign * float(np.nanmax(scores.sign * scores.errors))
    best = ", ".join(f"{name} = {value}" for name, value in result._parameters("min").items())
    error, name = Number(folds.error), search.loss.name
    if search.loss.higher_is_better:
        gain, limit = error - worst, error - folds.se
        formulas = f"the highest {name} − the worst candidate's", f"highest {name} − its SE"
    else:
        gain, limit = Number(worst) - folds.error, error + folds.se
        formulas = "the worst candidate's error − the least error", "least error + its SE"
    lines = [
        line("gain", gain, abs(worst - folds.error)),
        line("limit", limit, folds.error + folds.sign * folds.se),
    ]
    formula = f"gain = {formulas[0]}" + f"\nlimit = {formulas[1]}" * bool(lessons)
    words = {"names": list(search.grid.ranges), "n": len(scores.folds), "has_limit": bool(lessons)}
    return lesson("choice", "tuning", formula, lines, best=best, **words) | lessons


def _fold_lessons(folds: FoldErrors, loss: str) -> Lessons:
    sizes, means = folds.weights[folds.weights > 0], folds.means[folds.weights > 0]
    higher = folds.sign < 0
    name = loss if higher else "MSE" if folds.is_root else "error"
    formula, average = _average(f"{name}ᵢ", sizes, means)
    if folds.is_root:
        formula, average = f"√({formula})", root(average)
    k, lines = len(sizes), [line("CV", average, folds.error)]
    words = {"k": k, "is_leave_one_out": (folds.sizes <= 1).all(), "loss": loss, "higher": higher}
    words |= {"is_uneven": np.ptp(sizes) > 0, "is_weighted": (folds.weights != folds.sizes).any()}
    lessons = lesson("cross-validation", "cross_validation", f"CV = {formula}", lines, **words)
    each = k / folds.repeats
    lines = [line("SE", Number(folds.se * np.sqrt(each)) / root(each), folds.se)]
    formula = f"SE = the standard deviation of the folds' {'values' if higher else 'errors'} / √k"
    return lessons | lesson("SE", "cv_standard_error", formula, lines, is_repeated=each < k)


def _average(name: str, sizes: Floats, means: Floats) -> tuple[str, Arithmetic]:
    """The mean over folds, weighted by their sizes: its formula and its arithmetic."""
    k, mean = len(sizes), float(np.average(means, weights=sizes))
    parts: list[Arithmetic] = [Number(error) for error in means[:_MOST_FOLDS_SHOWN]]
    formula, divisor = f"Σ {name} / k", float(k)
    if np.ptp(sizes):
        parts = [Number(size) * error for size, error in zip(sizes, parts, strict=False)]
        formula, divisor = f"Σ nᵢ {name} / n", sizes.sum()
    return formula, (total(parts) if k <= _MOST_FOLDS_SHOWN else Number(mean * divisor)) / divisor


@lessons_of.register
def _bootstrap(result: Bootstrap) -> Lessons:
    n, z = result.n_cases, t_multiplier(0.95, np.inf)
    drawn = ONE - (ONE - ONE / n) ** n
    lines = [line("share drawn", drawn, 1 - (1 - 1 / n) ** n)]
    formula = "share drawn = 1 − (1 − 1 / n)^n"
    words = {"unit": result.unit, "has_strata": bool(result._sampling.strata)}
    lessons = lesson("bootstrap", "bootstrap", formula, lines, n=n, B=result.R, **words)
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
    lessons |= lesson("SE", "bootstrap_standard_error", formula, errors, unit=result.unit)
    lessons |= lesson("bias", "bootstrap_bias", "bias = mean of α̂* − α̂", biases)
    return lessons | lesson("interval", "bootstrap_interval", "α̂ − bias ± 1.96 × SE", limits)
