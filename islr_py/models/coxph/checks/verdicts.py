"""The verdicts on proportional hazards, on each predictor's form, and on influential rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import (
    Finding,
    RemedyKind,
    at_most_caution,
    not_assessed,
    predictors_in,
    row_labels,
    severity,
)
from islr_py.core.survival import period_times, stratifying
from islr_py.formula.design import FactorCoding
from islr_py.formula.parser import parse_formula
from islr_py.formula.syntax import FunctionCall, quote_name
from islr_py.models.coxph.checks.diagnosis import CoxDiagnosis, diagnosis_of, plain_numbers
from islr_py.models.coxph.fit import CoxFit
from islr_py.models.coxph.splitting import split_names
from islr_py.models.coxph.zph import cox_zph
from islr_py.results.charts import Axis, Chart, Guide, Points, RowNames, Trend
from islr_py.results.printing import label_text
from islr_py.results.wording import say

_FEWEST_EVENTS, _FEW_EVENTS, _EVENTS_FOR_THREE_PERIODS = 10, 50, 90
_MOST_PLOTS = 2
_PERIOD, _SUBJECT = "period", "source_row"


def _diagnosed(judge: Callable[[CoxFit, CoxDiagnosis], Finding]) -> Callable[[CoxFit], Finding]:
    @wraps(judge)
    def run(fit: CoxFit) -> Finding:
        has_estimates = not fit.stopped_short and not fit.solution.unbounded.all()
        if not has_estimates or fit.nevent < max(_FEWEST_EVENTS, 2 * fit.rank):
            return not_assessed(say("coxph.untested", has_estimates=has_estimates))
        return judge(fit, diagnosis_of(fit))

    return run


@_diagnosed
def proportional_hazards(fit: CoxFit, found: CoxDiagnosis) -> Finding:
    """The tests of ``cox_zph``, with the size of the change."""
    if not (own := found.drifts):
        return not_assessed(say("coxph.proportional_hazards.one_time"))
    grades = {k: found.drift_in(k) for k in own}
    ranked = sorted(own, key=lambda k: (-severity(grades[k]), -severity(own[k].verdict), own[k].p))
    terms = [k for k in ranked if grades[k] != "ok"]
    worst, cause = ranked[0], None
    verdict, remedy, how = grades[worst], "", ""
    if terms:
        remedy, how = _for_drift(fit, worst)
    elif own[worst].verdict != "ok":
        verdict, terms, cause = "caution", [worst], "nonlinearity" if found.bends else "influence"
        remedy = (nonlinearity if found.bends else influence)(fit).remedy
    text = say(
        "coxph.proportional_hazards.finding",
        terms=terms,
        worst=worst,
        p=own[worst].p,
        is_small=own[worst].is_small,
        n_terms=len(own),
        is_robust=fit.has_robust_errors,
        events=fit.nevent * (fit.nevent < _FEW_EVENTS),
        cause=cause,
        how=how,
    )
    return Finding(
        verdict,
        text,
        remedy,
        partial(_drift_charts, fit, (terms or [worst])[:_MOST_PLOTS]),
        kind=RemedyKind.TERMS if how or cause else RemedyKind.OTHER,
        cause=cause,
        doubts=dict.fromkeys(_predictors(fit, [] if cause else terms), "time"),
    )


def _for_drift(fit: CoxFit, label: str) -> tuple[str, str]:
    """Strata give up a factor's ratio, so a two-level first term, often the exposure, is split."""
    design, inputs, terms = fit.design, fit.inputs, fit.design.terms
    term, coding = terms.terms[terms.labels.index(label)], design.codings.get(label)
    is_alone = sum(label in other for other in terms.terms) == 1 and len(terms.terms) > 1
    is_first = label == terms.labels[0]
    if is_alone and isinstance(coding, FactorCoding) and (len(coding.levels) > 2 or not is_first):
        return remedies.with_terms(fit, [term], [(f"strata({label})",)]), "strata"
    by_period, look = f"strata({_PERIOD})", ("plot(cox_zph(fit))", "")
    if any(part.node.text == by_period for part in terms.groupings):
        if any({*term, by_period} <= {*other} for other in terms.terms):
            return look
        return remedies.with_terms(fit, [], [(*term, by_period)]), "split"
    _, stop, event = fit.response.times(fit.frame)
    shares = [1 / 3, 2 / 3] if fit.nevent >= _EVENTS_FOR_THREE_PERIODS else [1 / 2]
    rounded = {float(f"{t:.2g}") for t in np.quantile(stop[event], shares)}
    cuts = [int(t) if t % 1 == 0 else t for t in sorted(rounded)]
    cuts = [t for t in cuts if stop[event].min() <= t < stop[event].max()]
    left, known = _splittable(fit, stop), set(inputs.data.columns)
    names = split_names(parse_formula(f"{left} ~ 1"))
    # Robust errors must still take each subject as one case.
    needs_id = fit.has_robust_errors and "cluster" not in terms.grouping_kinds
    subject = {"id": _SUBJECT} if needs_id else {}
    is_of_data = {*design.sources} <= known and isinstance(inputs.weights, str | None)
    if not (cuts and is_of_data) or known & (
        {_PERIOD, *names, *subject.values()} - {*design.sources}
    ):
        return look
    data = "fit.inputs.data" if fit.response.has_start else "data"
    data += ".iloc[fit.frame.positions]" * (inputs.subset is not None)
    given = remedies.literal(f"{left} ~ .")
    split = remedies.called("surv_split", given, data, cut=cuts, episode=_PERIOD, **subject)
    formula = f"Surv({', '.join(map(quote_name, names))}) ~ . + {by_period} + {label}:{by_period}"
    formula += f" + cluster({_SUBJECT})" * needs_id
    rest = ", subset=None" * (inputs.subset is not None)
    return f"update(fit, {remedies.literal(formula)}, data={split}{rest})", "split"


