"""The plots and report of principal components."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from islr_py.arguments import number, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.core.result import NamedCharts
from islr_py.data.columns import read_column
from islr_py.errors import DataError, count
from islr_py.formula.inputs import PerRow
from islr_py.formula.values import as_factor
from islr_py.models.prcomp.fit import PrincipalComponents
from islr_py.models.shared.unsupervised.cluster_profiles import MOST_GROUPS, grouped_points
from islr_py.models.shared.unsupervised.observations import Observations
from islr_py.models.shared.unsupervised.result import description
from islr_py.numerics.ranking import largest
from islr_py.results import charts
from islr_py.results.charts import Axis, Chart, Layer
from islr_py.results.code import Code, RCall, Statement
from islr_py.results.document import Description, Headline, Panels, Part, Prose, Section, Tabular
from islr_py.results.printing import axis_labels, label_text
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

_ENOUGH = 0.9
_MOST_COMPONENT_ROWS, _MOST_COMPONENT_COLUMNS, _MOST_VARIABLES = 12, 5, 20
_NAMED_LOADINGS, _EXTREME_ROWS = 4, 4
_NO_VARIANCE = 1e-20
_USUAL_COMPONENTS = 70
_MOST_LABELLED_ROWS, _LEADING_ROWS = 70, 12
_MOST_ARROWS, _LEADING_ARROWS = 20, 10
_MOST_BARS = 10
_ARROW_REACH = 0.85
_BIPLOT_SIZE = (6.8, 6.2)


def describe(fit: PrincipalComponents) -> Description:
    """How the variance divides, what the leading components weigh, and the biplot."""
    observations, pve = fit.observations, fit.pve
    needed = int(np.searchsorted(pve.cumsum(), _ENOUGH - 1e-12)) + 1
    is_centred = observations.center is not None
    whole = "variance" if is_centred else "variation about zero"
    headlines = [
        Headline(str(name), percent(share), f"share of {whole}")
        for name, share in pve.head(2).items()
    ]
    headlines.append(Headline("Components for 90%", f"{needed:,}", f"out of {len(pve):,}"))
    leading = 1 if len(pve) < 3 else min(needed, 2)
    figures = {"share": pve.head(leading).sum(), "variables": len(fit.rotation), "needed": needed}
    scaled = observations.scale is not None
    overall = say("prcomp.variance", leading=leading, centred=is_centred, scaled=scaled, **figures)
    described = [j for j in range(min(fit.rank, 2)) if pve.iloc[j] > _NO_VARIANCE]
    findings = [overall, *(_sentence(fit.rotation.iloc[:, j]) for j in described)]
    sections = [_variance(fit), _loadings(fit), _scores(fit)]
    content = headlines, findings, sections
    centring = "on each variable's mean" if is_centred else "none"
    return description(fit, observations, {"Centring": centring}, content, _calls(fit))


def _sentence(loadings: pd.Series) -> Prose:
    """Name the variables whose loadings are at least half the largest."""
    top = loadings.iloc[largest(loadings.abs().to_numpy(), _NAMED_LOADINGS)]
    top = top[top.abs() >= top.abs().max() / 2]
    weight = float(np.square(top).sum())
    parts = [say("prcomp.loading", variable=label_text(name), loading=x) for name, x in top.items()]
    return say("prcomp.component", component=loadings.name, loadings=parts, weight=weight)


def _variance(fit: PrincipalComponents) -> Section:
    pve = fit.pve
    columns = {"Standard deviation": fit.sdev, "Share (%)": 100 * pve}
    table = pd.DataFrame({**columns, "Cumulative (%)": 100 * pve.cumsum()})
    table = table[pve > _NO_VARIANCE].head(_MOST_COMPONENT_ROWS).rename_axis("Component")
    caption = say("prcomp.captions.variance", shown=len(table), total=len(pve))
    elbow = say("prcomp.captions.scree")
    blocks = (Tabular(table, caption), Panels(fit.charts(["scree", "cumulative"]), elbow))
    return Section("variance_explained", "Variance explained", blocks, Part.ESTIMATES)


def _loadings(fit: PrincipalComponents) -> Section:
    table = fit.rotation.iloc[:, :_MOST_COMPONENT_COLUMNS].rename_axis("Variable")
    caption = say("prcomp.captions.loadings", total=len(table), most=_MOST_VARIABLES)
    if len(table) > _MOST_VARIABLES:
        weights = np.square(table.to_numpy()[:, :2]).sum(axis=1)
        table = table.iloc[largest(weights, _MOST_VARIABLES)]
    bars = Panels(fit.charts("loadings"), say("prcomp.captions.loading_bars"))
    blocks = (Tabular(table.round(3), caption), bars)
    return Section("loadings", "Loadings", blocks, Part.ESTIMATES)


def _scores(fit: PrincipalComponents) -> Section:
    scores = fit.x.iloc[:, :_MOST_COMPONENT_COLUMNS]
    order = np.argsort(-scores.to_numpy()[:, 0], kind="stable")
    if len(order) > 2 * _EXTREME_ROWS:
        order = np.append(order[:_EXTREME_ROWS], order[-_EXTREME_ROWS:])
    table = scores.iloc[order].set_axis(pd.Index(axis_labels(scores.index[order]), name="Row"))
    ends = Tabular(table, say("prcomp.captions.extreme_scores"), names_rows=True)
    caption = say("prcomp.captions.biplot")
    biplot = [Panels(fit.charts("biplot", scale=0), caption)] if fit.rank > 1 else []
    return Section("scores", "Scores", [*biplot, ends])


def _calls(fit: PrincipalComponents) -> tuple[Statement, RCall]:
    observations = fit.observations
    options: dict[str, bool | int] = {} if observations.center is not None else {"center": False}
    if fit.rank < len(fit.sdev):
        options["rank"] = fit.rank
    in_r = {**options, **({} if observations.scale is None else {"scale": True})}
    dotted = {name if name == "center" else f"{name}.": value for name, value in in_r.items()}
    python = Statement(observations.python("prcomp", **options), "fit")
    return python, RCall("prcomp", [Code(observations.r_values)], dotted)


def scree(fit: PrincipalComponents, npcs: int | None = None) -> list[Chart]:
    """Each component's share of the variance."""
    return [_shares(fit.pve, npcs, "Scree plot", "Variance explained (%)")]


