"""The result of ``avg_predictions``, ``avg_comparisons`` and ``avg_slopes``."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from islr_py.arguments import flag, proportion
from islr_py.arrays import Floats, ratio
from islr_py.core.fit import Fit
from islr_py.core.result import Result
from islr_py.errors import DataError
from islr_py.inference.effects.engine import Quantities
from islr_py.inference.estimates import Parm, column_positions, interval_table, noted, tidied
from islr_py.numerics.distributions import t_multiplier, t_two_sided
from islr_py.results.code import PythonCall
from islr_py.results.printing import label_text

Measure = Literal["prediction", "difference", "ratio", "log ratio", "slope"]


class AverageEffects(Result):
    """Averages on the response's scale, with delta-method errors if the model has a covariance.

    The test is (estimate - null) / SE, where the null is 1 for a ratio and otherwise 0.
    ``outcome`` is what was averaged, and ``facts`` say how. ``ends`` has the values that each
    term and contrast compares, and ``assigned`` the variables that were set in every row.
    """

    fit: Fit
    measure: Measure
    quantities: Quantities
    level: float
    outcome: str
    facts: Mapping[str, str]
    call: PythonCall
    by: Sequence[str] = ()
    assigned: Sequence[str] = ()
    ends: Mapping[tuple[str, str], Mapping[str, Any]]

    @property
    def title(self) -> str:
        return f"Average {self.measure}s"

    @property
    def subject(self) -> str:
        return self.fit.subject

    @property
    def has_errors(self) -> bool:
        """Whether there are standard errors, tests and intervals."""
        return self.quantities.parameters is not None

    def tidy(
        self, *, conf_int: bool = True, conf_level: float | None = None, exponentiate: bool = False
    ) -> pd.DataFrame:
        """A row for each estimate, with broom's columns. ``exponentiate`` is for log ratios."""
        if flag("exponentiate", exponentiate) and self.measure != "log ratio":
            raise DataError('exponentiate=True is for the result of comparison="lnratio".')
        found = self.quantities
        columns: dict[str, Any] = {"estimate": found.values}
        if self.has_errors:
            statistics = ratio(found.values - (self.measure == "ratio"), found.standard_errors)
            columns |= {"std.error": found.standard_errors, "df": 1.0 * found.df}
            columns |= {"statistic": statistics, "p.value": t_two_sided(statistics, found.df)}
            if flag("conf_int", conf_int):
                columns["conf.low"], columns["conf.high"] = self._limits(conf_level).T
        return noted(tidied(found.labels.assign(**columns), "", exponentiate), found.parameters)

    def coef(self) -> pd.Series:
        """The estimates, named by their labels."""
        return pd.Series(self.quantities.values, self._names(), copy=True)

    def vcov(self) -> pd.DataFrame:
        """The estimates' covariance."""
        self._require_errors("vcov")
        return pd.DataFrame(self.quantities.covariance(), self._names(), self._names())

    def confint(self, parm: Parm = None, level: float | None = None) -> pd.DataFrame:
        """Intervals estimate ± t × SE, by default at the level first asked for."""
        self._require_errors("confint")
        at = column_positions(parm, names := self._names())
        table = interval_table(self._limits(level)[at], pd.Index(names)[at], level or self.level)
        return noted(table, self.quantities.parameters)

    def _require_errors(self, verb: str) -> None:
        if not self.has_errors:
            raise self.not_applicable(verb, "the model has no standard errors, so use boot()")

    def _names(self) -> list[str]:
        return estimate_names(self.quantities.labels)

    def _limits(self, level: float | None) -> Floats:
        level = self.level if level is None else proportion("level", level)
        reach = t_multiplier(level, self.quantities.df) * self.quantities.standard_errors
        return self.quantities.values[:, None] + np.outer(reach, [-1, 1])


def estimate_names(labels: pd.DataFrame) -> list[str]:
    """Each row's labels as one: "student, Yes - No, sex = F"."""
    parts = [
        [("" if name in ("term", "contrast") else f"{name} = ") + label_text(v) for v in column]
        for name, column in labels.items()
    ]
    return [", ".join(row) for row in zip(*parts, strict=True)] or ["All rows"]
