"""``pairwise_t_test``: a t test of each pair of groups, with p-values that allow for the rest."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, matched
from islr_py.core.result import ChartMakers
from islr_py.data.frames import Data
from islr_py.errors import DataError, quietly
from islr_py.formula.inputs import PerRow
from islr_py.inference.classical.effect_sizes import Effect
from islr_py.inference.classical.given import Given
from islr_py.inference.classical.means import pooled, t_test_of
from islr_py.inference.classical.result import ClassicalTest, HypothesisTest, Kind
from islr_py.inference.p_adjust import METHODS, p_adjust
from islr_py.results.charts import Axis, Chart, Guide, Intervals
from islr_py.results.numbers import format_p_values
from islr_py.results.printing import matrix_text

_MOST_GROUPS = 100


class PairwiseTTest(ClassicalTest):
    """``tests[later, earlier]`` is one pair's own t test, with its unadjusted p-value.

    Unless there is no adjustment, all intervals hold at once, by Bonferroni's rule.
    """

    p_adjust_method: str
    tests: Mapping[tuple[str, str], HypothesisTest]

    @property
    def title(self) -> str:
        return f"Pairwise comparisons using {self.method}"

    @property
    def p_value(self) -> pd.DataFrame:
        """R's triangle of adjusted p-values."""
        labels = list(self._declared("p_value")[1].labels)
        square = self._tidy(False).pivot(index="group1", columns="group2", values="p.value")
        return square.loc[labels[1:], labels[:-1]].rename_axis(index=None, columns=None)

    def __str__(self) -> str:
        p = self.p_value
        cells = ["-" if text == "NA" else text for text in format_p_values(p, 2)]
        shown = matrix_text(pd.DataFrame(np.reshape(cells, p.shape), p.index, p.columns, object))
        return (
            f"\n\t{self.title} \n\ndata:  {self.data_name} \n\n{shown}\n\n"
            f"P value adjustment method: {self.p_adjust_method} "
        )

    def _tidy(self, conf_int: bool | None) -> pd.DataFrame:
        table = pd.DataFrame(list(self.tests), columns=["group1", "group2"])
        tests = list(self.tests.values())
        table["p.value"] = p_adjust([test.p_value for test in tests], self.p_adjust_method)
        if conf_int:
            table["estimate"] = [test._broom()["estimate"] for test in tests]
            table[["conf.low", "conf.high"]] = np.array([test.conf_int for test in tests])
        return table

    def _effects(self, level: float) -> Mapping[str, Effect]:
        each = _level_of_each(level, self.p_adjust_method, len(self.tests))
        return {
            f"{name}, {a} - {b}": effect
            for (a, b), test in self.tests.items()
            for name, effect in test._effects(each).items()
        }

    def _chart_makers(self) -> ChartMakers:
        return {"intervals": self._intervals, "null": self._nulls}

    def _intervals(self) -> list[Chart]:
        study, names = self._declared("plot")[1], [f"{a} − {b}" for a, b in self.tests]
        ends = self.tidy(conf_int=True)[["estimate", "conf.low", "conf.high"]].to_numpy()
        # The open end of a one-sided interval runs to the edge.
        low, high = np.min(seen := [0, *ends[np.isfinite(ends)]]), np.max(seen)
        edges = 1.1 * low - high / 10, 1.1 * high - low / 10
        estimate, lower, upper = ends.clip(*edges).T
        bars = Intervals(np.arange(len(names)), estimate, lower, upper, horizontal=True)
        x = Axis(f"Difference in mean {study.response}", limits=edges)
        family = " that hold at once (Bonferroni)" * (self.p_adjust_method != "none")
        note = f"{100 * study.level:g}% intervals{family}"
        y, size = Axis.of_levels("Pair", names, reverse=True), (6.2, min(1.2 + len(names) / 6, 30))
        return [Chart("", x, y, [Guide(x=0), bars], alt=f"{x.label}.", note=note, size=size)]

    def _nulls(self) -> list[Chart]:
        """For the six clearest pairs at most."""
        pairs = sorted(self.tests.items(), key=lambda pair: pair[1].p_value)[:6]
        return [replace(test.charts()[0], title=f"{a} - {b}, unadjusted") for (a, b), test in pairs]


def _level_of_each(level: float, method: str, n_tests: int) -> float:
    return level if method == "none" else 1 - (1 - level) / n_tests


@known_keywords
def pairwise_t_test(
    x: Any,
    g: Any = None,
    p_adjust_method: str = "holm",
    pool_sd: bool | None = None,
    paired: bool = False,
    alternative: str = "two.sided",
    *,
    conf_level: float = 0.95,
    data: Data | None = None,
    subset: PerRow = None,
) -> PairwiseTTest:
    """Compare the means of each pair of groups: the later level's less the earlier's.

    Parameters
    ----------
    x, g : values and their groups; "y ~ group" and its data; or a list or dict of samples
    p_adjust_method : str
        Any method of ``p_adjust``.
    pool_sd : bool
        Use one SD from all the groups, as by default; or else Welch's test of each pair.
    paired : bool
        Pair the groups' values by their order, so each group must list the subjects alike.

    Examples
    --------
    >>> from islr_py import load_data
    >>> pairwise_t_test("Sales ~ ShelveLoc", load_data("Carseats")).p_value.shape
    (2, 2)
    """
    study = Given(pairwise_t_test, locals()).groups(keep_missing=paired)
    method, k = matched("p_adjust_method", p_adjust_method, METHODS), len(study.samples)
    pool_sd = not paired if pool_sd is None else flag("pool_sd", pool_sd)
    if paired and (pool_sd or len(set(map(len, study.samples))) > 1):
        raise DataError("A paired test needs groups of equal size, and cannot pool their SDs.")
    if k > _MOST_GROUPS:
        raise DataError(f"{study.group} has {k:,} groups; the limit is {_MOST_GROUPS}.")
    study.require(1)
    pool, tests = pooled(study.samples) if pool_sd else None, {}
    level = _level_of_each(study.level, method, k * (k - 1) // 2)
    for i, j in np.transpose(np.tril_indices(k, -1)).tolist():
        samples, labels = [study.samples[i], study.samples[j]], (study.labels[i], study.labels[j])
        if paired:
            samples = [sample[~np.isnan(samples[0] - samples[1])] for sample in samples]
        pair = replace(study, samples=samples, labels=labels, is_paired=paired, level=level)
        pair.require(1 if pool else 2)
        with quietly():
            tests[labels] = t_test_of(pair, 0, pool)
    return PairwiseTTest(
        method="paired t tests" if paired else f"t tests with {'non-' * (not pool)}pooled SD",
        data_name=f"{study.response} and {study.group}",
        p_adjust_method=method,
        tests=tests,
        notes=study.notes,
        _kind=Kind("pairwise", assumes=["normality", *["equal_variance"] * pool_sd]),
        _study=study,
    )
