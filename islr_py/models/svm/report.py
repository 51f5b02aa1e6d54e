"""An SVM's report, and the lessons on its support vectors and margin."""

import numpy as np
import pandas as pd

from islr_py.assess.teaching.arithmetic import Lessons, Number, lesson, line, root
from islr_py.errors import count
from islr_py.formula.values import UnseenLevelError
from islr_py.inference.effect_plots import MOST_PANELS, effect_panels
from islr_py.models.shared import training_error as training
from islr_py.models.svm import charts
from islr_py.models.svm.fit import SvmFit
from islr_py.numerics.ranking import largest
from islr_py.results.document import (
    Block,
    Description,
    Headline,
    Panels,
    Part,
    Prose,
    Section,
    Tabular,
)
from islr_py.results.readable import percent, readable
from islr_py.results.wording import say


def describe(fit: SvmFit) -> Description:
    """The support vectors, the boundary or the fitted curve, and any coefficients."""
    return fit.description(_headlines(fit), _findings(fit), _sections(fit), _settings(fit))


def _settings(fit: SvmFit) -> dict[str, str]:
    """The kernel, the scaling, and how classes are weighted and compared."""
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


def _headlines(fit: SvmFit) -> list[Headline]:
    """The support vectors, and the fit to the training rows."""
    n, error = len(fit.frame), training.training_error(fit)
    vectors = Headline("Support vectors", f"{fit.tot_n_sv:,}", f"of {count(n, 'row')}")
    if fit.classes is None:
        return [
            vectors,
            training.r_squared_headline(training.training_r_squared(fit)),
            Headline("RMSE", readable(np.sqrt(error)), "typical error, training rows"),
        ]
    baseline = f"{percent(1 - np.bincount(fit.observed(fit.frame)).max() / n)} with no predictors"
    last = Headline("Cost", readable(fit.cost), "of violating the margin")
    if fit.kernel == "linear" and isinstance(width := fit.margin_width(), float):
        last = Headline("Margin width", readable(width), f"in the {fit._scaling.units}")
    return [vectors, Headline("Training error", percent(error), baseline), last]


def _findings(fit: SvmFit) -> list[Prose]:
    """What the fit rests on, the largest coefficient, and a caution on the settings."""
    vectors = {"n": fit.tot_n_sv, "share": fit.tot_n_sv / len(fit.frame)}
    if fit.classes is None:
        epsilon = charts.tube_half_width(fit)
        rests = say("svm.findings.tube", **vectors, response=fit.design.response, epsilon=epsilon)
    else:
        rests = say("svm.findings.margin", **vectors)
    caution = say("svm.findings.untuned", settings=", ".join(fit._constants))
    return [rests, *_largest_coefficient(fit), *([] if fit.procedure else [caution])]


def _sections(fit: SvmFit) -> list[Section]:
    """The boundary or the fitted curve, and any coefficients."""
    if fit.classes is None:
        effects = effect_panels(fit) if len(fit.design.predictors) > 1 else []
        blocks: list[Block] = [Panels(charts.tube_charts(fit), say("svm.captions.tube")), *effects]
        main = Section("fit", "The fit", blocks, Part.ESTIMATES)
    else:
        blocks = [*_boundary(fit), _decisions(fit)]
        main = Section("boundary", "The boundary", blocks, Part.ESTIMATES)
    return [main, _coefficients(fit)] if fit.kernel == "linear" else [main]


def _largest_coefficient(fit: SvmFit) -> list[Prose]:
    """Only scaled columns can be compared, and only one machine has a single direction."""
    scaled = fit._scaling.is_scaled
    if fit.kernel != "linear" or len(fit.machine_labels) > 1 or scaled.sum() < 2:
        return []
    slopes = fit._machines.slopes[:, 0] * scaled
    if not slopes.any():
        return []
    at = int(np.abs(slopes).argmax())
    rises = bool(slopes[at] > 0)
    column, labels = fit._scaling.design.columns[at], fit.response.class_labels
    if labels:
        return [say("svm.findings.class_coefficient", column=column, level=labels[rises])]
    response = fit.design.response
    return [say("svm.findings.coefficient", column=column, rises=rises, response=response)]


def _boundary(fit: SvmFit) -> list[Block]:
    try:
        drawn = charts.boundary_charts(fit) if charts.has_boundary(fit) else []
    except UnseenLevelError:
        return []  # Typical values can form a cell of interaction(a, b) that no row has.
    caption = say("svm.captions.boundary", n_predictors=len(fit.design.predictors))
    return [Panels(drawn, caption)] if drawn else []


def _decisions(fit: SvmFit) -> Block:
    caption = say("svm.captions.decision_values", total=len(fit.machine_labels), most=MOST_PANELS)
    return Panels(charts.decision_charts(fit), caption)


def _coefficients(fit: SvmFit) -> Section:
    classifies = bool(fit.classes)
    caption = say("svm.captions.coefficient_bars", units=fit._scaling.units, classifies=classifies)
    blocks: list[Block] = [Panels(charts.coefficient_charts(fit), caption)]
    if len(fit.machine_labels) == 1:
        table = pd.DataFrame(
            {"As fitted": fit.coef(), "In the data's units": fit.coef(scaled=False)}
        )
        slopes = np.sort(largest(np.abs(table.to_numpy()[1:, 0]), charts.MOST_COEFFICIENTS))
        shown = table.iloc[[0, *(1 + slopes)]]
        caption = say(
            "svm.captions.coefficients", is_cut=len(shown) < len(table), classifies=classifies
        )
        blocks.append(Tabular(shown.rename_axis("Term"), caption))
    return Section("coefficients", "Coefficients", blocks, Part.ESTIMATES)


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
