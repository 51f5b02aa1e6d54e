"""A description of a sample, overall and by group: a paper's first table."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from islr_py.arguments import as_list, flag, known_keywords, whole_number
from islr_py.arrays import Floats
from islr_py.data.clocks import timestamps
from islr_py.data.columns import read_column
from islr_py.data.frames import Data, as_frame
from islr_py.data.text_checks import TextError, level_notes
from islr_py.data.vectors import Factor, Numeric, Vector, is_date
from islr_py.errors import DataError, did_you_mean, warn
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.parser import parse_expression
from islr_py.formula.values import as_factor, logical_as_factor
from islr_py.numerics.quantiles import quantiles
from islr_py.reporting.output import FilePath
from islr_py.reporting.papers.figures import number_text
from islr_py.reporting.papers.grid import Grid, GridCell, GridRow
from islr_py.reporting.papers.grouped_sample import GroupedSample, Groups
from islr_py.reporting.papers.table import PaperTable, table_destination
from islr_py.results.display_names import DisplayNames
from islr_py.results.document import joined
from islr_py.results.readable import decimals_for, p_text

_MOST_GROUPS = 20
_MOST_LEVELS_UNASKED, _MOST_LEVELS = 30, 300
_FEWEST_IDENTIFIERS = 5
_FEWEST_ROW_NUMBERS = 32
_ID_NAME = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*)|.*[a-z]I[dD]")
_COLUMNS = ["variable", "level", "group", "n", "missing", "percent"]
_COLUMNS += ["mean", "sd", "median", "q1", "q3", "date", "smd", "p.value"]
_EXPRESSION = re.compile(r"\(.*\)|[<>]|[=!]=")
_NOTHING = "–"

Names = str | Sequence[str]


class _Line(NamedTuple):
    """A row of the table: its label, and each group's text and numbers."""

    label: str
    texts: list[str]
    numbers: Sequence[dict[str, Any]] = ()


@known_keywords
def table_one(
    data: Data,
    by: str | None = None,
    *,
    variables: Names | None = None,
    median: bool | Names = False,
    factors: Names = (),
    smd: bool = False,
    test: bool = False,
    weights: str | None = None,
    labels: Mapping[Any, str] | None = None,
    digits: int | None = None,
    title: str | None = None,
    output: FilePath | None = None,
) -> PaperTable:
    """Describe a sample, overall and by group, as a table for a paper.

    Numbers get their mean and SD, √(Σ(x − x̄)² / (n − 1)). Factors, text, logicals and columns of
    0 and 1 get counts, with percentages of the values that are not missing. Dates get their
    median and range.

    Parameters
    ----------
    data : table or path
    by : str, optional
        The column that holds the groups, or an R expression such as ``"is.na(x)"``. Rows in which
        it is missing get a column of their own.
    variables : list of str, optional
        The columns to describe, in order. By default all, except any that identify rows, have
        over 30 levels, or hold numbers or dates as text.
    median : bool or list of str
        The numbers to describe by their median and quartiles, which are R's ``quantile``'s.
    factors : list of str
        Columns of numbers to count as categories.
    smd : bool
        Add the standardised mean difference, abs(m₁ − m₂) / √((s₁² + s₂²) / 2), or its multinomial
        form for counts. With more than two groups, it is the mean over their pairs.
    test : bool
        Add p-values: of ``oneway_test`` for means, ``kruskal_test`` for medians, and
        ``chisq_test`` for counts, or ``fisher_test`` if an expected count is under 5.
    weights : str, optional
        A column of weights for the counts, means and SDs. Whole numbers count cases; with any
        others the variance is Σw(x − x̄)² / Σw × n / (n − 1).
    labels : dict, optional
        Words for variables and levels: ``{"supp": "Supplement", ("supp", "OJ"): "Juice"}``.
    digits : int, optional
        The decimals of means and medians. By default, enough for two digits of the spread.
    title : str, optional
    output : path, optional
        A .html, .tex, .md or .docx file to write.

    Examples
    --------
    >>> from islr_py import load_data
    >>> table_one(load_data("Default"), by="default", variables="balance")
    ----------------------------------------------------------
                                      ------- default --------
                          Overall         No           Yes
    ----------------------------------------------------------
    n                   10,000        9,667          333
    balance, mean (SD)     835 (484)    804 (456)  1,748 (341)
    ----------------------------------------------------------
    """
    if output is not None:
        table_destination(output)
    if isinstance(data, str) and data.lstrip().startswith("~"):
        raise DataError('Write table_one(data, by="g", variables=["x", "z"]), with no formula.')
    smd, test = flag("smd", smd), flag("test", test)
    if (smd or test) and by is None:
        raise DataError("smd= and test= compare groups, so they need by=.")
    frame, words = as_frame(data), DisplayNames(labels)
    if not len(frame):
        raise DataError("data has no rows to describe.")
    digits = None if digits is None else whole_number("digits", digits, 0, 10)
    counted = _columns("factors", factors, frame)
    if isinstance(median, bool | np.bool_):
        median = list(frame.columns) if median else []
    by_median = _columns("median", median, frame)
    groups, headings, compared = _groups(frame, by, words)
    sample = GroupedSample(groups, compared, _weights(frame, weights))
    vectors, notes = _vectors(frame, [by, weights], variables, counted, by_median)
    if weights is not None:
        _refuse_weighted(vectors, by_median, test)
    rows, records, tests = _body(sample, vectors, by_median, words, digits, smd, test)
    headings += [["", "SMD"]] * smd + [["", "p"]] * test
    has_gaps = any(isinstance(x, Factor) and x.missing().any() for x in vectors.values())
    said = ["Percentages are of the values that are not missing."] * has_gaps
    if weights is not None:
        said.append(f"All figures are weighted by {words.name(weights)}.")
    if smd:
        pairs = ", averaged over the pairs of groups" * (len(compared) > 2)
        said.append(f"SMD is the standardised mean difference{pairs}.")
    said += [f"The p-values are from {joined(tests)}."] if tests else []
    footnotes = [" ".join(said)]
    numbers = pd.DataFrame(records)
    numbers = numbers[[column for column in _COLUMNS if column in numbers]]
    table = PaperTable(Grid.of(headings, rows, footnotes, title), numbers, tuple(notes))
    for note in notes:
        warn(note)
    if output is not None:
        table.save(output)
    return table


