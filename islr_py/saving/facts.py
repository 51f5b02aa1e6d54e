"""The kinds of fact in a saved model. One declaration writes a fact, reads it and checks it.

A size is a number, a name such as ``"rank"`` or ``"rank+1"``, or a function of the named sizes. A
name takes its value where it is first met, and must have that value from then on.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from islr_py.errors import DataError, listing

Size = int | str | Callable[[Mapping[str, int]], int] | None
_NOT_FINITE = {"NaN": math.nan, "Inf": math.inf, "-Inf": -math.inf}


class FactError(DataError):
    """A stored value that is not of its kind. ``path`` names the fact, from the outside in."""

    path: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{'.'.join(self.path) or 'it'} {self.args[0]}"


def require(is_so: object, what: str) -> None:
    """Refuse a stored value, unless this holds. ``what`` follows "must"."""
    if not is_so:
        raise FactError(f"must {what}")


@contextmanager
def within(name: str) -> Iterator[None]:
    """Put this name in the path of any FactError."""
    try:
        yield
    except FactError as error:
        error.path = (name, *error.path)
        raise


@dataclass(frozen=True)
class Loading:
    """The named sizes met so far, and the functions that the user has supplied."""

    sizes: dict[str, int] = field(default_factory=dict)
    env: Mapping[str, Any] = field(default_factory=dict)

    def size(self, size: Size, found: int | None = None) -> int | None:
        """The value of a size. A new name takes the one that makes it ``found``."""
        if not isinstance(size, str):
            return size(self.sizes) if callable(size) else found if size is None else size
        name, *step = re.split(r"(?=[+-])", size)
        more = sum(map(int, step))
        if found is not None:
            self.sizes.setdefault(name, found - more)
        return self.sizes[name] + more

    def apart(self) -> "Loading":
        """For one item of several, whose new names are its own."""
        return replace(self, sizes=dict(self.sizes))


class FactType:
    """How a value is stored: as JSON's values and arrays."""

    def write(self, value: Any) -> Any:
        """The stored form."""
        raise NotImplementedError

    def read(self, stored: Any, loading: Loading) -> Any:
        """The value, or a FactError."""
        raise NotImplementedError


@dataclass(frozen=True)
class Real(FactType):
    """A float from ``least`` up. With ``finite=False`` it may also be NaN or infinite."""

    least: float = -math.inf
    finite: bool = True

    def write(self, value: Any) -> float | str:
        if math.isfinite(value):
            return float(value)
        return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"

    def read(self, stored: Any, loading: Loading) -> float:
        value = _NOT_FINITE.get(stored) if isinstance(stored, str) else stored
        require(type(value) in (int, float), "be a number")
        assert value is not None
        require(not self.finite or math.isfinite(value), "be finite")
        require(not value < self.least, f"be at least {self.least:g}")
        return float(value)


@dataclass(frozen=True)
class Whole(FactType):
    """An integer from ``least`` up, and less than the size ``below``."""

    least: int = 0
    below: Size = 2**63

    def write(self, value: Any) -> int:
        return int(value)

    def read(self, stored: Any, loading: Loading) -> int:
        end = loading.size(self.below) or 0
        is_sound = type(stored) is int and self.least <= stored < end
        require(is_sound, f"be a whole number, at least {self.least:,} and below {end:,}")
        return int(stored)


class Flag(FactType):
    """True or False."""

    def write(self, value: Any) -> bool:
        return bool(value)

    def read(self, stored: Any, loading: Loading) -> bool:
        require(isinstance(stored, bool), "be true or false")
        return bool(stored)


@dataclass(frozen=True)
class String(FactType):
    """Text, or one of some ``choices``."""

    choices: Collection[str] = ()

    def write(self, value: Any) -> str:
        return str(value)

    def read(self, stored: Any, loading: Loading) -> str:
        require(isinstance(stored, str), "be text")
        if self.choices:
            require(stored in self.choices, f"be one of {listing(self.choices)}")
        return str(stored)


