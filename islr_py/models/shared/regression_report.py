"""The parts of a report that models with coefficients share."""

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.formula.design import INTERCEPT
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.long_factors import folded_columns, long_factors
from islr_py.numerics.distributions import chi_squared_upper, t_two_sided
from islr_py.results.document import Equation, Headline, Part, Prose, Section, Tabular
from islr_py.results.printing import axis_labels
from islr_py.results.readable import readable
from islr_py.results.wording import say

_ROWS_BY_EACH_MEASURE = 3
_MOST_VALUE_COLUMNS = 4


def fitted_equation(fit: Fit, left: str, estimates: pd.Series) -> Equation:
    """``left`` = the estimated coefficients times their columns, plus any offset."""
    folded = {fit.design.columns[j] for j in np.flatnonzero(folded_columns(fit.design))}
    shown = estimates[~estimates.index.isin(folded)].dropna()
    terms = [(float(b), None if k == INTERCEPT else str(k)) for k, b in shown.items()]
    terms += [(1.0, f"effect of {label}") for label in fit.design.long_terms]
    return Equation(left, [*terms, *((1.0, node.text) for node in fit.design.offsets)])


def terms_headline(gain: float, df: int) -> Headline:
    """The likelihood-ratio test of all the terms, which remove this much deviance."""
    p_value = float(chi_squared_upper(gain, df))
    return Headline("χ² of the terms", readable(gain), f"{df:,} df", p_value)


def unusual_rows(fit: LinearModel, is_near_normal: bool = True) -> Section:
    """The rows with the largest Cook's distance, studentised residual and leverage."""
    influence, design = fit.influence, fit.design
    measures = {
        "Leverage": influence.leverage,
        "Studentised": influence.studentised,
        "Cook's D": influence.cooks_distance,
    }
    is_alone = (influence.leverage == 1) & bool(design.long_terms)
    sizes = (np.where(is_alone, np.nan, np.abs(m)) for m in measures.values())
    rows = np.unique([np.argsort(-size)[:_ROWS_BY_EACH_MEASURE] for size in sizes])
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
    if factors := long_factors(design):
        facts = {"term": factors[0].label, "n_alone": int(is_alone.sum())}
        text = Prose(text, " ", say("regression.folded.unusual_rows", **facts))
    caption = say("regression.captions.unusual_rows")
    table = pd.concat([values.reset_index(drop=True), figures], axis=1)
    table.index = pd.Index(axis_labels(values.index), name="Row")
    return Section(
        "unusual_rows", "Unusual rows", [text, Tabular(table, caption)], Part.UNUSUAL_ROWS
    )


def _on_scale_of_largest(values: Floats) -> Floats:
    """Rounded as the largest is to three digits: how small the small ones are does not matter."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    return values.round(max(2 - int(np.floor(np.log10(largest))), 0)) if largest else values
