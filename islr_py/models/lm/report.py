"""A linear model's report: its headline figures, findings, estimates and unusual rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.errors import count
from islr_py.formula.design import INTERCEPT
from islr_py.inference import diagnostic_plots as charts
from islr_py.inference.effect_plots import effect_panels
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.sentences import response_scale, term_sentences
from islr_py.models.lm.fit import LinearFit
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.document import (
    Block,
    Bullets,
    Description,
    Equation,
    Headline,
    Name,
    Panels,
    Part,
    Prose,
    Section,
    Tabular,
)
from islr_py.results.printing import label_text
from islr_py.results.readable import p_phrase, percent, readable

MOST_FINDINGS = 3
_MOST_SENTENCES = 12
_MANY_TERMS = 30
_ROWS_BY_EACH_MEASURE = 3
_MOST_VALUE_COLUMNS = 4
_MOST_ADDED = 3


def describe(fit: LinearFit) -> Description:
    """The whole report."""
    return fit.description(linear_headlines(fit), linear_findings(fit), linear_sections(fit))


def linear_headlines(fit: LinearFit) -> list[Headline]:
    """R², the residual standard error and F."""
    summary = fit.summary()
    about = "variance" if fit.design.terms.intercept else "variation about zero"
    unit = "at weight 1" if fit.frame.weights is not None else "typical error"
    share = f"of {about}, training rows; adjusted {readable(summary.adj_r_squared)}"
    headlines = [
        Headline("R²", readable(summary.r_squared), f"share {share}"),
        Headline("Residual SE", readable(summary.sigma), f"{unit}, on {fit.df_residual:,} df"),
    ]
    if (f := summary.fstatistic) is not None and fit.df_residual:
        meaning = f"{f.numdf:,} and {f.dendf:,} df, {p_phrase(f.p_value)}"
        headlines.append(Headline("F", readable(f.value), meaning))
    return headlines


def linear_findings(fit: LinearFit) -> list[Prose]:
    """How much the model accounts for, and its clearest terms."""
    summary, response = fit.summary(), Name(fit.design.response)
    if summary.fstatistic is None or not np.isfinite(summary.fstatistic.value):
        return [Prose("No predictor of ", response, " can be tested in this model.")]
    about = "variance of " if fit.design.terms.intercept else "variation about zero of "
    overall = Prose(
        f"The model accounts for {percent(summary.r_squared)} of the {about}",
        response,
        ", after its offset," if fit.frame.offset is not None else "",
        " in the rows it was fitted to.",
        " Chance alone could do as well." if summary.fstatistic.p_value >= 0.05 else "",
    )
    return [overall, *leading_findings(fit, _sentences(fit))]


def linear_sections(fit: LinearFit) -> list[Section]:
    """The estimates, the added-variable plots and the unusual rows."""
    tests, sentences = fit.anova(type=2), _sentences(fit)
    caption = Prose("An F test of each term, given all the terms that do not contain it (type II).")
    curve = Prose("The data and the fitted curve. The confidence band is for the mean response")
    noise = "; the prediction band is for a single new row." if fit.frame.weights is None else "."
    test_table = Tabular(pd.DataFrame(tests).rename_axis("Term"), caption, p_values=["Pr(>F)"])
    blocks = [
        fitted_equation(fit, f"predicted {fit.design.response}"),
        coefficient_table(fit, fit.confint()),
        *sentence_blocks(sentences),
        *([] if _repeats_coefficients(fit) else [test_table]),
        *coefficient_panels(fit),
        *prediction_panels(fit, Prose(curve, noise), sentences),
    ]
    estimates = Section("estimates", "Estimates", blocks, Part.ESTIMATES)
    if fit.df_residual < 2:
        return [estimates]
    return [estimates, _added_variable_plots(fit), unusual_rows(fit)]


def _repeats_coefficients(fit: LinearModel) -> bool:
    """Whether a table of F tests would take pages to give the p-values of the t tests again."""
    terms = fit.design.terms
    is_plain = fit.design.width == len(terms.terms) + terms.intercept
    return is_plain and len(terms.terms) > _MANY_TERMS and max(map(len, terms.terms)) == 1


def leading_findings(fit: LinearModel, sentences: dict[str, Prose]) -> list[Prose]:
    """The clearest terms' sentences, for the first page."""
    leading = list(sentences.values())[:MOST_FINDINGS]
    has_others = len(fit.design.predictors) > 1
    caveat = "Each comparison holds the other predictors fixed, and is" if has_others else "This is"
    n_terms = len(fit.design.terms.terms)
    luck = (
        f" Of {n_terms:,} terms, chance alone would give about {n_terms / 20:,.0f} a p below 0.05."
    )
    ending = Prose(
        f"{caveat} an association, not a proof of cause.", luck * (n_terms > _MANY_TERMS)
    )
    return [*leading, ending] if leading else []


def sentence_blocks(sentences: dict[str, Prose]) -> list[Block]:
    """The sentences that the first page had no room for."""
    rest = list(sentences.values())[MOST_FINDINGS:]
    if not rest:
        return []
    which = (
        "The other terms" if len(rest) <= _MOST_SENTENCES else f"The next {_MOST_SENTENCES} terms"
    )
    return [Prose(f"{which}, from the clearest down:"), Bullets(rest[:_MOST_SENTENCES])]


def fitted_equation(fit: LinearModel, left: str) -> Equation:
    """``left`` = the estimated coefficients times their columns, plus any offset."""
    terms = [
        (float(estimate), None if name == INTERCEPT else str(name))
        for name, estimate in fit.coef().dropna().items()
    ]
    return Equation(left, [*terms, *((1.0, node.text) for node in fit.design.offsets)])


