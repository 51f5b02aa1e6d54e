"""The report of an ordinal regression, and what its coefficients mean."""

from islr_py.assess.teaching.coefficient_meaning import CoefficientMeaning, Ratio
from islr_py.core.result import NamedCharts
from islr_py.inference.diagnostic_plots import coefficient_intervals
from islr_py.inference.effect_plots import effect_charts
from islr_py.models.polr.fit import PolrFit
from islr_py.models.shared.classifier_charts import training_headline
from islr_py.models.shared.regression_report import terms_headline
from islr_py.results.document import Description, Headline
from islr_py.results.readable import readable
from islr_py.results.wording import say


def describe(fit: PolrFit) -> Description:
    """All but the findings, which a report adds with their tables and plots."""
    headlines = [training_headline(fit), Headline("AIC", readable(fit.aic()), "lower is better")]
    if df := fit.rank - len(fit.zeta):
        headlines.append(terms_headline(fit.null_deviance - fit.deviance(), df))
    opening = say(
        "polr.findings.model",
        response=fit.design.response,
        classes=fit.response.class_labels,
        is_regular=fit.is_regular,
    )
    return fit.description(headlines, [opening], [])


def coefficient_meaning(fit: PolrFit, position: int) -> CoefficientMeaning:
    """A slope moves every split alike. A threshold is one split, where every column is 0."""
    facts = {"response": fit.design.response, "method": fit.method}
    if (k := position - (fit.design.width - 1)) >= 0:
        sentence = say("polr.lessons.threshold", level=fit.response.class_labels[k], **facts)
        return CoefficientMeaning(sentence=sentence, is_regular=fit.is_regular)
    subject = say("polr.lessons.odds", response=fit.design.response)
    odds = Ratio("odds", subject) if fit.method == "logistic" else None
    return CoefficientMeaning(say("polr.lessons.scale", **facts), odds, is_regular=fit.is_regular)


CHARTS: NamedCharts = {"effects": effect_charts, "coefficients": coefficient_intervals}
