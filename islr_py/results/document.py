"""A report's content as plain values. ``islr_py.reporting`` alone decides how it looks.

No field holds markup: every string is shown literally, so users' names stay text.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal

import pandas as pd

from islr_py.results.charts import Chart
from islr_py.results.code import PythonScript, RScript


@dataclass(frozen=True)
class Name:
    """A column, level or piece of code within a sentence, set in the code face."""

    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class RowLabels(Name):
    """The labels of some rows. A report that must not name rows says ``anonymous`` instead."""

    anonymous: str


class Prose:
    """A sentence or paragraph: ``Prose("Higher ", Name("age"), " goes with ...")``."""

    def __init__(self, *pieces: "str | Name | Prose") -> None:
        self.pieces: tuple[str | Name, ...] = tuple(
            part
            for piece in pieces
            for part in (piece.pieces if isinstance(piece, Prose) else (piece,))
        )

    def __str__(self) -> str:
        return "".join(map(str, self.pieces))


def paragraph(sentences: Sequence[Prose]) -> Prose:
    """The sentences, with a space between each and the next."""
    return Prose(*[piece for sentence in sentences for piece in (" ", sentence)][1:])


def joined(parts: Sequence[str | Name | Prose]) -> Prose:
    """The parts as a list within a sentence.

    >>> print(joined(["a", Name("b"), "c"]))
    a, b and c
    """
    pieces = [piece for part in parts for piece in (", ", part)][1:]
    if len(parts) > 1:
        pieces[-2] = " and "
    return Prose(*pieces)


@dataclass(frozen=True)
class Bullets:
    """A list of sentences."""

    items: Sequence[Prose]


@dataclass(frozen=True, eq=False)
class Tabular:
    """A table. Numbers are passed as numbers; the report rounds and aligns them.

    The index is the first column, headed by its name. ``p_values`` names the columns that hold
    p-values. NaN is left blank. A table that ``names_rows`` is about single rows of the data.
    """

    frame: pd.DataFrame
    caption: Prose
    p_values: Sequence[str] = ()
    show_index: bool = True
    names_rows: bool = False


class Figures(str):
    """A cell of numbers that are already written, such as "(0.86)". It is aligned as a number."""


@dataclass(frozen=True)
class Panels:
    """One figure of one or more charts."""

    charts: Sequence[Chart]
    caption: Prose


@dataclass(frozen=True)
class Equation:
    """``left = intercept + b1 × name1 + ...``. A term without a name is a constant."""

    left: str
    terms: Sequence[tuple[float, str | None]]


@dataclass(frozen=True)
class Verbatim:
    """Code or printed output, in the code face with its line breaks kept.

    If it names rows, ``anonymous`` is the text for a report that must not.
    """

    text: str
    label: str | None = None
    anonymous: str | None = None


Grade = Literal["ok", "caution", "problem", "not assessed"]


@dataclass(frozen=True)
class Verdict:
    """The outcome of one check. ``id`` is its section's, and ``name`` is as the reader sees it."""

    id: str
    name: str
    verdict: Grade
    finding: Prose


@dataclass(frozen=True)
class SmallPrint:
    """Verdicts that need no action, run together in one paragraph."""

    verdicts: Sequence[Verdict]


@dataclass(frozen=True)
class Lesson:
    """A statistic explained: its formula in plain Unicode, the same with numbers, its meaning."""

    name: str
    formula: str
    worked: str
    meaning: Prose
    names_rows: bool = False


Block = Prose | Bullets | Tabular | Panels | Equation | Verbatim | Verdict | SmallPrint | Lesson


class Part(IntEnum):
    """Where a section stands in a report."""

    ESTIMATES = 1
    CHECKS = 2
    UNUSUAL_ROWS = 3
    PERFORMANCE = 4
    PARTICULARS = 5


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it. A Section among the blocks is a subsection.

    Templates find it by its ``id``, which stays when the heading is reworded.
    """

    id: str
    heading: str
    blocks: Sequence["Block | Section"]
    part: Part = Part.PARTICULARS


@dataclass(frozen=True)
class Headline:
    """A figure for the first page: "R²", "0.688", "share of variance, training rows".

    The ``p_value`` of a test of the whole model is shown only if its standard errors hold.
    """

    label: str
    value: str
    meaning: str = ""
    p_value: float | None = None


@dataclass(frozen=True)
class Description:
    """All that a result says about itself in a report.

    The first page shows the title, the subject (usually the formula), the facts (rows used and
    dropped, settings), three or four headlines, the findings, the verdicts and the notes. An
    ``alert`` stands before the findings, to say that they cannot be taken at face value, and any
    ``opening`` table or figure before that. ``passed`` stands for all the verdicts that are ok,
    and the ``advice`` follows it.
    """

    title: str
    subject: str
    facts: Mapping[str, str] = field(default_factory=dict)
    headlines: Sequence[Headline] = ()
    findings: Sequence[Prose] = ()
    sections: Sequence[Section] = ()
    notes: Sequence[str] = ()
    python: PythonScript = field(default_factory=PythonScript)
    r: RScript = field(default_factory=RScript)
    seed: int | None = None
    verdicts: Sequence[Verdict] = ()
    alert: Prose | None = None
    opening: Tabular | Panels | None = None
    passed: Prose | None = None
    advice: Verbatim | None = None

    @property
    def python_call(self) -> str:
        """The Python that repeats the analysis, complete so that it runs as shown."""
        return self.python.seeded(self.seed).with_header()

    @property
    def r_call(self) -> str:
        """The same in R, or nothing if R has no counterpart."""
        return str(self.r.seeded(self.seed))
