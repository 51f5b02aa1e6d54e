"""What ``modelsummary`` asks of one fit: its coefficients, and how they were arrived at."""

import inspect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from islr_py.arrays import Mask
from islr_py.assess.teaching.coefficient_meaning import meaning_of
from islr_py.core.fit import Fit
from islr_py.errors import DataError, NotApplicableError
from islr_py.inference.capabilities import has_coefficients, has_family, has_least_squares
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.estimates import Covariance
from islr_py.inference.long_factors import folded_columns

NUMBERS = ["estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high"]
ALIASED, SEPARATED, SMOOTH = "aliased", "separated", "smooth"


class TabulatedEstimate(NamedTuple):
    """One coefficient. ``column`` is in the model matrix, or -1; ``outcome`` is its class, if any.

    A ``status`` says why it has no numbers.
    """

    term: str
    column: int
    outcome: str | None
    status: str
    estimate: float
    error: float = math.nan
    statistic: float = math.nan
    p: float = math.nan
    low: float = math.nan
    high: float = math.nan


@dataclass(frozen=True)
class ShownModel:
    """A fit as a table shows it, which is without the ``hidden`` coefficients.

    ``ratio`` names the exponentiated estimates, if they are. The ``folded`` terms are long
    factors, each of which has one row for all its coefficients.
    """

    name: str
    fit: Fit
    coefficients: list[TabulatedEstimate]
    ratio: str | None = None
    covariance: str | None = None
    has_errors: bool = False
    has_t_tests: bool = False
    is_profiled: bool = False
    is_regular: bool = True
    hidden: Sequence[TabulatedEstimate] = ()
    folded: frozenset[str] = frozenset()

    @property
    def outcomes(self) -> list[str | None]:
        """The classes that have coefficients of their own, or just None."""
        has_classes = any(b.outcome is not None for b in [*self.coefficients, *self.hidden])
        return [*self.fit.response.class_labels[1:]] if has_classes else [None]

    @property
    def listed(self) -> list[TabulatedEstimate]:
        """The coefficients that have rows of their own."""
        folded = {j for term in self.folded for j in self.fit.design.term_columns[term].tolist()}
        return [b for b in self.coefficients if b.column not in folded]

    def is_threshold(self, b: TabulatedEstimate) -> bool:
        """Whether it is a cut between two ordered classes."""
        return b.column < 0 and self.fit.response.kind == "ordinal"


def shown_model(
    name: str, fit: Fit, vcov: Covariance, exponentiate: bool, level: float | None
) -> ShownModel:
    """A fit's numbers, with intervals if there is a ``level``."""
    if not fit.design.columns and not has_coefficients(fit):
        raise DataError(f"Model {name} has no coefficients to show.")
    ratio = _ratio_name(fit) if exponentiate else None
    if not has_coefficients(fit):
        fit.require_effects("modelsummary")
        if vcov is not None:
            raise DataError(
                f"Model {name} has no standard errors, so vcov= cannot apply to it. "
                "Give a list, with None for this model."
            )
        return ShownModel(name, fit, _bare_coefficients(name, fit, bool(ratio)), ratio)
    estimates, design = fit.estimates_under(vcov), fit.design
    n = len(estimates.names)
    if not n:
        raise DataError(f"Model {name} has no coefficients to show.")
    numbers = np.column_stack([estimates.tests().to_numpy(), np.full((n, 2), np.nan)])
    if level is not None:
        # Wald limits remain for what confint leaves out, such as thresholds.
        numbers[:, 4:] = estimates.intervals(level)
        limits = fit.coefficient_intervals(level, None if vcov is None else estimates)
        is_whole = len(limits) == n
        rows = range(n) if is_whole else [list(estimates.names).index(x) for x in limits.index]
        numbers[list(rows), 4:] = limits.to_numpy()
    if ratio:
        with np.errstate(over="ignore", invalid="ignore"):
            numbers[:, [0, 4, 5]] = np.exp(numbers[:, [0, 4, 5]])
            numbers[:, 1] *= numbers[:, 0]
    columns = np.arange(n) if estimates.columns is None else estimates.columns
    columns = np.where(columns < design.width, columns, -1)
    smooth = [column for term in fit.curves for column in design.term_columns[term]]
    reasons = [np.isin(columns, smooth), _is_aliased(fit), fit.unbounded]
    statuses = np.select(reasons, [SMOOTH, ALIASED, SEPARATED], "")
    numbers[statuses != ""] = np.nan
    outcomes = _outcomes(fit, columns.tolist())
    coefficients = [
        TabulatedEstimate(design.columns[j] if outcome else term, j, outcome, status, *row)
        for term, j, outcome, status, row in zip(
            estimates.names,
            columns.tolist(),
            outcomes,
            statuses.tolist(),
            numbers.tolist(),
            strict=True,
        )
    ]
    is_regular = meaning_of(fit, 0).is_regular and (not has_family(fit) or fit.converged)
    return ShownModel(
        name,
        fit,
        coefficients,
        ratio,
        estimates.method,
        has_errors=True,
        has_t_tests=math.isfinite(estimates.df),
        is_profiled=fit.profiles_intervals and vcov is None,
        is_regular=is_regular or bool(fit.unbounded.any()),
    )