def _splittable(fit: CoxFit, stop: Floats) -> str:
    """A time of 0 has no period at risk. Moving it short of the next time leaves the fit alone."""
    call = fit.design.terms.formula.response
    if stop.all() or not isinstance(call, FunctionCall):
        return fit.design.response
    time = dict(call.arguments).get("time") or next(v for k, v in call.arguments if k is None)
    moved = f"pmax({time.text}, {stop[stop > 0].min() / 2:.2g})"
    parts = (f"{k} = " * bool(k) + (moved if v is time else v.text) for k, v in call.arguments)
    return f"Surv({', '.join(parts)})"


@_diagnosed
def nonlinearity(fit: CoxFit, found: CoxDiagnosis) -> Finding:
    """Whether a natural spline in a number fits better than its line; or else an interaction."""
    how = {"is_robust": fit.has_robust_errors, "is_trimmed": found.sway.is_contrary}
    test = say("coxph.nonlinearity.test", **how)
    # A search for subgroups is easily overdone, so its remedy comes after all others.
    if (missed := found.interaction) and missed.verdict != "ok":
        return Finding(
            missed.verdict,
            say("coxph.nonlinearity.interaction", test=test, **missed._asdict()),
            remedies.with_terms(fit, [], [missed.pair]),
            doubts=dict.fromkeys(_predictors(fit, list(missed.pair)), "interaction"),
        )
    if found.bends is None and not missed:
        return not_assessed(say("coxph.nonlinearity.no_numbers"))
    terms = [bend.term for bend in found.bends or ()]
    charts = partial(_martingale_charts, fit, terms)
    if not found.bends:
        few = fit.nevent * (fit.nevent < _FEW_EVENTS)
        facts = {"has_numbers": found.bends is not None, "missed": missed and missed._asdict()}
        return Finding(
            "ok",
            say("coxph.nonlinearity.ok", test=test, events=few, **facts),
            charts=charts,
        )
    first, better = found.bends[0], {bend.term: bend.better for bend in found.bends}
    is_drifting = len(terms) == 1 and found.drift_in(first.term) == "problem"
    if is_drifting and found.drifts[first.term].p < first.p:
        text = say("coxph.nonlinearity.finding", test=test, terms=terms, p=first.p, better=[])
        remedy = proportional_hazards(fit).remedy
        return Finding("caution", text, remedy, charts, cause="proportional_hazards")
    old = [term for term in fit.design.terms.terms if better.keys() & set(term)]
    new = [tuple(better.get(part, part) for part in term) for term in old]
    are_logs = all(text.startswith("log") for text in better.values())
    return Finding(
        first.verdict,
        say(
            "coxph.nonlinearity.finding",
            test=test,
            terms=terms,
            p=first.p,
            better=list(better.values()),
        ),
        remedies.with_terms(fit, old, new),
        charts,
        kind=RemedyKind.TRANSFORMATION if are_logs else RemedyKind.TERMS,
        doubts=dict.fromkeys(_predictors(fit, terms), "curve"),
    )


