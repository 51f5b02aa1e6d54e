"""What a report shows of subsets, penalties or components: the model in use, and the paths."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.core.fit import Fit
from islr_py.formula.design import INTERCEPT, Design
from islr_py.formula.frame import ModelFrame
from islr_py.inference.effect_plots import chosen_effect_panels
from islr_py.inference.predictor_grids import predictors_behind
from islr_py.models.shared.regression_report import fitted_equation
from islr_py.numerics.ranking import largest
from islr_py.results.charts import Axis, Chart, Labels, Layer, Line
from islr_py.results.document import Block, Part, Prose, Section, Tabular
from islr_py.results.wording import say

_MOST_TABULATED = 40
_MOST_NAMED = 3
_MOST_EFFECTS = 6
MOST_CURVES = 150
_MOST_LABELLED = 7


def largest_findings(fit: Fit, estimates: pd.Series) -> list[Prose]:
    """A sentence on the columns that weigh most, of those whose signs can be read."""
    sizes = _per_sd(fit.frame, estimates)
    leading = sizes[sizes.index.isin(lone_columns(fit.design, sizes.index))].head(_MOST_NAMED)
    if leading.empty:
        return []
    signs = {
        "rising": list(leading.index[leading > 0]),
        "falling": list(leading.index[leading < 0]),
    }
    scope = {"n": len(sizes), "is_partial": not leading.equals(sizes.head(len(leading)))}
    return [say("candidates.largest", outcome=fit.response.outcome, **signs, **scope)]


def lone_columns(design: Design, used: Container[str]) -> list[str]:
    """Of the columns in use, the numbers and dummies that can change while the rest stay fixed."""
    columns = [c for c in zip(design.columns, design.column_parts(), strict=True) if c[0] in used]
    terms = {tuple(part.variable for part in parts) for _, parts in columns}
    sources = {t: design.sources_of(*(design.terms.variables[v] for v in t)) for t in terms}
    uses = Counter(name for names in sources.values() for name in names)
    return [
        column
        for column, (first, *others) in columns
        if not others
        and (first.level is not None or not first.ending)
        and all(uses[name] == 1 for name in sources[first.variable,])
    ]


def estimates_section(fit: Fit, estimates: pd.Series, left: str, caveat: Prose) -> Section:
    """The equation, the coefficients in use, and the effect plots."""
    sizes = _per_sd(fit.frame, estimates)
    leading = sizes.index[:_MOST_TABULATED]
    shown = estimates[estimates.index.isin([INTERCEPT, *leading])]
    table = pd.DataFrame({"Estimate": shown, "Per SD": sizes.reindex(shown.index)})
    counts = {"shown": len(leading), "total": len(sizes)}
    caption = say("candidates.captions.coefficients", caveat=caveat, **counts)
    blocks: list[Block] = [Tabular(table.rename_axis("Coefficient"), caption)]
    if len(leading) == len(sizes):
        blocks.insert(0, fitted_equation(fit, left, shown))
    design = fit.design
    terms = (design.terms.labels[design.assign[design.columns.index(name)]] for name in leading)
    names = predictors_behind(fit.frame, terms)[:_MOST_EFFECTS]
    blocks += chosen_effect_panels(fit, names, say("candidates.captions.effects"))
    return Section("estimates", "Estimates", blocks, Part.ESTIMATES)


def _per_sd(frame: ModelFrame, estimates: pd.Series) -> pd.Series:
    """The non-zero slopes times their columns' standard deviations, from the largest down."""
    slopes = estimates[(estimates != 0) & (estimates.index != INTERCEPT)]
    spreads = frame.matrix[:, pd.Index(frame.design.columns).get_indexer(slopes.index)].std(axis=0)
    sizes: pd.Series = (slopes * spreads).sort_values(key=np.abs, ascending=False)
    return sizes


def path_chart(
    frame: ModelFrame, slopes: Floats, x: Floats, axis: Axis, marks: Sequence[Layer]
) -> Chart:
    """A curve for each row of ``slopes``, per standard deviation. The largest are labelled."""
    curves = slopes * frame.predictor_matrix.std(axis=0)[:, None]
    reach = np.abs(curves).max(axis=1)
    drawn = largest(reach, min(int(np.count_nonzero(reach)), MOST_CURVES))
    layers: list[Layer] = [
        Line(x, curves[j], colour="muted", thin=True) for j in drawn[_MOST_LABELLED:]
    ]
    for colour, j in enumerate(drawn[:_MOST_LABELLED]):
        name = frame.predictor_columns[j]
        layers.append(Line(x, curves[j], colour=colour, markers=len(x) == 1))
        layers.append(Labels(x[-1:], curves[j, -1:], [name], colour=colour))
    if span := float(np.ptp(x)):
        # The labels need room beyond the curves' ends.
        axis = replace(axis, limits=(x.min() - 0.03 * span, x.max() + 0.25 * span))
    alt = f"Each standardised coefficient against {axis.label}."
    return Chart("Coefficient paths", axis, Axis("Coefficient × SD"), [*layers, *marks], alt=alt)
