"""The copy of a fit that holds a sample, on which checks, findings, plots and reports work."""

from dataclasses import replace
from functools import wraps
from typing import Any

from islr_py.assess.checks.finding import Finding
from islr_py.core.result import ChartMaker, ChartMakers
from islr_py.core.training import row_facts
from islr_py.data.partitioned import gathered
from islr_py.errors import warn
from islr_py.formula.inputs import PerRow
from islr_py.numerics.distributions import t_two_sided
from islr_py.out_of_core import checks
from islr_py.out_of_core.lazy_results import LazyResults
from islr_py.out_of_core.sample import RUN, RowSample, sample_size
from islr_py.results.charts import Chart
from islr_py.results.document import Description
from islr_py.results.wording import say

# The extreme rows would distort these, which show how the residuals are distributed.
_OF_SAMPLE_ALONE = ("Normal Q-Q", "Binned residuals")


class SampledFit(LazyResults):
    """The copy keeps the estimates of all the rows, and makes passes for its tests and errors."""

    @property
    def _sample(self) -> RowSample:
        sample: RowSample = self._once("sample", lambda: RowSample.of(self.rows, self._on_rows))
        return sample

    def sampled(self) -> Any:
        if self.sample_note:
            return self
        return self._once("sampled", self._on_sample)

    def _on_sample(self) -> Any:
        if self.rows.survey.totals["rows"] <= sample_size(self.rows):
            note = say("large_data.whole_sample", n=self.nobs())
            return self._refit(gathered(self.rows.table.frame))._changed(sample_note=str(note))
        training = self._sample.random
        note = say("large_data.sample", n=self.nobs(), size=training.frame.n_weighted, run=RUN)
        return self._on_rows.given(self, training)._changed(sample_note=str(note))

    @property
    def _with_extremes(self) -> Any:
        return self._on_rows.given(self.sampled(), self._sample.with_extremes)

    @property
    def holds_part_of_rows(self) -> bool:
        return self.training is not None

    @property
    def is_quick(self) -> bool:
        """Never, since each refit makes several passes over the table."""
        return False

    def with_whole_table(self, findings: dict[str, Finding], order: PerRow) -> dict[str, Finding]:
        return checks.of_whole_table(findings, self, self._with_extremes, self._sample, order)

    def _row_facts(self) -> dict[str, str]:
        totals, inputs = self.rows.survey.totals, self.rows.inputs
        cases = {} if self.n_counted in (None, self.nobs()) else {"Cases": f"{self.n_counted:,}"}
        return cases | row_facts(
            inputs, totals["rows"], totals["used"], self.nobs(), self.n_missing
        )

    def describe(self) -> Description:
        if not (view := self.sampled()).holds_part_of_rows:
            described: Description = view.describe()
            return described
        influence, n = view.influence, self.nobs()
        text = say(
            "regression.unusual_rows",
            mean_leverage=self.rank / n,
            beyond=self._sample.totals["beyond 3"],
            expected=n * float(t_two_sided(3.0, influence.studentised_df)),
            is_near_normal=self.classes is None,
        )
        described = self.in_memory_class.describe(self._with_extremes)
        sections = [
            replace(each, blocks=[text, *each.blocks[1:]]) if each.id == "unusual_rows" else each
            for each in described.sections
        ]
        return replace(described, sections=sections)

    def _chart_makers(self) -> ChartMakers:
        if not self.sample_note:
            warn((view := self.sampled()).sample_note)
            makers: ChartMakers = view._chart_makers()
            return makers
        own, wider = self.views.chart_makers(self), self.views.chart_makers(self._with_extremes)
        return {which: _with_extreme_rows(maker, wider[which]) for which, maker in own.items()}


def _with_extreme_rows(on_sample: ChartMaker, on_both: ChartMaker) -> ChartMaker:
    @wraps(on_sample)
    def charts(**options: Any) -> list[Chart]:
        found = on_both(**options)
        if not any(chart.title in _OF_SAMPLE_ALONE for chart in found):
            return list(found)
        pairs = zip(on_sample(**options), found, strict=True)
        return [own if own.title in _OF_SAMPLE_ALONE else wider for own, wider in pairs]

    return charts
