"""The one-page report of a classical test."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.assess.checks.check import check
from islr_py.errors import quietly
from islr_py.inference.classical import phrases
from islr_py.inference.classical.chi_squared import ChiSquaredTest
from islr_py.inference.classical.pairwise import PairwiseTTest
from islr_py.inference.classical.result import ClassicalTest, HypothesisTest
from islr_py.inference.classical.study import Study
from islr_py.results import document as doc
from islr_py.results.code import Code, PythonScript, RCall, RScript, r_value
from islr_py.results.document import Headline, Panels, Prose, Section, Tabular
from islr_py.results.printing import axis_labels, axis_name
from islr_py.results.readable import p_text, readable
from islr_py.results.wording import say

_MOST_CELLS = 100
_MOST_BOXES = 12
_MOST_PAIRS_DRAWN = 45
_STRIP = (6.2, 1.45)
_RATIOS = ("sd", "spread", "discordant", "odds_ratio")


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
        headlines, findings = _headlines(test, study, is_sound), _findings(test, study, is_sound)
        is_roomy = not test.notes and all(each.verdict == "ok" for each in verdicts)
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
        RScript(_in_r(study)),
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


def _figures(
    estimate: float, limits: Sequence[float], level: float, is_sound: bool, side: str = "two.sided"
) -> dict[str, str]:
    """An estimate and its interval, with enough digits to tell them apart."""
    margin = min(
        (abs(end - estimate) for end in limits if abs(end - estimate) > 0), default=math.inf
    )
    ratio = abs(estimate) / margin if math.isfinite(estimate) else 1
    digits = min(max(3, 2 + int(math.log10(max(ratio, 1)) + 0.5)), 12)
    value, low, high = (readable(number, digits) for number in (estimate, *limits))
    ends = {"less": f"up to {high}", "greater": f"from {low} up"}.get(side, f"{low} to {high}")
    is_given = is_sound and not np.isnan(limits).any()
    return {"estimate": value, "interval": f"{100 * level:.4g}% CI {ends}" * is_given}


def _headlines(test: HypothesisTest, study: Study, is_sound: bool) -> list[Headline]:
    ((name, effect),) = test._effects(study.level).items()
    size = _figures(effect.estimate, effect[2:], study.level, is_sound)
    df = " and ".join(readable(v, 4) for k, v in test.parameters.items() if "df" in k and v > 0)
    statistic = Headline(test.statistic_name, readable(test.statistic, 4), df and f"on {df} df")
    return [
        *[statistic] * bool(test.statistic_name),
        Headline("p-value", p_text(test.p_value), "" if is_sound else "not to be trusted"),
        Headline(name, size["estimate"], size["interval"]),
    ]


def _findings(test: HypothesisTest, study: Study, is_sound: bool) -> list[Prose]:
    """The estimate; what the test shows; and the effect size, unless that is the estimate."""
    findings, estimate, side = [], phrases.point_estimate(test), study.alternative
    if estimate is not None:
        shown = _figures(estimate, test.conf_int or [math.nan] * 2, test.conf_level, is_sound, side)
        findings.append(say("tests.finding.estimate", quantity=phrases.quantity(test), **shown))
    ((name, effect),) = test._effects(study.level).items()
    size = _figures(effect.estimate, effect[2:], study.level, is_sound)
    alpha = round(1 - study.level, 12)
    is_shown, none = test.p_value <= alpha, 1.0 if effect.kind.endswith(_RATIOS) else 0.0
    if is_shown and side == "two.sided" and test._null and test._null_values and estimate is None:
        # A claim with no estimate before it says which way the data point. S falls as ρ rises.
        side = "less" if test._null.is_low != (test._null.symbol == "S") else "greater"
    if is_sound:
        words = {"claim": phrases.claim(test, side), "p": test.p_value, "alpha": alpha}
        outcome = "shown" if is_shown else "not_shown"
        findings.append(say(f"tests.finding.{outcome}", has_interval=size["interval"], **words))
    if effect.estimate != estimate and not math.isnan(effect.estimate):
        is_comparable = size["interval"] and study.alternative == "two.sided"
        agrees = is_shown != (effect.low <= none <= effect.high) or "ratio" in study.call.keywords
        meaning = say(f"tests.effect.{effect.kind}.meaning")
        words = {"name": name, "meaning": meaning, "disagrees": is_comparable and not agrees}
        findings.append(say("tests.finding.effect", **words, **size))
    return findings


def _pictures(
    test: HypothesisTest, study: Study, is_sound: bool, is_roomy: bool
) -> list[doc.Block]:
    """The null distribution unless it is in doubt, and the data too if the page has room."""
    has_data = 0 < len(study.samples) <= _MOST_BOXES and (is_roomy or not is_sound)
    charts = test.charts(["data"] * has_data + ["null"] * is_sound)
    charts = charts if charts[1:] else [replace(chart, title="", size=_STRIP) for chart in charts]
    caption = say("tests.finding.figure", has_data=has_data, has_null=is_sound)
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


def _in_r(study: Study) -> RCall | None:
    """The same call in R, unless R cannot take the data in the form in which they were given."""
    name, terms = study.call.function.replace("_", "."), study.terms
    leading, options = list(study.call.leading), dict(study.call.without("seed", "data").keywords)
    subset = options.pop("subset", None)
    if not study.counts.empty:
        counts = study.counts.to_numpy().astype(int)
        leading = [counts.tolist() if counts.shape[1] > 1 else counts[:, 0].tolist()]
        if name in ("prop.test", "binom.test"):
            leading = [counts[:, 0].tolist(), counts.sum(axis=1).tolist()]
        is_plain = max(counts.shape) <= 12 and not isinstance(options.get("p"), dict | Code)
        return RCall(name, leading, options) if is_plain else None
    is_plain = type(subset) in (str, type(None)) and len(terms) <= 2
    if not is_plain or name == "permutation.test" or (study.group and len(leading) < 2):
        return None
    data = RCall("subset", [Code("data"), Code(subset)]) if subset else Code("data")
    if name == "pairwise.t.test":
        options.pop("conf_level", None)
    if "data" in study.call.keywords:  # One sample in a formula, and a distribution function.
        return RCall("with", [data, RCall(name, [Code(terms[0]), *leading[1:]], options)])
    if terms and name in ("t.test", "wilcox.test", "var.test", "oneway.test", "ks.test"):
        return RCall(name, [Code(leading[0]), data], options)
    if name == "shapiro.test" and study.is_paired:
        terms = ["({}) - ({})".format(*terms)]
    leading = [*map(Code, terms)] or leading
    if name == "oneway.test":
        leading = [Code(" ~ ".join(r_value(each, "x") for each in leading))]
    call = RCall(name, leading, options)
    if name == "levene.test":
        call = RCall("leveneTest", [leading[0], RCall("factor", leading[1:])], options, ["car"])
    return RCall("with", [data, call]) if terms else call