class Array(FactType):
    """Floats with these sizes, from ``least`` up. With ``finite=False``, NaN and infinities too."""

    dtype: type = np.float64

    def __init__(self, *shape: Size, least: float = -math.inf, finite: bool = True) -> None:
        self.shape, self.least, self.finite = shape, least, finite

    def write(self, value: Any) -> np.ndarray:
        return np.asarray(value, self.dtype)

    def read(self, stored: Any, loading: Loading) -> np.ndarray:
        is_array = isinstance(stored, np.ndarray) and stored.ndim == len(self.shape)
        name = np.dtype(self.dtype).name
        require(is_array and stored.dtype == name, f"be a {len(self.shape)}-D array of {name}")
        shape = tuple(map(loading.size, self.shape, stored.shape))
        require(stored.shape == shape, f"have the shape {shape}, not {stored.shape}")
        require(not self.finite or np.isfinite(stored).all(), "be finite")
        require(not (stored < self.least).any(), f"be at least {self.least:g}")
        return np.asarray(stored)


class Flags(Array):
    """An array of True and False."""

    dtype = np.bool_


class Wholes(Array):
    """An array of integers from ``least`` up. Positions in something name its size as ``below``."""

    dtype = np.int64

    def __init__(self, *shape: Size, least: float = 0, below: Size = None) -> None:
        super().__init__(*shape, least=least)
        self.below = below

    def read(self, stored: Any, loading: Loading) -> np.ndarray:
        values = super().read(stored, loading)
        if (end := loading.size(self.below)) is not None:
            require((values < end).all(), f"be below {end:,}")
        return values


@dataclass(frozen=True)
class Maybe(FactType):
    """A value or None. In a Record, a fact that is None is left out."""

    kind: FactType

    def write(self, value: Any) -> Any:
        return None if value is None else self.kind.write(value)

    def read(self, stored: Any, loading: Loading) -> Any:
        return None if stored is None else self.kind.read(stored, loading)


@dataclass(frozen=True)
class ListOf(FactType):
    """So many values of a kind, read as a tuple. A size first named in one is its own."""

    kind: FactType
    length: Size = None

    def write(self, value: Any) -> list[Any]:
        return [self.kind.write(item) for item in value]

    def read(self, stored: Any, loading: Loading) -> tuple[Any, ...]:
        require(isinstance(stored, list), "be a list")
        length = loading.size(self.length, len(stored))
        require(len(stored) == length, f"have {length} items, not {len(stored)}")
        return tuple(self.kind.read(item, loading.apart()) for item in stored)


@dataclass(frozen=True)
class ByName(FactType):
    """A dict whose keys are the user's names. It is stored as pairs, so that it keeps its order."""

    kind: FactType
    key: FactType = field(default_factory=String)

    def write(self, value: Any) -> list[Any]:
        return [[self.key.write(name), self.kind.write(item)] for name, item in value.items()]

    def read(self, stored: Any, loading: Loading) -> dict[str, Any]:
        require(isinstance(stored, list), "be a list")
        values = {}
        for pair in stored:
            require(isinstance(pair, list) and len(pair) == 2, "hold pairs of a name and a value")
            with within(str(name := self.key.read(pair[0], loading))):
                values[name] = self.kind.read(pair[1], loading.apart())
        return values


Facts = Mapping[str, FactType | tuple[str, FactType]]


@dataclass(frozen=True)
class Record(FactType):
    """Named facts, in the order in which they are read.

    Each key is a name in the file, which can never change. Its value is a FactType or, where the
    attribute that holds the fact has another name, a pair of that and the type. Reading passes the
    attributes to ``build`` as keywords. ``rules`` are further checks of the result, each under the
    words that follow "must".
    """

    build: Callable[..., Any]
    facts: Facts
    rules: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)

    def _parts(self) -> Iterator[tuple[str, str, FactType]]:
        for name, fact in self.facts.items():
            yield (name, *fact) if isinstance(fact, tuple) else (name, name, fact)

    def write(self, value: Any) -> dict[str, Any]:
        stored = {name: kind.write(attrgetter(at)(value)) for name, at, kind in self._parts()}
        return {name: item for name, item in stored.items() if item is not None}

    def read(self, stored: Any, loading: Loading) -> Any:
        require(isinstance(stored, dict), "hold named facts")
        unknown = sorted(stored.keys() - self.facts.keys())
        require(not unknown, f"not have {listing(unknown)}")
        values = {}
        for name, attribute, kind in self._parts():
            with within(name):
                values[attribute] = kind.read(stored.get(name), loading)
        value = self.build(**values)
        for what, holds in self.rules.items():
            require(holds(value), what)
        return value


