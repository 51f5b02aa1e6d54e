"""``rows=False``: a description that names no row of the data."""

import re
from dataclasses import replace
from typing import Any

from islr_py.reporting.rewriting import rewritten
from islr_py.results import document as doc
from islr_py.results.charts import Axis, RowNames

# Notes are warnings, and so plain text. Those that name rows do so in one of these ways.
_ROWS_IN_A_NOTE = (
    (re.compile(r"\b((?:drops|in) [\d,]+ rows?) \(.*\)", re.DOTALL), r"\1"),
    (re.compile(r"\bRow .+ has leverage 1", re.DOTALL), "A row has leverage 1"),
)


def without_rows(description: doc.Description) -> doc.Description:
    """Without all that is marked as naming rows, and without the section on unusual ones."""
    anonymous: doc.Description = rewritten(description, _anonymous)
    notes = description.notes
    for pattern, replacement in _ROWS_IN_A_NOTE:
        notes = [pattern.sub(replacement, note) for note in notes]
    return replace(anonymous, notes=notes)


def _anonymous(part: Any) -> Any:
    match part:
        case RowNames() | doc.Section(id="unusual_rows"):
            return None
        case doc.Tabular(names_rows=True) | doc.Lesson(names_rows=True):
            return None
        case Axis(names_rows=True):
            return replace(part, ticks={})
        case doc.RowLabels():
            return part.anonymous
        case doc.Verbatim(anonymous=str(text)):
            return replace(part, text=text)
    return part
