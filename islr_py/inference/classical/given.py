"""What a test was given: vectors, a list of samples, or a formula and its data."""

import copy
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, matched, proportion
from islr_py.arrays import Floats
from islr_py.data.columns import read_column
from islr_py.data.frames import is_vector, paired
from islr_py.data.text_checks import level_notes
from islr_py.data.vectors import Factor, Numeric, Vector
from islr_py.errors import DataError, FormulaError, count, listing
from islr_py.formula.evaluate import Evaluator
from islr_py.formula.inputs import Inputs
from islr_py.formula.parser import parse_formula
from islr_py.formula.rows import complete_rows, subset_rows
from islr_py.formula.syntax import FunctionCall, Symbol
from islr_py.formula.terms import expand
from islr_py.inference.classical.study import Study
from islr_py.results.code import Code, PythonCall

_FLAGS = ("paired", "var_equal", "correct", "conf_int", "continuity", "simulate_p_value")


class Given:
    """A test's arguments, of which the first two hold the data. Pass ``locals()``, at the start."""

    def __init__(self, function: Callable[..., Any], arguments: Mapping[str, Any]) -> None:
        declared = inspect.signature(function).parameters
        self.function, (first, second, *others) = function.__name__, declared
        self.x, self.y, self.second = arguments[first], arguments[second], second
        self.data, self.subset = arguments["data"], arguments["subset"]
        self.is_formula = isinstance(self.x, str)
        if self.is_formula and self.data is None:
            self.data, self.y = self.y, None
        if self.is_formula and self.data is None:
            raise DataError(f'A formula needs its data: {self.function}("y ~ g", data).')
        if not self.is_formula and not (self.data is None and self.subset is None):
            raise DataError(f'data= and subset= go with a formula: {self.function}("y ~ g", data).')
        options = {name: arguments[name] for name in others if name != "data"}
        for name in options.keys() & {*_FLAGS, *["exact"] * (options.get("exact") is not None)}:
            flag(name, options[name])
        sides = ("two.sided", "less", "greater")
        options["alternative"] = side = matched(
            "alternative", options.get("alternative", sides[0]), sides
        )
        changed = {
            name: value
            for name, value in options.items()
            if name in declared
            and declared[name].default is not inspect.Parameter.empty
            and not ((value is None or np.isscalar(value)) and value == declared[name].default)
        }
        leading = [self.x, Code("data")] if self.is_formula else [_written(self.x, first)]
        leading += [] if self.y is None or self.is_formula else [_written(self.y, second)]
        level = proportion("conf_level", options.get("conf_level", 0.95))
        is_matched = options.get("paired") or self.function in ("cor_test", "mcnemar_test")
        if is_matched and second == "y" and _share_no_row(self.x, self.y):
            self.y = self.y.set_axis(self.x.index)
        call = PythonCall(self.function, leading, changed)
        shown = dict(zip((first, second), [] if self.is_formula else leading, strict=False))
        named = [name for name, value in (shown | {**call.keywords}).items() if type(value) is Code]
        given = {name: _copied(self.y if name == second else arguments[name]) for name in named}
        self.study = Study(call, given, alternative=side, level=level)
        self.has_response = self.is_pair = False

    def columns(self) -> list[tuple[str, Vector]]:
        """The formula's variables, the response first; or the vectors, matched row by row."""
        if self.is_formula:
            return self._evaluated()
        vectors = {"x": self.x} | ({} if self.y is None else {self.second: self.y})
        names = _names(vectors)
        return [
            (name, read_column(column, name, as_labels=True))
            for name, column in zip(names, paired(vectors), strict=True)
        ]

    def _evaluated(self) -> list[tuple[str, Vector]]:
        if self.y is not None:
            raise DataError(f"With a formula and data=, leave out {self.second}.")
        inputs = Inputs.of(self.x, self.data, self.subset)
        terms = expand(parse_formula(self.x), list(inputs.data.columns))
        if terms.offsets or inputs.data.empty:
            raise DataError("A test takes no offset." if terms.offsets else "The data has no rows.")
        left = terms.formula.response
        self.has_response = left is not None
        self.is_pair = isinstance(left, FunctionCall) and left.function == "Pair"
        nodes = [] if left is None else list(left.children) if self.is_pair else [left]
        nodes += terms.variables.values()
        evaluator = Evaluator(len(inputs.data), {}, inputs.data)
        found = {node.text: evaluator.variable(node, self.x) for node in nodes}
        chosen, undecided = subset_rows(inputs, evaluator)
        _, notes = complete_rows(found, chosen, inputs.data.index)
        texts, notes = [node.text for node in nodes], [*inputs.notes, *notes]
        self.study = replace(self.study, terms=texts, notes=tuple(notes), n_missing=undecided)
        rows = np.arange(len(inputs.data)) if chosen is None else chosen
        return [
            (node.name if isinstance(node, Symbol) else node.text, found[node.text][0].take(rows))
            for node in nodes
        ]

    def wrong_formula(self, *forms: str) -> FormulaError:
        """The error for a formula of another shape than these."""
        shapes = " or ".join(f'"{form}"' for form in forms)
        return FormulaError(f"{self.function}() takes a formula such as {shapes}, not {self.x!r}.")

    def one_or_two(self, is_paired: bool = False) -> Study:
        """One sample, two independent samples, or pairs."""
        if not self.is_formula:
            if is_paired and self.y is None:
                raise DataError("paired=True needs two vectors, x and y.")
            if isinstance(self.y, int | float):
                raise DataError(
                    f"y must be a vector. To test against the value {self.y}, name the argument, "
                    f"as in t_test(x, mu={self.y})."
                )
            vectors = {"x": self.x} | ({} if self.y is None else {"y": self.y})
            sizes = [len(v) for v in vectors.values() if is_vector(v)]
            if is_paired and len(set(sizes)) > 1:
                raise DataError(
                    f"A paired test needs a y for each x, but x has {count(sizes[0], 'value')} and "
                    f"y has {sizes[1]:,}. For independent samples, leave out paired=True."
                )
            return self.pairs(self.columns()) if is_paired else self._apart(vectors)
        columns = self.columns()
        if self.is_pair and len(columns) == 2:
            return replace(self.pairs(columns), name=f"Pair({columns[0][0]}, {columns[1][0]})")
        if is_paired:
            raise DataError(
                "A formula of groups does not say which rows are pairs. Put each pair in one row "
                'and use "Pair(before, after) ~ 1", or pass two vectors with paired=True.'
            )
        if len(columns) == 1 and not self.is_pair:
            return self._of_samples([columns[0][0]], [numbers(*columns[0])])
        if len(columns) != 2 or not self.has_response:
            raise self.wrong_formula("y ~ group", "y ~ 1")
        study = self._split(columns)
        if len(study.samples) != 2:
            advice = " Choose two with subset=, or compare them all with oneway_test()."
            raise DataError(
                f"{self.function}() compares two groups, but {study.group} has "
                f"{len(study.labels):,}: {listing(study.labels)}.{advice * bool(study.labels[2:])}"
            )
        return study

    def pairs(self, columns: Sequence[tuple[str, Vector]]) -> Study:
        """Two columns, in the rows that have both."""
        values = [numbers(*column) for column in columns]
        is_whole, names = ~np.isnan(values[0] + values[1]), [name for name, _ in columns]
        study = self._of_samples(names, [each[is_whole] for each in values])
        return replace(study, is_paired=True, n_missing=study.n_missing + int((~is_whole).sum()))

    def groups(self, keep_missing: bool = False) -> Study:
        """Two or more samples: a formula, values and their groups, or a list or dict of samples."""
        if self.is_formula or self.y is not None:
            columns = self.columns()
            if self.is_formula and (len(columns) < 2 or self.is_pair or not self.has_response):
                raise self.wrong_formula("y ~ group")
            study = self._split(columns, keep_missing)
            is_measured = not self.is_formula and isinstance(columns[1][1], Numeric)
            if is_measured and len(study.samples) > 0.75 * sum(map(len, study.samples)):
                raise DataError(
                    "g must give each value's group, but it looks like a second sample: nearly "
                    f"all its numbers differ. Pass samples in a list: {self.function}([a, b])."
                )
        elif isinstance(self.x, Mapping | pd.DataFrame):
            study = self._apart({str(k): v for k, v in self.x.items()}, True, keep_missing)
        elif isinstance(self.x, list | tuple) and all(map(is_vector, self.x)):
            study = self._apart({str(k): v for k, v in enumerate(self.x, 1)}, True, keep_missing)
        else:
            raise DataError(
                f'{self.function}() needs groups: ("y ~ group", data), (values, groups), or a '
                "list or dict of samples."
            )
        if len(study.samples) < 2:
            raise DataError(
                f"{self.function}() compares two or more groups, but there is "
                f"{'only ' + listing(study.labels) if study.labels else 'none'}."
            )
        return study

    def _apart(
        self, vectors: Mapping[str, Any], are_groups: bool = False, keep_missing: bool = False
    ) -> Study:
        names = list(vectors) if are_groups else _names(vectors)
        samples = [
            numbers(name, read_column(paired({key: vector})[0], name))
            for name, (key, vector) in zip(names, vectors.items(), strict=True)
        ]
        study = self._of_samples(names, samples, keep_missing)
        return replace(study, name="x", response="x", group="group") if are_groups else study

    def _of_samples(
        self, labels: Sequence[str], samples: Sequence[Floats], keep_missing: bool = False
    ) -> Study:
        return replace(
            self.study,
            name=" and ".join(labels),
            labels=labels,
            samples=[sample[keep_missing | ~np.isnan(sample)] for sample in samples],
            n_missing=self.study.n_missing + sum(int(np.isnan(each).sum()) for each in samples),
        )

    def _split(self, columns: Sequence[tuple[str, Vector]], keep_missing: bool = False) -> Study:
        (response, _), *by = columns
        values, factors = numbers(*columns[0]), [as_factor(*column) for column in by]
        rows = np.flatnonzero(~np.any([factor.missing() for factor in factors], axis=0))
        cells = pd.Series(values[rows]).groupby([factor.codes[rows] for factor in factors[::-1]])
        labels, samples = [], []
        for codes, cell in cells:
            if cell.notna().any():
                parts = zip(factors, np.ravel(np.array(codes))[::-1], strict=True)
                labels.append(":".join(factor.labels[code] for factor, code in parts))
                samples.append(np.asarray(cell, np.float64))
        study, group = self._of_samples(labels, samples, keep_missing), " * ".join(dict(by))
        notes = [
            note for (name, _), f in zip(by, factors, strict=True) for note in level_notes(f, name)
        ]
        return replace(
            study,
            name=f"{response} {'by' if self.is_formula else 'and'} {group}",
            response=response,
            group=group,
            n_missing=study.n_missing + len(values) - sum(map(len, samples)),
            notes=(*study.notes, *notes),
        )


