"""The book's data sets, which ship with the package."""

import textwrap
import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import pandas as pd

from islr_py.data.collation import collated
from islr_py.errors import DataError, did_you_mean

_FOLDER = "islr_py.datasets"
_TEXT_WIDTH = 80

# Options for read_csv: before pandas 3.1, its default parser can miss a float's last digit.
_PANDAS_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS_VERSION < (3, 1) else {}


@dataclass(frozen=True, repr=False)
class DataDescription:
    """A bundled set's subject, source and columns. It prints like a page of R's help."""

    name: str
    title: str
    source: str
    columns: dict[str, str]
    note: str = ""
    index: str | None = None
    levels: dict[str, list[str] | str] = field(default_factory=dict)

    def __repr__(self) -> str:
        width = max(map(len, self.columns)) + 2
        columns = "\n".join(
            textwrap.fill(name.ljust(width) + text, _TEXT_WIDTH, subsequent_indent=" " * width)
            for name, text in self.columns.items()
        )
        heading, note, source = (
            textwrap.fill(text, _TEXT_WIDTH)
            for text in (f"{self.name}: {self.title}", self.note, f"Source: {self.source}")
        )
        return "\n\n".join(filter(None, [heading, columns, note, source]))


def load_data(name: str) -> pd.DataFrame:
    """Load one of the book's data sets.

    Parameters
    ----------
    name : str
        One of the names in ``list_data()``.

    Returns
    -------
    DataFrame
        A fresh copy. Factors are Categoricals with their levels in R's order.

    Examples
    --------
    >>> load_data("Carseats")["ShelveLoc"].cat.categories.tolist()
    ['Bad', 'Good', 'Medium']
    """
    return _read(describe_data(name).name).copy()


def list_data() -> pd.DataFrame:
    """List the bundled data sets.

    Returns
    -------
    DataFrame
        The ``Title`` of each set, indexed by its name.

    Examples
    --------
    >>> list_data().loc["Portfolio", "Title"]
    '100 returns on each of two assets'
    """
    titles = {name: entry.title for name, entry in _catalogue().items()}
    return pd.Series(titles).rename_axis("Item").to_frame("Title")


def describe_data(name: str) -> DataDescription:
    """Describe a bundled data set, as ``?Auto`` does in R.

    Parameters
    ----------
    name : str
        One of the names in ``list_data()``.

    Returns
    -------
    DataDescription
        Prints as text, and has ``title``, ``source``, ``note`` and ``columns``.

    Examples
    --------
    >>> describe_data("Portfolio")
    Portfolio: 100 returns on each of two assets
    <BLANKLINE>
    X  Return on the first asset
    Y  Return on the second asset
    <BLANKLINE>
    Source: Simulated by the book's authors.
    """
    catalogue = _catalogue()
    if not isinstance(name, str):
        hint = " For your own table, use summary() or table_one()." * hasattr(name, "columns")
        raise DataError(f'name must be text, such as "Auto", not {type(name).__name__}.{hint}')
    if name not in catalogue:
        raise DataError(
            f"There is no bundled data set called {name!r}.{did_you_mean(name, catalogue)} "
            "list_data() lists them, and read_data() reads your own files."
        )
    return catalogue[name]


def _catalogue() -> dict[str, DataDescription]:
    entries = tomllib.loads((files(_FOLDER) / "catalogue.toml").read_text(encoding="utf-8"))
    return {name: DataDescription(name, **entry) for name, entry in entries.items()}


@cache
def _read(name: str) -> pd.DataFrame:
    entry = describe_data(name)
    with (files(_FOLDER) / f"{name}.csv.xz").open("rb") as file:
        frame: pd.DataFrame = pd.read_csv(
            file, compression="xz", index_col=entry.index, **EXACT_FLOATS
        )
    for column, levels in entry.levels.items():
        labels = frame[column].astype(str)
        order = collated(labels.unique()) if levels == "sorted" else list(levels)
        frame[column] = pd.Categorical(labels, order)
    return frame.copy()  # Joins the columns into blocks, which makes later copies quick.
