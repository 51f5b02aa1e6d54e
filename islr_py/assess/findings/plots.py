"""A report's plots of effects, under the level, the errors and the names of its findings."""

from dataclasses import replace

from islr_py.assess.findings.account import Account
from islr_py.inference.capabilities import has_least_squares
from islr_py.inference.confidence import Confidence
from islr_py.inference.diagnostic_plots import has_one_curve
from islr_py.inference.effect_plots import effect_panels
from islr_py.results.charts import Band, Chart, Intervals, Layer, Line
from islr_py.results.display_names import DisplayNames
from islr_py.results.document import Panels, Prose
from islr_py.results.wording import say

_MOST_DOTS = 600


def effect_figures(account: Account) -> list[Panels]:
    """The terms of a model with curves; the one curve over the data; or each predictor's plot."""
    fit, basis = account.fit, account.basis
    confidence = Confidence(account.level, basis.vcov, not fit.several_classes)
    level = confidence.percent if basis.has_errors else None
    options = {"level": account.level, "vcov": basis.vcov}
    if fit.has_curves:
        has_dots = fit.link_name == "identity" and len(fit.frame) <= _MOST_DOTS
        charts = fit.charts("terms", residuals=has_dots, **options)
        counts = {"shown": len(charts), "total": len(account.terms)}
        caption = say("findings.captions.terms", level=level, has_dots=has_dots, **counts)
        figures = [Panels(charts, caption)]
    elif has_least_squares(fit) and has_one_curve(fit):
        charts = fit.charts("fit", **options)
        is_wide = any(map(_is_prediction_band, charts[0].layers))
        caption = say("findings.captions.one_curve", level=level, has_prediction_band=is_wide)
        figures = [Panels(charts, caption)]
    else:
        first = [predictor.name for predictor in account.ranked]
        figures = effect_panels(fit, first, confidence, bands=basis.has_errors)
    is_noted = basis.method and confidence.is_asked
    method = say("findings.captions.bands", method=basis.method) if is_noted else Prose()
    method = Prose(*[say("mixed.report.typical")] * account.is_conditional, method)
    return [
        Panels([_finished(chart, account) for chart in found.charts], Prose(found.caption, method))
        for found in figures
    ]


def _is_prediction_band(layer: Layer) -> bool:
    return isinstance(layer, Line) and layer.dash == "dashed"


def _finished(chart: Chart, account: Account) -> Chart:
    """Without the note that the caption replaces, or any limits that cannot be trusted."""
    layers = chart.layers
    if not account.basis.has_errors:
        layers = [
            replace(x, lower=x.estimate, upper=x.estimate) if isinstance(x, Intervals) else x
            for x in layers
            if not (isinstance(x, Band) or _is_prediction_band(x))
        ]
    return _labelled(replace(chart, layers=layers, note=""), account.names)


def _labelled(chart: Chart, names: DisplayNames) -> Chart:
    x, legend, layers = chart.x, chart.legend_title, chart.layers
    ticks = x.ticks and {at: names.level(x.label, text) for at, text in x.ticks.items()}
    if legend:
        layers = [replace(k, label=k.label and names.level(legend, k.label)) for k in layers]
    return replace(
        chart,
        title=names.name(chart.title),
        x=replace(x, label=names.name(x.label), ticks=ticks),
        y=replace(chart.y, label=names.name(chart.y.label)),
        layers=layers,
        legend_title=legend and names.name(legend),
    )