def coefficient_table(
    fit: LinearModel, intervals: pd.DataFrame, kind: str = "confidence intervals"
) -> Tabular:
    """The coefficients with their intervals, tests and their term's VIF."""
    table = fit.coefficient_table().rename_axis("Coefficient")
    table.insert(2, "Lower", intervals.to_numpy()[:, 0])
    table.insert(3, "Upper", intervals.to_numpy()[:, 1])
    statistic, p_column = map(str, table.columns[-2:])
    table[statistic] = table[statistic].round(2)
    assign, has_rivals = fit.design.assign, len(fit.design.terms.terms) > 1
    if has_rivals:
        factors = np.append(fit.vif()["VIF"].to_numpy(), np.nan)[assign]
        table["VIF"] = np.where(pd.Index(assign).duplicated(), np.nan, factors.round(2))
    caption = Prose(
        f"Coefficients with 95% {kind}.",
        " The variance inflation factor (VIF) is for the whole term; 1 means no overlap with the "
        "other terms." * has_rivals,
        " An interaction raises it harmlessly, so the check on collinearity leaves those out."
        * any(len(term) > 1 for term in fit.design.terms.terms),
        " A blank row is aliased." if len(fit.solution.aliased) else "",
    )
    return Tabular(table, caption, p_values=[p_column])


def coefficient_panels(fit: LinearModel) -> list[Panels]:
    """The coefficient plot, if there are slopes to compare."""
    n_slopes = fit.rank - fit.design.terms.intercept
    if min(n_slopes, len(fit.design.predictors)) < 2 or fit.df_residual == 0:
        return []
    caption = Prose(
        "Coefficients with 95% intervals, each multiplied by its column's standard deviation so "
        "that different units can be compared."
    )
    return [Panels(charts.coefficient_intervals(fit), caption)]


def prediction_panels(fit: LinearModel, caption: Prose, clearest: Iterable[str]) -> list[Panels]:
    """The one curve over the data, under this caption; or else the effect plots."""
    if charts.has_one_curve(fit):
        return [Panels(fit.charts("fit"), caption)]
    return effect_panels(fit, clearest)


def unusual_rows(fit: LinearModel, is_near_normal: bool = True) -> Section:
    """The rows with the largest Cook's distance, studentised residual and leverage."""
    influence, design = fit.influence, fit.design
    measures = {
        "Leverage": influence.leverage,
        "Studentised": influence.studentised,
        "Cook's D": influence.cooks_distance,
    }
    rows = np.unique(np.concatenate([_largest(values) for values in measures.values()]))
    rows = rows[np.argsort(-np.nan_to_num(influence.cooks_distance[rows], nan=np.inf))]
    data = fit.inputs.data
    response = design.terms.formula.response
    names = dict.fromkeys(
        [*design.sources_of(*([response] if response else [])), *design.predictors]
    )
    shown = [name for name in names if name in data.columns][:_MOST_VALUE_COLUMNS]
    values = data[shown].take(fit.frame.positions[influence.rows][rows])
    figures = pd.DataFrame({name: _on_scale_of_largest(m[rows]) for name, m in measures.items()})
    n, mean_leverage = len(influence.index), fit.rank / len(influence.index)
    beyond = int((np.abs(influence.studentised) > 3).sum())
    expected = n * float(t_two_sided(3.0, influence.studentised_df))
    chance = f", where chance alone would give {readable(expected, 2)}" if is_near_normal else ""
    text = Prose(
        f"Leverage measures how unusual a row's predictors are; its average here is "
        f"{readable(mean_leverage, 2)}. A studentised residual measures how far the response is "
        f"from its prediction: {count(beyond, 'row is', 'rows are')} beyond ±3{chance}. Cook's "
        "distance combines the two; near 1, the row moves the fit. Check such rows for mistakes "
        "before removing any."
    )
    caption = Prose("The rows that are most extreme by each measure, labelled by the data's index.")
    table = pd.concat([values.reset_index(drop=True), figures], axis=1)
    table.index = pd.Index([label_text(label) for label in values.index], name="Row")
    return Section(
        "unusual_rows", "Unusual rows", [text, Tabular(table, caption)], Part.UNUSUAL_ROWS
    )


def _on_scale_of_largest(values: Floats) -> Floats:
    """Rounded as the largest is to three digits: how small the small ones are does not matter."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    return values.round(max(2 - int(np.floor(np.log10(largest))), 0)) if largest else values


def _largest(values: Floats) -> np.ndarray:
    return np.argsort(-np.abs(values))[:_ROWS_BY_EACH_MEASURE]


def _sentences(fit: LinearFit) -> dict[str, Prose]:
    p_values = pd.Series(fit.anova(type=2)["Pr(>F)"].iloc[:-1])
    return term_sentences(fit, response_scale(fit.design), p_values, fit.confint())


def _added_variable_plots(fit: LinearFit) -> Section:
    """What the checks do not show: how single rows pull on the clearest slopes."""
    design, statistics = fit.design, fit.coefficient_table().iloc[:, 2]
    slopes = statistics.filter([label for label in design.terms.labels if label in design.codings])
    slopes = slopes.dropna()
    clearest = slopes.abs().nlargest(_MOST_ADDED).index
    caption = Prose(
        "The response against a predictor, each less what the other terms explain. The line's "
        "slope is that predictor's coefficient; a point far to one side can tilt it.",
        f" The {_MOST_ADDED} clearest slopes are shown." if len(slopes) > _MOST_ADDED else "",
    )
    is_useful = len(design.predictors) > 1
    names = [name for name in slopes.index if name in clearest and is_useful]
    panels = Panels([replace(c, title="") for c in charts.added_variables(fit, names)], caption)
    return Section("added_variable_plots", "Added-variable plots", [panels], Part.CHECKS)
