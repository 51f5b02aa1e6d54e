"""The one-page report of a classical test."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.assess.checks.check import check
from islr_py.errors import quietly
from islr_py.inference.classical.chi_squared import ChiSquaredTest
from islr_py.inference.classical.pairwise import PairwiseTTest
from islr_py.inference.classical.result import ClassicalTest, HypothesisTest
from islr_py.inference.classical.study import Study
from islr_py.reporting.classical.findings import findings_of, headlines_of
from islr_py.reporting.classical.r_call import in_r
from islr_py.results import document as doc
from islr_py.results.code import PythonScript, RScript
from islr_py.results.document import Panels, Prose, Section, Tabular
from islr_py.results.printing import axis_labels, axis_name
from islr_py.results.wording import say

_MOST_CELLS = 100
_MOST_BOXES = 12
_MOST_PAIRS_DRAWN = 3
_STRIP = (6.2, 1.45)


def description(test: ClassicalTest, labels: Mapping[str, str] | None = None) -> doc.Description:
    """The findings, the checks, and a picture. A test that fails a check draws no conclusion."""
    if test._study is None:
        printed = Section("test", "The test", [doc.Verbatim(str(test).strip())])
        return doc.Description(test.title, test.subject, sections=[printed])
    study = _relabelled(test._study, labels or {})
    with quietly():
        test = replace(test, _study=study)
    checks = check(test)
    # The checks are few, so the first page has each in full, and they need no section.
    verdicts = [
        each
        if each.verdict == "ok"
        else replace(each, finding=Prose(each.finding, " ", checks._topics[each.id].consequence))
        for each in checks.verdicts()
    ]
    is_sound = all(each.verdict != "problem" for each in verdicts)
    if isinstance(test, HypothesisTest):
        headlines, findings = (
            headlines_of(test, study, is_sound),
            findings_of(test, study, is_sound),
        )
        is_roomy = not test.notes and sum(each.verdict != "ok" for each in verdicts) < 2
        blocks = _pictures(test, study, is_sound, is_roomy)
    else:
        assert isinstance(test, PairwiseTTest)
        headlines, (findings, blocks) = [], _pairs(test, study, is_sound)
    # R's longer names would take two lines, so their details join the facts.
    title, *details = re.split(r" (?=with|using|\()", test.title, maxsplit=1)
    return doc.Description(
        title,
        test.subject,
        _facts(study) | dict(zip(["Method"], details, strict=False)),
        headlines,
        findings,
        [Section("test", "The data and the test", blocks, doc.Part.ESTIMATES)] if blocks else [],
        test.notes,
        PythonScript(study.call),
        RScript(in_r(study)),
        test._seed,
        verdicts,
        alert=None if is_sound else say("tests.finding.withheld"),
        advice=checks._advice,
    )


def _relabelled(study: Study, labels: Mapping[str, str]) -> Study:
    def shown(name: Any) -> Any:
        return labels.get(name, name)

    rows, columns = (shown(axis.name) for axis in study.counts.axes)
    return replace(
        study,
        response=shown(study.response),
        group=shown(study.group),
        labels=study.labels if study.group else [*map(shown, study.labels)],
        counts=study.counts.rename_axis(index=rows, columns=columns),
    )


def _facts(study: Study) -> dict[str, str]:
    sizes = [int((~np.isnan(sample)).sum()) for sample in study.independent]
    used = " and ".join(f"{n:,}" for n in (sizes if len(sizes) == 2 else [sum(sizes)]))
    facts = {"Pairs" if study.is_paired else "Values": used}
    if not sizes:
        facts = {"Cases": f"{int(study.counts.to_numpy().sum()):,}"}
    facts |= {"Groups": f"{len(sizes):,}"} if len(sizes) > 2 else {}
    facts |= {"Left out as missing": f"{study.n_missing:,}"} if study.n_missing else {}
    return facts | ({} if study.alternative == "two.sided" else {"One-sided": study.alternative})


def _pictures(
    test: HypothesisTest, study: Study, is_sound: bool, is_roomy: bool
) -> list[doc.Block]:
    """The null distribution unless it is in doubt, and the data too if the page has room."""
    has_data = 0 < len(study.samples) <= _MOST_BOXES and (is_roomy or not is_sound)
    has_null = is_sound and (is_roomy or study.counts.empty)
    charts = test.charts(["data"] * has_data + ["null"] * has_null)
    charts = charts if charts[1:] else [replace(chart, title="", size=_STRIP) for chart in charts]
    caption = say("tests.finding.figure", has_data=has_data, has_null=has_null)
    blocks: list[doc.Block] = [Panels(charts, caption)] if charts else []
    if 0 < study.counts.size <= _MOST_CELLS:
        cells = [f"{count:,.0f}" for count in study.counts.to_numpy().flat]
        if has_expected := isinstance(test, ChiSquaredTest):
            cells = [f"{o} ({e:,.1f})" for o, e in zip(cells, test._expected.flat, strict=True)]
        rows, columns = study.counts.axes
        heads = [f"{axis_name(columns)} {label}".strip() for label in axis_labels(columns)]
        table = pd.DataFrame(
            np.reshape(cells, study.counts.shape), rows, heads if heads[1:] else ["Count"]
        )
        blocks.insert(0, Tabular(table, say("tests.finding.counts", has_expected=has_expected)))
    return blocks


def _pairs(
    test: PairwiseTTest, study: Study, is_sound: bool
) -> tuple[list[Prose], list[doc.Block]]:
    table = test.tidy(conf_int=True).set_axis([f"{a} − {b}" for a, b in test.tests])
    columns = {
        "estimate": "Difference",
        "conf.low": "Lower",
        "conf.high": "Upper",
        "p.value": "p-value",
    }
    shown = pd.DataFrame(table)[list(columns)[: None if is_sound else 1]].rename(columns=columns)
    is_adjusted = is_sound and test.p_adjust_method != "none"
    caption = say("tests.finding.pair_table", y=study.response, is_adjusted=is_adjusted)
    blocks: list[doc.Block] = [Tabular(shown.rename_axis("Pair"), caption, ["p-value"] * is_sound)]
    if is_sound and len(table) <= _MOST_PAIRS_DRAWN:
        blocks.append(Panels(test.charts(), say("tests.finding.pair_figure")))
    finding = say(
        "tests.finding.pairs",
        alpha=1 - study.level,
        method=test.p_adjust_method,
        side=study.alternative,
        y=study.response,
        shown=int((table["p.value"] <= 1 - study.level).sum()),
        n=len(table),
    )
    return [finding] * is_sound, blocks
