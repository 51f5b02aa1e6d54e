"""How adjusted means and contrasts are drawn and reported."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.core.result import Views
from islr_py.errors import DataError
from islr_py.inference.effects.adjusted_means import AdjustedMeans
from islr_py.inference.effects.back_transforms import back_transform_of
from islr_py.inference.effects.means_table import by_groups
from islr_py.results.charts import Axis, Chart, Guide, Intervals, Layer, Points
from islr_py.results.document import Block, Description, Panels, Part, Prose, Section, Tabular
from islr_py.results.printing import label_text
from islr_py.results.readable import readable
from islr_py.results.wording import say

MOST_DRAWN = 120
_MOST_PANELS = 12
_TALL = 12
_LARGEST_LOG = 35
_HEADERS = {"std.error": "Std. error", "conf.low": "Lower", "conf.high": "Upper"}


def interval_chart(
    title: str, x: Axis, y: str, rows: pd.DataFrame, null: float | None, note: str = ""
) -> Chart:
    """A line for each row of a tidy table, named by its index, and a guide at ``null``."""
    if len(rows) > MOST_DRAWN:
        raise DataError(f"A plot has room for {MOST_DRAWN} estimates, not {len(rows):,}.")
    known = np.flatnonzero(rows["estimate"].notna())
    names = [f"{name} (nonEst)" if np.isnan(v) else name for name, v in rows["estimate"].items()]
    layers: list[Layer] = [] if null is None else [Guide(x=null)]
    if "conf.low" in rows:
        estimate, low, high = rows[["estimate", "conf.low", "conf.high"]].to_numpy()[known].T
        # An endless interval runs to the edge, where it would otherwise not be drawn at all.
        low, high = np.clip([low, high], *x.limits or (-np.inf, np.inf))
        layers.append(Intervals(known, estimate, low, high, horizontal=True))
    else:
        layers.append(Points(rows["estimate"].to_numpy()[known], known))
    return Chart(
        title,
        x,
        Axis.of_levels(y, names, reverse=True),
        layers,
        note=note,
        alt=f"{x.label}, for each {y}.",
        size=(6.5, 1.2 + 0.22 * len(rows)) if len(rows) > _TALL else None,
    )


def _text(value: object) -> str:
    return readable(value) if isinstance(value, float) and value % 1 else label_text(value)


def _quantity(means: AdjustedMeans) -> str:
    """What the numbers are, in words."""
    fit, header = means.fit, means.shown_header
    if means.kind == "contrasts":
        name = {"odds.ratio": "Odds ratio", "ratio": "Ratio"}.get(header, "Contrast")
    elif means.kind == "slopes":
        name = f"Slope in {header.removesuffix('.trend')}"
    elif header == "prob":
        name = "Probability" if fit.response.label in means.labels else fit.response.outcome
    elif fit.response.kind == "ordinal":
        name = f"Latent score of {fit.response.label}"
    else:
        is_undone = header != "emmean" and back_transform_of(fit, with_link=False) is not None
        name = f"Adjusted mean of {fit.response.label}" + ", back-transformed" * is_undone
    on_link = means.back_transform if means.type == "link" else None
    scale = means.stranded_on or (on_link and on_link.name)
    return f"{name}, {scale} scale" if scale else name


def _charts(means: AdjustedMeans) -> list[Chart]:
    labels, rows = means.labels, pd.DataFrame(means.tidy())
    rows = rows.iloc[:, labels.shape[1] :]
    by = means.by if len(by_groups(labels, means.by)) <= _MOST_PANELS else ()
    within = [name for name in labels.columns if name not in by] or list(labels.columns)
    rows.index = pd.Index([", ".join(map(_text, row)) for row in labels[within].to_numpy(object)])
    is_ratio = means.shown_header in ("ratio", "odds.ratio")
    null = None if means.kind == "means" else float(is_ratio)
    ends = np.append(
        rows.filter(["estimate", "conf.low", "conf.high"]), [] if null is None else null
    )
    with np.errstate(divide="ignore"):
        ends = np.log(ends) if is_ratio else ends
    ends, limits = ends[np.abs(ends) < (_LARGEST_LOG if is_ratio else np.inf)], None
    if len(ends) and (margin := 0.06 * np.ptp(ends)):
        span = np.array([ends.min() - margin, ends.max() + margin])
        limits = tuple(np.exp(span) if is_ratio else span)
    interval = f" ({100 * means.level:g}% CI)" if "conf.low" in rows else ""
    x = Axis(_quantity(means) + interval, limits=limits, log=is_ratio)
    footer = means.footer(True, False)
    method = ". ".join(line for line in footer if line.startswith(("Covariance", "Conf-level")))
    return [
        interval_chart(
            ", ".join(f"{name} = {_text(labels[name].iloc[group[0]])}" for name in by)
            or means.title,
            x,
            "" if within == ["1"] else ", ".join(within),
            rows.iloc[group],
            null,
            method,
        )
        for group in by_groups(labels, by)
    ]


def _section(means: AdjustedMeans) -> Section:
    has_tests = means.kind != "means" or means.infer[1]
    labels, table = means.labels, pd.DataFrame(means.tidy())
    headers = {"estimate": "Estimate", **_HEADERS} | ({"p.value": "p-value"} if has_tests else {})
    numbers = table.iloc[:, labels.shape[1] :].filter(list(headers)).rename(columns=headers)
    table = pd.concat([labels.astype(object).map(_text), numbers], axis=1)
    footer = [" ".join(line.split()).rstrip(".") for line in means.footer(True, has_tests)]
    held = f", at {means.held_at}" if means.held_at else ""
    caption = Prose(". ".join([_quantity(means) + held, *footer]) + ".")
    blocks: list[Block] = [Tabular(table, caption, ["p-value"] * ("p-value" in numbers), False)]
    if numbers["Estimate"].isna().any():
        blocks.append(say("means.not_estimable"))
    if len(table) <= MOST_DRAWN:
        has_intervals = "Lower" in numbers
        is_contrast = means.kind == "contrasts"
        caption = say("means.figure", has_intervals=has_intervals, is_contrast=is_contrast)
        blocks.append(Panels(_charts(means), caption))
    return Section(means.kind, means.title, blocks, Part.ESTIMATES)


def _description(parts: Sequence[AdjustedMeans]) -> Description:
    last = parts[-1]
    return Description(
        last.title,
        last.subject,
        {"Model": last.fit.title, "Rows used": f"{last.fit.nobs():,}"},
        sections=[_section(part) for part in parts],
        notes=last.notes,
        python=last.python_code,
        r=last.r_code,
        seed=last.fit.seed,
    )


MEANS_VIEWS = Views(charts={"intervals": _charts}, report=lambda means: _description([means]))
BOTH_VIEWS = Views(
    charts={"emmeans": lambda x: _charts(x.emmeans), "contrasts": lambda x: _charts(x.contrasts)},
    report=lambda both: replace(_description([both.emmeans, both.contrasts]), title=both.title),
)
