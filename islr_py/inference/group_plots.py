"""Plots of a mixed model's groups: their share of the variance, and their fitted lines."""

from collections.abc import Sequence

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.data.vectors import Factor, Vector
from islr_py.formula.values import UnseenLevelError
from islr_py.inference.mixed_model import MixedModel
from islr_py.inference.predictor_grids import plottable_predictors, typical_frame
from islr_py.inference.random_terms import VarianceComponent
from islr_py.plots.thinning import evenly
from islr_py.results.charts import Axis, Bars, Chart, Layer, Line
from islr_py.results.document import Panels
from islr_py.results.wording import say

_MOST_LINES, _MOST_LEVELS, _POINTS = 30, 12, 40


def variance_chart(fit: MixedModel) -> Chart:
    """A bar for the fixed terms, each grouping factor and the rest."""
    fixed, between, rest = fit.variance_shares()
    shares = {"Fixed terms": fixed} if fit.design.terms.terms else {}
    shares |= between | {"Within groups": rest}
    bars = Bars(np.arange(len(shares)), 100 * np.array([*shares.values()]), True, 0.5)
    axes = Axis("Share of the variance (%)"), Axis.of_levels("", list(shares), reverse=True)
    return Chart("", *axes, [bars], alt="The share of the variance that each source has.")


def group_lines(fit: MixedModel, names: Sequence[str], n_asked: int = 0) -> Panels | None:
    """Along a predictor that varies within groups: one asked for, one with a random slope, or any.

    Each group's line covers only its own values of that predictor.
    """
    terms = [fit.term_of(part) for part in fit.components]
    sloped = {
        name: term.group
        for term in terms
        for name in fit.design.sources_of(*term.effects.variables.values())
        if name in names
    }
    for name in dict.fromkeys([*names[:n_asked], *sloped, *names]):
        for group in [sloped[name]] if name in sloped else fit.n_groups:
            parts = [part for part in fit.components if part.group == group]
            if panels := _lines(fit, name, parts):
                return panels
    return None


def _lines(fit: MixedModel, name: str, parts: Sequence[VarianceComponent]) -> Panels | None:
    frame, source = fit.frame, fit.frame.sources[name]
    codes = parts[0].positions(fit.term_of(parts[0]).groups(frame))
    values = _values(source)
    distinct, first = np.unique(values, return_index=True)
    is_numeric = not isinstance(source, Factor)
    low, high = np.full((2, len(parts[0].levels)), [[np.inf], [-np.inf]])
    np.minimum.at(low, codes, values)
    np.maximum.at(high, codes, values)
    if (high > low).mean() < 0.5 or (not is_numeric and len(distinct) > _MOST_LEVELS):
        return None
    picked, own = first[evenly(len(first), _POINTS)], _describing(fit, codes)
    ranked = np.argsort(np.bincount(codes, fit.linear_predictor(frame)) / np.bincount(codes))
    shown, members = (
        ranked[evenly(len(ranked), _MOST_LINES)],
        np.unique(codes, return_index=True)[1],
    )
    varied = {k: frame.sources[k].take(np.repeat(members[shown], len(picked))) for k in own}
    try:
        grid = typical_frame(frame, {name: source.take(picked)})
        each = typical_frame(frame, varied | {name: source.take(np.tile(picked, len(shown)))})
    except UnseenLevelError:
        return None
    needed = {label for part in parts for label in fit.term_of(part).effects.variables}
    if len(each) < len(picked) * len(shown) or len(grid) < len(picked) or needed - {*each.effects}:
        return None
    x, typical, lines = (
        values[picked],
        fit.linear_predictor(grid, []),
        fit.linear_predictor(each, []),
    )
    for part in parts:
        modes = np.repeat(part.modes[shown], len(picked), axis=0)
        lines += np.sum(modes * fit.term_of(part).matrix(each), axis=1)
    mean, layers = fit.family.link.mean, list[Layer]()
    for j, y in zip(shown, mean(lines).reshape(len(shown), -1), strict=True):
        at = (x >= low[j]) & (x <= high[j]) if is_numeric else np.isin(x, values[codes == j])
        label = None if layers else "One group"
        layers.append(Line(x[at], y[at], thin=True, colour="muted", label=label))
    link = fit.link_name != "identity"
    label = "Typical group" if link else "Population"
    layers.append(Line(x, mean(typical), markers=not is_numeric, weight=1.5, label=label))
    if isinstance(source, Factor):
        axis = Axis.of_levels(name, source.labels)
    else:
        axis = Axis(name, dates=source.kind == "date", zone=source.zone)
    alt = f"The fitted line of each group of {parts[0].group}."
    chart = Chart(f"By {parts[0].group}", axis, Axis(fit.response.outcome), layers, alt=alt)
    caption = say(
        "mixed.report.lines",
        group=parts[0].group,
        shown=len(shown),
        total=len(low),
        is_numeric=is_numeric,
        link=link,
        own=own,
        has_others=len(fit.design.predictors) > 1,
        has_offset=frame.offset is not None,
    )
    return Panels([chart], caption)


def _describing(fit: MixedModel, codes: Ints) -> list[str]:
    """The predictors that never vary within a group."""
    members, names = np.unique(codes, return_index=True)[1][codes], plottable_predictors(fit.frame)
    columns = {name: _values(fit.frame.sources[name]) for name in names}
    return [name for name, values in columns.items() if (values == values[members]).all()]


def _values(source: Vector) -> Floats | Ints:
    return source.codes if isinstance(source, Factor) else source.values
