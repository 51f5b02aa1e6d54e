"""Stepwise selection of terms by AIC or BIC."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, matched, number, whole_number, within_memory
from islr_py.arrays import Ints
from islr_py.core.procedure import Fitted, Recipe, has_dot
from islr_py.core.subset_code import env_in_r
from islr_py.core.summaries import missingness_text
from islr_py.errors import DataError, NotApplicableError, count, listing, quietly
from islr_py.formula.inputs import Inputs
from islr_py.formula.parser import parse_formula
from islr_py.formula.r_source import broken_as_r, in_r, needs_splines
from islr_py.formula.syntax import quote_name
from islr_py.formula.terms import Term, Terms, expand, updated_formula
from islr_py.inference.capabilities import has_family, has_least_squares, has_likelihood
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.nesting import addable_terms, droppable_terms, scope_terms
from islr_py.interface import Call, Fit, Training
from islr_py.numerics.rounding import round_decimals
from islr_py.results.code import Code, PythonCall, PythonScript, RCall, RScript, Statement
from islr_py.results.numbers import format_number
from islr_py.results.tables import AnovaTable, Table

_Model = TypeVar("_Model", bound=CoefficientModel)

_NONE = "<none>"
_STEP_AIC = ("stepAIC", "MASS")
_MOST_STEPS = 1000
_LEAST_IMPROVEMENT = 1e-7
_OPTIMISTIC = (
    "The terms were chosen by a stepwise search on these same rows, so the p-values, intervals "
    "and measures of fit are optimistic. cv() repeats the search within each fold."
)
StepScope = str | Mapping[str, str] | Sequence[str] | None


@known_keywords
def step(
    fit: _Model,
    scope: StepScope = None,
    *,
    direction: str | None = None,
    k: float = 2,
    trace: bool | int = True,
    steps: int = _MOST_STEPS,
) -> _Model:
    """Add or drop one term at a time while that lowers the AIC, -2 log L + k × parameters.

    A term is never dropped before its interactions, nor added before its margins. Quasi families
    have no AIC, and are refused.

    Parameters
    ----------
    fit : a model with a likelihood, such as lm, glm, multinom or polr
        Where to start. Every model uses the rows that are complete for the whole scope.
    scope : formula or dict, optional
        The largest model, such as ``"~ .^2"``, or ``{"lower": "~ a", "upper": "~ a + b + c"}``.
        A dot stands for the starting model.
    direction : {"both", "backward", "forward"}, optional
        By default "both" if there is a scope, and otherwise "backward".
    k : float
        2 gives AIC, and log(n) gives BIC.
    trace : bool
        Print each step's table, as R does.
    steps : int
        The most steps to take.

    Notes
    -----
    For ``lm``, the AIC shown is n log(RSS / n) + k × parameters, which differs from ``aic(fit)`` by
    a constant.

    ``update`` and ``without_rows`` refit the chosen formula but remember the search, so its note
    stays and ``cv`` repeats it. They forget it only if the new formula has no dot on its right, or
    the new rows plainly include none that the search saw.

    Examples
    --------
    >>> import warnings
    >>> from islr_py import lm, load_data
    >>> start = lm("mpg ~ weight + year + cylinders", load_data("Auto"))
    >>> with warnings.catch_warnings(action="ignore"):  # That its p-values are optimistic.
    ...     step(start, trace=False).formula
    'mpg ~ weight + year'
    """
    _require_steppable(fit)
    if direction is not None:
        direction = matched("direction", direction, ["both", "backward", "forward"])
    bounds = Bounds.of(fit.design.terms, scope)
    known, fit = fit.call.shared.get("env", {}), _keeping_scope(fit, bounds)
    search = Stepwise(
        fit,
        dict(scope) if isinstance(scope, Mapping) else scope,
        direction or ("backward" if scope is None else "both"),
        number("k", k, 0),
        whole_number("steps", steps, 0),
        fit.procedure is not None and fit.call.shared.get("env", {}) != known,
    )
    is_traced = trace if isinstance(trace, bool | np.bool_) else whole_number("trace", trace, 0)
    with quietly(), fit.inputs.explaining_lost_names():
        start, rows = _on_complete_rows(fit, bounds, search.direction)
        chosen, path = search.run(start, bounds, bool(is_traced))
        chosen = _with_own_subset(chosen, fit.inputs)
    notes = [] if _OPTIMISTIC in chosen.notes else [_OPTIMISTIC]
    if lost := len(fit.frame) - len(rows):
        notes.append(
            f"Terms in the scope have missing values, so every model leaves out "
            f"{count(lost, 'row')} that the starting fit used."
        )
    if (dropped := fit.frame.n_missing + lost) > chosen.frame.n_missing:
        notes.append(
            "The chosen model keeps to the rows that every model in the search could use "
            f"{missingness_text(dropped)}."
        )
    return chosen.chosen_by(replace(search, rows=rows, path=path), *notes)


@within_memory
def step_path(fit: CoefficientModel) -> pd.DataFrame:
    """The steps that led to a model returned by ``step``: R's ``fit$anova``.

    Examples
    --------
    >>> import warnings
    >>> from islr_py import lm, load_data
    >>> start = lm("mpg ~ weight + year + cylinders", load_data("Auto"))
    >>> with warnings.catch_warnings(action="ignore"):
    ...     list(step_path(step(start, trace=False)).Step)
    ['', '- cylinders']
    """
    search = getattr(fit, "procedure", None)
    search = getattr(search, "resumed", search)
    if not isinstance(search, Stepwise) or search.path is None:
        raise NotApplicableError("step_path() takes a model that step() returned.")
    return Table.of(search.path.copy())


@dataclass(frozen=True)
class Bounds:
    """Every model has the ``lower`` terms, and none but the ``upper`` ones can be added."""

    lower: tuple[Term, ...]
    upper: tuple[Term, ...]

    @classmethod
    def of(cls, terms: Terms, scope: StepScope) -> "Bounds":
        """Read ``scope=``: the upper formula, or a dict with "lower" and "upper"."""
        if scope is None:
            return cls((), terms.terms)
        given = dict(scope) if isinstance(scope, Mapping) else {"upper": scope}
        if not given.keys() <= {"lower", "upper"} or not all(map(_is_scope, given.values())):
            raise DataError(
                'scope= must be a formula such as "~ a + b", or {"lower": "~ a", "upper": "~ .^2"}.'
            )
        ends = {end: scope_terms(terms, formula).terms for end, formula in given.items()}
        if absent := _outside(ends.get("lower", ()), terms.terms):
            raise DataError(f"The lower scope has {listing(absent)}, which the model lacks.")
        if extra := _outside(terms.terms, ends.get("upper", terms.terms)):
            raise DataError(
                f"The model has {listing(extra)}, which the upper scope lacks. Start the scope "
                'with "~ . +" to keep the model\'s own terms.'
            )
        return cls(ends.get("lower", ()), ends.get("upper", ()))

    @property
    def variables(self) -> list[str]:
        """The labels of the variables in ``upper``."""
        return sorted({label for term in self.upper for label in term})


@dataclass(frozen=True, eq=False)
class Stepwise:
    """A search and, once it has run, which of the starting fit's rows it used and its path."""

    start: CoefficientModel
    scope: StepScope
    direction: str
    k: float
    steps: int
    # Whether the scope names env= entries that the code of an earlier search does not pass.
    adds_env: bool
    rows: Ints | None = None
    path: pd.DataFrame | None = None

    @property
    def python(self) -> PythonScript:
        """Python code that repeats the search and leaves its choice in ``fit``."""
        arguments = {**self._settings(), "trace": False}
        call = PythonCall("step", [Code("fit")], arguments)
        update = PythonCall("update", [Code("fit")], {"env": self.start.inputs.env})
        with_env = Statement(update, "fit") if self.adds_env else None
        return PythonScript(self.start.python_code, with_env, Statement(call, "fit"))

    @property
    def r(self) -> RScript:
        """The same in R."""
        settings = self._settings()
        if isinstance(self.scope, Mapping):
            settings["scope"] = {end: _r_formula(terms) for end, terms in self.scope.items()}
        elif self.scope is not None:
            settings["scope"] = _r_formula(self.scope)
        before = self.start.procedure.r if self.start.procedure else self.start.r_fitting
        if before and self.adds_env:
            before = RScript(env_in_r(self.start.inputs), before)
        function, package = ("step", "stats") if has_least_squares(self.start) else _STEP_AIC
        variables = Bounds.of(self.start.design.terms, self.scope).variables
        scope = parse_formula(" + ".join(["~ 1", *variables]))
        packages = [package, *["splines"] * needs_splines(scope)]
        keywords = {**settings, "trace": 0}
        return before.followed_by(lambda start: RCall(function, [start], keywords, packages))

    @property
    def uses(self) -> tuple[str, ...]:
        """The starting model and the scope, and those of any earlier search."""
        earlier = self.start.procedure.uses if self.start.procedure else ()
        return (*earlier, self.start.formula, *self.start.inputs.also_used)

    @property
    def origin(self) -> Fitted:
        """The fit from which the first search began."""
        return self.start.procedure.origin if self.start.procedure else self.start

    @property
    def notes(self) -> tuple[str, ...]:
        """What must be said of any model that owes its terms to the search."""
        return (_OPTIMISTIC,)

    @property
    def recipe(self) -> Recipe | None:
        """The search as a file holds it, unless it follows another."""
        start = self.start
        own = Recipe("step", start.inputs, start.call.options, self._settings())
        return None if start.procedure else own

    def repeat(self, inputs: Inputs) -> Any:
        """The model that the search chooses from other inputs."""
        earlier = self.start.procedure
        start = earlier.repeat(inputs) if earlier else self.start.call.again(inputs)
        return self._from(start, inputs)

    def is_overruled(self, formula: str | None, changes: Mapping[str, Any]) -> bool:
        """Whether an update names its own terms, with no dot for those chosen."""
        earlier = self.start.procedure
        is_own = formula is not None and not has_dot(formula)
        return is_own and (earlier is None or earlier.is_overruled(formula, changes))

    def refit(self, rows: Ints) -> Any:
        """The model that the search chooses on these positions among the rows used."""
        assert self.rows is not None
        inputs = self.start.inputs.resampled(self.start.frame.positions[self.rows[rows]])
        return self._from(self.start.refit(self.rows[rows]), inputs)

    def _from(self, start: CoefficientModel, inputs: Inputs) -> Any:
        """Search from a refit on these rows. An earlier search kept only what it needed of them."""
        whole = replace(start.inputs, data=inputs.data, env={**inputs.env, **start.inputs.env})
        start = start._replaced(training=Training(whole, start.frame))
        return step(start, **self._settings(), trace=False)

    def run(self, fit: _Model, bounds: Bounds, is_traced: bool) -> tuple[_Model, pd.DataFrame]:
        """The model at which the search stops, and a row for each step."""
        visited = [("", *_figures(fit, self.k))]
        if is_traced:
            print(_heading("Start", fit, visited[-1][-1]))
        for _ in range(self.steps):
            change = self._best_change(fit, bounds, is_traced)
            if change == _NONE:
                break
            fit = _refitted(fit, updated_formula(fit.design.terms, f"~ . {change}"))
            visited.append((change, *_figures(fit, self.k)))
            before, value = visited[-2][-1], visited[-1][-1]
            if is_traced:
                print(f"\n{_heading('Step', fit, value)}")
            # With an estimated dispersion a table's AIC is approximate, so a step can raise it.
            if value >= before + _LEAST_IMPROVEMENT:
                break
        columns = ["Step", "Resid. Df", "Resid. Dev", "AIC"]
        path = pd.DataFrame(visited, range(1, len(visited) + 1), columns)
        path.insert(1, "Df", path["Resid. Df"].diff())
        path.insert(2, "Deviance", path["Resid. Dev"].diff().abs())
        return fit, path

    def _best_change(self, fit: CoefficientModel, bounds: Bounds, is_traced: bool) -> str:
        """Such as "- x" or "+ a:b", from the table of every move allowed."""
        terms, tables = fit.design.terms, []
        labels = _outside(droppable_terms(terms), bounds.lower)
        if self.direction != "forward" and labels:
            dropped = _signed(CoefficientModel.drop1(fit, labels, k=self.k), "-", labels)
            if len(aliased := dropped.index[dropped["Df"] == 0]):
                return str(aliased[-1])
            tables.append(dropped)
        labels = [":".join(term) for term in addable_terms(terms.terms, bounds.upper)]
        if self.direction != "backward" and labels:
            tables.append(_signed(fit.add1(labels, k=self.k), "+", labels).iloc[len(tables) :])
        if not tables:
            return _NONE
        table = pd.concat(tables)
        table = table[table["Df"] != 0].sort_values("AIC", kind="stable")
        if is_traced:
            print(AnovaTable.of(table))
        return str(table.index[0])

    def _settings(self) -> dict[str, Any]:
        settings = {"scope": self.scope, "direction": self.direction, "k": self.k}
        settings["steps"] = None if self.steps == _MOST_STEPS else self.steps
        return {name: value for name, value in settings.items() if value is not None}


