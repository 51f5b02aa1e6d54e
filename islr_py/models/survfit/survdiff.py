"""``survdiff``: the log-rank test that groups share one survival curve."""

from functools import cached_property

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, number
from islr_py.core.call import Call
from islr_py.core.summaries import TextSummary, missingness_text, one_row
from islr_py.core.survival import SURVIVAL_READING, strata_of
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import Env, PerRow
from islr_py.models.survfit.groups import GroupedTimes, OfGroups
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.numerics.log_rank import LogRank, log_rank
from islr_py.results.numbers import format_number, format_p_values
from islr_py.results.printing import matrix_text
from islr_py.results.tables import Table

_MOST_RHO = 10


class LogRankTest(OfGroups):
    """The result of ``survdiff``. With strata, ``obs`` and ``exp`` have a column for each."""

    rho: float
    _test: LogRank

    @property
    def title(self) -> str:
        name = "log-rank test" if self.strata is None else "stratified log-rank test"
        return name.capitalize() + f" with rho = {self.rho:g}" * (self.rho != 0)

    @property
    def subject(self) -> str:
        return self.formula

    @cached_property
    def event(self) -> str:
        """Which value is the event, such as "status = 1"."""
        return self._rows.response.event

    @property
    def chisq(self) -> float:
        """The test's statistic."""
        return self._test.statistic

    @property
    def df(self) -> int:
        """Its degrees of freedom: one less than the number of groups that can be compared."""
        return self._test.df

    @property
    def p_value(self) -> float:
        """The chance of so large a χ² if the groups share one curve."""
        return float(chi_squared_upper(self.chisq, self.df))

    statistic, pvalue = chisq, p_value

    @property
    def n(self) -> pd.Series:
        """The number of rows in each group."""
        return pd.Series(self._group_sizes)

    @property
    def strata(self) -> pd.Series | None:
        """The number of rows in each stratum, if there are strata."""
        return pd.Series(self._stratum_sizes) if self._stratum_sizes else None

    @property
    def obs(self) -> pd.Series | pd.DataFrame:
        """The events in each group, weighted if ``rho`` is not 0."""
        return self._by_stratum(self._test.observed)

    @property
    def exp(self) -> pd.Series | pd.DataFrame:
        """The same, as expected if the groups shared one curve."""
        return self._by_stratum(self._test.expected)

    @property
    def var(self) -> pd.DataFrame:
        """The covariance of observed minus expected."""
        return pd.DataFrame(self._test.variance, self.n.index, self.n.index, copy=True)

    @property
    def table(self) -> pd.DataFrame:
        """The table that R prints."""
        observed, expected = self._test.observed.sum(axis=1), self._test.expected.sum(axis=1)
        table = pd.DataFrame({"N": self.n, "Observed": observed, "Expected": expected})
        squares = (table["Observed"] - expected) ** 2
        table["(O-E)^2/E"] = squares / expected
        table["(O-E)^2/V"] = squares / np.diag(self._test.variance)
        return Table.of(table, digits=3)

    def tidy(self) -> pd.DataFrame:
        """A row for each group, with broom's columns."""
        levels = {name: list(labels) for name, labels in self._levels.items()}
        counts = pd.DataFrame(self.table).iloc[:, :3].set_axis(["N", "obs", "exp"], axis=1)
        return Table.of(pd.concat([pd.DataFrame(levels), counts.reset_index(drop=True)], axis=1))

    def glance(self) -> pd.DataFrame:
        """The test, with broom's columns."""
        return one_row({"statistic": self.chisq, "df": self.df, "p.value": self.p_value})

    @cached_property
    def _group_sizes(self) -> dict[str, int]:
        return dict(zip(self._rows.groups.labels, self._rows.groups.counts(), strict=True))

    @cached_property
    def _stratum_sizes(self) -> dict[str, int]:
        strata = strata_of(self._rows.training.frame)
        return {} if strata is None else dict(zip(strata.labels, strata.counts(), strict=True))

    @cached_property
    def _levels(self) -> dict[str, list[str]]:
        """Each variable's label in each group."""
        first = np.unique(self._rows.groups.codes, return_index=True)[1]
        return {k: [v.labels[c] for c in v.codes[first]] for k, v in self._rows.variables.items()}

    @cached_property
    def n_missing(self) -> int:
        """The number of rows dropped for missing values."""
        return self._rows.training.frame.n_missing

    def _by_stratum(self, counts: np.ndarray) -> pd.Series | pd.DataFrame:
        if (strata := self.strata) is None:
            return pd.Series(counts[:, 0], self.n.index, copy=True)
        return pd.DataFrame(counts, self.n.index, strata.index, copy=True)


@known_keywords
def survdiff(
    formula: str, data: Data, *, subset: PerRow = None, rho: float = 0, env: Env = None
) -> LogRankTest:
    """The log-rank test that groups share one survival curve: χ² = (O − E)' V⁻ (O − E).

    Parameters
    ----------
    formula : str
        ``"Surv(time, status) ~ group"``. Add ``strata(site)`` to compare within each site.
    data, subset, env
        As for ``lm``.
    rho : float
        Each event time has the weight S(t)^rho. 1 is Peto's test, which favours early times.

    Returns
    -------
    LogRankTest
        The test is in ``.chisq``, ``.df`` and ``.p_value``, and its counts in ``.n``, ``.obs``,
        ``.exp`` and ``.var``.

    Notes
    -----
    For start times or weights, use the score test in the summary of ``coxph``.

    Examples
    --------
    >>> from islr_py import load_data
    >>> test = survdiff("Surv(time, status) ~ sex", load_data("BrainCancer"))
    >>> round(test.chisq, 2), round(test.p_value, 2)
    (1.44, 0.23)
    """
    training = Training.of(formula, data, subset, env=env, **SURVIVAL_READING)
    rows = GroupedTimes.of(training, "survdiff", by_strata=False)
    if rows.response.has_start:
        raise DataError(
            "survdiff() takes Surv(time, event), with no start. Fit coxph() to the same formula: "
            "the score test in its summary is the log-rank test."
        )
    if len(rows.groups.levels) < 2:
        raise DataError(
            'survdiff() needs two or more groups in the rows used, as in "Surv(time, status) ~ '
            'group". For one curve, use survfit().'
        )
    strata, (_, stop, event) = strata_of(training.frame), rows.times
    within = np.zeros(len(stop), np.intp) if strata is None else strata.codes
    power = number("rho", rho, -_MOST_RHO, _MOST_RHO)
    test = log_rank(stop, event, rows.groups.codes, within, power)
    if not test.df:
        raise DataError(
            "The groups cannot be compared: at no event are two of them at risk, with someone "
            f"surviving{'' if strata is None else ', in the same stratum'}."
        )
    call = Call.of(survdiff, training.inputs, rho=rho)
    return LogRankTest(call=call, _rows=rows, rho=power, _test=test, notes=rows.notes)


def printed(test: LogRankTest) -> str:
    """What R prints, and then the event."""
    n_missing, dropped = test.n_missing, ""
    if n_missing:
        dropped = f"n={test.nobs()}, {missingness_text(n_missing)[1:-1]}.\n\n"
    return (
        f"Call:\n{test.call.r()}\n\n{dropped}{matrix_text(test.table, 3, na='NaN')}\n\n"
        f" Chisq= {format_number(round(test.chisq, 1), 3)}  on {test.df} degrees of freedom, "
        f"p= {format_p_values([test.p_value], 1)[0]} \n\nEvent: {test.event}"
    )


def summarise(test: LogRankTest) -> TextSummary:
    """The same, with the notes."""
    return TextSummary(printed(test), test.notes)
