"""The report of an ordinal regression, and what its coefficients mean."""

import math
from functools import partial

import numpy as np
import pandas as pd

from islr_py.assess.teaching.coefficient_meaning import CoefficientMeaning, Ratio
from islr_py.core.result import ChartMakers
from islr_py.inference.diagnostic_plots import coefficient_intervals
from islr_py.inference.effect_plots import effect_charts, effect_panels
from islr_py.inference.sentences import Scale, term_sentences
from islr_py.models.polr.fit import PolrFit
from islr_py.models.shared import regression_report
from islr_py.models.shared.classifier_charts import training_headline
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.results.document import Description, Headline, Part, Prose, Section, Tabular
from islr_py.results.readable import p_phrase, readable
from islr_py.results.wording import say

# A profile takes about six refits for each slope. This much takes a few seconds.
_MOST_PROFILE_WORK = 3e8


def describe(fit: PolrFit) -> Description:
    """The whole report. Nothing is said of the size of an estimate that cannot be trusted."""
    can_refit = fit.rank * (len(fit.frame) * (fit.rank**2 + 200) + 1e6) <= _MOST_PROFILE_WORK
    tests = fit.anova(type=2, test="LR" if can_refit or not fit.is_regular else "Wald")
    slopes = fit.confint(method="profile" if can_refit or not fit.is_regular else "wald")
    intervals = pd.DataFrame(np.vstack([slopes, np.full((len(fit.zeta), 2), np.nan)]))
    sentences = term_sentences(fit, _scale(fit), tests["Pr(>Chisq)"], intervals)
    sentences = sentences if fit.is_regular else {}
    headlines = [training_headline(fit), Headline("AIC", readable(fit.aic()), "lower is better")]
    if df := fit.rank - len(fit.zeta):
        gain = fit.null_deviance - fit.deviance()
        meaning = f"{df:,} df, {p_phrase(float(chi_squared_upper(gain, df)))}"
        headlines.append(Headline("χ² of the terms", readable(gain), meaning))
    opening = say(
        "polr.findings.model",
        response=fit.design.response,
        classes=fit.response.class_labels,
        is_regular=fit.is_regular,
    )
    kind = f"{'profile-likelihood' if can_refit else 'Wald'} intervals for the slopes"
    caption = Prose(
        "A Wald" if "Chisq" in tests else "A likelihood-ratio",
        " test of each term, given all the terms that do not contain it (type II).",
    )
    blocks = [
        regression_report.coefficient_table(fit, intervals, f"{kind}; the thresholds come last"),
        *regression_report.sentence_blocks(sentences),
        *[Tabular(pd.DataFrame(tests).rename_axis("Term"), caption, ["Pr(>Chisq)"])] * bool(df),
        *effect_panels(fit, sentences),
    ]
    return fit.description(
        headlines,
        [opening, *regression_report.leading_findings(fit, sentences)],
        [Section("estimates", "Estimates", blocks, Part.ESTIMATES)],
        {} if fit.frame.weights is None else {"Cases": f"{fit.nobs():,}"},
    )


def chart_makers(fit: PolrFit) -> ChartMakers:
    """What ``which=`` may name."""
    return {
        "effects": partial(effect_charts, fit),
        "coefficients": partial(coefficient_intervals, fit),
    }


def coefficient_meaning(fit: PolrFit, position: int) -> CoefficientMeaning:
    """A slope moves every split alike. A threshold is one split, where every column is 0."""
    facts = {"response": fit.design.response, "method": fit.method}
    if (k := position - (fit.design.width - 1)) >= 0:
        sentence = say("polr.lessons.threshold", level=fit.response.class_labels[k], **facts)
        return CoefficientMeaning(sentence=sentence, is_regular=fit.is_regular)
    odds = Ratio("odds", _scale(fit).subject) if fit.method == "logistic" else None
    return CoefficientMeaning(say("polr.lessons.scale", **facts), odds, is_regular=fit.is_regular)


def _scale(fit: PolrFit) -> Scale:
    subject = say("polr.findings.subject", response=fit.design.response, method=fit.method)
    return Scale(subject, math.e if fit.method == "logistic" else None)
