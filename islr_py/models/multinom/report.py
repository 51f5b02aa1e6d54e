"""The report of a multinomial regression."""

from functools import partial

import numpy as np
import pandas as pd

from islr_py.core.result import ChartMakers
from islr_py.formula import syntax
from islr_py.formula.design import FactorCoding
from islr_py.inference.sentences import natural_step
from islr_py.models.multinom.fit import MultinomFit
from islr_py.models.shared.classifier_charts import (
    prediction_makers,
    prediction_sections,
    training_headline,
)
from islr_py.numerics.distributions import chi_squared_upper, t_multiplier
from islr_py.numerics.ranking import largest
from islr_py.results.charts import Axis, Chart, Guide, Intervals
from islr_py.results.document import (
    Block,
    Description,
    Headline,
    Name,
    Panels,
    Part,
    Prose,
    Section,
    Tabular,
)
from islr_py.results.readable import p_phrase, readable

_MOST_FINDINGS = 2
_MOST_TABLE_ROWS = 120
_MOST_INTERVALS = 30


def describe(fit: MultinomFit) -> Description:
    """The whole report."""
    return fit.description(*multinom_overview(fit), multinom_sections(fit))


def chart_makers(fit: MultinomFit) -> ChartMakers:
    """What ``which=`` may name."""
    makers = prediction_makers(fit)
    coefficients = partial(coefficient_charts, fit)
    return {"effects": makers["effects"], **makers, "coefficients": coefficients}


def multinom_overview(fit: MultinomFit) -> tuple[list[Headline], list[Prose]]:
    """The first page's headlines and findings."""
    headlines = [training_headline(fit)]
    headlines.append(Headline("AIC", readable(fit.aic()), f"{fit.edf:,} coefficients"))
    labels = fit.response.class_labels
    modelled = Prose(
        "The model is for the odds of ",
        Name(labels[1]) if len(labels) == 2 else "each class",
        " against ",
        Name(labels[0]),
        ".",
    )
    findings = [modelled]
    df = fit.edf - fit.design.terms.intercept * (len(labels) - 1)
    if df == 0 or not fit.is_regular:
        return headlines, findings
    gain = fit.null_deviance - fit.deviance()
    p_value = float(chi_squared_upper(gain, df))
    headlines.append(Headline("χ² of the terms", readable(gain), f"{df:,} df, {p_phrase(p_value)}"))
    if p_value >= 0.05:
        return headlines, [*findings, Prose("Chance alone could make the terms fit as well.")]
    tests = _term_tests(fit).sort_values(["Pr(>Chisq)", "Chisq"], ascending=[True, False])
    clearest = tests["Pr(>Chisq)"][tests["Pr(>Chisq)"] < 0.05].head(_MOST_FINDINGS)
    findings += [_term_sentence(fit, str(term), p) for term, p in clearest.items()]
    held = "Each comparison holds any other terms fixed, and is an association, not proof of cause."
    return headlines, [*findings, Prose(held)] if len(clearest) else findings


def multinom_sections(fit: MultinomFit) -> list[Section]:
    """The coefficients, the tests of the terms, and the predictions."""
    table = fit.coefficient_table().rename_axis("Coefficient")
    is_long, ranked = len(table) > _MOST_TABLE_ROWS, []
    if fit.is_regular:
        is_slope = np.resize(np.asarray(fit.design.assign) >= 0, len(table))[:, None]
        table[["Odds ratio", "Lower", "Upper"]] = np.where(is_slope, fit.odds_ratios(), np.nan)
    caption = Prose(
        "Coefficients on the scale of log odds against class ",
        Name(fit.response.class_labels[0]),
        ", and their exponentials with 95% Wald intervals."
        if fit.is_regular
        else ". These are only where the fit stopped: see the notes.",
        f" The first {_MOST_TABLE_ROWS} are shown." if is_long else "",
    )
    blocks: list[Block] = [Tabular(table.head(_MOST_TABLE_ROWS), caption, p_values=["Pr(>|z|)"])]
    if fit.is_regular and len(tests := _term_tests(fit)):
        scaled = (
            "Coefficients with 95% intervals, each multiplied by its column's standard deviation "
            "so that different units can be compared."
        )
        joint = (
            "A Wald test of each term in all classes at once, leaving out any that is part of an "
            "interaction. anova(fit, type=2) gives likelihood ratio tests."
        )
        blocks.append(Panels(coefficient_charts(fit), Prose(scaled)))
        blocks.append(Tabular(tests.head(_MOST_TABLE_ROWS), Prose(joint), p_values=["Pr(>Chisq)"]))
        ranked = list(tests.sort_values("Chisq", ascending=False).index)
    return [
        Section("estimates", "Estimates", blocks, Part.ESTIMATES),
        *prediction_sections(fit, ranked),
    ]


