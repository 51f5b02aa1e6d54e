"""Tables as LaTeX and Markdown, for papers and homework."""

import math
import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from islr_py.arguments import flag, whole_number, within_memory
from islr_py.errors import DataError
from islr_py.results import printing
from islr_py.results.layout import aligned, widest
from islr_py.results.readable import as_typed, fixed, p_text, readable

_P_VALUE_LABEL = re.compile(
    r"Pr\((>.*|F\)|Chi\))|P\(>?\|?Chi.*|(.*[ _])?p[-_. ]?val(ue)?|Bonferroni p", re.IGNORECASE
)
# Under a table, the lines without which its numbers would be misread.
_KEPT_LINE = re.compile(r"Standard errors: |(Wald tests\. )?Covariance: |Exponentiated")
_MOST_SHARED_DECIMALS = 6
_LARGEST_PLAIN = 1e12
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|$~^{}@]")
_MARKDOWN_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_POWER_OF_TEN = re.compile(r" × 10(\S+)")
_LATEX_NUMBER = str.maketrans({"−": "-", ",": "{,}", "∞": r"\infty"})
# pandas' own escaping leaves < > | and a leading [ or *, which LaTeX misreads.
_LATEX_TEXT = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
    # Common in labels, but unknown to pdfLaTeX.
    | {
        letter: f"$\\{name.replace('amda', 'ambda')}$"
        for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
        for word in [unicodedata.name(letter).split()[-1]]
        for name in [word.title() if letter.isupper() else word.lower()]
    }
    | {"≤": r"$\leq$", "≥": r"$\geq$", "≠": r"$\neq$", "≈": r"$\approx$", "−": "$-$"}
    | {"×": r"$\times$", "²": r"\textsuperscript{2}", "³": r"\textsuperscript{3}"}
    | {chr(ord("₀") + digit): f"$_{digit}$" for digit in range(10)}
)


class Typeset:
    """A table that is already laid out, and so writes its own LaTeX and Markdown."""

    def to_latex(self, *, caption: str | None = None) -> str:
        raise NotImplementedError

    def to_markdown(self) -> str:
        raise NotImplementedError


@within_memory
def to_latex(
    frame: pd.DataFrame | pd.Series | Typeset,
    *,
    digits: int = 4,
    index: bool = True,
    caption: str | None = None,
) -> str:
    r"""A table as a LaTeX ``tabular``, which needs ``\usepackage{booktabs}``.

    Parameters
    ----------
    frame : DataFrame, Series, or a table from ``modelsummary`` or ``table_one``
    digits : int
        Significant digits. A column's numbers share decimals; p-values have three.
    index : bool
        Whether to show the row labels.
    caption : str, optional
        Puts the table in a ``table`` environment with this caption.

    Notes
    -----
    Characters that LaTeX would interpret are escaped. Chinese text needs XeLaTeX or LuaLaTeX, with
    a suitable font.

    Examples
    --------
    >>> print(to_latex(pd.DataFrame({"Estimate": [-0.15784], "Pr(>F)": [1e-9]}, ["hp_2"])))
    \begin{tabular}{lrr}
    \toprule
          &  Estimate & Pr(\textgreater{}F) \\
    \midrule
    hp\_2 & $-0.1578$ &           $< 0.001$ \\
    \bottomrule
    \end{tabular}
    """
    if isinstance(frame, Typeset):
        return _as_it_is(frame, digits, index).to_latex(caption=caption)
    columns = _columns(frame, digits, index)
    for numeric, cells in columns:
        write = latex_number if numeric else latex_text
        cells[:] = [latex_text(cells[0]), *map(write, cells[1:])]
    header, *body = [" & ".join(row) + r" \\" for row in _aligned_rows(columns)]
    alignment = "".join("r" if numeric else "l" for numeric, _ in columns)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body]
    under = rf"\multicolumn{{{len(columns)}}}{{l}}{{\footnotesize "
    notes = [rf"{under}{latex_text(note)}}} \\" for note in _notes(frame)]
    lines += [r"\bottomrule", *notes, r"\end{tabular}"]
    if caption is not None:
        title = rf"\caption{{{latex_text(printing.label_text(caption))}}}"
        lines = [r"\begin{table}", r"\centering", title, *lines, r"\end{table}"]
    return "\n".join(lines)