@_diagnosed
def influence(fit: CoxFit, found: CoxDiagnosis) -> Finding:
    """How far the estimates move without the rows that move them most."""
    sway, cause, remedy = found.sway, None, remedies.with_and_without(fit, found.sway.rows)
    if sway.verdict != "ok" and found.sway_left.verdict == "ok":
        cause, remedy = "nonlinearity", nonlinearity(fit).remedy
    elif sway.verdict != "ok" and found.drift_in(sway.term) == "problem":
        cause, remedy = "proportional_hazards", proportional_hazards(fit).remedy
    text = say(
        "coxph.influence.finding",
        rows=row_labels(list(fit.frame.index[np.sort(sway.rows)])),
        is_ok=sway.verdict == "ok",
        is_contrary=sway.is_contrary,
        is_split=any(period_times(fit.frame, k) is not None for k in stratifying(fit.design)),
        term=sway.term,
        shift=sway.shift,
        cause=cause,
    )
    swayed = [sway.term] * (sway.verdict != "ok" and not cause)
    return Finding(
        at_most_caution(sway.verdict) if cause else sway.verdict,
        text,
        remedy,
        partial(_influence_charts, fit, sway.rows),
        kind=RemedyKind.ROWS if sway.is_contrary else RemedyKind.OTHER,
        names_rows=not cause,
        cause=cause,
        doubts=dict.fromkeys(_predictors(fit, swayed), "rows"),
    )


def _predictors(fit: CoxFit, labels: list[str]) -> list[str]:
    terms = dict(zip(fit.design.terms.labels, fit.design.terms.terms, strict=True))
    return predictors_in(fit, [part for label in labels for part in terms[label]])


def _drift_charts(fit: CoxFit, terms: list[str]) -> list[Chart]:
    test = cox_zph(fit)
    return [replace(test.charts(k)[0], y=Axis(f"Coefficient of {k}")) for k in terms]


def _martingale_charts(fit: CoxFit, terms: list[str]) -> list[Chart]:
    numbers, y = plain_numbers(fit), fit.at_estimates().martingale
    return [
        Chart(
            "",
            Axis(term),
            Axis("Martingale residual"),
            [Guide(), Points(numbers[term], y), Trend(numbers[term], y, False, colour="accent")],
            alt=f"The martingale residuals against {term}, with their trend.",
        )
        for term in (terms or list(numbers))[:_MOST_PLOTS]
    ]


def _influence_charts(fit: CoxFit, rows: Ints) -> list[Chart]:
    x, y = fit.fitted().to_numpy(), fit.dfbetas().abs().max(axis=1).to_numpy()
    names = RowNames(x[rows], y[rows], [label_text(label) for label in fit.frame.index[rows]])
    alt = "About how far each row moves a coefficient, against its linear predictor."
    axes = Axis("Linear predictor"), Axis("Largest |dfbetas|")
    return [Chart("", *axes, [Points(x, y), names], alt=alt)]
