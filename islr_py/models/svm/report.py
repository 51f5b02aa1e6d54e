"""An SVM's plots and report, and the lessons on its support vectors and margin."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line, root
from islr_py.core.result import ChartMakers
from islr_py.data.vectors import Numeric
from islr_py.errors import count
from islr_py.formula.values import UnseenLevelError
from islr_py.inference import boundary_plots as boundaries
from islr_py.inference.bayes_boundary import Truth, bayes_error_note
from islr_py.inference.effect_plots import MOST_PANELS, axis_of, effect_panels
from islr_py.inference.predictor_grids import grid_of, typical_frame
from islr_py.models.shared import training_error as training
from islr_py.models.shared.candidates_report import lone_columns
from islr_py.models.svm.fit import SvmFit
from islr_py.numerics.ranking import largest
from islr_py.results import charts
from islr_py.results import document as doc
from islr_py.results.charts import Axis, Chart, Guide, Layer, Line, Points
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say

MOST_COEFFICIENTS = 20

_MOST_PREDICTORS_FOR_A_SLICE = 30
_GRID_WORK = 5e7
_MOST_RINGS = 1_000


def describe(fit: SvmFit) -> doc.Description:
    """The support vectors, the boundary or the fitted curve, and any coefficients."""
    vectors = {"n": fit.tot_n_sv, "share": fit.tot_n_sv / len(fit.frame)}
    if fit.classes is None:
        epsilon = tube_half_width(fit)
        rests = say("svm.findings.tube", **vectors, response=fit.design.response, epsilon=epsilon)
        effects = effect_panels(fit) if len(fit.design.predictors) > 1 else []
        blocks: list[doc.Block] = [doc.Panels(tube_charts(fit), say("svm.captions.tube")), *effects]
        main = doc.Section("fit", "The fit", blocks, doc.Part.ESTIMATES)
    else:
        rests, total = say("svm.findings.margin", **vectors), len(fit.machine_labels)
        caption = say("svm.captions.decision_values", total=total, most=MOST_PANELS)
        blocks = [*_boundary(fit), doc.Panels(decision_charts(fit), caption)]
        main = doc.Section("boundary", "The boundary", blocks, doc.Part.ESTIMATES)
    caution = say("svm.findings.untuned", settings=list(fit._constants))
    findings = [rests, *_largest_coefficient(fit), *([] if fit.procedure else [caution])]
    sections = [main, _coefficients(fit)] if fit.kernel == "linear" else [main]
    return fit.description(_headlines(fit), findings, sections, _settings(fit))


def _settings(fit: SvmFit) -> dict[str, str]:
    constants = ", ".join(f"{name} {readable(v)}" for name, v in fit._constants.items())
    facts = {
        "Kernel": f"{fit.kernel}; {constants}",
        "Scaling": "numeric columns standardised" if fit._scaling.is_scaled.any() else "none",
    }
    if len(fit._machines.contests) > 1:
        facts["Multiclass"] = f"one versus {'all' if fit._is_one_versus_all else 'one'}"
    if (fit._cost_multipliers != 1).any():
        pairs = zip(fit.response.class_labels, fit._cost_multipliers, strict=True)
        facts["Class weights"] = ", ".join(f"{k} {readable(w)}" for k, w in pairs)
    return facts


def _headlines(fit: SvmFit) -> list[doc.Headline]:
    n, error = len(fit.frame), training.training_error(fit)
    vectors = doc.Headline("Support vectors", f"{fit.tot_n_sv:,}", f"of {count(n, 'row')}")
    if fit.classes is None:
        return [
            vectors,
            training.r_squared_headline(training.training_r_squared(fit)),
            doc.Headline("RMSE", readable(np.sqrt(error)), "typical error, training rows"),
        ]
    baseline = f"{percent(1 - np.bincount(fit.observed(fit.frame)).max() / n)} with no predictors"
    last = doc.Headline("Cost", readable(fit.cost), "of violating the margin")
    if fit.kernel == "linear" and isinstance(width := fit.margin_width(), float):
        last = doc.Headline("Margin width", readable(width), f"in the {fit._scaling.units}")
    return [vectors, doc.Headline("Training error", percent(error), baseline), last]


def _largest_coefficient(fit: SvmFit) -> list[doc.Prose]:
    """Only scaled columns can be compared, and only one machine has a single direction."""
    scaled = fit._scaling.is_scaled
    if fit.kernel != "linear" or len(fit.machine_labels) > 1 or scaled.sum() < 2:
        return []
    slopes = fit._machines.slopes[:, 0] * scaled
    if not slopes.any():
        return []
    at = int(np.abs(slopes).argmax())
    rises, design = bool(slopes[at] > 0), fit._scaling.design
    column, labels = design.columns[at], fit.response.class_labels
    if column not in lone_columns(design, set(design.columns)):
        return []
    words = {"level": labels[rises] if labels else None, "response": fit.design.response}
    return [say("svm.findings.coefficient", column=column, rises=rises, **words)]


def _boundary(fit: SvmFit) -> list[doc.Block]:
    try:
        drawn = boundary_charts(fit) if has_boundary(fit) else []
    except UnseenLevelError:
        return []  # Typical values can form a cell of interaction(a, b) that no row has.
    caption = say("svm.captions.boundary", n_predictors=len(fit.design.predictors))
    return [doc.Panels(drawn, caption)] if drawn else []


def _coefficients(fit: SvmFit) -> doc.Section:
    classifies = bool(fit.classes)
    caption = say("svm.captions.coefficient_bars", units=fit._scaling.units, classifies=classifies)
    blocks: list[doc.Block] = [doc.Panels(coefficient_charts(fit), caption)]
    if len(fit.machine_labels) == 1:
        table = pd.DataFrame(
            {"As fitted": fit.coef(), "In the data's units": fit.coef(scaled=False)}
        )
        slopes = np.sort(largest(np.abs(table.to_numpy()[1:, 0]), MOST_COEFFICIENTS))
        shown = table.iloc[[0, *(1 + slopes)]]
        caption = say(
            "svm.captions.coefficients", is_cut=len(shown) < len(table), classifies=classifies
        )
        blocks.append(doc.Tabular(shown.rename_axis("Term"), caption))
    return doc.Section("coefficients", "Coefficients", blocks, doc.Part.ESTIMATES)


def support_vectors_lesson(fit: SvmFit) -> Lessons:
    formula, classifies = "share = support vectors / rows", bool(fit.classes)
    lines = [line("share", Number(fit.tot_n_sv) / fit.nobs(), fit.tot_n_sv / fit.nobs())]
    return lesson("support vectors", "support_vectors", formula, lines, classifies=classifies)


def margin_lesson(fit: SvmFit) -> Lessons:
    if fit.kernel != "linear" or len(fit.classes or ()) != 2:
        return {}
    squares = float(np.sum(fit.coef().to_numpy()[1:] ** 2))
    formula = "width = 2 / √Σ w², where w are the boundary's coefficients"
    lines = [line("width", Number(2) / root(squares), np.asarray(fit.margin_width()).item())]
    return lesson("margin", "margin", formula, lines, response=fit.design.response)


def chart_makers(fit: SvmFit) -> ChartMakers:
    """What ``which=`` may name. A classifier's default is its boundary, if that says much."""
    makers = {"fit": tube_charts}
    if fit.classes is not None:
        makers = {"boundary": boundary_charts, "decision": decision_charts}
        if not has_boundary(fit):
            makers = dict(reversed(makers.items()))
    makers["coefficients"] = coefficient_charts
    return {name: partial(maker, fit) for name, maker in makers.items()}


