"""The lesson on adjusted R²."""

from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line
from islr_py.models.regsubsets.fit import SubsetFit


def subset_lesson(fit: SubsetFit) -> Lessons:
    chosen, n = fit.criteria.iloc[fit.id - 1], Number(fit.nobs())
    size, first = int(fit.sizes[fit.id - 1]), int(fit.search.intercept)
    lost = (ONE - chosen["rsq"]) * (n - first) / (n - size - first)
    formula = "adjusted R² = 1 − (1 − R²) (n − i) / (n − d − i)"
    lines = [line("adjusted R²", ONE - lost, chosen["adjr2"])]
    return lesson("adjusted R2", "subset_r_squared", formula, lines)