def _require_steppable(fit: object) -> None:
    if not (isinstance(fit, Fit) and has_likelihood(fit)):
        raise NotApplicableError(
            "step() takes an lm or glm, or another model with a likelihood, "
            f"not {getattr(fit, 'title', type(fit).__name__)}."
        )
    if has_family(fit) and not np.isfinite(fit.aic()):
        raise DataError(
            f"step() compares AIC, which this {fit.family.name} fit does not have. "
            'Use drop1(fit, test="F").'
        )
    df_residual, deviance, _ = _figures(fit, 0)
    if df_residual == 0 or deviance == 0:
        raise DataError(
            "The starting model fits exactly, so its AIC is minus infinity. Start from a smaller "
            "one, and give the larger as scope=."
        )


def _keeping_scope(fit: _Model, bounds: Bounds) -> _Model:
    """The fit, keeping the columns and ``env=`` entries of the scope, for every refit to use."""
    inputs = fit.inputs.using(*bounds.variables)
    call = Call.of(fit.call.function, inputs, **fit.call.options)
    return fit._replaced(call=call, training=Training(inputs, fit.frame))


def _on_complete_rows(fit: _Model, bounds: Bounds, direction: str) -> tuple[_Model, Ints]:
    """The fit, tied to the rows that every model in the scope can use, and where they were."""
    frame, inputs = fit.frame, fit.inputs
    added = [label for label in bounds.variables if label not in fit.design.terms.variables]
    if added and direction != "backward":
        formula = " + ".join([fit.design.terms.text, *added])
        frame = fit.frame_with(formula)
    rows = np.flatnonzero(np.isin(fit.frame.positions, frame.positions))
    if frame.n_missing:
        fit = fit.call.again(replace(inputs, subset=frame.positions))
    return fit, rows


