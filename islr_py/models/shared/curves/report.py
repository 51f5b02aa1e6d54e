"""What a report says of any survival curves: the plot, the medians, and survival at round times."""

from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.models.shared.curves.charts import curve_charts
from islr_py.models.shared.curves.result import SurvivalCurves, time_name
from islr_py.numerics.histograms import pretty_breaks
from islr_py.results.document import (
    Description,
    Panels,
    Part,
    Prose,
    Section,
    Tabular,
    paragraph,
)
from islr_py.results.readable import percent
from islr_py.results.wording import say

_MOST_SENTENCES, _MOST_TABULATED = 6, 12
_MEDIAN = ["median", "low", "high"]
_OPENING_INCHES = (6.2, 3.1)


def describe(result: SurvivalCurves) -> Description:
    """The curves first, then their medians in words, then the tables."""
    heading, time = result._heading, time_name(result.design)
    # A curve without limits has only the first of these.
    found = pd.DataFrame(result.medians("none")).loc[:, "median":]
    medians = found.set_axis(_MEDIAN[: found.shape[1]], axis=1).reindex(columns=_MEDIAN)
    blocks = [_medians_table(result, medians)]
    if len(medians) <= _MOST_TABULATED:
        blocks.append(_times_table(result))
    findings = [say("curves.findings.meaning", event=result.event, time=time)]
    if len(medians) <= _MOST_SENTENCES:
        findings.append(paragraph([_median(result, *row) for row in medians.itertuples()]))
    else:
        known = medians["median"].dropna().sort_values()
        ends = [(known.index[k], known.iloc[k]) for k in (0, -1)] if len(known) > 1 else None
        counts = {"n": len(medians), "unreached": len(medians) - len(known)}
        findings.append(say("curves.findings.many_medians", ends=ends, **counts))
    caption = say("curves.captions.curves")
    return replace(
        heading,
        facts={**heading.facts, "Event": result.event},
        opening=Panels(
            [replace(c, title="", size=_OPENING_INCHES) for c in curve_charts(result)], caption
        ),
        findings=findings,
        sections=[Section("estimates", "Estimates", blocks, Part.ESTIMATES)],
        notes=result.notes,
    )


def _median(result: SurvivalCurves, label: str, median: float, low: float, high: float) -> Prose:
    curve = result._curves[label]
    if np.isnan(median):
        last = {"last": curve.time[-1], "surv": curve.surv[-1], "has_events": curve.n_event.any()}
        return say("curves.findings.unreached", label=label, **last)
    low_, high_ = (None if np.isnan(end) else end for end in (low, high))
    figures = {"median": median, "low": low_, "high": high_, "level": result.conf_int}
    return say("curves.findings.median", label=label, **figures)


def _medians_table(result: SurvivalCurves, medians: pd.DataFrame) -> Tabular:
    """The mean stops where the shortest curve does, so that no curve is carried past its data."""
    end = min(curve.time[-1] for curve in result._curves.values())
    figures = result.medians(end or "individual")
    columns = {"Rows": figures["records"], "Events": figures["events"], "Median": medians["median"]}
    if result.conf_type != "none":
        level = percent(result.conf_int)
        columns |= {f"Lower {level}": medians["low"], f"Upper {level}": medians["high"]}
    if result.info:
        columns |= {"Restricted mean": figures["rmean"], "Its SE": figures["se(rmean)"]}
    caption = say("curves.captions.medians", end=end, has_mean=result.info is not None)
    return Tabular(pd.DataFrame(columns), caption, show_index=result.strata is not None)


def _times_table(result: SurvivalCurves) -> Tabular:
    last = result.time.max()
    times = pretty_breaks(0, last or 1, 4)
    times = times[(times > 0) & (times <= last)]
    names = {"strata": "Curve", "time": "Time", "n.risk": "At risk", "estimate": "Survival"}
    level = percent(result.conf_int)
    names |= {"conf.low": f"Lower {level}", "conf.high": f"Upper {level}"}
    table = result.summary(times if len(times) else last).tidy()
    curves = result._curves.values()
    if len(times):
        table["n.risk"] = np.concatenate([c.at_risk(times[times <= c.time[-1]]) for c in curves])
    shown = pd.DataFrame(table).filter(list(names)).rename(columns=names)
    return Tabular(shown, say("curves.captions.times"), show_index=False)
