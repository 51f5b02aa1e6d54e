"""Lessons on the support vectors and the margin."""

import numpy as np

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line, root
from islr_py.models.svm.fit import SvmFit


def support_vectors_lesson(fit: SvmFit) -> Lessons:
    formula, classifies = "share = support vectors / rows", bool(fit.classes)
    lines = [line("share", Number(fit.tot_n_sv) / fit.nobs(), fit.tot_n_sv / fit.nobs())]
    return lesson("support vectors", "support_vectors", formula, lines, classifies=classifies)


def margin_lesson(fit: SvmFit) -> Lessons:
    if fit.kernel != "linear" or len(fit.classes or ()) != 2:
        return {}
    squares = float(np.sum(fit.coef().to_numpy()[1:] ** 2))
    formula = "width = 2 / √Σ w², where w are the boundary's coefficients"
    lines = [line("width", Number(2) / root(squares), np.asarray(fit.margin_width()).item())]
    return lesson("margin", "margin", formula, lines, response=fit.design.response)