def cumulative(fit: PrincipalComponents, npcs: int | None = None) -> list[Chart]:
    """The share of the variance in the first so many components."""
    return [_shares(fit.pve.cumsum(), npcs, "Cumulative variance", "Variance explained so far (%)")]


def loadings(fit: PrincipalComponents, choices: Sequence[int] | None = None) -> list[Chart]:
    """A panel of the largest loadings for each chosen component."""
    panels = []
    for component in _chosen(fit, range(1, min(fit.rank, 2) + 1) if choices is None else choices):
        column = fit.rotation.iloc[:, component]
        shown = column.iloc[largest(column.abs().to_numpy(), _MOST_BARS)]
        some = f", the {len(shown)} largest" if len(shown) < len(column) else ""
        variables = Axis.of_levels("", list(shown.index), reverse=True)
        layers: list[Layer] = [
            charts.Guide(x=0),
            charts.Bars(np.arange(len(shown)), shown, horizontal=True),
        ]
        alt = f"The loadings of {column.name}. The largest is that of {shown.index[0]}."
        title = f"{column.name} loadings{some}"
        panels.append(Chart(title, Axis("Loading"), variables, layers, alt=alt))
    return panels


def scores(
    fit: PrincipalComponents, choices: Sequence[int] = (1, 2), groups: PerRow = None
) -> list[Chart]:
    """The rows on two components, coloured by any groups."""
    pair, axes = _plane(fit, choices)
    layers = _rows(fit.x.to_numpy()[:, pair], fit.observations, groups)
    alt = f"{fit.nobs():,} rows as points."
    return [Chart("Scores", *axes, layers, alt=alt, equal_scales=True)]


def _plane(fit: PrincipalComponents, choices: Sequence[int]) -> tuple[list[int], tuple[Axis, Axis]]:
    if fit.rank < 2:
        raise DataError("This plot needs two components, but this fit has only one.")
    pair = _chosen(fit, choices)
    if len(set(pair)) != 2 or len(pair) != 2:
        raise DataError(f"choices= must name two different components, not {choices!r}.")
    x, y = (Axis(f"PC{j + 1} ({percent(fit.pve.iloc[j])} of variance)") for j in pair)
    return pair, (x, y)


