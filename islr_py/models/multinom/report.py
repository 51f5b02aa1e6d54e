"""The report of a multinomial regression, and what its coefficients mean."""

from functools import partial

import numpy as np

from islr_py.assess.teaching.coefficient_meaning import CoefficientMeaning, Ratio
from islr_py.core.result import ChartMakers
from islr_py.inference.confidence import Confidence
from islr_py.inference.estimates import Covariance
from islr_py.models.multinom.fit import MultinomFit
from islr_py.models.shared import classifier_charts as shared
from islr_py.models.shared.regression_report import terms_headline
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.ranking import largest
from islr_py.results import document as doc
from islr_py.results.charts import Axis, Chart, Guide, Intervals
from islr_py.results.readable import readable
from islr_py.results.wording import say

_MOST_INTERVALS = 30


def describe(fit: MultinomFit) -> doc.Description:
    """All but the findings, which a report adds with their tables and plots."""
    labels = fit.response.class_labels
    headlines = [shared.training_headline(fit)]
    headlines.append(doc.Headline("AIC", readable(fit.aic()), f"{fit.edf:,} coefficients"))
    if (df := fit.edf - fit.design.terms.intercept * (len(labels) - 1)) and fit.is_regular:
        headlines.append(terms_headline(fit.null_deviance - fit.deviance(), df))
    modelled = labels[1] if len(labels) == 2 else None
    odds = say("multinom.findings.odds", modelled=modelled, baseline=labels[0])
    return fit.description(headlines, [odds], shared.prediction_sections(fit))


def chart_makers(fit: MultinomFit) -> ChartMakers:
    """What ``which=`` may name."""
    makers = shared.prediction_makers(fit)
    coefficients = partial(coefficient_charts, fit)
    return {"effects": makers["effects"], **makers, "coefficients": coefficients}


def coefficient_charts(
    fit: MultinomFit, *, level: float | None = None, vcov: Covariance = None
) -> list[Chart]:
    """The clearest slopes, each times its column's SD, with a colour for each class."""
    confidence = Confidence.of(fit, level, vcov)
    summary, labels = fit.summary(confidence.other), fit.response.class_labels
    estimates, errors = summary.coefficients.to_numpy(), summary.standard_errors.to_numpy()
    slopes = fit.solution.basis.kept[int(fit.design.terms.intercept) :]
    clarity = np.abs(estimates / errors)[:, slopes].max(axis=0)
    shown = slopes[np.sort(largest(clarity, max(_MOST_INTERVALS // len(estimates), 1)))]
    spreads = fit.frame.matrix[:, shown].std(axis=0, ddof=1)
    centres = estimates[:, shown] * spreads
    margins = t_multiplier(confidence.level, np.inf) * errors[:, shown] * spreads
    places = np.arange(len(shown)) + 0.6 * (np.c_[: len(centres)] + 0.5) / len(centres) - 0.3
    ranges = [
        Intervals(at, centre, centre - margin, centre + margin, True, label=labels[k], colour=k)
        for k, (at, centre, margin) in enumerate(zip(places, centres, margins, strict=True), 1)
    ]
    chart = Chart(
        "Coefficients" if len(shown) == len(slopes) else "The clearest coefficients",
        Axis(f"Log odds against {labels[0]} × SD of the column"),
        Axis.of_levels("", [fit.design.columns[column] for column in shown], reverse=True),
        [Guide(x=0.0), *ranges],
        alt=f"Each scaled coefficient with its {confidence.percent} confidence interval.",
        size=(6.4, 1.6 + 0.16 * centres.size),
        legend_title=fit.design.response,
    )
    return confidence.noted([chart])


def coefficient_meaning(fit: MultinomFit, position: int) -> CoefficientMeaning:
    baseline, *others = fit.response.class_labels
    level = others[position // fit.design.width]
    scale = say("lessons.scale.log_odds_against", level=level, baseline=baseline)
    odds = say("lessons.scale.odds_against", level=level, baseline=baseline)
    return CoefficientMeaning(scale, Ratio("odds", odds), is_regular=fit.is_regular)