def has_boundary(fit: SvmFit) -> bool:
    """Whether a plane through two predictors says much about this classifier."""
    is_narrow = len(fit.design.predictors) <= _MOST_PREDICTORS_FOR_A_SLICE
    return is_narrow and len(boundaries.continuous_predictors(fit.frame)) >= 2


def boundary_charts(
    fit: SvmFit, variables: Sequence[str] | None = None, bayes: Truth = None
) -> list[Chart]:
    """The regions, the margins and the support vectors, in the plane of two predictors."""
    if boundaries.is_on_a_line(fit, variables):
        return boundaries.boundary_charts(fit, variables, bayes)
    work_per_point = fit.tot_n_sv + 10 * fit._scaling.design.width
    points = int(np.clip(np.sqrt(_GRID_WORK / work_per_point), 40, 150))
    names = _most_telling(fit) if variables is None else variables
    plane = boundaries.plane_of(fit.frame, names, points)
    layers: list[Layer]
    if len(fit._machines.contests) > 1:
        layers = boundaries.class_regions(fit, plane)
    else:
        values = plane.on_grid(fit.predict_scores(plane.rows))
        contour = partial(charts.Contour, plane.x, plane.y, values, colour="ink")
        layers = [
            charts.Regions(plane.x, plane.y, np.heaviside(values, 0)),
            contour([0], label="Boundary"),
            contour([-1, 1], "dashed", label="Margins"),
        ]
    layers += [*_rings(fit, *plane.coordinates()), *boundaries.class_points(fit, plane)]
    layers += boundaries.bayes_edges(fit, plane, bayes)
    note = bayes_error_note(fit, bayes)
    return [plane.chart(f"Decision regions for {fit.design.response}", layers, note=note)]


