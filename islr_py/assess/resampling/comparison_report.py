"""A comparison's plots and report."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from islr_py.assess.classification.charts import roc_chart
from islr_py.assess.resampling.comparison import Comparison, short_call
from islr_py.assess.resampling.model_errors import Contest
from islr_py.core.fit import Fit
from islr_py.core.predictions import Loss
from islr_py.core.result import ChartMaker, ChartMakers
from islr_py.errors import count
from islr_py.results import document as doc
from islr_py.results.charts import Axis, Chart, Guide, Intervals, Layer, Points
from islr_py.results.code import RScript
from islr_py.results.readable import readable
from islr_py.results.wording import say

_MOST_CURVES = 6
_MOST_NAMED = 4
_CLEAR_STANDARD_ERRORS = 2


def charts(result: Comparison) -> ChartMakers:
    """The errors; and where they mean something, their differences and the ROC curves."""
    contest = result.contest
    makers: dict[str | int, ChartMaker] = {"error": partial(_error_charts, contest)}
    if not contest.is_training:
        makers["difference"] = partial(_difference_charts, contest)
    if contest.rankings:
        makers["roc"] = partial(_roc_charts, contest)
    return makers


def _headers(loss: Loss) -> dict[str, str]:
    return {
        "error": loss.heading,
        "se": "SE",
        "difference": "Below the best" if loss.higher_is_better else "Above the best",
        "difference.se": "SE of difference",
        "training.error": f"Training {loss.name if loss.higher_is_better else 'error'}",
        "training.AUC": "Training AUC",
    }


def _error_charts(contest: Contest) -> list[Chart]:
    """Each model's error, with one standard error either side."""
    table, at = contest.table(), np.arange(len(contest.errors))
    if contest.is_training:
        title = _headers(contest.loss)["training.error"]
        layer = Points(table["training.error"].to_numpy(), at, size=2)
        return [_by_model(contest, title, contest.loss.name, [layer])]
    error, se = table["error"].to_numpy(), table["se"].to_numpy()
    intervals = Intervals(at, error, error - se, error + se, horizontal=True)
    return [_by_model(contest, f"{contest.loss.heading} ± 1 SE", contest.loss.name, [intervals])]


def _difference_charts(contest: Contest) -> list[Chart]:
    """Each model's distance from the best, with two paired standard errors either side."""
    table = contest.table()
    gap = table["difference"].to_numpy()
    margin = _CLEAR_STANDARD_ERRORS * table["difference.se"].to_numpy()
    intervals = Intervals(np.arange(len(gap)), gap, gap - margin, gap + margin, horizontal=True)
    title = f"{_headers(contest.loss)['difference']} ± {_CLEAR_STANDARD_ERRORS} SE"
    label = f"difference in {contest.loss.name}"
    return [_by_model(contest, title, label, [Guide(x=0), intervals])]


def _roc_charts(contest: Contest) -> list[Chart]:
    """The models' ROC curves overlaid, a few to a chart."""
    curves = list(contest.rankings.items())
    starts = range(0, len(curves), _MOST_CURVES)
    return [roc_chart(dict(curves[at : at + _MOST_CURVES])) for at in starts]


def _by_model(contest: Contest, title: str, label: str, layers: list[Layer]) -> Chart:
    names = Axis.of_levels("", list(contest.errors), reverse=True)
    return Chart(title, Axis(label), names, layers, alt=f"The {label} of each model.")


