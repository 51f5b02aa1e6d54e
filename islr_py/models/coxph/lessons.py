"""Lessons on a Cox model: what a coefficient means, the three tests, and concordance."""

from islr_py.assess.teaching import arithmetic as sums
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line
from islr_py.formula.survival import EVERY_ROW
from islr_py.interface import CoefficientMeaning, Ratio
from islr_py.models.coxph.fit import CoxFit
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.results.readable import readable
from islr_py.results.wording import say


def coefficient_meaning(fit: CoxFit, position: int) -> CoefficientMeaning:
    """A coefficient adds to the log hazard, so its exponential multiplies the hazard."""
    event = None if fit.response.event == EVERY_ROW else fit.response.event
    is_regular = not (fit.stopped_short or fit.unbounded.any())
    ratio = Ratio("hazard", say("findings.subject.hazard", event=event))
    return CoefficientMeaning(say("coxph.log_hazard", event=event), ratio, is_regular=is_regular)


def cox_lessons(fit: CoxFit) -> Lessons:
    """The tests that every coefficient is 0, and the count of pairs behind the concordance."""
    if not fit.rank:
        return {}
    own, tests, lessons = fit.solution, fit.global_tests(), Lessons()
    gain = Number(2) * (Number(own.log_lik) - own.null_log_lik)
    for row, key, formula in (
        ("log", "likelihood ratio test", "χ² = 2 × (log L at β̂ − log L at 0)"),
        ("wald", "Wald test", "χ² = β̂' V⁻¹ β̂, where V is vcov(fit)"),
        ("sc", "score test", "χ² = U' I⁻¹ U, where U is the slope of log L at 0, and I its bend"),
    ):
        statistic, _, p = tests.loc[[row]].to_numpy()[0]
        worked = line("χ²", gain, statistic) if row == "log" else f"χ² = {readable(statistic, 4)}"
        template = f"P(χ² on {fit.rank} df > {{}})"
        tail = sums.function(template, lambda x: chi_squared_upper(x, fit.rank), statistic)
        words = {"test": row, "is_robust": fit.has_robust_errors}
        lessons |= lesson(key, "cox_test", formula, [worked, sums.p_line(tail, p)], **words)
    found = fit.concordance()
    agree, disagree, tied = map(Number, found.pairs.reshape(-1, 5).sum(axis=0)[:3])
    lines = [line("C", (agree + tied / 2) / (agree + disagree + tied), found.concordance)]
    formula = "C = (concordant + tied / 2) / (concordant + discordant + tied)"
    return lessons | lesson(
        "concordance", "concordance", formula, lines, has_strata=bool(fit.strata)
    )
