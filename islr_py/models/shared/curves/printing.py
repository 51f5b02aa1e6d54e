"""Survival curves and their summary, as R prints them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from islr_py.arrays import ArrayLike, Floats
from islr_py.core.summaries import missingness_text
from islr_py.data.numeric_input import floats
from islr_py.errors import DataError
from islr_py.models.shared.curves.result import CurveColumns, SurvivalCurves
from islr_py.numerics.kaplan_meier import Curve
from islr_py.results.layout import escaped, grid_text
from islr_py.results.numbers import format_numbers
from islr_py.results.printing import matrix_text, vector_text
from islr_py.results.summary import Printed, with_notes
from islr_py.results.tables import MOST_PRINTED_CELLS

_DIGITS = 3


def curves_text(result: SurvivalCurves) -> str:
    """Each curve's size, events and median. Counts that agree in every curve are shown once."""
    table = pd.DataFrame(result.medians("none")).rename(index={"": "[1,]"})
    if (table["records"] == table["n.max"]).all():
        table = table.drop(columns="records")
    if (table["n.max"] == table["n.start"]).all():
        table = table.drop(columns="n.start").rename(columns={"n.max": "n"})
    lines = [*_opening(result, "   "), matrix_text(table, _DIGITS), "", result._event_line]
    return "\n".join(lines)


@dataclass(frozen=True, eq=False, repr=False)
class CurvesSummary(CurveColumns, Printed):
    """The curves at some times. Here ``std_err`` is that of S, and ``table`` has the medians."""

    _curves: Mapping[str, Curve]
    conf_type: str
    conf_int: float
    table: pd.DataFrame
    _of: SurvivalCurves

    @classmethod
    def of(
        cls,
        result: SurvivalCurves,
        times: ArrayLike | None,
        extend: bool,
        censored: bool,
        table: pd.DataFrame,
    ) -> Self:
        """The summary at the times asked for, or else at each curve's own."""
        asked = None if times is None else floats("times=", times).ravel()
        if asked is not None and not (len(asked) and np.isfinite(asked).all()):
            raise DataError("times= needs one or more finite numbers.")
        curves = {}
        for label, curve in result._curves.items():
            if asked is None:
                curves[label] = curve.at(curve.time[censored | (curve.n_event > 0)])
            else:
                curves[label] = curve.at(asked[extend | (asked <= curve.time[-1])])
        if asked is not None and not any(len(curve.time) for curve in curves.values()):
            raise DataError(
                f"Every time is past the end of follow-up, {result.time.max():g}. Check the units, "
                "or pass extend=True to carry the last value on."
            )
        return cls(curves, result.conf_type, result.conf_int, table, result)

    @property
    def strata(self) -> pd.Categorical | None:
        """The curve that each time belongs to; None for a lone curve."""
        return None if "" in self._curves else pd.Categorical(self._labels(), list(self._curves))

    @property
    def notes(self) -> tuple[str, ...]:
        """Those of the curves."""
        return self._of.notes

    def to_explain(self) -> object:
        return self._of

    def _column(self, name: str) -> Floats:
        return super()._column("surv_error" if name == "std_err" else name)

    def __str__(self) -> str:
        lines = _opening(self._of, "")
        for label, curve in self._curves.items():
            lines += [f"{'':16}{escaped(label)} "] * bool(label) + [self._table_text(curve), ""]
        return with_notes("\n".join([*lines, self._of._event_line]), self.notes)

    def _table_text(self, curve: Curve) -> str:
        columns = {"time": curve.time, "n.risk": curve.n_risk, "n.event": curve.n_event}
        columns |= {"survival": curve.surv, "std.err": curve.surv_error}
        if self.conf_type != "none":
            names = (f"{end} {100 * self.conf_int:.7g}% CI" for end in ("lower", "upper"))
            columns |= zip(names, self._limits(curve), strict=True)
        if not (n := len(curve.time)):
            return f"{'':5}{' '.join(columns)}"
        # Where a curve is 0, R has an error of NaN, and limits of NA unless they are plain.
        gaps = ["NaN" if k < 5 or self.conf_type == "plain" else "NA" for k in range(len(columns))]
        if n == 1 and "" not in self._curves:
            row = format_numbers(np.concatenate(list(columns.values())), _DIGITS)
            cells = [cell.strip().replace("NA", gap) for cell, gap in zip(row, gaps, strict=True)]
            return vector_text(pd.Series(cells, list(columns)))
        most = min(n, MOST_PRINTED_CELLS // len(columns))
        texts = [
            [name, *format_numbers(values[:most], _DIGITS, na=gap)]
            for (name, values), gap in zip(columns.items(), gaps, strict=True)
        ]
        omitted = f"\n [ omitted {n - most:,} rows: see tidy() ]" * (n > most)
        return grid_text([""] * most, texts) + omitted


def _opening(result: SurvivalCurves, indent: str) -> list[str]:
    dropped = [f"{indent}{missingness_text(result.n_missing)[1:-1]} "] * bool(result.n_missing)
    return [f"Call: {result.r_call}", "", *dropped]
