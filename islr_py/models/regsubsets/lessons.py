"""The lesson on adjusted R²."""

from islr_py.assess.teaching.arithmetic import (
    ONE,
    Lessons,
    Number,
    lesson,
    line,
)
from islr_py.models.regsubsets.fit import SubsetFit


def subset_lesson(fit: SubsetFit) -> Lessons:
    chosen, n = fit.criteria.iloc[fit.id - 1], Number(fit.nobs())
    size, first = int(fit.sizes[fit.id - 1]), int(fit.search.intercept)
    lost = (ONE - chosen["rsq"]) * (n - first) / (n - size - first)
    return lesson(
        "adjusted R2",
        "Adjusted R² of the chosen subset",
        "adjusted R² = 1 − (1 − R²) (n − i) / (n − d − i)",
        [line("adjusted R²", ONE - lost, chosen["adjr2"])],
        "R² always favours the largest subset, so this charges for each of the d columns; i is 1 "
        "if there is an intercept. It does not charge for the search, so it flatters the winner.",
    )
