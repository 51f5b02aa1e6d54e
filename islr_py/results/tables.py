"""DataFrames that print as R prints its tables."""

from collections.abc import Sequence
from html import escape
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from islr_py.results import coefficient_text, export, printing

# Past this, R too stops printing; pandas' shortened view takes over.
MOST_PRINTED_CELLS = 99_999
_MOST_NOTEBOOK_ROWS = 300
_BROOM_NAMES = {
    **dict.fromkeys(["F", "F value", "Chisq", "LR Chisq", "LRT"], "statistic"),
    **dict.fromkeys(["Sum Sq", "Sum of Sq"], "sumsq"),
    **dict.fromkeys(["Res.Df", "Resid. Df"], "df.residual"),
    "Df": "df",
    "Mean Sq": "meansq",
    "RSS": "rss",
    "Deviance": "deviance",
    "Resid. Dev": "residual.deviance",
}


class Table(pd.DataFrame):
    """A DataFrame that prints as R would, under a heading.

    Examples
    --------
    >>> Table.of(pd.DataFrame({"VIF": [1.76663, 12.5]}, ["wt", "hp"]), "Inflation", digits=3)
    Inflation
         VIF
    wt  1.77
    hp 12.50
    """

    # pandas carries these attributes through pickling, copying and slicing.
    _metadata = ["_heading", "_footer", "_digits"]  # noqa: RUF012
    _heading = ""
    _footer = ""
    _digits = 7

    @classmethod
    def of(cls, frame: pd.DataFrame, heading: str = "", digits: int | None = None) -> Self:
        """The frame as a table. End ``heading`` with a newline for a blank line under it."""
        table = cls(frame)
        table._heading = heading
        table._digits = cls._digits if digits is None else digits
        return table

    def with_footer(self, *lines: str) -> Self:
        """The same table, with these further lines printed under it."""
        table = self.copy()
        table._footer = "\n".join(filter(None, [self._footer, *lines]))
        return table

    @property
    def heading(self) -> str:
        """The text printed above the table."""
        return self._heading

    @property
    def footer(self) -> str:
        """The text printed under the table."""
        return self._footer

    def _footer_lines(self) -> Sequence[str]:
        return self._footer.splitlines()

    @property
    def _constructor(self) -> type[Self]:
        return type(self)

    def __getattr__(self, name: str) -> Any:  # type: ignore[misc]
        """R's ``x$std.error`` is ``x.std_error``."""
        dotted = name.replace("_", ".")
        if not name.startswith("_") and name not in self.columns and dotted in self.columns:
            return self[dotted]
        return super().__getattr__(name)

    def __repr__(self) -> str:
        is_printable = self.size <= MOST_PRINTED_CELLS
        body = self._text() if is_printable else repr(pd.DataFrame(self))
        return "\n".join(filter(None, [self._heading, body, self._footer]))

    def _repr_html_(self) -> str:
        if max(self.shape) > _MOST_NOTEBOOK_ROWS:
            return self._framed(self.to_html(max_rows=20, max_cols=20, show_dimensions=True))
        return self._html()

    def to_latex(  # type: ignore[override]
        self, *, digits: int = 4, index: bool = True, caption: str | None = None
    ) -> str:
        """The table as LaTeX with booktabs rules; see :func:`islr_py.to_latex`."""
        return export.to_latex(self, digits=digits, index=index, caption=caption)

    def to_markdown(self, *, digits: int = 4, index: bool = True) -> str:  # type: ignore[override]
        """The table as a Markdown pipe table; see :func:`islr_py.to_markdown`."""
        return export.to_markdown(self, digits=digits, index=index)

    def _text(self) -> str:
        if self.empty or not printing.axis_name(self.columns):
            return printing.frame_text(self, self._digits)
        return printing.matrix_text(self, self._digits, right=True)

    def _html(self) -> str:
        arrays = printing.column_arrays(self)
        cells = [printing.cell_texts(values, self._digits) for values in arrays]
        return self._html_of(printing.axis_labels(self.columns), cells)

    def _html_of(
        self, labels: Sequence[str], cells: Sequence[Sequence[str]], footer: str = ""
    ) -> str:
        shown = pd.DataFrame(dict(enumerate(cells)), index=range(len(self)), dtype=object)
        rows = printing.axis_labels(self.index)
        shown.index = pd.Index(rows, name=printing.axis_name(self.index) or None)
        shown.columns = pd.Index(labels, name=printing.axis_name(self.columns) or None)
        with pd.option_context("display.max_colwidth", None):
            return self._framed(shown.to_html(border=0), footer)

    def _framed(self, grid: str, footer: str = "") -> str:
        above, below = (
            f'<p style="white-space: pre-wrap">{escape(text.strip())}</p>' if text else ""
            for text in (self._heading, f"{footer}\n{self._footer}".strip())
        )
        # The classes stop notebooks from reading a $ in a label as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{above}{grid}{below}</div>'


