"""What a coefficient means: a change in the log odds of its class against the first."""

from islr_py.assess.teaching.coefficient_meaning import CoefficientMeaning, Ratio
from islr_py.models.multinom.fit import MultinomFit
from islr_py.results.wording import say


def coefficient_meaning(fit: MultinomFit, position: int) -> CoefficientMeaning:
    baseline, *others = fit.response.class_labels
    level = others[position // fit.design.width]
    scale = say("lessons.scale.log_odds_against", level=level, baseline=baseline)
    odds = say("lessons.scale.odds_against", level=level, baseline=baseline)
    return CoefficientMeaning(scale, Ratio("odds", odds), is_regular=fit.is_regular)