def _body(
    sample: GroupedSample,
    vectors: Mapping[str, Vector],
    by_median: Sequence[str],
    words: DisplayNames,
    digits: int | None,
    smd: bool,
    test: bool,
) -> tuple[list[GridRow], list[dict[str, Any]], list[str]]:
    """The table's rows, its numbers, and the names of the tests that were made."""
    groups, blanks = sample.groups, [GridCell()] * (smd + test)
    sizes = sample.sizes()
    rows = [GridRow("n", [*(GridCell.of(sample.text(n)) for n in sizes), *blanks])]
    records = [{"group": group, "n": n} for group, n in zip(groups, sizes, strict=True)]
    tests = []
    for name, vector in vectors.items():
        missing = sample.sizes(vector.missing())
        if isinstance(vector, Factor):
            lines = list(_level_lines(name, vector, sample, words))
        elif vector.kind == "date":
            lines = list(_date_lines(name, vector, groups, words))
        else:
            lines = [_number_line(words.name(name), vector, sample, name in by_median, digits)]
        if any(missing):
            label = _distinct("Missing", [line.label for line in lines])
            lines.append(_Line(label, list(map(sample.text, missing))))
        gaps = {"smd": sample.smd(vector)} if smd else {}
        if test:
            gaps["p.value"], used = sample.test(vector, name in by_median or is_date(vector))
            tests += [used] if used else []
        for k, line in enumerate(lines):
            cells = [GridCell.of(text) for text in line.texts]
            if gaps and k == 0:
                cells = cells or [GridCell()] * len(groups)
            cells += blanks if k else [GridCell.of(_gap_text(*gap)) for gap in gaps.items()]
            rows.append(GridRow(line.label, cells, is_indented=k > 0))
            records += [
                {"variable": name, "group": group, "missing": n, **numbers, **gaps}
                for group, n, numbers in zip(groups, missing, line.numbers, strict=False)
            ]
    return rows, records, list(dict.fromkeys(tests))


def _gap_text(kind: str, value: float) -> str:
    if math.isnan(value):
        return _NOTHING
    return p_text(value) if kind == "p.value" else number_text(value, 2, 1.0)


def _weights(frame: pd.DataFrame, name: str | None) -> Floats:
    if name is None:
        return np.ones(len(frame))
    if not isinstance(name, str):
        raise DataError("weights= must be the name of one column.")
    vector = read_column(frame[_columns("weights", name, frame)[0]], name)
    is_number = isinstance(vector, Numeric) and vector.kind == "number"
    values = vector.values if isinstance(vector, Numeric) else np.empty(0)
    if not (is_number and np.isfinite(values).all() and values.min() >= 0 and values.any()):
        raise DataError(
            f"The weights in {name!r} must be numbers of 0 or more, none missing and not all 0."
        )
    return values


