"""The table that ``modelsummary`` and ``table_one`` return."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from islr_py.reporting.output import FilePath, check_destination, replace_file
from islr_py.reporting.papers.grid import Grid, visible
from islr_py.reporting.papers.latex import as_latex
from islr_py.reporting.papers.plain import as_markdown, as_text
from islr_py.reporting.papers.web import as_html, as_page
from islr_py.results.export import Typeset
from islr_py.results.summary import Printed

_WRITERS = {".html": as_page, ".htm": as_page, ".tex": as_latex, ".md": as_markdown}


def table_destination(path: FilePath, name: str = "output") -> Path:
    """The path, if a table can be written there."""
    return check_destination(path, "table", [*_WRITERS, ".docx"], name)


@dataclass(frozen=True, eq=False, repr=False)
class PaperTable(Printed, Typeset):
    """A table for a paper. It shows in a terminal and in a notebook.

    Attributes
    ----------
    notes : tuple of str
        What you were warned of when it was made. These are not part of the table.
    """

    _grid: Grid
    _numbers: pd.DataFrame
    notes: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """The numbers, unrounded and in long form, under the data's own names."""
        return self._numbers.copy()

    def tidy(self) -> pd.DataFrame:
        """The same as ``to_frame``."""
        return self.to_frame()

    def to_latex(self, *, caption: str | None = None) -> str:
        """A LaTeX ``table``, which needs booktabs. A ``caption`` replaces the title."""
        grid = self._grid
        return as_latex(grid if caption is None else replace(grid, title=visible(str(caption))))

    def to_markdown(self) -> str:
        """A Markdown pipe table, between its title and its notes."""
        return as_markdown(self._grid)

    def to_html(self) -> str:
        """An HTML ``table``, to go in a page of your own."""
        return as_html(self._grid)

    def save(self, path: FilePath) -> Path:
        """Write a .html, .tex, .md or .docx file, and return the path.

        If this fails, a file already at the path stays as it was.
        """
        destination = table_destination(path, "path")
        if writer := _WRITERS.get(destination.suffix.lower()):
            content = f"{writer(self._grid).rstrip()}\n".encode()
        else:
            from islr_py.reporting.papers.word import as_word

            content = as_word(self._grid)
        replace_file(destination, content)
        return destination

    def __str__(self) -> str:
        return as_text(self._grid)

    def _repr_html_(self) -> str:
        return self.to_html()