def biplot(
    fit: PrincipalComponents,
    choices: Sequence[int] = (1, 2),
    scale: float = 1,
    groups: PerRow = None,
) -> list[Chart]:
    """Scores over λ as points and loadings times λ as arrows, where λ = (sdev √n)^scale."""
    pair, axes = _plane(fit, choices)
    spreads = fit.sdev.to_numpy()
    # A component with no variance must not have its rounding error magnified.
    floored = np.maximum(spreads[pair], 1e-8 * spreads[0])
    factors = (floored * np.sqrt(fit.nobs())) ** number("scale", scale, 0, 1)
    points, tips = fit.x.to_numpy()[:, pair] / factors, fit.rotation.to_numpy()[:, pair] * factors
    stretch = _ARROW_REACH * (np.abs(points).max() or 1) / np.abs(tips).max()
    arrows = _leading(tips, _MOST_ARROWS, _LEADING_ARROWS)
    named = _leading(points, _MOST_LABELLED_ROWS, _LEADING_ROWS)
    (x, y), origin = (tips[arrows] * stretch).T, np.zeros(len(arrows))
    observations, row_labels = fit.observations, axis_labels(fit.observations.index[named])
    layers = [
        *_rows(points, observations, groups),
        charts.Segments(origin, origin, x, y, arrows=True, colour="accent"),
        charts.Labels(x, y, list(observations.columns[arrows]), colour="accent", size=1.1),
        charts.RowNames(points[named, 0], points[named, 1], row_labels, colour="ink", size=0.9),
    ]
    step = float(f"{np.abs(tips).max() / 2:.0e}")
    ticks = {j * step * stretch: readable(float(f"{j * step:.2g}")) for j in range(-3, 4)}
    some = f", with the {len(arrows)} longest of {len(tips):,} arrows"
    chart = Chart(
        "Biplot" + (some if len(arrows) < len(tips) else ""),
        *axes,
        layers,
        alt=f"{len(points):,} rows as points and {count(len(arrows), 'variable')} as arrows.",
        size=_BIPLOT_SIZE,
        top=Axis("Loading (arrows)" if scale == 0 else "Scaled loading (arrows)", ticks),
        equal_scales=True,
    )
    return [chart]


def _leading(points: Floats, most: int, leading: int) -> Ints:
    """All the points if there are at most ``most``; otherwise those farthest from the origin."""
    return largest(np.hypot(*points.T), most if len(points) <= most else leading)


def _rows(points: Floats, observations: Observations, groups: PerRow) -> list[Layer]:
    if groups is None:
        return [charts.Points(*points.T)]
    inputs = observations.inputs
    if isinstance(groups, str):
        groups = inputs.column(groups, "groups=")
    column = pd.Series(inputs.aligned(groups, "groups=")).take(observations.positions)
    factor = as_factor(read_column(column, "groups=", as_labels=True)).without_unused_levels()
    names = [*factor.labels, *(["NA"] if factor.missing().any() else [])]
    if len(names) > MOST_GROUPS:
        raise DataError(f"groups= has {len(names):,} values; at most {MOST_GROUPS} can be shown.")
    return grouped_points(points[:, 0], points[:, 1], factor.codes % len(names), names)


def _chosen(fit: PrincipalComponents, choices: Sequence[int]) -> list[int]:
    """Component numbers, 1 for PC1, as positions."""
    return [whole_number("choices", c, 1, fit.rank) - 1 for c in np.ravel(choices).tolist()]


def _shares(shares: pd.Series, npcs: int | None, title: str, label: str) -> Chart:
    shown = 100 * shares.iloc[: _USUAL_COMPONENTS if npcs is None else whole_number("npcs", npcs)]
    some = f" (first {len(shown):,} of {len(shares):,})" if len(shown) < len(shares) else ""
    return Chart(
        title,
        Axis(f"Principal component{some}", integers=True),
        Axis(label, limits=(0, 1.06 * shown.max())),
        [charts.Line(np.arange(len(shown)) + 1, shown, markers=True)],
        alt=f"{title} of {count(len(shown), 'component')}, starting at {percent(shares.iloc[0])}.",
    )


CHARTS: NamedCharts = {
    maker.__name__: maker for maker in (scree, cumulative, biplot, scores, loadings)
}