def _is_aliased(fit: CoefficientModel) -> Mask:
    """A term that a long factor absorbs may have a number, if a dummy was dropped in its place."""
    is_aliased, is_level = np.isnan(fit.estimates.values), folded_columns(fit.design)
    if has_least_squares(fit) and not fit.has_curves and is_aliased[is_level].any():
        is_aliased |= fit.solution.in_dependence() & ~is_level & (fit.design.assign >= 0)
    return is_aliased


def _outcomes(fit: CoefficientModel, columns: list[int]) -> list[str | None]:
    """Each coefficient's class, where every class but the first has a whole set."""
    classes, width = fit.response.class_labels[1:], fit.design.width
    if len(classes) > 1 and columns == list(range(width)) * len(classes):
        return [label for label in classes for _ in range(width)]
    return [None] * len(columns)


def _ratio_name(fit: Fit) -> str | None:
    """What exp(b) is, or None if the model says that it is no ratio."""
    if not has_coefficients(fit) or (has_family(fit) and fit.family.link.name == "cloglog"):
        return "exp(b)"
    meaning = meaning_of(fit, 0)
    if meaning.ratio is None:
        return "exp(b)" if meaning.scale is None else None
    if meaning.ratio.base != math.e:
        return None
    if meaning.ratio.kind == "rate" and fit.training is not None and not fit.design.offsets:
        is_yes_or_no = np.isin(fit.observed(fit.frame), [0, 1]).all()
        return "Risk ratio" if is_yes_or_no else "Rate ratio"
    return f"{meaning.ratio.kind} ratio".strip().capitalize()


def _bare_coefficients(name: str, fit: Fit, exponentiate: bool) -> list[TabulatedEstimate]:
    """The coefficients of a model that has no covariance, from ``coef`` or else ``tidy``."""
    values = None
    try:
        if coef := getattr(fit, "coef", None):
            # Beside other models, coefficients must be in the data's own units.
            values = (
                coef(scaled=False) if "scaled" in inspect.signature(coef).parameters else coef()
            )
        elif {"term", "estimate"} <= set((table := fit.tidy()).columns):
            values = table.set_index("term")["estimate"]
    except NotApplicableError:
        pass
    if not isinstance(values, pd.Series) or values.empty or not values.index.is_unique:
        raise DataError(
            f"Model {name} ({fit.title.lower()}) has no single set of coefficients to show. "
            "If it is a path of fits, choose one. To set models of any kind side by side by "
            "their prediction error, use compare()."
        )
    position = {column: j for j, column in enumerate(fit.design.columns)}
    with np.errstate(over="ignore"):
        numbers = np.exp(values.to_numpy(float)) if exponentiate else values.to_numpy(float)
    return [
        TabulatedEstimate(term, position.get(term, -1), None, ALIASED * math.isnan(b), b)
        for term, b in zip(map(str, values.index), numbers.tolist(), strict=True)
    ]
