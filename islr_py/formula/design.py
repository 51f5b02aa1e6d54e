"""A Design: all that was learnt from the training rows, as a recipe from a table to a matrix.

Within a term, a factor is coded by contrasts if the term without it is already covered by an
earlier term, and otherwise by a dummy for every level. That is the rule of Chambers and Hastie's
Statistical Models in S, section 2.4. Without an intercept, the first factor takes its place.
"""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.data.vectors import Factor, Level, Vector, level_label
from islr_py.errors import DataError
from islr_py.formula.contrasts import Contrast
from islr_py.formula.functions import Function
from islr_py.formula.limits import MAX_DUMMIES
from islr_py.formula.syntax import Node
from islr_py.formula.terms import Term, Terms
from islr_py.numerics.factor_matrix import Dummies, FactorMatrix, Regressors
from islr_py.numerics.memory import MAX_CELLS, MAX_COLUMNS, check_memory, check_size

INTERCEPT = "(Intercept)"
# The copies of the cross-product that a fit holds at once.
_SQUARES = 3
# From so many dummies on, a factor is solved by its levels.
LONG_FACTOR = 50
_WORTH_ABSORBING = 6


@dataclass(frozen=True, eq=False)
class NumericCoding:
    """A numeric variable enters as it is. ``endings`` has an entry for each of its columns."""

    endings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class FactorCoding:
    """The levels that a factor had in the rows used, and its contrast."""

    levels: tuple[Level, ...]
    contrast: Contrast

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The levels as R writes them."""
        return tuple(map(level_label, self.levels))


Coding = NumericCoding | FactorCoding


class ColumnPart(NamedTuple):
    """One of a variable's columns. If it is a dummy, ``level`` is the label of the level marked."""

    variable: str
    ending: str
    level: str | None


@dataclass(frozen=True, eq=False)
class _Block:
    """One variable's columns within a term.

    A factor has a row of ``by_level`` for each level; or its columns are dummies, and each
    ``marks`` one of the levels with these ``labels``.
    """

    variable: str
    endings: tuple[str, ...]
    by_level: Floats | None = None
    marks: Ints | None = None
    labels: Sequence[str] = ()

    @property
    def parts(self) -> list[ColumnPart]:
        if self.marks is None:
            return [ColumnPart(self.variable, ending, None) for ending in self.endings]
        pairs = zip(self.endings, self.marks.tolist(), strict=True)
        return [ColumnPart(self.variable, ending, self.labels[k]) for ending, k in pairs]

    def column(self, vector: Vector, position: int) -> Floats:
        if not isinstance(vector, Factor):
            return vector.values if vector.values.ndim == 1 else vector.values[:, position]
        if self.marks is None:
            assert self.by_level is not None
            values = self.by_level[:, position]
        else:
            values = np.arange(len(self.labels)) == self.marks[position]
        return np.append(values, np.nan).take(vector.codes)


