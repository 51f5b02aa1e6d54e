"""The lesson on flexibility."""

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.models.knn.fit import KnnFit


def neighbourhoods_lesson(fit: KnnFit) -> Lessons:
    n = fit.nobs()
    lines = [line("effective parameters", Number(n) / fit.k, n / fit.k)]
    return lesson("flexibility", "knn_flexibility", "effective parameters = n / k", lines, k=fit.k)
