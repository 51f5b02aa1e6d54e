"""The lesson on each curve's degrees of freedom."""

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.models.gam.fit import GamFit

_MOST_LINES = 6


def curves_lesson(fit: GamFit) -> Lessons:
    lines = [
        line(f"df of {label}", Number(len(fit.design.term_columns[str(label)])) + extra, df)
        for (label, extra), df in zip(fit.nl_df.items(), fit.df, strict=True)
    ]
    formula = "df = straight-line columns + nonparametric df"
    return lesson("flexibility", "gam_flexibility", formula, lines[:_MOST_LINES])