def _refuse_weighted(vectors: Mapping[str, Vector], by_median: Sequence[str], test: bool) -> None:
    if test:
        raise DataError("The tests do not allow for weights. Compare the groups with smd=True.")
    for name, vector in vectors.items():
        if isinstance(vector, Numeric) and (name in by_median or is_date(vector)):
            raise DataError(
                f"With weights= there are no medians, which {name!r} would need. "
                "Leave it out of median=, or out of variables= if it holds dates."
            )


def _columns(argument: str, names: object, frame: pd.DataFrame) -> list[str]:
    for name in (listed := as_list(names)):
        if not isinstance(name, str):
            raise DataError(f"{argument}= takes the names of columns, not {type(name).__name__}.")
        if name not in frame:
            hint = did_you_mean(name, frame.columns)
            raise DataError(f"{argument}= names {name!r}, but data has no such column.{hint}")
    return listed


def _groups(
    frame: pd.DataFrame, by: str | None, labels: DisplayNames
) -> tuple[Groups, list[list[str]], list[str]]:
    """The rows of each of the table's columns, its headings, and the groups to compare."""
    everyone = np.arange(len(frame))
    if by is None:
        return {"Overall": everyone}, [["Overall"]], []
    if not isinstance(by, str):
        raise DataError("by= must be the name of one column. To cross several, join them in one.")
    if by not in frame and _EXPRESSION.search(by):
        values, _ = Evaluator(len(frame), {}, frame).variable(parse_expression(by), by)
        if isinstance(values, Numeric) and values.values.ndim > 1:
            raise DataError(f"by={by!r} gives several columns, and must give one.")
        column = pd.Series(values.to_pandas())
    else:
        column = frame[_columns("by", by, frame)[0]]
    if (n_groups := column.nunique()) > _MOST_GROUPS:
        raise DataError(
            f"by= would make {n_groups:,} groups of {by!r}, and the limit is {_MOST_GROUPS}. "
            "Group its values first, as pandas.cut does."
        )
    factor = as_factor(read_column(column, by, as_labels=True)).without_unused_levels()
    overall, missing = (_distinct(word, factor.labels) for word in ("Overall", "Missing"))
    groups, headings = {overall: everyone}, [["", overall]]
    for code, level in enumerate(factor.labels):
        groups[level] = everyone[factor.codes == code]
        headings.append([labels.name(by), labels.level(by, level)])
    if factor.missing().any():
        groups[missing] = everyone[factor.missing()]
        headings.append([labels.name(by), missing])
    return groups, headings, list(factor.labels)


def _vectors(
    frame: pd.DataFrame,
    used: Sequence[str | None],
    variables: Names | None,
    factors: Sequence[str],
    by_median: Sequence[str],
) -> tuple[dict[str, Vector], list[str]]:
    """The columns to describe, and notes on any that are left out or look mistyped."""
    unasked = [name for name in frame.columns if name not in used]
    vectors, notes = {}, []
    for name in unasked if variables is None else _columns("variables", variables, frame):
        is_asked = variables is not None or name in factors
        try:
            vector = _read(frame[name], name, name in factors, is_asked)
        except DataError as error:
            message = str(error)
            if isinstance(error, TextError):
                message = f"{error.fault} If the values are labels, name it in factors=."
            if is_asked:
                raise DataError(message) from None
            notes.append(f"{name!r} is left out. {message}")
            continue
        if isinstance(vector, Factor):
            notes += level_notes(vector, name, in_formula=False)
        elif vector.kind == "number" and not vector.is_duration and name not in by_median:
            known = vector.values[~vector.missing()]
            if len(known) and np.isin(known, [0, 1]).all():
                vector = as_factor(vector).with_levels((0, 1))
        vectors[name] = vector
    if not vectors:
        raise DataError(" ".join(["There is no column to describe.", *notes]))
    return vectors, notes


def _read(column: pd.Series, name: str, is_factor: bool, is_asked: bool) -> Vector:
    vector = read_column(column, name, as_labels=is_factor)
    vector = as_factor(vector) if is_factor else logical_as_factor(vector)
    if isinstance(vector, Factor) and len(vector.levels) > _MOST_LEVELS_UNASKED:
        vector = vector.without_unused_levels()
    if not is_asked and _identifies_rows(vector, name):
        raise DataError("It seems to identify rows. To describe it anyway, name it in variables=.")
    most = _MOST_LEVELS if is_asked else _MOST_LEVELS_UNASKED
    if isinstance(vector, Factor) and len(vector.levels) > most:
        fix = "Merge the rare ones." if is_asked else "To list them, name it in variables=."
        raise DataError(f"{name!r} has {len(vector.levels):,} levels; the limit is {most}. {fix}")
    return vector


