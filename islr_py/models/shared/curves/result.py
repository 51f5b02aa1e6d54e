"""Labelled survival curves, and the tables that are read from them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, number, one_of, positive
from islr_py.arrays import ArrayLike, Floats
from islr_py.core.result import Result, VerbAsMethod
from islr_py.data.numeric_input import probabilities_in
from islr_py.errors import DataError
from islr_py.formula.design import Design
from islr_py.formula.syntax import FunctionCall
from islr_py.numerics.kaplan_meier import Curve
from islr_py.results.code import RCall
from islr_py.results.document import Description
from islr_py.results.tables import Table

# Each column of the curves, by R's name and by broom's.
_COLUMNS = {
    "time": "time",
    "n_risk": "n.risk",
    "n_event": "n.event",
    "n_censor": "n.censor",
    "surv": "estimate",
    "std_err": "std.error",
    "upper": "conf.high",
    "lower": "conf.low",
}
_BROOM_NAMES = {"se(rmean)": "rmean.std.error"}


class _EndToEnd:
    """A column of every curve in turn, as R's object holds it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, result: "CurveColumns | None", owner: type) -> Any:
        return self if result is None else result._column(self.name)


class CurveColumns:
    """R's components of survival curves, each an array that runs through all the curves."""

    _curves: Mapping[str, Curve]
    conf_type: str
    conf_int: float

    time, n_risk, n_event, n_censor = (_EndToEnd() for _ in range(4))
    surv, std_err, lower, upper, cumhaz, std_chaz = (_EndToEnd() for _ in range(6))

    def _limits(self, curve: Curve) -> tuple[Floats, Floats]:
        return curve.limits(self.conf_type, self.conf_int)

    def _column(self, name: str) -> Floats:
        if name in ("lower", "upper"):
            return np.concatenate([self._limits(c)[name == "upper"] for c in self._curves.values()])
        return np.concatenate([getattr(curve, name) for curve in self._curves.values()])

    def _labels(self) -> Any:
        """The label of each time's curve."""
        sizes = [len(curve.time) for curve in self._curves.values()]
        return np.repeat(np.array(list(self._curves), dtype=object), sizes)

    def tidy(self) -> pd.DataFrame:
        """A row for each time of each curve, with broom's columns."""
        columns = {header: getattr(self, name) for name, header in _COLUMNS.items()}
        if self.conf_type == "none":
            del columns["conf.high"], columns["conf.low"]
        if "" not in self._curves:
            columns["strata"] = self._labels()
        return Table.of(pd.DataFrame(columns))


class SurvivalCurves(CurveColumns, Result):
    """The result of ``survfit``. As in R, ``std_err`` is the standard error of log S.

    ``event`` says which value is the event. A lone curve may have the label "". ``_heading`` has
    the title, subject, facts and code of a report.
    """

    _curves: Mapping[str, Curve]
    conf_type: str
    conf_int: float
    event: str
    design: Design
    r_call: RCall
    n_missing: int = 0
    _heading: Description

    explain = VerbAsMethod()

    @property
    def title(self) -> str:
        return self._heading.title

    @property
    def subject(self) -> str:
        return self._heading.subject

    @property
    def strata(self) -> pd.Series | None:
        """The number of times in each curve, by its label; None for a lone curve."""
        sizes = {label: len(curve.time) for label, curve in self._curves.items()}
        return None if "" in sizes else pd.Series(sizes)

    @property
    def n(self) -> pd.Series:
        """The number of rows behind each curve."""
        return pd.Series({label: curve.n for label, curve in self._curves.items()})

    def summary(
        self,
        times: ArrayLike | None = None,
        *,
        extend: bool = False,
        censored: bool = False,
        rmean: str | float = "common",
    ) -> Any:
        """Each curve at its event times, at its ``censored`` times too, or at the ``times`` given.

        Times past the end of a curve are left out, unless you ``extend`` its last value. The
        summary's ``table`` is ``medians(rmean)``.
        """
        assert self.views.summary
        options = flag("extend", extend), flag("censored", censored)
        return self.views.summary(self, times, *options, self.medians(rmean))

    def medians(self, rmean: str | float = "common") -> pd.DataFrame:
        """For each curve, its counts, its restricted mean, and its median with limits.

        The mean is the area under the curve up to the time ``rmean``. That may also be "common",
        the last time of all; "individual", each curve's own last time; or "none".
        """
        ends = [float(curve.time[-1]) for curve in self._curves.values()]
        if not isinstance(rmean, str):
            ends = [positive("rmean", rmean)] * len(ends)
        elif one_of("rmean", rmean, ["common", "individual", "none"]) == "common":
            ends = [max(ends)] * len(ends)
        rows = []
        for curve, end in zip(self._curves.values(), ends, strict=True):
            row = {"records": curve.n, "n.max": curve.n_risk.max(), "n.start": curve.n_risk[0]}
            row["events"] = curve.n_event.sum()
            if rmean != "none":
                row["rmean"], row["se(rmean)"] = curve.restricted_mean(end)
            row["median"] = curve.crossing(curve.surv, 0.5)
            if self.conf_type != "none":
                for name, limit in zip(("LCL", "UCL"), self._limits(curve), strict=True):
                    row[f"{self.conf_int:.7g}{name}"] = curve.crossing(limit, 0.5)
            rows.append(row)
        return Table.of(pd.DataFrame(rows, list(self._curves))).with_footer(self._event_line)

    def quantile(self, probs: ArrayLike = (0.25, 0.5, 0.75)) -> pd.DataFrame:
        """The times by which these shares have had the event, with limits: a row for each curve.

        The columns are ``["quantile"]``, ``["lower"]`` and ``["upper"]``, each by percentage. A
        share that a curve does not reach is NaN.
        """
        shares = [number("probs", share) for share in probabilities_in("probs=", probs).ravel()]
        if not shares:
            raise DataError("probs= needs at least one probability.")
        rows = [
            [
                curve.crossing(heights, 1 - share, ends_flat_part=True) if share else 0.0
                for heights in (curve.surv, *self._limits(curve))
                for share in shares
            ]
            for curve in self._curves.values()
        ]
        parts = ["quantile", "lower", "upper"], [f"{100 * share:.7g}" for share in shares]
        table = pd.DataFrame(rows, list(self._curves), pd.MultiIndex.from_product(parts))
        return Table.of(table).with_footer(self._event_line)

    def median(self) -> Any:
        """The median time of each curve, or a number for a lone curve."""
        medians = self.quantile(0.5)["quantile"]["50"].rename(None)
        return float(medians.iloc[0]) if self.strata is None else medians

    def glance(self) -> pd.DataFrame:
        """``medians()`` with broom's columns. Several curves have a row each."""
        table = pd.DataFrame(self.medians()).rename(columns=_BROOM_NAMES)
        if self.conf_type != "none":
            table.columns = pd.Index([*table.columns[:-2], "conf.low", "conf.high"])
        table = table.assign(nobs=table["records"]).rename_axis("strata")
        return Table.of(table.reset_index(drop=self.strata is None))

    def _log_rank_p(self) -> float:
        raise DataError("pval= needs observed curves. For a model's, see its summary().")

    @property
    def _event_line(self) -> str:
        return f"Event: {self.event}"


def time_name(design: Design) -> str:
    """What the formula calls the time at which a row stops, for an axis or a sentence."""
    call = design.terms.formula.response
    assert isinstance(call, FunctionCall)
    is_plain = len(call.arguments) < 3 and call.arguments[0][0] is None
    return call.arguments[0][1].text if is_plain else "time"