def numbers(name: str, column: Vector) -> Floats:
    """A copy of a column of numbers, with NaN where one is missing."""
    if isinstance(column, Factor) and column.missing().all():
        return np.full(len(column), np.nan)
    if isinstance(column, Factor):
        raise DataError(
            f"{name} must be numbers, but holds labels such as {listing(column.labels[:2])}. To "
            'compare groups, write "y ~ group" with the numbers on the left. For counts of labels, '
            "use chisq_test()."
        )
    if column.values.size != len(column):
        raise DataError(f"{name} has several columns. A test takes one at a time.")
    if np.isinf(column.values).any():
        raise DataError(f"{name} has infinite values. Correct or remove them.")
    return column.values.flatten()


def as_factor(name: str, column: Vector) -> Factor:
    """The column's values as levels."""
    if isinstance(column, Numeric):
        values = column if column.values.ndim == 1 else Numeric(numbers(name, column))
        column = read_column(values.to_pandas().astype("category"), name, as_labels=True)
    assert isinstance(column, Factor)
    return column


def _share_no_row(x: Any, y: Any) -> bool:
    """As for two parts of one long table, which can be paired only by position."""
    are_alike = isinstance(x, pd.Series) and isinstance(y, pd.Series) and len(x) == len(y)
    return are_alike and not x.index.isin(y.index).any()


def _copied(value: Any) -> Any:
    """What cannot be copied, such as a generator, is refused when it is read."""
    with suppress(TypeError):
        return copy.deepcopy(value)


def _names(vectors: Mapping[str, Any]) -> list[str]:
    """The Series' names, if they tell the vectors apart; otherwise the arguments'."""
    own = [getattr(vector, "name", None) for vector in vectors.values()]
    names = [n if n and isinstance(n, str) else key for key, n in zip(vectors, own, strict=True)]
    return names if len(set(names)) == len(names) else list(vectors)


def _written(value: Any, name: str) -> Any:
    """A number, a name or short lists of numbers, to show in a call; or the argument's name."""

    def is_plain(part: Any) -> bool:
        if isinstance(part, list | tuple):
            return len(part) <= 12 and all(map(is_plain, part))
        return isinstance(part, int | float) and math.isfinite(part)

    return value if is_plain(value) or np.isscalar(value) else Code(name)


def centre_name(given: Any) -> Any:
    """The name of ``mean`` or ``median``, which R's users pass bare. All else stays as it is."""
    is_stock = getattr(given, "__module__", "").startswith(("islr_py", "numpy", "statistics"))
    name = getattr(given, "__name__", "")
    return name if is_stock and name in ("mean", "median") else given
