"""The lesson on flexibility."""

from islr_py.assess.teaching.arithmetic import (
    Lessons,
    Number,
    lesson,
    line,
)
from islr_py.models.knn.fit import KnnFit


def neighbourhoods_lesson(fit: KnnFit) -> Lessons:
    n = fit.nobs()
    return lesson(
        "flexibility",
        "Flexibility",
        "effective parameters = n / k",
        [line("effective parameters", Number(n) / fit.k, n / fit.k)],
        f"Each prediction comes from the {fit.k:,} nearest rows, so the fit is about as flexible "
        "as one with a separate value for this many neighbourhoods. A smaller k has less bias "
        "and more variance.",
    )