class Case(NamedTuple):
    """A FactType, and the class or the test of the values that it stores."""

    applies: type | Callable[[Any], Any]
    kind: FactType


@dataclass(frozen=True)
class OneOf(FactType):
    """The first of some ``cases`` that applies, stored under its name."""

    cases: Mapping[str, Case]

    def write(self, value: Any) -> dict[str, Any]:
        for name, (applies, kind) in self.cases.items():
            if isinstance(value, applies) if isinstance(applies, type) else applies(value):
                return {name: kind.write(value)}
        raise DataError(f"A saved model cannot hold a value of type {type(value).__name__}.")

    def read(self, stored: Any, loading: Loading) -> Any:
        is_known = isinstance(stored, dict) and len(stored) == 1 and {*stored} <= {*self.cases}
        require(is_known, f"be one of {listing(self.cases, 20)}")
        [(name, item)] = stored.items()
        with within(name):
            return self.cases[name].kind.read(item, loading)


@dataclass(frozen=True)
class Converted(FactType):
    """A value that is stored as another: ``to`` gives that one, and ``back`` undoes it."""

    kind: FactType
    to: Callable[[Any], Any]
    back: Callable[[Any], Any]

    def write(self, value: Any) -> Any:
        return self.kind.write(self.to(value))

    def read(self, stored: Any, loading: Loading) -> Any:
        return self.back(self.kind.read(stored, loading))


@dataclass(frozen=True)
class Apart(FactType):
    """A value whose sizes are its own: of those met so far, it knows only the ``shared``."""

    kind: FactType
    shared: Collection[str] = ("columns", "predictor_columns", "classes", "rows")

    def write(self, value: Any) -> Any:
        return self.kind.write(value)

    def read(self, stored: Any, loading: Loading) -> Any:
        sizes = {name: size for name, size in loading.sizes.items() if name in self.shared}
        return self.kind.read(stored, replace(loading, sizes=sizes))


def filled(cls: type[Any]) -> Callable[..., Any]:
    """A Record's ``build`` that sets just these attributes, of which some may be cached ones."""

    def build(**attributes: Any) -> Any:
        value = object.__new__(cls)
        vars(value).update(attributes)
        return value

    return build


@dataclass(frozen=True)
class Saving:
    """How a model is stored, beyond the call, Design and Response that every fit has.

    The sizes "columns", "predictor_columns" (less the intercept) and "classes" (1 for numbers) are
    known, and in ``row_facts`` so is "rows".

    Attributes
    ----------
    facts
        As in a Record. Each attribute is a field of the fit, or a ``cached_property`` that sums up
        the rows. A field that is not stored is taken to need the rows.
    derived
        Given the fit so far, further fields that follow from the stored ones.
    rules
        As in a Record, for the whole fit.
    row_facts
        Stored only with ``data=True``. Any field that is still lacking then comes from a refit, so
        a random or slow model lists here all that it has for each row.
    keeps_rows
        What the facts give away of the training rows, such as "each row's predictors"; or a
        function that says so for one fit, and gives "" if they give nothing away.
    row_options
        The model's arguments that have a value for each row.
    specials, learnt
        The model's own functions for formulas, and what they learn.
    groups_needed
        The kinds of grouping, such as "strata", whose labels prediction needs. No others are kept.
    variants
        Other classes of fit that the model's functions return, each with its own Saving, under a
        name for the file.
    source, with_rows
        For a result that is no Fit. The first gives its Design and its Inputs, each None if it
        lacks them. The second gives its further fields, from the result and its ``row_facts``.
    """

    facts: Facts
    derived: Callable[[Any], Mapping[str, Any]] = lambda fit: {}
    rules: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    row_facts: Facts = field(default_factory=dict)
    keeps_rows: str | Callable[[Any], str] = ""
    row_options: Collection[str] = ()
    specials: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    learnt: Mapping[str, Case] = field(default_factory=dict)
    groups_needed: Collection[str] = ()
    variants: Mapping[str, tuple[type[Any], "Saving"]] = field(default_factory=dict)
    source: Callable[[Any], tuple[Any, Any]] = lambda result: (None, None)
    with_rows: Callable[[Any, dict[str, Any]], Mapping[str, Any]] = lambda result, facts: facts
