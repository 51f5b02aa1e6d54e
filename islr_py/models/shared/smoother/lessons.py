"""The lesson on effective degrees of freedom."""

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.models.shared.smoother.fit import SmootherFit


def trace_lesson(fit: SmootherFit) -> Lessons:
    n = fit.nobs()
    lines = [line("df", Number(n) * (fit.df / n), fit.df)]
    return lesson(
        "flexibility", "smoother_flexibility", "df = Σ h = n × average h", lines, df=fit.df
    )
