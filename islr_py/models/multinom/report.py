"""The report of a multinomial regression, and what its coefficients mean."""

from functools import partial

import numpy as np
import pandas as pd

from islr_py.assess.teaching.coefficient_meaning import CoefficientMeaning, Ratio
from islr_py.core.result import ChartMakers
from islr_py.formula import syntax
from islr_py.formula.design import FactorCoding
from islr_py.inference.confidence import Confidence
from islr_py.inference.estimates import Covariance
from islr_py.inference.sentences import natural_step
from islr_py.models.multinom.fit import MultinomFit
from islr_py.models.shared import classifier_charts as shared
from islr_py.numerics.distributions import chi_squared_upper, t_multiplier
from islr_py.numerics.ranking import largest
from islr_py.results import document as doc
from islr_py.results.charts import Axis, Chart, Guide, Intervals
from islr_py.results.readable import p_phrase, readable
from islr_py.results.wording import say

_MOST_FINDINGS = 2
_MOST_TABLE_ROWS = 120
_MOST_INTERVALS = 30


def describe(fit: MultinomFit) -> doc.Description:
    """The whole report."""
    return fit.description(*_overview(fit), _sections(fit))


def chart_makers(fit: MultinomFit) -> ChartMakers:
    """What ``which=`` may name."""
    makers = shared.prediction_makers(fit)
    coefficients = partial(coefficient_charts, fit)
    return {"effects": makers["effects"], **makers, "coefficients": coefficients}


def _overview(fit: MultinomFit) -> tuple[list[doc.Headline], list[doc.Prose]]:
    headlines = [shared.training_headline(fit)]
    headlines.append(doc.Headline("AIC", readable(fit.aic()), f"{fit.edf:,} coefficients"))
    labels = fit.response.class_labels
    modelled = labels[1] if len(labels) == 2 else None
    findings = [say("multinom.findings.odds", modelled=modelled, baseline=labels[0])]
    df = fit.edf - fit.design.terms.intercept * (len(labels) - 1)
    if df == 0 or not fit.is_regular:
        return headlines, findings
    gain = fit.null_deviance - fit.deviance()
    p_value = float(chi_squared_upper(gain, df))
    meaning = f"{df:,} df, {p_phrase(p_value)}"
    headlines.append(doc.Headline("χ² of the terms", readable(gain), meaning))
    if p_value >= 0.05:
        return headlines, [*findings, say("multinom.findings.chance")]
    tests = _term_tests(fit).sort_values(["Pr(>Chisq)", "Chisq"], ascending=[True, False])
    clearest = tests["Pr(>Chisq)"][tests["Pr(>Chisq)"] < 0.05].head(_MOST_FINDINGS)
    findings += [_term_sentence(fit, str(term), p) for term, p in clearest.items()]
    return headlines, findings + ([say("multinom.findings.held_fixed")] if len(clearest) else [])


def _sections(fit: MultinomFit) -> list[doc.Section]:
    table = fit.coefficient_table().rename_axis("Coefficient")
    ranked = []
    if fit.is_regular:
        is_slope = np.resize(np.asarray(fit.design.assign) >= 0, len(table))[:, None]
        table[["Odds ratio", "Lower", "Upper"]] = np.where(is_slope, fit.odds_ratios(), np.nan)
    facts = {"baseline": fit.response.class_labels[0], "is_regular": fit.is_regular}
    caption = say(
        "multinom.captions.coefficients", total=len(table), most=_MOST_TABLE_ROWS, **facts
    )
    blocks: list[doc.Block] = [
        doc.Tabular(table.head(_MOST_TABLE_ROWS), caption, p_values=["Pr(>|z|)"])
    ]
    if fit.is_regular and len(tests := _term_tests(fit)):
        scaled, joint = say("regression.captions.scaled_coefficients"), tests.head(_MOST_TABLE_ROWS)
        blocks.append(doc.Panels(coefficient_charts(fit), scaled))
        blocks.append(doc.Tabular(joint, say("multinom.captions.term_tests"), ["Pr(>Chisq)"]))
        ranked = list(tests.sort_values("Chisq", ascending=False).index)
    return [
        doc.Section("estimates", "Estimates", blocks, doc.Part.ESTIMATES),
        *shared.prediction_sections(fit, ranked),
    ]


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


def _term_tests(fit: MultinomFit) -> pd.DataFrame:
    """b'V⁻¹b for each term that no other contains. Unlike a likelihood ratio, it needs no refit."""
    terms, tests = fit.design.terms, pd.DataFrame(fit.anova(type=2, test="Wald"))
    is_outermost = np.array([not terms.containing(term) for term in terms.terms], dtype=bool)
    shown = tests.loc[is_outermost & (tests["Df"] > 0), ["Chisq", "Df", "Pr(>Chisq)"]]
    return pd.DataFrame(shown).astype({"Df": int}).rename_axis("Term")


def _term_sentence(fit: MultinomFit, label: str, p_value: float) -> doc.Prose:
    """That the term matters; and its clearest odds ratio, where that has a plain reading."""
    design, labels = fit.design, fit.response.class_labels
    opening = say("multinom.term.matters", term=label, p=p_value)
    node, columns = design.terms.variables.get(label), design.term_columns[label]
    uses = sum(label in other.names() for other in design.terms.variables.values())
    if not isinstance(node, syntax.Symbol) or uses != 1 or len(fit.solution.basis.aliased):
        return opening
    z = fit.summary().z_values.to_numpy()[:, columns]
    row, position = (int(at) for at in np.unravel_index(np.abs(z).argmax(), z.shape))
    coding, column, step = design.codings[label], columns[position], 1.0
    if isinstance(coding, FactorCoding):
        dummies = [label + level for level in coding.labels[1:]]
        if [design.columns[at] for at in columns] != dummies or not _is_treatment(coding):
            return opening
        level, first = coding.labels[position + 1], coding.labels[0]
        change = say("multinom.term.at_level", level=level, first=first)
    else:
        step = natural_step(fit.frame.matrix[:, column])
        change = say("multinom.term.per_step", step=step)
    at = row * design.width + column
    logs = np.array([fit.solution.coefficients.ravel()[at], *fit.confint().iloc[at]])
    odds = dict(zip(["ratio", "lower", "upper"], np.exp(step * logs), strict=True))
    classes = {"modelled": labels[row + 1], "baseline": labels[0]}
    size = say("multinom.term.odds_ratio", change=change, **classes, **odds)
    return doc.Prose(opening, " ", size)


def _is_treatment(coding: FactorCoding) -> bool:
    by_level, _ = coding.contrast.coding(coding.labels)
    return np.array_equal(by_level, np.eye(len(coding.levels))[:, 1:])


def coefficient_meaning(fit: MultinomFit, position: int) -> CoefficientMeaning:
    baseline, *others = fit.response.class_labels
    level = others[position // fit.design.width]
    scale = say("lessons.scale.log_odds_against", level=level, baseline=baseline)
    odds = say("lessons.scale.odds_against", level=level, baseline=baseline)
    return CoefficientMeaning(scale, Ratio("odds", odds), is_regular=fit.is_regular)