@dataclass(frozen=True, eq=False)
class Design:
    """Terms, the coding of each variable, and what evaluating them learnt.

    ``sources`` has an empty vector for each data column read, which keeps its kind and levels.
    ``keeps_incomplete`` marks a model that uses rows in which a predictor is missing.
    ``identifiers`` are factors that may be split on, but have too many levels to get dummies.
    ``groups`` has an empty factor, with its levels, for each variable that names groups, and
    ``effect_codings`` codes the variables whose effects vary between groups. ``ranges`` has the
    least and greatest value, in the rows used, of each column of numbers or dates that terms read.
    """

    terms: Terms
    codings: Mapping[str, Coding]
    offsets: tuple[Node, ...]
    sources: Mapping[str, Vector]
    learnt: Mapping[str, Any] = field(repr=False)
    env: Mapping[str, Any] = field(repr=False)
    specials: Mapping[str, Function] = field(repr=False)
    keeps_incomplete: bool = False
    identifiers: frozenset[str] = frozenset()
    groups: Mapping[str, Factor] = field(default_factory=dict, repr=False)
    effect_codings: Mapping[str, Coding] = field(default_factory=dict, repr=False)
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict, repr=False)

    @property
    def response(self) -> str:
        """The response's label; empty in a one-sided formula."""
        node = self.terms.formula.response
        return "" if node is None else node.text

    def sources_of(self, *nodes: Node) -> list[str]:
        """The data columns that these expressions read."""
        names = dict.fromkeys(name for node in nodes for name in node.names())
        return [name for name in names if name in self.sources]

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        """The data columns that the terms read."""
        return tuple(self.sources_of(*self.terms.variables.values()))

    @cached_property
    def readers(self) -> dict[str, list[str]]:
        """For each of those, the labels of the variables that read it."""
        found: dict[str, list[str]] = {}
        for label, node in self.terms.variables.items():
            for name in self.sources_of(node):
                found.setdefault(name, []).append(label)
        return found

    @cached_property
    def width(self) -> int:
        """The model matrix's number of columns."""
        return self.terms.intercept + sum(self._widths.values())

    def widest_term(self) -> str:
        """A sentence, with its leading space, on a term that makes most of the columns."""
        widest = max(self._widths, key=self._widths.__getitem__, default=())
        if self._widths.get(widest, 0) <= max(self.width / 2, 1):
            return ""
        advice = " If it identifies rows, leave it out." if len(widest) == 1 else ""
        return f" {':'.join(widest)} alone makes {self._widths[widest]:,} columns.{advice}"

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The model matrix's labels."""
        labels = [INTERCEPT] * self.terms.intercept
        for blocks in self._blocks:
            names = ([b.variable + ending for ending in b.endings] for b in blocks[::-1])
            labels += (":".join(combo[::-1]) for combo in itertools.product(*names))
        return tuple(labels)

    @property
    def predictor_columns(self) -> tuple[str, ...]:
        """Those labels, less the intercept's."""
        return self.columns[int(self.terms.intercept) :]

    def column_parts(self) -> Iterator[tuple[ColumnPart, ...]]:
        """What each column of the model matrix is a product of. The intercept has no parts."""
        if self.terms.intercept:
            yield ()
        for blocks in self._blocks:
            for combo in itertools.product(*(block.parts for block in blocks[::-1])):
                yield combo[::-1]

    @cached_property
    def assign(self) -> Ints:
        """For each column, the position of its term in ``terms.terms``; -1 for the intercept."""
        self._check_width()
        widths = list(self._widths.values())
        return np.repeat(np.arange(-1, len(widths)), [int(self.terms.intercept), *widths])

    @cached_property
    def term_columns(self) -> dict[str, Ints]:
        """Each term's label, and the positions of its columns."""
        starts = np.searchsorted(self.assign, np.arange(len(self.terms.terms) + 1))
        spans = zip(self.terms.labels, itertools.pairwise(starts), strict=True)
        return {label: np.arange(*span) for label, span in spans}

    def with_terms(self, terms: Terms) -> "Design":
        """The same variables under other terms, such as a subset of these."""
        return replace(self, terms=terms)

    def of_effects(self, effects: Terms) -> "Design":
        """The Design of the columns to the left of a random term's bar."""
        return replace(self, terms=effects, codings=self.effect_codings, offsets=())

    def with_intercept(self, intercept: bool) -> "Design":
        """The same terms, with or without an intercept."""
        return self.with_terms(replace(self.terms, intercept=intercept))

    def with_contrast(self, contrast: Contrast, but: Collection[str] = ()) -> "Design":
        """The same terms, with every factor ``but`` these coded this way."""
        factors = {
            k: c for k, c in self.codings.items() if isinstance(c, FactorCoding) and k not in but
        }
        changed = {label: replace(coding, contrast=contrast) for label, coding in factors.items()}
        return replace(self, codings={**self.codings, **changed})

    def matrix(
        self, variables: Mapping[str, Vector], n_rows: int, copies: float | None = None
    ) -> Floats:
        """The model matrix of complete rows, in column-major order.

        For a fit, ``copies`` is its peak memory as a multiple of the matrix.
        """
        return self._dense_columns(self._blocks, variables, n_rows, copies)

    def regressors(
        self, variables: Mapping[str, Vector], n_rows: int, copies: float | None = None
    ) -> Regressors:
        """The same matrix, with the ``absorbed_terms`` held as each row's level."""
        is_absorbed = [label in self.absorbed_terms for label in self.terms.labels]
        factors = [
            _dummies(blocks, variables, int(columns[0]))
            for blocks, columns in itertools.compress(
                zip(self._blocks, self.term_columns.values(), strict=True), is_absorbed
            )
        ]
        others = [
            blocks for blocks, skip in zip(self._blocks, is_absorbed, strict=True) if not skip
        ]
        dense = self._dense_columns(others, variables, n_rows, copies)
        dense.flags.writeable = False
        dense_at = np.flatnonzero(~np.array([*is_absorbed, False])[self.assign])
        return FactorMatrix.of(dense, dense_at, factors, self.width)

    @cached_property
    def long_terms(self) -> tuple[str, ...]:
        """The factors, and interactions of factors alone, that have very many dummies."""
        return tuple(label for label, n in self._dummy_counts.items() if n >= LONG_FACTOR)

    @cached_property
    def absorbed_terms(self) -> frozenset[str]:
        """Those, and beside them any other with more than a few dummies."""
        counts = self._dummy_counts.items() if self.long_terms else ()
        return frozenset(label for label, n in counts if n >= _WORTH_ABSORBING)

    @property
    def dense_width(self) -> int:
        """The number of columns that the other terms make."""
        return self.width - sum(self._dummy_counts[label] for label in self.absorbed_terms)

    @cached_property
    def _dummy_counts(self) -> dict[str, int]:
        """The width of each term in which a row has a single 1, or none."""

        def is_dummy(term: Term, label: str) -> bool:
            return isinstance(coding := self.codings[label], FactorCoding) and (
                coding.contrast.is_treatment or (term, label) in self._coded_in_full
            )

        terms = zip(self.terms.labels, self.terms.terms, strict=True)
        return {k: self._widths[t] for k, t in terms if all(is_dummy(t, label) for label in t)}

    def _dense_columns(
        self,
        terms: Sequence[Sequence[_Block]],
        variables: Mapping[str, Vector],
        n_rows: int,
        copies: float | None,
    ) -> Floats:
        position = int(self.terms.intercept)
        width = position + sum(math.prod(len(b.endings) for b in blocks) for blocks in terms)
        squares = _SQUARES * min(n_rows, width) ** 2
        self._check_size(n_rows, width, int(copies * n_rows * width) + squares if copies else None)
        matrix = np.empty((n_rows, width), order="F")
        matrix[:, :position] = 1.0
        for blocks in terms:
            for picks in itertools.product(*(range(len(b.endings)) for b in blocks[::-1])):
                factors = list(zip(blocks, picks[::-1], strict=True))
                first, *others = (b.column(variables[b.variable], pick) for b, pick in factors)
                matrix[:, position] = first
                for other in others:
                    _multiply(matrix[:, position], other, factors)
                position += 1
        return matrix

    @cached_property
    def _blocks(self) -> list[list[_Block]]:
        self._check_width()
        return [
            [self._block(label, (term, label) in self._coded_in_full) for label in term]
            for term in self.terms.terms
        ]

    def refuse_identifiers(self) -> None:
        """Stop before making a dummy for nearly every row."""
        if used := self.identifiers.intersection(self.terms.variables):
            label = min(used)
            raise DataError(
                f"{label} has a different value in nearly every row, so the model matrix would "
                f"need {self.width:,} columns. If it identifies rows, leave it out."
            )

    def _check_width(self) -> None:
        """Only dummies that are absorbed can be more than a dense matrix has columns."""
        self._check_size(
            0,
            self.width,
            most_columns=MAX_COLUMNS if self.dense_width > MAX_COLUMNS else MAX_DUMMIES,
        )

    def _check_size(
        self,
        n_rows: int,
        width: int,
        working_cells: int | None = None,
        most_columns: int = MAX_COLUMNS,
    ) -> None:
        self.refuse_identifiers()
        try:
            check_size(
                "The model matrix",
                n_rows,
                width,
                working_cells=working_cells,
                most_columns=most_columns,
            )
        except DataError as error:
            raise DataError(f"{error}{self.widest_term()}") from None

    @cached_property
    def _coded_in_full(self) -> set[tuple[Term, str]]:
        in_full = set()
        lacks_intercept = not self.terms.intercept
        earlier_with: dict[str, set[int]] = {label: set() for label in self.terms.variables}
        for position, grouping in enumerate(self.terms.groupings, len(self.terms.terms)):
            if grouping.is_added and grouping.node.text in earlier_with:
                earlier_with[grouping.node.text].add(position)
        for position, term in enumerate(self.terms.terms):
            for label in term:
                if isinstance(self.codings[label], FactorCoding):
                    rest = [earlier_with[other] for other in term if other != label]
                    if lacks_intercept or (rest and not set.intersection(*rest)):
                        in_full.add((term, label))
                    lacks_intercept = False
            for label in term:
                earlier_with[label].add(position)
        return in_full

    @cached_property
    def _widths(self) -> dict[Term, int]:
        """Each term's number of columns, found without building anything."""

        def width(term: Term, label: str) -> int:
            coding = self.codings[label]
            if isinstance(coding, NumericCoding):
                return len(coding.endings)
            if (term, label) in self._coded_in_full:
                return len(coding.levels)
            return min(len(coding.levels) - 1, coding.contrast.columns or MAX_CELLS)

        return {term: math.prod(width(term, label) for label in term) for term in self.terms.terms}

    def _block(self, label: str, in_full: bool) -> _Block:
        coding = self.codings[label]
        if isinstance(coding, NumericCoding):
            return _Block(label, coding.endings)
        if len(coding.levels) < 2:
            raise DataError(
                f"{label} has only one level, {coding.labels[0]!r}, in the rows used, so there is "
                "nothing to compare. Remove it from the formula."
            )
        if in_full:
            return _Block(label, coding.labels, None, np.arange(len(coding.labels)), coding.labels)
        try:
            if coding.contrast.is_treatment:
                marks, endings = coding.contrast.marked(coding.labels)
                return _Block(label, tuple(endings), None, marks, coding.labels)
            check_memory("Its contrasts are a square of its levels.", 2 * len(coding.levels) ** 2)
            by_level, endings = coding.contrast.coding(coding.labels)
        except DataError as error:
            raise DataError(f"{label} cannot be coded. {error}") from None
        return _Block(label, tuple(endings), by_level)


def _dummies(blocks: Sequence[_Block], variables: Mapping[str, Vector], start: int) -> Dummies:
    """A term of dummies, as one factor whose levels are the combinations of its own."""
    codes = [cast(Factor, variables[block.variable]).codes for block in blocks]
    sizes = [len(block.labels) for block in blocks]
    marked = np.ix_(*(cast(Ints, block.marks) for block in blocks))
    at = np.full(sizes, -1)
    shape = [len(block.endings) for block in blocks]
    at[marked] = start + np.arange(math.prod(shape)).reshape(shape, order="F")
    return Dummies(np.ravel_multi_index(codes, sizes) if codes[1:] else codes[0], at.ravel())


def _multiply(column: Floats, by: Floats, parts: Sequence[tuple[_Block, int]]) -> None:
    try:
        with np.errstate(over="raise"):
            column *= by
    except FloatingPointError:
        label = ":".join(block.variable + block.endings[pick] for block, pick in parts)
        raise DataError(f"{label} is too large for a number. Rescale its columns.") from None
