"""Lessons on the support vectors and the margin."""

import numpy as np

from islr_py.assess.teaching.arithmetic import (
    Lessons,
    Number,
    lesson,
    line,
    root,
)
from islr_py.models.svm.fit import SvmFit
from islr_py.results.document import Name


def support_vectors_lesson(fit: SvmFit) -> Lessons:
    n, place = fit.nobs(), "on or outside the tube"
    if fit.classes is not None:
        place = "on the margin or on its wrong side"
    return lesson(
        "support vectors",
        "Support vectors",
        "share = support vectors / rows",
        [line("share", Number(fit.tot_n_sv) / n, fit.tot_n_sv / n)],
        f"Only the rows {place} hold the fitted function in place: the others could move a "
        "little without changing it. A smaller cost usually makes more of them.",
    )


def margin_lesson(fit: SvmFit) -> Lessons:
    if fit.kernel != "linear" or len(fit.classes or ()) != 2:
        return {}
    squares = float(np.sum(fit.coef().to_numpy()[1:] ** 2))
    return lesson(
        "margin",
        "Width of the margin",
        "width = 2 / √Σ w², where w are the boundary's coefficients",
        [line("width", Number(2) / root(squares), np.asarray(fit.margin_width()).item())],
        "The width of the band about the boundary between the classes of ",
        Name(fit.design.response),
        ", in the columns as the fit scaled them. The fit trades a wide band against the cost "
        "of the rows that violate it.",
    )