@within_memory
def to_markdown(
    frame: pd.DataFrame | pd.Series | Typeset, *, digits: int = 4, index: bool = True
) -> str:
    """A table as a Markdown pipe table.

    Parameters
    ----------
    frame : DataFrame, Series, or a table from ``modelsummary`` or ``table_one``
    digits : int
        Significant digits. A column's numbers share decimals; p-values have three.
    index : bool
        Whether to show the row labels.

    Examples
    --------
    >>> print(to_markdown(pd.Series({"wt": -3.87783, "hp": -0.031773}, name="Estimate")))
    |     | Estimate |
    | :-- | -------: |
    | wt  | −3.87783 |
    | hp  | −0.03177 |
    """
    if isinstance(frame, Typeset):
        return _as_it_is(frame, digits, index).to_markdown()
    columns = _columns(frame, digits, index)
    for numeric, cells in columns:
        cells[:] = [
            cell if numeric and row else markdown_text(cell) for row, cell in enumerate(cells)
        ]
        rule = "-" * max(2, widest(cells) - 1)
        cells.insert(1, f"{rule}:" if numeric else f":{rule}")
    table = "\n".join(f"| {' | '.join(row)} |" for row in _aligned_rows(columns))
    return "\n\n".join([table, *map(markdown_text, _notes(frame))])


def _notes(frame: object) -> list[str]:
    lines = getattr(type(frame), "_footer_lines", lambda _: ())(frame)
    return [line for line in dict.fromkeys(lines) if _KEPT_LINE.match(line)]


def _as_it_is(table: Typeset, digits: int, index: bool) -> Typeset:
    if digits != 4 or not index:
        raise DataError(
            "This table is already laid out. Give digits= to modelsummary() or table_one(), "
            "or export its to_frame()."
        )
    return table


def _columns(frame: object, digits: int, index: bool) -> list[tuple[bool, list[str]]]:
    """For each column, whether it holds numbers, and its label followed by its cells."""
    digits = whole_number("digits", digits, 1, 15)
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("" if frame.name is None else frame.name)
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            f"Only a DataFrame or a Series can be exported, not {type(frame).__name__}. "
            "For a fit, export tidy(fit) or summary(fit).coefficients."
        )
    if frame.columns.empty:
        raise DataError("The table has no columns to export.")
    columns = []
    if flag("index", index):
        corner = " / ".join(filter(None, map(printing.axis_name, frame.axes)))
        columns.append((False, [corner, *printing.axis_labels(frame.index)]))
    labels = printing.axis_labels(frame.columns)
    for label, values in zip(labels, printing.column_arrays(frame), strict=True):
        numeric = not printing.is_text(values) and pd.api.types.infer_dtype(values) != "boolean"
        cells = (
            _number_cells(label, values, digits) if numeric else printing.cell_texts(values, na="")
        )
        columns.append((numeric, [label, *cells]))
    return columns


def _number_cells(label: str, values: NDArray[Any], digits: int) -> list[str]:
    numbers = np.where(pd.isna(values), np.nan, values).astype(np.float64)
    finite = numbers[np.isfinite(numbers)]
    largest = np.abs(finite).max(initial=0)
    if values.dtype.kind in "iu":
        return [fixed(value, 0, largest) for value in values.tolist()]
    if _P_VALUE_LABEL.fullmatch(label) and np.all((finite >= 0) & (finite <= 1)):
        return ["" if math.isnan(p) else p_text(p) for p in numbers.tolist()]
    decimals = _shared_decimals(finite.tolist(), digits)

    def cell(value: float) -> str:
        keeps_two_digits = abs(value) >= 10.0 ** (min(digits, 2) - 1 - decimals)
        if abs(value) < _LARGEST_PLAIN and (keeps_two_digits or round(value, decimals) == value):
            return fixed(value, decimals, largest)
        return "" if math.isnan(value) else readable(value, digits)

    return [cell(value) for value in numbers.tolist()]


def _shared_decimals(finite: list[float], digits: int) -> int:
    """Enough decimals for the smallest ordinary value, less any that no value needs."""
    sizes = [abs(value) for value in finite if abs(value) >= 1e-5]
    decimals = digits - 1 - math.floor(math.log10(min(sizes))) if sizes else 0
    decimals = max(0, min(decimals, max(digits, _MOST_SHARED_DECIMALS)))
    return next((d for d in range(decimals) if all(round(x, d) == x for x in sizes)), decimals)


def _aligned_rows(columns: list[tuple[bool, list[str]]]) -> list[tuple[str, ...]]:
    return list(zip(*(aligned(cells, numeric) for numeric, cells in columns), strict=True))


def latex_text(text: str) -> str:
    """Text that LaTeX prints as it is."""
    # Hyphens side by side would fuse into a dash.
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX_TEXT))


def latex_number(text: str) -> str:
    """A number that ``readable`` or ``fixed`` wrote, in mathematics mode."""
    text = _POWER_OF_TEN.sub(lambda m: rf" \times 10^{{{as_typed(m[1])}}}", text)
    return f"${text.translate(_LATEX_NUMBER)}$" if text else ""


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is."""
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text).translate(_MARKDOWN_ENTITIES)