def coefficient_charts(fit: MultinomFit) -> list[Chart]:
    """The clearest slopes, each times its column's SD, with a colour for each class."""
    summary, labels = fit.summary(), fit.response.class_labels
    estimates, errors = summary.coefficients.to_numpy(), summary.standard_errors.to_numpy()
    slopes = fit.solution.basis.kept[int(fit.design.terms.intercept) :]
    clarity = np.abs(estimates / errors)[:, slopes].max(axis=0)
    shown = slopes[np.sort(largest(clarity, max(_MOST_INTERVALS // len(estimates), 1)))]
    spreads = fit.frame.matrix[:, shown].std(axis=0, ddof=1)
    centres = estimates[:, shown] * spreads
    margins = t_multiplier(0.95, np.inf) * errors[:, shown] * spreads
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
        alt="Each scaled coefficient with its 95% confidence interval.",
        size=(6.4, 1.6 + 0.16 * centres.size),
        legend_title=fit.design.response,
    )
    return [chart]


def _term_tests(fit: MultinomFit) -> pd.DataFrame:
    """b'V⁻¹b for each term that no other contains. Unlike a likelihood ratio, it needs no refit."""
    design, rows = fit.design, {}
    estimates, covariance = fit.solution.coefficients, fit.vcov().to_numpy()
    for term, (label, columns) in zip(design.terms.terms, design.term_columns.items(), strict=True):
        at = np.flatnonzero(np.isin(np.arange(design.width), columns) & ~np.isnan(estimates))
        if len(at) and not design.terms.containing(term):
            block = covariance[np.ix_(at, at)]
            errors = np.sqrt(np.diag(block))
            z = estimates.ravel()[at] / errors
            statistic = z @ np.linalg.pinv(block / np.outer(errors, errors), hermitian=True) @ z
            rows[label] = (statistic, len(at), chi_squared_upper(statistic, len(at)))
    columns_named = ["Chisq", "Df", "Pr(>Chisq)"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns_named).rename_axis("Term")


def _term_sentence(fit: MultinomFit, label: str, p_value: float) -> Prose:
    """That the term matters; and its clearest odds ratio, where that has a plain reading."""
    design, labels = fit.design, fit.response.class_labels
    opening = Prose("The odds vary with ", Name(label), f" ({p_phrase(p_value)}).")
    node, columns = design.terms.variables.get(label), design.term_columns[label]
    uses = sum(label in other.names() for other in design.terms.variables.values())
    if not isinstance(node, syntax.Name) or uses != 1 or len(fit.solution.basis.aliased):
        return opening
    z = fit.summary().z_values.to_numpy()[:, columns]
    row, position = (int(at) for at in np.unravel_index(np.abs(z).argmax(), z.shape))
    coding, column, step = design.codings[label], columns[position], 1.0
    if isinstance(coding, FactorCoding):
        dummies = [label + level for level in coding.labels[1:]]
        if [design.columns[at] for at in columns] != dummies or not _is_treatment(coding):
            return opening
        level, first = Name(coding.labels[position + 1]), Name(coding.labels[0])
        change = Prose("At ", level, " rather than ", first)
    else:
        step = natural_step(fit.frame.matrix[:, column])
        change = Prose(f"For each {'unit' if step == 1 else f'{readable(step, 1)} units'} higher")
    at = row * design.width + column
    logs = np.array([fit.solution.coefficients.ravel()[at], *fit.confint().iloc[at]])
    ratio, lower, upper = (readable(value, 4) for value in np.exp(step * logs))
    return Prose(
        opening,
        " ",
        change,
        ", the odds of ",
        Name(labels[row + 1]),
        " against ",
        Name(labels[0]),
        f" are {ratio} times as large (95% interval {lower} to {upper}).",
    )


def _is_treatment(coding: FactorCoding) -> bool:
    by_level, _ = coding.contrast.coding(coding.labels)
    return np.array_equal(by_level, np.eye(len(coding.levels))[:, 1:])
