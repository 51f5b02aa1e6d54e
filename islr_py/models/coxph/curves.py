"""The survival curves that a Cox model predicts: S(t | x) = exp(-H(t | x))."""

from typing import NamedTuple

import numpy as np

from islr_py.arrays import Floats
from islr_py.data.frames import Data
from islr_py.data.vectors import Factor
from islr_py.errors import DataError, count, warn
from islr_py.formula.frame import ModelFrame
from islr_py.models.coxph.predictions import HazardModel
from islr_py.models.shared.curves.result import SurvivalCurves
from islr_py.numerics.kaplan_meier import Curve
from islr_py.numerics.memory import check_memory
from islr_py.results.code import Code, PythonCall, PythonScript, RCall
from islr_py.results.document import Description
from islr_py.results.printing import axis_labels

_AT_THE_MEANS = (
    "Without new rows, the curve is for a row at fit.means: numbers at their mean, and factors and "
    "0/1 columns at their first level. That is not the sample's average curve."
)
_LONGEST_LABEL = 40


class _Subject(NamedTuple):
    label: str
    stratum: int
    x: Floats
    eta: float


def predicted_curves(
    fit: HazardModel, newdata: Data | None, conf_type: str, level: float
) -> SurvivalCurves:
    """A curve for each complete new row: in its own stratum, or in each if it names none."""
    subjects, strata = _subjects(fit, newdata), fit.baseline_hazard.stratum
    edges = np.searchsorted(strata, np.arange(len(fit.stratum_centres) + 1))
    spans = [slice(*edges[one.stratum : one.stratum + 2]) for one in subjects]
    check_memory("There are too many curves.", 4 * sum(at.stop - at.start for at in spans))
    pairs = zip(subjects, spans, strict=True)
    curves = {one.label: _curve(fit, one, at) for one, at in pairs if at.stop > at.start}
    given = [Code("fit"), *[Code("newdata")] * (newdata is not None)]
    options = {"conf_type": conf_type, "conf_int": level}
    options = {name: value for name, value in options.items() if value not in ("log", 0.95)}
    code = PythonScript(fit.python_code, PythonCall("survfit", given, options))
    notes = (*fit.notes, *[_AT_THE_MEANS] * (newdata is None and fit.rank > 0))
    title, facts = "Survival predicted by a Cox model", {"Curves": f"{len(curves):,}"}
    return SurvivalCurves(
        _curves=curves,
        conf_type=conf_type,
        conf_int=level,
        event=fit.response.event,
        design=fit.design,
        r_call=RCall("survfit", given, options),
        _heading=Description(title, fit.subject, facts, [], [], [], python=code),
        notes=notes,
        _quiet_notes=notes,
    )


def _subjects(fit: HazardModel, newdata: Data | None) -> list[_Subject]:
    every = list(enumerate(fit.strata or [""]))
    if newdata is None:
        eta = np.nan_to_num(fit.estimates.values) @ fit.centre + fit.offset_means[1]
        return [_Subject(label, k, fit.centre, float(eta)) for k, label in every]
    frame = fit.frame_for(newdata)
    x, etas = frame.predictor_matrix, fit.predict_mean(frame)
    terms = [part.node.text for part in fit.design.terms.groupings if part.kind == "strata"]
    own = fit.stratum_codes(frame) if frame.groups.keys() & terms else None
    rows = np.flatnonzero(~np.isnan(etas) & (own is None or own >= 0))
    if not len(rows):
        raise DataError("No new row is complete and can be predicted, so there is no curve.")
    if lost := frame.n_missing + len(frame) - len(rows):
        warn(f"There is no curve for {count(lost, 'new row')} with a missing value or prediction.")
    names = [""] * len(frame) if len(rows) + lost == 1 else _labels(frame)
    return [
        _Subject(", ".join(filter(None, [names[row], label])), k, x[row], float(etas[row]))
        for row in rows
        for k, label in (every if own is None else [(own[row], "")])
    ]


def _labels(frame: ModelFrame) -> list[str]:
    """The rows' own names; or else their values, or those that differ; or else their numbers."""
    names, n = axis_labels(frame.index), len(frame)
    columns = [
        [f"{name}={v:g}" if isinstance(v, float) else f"{name}={v}" for v in vector.to_pandas()]
        for name, vector in frame.sources.items()
        if isinstance(vector, Factor) or vector.values.ndim == 1
    ]
    choices = [] if frame.index.dtype.kind in "iu" else [names]
    for shown in (columns, [column for column in columns if len(set(column)) > 1]):
        labels = [", ".join(cells) for cells in zip(*shown, strict=True)]
        choices += [labels] * all(len(label) <= _LONGEST_LABEL for label in labels)
    choices += [[f"row {k}" for k in numbers] for numbers in (names, frame.positions)]
    return next(labels for labels in choices if len(set(labels)) == n)


def _curve(fit: HazardModel, one: _Subject, at: slice) -> Curve:
    own = fit.baseline_hazard
    hazard, error = fit.hazard_of(own.sums[at], one.x, one.eta, one.stratum)
    time, n_risk, n_event, n_censor = (
        v[at] for v in (own.time, own.n_risk, own.n_event, own.n_censor)
    )
    # Rows that start late are counted from the time before that at which they are first at risk.
    entering = n_risk - np.append(0, (n_risk - n_event - n_censor)[:-1])
    entries = (np.append(0, time[:-1]), entering) if fit.response.has_start else None
    estimates = np.exp(-hazard), error, hazard, error
    n = int(own.n_rows[one.stratum])
    return Curve(n, time, n_risk, n_event, n_censor, *estimates, entries=entries)
