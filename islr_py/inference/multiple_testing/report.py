"""How many tests print, plot and report."""

import numpy as np
import pandas as pd

from islr_py.inference.multiple_testing.column_tests import MultipleTests
from islr_py.results.charts import Axis, Bars, Chart, Guide, Layer, Line, Points
from islr_py.results.code import PythonScript
from islr_py.results.document import Block, Description, Headline, Panels, Section, Tabular
from islr_py.results.layout import grid_text
from islr_py.results.numbers import format_number
from islr_py.results.printing import frame_text
from islr_py.results.summary import with_notes
from islr_py.results.wording import say

_FWER, _FDR = "family-wise error rate", "false discovery rate"
_METHODS = {
    "none": ("No adjustment", "each test's error rate"),
    "bonferroni": ("Bonferroni", _FWER),
    "holm": ("Holm", _FWER),
    "BH": ("Benjamini-Hochberg", _FDR),
    "permutation": ("Permutation", _FDR),
}
_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}
_MOST_PRINTED, _MOST_REPORTED, _BINS = 6, 12, 20


def text(tests: MultipleTests) -> str:
    """What each method rejects, and the smallest p-values."""
    table = _rejections(tests)
    columns = [[str(label), *map(str, column)] for label, column in table.items()]
    smallest = _smallest(tests, _MOST_PRINTED).drop(columns=["p.bonferroni"])
    blocks = [
        f"\n\t{tests.title}",
        f"alternative hypothesis: {_alternative(tests)}",
        f"At level {tests.level:g}:\n{grid_text(list(table.index), columns)}",
        f"Smallest p-values:\n{frame_text(smallest, 3)}",
    ]
    return with_notes("\n\n".join(blocks), tests.notes)


def ordered(tests: MultipleTests) -> list[Chart]:
    """The p-values in order, against the threshold that each method sets for each rank."""
    p, m, level = np.sort(tests.p_value.dropna()), tests.m, tests.level
    ranks, found = np.arange(1, m + 1), len(tests.rejected("BH"))
    p = np.maximum(p, 1e-300)
    layers: list[Layer] = [
        Points(ranks[found:], p[found:], colour="muted", label="Not rejected" * (found < m)),
        Points(ranks[:found], p[:found], label="Rejected by Benjamini-Hochberg" * (found > 0)),
        Line(ranks, np.full(m, level / m), colour=2, label="Bonferroni"),
        Line(ranks, level / (m + 1 - ranks), "dashed", colour=3, label="Holm"),
        Line(ranks, level * ranks / m, colour=1, label="Benjamini-Hochberg"),
    ]
    axes = Axis("Rank", log=m > 50, integers=m <= 50), Axis("p-value", log=True)
    alt = f"The {m:,} p-values in order, with three thresholds."
    return [Chart(f"Ordered p-values and thresholds at {level:g}", *axes, layers, alt=alt)]


def histogram(tests: MultipleTests) -> list[Chart]:
    """The p-values, beside the flat histogram that true null hypotheses give."""
    counts, edges = np.histogram(tests.p_value.dropna(), _BINS, (0, 1))
    flat = Guide(y=tests.m / _BINS, dash="dashed", colour="ink", label="If every null were true")
    layers = [Bars(edges[:-1] + 0.5 / _BINS, counts, width=0.95 / _BINS), flat]
    axes = Axis("p-value"), Axis("Tests", integers=True)
    return [Chart("Distribution of p-values", *axes, layers, alt="A histogram of the p-values.")]


def describe(tests: MultipleTests) -> Description:
    """The whole report."""
    level, m = tests.level, tests.m
    plain, holm, bh = (tests.rejected(method) for method in ("none", "holm", "BH"))
    headlines = [
        Headline("Tests", f"{m:,}", f"{len(plain):,} with p at most {level:g}"),
        Headline("Holm", f"{len(holm):,}", f"rejected, at a {_FWER} of {level:g}"),
        Headline("Benjamini-Hochberg", f"{len(bh):,}", f"rejected, at a {_FDR} of {level:g}"),
    ]
    findings = [
        say("basics.multiple.unadjusted", n=len(plain), m=m, level=level),
        say("basics.multiple.holm", n=len(holm), names=holm[:5], level=level),
        say("basics.multiple.bh", n=len(bh), level=level),
    ]
    if tests.B:
        n, by = len(tests.rejected("permutation")), tests.by
        findings.append(say("basics.multiple.permutation", n=n, level=level, B=tests.B, by=by))
    # The p-values are shown as numbers, since "< 0.001" would hide how they differ.
    smallest = _smallest(tests, _MOST_REPORTED).rename_axis("Column")
    blocks: list[Block] = [
        Panels(ordered(tests), say("basics.multiple.ordered")),
        Tabular(_rejections(tests), say("basics.multiple.rejections", level=level)),
        Tabular(smallest, say("basics.multiple.smallest")),
        Panels(histogram(tests), say("basics.multiple.histogram")),
    ]
    sizes = (f"{n:,}{label and f' in group {label}'}" for label, n in tests.groups.items())
    return Description(
        tests.title,
        f"Alternative: {_alternative(tests)}",
        {"Rows": " and ".join(sizes)},
        headlines,
        findings,
        [Section("tests", "The tests", blocks)],
        tests.notes,
        PythonScript(tests._call),
        seed=tests.seed,
    )


def _alternative(tests: MultipleTests) -> str:
    difference = " minus ".join(f"group {label}" for label in tests.groups)
    target = f"mean of {difference}" if tests.by else "mean"
    return f"true {target} is {_RELATIONS[tests.alternative]} {format_number(tests.mu)}"


def _rejections(tests: MultipleTests) -> pd.DataFrame:
    rows = {
        name: (controls, len(tests.rejected(method)))
        for method, (name, controls) in _METHODS.items()
        if tests.B or method != "permutation"
    }
    table = pd.DataFrame.from_dict(rows, "index", columns=["Controls", "Rejected"])
    return table.rename_axis("Method")


def _smallest(tests: MultipleTests, most: int) -> pd.DataFrame:
    return pd.DataFrame(tests.table.nsmallest(most, "p.value")).drop(columns=["std.error", "df"])
