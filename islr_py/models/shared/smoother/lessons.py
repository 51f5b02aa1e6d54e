"""The lesson on effective degrees of freedom."""

from islr_py.assess.teaching.arithmetic import (
    Lessons,
    Number,
    lesson,
    line,
)
from islr_py.models.shared.smoother.fit import SmootherFit
from islr_py.results.readable import readable


def trace_lesson(fit: SmootherFit) -> Lessons:
    n = fit.nobs()
    return lesson(
        "flexibility",
        "Effective degrees of freedom",
        "df = Σ h = n × average h",
        [line("df", Number(n) * (fit.df / n), fit.df)],
        "A row's leverage h is the weight of its own response in its fitted value. In a linear "
        "model these add up to the number of coefficients, so this curve is as flexible as a "
        f"model with about {readable(fit.df)}.",
    )