class RatioTable(Table):
    """Exponentiated coefficients. One vast or tiny ratio does not make the others scientific.

    Examples
    --------
    >>> RatioTable.of(pd.DataFrame({"Odds ratio": [2.145622e-05, 1.005755]}, ["(Intercept)", "x"]))
                  Odds ratio
    (Intercept) 2.145622e-05
    x               1.005755
    """

    def _text(self) -> str:
        return self._with_cells_apart()._text()

    def _html(self) -> str:
        return self._with_cells_apart()._html()

    def _with_cells_apart(self) -> Table:
        shown = Table.of(pd.DataFrame(self, copy=True), self._heading, self._digits)
        for j, values in enumerate(printing.column_arrays(self)):
            if values.dtype.kind == "f" and any("e" in text for text in self._cells(values)):
                apart = [self._cells(values[[k]])[0] for k in range(len(values))]
                is_plain = np.array(["e" not in text for text in apart])
                texts = np.array(apart, object)
                # The rest share their decimals, unless they too are far apart.
                if not any("e" in text for text in self._cells(values[is_plain])):
                    texts[is_plain] = self._cells(values[is_plain])
                shown.isetitem(j, texts)
        return shown.with_footer(self._footer)

    def _cells(self, values: NDArray[Any]) -> list[str]:
        return printing.cell_texts(values, self._digits)


class AnovaTable(Table):
    """A table of tests, printed as R prints class "anova": blank gaps, stars and their legend.

    Examples
    --------
    >>> tests = {"Df": [1, 30], "Sum Sq": [847.7252, 278.3219], "Pr(>F)": [0.25, None]}
    >>> AnovaTable.of(pd.DataFrame(tests, ["wt", "Residuals"]), "Response: mpg")
    Response: mpg
              Df Sum Sq Pr(>F)
    wt         1 847.73   0.25
    Residuals 30 278.32
    """

    _digits = 5

    def tidy(self) -> pd.DataFrame:
        """A row for each ``term``, with broom's names for the columns that it knows."""
        table = pd.DataFrame(self).rename(columns=_broom_name)
        return Table.of(table.rename_axis("term").reset_index())

    def _text(self) -> str:
        if not self._holds_numbers():
            return super()._text()
        rows = printing.axis_labels(self.index)
        return coefficient_text.starred_text(rows, *self._labels_cells_and_stars())

    def _html(self) -> str:
        if not self._holds_numbers():
            return super()._html()
        labels, cells, stars = self._labels_cells_and_stars()
        if stars:
            return self._html_of([*labels, ""], [*cells, stars], coefficient_text.LEGEND)
        return self._html_of(labels, cells)

    def _holds_numbers(self) -> bool:
        return not self.empty and all(dtype.kind in "iuf" for dtype in self.dtypes)

    def _labels_cells_and_stars(self) -> tuple[list[str], list[list[str]], list[str]]:
        values = self.to_numpy(dtype=np.float64, na_value=np.nan)
        labels = printing.axis_labels(self.columns)
        has_p = coefficient_text.is_p_value(labels[-1])
        stars = coefficient_text.significance_stars(values[:, -1]) if has_p else []
        return labels, coefficient_text.anova_cells(values, labels, self._digits), stars


def _broom_name(header: str) -> str:
    return "p.value" if coefficient_text.is_p_value(header) else _BROOM_NAMES.get(header, header)