def _with_own_subset(fit: _Model, inputs: Inputs) -> _Model:
    """The fit under the user's own ``subset``, if that gives the same rows."""
    if np.array_equal(np.asarray(fit.inputs.subset), np.asarray(inputs.subset)):
        return fit
    plain: _Model = fit.call.again(replace(fit.inputs, subset=inputs.subset))
    return plain if len(plain.frame) == len(fit.frame) else fit


def _refitted(fit: _Model, formula: str) -> _Model:
    """The fit with other terms, less any arguments that belonged to the old ones."""
    used = expand(parse_formula(formula), groupings=fit.design.terms.grouping_kinds).variables
    contrasts = {
        name: choice
        for name, choice in (fit.inputs.contrasts or {}).items()
        if name in used or quote_name(name) in used
    }
    inputs = replace(fit.inputs, formula=formula, contrasts=contrasts or None)
    changes = {"start": None} if "start" in fit.call.options else {}
    refitted: _Model = fit.call.again(inputs, **changes)
    return refitted


def _figures(fit: CoefficientModel, k: float) -> tuple[int, float, float]:
    """Residual df, deviance and R's ``extractAIC``, which for ``lm`` is n log(RSS / n) + k p."""
    refits = fit.submodels(fit.frame)
    deviance = refits.whole.deviance
    criterion = refits.criterion(refits.misfit(np.array([deviance])))
    assert criterion is not None
    return fit.df_residual, deviance, float(criterion[0] + k * refits.whole.rank)


def _signed(table: pd.DataFrame, sign: str, labels: list[str]) -> pd.DataFrame:
    return pd.DataFrame(table).set_axis([_NONE, *(f"{sign} {label}" for label in labels)])


def _heading(word: str, fit: CoefficientModel, value: float) -> str:
    shown = format_number(float(round_decimals(value, 2)))
    return f"{word}:  AIC={shown}\n{broken_as_r(fit.formula)}\n"


def _r_formula(scope: str | Sequence[str]) -> Code:
    text = scope if isinstance(scope, str) else " + ".join(scope)
    return Code(in_r(parse_formula(text if "~" in text else f"~ {text}")))


def _is_scope(value: object) -> bool:
    is_list = isinstance(value, list | tuple) and all(isinstance(term, str) for term in value)
    return isinstance(value, str) or (is_list and bool(value))


def _outside(terms: Sequence[Term], others: Sequence[Term]) -> list[str]:
    known = set(map(frozenset, others))
    return [":".join(term) for term in terms if frozenset(term) not in known]
