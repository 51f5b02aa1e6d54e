"""A tuning's plot and report."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arrays import Floats
from islr_py.assess.resampling.grid_search import CandidateErrors, GridSearch, are_numbers
from islr_py.assess.resampling.tuning import Tuning
from islr_py.core.fit import Fit
from islr_py.results import document as doc
from islr_py.results.charts import Axis, Chart, Guide, Intervals, Layer, Line, Points
from islr_py.results.code import python_value
from islr_py.results.readable import readable
from islr_py.results.wording import say

_MOST_CURVES = 6
_MOST_LISTED = 40
_LOG_SCALE_RATIO = 50


def error_charts(result: Tuning) -> list[Chart]:
    """Error against the longest range, with a curve for each of the best settings of the rest."""
    search, scores = result.procedure, result.scores
    grid, errors, margins = search.grid, scores.errors, scores.standard_errors
    name = max(grid.ranges, key=lambda key: len(grid.ranges[key]), default="")
    tried = [candidate.get(name, "") for candidate in grid.candidates]
    axis, places = _axis(name, grid.ranges.get(name, [""]), tried)
    curves: dict[str, list[int]] = {}
    loss, ranked = search.loss, np.argsort(scores.sign * errors, kind="stable")
    for candidate in ranked[: np.count_nonzero(~np.isnan(errors))]:
        others = {key: value for key, value in grid.candidates[candidate].items() if key != name}
        label = ", ".join(f"{key} = {_shown(value)}" for key, value in others.items())
        curves.setdefault(label, []).append(candidate)
    layers: list[Layer] = []
    drawn = sorted(list(curves)[:_MOST_CURVES], key=lambda label: min(curves[label]))
    for k, label in enumerate(drawn):
        at = sorted(curves[label], key=places.__getitem__)
        layers.append(Line(places[at], errors[at], markers=True, label=label or None, colour=k))
        if len(curves) == 1:
            layers.append(Intervals(places, errors, errors - margins, errors + margins))
    least, chosen = scores.choice("min"), [scores.choice(search.rule)]
    if np.isfinite(limit := errors[least] + loss.sign * margins[least]):
        label = f"highest {loss.name} − 1 SE" if loss.higher_is_better else "least error + 1 SE"
        layers.append(Guide(y=limit, label=label))
    layers.append(Points(places[chosen], errors[chosen], "ring", 4, label="chosen", colour="ink"))
    title = f"Cross-validated {loss.name if loss.higher_is_better else 'error'}"
    if len(curves) > _MOST_CURVES:
        title += f": the best {_MOST_CURVES} of {len(curves):,} curves"
    alt = f"The {loss.name} of each candidate. The best is {readable(errors[least])}."
    return [Chart(title, axis, Axis(loss.name), layers, alt=alt)]


def _axis(name: str, values: list[Any], by_candidate: list[Any]) -> tuple[Axis, Floats]:
    if not are_numbers(values):
        labels = list(dict.fromkeys(map(_shown, values)))
        places = [labels.index(_shown(value)) for value in by_candidate]
        return Axis.of_levels(name, labels), np.array(places, dtype=np.float64)
    is_even = len(values) > 2 and np.allclose(np.diff(np.sort(values), 2), 0)
    is_wide = not is_even and 0 < min(values) * _LOG_SCALE_RATIO <= max(values)
    are_whole = not is_wide and all(value % 1 == 0 for value in values)
    return Axis(name, log=is_wide, integers=are_whole), np.array(by_candidate, dtype=np.float64)


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return value if isinstance(value, str) else python_value(value, "…")


def description(result: Tuning) -> doc.Description:
    """What was chosen, how clearly, and every candidate's error."""
    search, scores, model = result.procedure, result.scores, result.best_model
    grid, chosen, loss = search.grid, scores.choice(search.rule), search.loss.name
    error, se = readable(result.best_performance), readable(scores.standard_errors[chosen])
    heading, higher = search.loss.heading, search.loss.higher_is_better
    leading = list(grid.candidates[chosen].items())[:2]
    headlines = [
        *(doc.Headline(name, _shown(value), "chosen") for name, value in leading),
        doc.Headline(heading, error, f"{loss}, cross-validated"),
        doc.Headline("Standard error", se, "from the spread between folds"),
    ]
    table = pd.DataFrame(grid.candidates, dtype=object).map(_shown)
    table = table.assign(**{heading: scores.errors, "Std. error": scores.standard_errors})
    caption = say("resampling.tune.candidates", loss=loss, total=len(table), most=_MOST_LISTED)
    if len(table) > _MOST_LISTED:
        table = table.iloc[np.argsort(scores.sign * scores.errors, kind="stable")[:_MOST_LISTED]]
    plot = doc.Panels(result.charts(), say("resampling.tune.plot", higher=higher))
    listed = doc.Tabular(table, caption, show_index=False)
    section = doc.Section("candidates", "Candidates", [plot, listed], doc.Part.PERFORMANCE)
    n = len(scores.folds)
    facts = {"Model": model.title, "Method": scores.splits.method, "Candidates": f"{n:,}"}
    whole = result.description(facts, headlines, _findings(search, scores), section)
    return replace(whole, notes=[*search.base.inputs.notes, *result.notes])


def _findings(search: GridSearch, scores: CandidateErrors) -> list[doc.Prose]:
    grid, least, simplest = search.grid, scores.choice("min"), scores.choice("1se")
    n, error, loss = len(grid.candidates), scores.errors[least], search.loss.name
    if n == 1:
        return [say("resampling.tune.only", loss=loss, error=error)]
    said = {"loss": loss, "higher": search.loss.higher_is_better}
    findings = [say("resampling.tune.least", n=n, values=grid.label(least), error=error, **said)]
    if simplest != least:
        values, error = grid.label(simplest), scores.errors[simplest]
        findings.append(say("resampling.tune.simplest", values=values, error=error))
    findings += [
        say("resampling.tune.at_the_edge", name=name)
        for name in grid.ranges
        if _is_at_the_edge(scores, name)
    ]
    return [*findings, say("resampling.tune.optimistic", **said)]


def _is_at_the_edge(scores: CandidateErrors, name: str) -> bool:
    """Of two values one must be at an end, which is news only if the other is clearly worse."""
    grid, least = scores.grid, scores.choice("min")
    values, best = grid.ranges[name], grid.candidates[least][name]
    if len(values) < 2 or not are_numbers(values) or best not in (min(values), max(values)):
        return False
    others = [candidate[name] != best for candidate in grid.candidates]
    gaps = scores.sign * (scores.errors[others] - scores.errors[least])
    return len(values) > 2 or bool((gaps > scores.standard_errors[least]).all())


def choice_of(fit: Fit) -> list[doc.Prose]:
    """For a model's own report: what tuning chose, if the model is its choice."""
    search = fit.procedure
    if not (isinstance(search, GridSearch) and search.grid.ranges):
        return []
    said = {"names": list(search.grid.ranges), "n": len(search.grid.candidates)}
    return [say("resampling.tune.chosen", manner=search.sampling.manner, **said)]
