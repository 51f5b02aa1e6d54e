"""A bootstrap's plots and report."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.results.charts import Axis, Chart, Guide, Histogram, Points
from islr_py.results.code import PythonScript, RScript
from islr_py.results.document import (
    Description,
    Headline,
    Name,
    Panels,
    Part,
    Prose,
    Section,
    Tabular,
)
from islr_py.results.readable import readable

if TYPE_CHECKING:
    from islr_py.assess.resampling.bootstrap import Bootstrap

_MOST_HEADLINES = 3
_MOST_PLOTTED = 6


def replicate_charts(replicates: pd.Series, original: float, which: str) -> list[Chart]:
    """R's two panels for one statistic: a "histogram", a normal "qq" plot, or "both"."""
    from scipy.special import ndtri

    name, t = str(replicates.name), np.sort(replicates[np.isfinite(replicates)].to_numpy())
    histogram = Chart(
        f"Replicates of {name}",
        Axis(name),
        Axis("Density"),
        [Histogram(t, density=True), Guide(x=original, dash="dashed", colour="ink")],
        alt=f"{len(t):,} replicates of {name}, with the original value, {readable(original)}.",
    )
    normal = [Guide(y=t.mean(), slope=t.std(ddof=1))] if len(t) > 1 else []
    qq = Chart(
        "Normal Q-Q",
        Axis("Quantiles of standard normal"),
        Axis(name),
        [Points(ndtri((np.arange(len(t)) + 0.5) / max(len(t), 1)), t), *normal],
        alt=f"The replicates of {name} against normal quantiles.",
    )
    return {"both": [histogram, qq], "histogram": [histogram], "qq": [qq]}[which]


def bootstrap_description(
    result: "Bootstrap", subject: str, n: int, python: PythonScript, r: RScript
) -> Description:
    """Standard errors and percentile intervals, which need no further fits."""
    limits = pd.DataFrame(result.boot_ci(type="perc"))
    figures = {"Estimate": result.t0, "Bias": result.bias, "Std. error": result.se}
    table = pd.DataFrame(figures).join(limits).rename_axis("Statistic")
    known = table.dropna()
    shown = known.drop("(Intercept)", errors="ignore") if len(known) > 1 else known
    leading = shown.iloc[:_MOST_HEADLINES]
    headlines = [
        Headline("Standard error", readable(se), str(name))
        for name, se in leading["Std. error"].items()
    ]
    findings = [
        Prose(
            Name(str(name)),
            f" is estimated at {readable(estimate)}, with a standard error of {readable(se)}. Its "
            f"95% percentile interval is {readable(lower)} to {readable(upper)}.",
        )
        for name, estimate, _, se, lower, upper in leading.itertuples()
    ]
    caution = Prose("The bootstrap treats the rows as independent draws from one population.")
    plotted = list(shown.index[:_MOST_PLOTTED])
    which = (
        "" if len(plotted) == len(table) else f" for {len(plotted)} of {len(table):,} statistics"
    )
    caption = Prose(
        f"The replicates{which}, with the original value dashed. Where the Q-Q plot bends, prefer ",
        Name('boot_ci(result, type="bca")'),
        " to an interval from the standard error.",
    )
    estimates = Tabular(table, Prose("Estimates, with 95% percentile intervals."))
    sections = [Section("estimates", "Estimates", [estimates], Part.ESTIMATES)]
    if plotted:
        sections.append(
            Section("replicates", "Replicates", [Panels(result.charts(index=plotted), caption)])
        )
    return Description(
        result.title,
        subject,
        {"Rows resampled": f"{n:,}", "Failed replicates": f"{result.n_failed or 'none'}"},
        [*headlines, Headline("Replicates", f"{result.R:,}", "samples with replacement")],
        [*findings, caution],
        sections,
        result.notes,
        python,
        r,
        result.seed,
    )
