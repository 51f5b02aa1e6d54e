"""A linear model's report: its headline figures, findings, estimates and unusual rows."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.errors import count
from islr_py.formula.design import INTERCEPT
from islr_py.models.effects import MOST_PANELS, effect_panels
from islr_py.models.linear import charts
from islr_py.models.linear.core import LinearCore
from islr_py.models.linear.sentences import response_scale, term_sentences
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.document import (
    Block,
    Bullets,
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

if TYPE_CHECKING:
    from islr_py.models.linear.lm import LinearFit

MOST_FINDINGS = 3
_MOST_SENTENCES = 20
_ROWS_BY_EACH_MEASURE = 4
_MOST_VALUE_COLUMNS = 4


def linear_headlines(fit: "LinearFit") -> list[Headline]:
    """R², the residual standard error and F."""
    summary = fit.summary()
    about = "variance" if fit.design.terms.intercept else "variation about zero"
    unit = "at weight 1" if fit.frame.weights is not None else "typical error"
    headlines = [
        Headline("R²", readable(summary.r_squared), f"share of {about}, training rows"),
        Headline("Adjusted R²", readable(summary.adj_r_squared), "allows for model size"),
        Headline("Residual SE", readable(summary.sigma), f"{unit}, on {fit.df_residual:,} df"),
    ]
    if (f := summary.fstatistic) is not None and fit.df_residual:
        meaning = f"{f.numdf:,} and {f.dendf:,} df, {p_phrase(f.p_value)}"
        headlines.append(Headline("F", readable(f.value), meaning))
    return headlines


def linear_findings(fit: "LinearFit") -> list[Prose]:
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
    return [overall, *leading_findings(_sentences(fit))]


def linear_sections(fit: "LinearFit") -> list[Section]:
    """The estimates, the diagnostic plots and the unusual rows."""
    tests = fit.anova(type=2)
    caption = Prose("An F test of each term, given all the terms that do not contain it (type II).")
    curve = Prose("The data and the fitted curve. The confidence band is for the mean response")
    noise = "; the prediction band is for a single new row." if fit.frame.weights is None else "."
    blocks = [
        fitted_equation(fit, f"predicted {fit.design.response}"),
        coefficient_table(fit, fit.confint()),
        *coefficient_panels(fit),
        *sentence_blocks(_sentences(fit)),
        Tabular(pd.DataFrame(tests).rename_axis("Term"), caption, p_values=["Pr(>F)"]),
        *(
            [Panels(fit.charts("fit"), Prose(curve, noise))]
            if charts.has_one_curve(fit)
            else effect_panels(fit)
        ),
    ]
    estimates = Section("Estimates", blocks, Part.ESTIMATES)
    return [estimates, _diagnostics(fit), unusual_rows(fit)] if fit.df_residual > 1 else [estimates]


def leading_findings(sentences: dict[str, Prose]) -> list[Prose]:
    """The clearest terms' sentences, for the first page."""
    leading = list(sentences.values())[:MOST_FINDINGS]
    held = (
        "Each comparison holds the other terms fixed, and is" if len(sentences) > 1 else "This is"
    )
    return [*leading, Prose(f"{held} an association, not a proof of cause.")] if leading else []


def sentence_blocks(sentences: dict[str, Prose]) -> list[Block]:
    """The sentences that the first page had no room for."""
    rest = list(sentences.values())[MOST_FINDINGS:]
    if not rest:
        return []
    which = (
        "The other terms" if len(rest) <= _MOST_SENTENCES else f"The next {_MOST_SENTENCES} terms"
    )
    return [Prose(f"{which}, from the clearest down:"), Bullets(rest[:_MOST_SENTENCES])]


def fitted_equation(fit: LinearCore, left: str) -> Equation:
    """``left`` = the estimated coefficients times their columns, plus any offset."""
    terms = [
        (float(estimate), None if name == INTERCEPT else str(name))
        for name, estimate in fit.coef().dropna().items()
    ]
    return Equation(left, [*terms, *((1.0, node.text) for node in fit.design.offsets)])


