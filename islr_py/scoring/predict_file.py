"""``predict_file``: a file's rows and columns, written again with a model's predictions."""

import codecs
import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from itertools import chain
from itertools import count as counting
from pathlib import Path
from typing import Any

import pandas as pd

from islr_py.arguments import refuse_unknown, within_memory
from islr_py.core.new_rows import NoveltyTally, excuses_unseen
from islr_py.core.result import Result
from islr_py.data.files import read_data, reading
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import (
    DataError,
    NotApplicableError,
    as_notes,
    count,
    did_you_mean,
    listing,
    warn,
)
from islr_py.formula.unseen_values import watching
from islr_py.progress import progress_bar
from islr_py.reporting.output import FilePath, check_destination, replacing
from islr_py.scoring import writers
from islr_py.scoring.columns import FileColumn, TypedColumn
from islr_py.scoring.pieces import Piece, Request, Source, source_of
from islr_py.scoring.scores import scores_of

_READER_OPTIONS = list(inspect.signature(read_data).parameters)[1:]
_ROWS = re.compile(r"\b(\d[\d,]*) rows?\b( \('.*?\)(?=[,.]))?")


@within_memory
def predict_file(
    fit: Result, source: FilePath, output: FilePath, *, unseen: str = "error", **options: Any
) -> Path:
    """Write a file's rows and columns again, with a model's predictions beside them.

    A long text or Parquet file is read in pieces. A warning counts the rows that lie outside the
    training ranges. If anything fails, a file already at ``output`` stays as it was.

    Parameters
    ----------
    fit : a fitted model
    source : str or Path
        Any file that ``read_data`` reads.
    output : str or Path
        A .csv, .tsv, .xlsx or .parquet file.
    unseen : {"error", "nan"}
        Whether a level that the training rows lacked stops the work, or leaves its row empty.
    **options
        Those of the model's ``predict``, such as ``interval=``, and those of ``read_data``.
        Without ``type=``, predictions are on the response's scale, and a class comes with its
        probabilities.

    Returns
    -------
    Path
        The file written.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from islr_py import lm, load_data
    >>> fit = lm("mpg ~ weight", load_data("Auto"))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     new = pathlib.Path(folder, "new.csv")
    ...     _ = new.write_text("id,weight\\n007,3000\\n")
    ...     print(predict_file(fit, new, new.with_name("scored.csv")).read_text())
    id,weight,.fitted
    007,3000,23.27449...
    """
    if not isinstance(fit, Result):
        raise NotApplicableError(f"predict_file() takes a fitted model, not {type(fit).__name__}.")
    model: Any = fit
    choices = [name for name in inspect.signature(model.predict).parameters if name != "newdata"]
    refuse_unknown("predict_file()", options, [*choices, *_READER_OPTIONS])
    given = {name: value for name, value in options.items() if value is not None}
    for_reader = {name: given.pop(name) for name in _READER_OPTIONS if name in given}
    scoring = _Scoring(model, given, excuses_unseen(unseen))
    with ExitStack() as stack:
        with reading(source, **for_reader) as file:
            destination = check_destination(output, "table", writers.SUFFIXES, "output")
            check_size = partial(writers.check_size, suffix := destination.suffix.lower())
            request = Request(scoring.reads, scoring.labelled, check_size, destination)
            table = source_of(file, for_reader, request, stack)
            has_mark = "encoding" in for_reader or _starts_with_mark(file)
        pieces = scoring.pieces(table, repr(file.name))
        first = next(pieces)
        headings = [*table.headings, *_new_headings(scoring.names, table.names)]
        check_size(table.n_rows, len(headings))
        style = writers.Style(table.sep, table.decimal, has_mark, table.schema)
        with replacing(destination) as draft:
            writers.write(draft, suffix, headings, chain([first], pieces), style)
    for note in scoring.notes():
        warn(note)
    return destination


def _starts_with_mark(file: Path) -> bool:
    # A pipe cannot be read twice.
    if not file.is_file():
        return False
    with file.open("rb") as content:
        return content.read(3) == codecs.BOM_UTF8


def _new_headings(names: list[str], taken: list[str]) -> list[str]:
    """The names, all with one number if the file has any of them already."""
    endings = chain([""], (f"_{k}" for k in counting(2)))
    new = next(n for end in endings if set(taken).isdisjoint(n := [name + end for name in names]))
    if new != names:
        clashes = listing([name for name in names if name in taken])
        warn(f"The file has {clashes} already, so the new columns are {listing(new)}.")
    return new


