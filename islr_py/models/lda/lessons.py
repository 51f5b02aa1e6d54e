"""Lessons on a linear discriminant analysis."""

import numpy as np

from islr_py.assess.teaching.arithmetic import Lessons, Number, function, lesson, line
from islr_py.models.lda.fit import LdaFit
from islr_py.models.shared.classifier_charts import prior_lesson


def discriminant_lessons(fit: LdaFit) -> Lessons:
    """The priors; and for two classes and one column, the boundary between them."""
    if fit.means.shape != (2, 1) or not fit.shares.all():
        return prior_lesson(fit)
    (first, second), (a, b) = fit.means.to_numpy()[:, 0], fit.shares
    variance, label = fit.scaling.to_numpy().item() ** -2, fit.response.class_labels
    shift = Number(variance) * function("log({})", np.log, Number(a) / b) / (Number(second) - first)
    x = (first + second) / 2 + variance * np.log(a / b) / (second - first)
    lines = [line("x", (Number(first) + second) / 2 + shift, x)]
    formula = "x = (μ̂₁ + μ̂₂) / 2 + σ̂² × log(π̂₁ / π̂₂) / (μ̂₂ − μ̂₁)"
    words = {"column": fit.means.columns[0], "above": label[int(second > first)], "x": x}
    return prior_lesson(fit) | lesson("boundary", "lda_boundary", formula, lines, **words)