def _identifies_rows(vector: Vector, name: str) -> bool:
    """Text that never repeats, the rows' numbers, or a column of codes that is called an ID."""
    is_called_id = bool(_ID_NAME.fullmatch(name))
    if isinstance(vector, Factor):
        counts = vector.counts()
        is_varied = np.count_nonzero(counts) >= _FEWEST_IDENTIFIERS
        return bool(is_varied and (is_called_id or counts.max() == 1))
    known = vector.values[np.isfinite(vector.values)]
    if vector.kind != "number" or not len(known) or (known % 1).any():
        return False
    is_numbering = len(known) >= _FEWEST_ROW_NUMBERS and known[0] in (0, 1)
    return is_called_id or bool(is_numbering and (np.diff(known) == 1).all())


def _level_lines(
    name: str, factor: Factor, sample: GroupedSample, labels: DisplayNames
) -> Iterator[_Line]:
    yield _Line(f"{labels.name(name)}, n (%)", [])
    counts = sample.counts(factor)
    totals = counts.sum(axis=1).tolist()
    for level, found in zip(factor.labels, counts.T.tolist(), strict=True):
        shares = [
            100 * n / total if total else math.nan for n, total in zip(found, totals, strict=True)
        ]
        pairs = list(zip(found, shares, strict=True))
        yield _Line(
            labels.level(name, level),
            [
                f"{sample.text(n)} ({_percent(share)})" if share >= 0 else _NOTHING
                for n, share in pairs
            ],
            [{"level": level, "n": n, "percent": share} for n, share in pairs],
        )


def _number_line(
    label: str, vector: Numeric, sample: GroupedSample, by_median: bool, digits: int | None
) -> _Line:
    values = vector.values
    if vector.is_duration:
        longest = np.abs(values[np.isfinite(values)]).max(initial=0)
        units = {"days": 1, "hours": 24, "minutes": 24 * 60, "seconds": 24 * 60 * 60}
        unit = next((unit for unit, n in units.items() if longest * n >= 3), "seconds")
        label, values = f"{label} in {unit}", values * units[unit]
    numbers = sample.statistics(values)
    overall, keys = numbers[0], ("median", "q1", "q3") if by_median else ("mean", "sd")
    spread = (overall["q3"] - overall["q1"] if by_median else 0) or overall["sd"]
    if digits is None:
        # A group on a far smaller scale than the rest must not round to zero.
        sizes = [max(abs(own[key]) for key in keys) for own in numbers]
        spread = spread if spread > 1e-9 * sizes[0] else sizes[0]
        are_whole = by_median and not any(own[key] % 1 > 0 for own in numbers for key in keys)
        needed = max(int(spread < 100), *(decimals_for(x, 2) for x in [spread, *sizes]))
        digits = 0 if are_whole else needed
    are_years = not ((values < 1500) | (values > 2200)).any()
    texts = []
    for own in numbers:
        size = abs(overall[keys[0]])
        centre, *others = (
            _NOTHING
            if math.isnan(own[key])
            else number_text(own[key], digits, size or 1.0, are_years)
            for key in keys
        )
        text = f"{centre} [{', '.join(others)}]" if by_median else f"{centre} ({others[0]})"
        texts.append(text if own["n"] else _NOTHING)
    return _Line(f"{label}, {'median [Q1, Q3]' if by_median else 'mean (SD)'}", texts, numbers)


def _date_lines(
    name: str, vector: Numeric, groups: Groups, labels: DisplayNames
) -> Iterator[_Line]:
    yield _Line(labels.name(name), [])
    known = [days[~np.isnan(days)] for days in map(vector.values.take, groups.values())]
    for label, share in {"Earliest": 0.0, "Median": 0.5, "Latest": 1.0}.items():
        days = np.array([quantiles(each, share)[0] if len(each) else np.nan for each in known])
        dates = timestamps(days, vector.zone)
        texts = dates.strftime("%Y-%m-%d %H:%M" if vector.has_time else "%Y-%m-%d").fillna(_NOTHING)
        numbers = [
            {"level": label, "n": len(x), "date": d} for x, d in zip(known, dates, strict=True)
        ]
        yield _Line(label, list(texts), numbers)


def _percent(share: float) -> str:
    """Only none and all are 0.0% and 100.0%."""
    if 0 < share < 0.05 or 99.95 <= share < 100:
        return "<0.1%" if share < 1 else ">99.9%"
    return f"{share:.1f}%"


def _distinct(word: str, taken: Sequence[str]) -> str:
    """The table's own word, in parentheses if the data use it too."""
    return _distinct(f"({word})", taken) if word in taken else word