class _Scoring:
    """A model's predictions for one piece after another, and what there is to say of them all."""

    def __init__(self, fit: Any, options: Mapping[str, Any], is_excused: bool) -> None:
        self.fit, self.options, self.is_excused = fit, options, is_excused
        self.trained: Mapping[str, Vector] | None = fit._source_columns()
        factors = {k: v for k, v in (self.trained or {}).items() if isinstance(v, Factor)}
        self.labelled = {k for k, v in factors.items() if v.has_text_levels}
        self.names: list[str] = []
        self.tally, self.n_empty = NoveltyTally(), 0
        self.said: dict[tuple[str, ...], tuple[int, str]] = {}

    def reads(self, name: str) -> bool:
        """An expression in ``weights=`` may read a column too."""
        weights = self.options.get("weights")
        is_weight = isinstance(weights, str) and name in weights
        return self.trained is None or name in self.trained or is_weight

    def pieces(self, source: Source, file: str) -> Iterator[list[FileColumn]]:
        """Each piece's own columns, and then the new ones."""
        for name in self.fit.design.predictors if hasattr(self.fit, "design") else ():
            if name not in source.names:
                hint = did_you_mean(name, (n for n in source.names if not self.reads(n)))
                raise DataError(f"{file} has no column {name!r}, which the model needs.{hint}")
        with progress_bar(source.n_rows, "Scoring") as bar:
            for piece in source.pieces:
                try:
                    with watching(self.is_excused) as novelty, as_notes() as notes:
                        scores = scores_of(self.fit, piece.table, self.options)
                except DataError as error:
                    raise self._placed(piece, source, file) or error from None
                self.tally.add(novelty)
                self._count(notes)
                self.names = list(scores)
                self.n_empty += int(next(iter(scores.values())).isna().sum())
                yield [*piece.columns, *map(TypedColumn.of, scores.values())]
                bar.update(len(piece.places))

    def _count(self, notes: list[str]) -> None:
        """Notes that differ only in their number of rows, and examples of those, are one note."""
        for note in dict.fromkeys(notes):
            parts = _ROWS.split(note, maxsplit=1)
            n_rows, examples = (int(parts[1].replace(",", "")), parts[2]) if parts[1:] else (0, "")
            n_earlier, shown = self.said.get(key := tuple(parts[::3]), (0, examples))
            self.said[key] = n_earlier + n_rows, examples if examples and examples == shown else ""

    def notes(self) -> list[str]:
        notes = [(count(n, "row") + shown).join(parts) for parts, (n, shown) in self.said.items()]
        notes += self.tally.unseen_notes()
        if self.n_empty > self.tally.n_unseen:
            notes.append(
                f"There is no prediction for {count(self.n_empty, 'row')} of the file. A row gets "
                "none if it lacks a value that the model needs."
            )
        return notes + self.tally.outside_notes()

    def _error_in(self, table: pd.DataFrame) -> DataError | None:
        try:
            with watching(self.is_excused), as_notes():
                scores_of(self.fit, table, self.options)
        except DataError as error:
            return error
        return None

    def _placed(self, piece: Piece, source: Source, file: str) -> DataError | None:
        """The error of the first row that has one; None if the rows are not at fault."""
        if error := self._error_in(piece.table.iloc[:0]):
            return error
        start, stop = 0, len(piece.table)
        while stop - start > 1:
            middle = (start + stop) // 2
            start, stop = (
                (start, middle)
                if self._error_in(piece.table.iloc[start:middle])
                else (middle, stop)
            )
        error = self._error_in(row := piece.table.iloc[start:stop])
        # One cell, perhaps far below, makes a whole column text, and then every row fails.
        for name, specimens in source.specimens.items():
            trained = (self.trained or {}).get(name)
            odd = None if isinstance(trained, Factor) else specimens.first_text()
            if odd and str(self._error_in(row.assign(**{name: float("nan")}))) != str(error):
                kind = (
                    "dates"
                    if isinstance(trained, Numeric) and trained.kind == "date"
                    else "numbers"
                )
                return DataError(
                    f"{source.unit} {odd[0]:,} of {file} has {odd[1][:80]!r} in column {name!r}, "
                    f"where the model needs {kind}, all written in one way. Correct it or, if it "
                    'means "missing", name it in na=.'
                )
        return error and DataError(f"{source.unit} {piece.places[start]:,} of {file}: {error}")
