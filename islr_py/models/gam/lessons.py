"""The lesson on each curve's degrees of freedom."""

from islr_py.assess.teaching.arithmetic import (
    Lessons,
    Number,
    lesson,
    line,
)
from islr_py.models.gam.fit import GamFit

_MOST_LINES = 6


def curves_lesson(fit: GamFit) -> Lessons:
    return lesson(
        "flexibility",
        "Degrees of freedom of the curves",
        "df = straight-line columns + nonparametric df",
        [
            line(f"df of {label}", Number(len(fit.design.term_columns[str(label)])) + extra, df)
            for (label, extra), df in zip(fit.nl_df.items(), fit.df, strict=True)
        ][:_MOST_LINES],
        "Each smooth term is as flexible as this many coefficients. At 1 it is a straight line; "
        "more lets it bend, with less bias and more variance.",
    )
