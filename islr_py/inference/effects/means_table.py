"""A table of adjusted means or contrasts, laid out as R's emmeans lays it out."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from islr_py.arrays import Floats, Ints
from islr_py.results.layout import aligned, escaped, grid_text
from islr_py.results.numbers import format_numbers, zap_small
from islr_py.results.printing import label_text
from islr_py.results.tables import Table


@dataclass(frozen=True)
class MeansLayout:
    """A table's ``columns``, of which the first ``n_labels`` name the rows, and its footer."""

    columns: tuple[str, ...] = ()
    n_labels: int = 0
    by: tuple[str, ...] = ()
    footer: tuple[str, ...] = ()


class MeansTable(Table):
    """A DataFrame that prints a block for each by-group, and then how it was made."""

    _metadata = [*Table._metadata, "_layout"]  # noqa: RUF012
    _layout = MeansLayout()

    def _text(self) -> str:
        layout = self._layout
        if tuple(self.columns) != layout.columns or self.empty:
            return super()._text()
        labels, numbers = self.iloc[:, : layout.n_labels], self.iloc[:, layout.n_labels :]
        values = dict(zip(numbers.columns, numbers.to_numpy(np.float64).T, strict=True))
        digits = _digits(next(iter(values.values())), values["SE"]) if "SE" in values else 4
        shown = {name: _label_cells(labels[name], digits) for name in labels.columns}
        columns = [
            aligned([escaped(name), *cells], right=labels[name].dtype.kind in "fi")
            for name, cells in shown.items()
            if name not in layout.by
        ]
        for position, (name, column) in enumerate(values.items()):
            cells = _number_cells(name, column, digits, is_estimate=position == 0)
            columns.append(aligned([escaped(name), *cells], right=True))
        blocks = []
        for rows in by_groups(labels, layout.by):
            title = ", ".join(f"{escaped(name)} = {shown[name][rows[0]]}" for name in layout.by)
            part = [[column[0], *(column[row + 1] for row in rows)] for column in columns]
            blocks.append(f"{title}:\n" * bool(title) + grid_text([""] * len(rows), part))
        return "\n\n".join(filter(None, [*blocks, "\n".join(layout.footer)]))

    def _footer_lines(self) -> Sequence[str]:
        return (*self._layout.footer, *super()._footer_lines())

    def _html(self) -> str:
        return f'<pre style="line-height:1.3;overflow-x:auto">{html.escape(self._text())}</pre>'


def by_groups(labels: pd.DataFrame, by: Sequence[str]) -> list[Ints]:
    """The rows of each combination of the ``by`` columns, the first varying fastest."""
    if not by:
        return [np.arange(len(labels))]
    codes = np.array([pd.factorize(labels[name], sort=True)[0] for name in by])
    order = np.lexsort(codes)
    return np.split(order, np.flatnonzero(np.diff(codes[:, order]).any(axis=0)) + 1)


def _digits(estimates: Floats, errors: Floats) -> int:
    """Enough to tell each estimate from the ends of its interval, and at least 3."""
    known = errors > 0
    sizes = (np.abs(estimates[known]) / _rounded(errors[known]) + 2) / 4
    return max(3, round(1.51 + math.log10(sizes[sizes < 1e8].max(initial=1))))


def _rounded(errors: Floats) -> Floats:
    return np.array([float(f"{error:.3g}") for error in errors])


def _label_cells(column: pd.Series, digits: int) -> list[str]:
    if column.dtype.kind == "f":
        return format_numbers(column, digits)
    return [label_text(value) for value in column]


def _number_cells(name: str, values: Floats, digits: int, is_estimate: bool) -> list[str]:
    if name != "p.value":
        finite = np.isfinite(values)
        values = np.where(finite, zap_small(np.where(finite, values, 0)), values)
    if is_estimate:
        return format_numbers(values, digits, na="nonEst")
    if name == "SE":
        return format_numbers(_rounded(values), 3)
    if name == "p.value":
        return ["NA" if np.isnan(p) else "<0.0001" if p < 1e-4 else f"{p:.4f}" for p in values]
    if name in ("t.ratio", "z.ratio"):
        return [
            f"{t + 0:.3f}" if np.isfinite(t) else format_numbers([t])[0] for t in values.round(3)
        ]
    return format_numbers(values.round(2), 7) if name == "df" else format_numbers(values, digits)