def decision_charts(fit: SvmFit) -> list[Chart]:
    """For each of the first twelve machines, the training rows' decision values by class."""
    values, codes = fit._decision_values(fit.frame), fit.observed(fit.frame)
    classes = Axis.of_levels(fit.design.response, fit.response.class_labels)
    guides = [Guide(dash="solid", label="Boundary")]
    guides += [Guide(y=margin, dash="dashed", label="Margins") for margin in (-1, 1)]
    panels = []
    for label, column in zip(fit.machine_labels[:MOST_PANELS], values.T, strict=False):
        boxes = charts.Boxes([column[codes == k] for k in range(len(fit.classes or ()))])
        alt = f"Decision values of the machine {label} in each class of the training rows."
        panels.append(Chart(label, classes, Axis("Decision value"), [*guides, boxes], alt=alt))
    return panels


def tube_charts(fit: SvmFit) -> list[Chart]:
    """The rows and the tube of free errors: along the only predictor, or the fitted values."""
    frame, response, names = fit.frame, fit.design.response, fit.design.predictors
    if len(names) == 1 and boundaries.continuous_predictors(frame):
        grid, source = grid_of(frame, names[0]), frame.sources[names[0]]
        assert isinstance(source, Numeric)
        (axis, along), rows = axis_of(frame, names[0], grid), typical_frame(frame, {names[0]: grid})
        x, curve = source.values, rows.series(fit.predict_mean(rows)).to_numpy()
    else:
        axis, x = Axis("Fitted value"), fit.predict_mean(frame)
        along = curve = np.array([x.min(), x.max()])
    y, half = fit.observed(frame), tube_half_width(fit)
    layers = [
        charts.Band(along, curve - half, curve + half, label="Within epsilon"),
        *_rings(fit, x, y),
        Points(x, y),
        Line(along, curve, label="Prediction", colour="ink"),
    ]
    alt = f"{response} against {axis.label}, with the prediction and the support vectors."
    return [Chart("Fit to the training rows", axis, Axis(response), layers, alt=alt)]


def tube_half_width(fit: SvmFit) -> float:
    """Epsilon in the response's own units."""
    return fit._machines.settings.epsilon * fit._scaling.response_spread


def coefficient_charts(fit: SvmFit) -> list[Chart]:
    """The largest coefficients of each of the first twelve linear machines."""
    table = np.atleast_2d(fit.coef())[:MOST_PANELS, 1:]
    panels = []
    for label, row in zip(fit.machine_labels, table, strict=False):
        most = MOST_COEFFICIENTS if len(table) == 1 else MOST_COEFFICIENTS // 2
        by_size = pd.Series(row, fit._scaling.design.columns).sort_values(key=abs, ascending=False)
        shown = by_size.head(most)
        alt = f"Coefficients for {label}. The largest in size is that of {shown.index[0]}."
        axis, size = f"Coefficient, in the {fit._scaling.units}", (4.9, 1.1 + 0.19 * len(shown))
        chart = Chart.of_bars(label, axis, shown, alt, Guide(x=0))
        panels.append(replace(chart, size=size) if len(table) == 1 else chart)
    return panels


def _most_telling(fit: SvmFit) -> list[str]:
    """The two continuous predictors with the largest share of their variance between classes."""
    names, codes = boundaries.continuous_predictors(fit.frame), fit.observed(fit.frame)

    def share_between(name: str) -> float:
        source = fit.frame.sources[name]
        assert isinstance(source, Numeric)
        column = pd.Series(source.values)
        return float(np.var(column.groupby(codes).transform("mean")) / np.var(column))

    best = sorted(names, key=share_between)[-2:]
    return [name for name in names if name in best]


def _rings(fit: SvmFit, x: Floats, y: Floats) -> list[Layer]:
    """Rings round the support vectors, unless there are so many that they would hide the rows."""
    if not 0 < fit.tot_n_sv <= _MOST_RINGS:
        return []
    return [Points(x[fit.index], y[fit.index], "ring", 2.0, label="Support vector", colour="muted")]
