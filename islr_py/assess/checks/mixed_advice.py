"""The mixed model that grouped rows call for, with any groups nested in or around them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import CAUTION_P, predictors_in
from islr_py.assess.checks.label_columns import LabelColumn
from islr_py.assess.checks.working_regression import GAUSSIAN, Regression
from islr_py.core.fit import Fit
from islr_py.data.vectors import Factor
from islr_py.formula.syntax import quote_name
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.numerics.distributions import f_upper
from islr_py.numerics.families import are_whole
from islr_py.numerics.group_codes import cell_codes
from islr_py.numerics.least_squares import least_squares

_MIXED_LINKS = {"binomial": ("logit", "probit", "cloglog"), "poisson": ("log",)}
_FEWEST_DF, _CLEAR_T = 3, 2.5
# A mixed model needs a column for each of a fixed factor's levels.
_MOST_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class SplitPlot:
    """The rows of one ``block`` that share a level of the factor ``inner`` are alike too."""

    block: LabelColumn
    inner: str
    codes: Ints
    p: float
    correlation: float


def mixed_model(fit: Fit, groups: Sequence[str]) -> str:
    """The same model with an intercept for each of these groups; "" if it has no mixed form."""
    is_vast = fit.design.long_terms and len(fit.frame) * fit.design.width > _MOST_CELLS
    if not has_least_squares(fit) or fit.has_curves or is_vast:
        return ""
    formula = " + ".join([fit.design.terms.text, *(f"(1 | {group})" for group in groups)])
    kept = ("weights", "offset", "contrasts")
    if not has_family(fit) or fit.family == GAUSSIAN:
        return remedies.as_model(fit, "lmer", kept, formula)
    is_whole = are_whole(fit.outcome.y * fit.outcome.weights) and are_whole(fit.outcome.weights)
    if not is_whole or fit.link_name not in _MIXED_LINKS.get(fit.family.name, ()):
        return ""
    return remedies.as_model(fit, "glmer", kept, formula, **remedies.family_options(fit.family))


def nesting(model: Regression, groups: LabelColumn, others: Sequence[LabelColumn]) -> str:
    """``a``; or ``a/b``, if the residuals also agree in groups around or within these."""
    found = {}
    for other in (
        other
        for other in others
        if other.is_label and other.numbers is None and "NA" not in other.labels
    ):
        outer, inner = sorted([groups, other], key=lambda column: len(column.labels))
        n_inner = len(inner.labels)
        if len(outer.labels) < n_inner == cell_codes(outer.codes, inner.codes).max() + 1:
            p = _nested_tests(model, outer.codes, inner.codes)[other is inner]
            found[f"{quote_name(outer.name)}/{quote_name(inner.name)}"] = p
    best = min(found, key=found.__getitem__, default=None)
    return best if best and found[best] * len(found) < CAUTION_P else quote_name(groups.name)


def reverses_within(model: Regression, codes: Ints) -> bool:
    """Whether a clear slope has clearly the other sign within the groups.

    The groups' effects then go with that predictor, and a mixed model assumes that they do not.
    """
    solution, roots = model.solution, np.sqrt(model.working_weights)
    pooled = solution.coefficients[solution.kept]
    errors = solution.unscaled_errors * np.sqrt(model.dispersion)
    columns = roots * np.asarray(model.x)[:, solution.kept].T
    x, y = _within(model, codes, columns), _within(model, codes, model.scores[None])[0]
    varies = np.linalg.norm(x, axis=1) > 1e-6 * np.linalg.norm(columns, axis=1)
    if not varies.any():
        return False
    inner = least_squares(x[varies].T, y)
    at = np.flatnonzero(varies)[inner.kept]
    spread = np.sqrt(inner.rss / max(len(y) - codes.max() - 1 - inner.rank, 1))
    slopes = pooled[at] + inner.coefficients[inner.kept]
    t = slopes / (spread * np.linalg.norm(inner.inverse_factor, axis=1)) * np.sign(pooled[at])
    return bool(((t < -_CLEAR_T) & (np.abs(pooled / errors)[at] > _CLEAR_T)).any())


def split_plot(fit: Fit, model: Regression, blocks: Sequence[LabelColumn]) -> SplitPlot | None:
    """The clearest whole plots, with Bonferroni's p-value."""
    found = []
    for block in blocks:
        for name, factor in _treatments(fit, model, block):
            codes = cell_codes(block.codes, factor.codes[model.rows])
            if len(block.labels) <= codes.max() < len(model) / 2:
                _, p, correlation = _nested_tests(model, block.codes, codes)
                found.append((p, name, codes, block, correlation))
    if not found:
        return None
    p, name, codes, block, correlation = min(found, key=lambda each: each[0])
    return SplitPlot(block, name, codes, p * len(found), correlation)


def _treatments(fit: Fit, model: Regression, block: LabelColumn) -> Iterator[tuple[str, Factor]]:
    """The model's factors, if the column is plainly a block and not one more treatment.

    It is if it looks like a label, or if it alone tells apart the replicates of a factorial.
    """
    design, frame = fit.design, fit.frame
    reads = [predictors_in(fit, term) for term in design.terms.terms]
    is_crossed = any(block.name in names and names[1:] for names in reads)
    if block.numbers is not None or "NA" in block.labels or is_crossed:
        return
    factors = {
        names[0]: variable
        for label, variable in frame.variables.items()
        if isinstance(variable, Factor) and label in design.codings
        if len(names := predictors_in(fit, [label])) == 1 and names != [block.name]
    }
    if not block.is_label:
        is_factorial = block.name not in design.predictors or any(names[1:] for names in reads)
        rows = np.column_stack([block.codes, np.asarray(model.x)])
        if not is_factorial or len(np.unique(rows, axis=0)) < len(model):
            return
    yield from factors.items()


def _nested_tests(model: Regression, outer: Ints, inner: Ints) -> tuple[float, float, float]:
    """The p-values of the outer groups against the inner, and of those against the rows; and ρ."""
    fits = np.array(
        [
            (model.scores @ model.scores, model.df),
            *(_left(model, codes) for codes in (outer, inner)),
            (0, 0),
        ]
    )
    squares, df = -np.diff(fits, axis=0).T
    ratios = (squares / df)[:2] / (squares / df)[1:]
    p = [
        float(f_upper(ratios[k], *df[k : k + 2])) if df[k : k + 2].min() >= _FEWEST_DF else 1.0
        for k in (0, 1)
    ]
    size = len(model) / (inner.max() + 1)
    return np.fmin(p[0], 1), np.fmin(p[1], 1), float((ratios[1] - 1) / (ratios[1] - 1 + size))


def _left(model: Regression, codes: Ints) -> tuple[float, float]:
    """The residual sum of squares and df, if each group had a mean of its own."""
    within, y = (
        _within(model, codes, model.span.basis.T),
        _within(model, codes, model.scores[None])[0],
    )
    squares, axes = np.linalg.eigh(within @ within.T)
    is_kept = squares > 1e-9
    explained = ((within @ y) @ axes[:, is_kept]) ** 2 / squares[is_kept]
    return float(y @ y - explained.sum()), len(y) - codes.max() - 1 - int(is_kept.sum())


def _within(model: Regression, codes: Ints, columns: Floats) -> Floats:
    """Weighted columns, each a row here, less their groups' means."""
    roots, totals = np.sqrt(model.working_weights), np.bincount(codes, model.working_weights)
    means = [(np.bincount(codes, roots * column) / totals)[codes] for column in columns]
    return np.asarray(columns - roots * np.reshape(means, columns.shape))
