"""The files of SPSS, Stata and SAS, with their value labels, missing codes and dates."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from islr_py.data.clocks import SECONDS_A_DAY, durations, times_since
from islr_py.data.collation import collated
from islr_py.data.compressed import check_expansion
from islr_py.data.vectors import level_label
from islr_py.errors import DataError

PROGRAMS = {".sav": "SPSS", ".zsav": "SPSS", ".dta": "Stata", ".sas7bdat": "SAS"}


def _since(origin: str, unit: int = 1) -> Callable[[Any], pd.DatetimeIndex]:
    return lambda counts: times_since(origin, counts * unit)


def _stata_periods(per_year: int) -> Callable[[Any], pd.DatetimeIndex]:
    """The first day of each period since 1960. Stata's year has exactly 52 weeks."""

    def first_days(counts: Any) -> pd.DatetimeIndex:
        years, within = np.divmod(np.nan_to_num(counts).astype(np.int64), per_year)
        months = (years - 10) * 12 + within * (12 // per_year)
        days = months.astype("M8[M]").astype("M8[D]").astype(np.int64)
        days += 7 * within if per_year == 52 else 0
        return times_since("1970-01-01", np.where(np.isnan(counts), np.nan, days * SECONDS_A_DAY))

    return first_days


# A time is a number that only its display format marks as one. The first pattern to match holds.
_TIME_FORMATS: dict[str, dict[str, Callable[[Any], pd.Index]]] = {
    "SPSS": {
        r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*": _since("1582-10-14"),
        r"[DM]?TIME[\d.]*": durations,
    },
    "Stata": {
        r"%-?t[cC](HH|Hh|hH|hh)(MM|mm|SS|ss?|[aA]\.?[mM]|[:._ ])*": lambda ms: durations(ms / 1000),
        r"%-?t[cC].*": lambda ms: times_since("1960-01-01", ms / 1000),
        r"%-?t?d.*": _since("1960-01-01", SECONDS_A_DAY),
        r"%-?tw.*": _stata_periods(52),
        r"%-?tm.*": _stata_periods(12),
        r"%-?tq.*": _stata_periods(4),
        r"%-?th.*": _stata_periods(2),
    },
    "SAS": {
        r"(DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM[A-Z]*|([BE]|IS)8601D[NTXZ])[\d.]*": _since(
            "1960-01-01"
        ),
        r"(TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM(E|AP)|([BE]|IS)8601(T[MXZ]|LZ))[\d.]*": durations,
        r"(DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DOWNAME|JULDAY|JULIAN|MONNAME"
        r"|MONTH|MONYY|QTRR?|WEEK(DATE|DATX|DAY|[UVW])|WORDDAT[EX]|YEAR|YYMON|NLDATE[A-Z]*"
        r"|([BE]|IS)8601DA)[\d.]*": _since("1960-01-01", SECONDS_A_DAY),
    },
}


def read_labelled_file(file: Path, encoding: str | None, value_labels: bool) -> pd.DataFrame:
    """The table in a .sav, .zsav, .dta or .sas7bdat file."""
    import pyreadstat

    program = PROGRAMS[file.suffix.lower()]
    # The reader takes iconv's names for encodings, which lack this usual one of Python's.
    encoding = "latin1" if encoding == "latin-1" else encoding
    try:
        frame, description = _stored(file, program, encoding)
        label_sets = description.value_labels
        if program == "SAS" and value_labels and (catalogue := _sas_catalogue(file)):
            file = catalogue
            label_sets = pyreadstat.read_sas7bcat(catalogue, encoding=encoding)[1].value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        advice = (
            'Name its encoding, as with read_data(..., encoding="cp1252").'
            if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error))
            else f"Save it again from {program}."
        )
        raise DataError(
            f"Cannot read {file.name!r} as {program} data ({error}). {advice}"
        ) from error
    columns = {}
    for name, stored in frame.items():
        convert = _time_converter(program, description.original_variable_types.get(name) or "")
        label_set = description.variable_to_label.get(name, "")
        # SAS may add a width to the name.
        labels = label_sets.get(label_set) or label_sets.get(label_set.rstrip(".0123456789"), {})
        missing = [(span["lo"], span["hi"]) for span in description.missing_ranges.get(name, ())]
        # Stata's integers come as objects where some are missing, and its floats as doubles.
        if (storage := description.readstat_variable_types[name]) != "string":
            stored = stored.astype(np.float32) if storage == "float" else pd.to_numeric(stored)
        is_time = convert is not None and storage != "string"
        column = labelled_column(stored, labels if value_labels and not is_time else {}, missing)
        columns[name] = convert(column.to_numpy(np.float64)) if convert and is_time else column
    return pd.DataFrame(columns)


def _stored(file: Path, program: str, encoding: str | None) -> Any:
    """The values as the file holds them, and its description of them."""
    import pyreadstat

    read: Any = {
        "SPSS": pyreadstat.read_sav,
        "Stata": pyreadstat.read_dta,
        "SAS": pyreadstat.read_sas7bdat,
    }[program]
    # The reader reserves room for as many rows as the header claims.
    size = read(file, metadataonly=True, encoding=encoding)[1]
    check_expansion(file, 8 * (size.number_rows or 0) * size.number_columns)
    # Only when it keeps SPSS's missing codes does it say which they are, and so which labels are
    # not levels. It would turn Stata's missing integers into 0.
    keeps_codes = program == "SPSS"
    return read(file, encoding=encoding, user_missing=keeps_codes, disable_datetime_conversion=True)


def _sas_catalogue(file: Path) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    beside = (file.with_suffix(".sas7bcat"), file.with_name("formats.sas7bcat"))
    return next(filter(Path.is_file, beside), None)


def _time_converter(program: str, display: str) -> Callable[[Any], pd.Index] | None:
    formats = _TIME_FORMATS[program]
    return next((formats[pattern] for pattern in formats if re.fullmatch(pattern, display)), None)


def labelled_column(
    codes: pd.Series, labels: Mapping[Any, str], missing: Sequence[tuple[Any, Any]]
) -> pd.Series:
    """A factor in the order of the codes if any value has a label, and otherwise the values.

    ``missing`` has the first and last code of each range that stands for no answer. Those codes
    and empty text are missing, whatever their labels.
    """
    is_text = pd.api.types.infer_dtype(codes) == "string"
    if is_text:
        missing = [*missing, ("", "")]
    elif not pd.api.types.is_numeric_dtype(codes):
        return codes
    for first, last in missing:
        codes = codes.mask(codes == first if first == last else codes.between(first, last))
    labels = {
        code: label
        for code, label in labels.items()
        # The labels of Stata's and SAS's missing values come with a letter or NaN for a code.
        if label and pd.notna(code) and isinstance(code, str) == is_text
        if not any(first <= code <= last for first, last in missing)
    }
    if not codes.isin(labels).any():
        return codes
    distinct = {*codes.dropna().unique().tolist(), *labels}
    order: list[Any] = list(collated(distinct) if is_text else sorted(distinct))
    names = [labels.get(code) or level_label(code) for code in order]
    uses = Counter(names)
    levels = [
        name if uses[name] == 1 else f"{name} ({code if is_text else level_label(code)})"
        for name, code in zip(names, order, strict=True)
    ]
    positions = pd.Index(order).get_indexer(pd.Index(codes))
    return pd.Series(pd.Categorical.from_codes(positions, pd.Index(levels)), codes.index)
