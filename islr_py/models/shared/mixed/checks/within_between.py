"""Groups' effects that go with a predictor, whose slope is then a blend of two (Mundlak, 1978)."""

from collections.abc import Iterator

import numpy as np

from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import (
    PROBLEM_P,
    Doubt,
    Finding,
    RemedyKind,
    Sizes,
    not_assessed,
    predictors_in,
)
from islr_py.errors import IslrError
from islr_py.models.shared.mixed.checks.linearised import Linearised
from islr_py.models.shared.mixed.checks.mean_form import STRICTER
from islr_py.models.shared.mixed.fit import group_means
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.results.wording import say

# How far the slope moves, in its standard errors.
_SHIFTS = Sizes(1, 2)
_SCREEN, _NEW_DIRECTION = 0.05, 1e-8


def within_between(linear: Linearised) -> tuple[Finding, None]:
    """The test of the group's mean of a predictor, as one more term."""
    fit = linear.fit
    if not (tests := list(_score_tests(linear))):
        return not_assessed(say("mixed.within_between.none")), None
    p, label, column, group = min(tests)
    remedy = remedies.called("fit.with_group_mean", *map(remedies.literal, (column, group)))
    ok, facts = Finding("ok", say("mixed.within_between.ok")), {"name": column, "group": group}
    if p > (_SCREEN if fit.is_quick else PROBLEM_P / STRICTER / len(tests)):
        return ok, None
    if not fit.is_quick:
        text = say("mixed.within_between.finding", before=None, **facts)
        return Finding("caution", text, remedy), None
    try:
        larger = fit.with_group_mean(column, group).tidy(effects="fixed").set_index("term")
    except IslrError:
        return ok, None
    (added,), j = larger.index.difference([*fit.design.columns]), fit.design.columns.index(column)
    before, within = fit.fixed[j], larger.estimate[column]
    shift = abs(within - before) / fit.estimates.standard_errors[j]
    if (verdict := _SHIFTS.grade(STRICTER * len(tests) * larger["p.value"][added], shift)) == "ok":
        return ok, None
    slopes = {"before": before, "within": within, "between": within + larger.estimate[added]}
    text = say("mixed.within_between.finding", **slopes, **facts)
    doubts: dict[str, Doubt] = dict.fromkeys(predictors_in(fit, [label]), "groups")
    return Finding(verdict, text, remedy, kind=RemedyKind.TERMS, doubts=doubts), None


def _score_tests(linear: Linearised) -> Iterator[tuple[float, str, str, str]]:
    """For each main effect of one column, whose groups' means are new to the model."""
    fit, design, weights = linear.fit, linear.fit.design, linear.weights
    mains = [label for label, *others in design.terms.terms if not others]
    for group in fit.n_groups:
        for label in mains:
            j, *more = design.term_columns[label]
            if more or np.isnan(fit.fixed[j]):
                continue
            means = group_means(fit, design.columns[j], group)
            means -= means.mean()
            information = linear.residuals_of(means[None])[0] * weights @ means
            if information > _NEW_DIRECTION * np.var(fit.frame.matrix[:, j]) * weights.sum():
                score = (means * weights @ linear.residuals / fit.residual_sd) ** 2 / information
                yield float(chi_squared_upper(score, 1)), label, design.columns[j], group
