"""The parts of a report that models with coefficients share."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.formula.design import INTERCEPT
from islr_py.inference import diagnostic_plots as charts
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.effect_plots import effect_panels
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.distributions import t_two_sided
from islr_py.results.document import Block, Bullets, Equation, Panels, Part, Prose, Section, Tabular
from islr_py.results.printing import label_text
from islr_py.results.wording import say

_MOST_FINDINGS = 3
_MOST_SENTENCES = 12
MANY_TERMS = 30
_ROWS_BY_EACH_MEASURE = 3
_MOST_VALUE_COLUMNS = 4


def leading_findings(fit: CoefficientModel, sentences: dict[str, Prose]) -> list[Prose]:
    """The clearest terms' sentences, for the first page."""
    leading = list(sentences.values())[:_MOST_FINDINGS]
    n_terms, has_others = len(fit.design.terms.terms), len(fit.design.predictors) > 1
    by_chance = round(n_terms / 20) if n_terms > MANY_TERMS else 0
    ending = say("regression.caveat", has_others=has_others, n_terms=n_terms, by_chance=by_chance)
    return [*leading, ending] if leading else []


def sentence_blocks(sentences: dict[str, Prose]) -> list[Block]:
    """The sentences that the first page had no room for."""
    rest = list(sentences.values())[_MOST_FINDINGS:]
    lead = say("regression.other_terms", is_all=len(rest) <= _MOST_SENTENCES, n=_MOST_SENTENCES)
    return [lead, Bullets(rest[:_MOST_SENTENCES])] if rest else []


def fitted_equation(fit: Fit, left: str, estimates: pd.Series) -> Equation:
    """``left`` = the estimated coefficients times their columns, plus any offset."""
    terms = [(float(b), None if k == INTERCEPT else str(k)) for k, b in estimates.dropna().items()]
    return Equation(left, [*terms, *((1.0, node.text) for node in fit.design.offsets)])


def coefficient_table(
    fit: CoefficientModel, intervals: pd.DataFrame, kind: str = "confidence intervals"
) -> Tabular:
    """The coefficients with their intervals, tests and their term's VIF."""
    table = fit.coefficient_table().rename_axis("Coefficient")
    table.insert(2, "Lower", intervals.to_numpy()[:, 0])
    table.insert(3, "Upper", intervals.to_numpy()[:, 1])
    statistic, p_column = map(str, table.columns[-2:])
    table[statistic] = table[statistic].round(2)
    if has_rivals := len(fit.design.terms.terms) > 1:
        vif, factors = fit.vif()["VIF"].to_numpy(), np.full(len(table), np.nan)
        for factor, columns in zip(vif, fit.design.term_columns.values(), strict=True):
            factors[fit.estimates.of_columns(columns)[:1]] = factor
        table["VIF"] = factors.round(2)
    has_interaction = any(len(term) > 1 for term in fit.design.terms.terms)
    facts = {"has_interaction": has_interaction, "has_blank": np.isnan(fit.estimates.values).any()}
    facts["has_curves"] = fit.has_curves
    caption = say("regression.captions.coefficients", kind=kind, has_vif=has_rivals, **facts)
    return Tabular(table, caption, p_values=[p_column])


def coefficient_panels(fit: LinearModel) -> list[Panels]:
    """The coefficient plot, if there are slopes to compare."""
    n_slopes = fit.rank - fit.design.terms.intercept
    if min(n_slopes, len(fit.design.predictors)) < 2 or fit.df_residual == 0:
        return []
    caption = say("regression.captions.scaled_coefficients")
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
    rows = np.unique([np.argsort(-np.abs(m))[:_ROWS_BY_EACH_MEASURE] for m in measures.values()])
    rows = rows[np.argsort(-np.nan_to_num(influence.cooks_distance[rows], nan=np.inf))]
    data = fit.inputs.data
    response = design.terms.formula.response
    names = dict.fromkeys(
        [*design.sources_of(*([response] if response else [])), *design.predictors]
    )
    shown = [name for name in names if name in data.columns][:_MOST_VALUE_COLUMNS]
    values = data[shown].take(fit.frame.positions[influence.rows][rows])
    figures = pd.DataFrame({name: _on_scale_of_largest(m[rows]) for name, m in measures.items()})
    text = say(
        "regression.unusual_rows",
        mean_leverage=fit.rank / len(influence.index),
        beyond=int((np.abs(influence.studentised) > 3).sum()),
        expected=len(influence.index) * float(t_two_sided(3.0, influence.studentised_df)),
        is_near_normal=is_near_normal,
    )
    caption = say("regression.captions.unusual_rows")
    table = pd.concat([values.reset_index(drop=True), figures], axis=1)
    table.index = pd.Index([label_text(label) for label in values.index], name="Row")
    return Section(
        "unusual_rows", "Unusual rows", [text, Tabular(table, caption)], Part.UNUSUAL_ROWS
    )


def _on_scale_of_largest(values: Floats) -> Floats:
    """Rounded as the largest is to three digits: how small the small ones are does not matter."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    return values.round(max(2 - int(np.floor(np.log10(largest))), 0)) if largest else values
