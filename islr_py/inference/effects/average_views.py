"""How average effects print, plot and report."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.core.result import Views
from islr_py.errors import count
from islr_py.inference.effects.average_effects import AverageEffects, estimate_names
from islr_py.inference.effects.means_report import MOST_DRAWN, interval_chart
from islr_py.results import document as doc
from islr_py.results.charts import Axis, Chart
from islr_py.results.code import PythonScript, Statement
from islr_py.results.numbers import format_numbers, format_p_values
from islr_py.results.printing import frame_text, label_text
from islr_py.results.readable import percent
from islr_py.results.summary import with_notes, wrapped
from islr_py.results.wording import say

_MOST_ROWS = 60
_MOST_FINDINGS = 8


def _text(result: AverageEffects) -> str:
    """As marginaleffects prints: a term or contrast that every row shares goes underneath."""
    whole, labels = result.tidy(), result.quantities.labels
    table, columns, footer = whole.head(_MOST_ROWS), [], {}
    for name in labels.columns:
        if name in ("term", "contrast") and labels[name].nunique() == 1:
            footer["Term" if name == "term" else "Comparison"] = label_text(labels[name].iloc[0])
            continue
        texts = [label_text(value) for value in table[name]]
        width = max(map(len, texts)) if labels[name].dtype.kind not in "iuf" else 0
        is_users = name in (*result.by, *result.assigned)
        columns.append((name if is_users else name.title(), [text.ljust(width) for text in texts]))
    columns.append(("Estimate", format_numbers(table["estimate"], 3)))
    if result.has_errors:
        letter, p = (
            "z" if np.isinf(result.quantities.df).all() else "t",
            table["p.value"].to_numpy(),
        )
        with np.errstate(divide="ignore"):
            surprisals = [
                f"{s + 0.0:.1f}".replace("inf", "Inf").replace("nan", "NA") for s in -np.log2(p)
            ]
        low, high = result.confint([]).columns
        columns += [
            ("Std. Error", format_numbers(table["std.error"], 3)),
            (letter, format_numbers(table["statistic"], 3)),
            (f"Pr(>|{letter}|)", format_p_values(p, 3, 0.001)),
            ("S", surprisals),
            (low, format_numbers(table["conf.low"], 3)),
            (high, format_numbers(table["conf.high"], 3)),
        ]
    shown = pd.DataFrame({j: cells for j, (_, cells) in enumerate(columns)})
    body = frame_text(shown.set_axis([name for name, _ in columns], axis=1), row_names=False)
    if (rest := len(whole) - len(table)) > 0:
        body += f"\n... and {count(rest, 'more row')} in tidy()"
    lines = [wrapped(f"{name}: {fact}") for name, fact in {**footer, **result.facts}.items()]
    return with_notes("\n".join(["", body, "", *lines]), result.notes)


def _chart(result: AverageEffects) -> Chart:
    whole, names = result.tidy(), estimate_names(result.quantities.labels)
    rows = whole.set_axis(names).head(MOST_DRAWN)
    title = result.title + (f", with {percent(result.level)} intervals" * result.has_errors)
    if len(rows) < len(whole):
        title += f": the first {len(rows)} of {len(whole):,}"
    null = {"prediction": None, "ratio": 1.0}.get(result.measure, 0.0)
    label = result.outcome + ("" if null is None else f": {result.measure}")
    x = Axis(label, log=null == 1 and bool((rows.get("conf.low", rows["estimate"]) > 0).all()))
    chart = interval_chart(title, x, "", rows, null)
    return replace(chart, alt=f"{title}, of {result.outcome}.", size=(6.4, 1.3 + 0.26 * len(rows)))


def _sentence(result: AverageEffects, row: dict[Any, Any]) -> doc.Prose:
    def having(names: Any) -> doc.Prose | None:
        pairs = [doc.Prose(doc.Name(f"{name} = {label_text(row[name])}")) for name in names]
        return doc.joined(pairs) if pairs else None

    if result.measure == "log ratio":
        row |= {k: np.exp(row[k]) for k in ("estimate", "conf.low", "conf.high") if k in row}
    values = {
        "outcome": result.outcome,
        "among": having(result.by),
        "estimate": row["estimate"],
        "level": result.level,
        "digits": 4 if "ratio" in result.measure else 3,
        "limits": None,
        "p": None,
    }
    if result.fit.several_classes:
        values["outcome"] = f"P({result.fit.response.label} = {row['group']})"
    if np.isfinite(row.get("conf.low", np.nan)):
        values["limits"] = row["conf.low"], row["conf.high"]
        values["p"] = None if result.measure == "prediction" else row["p.value"]
    values["interval"] = say("averages.interval", **values)
    if result.measure == "prediction":
        assigned = having(name for name in result.assigned if name in row)
        pooled = [name for name in result.assigned if name not in row]
        return say("averages.prediction", assigned=assigned, pooled=pooled, **values)
    if (ends := result.ends.get((row["term"], row["contrast"]))) is None:
        return say("averages.slope", term=row["term"], **values)
    change = say(
        f"averages.change.{'step' if 'step' in ends else 'values'}", term=row["term"], **ends
    )
    if "ratio" not in result.measure:
        return say("averages.difference", change=change, **values)
    is_geometric = row["contrast"].removeprefix("ln(").startswith("geomean(")
    return say("averages.ratio", change=change, is_geometric=is_geometric, **values)


def _report(result: AverageEffects) -> doc.Description:
    table, fit = pd.DataFrame(result.tidy()), result.fit
    known = table[table["estimate"].notna()].head(_MOST_FINDINGS)
    findings = [_sentence(result, row) for row in known.to_dict("records")]
    if len(table) > _MOST_FINDINGS:
        findings.append(say("averages.more", n=len(table)))
    if result.measure != "prediction" or result.assigned:
        findings.append(say("averages.caution"))
    untested = ["p.value"] if result.measure == "prediction" else []
    table = table.drop(columns=["df", "statistic", *untested], errors="ignore")
    for name in result.quantities.labels:
        table[name] = [label_text(value) for value in table[name]]
    headers = {"estimate": "Estimate", "std.error": "Std. Error", "p.value": "p-value"}
    headers |= {"conf.low": "Lower limit", "conf.high": "Upper limit"}
    caption = say("averages.caption", title=result.title, level=result.has_errors and result.level)
    blocks: list[doc.Block] = [
        doc.Panels(result.charts(), caption),
        doc.Tabular(
            table.rename(columns=headers), caption, ["p-value"] * ("p.value" in table), False
        ),
    ]
    return doc.Description(
        result.title,
        result.subject,
        {"Model": fit.title, **result.facts},
        findings=findings,
        sections=[doc.Section("estimates", "Estimates", blocks, doc.Part.ESTIMATES)],
        notes=(*result.notes, *fit.notes),
        python=PythonScript(fit.python_code, Statement(result.call, "result")),
        seed=fit.seed,
    )


VIEWS = Views(_text, charts={"estimates": lambda result: [_chart(result)]}, report=_report)