def coefficient_table(
    fit: LinearCore, intervals: pd.DataFrame, kind: str = "confidence intervals"
) -> Tabular:
    """The coefficients with their intervals, tests and their term's VIF."""
    table = fit.coefficient_table().rename_axis("Coefficient")
    table.insert(2, "Lower", intervals.to_numpy()[:, 0])
    table.insert(3, "Upper", intervals.to_numpy()[:, 1])
    p_column = str(table.columns[-1])
    table["VIF"] = np.append(fit.vif()["VIF"].to_numpy(), np.nan)[fit.design.assign]
    caption = Prose(
        f"Coefficients with 95% {kind}. The variance inflation factor is for the "
        "whole term; 1 means no overlap with the other terms.",
        " A blank row is aliased." if len(fit.solution.aliased) else "",
    )
    return Tabular(table, caption, p_values=[p_column])


def coefficient_panels(fit: LinearCore) -> list[Panels]:
    """The coefficient plot, if there are slopes to compare."""
    if fit.rank - fit.design.terms.intercept < 2 or fit.df_residual == 0:
        return []
    caption = Prose(
        "Coefficients with 95% intervals, each multiplied by its column's standard deviation so "
        "that different units can be compared."
    )
    return [Panels(charts.coefficient_intervals(fit), caption)]


def unusual_rows(fit: LinearCore, is_near_normal: bool = True) -> Section:
    """The rows with the largest Cook's distance, studentised residual and leverage."""
    influence, design = fit.influence, fit.design
    measures = {
        "Leverage": influence.leverage,
        "Studentised": influence.studentised,
        "Cook's D": influence.cooks_distance,
    }
    rows = np.unique(np.concatenate([_largest(values) for values in measures.values()]))
    rows = rows[np.argsort(-np.nan_to_num(influence.cooks_distance[rows], nan=np.inf))]
    data = fit.call.inputs.data
    response = design.terms.formula.response
    names = dict.fromkeys(
        [*design.sources_of(*([response] if response else [])), *design.predictors]
    )
    shown = [name for name in names if name in data.columns][:_MOST_VALUE_COLUMNS]
    values = data[shown].take(fit.frame.positions[influence.rows][rows])
    figures = pd.DataFrame({name: m[rows] for name, m in measures.items()}, index=values.index)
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
    table = pd.concat([values.reset_index(drop=True), figures.reset_index(drop=True)], axis=1)
    table.index = pd.Index([label_text(label) for label in values.index], name="Row")
    return Section("Unusual rows", [text, Tabular(table, caption)], Part.UNUSUAL_ROWS)


def _largest(values: Floats) -> np.ndarray:
    return np.argsort(-np.abs(values))[:_ROWS_BY_EACH_MEASURE]


def _sentences(fit: "LinearFit") -> dict[str, Prose]:
    p_values = pd.Series(fit.anova(type=2)["Pr(>F)"].iloc[:-1])
    return term_sentences(fit, response_scale(fit.design), p_values, fit.confint())


def _diagnostics(fit: "LinearFit") -> Section:
    healthy = Prose(
        "In a healthy fit the residuals form a level band of even width, follow the line of the "
        "Q-Q plot, and have no row with both high leverage and a large residual. The three most "
        "extreme rows are labelled."
    )
    return diagnostic_plots(fit, Panels(fit.charts("all"), healthy))


def diagnostic_plots(fit: LinearCore, overall: Block) -> Section:
    """The plots of the whole fit, then those for each predictor."""
    blocks = [overall]
    if len(fit.design.predictors) > 1:
        first = f" The first {MOST_PANELS} are shown." if fit.rank > MOST_PANELS + 1 else ""
        bends = f"Residuals against each predictor. A bend suggests a missing curve.{first}"
        slopes = (
            "Added-variable plots. Each line's slope is that column's coefficient; a point far to "
            f"one side can tilt it.{first}"
        )
        blocks.append(Panels(fit.charts("predictors"), Prose(bends)))
        if fit.classes is None:
            blocks.append(Panels(fit.charts("added_variable"), Prose(slopes)))
    return Section("Diagnostic plots", blocks, Part.CHECKS)