def description(result: Comparison) -> doc.Description:
    """The models, their criteria, and their errors."""
    fits, criteria, contest = result.fits, result.criteria, result.contest
    caption = say("resampling.compare.models", has_same_rows=result.has_same_rows)
    blocks: list[doc.Block] = [calls_table(fits, caption)]
    errors, findings = contest.errors, _error_findings(contest)
    order = list(errors) if contest.is_training else contest.best_first
    kind = f"{contest.loss.name}, {'training rows' if contest.is_training else 'rows held out'}"
    headlines = [doc.Headline(name, readable(errors[name].error), kind) for name in order[:3]]
    if not criteria.empty:
        aic, some_lack = criteria["AIC"], criteria["AIC"].hasnans
        best = {"by_aic": aic.idxmin(), "by_bic": criteria["BIC"].idxmin()}
        headlines.append(doc.Headline("Lowest AIC", readable(aic.min(), 4), str(aic.idxmin())))
        findings.append(say("resampling.compare.criteria", some_lack=some_lack, **best))
        caption = say("resampling.compare.criteria_table", some_lack=some_lack)
        blocks.append(doc.Tabular(criteria.dropna().rename_axis("Model"), caption))
    own_notes = [f"For {name!r}: {note}" for name, fit in fits.items() for note in fit.notes]
    facts = {
        "Models": f"{len(fits):,}",
        "Rows used": "; ".join(dict.fromkeys(f"{fit.frame.n_weighted:,}" for fit in fits.values())),
        "Assessed": contest.method,
    }
    models = doc.Section("models", "The models", blocks, doc.Part.ESTIMATES)
    whole = result.description(facts, headlines, findings, models, _performance(result, contest))
    r_code = RScript(*(fit.r_code for fit in fits.values()))
    return replace(whole, notes=[*result.notes, *own_notes], r=r_code)


def calls_table(fits: Mapping[str, Fit], caption: doc.Prose) -> doc.Tabular:
    """Each model's name and call."""
    listed = pd.DataFrame({"Call": {name: short_call(fit) for name, fit in fits.items()}})
    return doc.Tabular(listed.rename_axis("Model"), caption)


def _performance(result: Comparison, contest: Contest) -> doc.Section:
    table = contest.table().rename(columns=_headers(contest.loss)).rename_axis("Model")
    caption = say("resampling.compare.errors", loss=contest.loss.name, where=_where(contest))
    blocks: list[doc.Block] = [doc.Tabular(table, caption)]
    if not contest.is_training:
        paired = say("resampling.compare.paired")
        blocks.append(doc.Panels(result.charts(["error", "difference"]), paired))
    if contest.rankings:
        caption = say("resampling.compare.curves", where=_where(contest))
        blocks.append(doc.Panels(result.charts("roc"), caption))
    heading = "How well they fit" if contest.is_training else "How well they predict"
    return doc.Section("prediction", heading, blocks, doc.Part.PERFORMANCE)


def _where(contest: Contest) -> str:
    return contest.method if contest.splits is None else f"by {contest.method}"


def _error_findings(contest: Contest) -> list[doc.Prose]:
    if contest.is_training:
        return [say("resampling.compare.on_training_rows")]
    table, leader, loss = contest.table(), contest.leader, contest.loss.name
    error, where = contest.errors[leader].error, _where(contest)
    said = {"loss": loss, "error": error, "higher": contest.loss.higher_is_better}
    if table["difference"].abs().max() <= 1e-8 * abs(error):
        return [say("resampling.compare.tied", loss=loss, where=where, error=error)]
    findings = [say("resampling.compare.least", model=leader, where=where, **said)]
    others = table.drop(leader).sort_values("difference")
    margins = _CLEAR_STANDARD_ERRORS * others["difference.se"]
    if close := list(others.index[others["difference"] <= margins]):
        findings.append(say("resampling.compare.close", models=_named(close), n=len(close)))
    if worse := list(others.index[others["difference"] > margins]):
        named = {"models": _named(worse), "n": len(worse), "leader": leader}
        findings.append(say("resampling.compare.worse", **named))
    return findings


def _named(names: list[str]) -> doc.Prose:
    rest = [count(len(names) - _MOST_NAMED, "other")] if len(names) > _MOST_NAMED else []
    return doc.joined([*map(doc.Name, names[:_MOST_NAMED]), *rest])
