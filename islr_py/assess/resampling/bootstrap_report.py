"""A bootstrap's plots and report."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from islr_py.assess.resampling.bootstrap import Bootstrap, Index, chosen_columns
from islr_py.results import document as doc
from islr_py.results.charts import Axis, Chart, Guide, Histogram, Points
from islr_py.results.readable import readable
from islr_py.results.wording import say

_MOST_HEADLINES = 3
_MOST_PLOTTED = 6


def _charts(which: str, result: Bootstrap, index: Index = 0) -> list[Chart]:
    """R's two panels for each statistic in ``index``: a "histogram", a "qq" plot, or "both"."""
    charts, every, originals = [], result.t, result.t0
    for j in chosen_columns(result, index):
        name, t, original = str(every.columns[j]), every.to_numpy()[:, j], originals.iloc[j]
        t = np.sort(t[np.isfinite(t)])
        layers = [Histogram(t, density=True), Guide(x=original, dash="dashed", colour="ink")]
        alt = f"{len(t):,} replicates of {name}, with the original value, {readable(original)}."
        histogram = Chart(f"Replicates of {name}", Axis(name), Axis("Density"), layers, alt=alt)
        normal = [Guide(y=t.mean(), slope=t.std(ddof=1))] if len(t) > 1 else []
        layers = [Points(ndtri((np.arange(len(t)) + 0.5) / max(len(t), 1)), t), *normal]
        alt = f"The replicates of {name} against normal quantiles."
        qq = Chart("Normal Q-Q", Axis("Quantiles of standard normal"), Axis(name), layers, alt=alt)
        charts += {"both": [histogram, qq], "histogram": [histogram], "qq": [qq]}[which]
    return charts


CHARTS = {which: partial(_charts, which) for which in ("both", "histogram", "qq")}


def description(result: Bootstrap) -> doc.Description:
    """Standard errors and percentile intervals, which need no further fits."""
    limits = pd.DataFrame(result.boot_ci(type="perc"))
    figures = {"Estimate": result.t0, "Bias": result.bias, "Std. error": result.se}
    table = pd.DataFrame(figures).join(limits).rename_axis("Statistic")
    known = table.dropna()
    shown = known.drop("(Intercept)", errors="ignore") if len(known) > 1 else known
    leading = shown.iloc[:_MOST_HEADLINES]
    headlines = [
        doc.Headline("Standard error", readable(se), str(name))
        for name, se in leading["Std. error"].items()
    ]
    findings = [
        say("resampling.boot.estimate", name=name, value=value, se=se, lower=lower, upper=upper)
        for name, value, _, se, lower, upper in leading.itertuples()
    ]
    plotted = list(shown.index[:_MOST_PLOTTED])
    caption = say("resampling.boot.plots", n_plotted=len(plotted), n=len(table))
    estimates = doc.Tabular(table, say("resampling.boot.estimates"))
    sections = [doc.Section("estimates", "Estimates", [estimates], doc.Part.ESTIMATES)]
    if plotted:
        panels = doc.Panels(result.charts(index=plotted), caption)
        sections.append(doc.Section("replicates", "Replicates", [panels]))
    headlines.append(doc.Headline("Replicates", f"{result.R:,}", "samples with replacement"))
    parts = result._sampling.groups, result._sampling.strata
    groups, strata = (part and (doc.Name(part.name) if part.text else part.name) for part in parts)
    findings.append(say("resampling.boot.independence", groups=groups, strata=strata))
    facts = {
        f"{result.unit.title()}s resampled": f"{result.n_cases:,}",
        "Failed replicates": f"{result.n_failed or 'none'}",
    }
    return result.description(facts, headlines, findings, *sections)
