"""Predictors that repeat one another, or that are almost as many as the rows.

Powers and interactions are collinear with their own parts by construction, and harmlessly. So the
factors are worked out for each source variable's columns together, with interactions left out.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise, starmap

import numpy as np

from islr_py.arrays import Floats, Ints
from islr_py.assess.checks import charts, remedies
from islr_py.assess.checks.finding import Finding, named, not_assessed
from islr_py.assess.checks.label_columns import unit_factors
from islr_py.core.fit import Fit
from islr_py.core.vif import inflation_of
from islr_py.data.vectors import Factor
from islr_py.formula.design import FactorCoding
from islr_py.formula.frame import ModelFrame
from islr_py.formula.syntax import Node, OperatorChain
from islr_py.inference.capabilities import has_coefficients, has_family, has_least_squares
from islr_py.inference.long_factors import constant_within, is_constant_within
from islr_py.numerics.absorbed_least_squares import Solution, regression
from islr_py.numerics.distributions import f_upper
from islr_py.numerics.least_squares import least_squares
from islr_py.results.charts import Chart
from islr_py.results.document import Grade, Prose
from islr_py.results.wording import say

_CAUTION, _PROBLEM, _SEVERE = 5.0, 10.0, 50.0
UNCLEAR_P, _CLEAR_P, _IMPRECISE_P = 0.05, 0.01, 1e-6
_MOST_TESTED = 20
_MOST_CONFIRMING_ROWS = 5_000
_CROWDED, _SATURATED = 1 / 3, 0.75


@dataclass(frozen=True, eq=False)
class MainEffects:
    """The model's main effects with an intercept, and each source variable's ``labels``.

    The ``unit_factors`` are ``given``: the rest are judged within their levels.
    """

    frame: ModelFrame
    labels: dict[str, list[str]]
    given: tuple[str, ...] = ()

    @classmethod
    def of(cls, fit: Fit) -> "MainEffects":
        """Group the main effects that the model uses by the column of the data that they read."""
        frame, design = fit.frame, fit.design
        is_used = np.ones(design.width, bool)
        if fit.info and fit.info.assumptions.columns_used:
            is_used = fit.info.assumptions.columns_used(fit)
        labels: dict[str, list[str]] = {}
        margins = _absorbed_margins(fit)
        for label, *others in design.terms.terms:
            node = design.terms.variables[label]
            sources = design.sources_of(node)
            is_main = not others and not (len(sources) > 1 and _is_product(node))
            if is_main and label not in margins and is_used[design.term_columns[label]].any():
                labels.setdefault(sources[0] if len(sources) == 1 else label, []).append(label)
        kept = design.terms.keeping((label,) for group in labels.values() for label in group)
        if kept.terms != design.terms.terms or not kept.intercept:
            frame = frame.with_design(design.with_terms(kept).with_intercept(True))
        given = frame.design.long_terms if has_least_squares(fit) else ()
        if not fit.design.long_terms:
            given = tuple(factor.label for factor in unit_factors(fit))
        rest = {name: [k for k in group if k not in given] for name, group in labels.items()}
        return cls(frame, {name: group for name, group in rest.items() if group}, given)

    def columns(self, name: str) -> Ints:
        """A source variable's columns."""
        own = self.frame.design.term_columns
        return np.concatenate([own[label] for label in self.labels[name]])

    def factors(self, solution: Solution, names: list[str]) -> dict[str, float]:
        """GVIF^(1/df) of these variables, among themselves."""
        blocks = [self._independent_columns(solution, name) for name in names]
        if self.given:
            return dict(zip(names, self._within(solution, blocks), strict=True))
        ends = np.cumsum([1, *map(len, blocks)])
        groups = {name: np.arange(ends[k], ends[k + 1]) for k, name in enumerate(names)}
        table = inflation_of(solution.restricted_to(np.concatenate([[0], *blocks])), groups, True)
        return dict(zip(names, (table["VIF"] ** (1 / table["Df"])).tolist(), strict=True))

    def _within(self, solution: Solution, blocks: list[Ints]) -> list[float]:
        first = np.concatenate([[0], *(self.frame.design.term_columns[k] for k in self.given)])
        first = first[solution.restricted_to(first).kept]
        both = solution.restricted_to(np.concatenate([first, *blocks]))
        ends, is_dependent = np.cumsum([len(first), *map(len, blocks)]), both.in_dependence()
        return [
            np.inf
            if is_dependent[at].any()
            else max(float(np.exp(both.log_inflation(at, len(first)) / len(at))), 1.0)
            for at in starmap(np.arange, pairwise(ends))
        ]

    def _independent_columns(self, solution: Solution, name: str) -> Ints:
        """A variable's own columns may be dependent, as x and ns(x, 3) are. That is no fault."""
        columns = self.columns(name)
        if not np.isin(columns, solution.aliased).any():
            return columns
        alone = solution.restricted_to(np.concatenate([[0], columns]))
        return columns[alone.kept[1:] - 1] if alone.rank > 1 else columns


def _absorbed_margins(fit: Fit) -> dict[str, str]:
    """The main effects that only an interaction needs, and the factor that absorbs each.

    In ``treated * post + firm`` the firms absorb ``treated``, and the interaction is the question.
    """
    if not has_least_squares(fit) or fit.has_curves or not len(fit.solution.aliased):
        return {}
    frame, design, found = fit.frame, fit.design, dict[str, str]()
    mains = [label for label, *others in design.terms.terms if not others]
    factors = {k: v for k in mains if isinstance(v := frame.variables[k], Factor)}
    for label in mains:
        wider = design.terms.containing((label,))
        columns = [j for term in wider for j in design.term_columns[":".join(term)]]
        if not np.isin(columns, fit.solution.kept).any():
            continue
        for name, factor in factors.items():
            is_finer = len(design.term_columns[name]) > len(design.term_columns[label])
            is_apart = not any(name in term for term in wider)
            if is_finer and is_apart and is_constant_within(frame, label, factor.codes):
                found.setdefault(label, name)
    return found


def _is_product(node: Node) -> bool:
    return any(isinstance(part, OperatorChain) and part.rest[0][0] == "*" for part in node.walk())


def collinearity(fit: Fit) -> Finding:
    """A problem needs a large factor in a variable whose coefficient is then in doubt."""
    mains = MainEffects.of(fit)
    if mains.given and (absorbed := _absorbed(fit)):
        return absorbed
    found = _overlap(fit, mains)
    if found.verdict != "ok" or not (margins := _absorbed_margins(fit)):
        return found
    by = list(dict.fromkeys(margins.values()))
    return Finding("ok", say("checks.collinearity.margins", names=list(margins), by=by))


def _overlap(fit: Fit, mains: MainEffects) -> Finding:
    names, n = list(mains.labels), _size(fit)
    if len(names) < 2 and not (names and mains.given):
        if mains.given:
            return Finding("ok", say("checks.collinearity.only_levels"))
        if not names:
            return not_assessed(say("checks.collinearity.no_main_effects"))
        return Finding("ok", _text(fit, mains, names[0], {}))
    if mains.frame.design.width >= n:
        return not_assessed(say("checks.collinearity.saturated"))
    solution = _solution(fit, mains)
    factors = mains.factors(solution, names)
    if mains.given and (exact := [name for name in names if np.isinf(factors[name])]):
        return _determined(fit, mains, solution, exact)
    if fit.can("mixed"):
        # An overlap between the groups does little harm to a slope that is judged within them.
        own = fit.vif().pipe(lambda table: table["VIF"] ** (1 / table["Df"]))
        factors = {k: float(np.fmin(v, own[mains.labels[k]].max())) for k, v in factors.items()}
    ranked = sorted(names, key=factors.__getitem__)[::-1]
    suspects = [name for name in ranked[:_MOST_TESTED] if factors[name] >= _CAUTION]
    p_values = {name: variable_p(fit, mains.labels[name]) for name in suspects}
    is_felt = any(factors[name] >= _PROBLEM or not p < _CLEAR_P for name, p in p_values.items())
    verdict: Grade = "caution" if is_felt else "ok"
    unclear = [n for n, p in p_values.items() if _is_harmful(factors[n], p)]
    if unclear and _is_pervasive(mains, unclear, factors):
        verdict = "problem"
    spare = _spare(factors, p_values)
    worst = spare or (unclear[0] if verdict == "problem" else ranked[0])
    if mains.given:
        text = _text_within(mains, worst, factors[worst], p_values)
        chart = partial(charts.inflation, factors)
    else:
        text, chart = _text(fit, mains, worst, p_values), partial(_chart, fit)
    remedy = "vif(fit)"
    if spare:
        dropped = _with_others(fit, mains, solution, spare, p_values)
        remedy = remedies.without_variables(
            fit, [v for name in dropped for v in mains.labels[name]]
        )
    return Finding(verdict, text, remedy, chart)


def _absorbed(fit: Fit) -> Finding | None:
    """Terms that do not vary within a long factor's levels. Without them the fit is the same."""
    if not (constant := constant_within(fit.frame)):
        return None
    terms = dict(zip(fit.design.terms.labels, fit.design.terms.terms, strict=True))
    factor = next(iter(constant.values()))
    names = [label for label, other in constant.items() if other.label == factor.label]
    # The margin of an interaction that can be estimated must stay, or the others' coding changes.
    spare = [
        terms[k]
        for k in names
        if all(":".join(term) in names for term in fit.design.terms.containing(terms[k]))
    ]
    if not spare:
        return None
    text = say("checks.collinearity.absorbed", names=names, term=factor.label)
    advice = say("checks.collinearity.between_levels", term=factor.label)
    return Finding("problem", text, remedies.with_terms(fit, spare, []), consequence=advice)


def _determined(fit: Fit, mains: MainEffects, solution: Solution, names: list[str]) -> Finding:
    """Beside each person's effect, age can go at no cost to the fit. The years' effects cannot."""
    consequence, every = say("checks.collinearity.arbitrary"), np.arange(mains.frame.design.width)
    for name in reversed(names):
        labels = mains.labels[name]
        rest = solution.restricted_to(np.delete(every, mains.columns(name)))
        is_spare = rest.rank == solution.rank
        if is_spare and not any(fit.design.terms.containing((label,)) for label in labels):
            text = say("checks.collinearity.exact", name=name)
            remedy = remedies.without_variables(fit, labels)
            return Finding("problem", text, remedy, consequence=consequence)
    text = say("checks.collinearity.partly_exact", names=names, terms=mains.given)
    return Finding("caution", text, consequence=consequence)


def _text_within(
    mains: MainEffects, worst: str, factor: float, p_values: dict[str, float]
) -> Prose:
    facts = {"terms": mains.given, "name": worst, "factor": factor, "is_large": worst in p_values}
    is_earned = bool(p_values) and all(p <= UNCLEAR_P for p in p_values.values())
    keep = Prose(" ", say("checks.collinearity.keep")) if is_earned else ""
    return Prose(say("checks.collinearity.within", **facts), keep)


def _chart(fit: Fit) -> list[Chart]:
    table = fit.vif()
    return charts.inflation(dict(zip(table.index, table["VIF"] ** (1 / table["Df"]), strict=True)))


def _is_harmful(factor: float, p: float) -> bool:
    """A factor of 10 that costs significance, or of 50 that leaves the size of the effect vague."""
    if np.isnan(p):
        return factor >= _SEVERE
    return factor >= _PROBLEM and p > (_IMPRECISE_P if factor >= _SEVERE else UNCLEAR_P)


def _solution(fit: Fit, mains: MainEffects) -> Solution:
    """Under the fit's working weights, as in ``vif``, unless separation has sent them to 0."""
    frame, weights = mains.frame, fit.frame.weights
    if has_least_squares(fit) and not _is_separated(fit):
        if fit.is_training(frame):
            return fit.solution
        weights = fit.working_weights
    return regression(frame.regressors, np.zeros(len(frame)), weights, intercept=True)


def _is_separated(fit: Fit) -> bool:
    return has_family(fit) and fit.separation is not None


def variable_p(fit: Fit, labels: list[str]) -> float:
    """Wald's test of every term that holds the variable; NaN if the model has no such test."""
    if not has_least_squares(fit):
        return np.nan
    design, solution = fit.design, fit.solution
    terms = [k for k, term in enumerate(design.terms.terms) if set(term) & set(labels)]
    # Separated levels of a long factor leave the slopes as they are.
    is_spoilt = not design.long_terms or fit.unbounded[np.isin(design.assign, terms)].any()
    if _is_separated(fit) and is_spoilt:
        return np.nan
    rest = solution.restricted_to(np.flatnonzero(~np.isin(design.assign, terms)))
    df = solution.rank - rest.rank
    if df == 0 or not fit.dispersion > 0:
        return np.nan
    statistic = (rest.rss - solution.rss) / df / fit.dispersion
    return float(f_upper(statistic, df, min(fit.test_df, 1e9)))


def _is_pervasive(mains: MainEffects, suspects: list[str], factors: dict[str, float]) -> bool:
    """Whether the inflation is more than chance, weights or a few extreme rows would give."""
    if mains.given or any(np.isinf(factors[name]) for name in suspects):
        return True
    used = np.flatnonzero(mains.frame.weights_or_ones)
    step = max(len(used) // max(_MOST_CONFIRMING_ROWS, 10 * mains.frame.design.width), 1)
    x: Floats = mains.frame.matrix[used[::step]]
    solution = least_squares(x, np.zeros(len(x)), intercept=True)
    leverage = solution.row_variances(x)
    x = x[(leverage <= max(2 * leverage.mean(), 0.1)) | (leverage > 1 - 1e-8)]
    solution = least_squares(x, np.zeros(len(x)), intercept=True)
    bulk = mains.factors(solution, list(mains.labels))
    chance = (len(x) - 1) / (len(x) - solution.rank + 1)
    # log VIF has a standard error of about 2 / √df.
    needed = _CAUTION * chance * np.exp(2 * 2 / np.sqrt(max(len(x) - solution.rank, 1)))
    return any(needed <= bulk[name] < np.inf for name in suspects)


def _spare(factors: dict[str, float], p_values: dict[str, float]) -> str | None:
    """The least significant of the most inflated variables. None if each has earned its place."""
    # An exact copy has no test, and the last of them is the one that R leaves out.
    p = {
        k: 1.0 if np.isinf(factors[k]) else p_values[k] for k in reversed(factors) if k in p_values
    }
    spare = [name for name in p if p[name] > UNCLEAR_P]
    largest = max((factors[name] for name in spare), default=0.0)
    return max((k for k in spare if factors[k] >= largest / 2), key=p.__getitem__, default=None)


def _with_others(
    fit: Fit, mains: MainEffects, solution: Solution, first: str, p_values: dict[str, float]
) -> list[str]:
    """More spare variables, while a factor of 10 is left and together they are not significant."""
    dropped = [first]
    while len(rest := [name for name in mains.labels if name not in dropped]) > 1:
        factors = mains.factors(solution, rest)
        inflated = {k: p for k, p in p_values.items() if k in rest and factors[k] >= _PROBLEM}
        if (spare := _spare(factors, inflated)) is None:
            break
        labels = [label for name in (*dropped, spare) for label in mains.labels[name]]
        if variable_p(fit, labels) <= 2 * UNCLEAR_P:
            break
        dropped.append(spare)
    return dropped


def _text(fit: Fit, mains: MainEffects, worst: str, p_values: dict[str, float]) -> Prose:
    """Any figure is the one in ``vif(fit)``, which powers and interactions raise harmlessly."""
    table, labels = fit.vif(), mains.labels[worst]
    is_own = len(table) == len(mains.labels) and len(labels) == 1
    per_df = table["VIF"] ** (1 / table["Df"])
    term = labels[0] if is_own else str(per_df.idxmax())
    figures = {"term": term, "vif": table["VIF"][term], "df": int(table["Df"][term])}
    if worst not in p_values:
        if len(table) == 1:
            return say("checks.collinearity.one_predictor")
        is_chosen = bool(fit.info and fit.info.assumptions.columns_used)
        is_raised = per_df[term] >= _CAUTION
        if is_raised and (is_chosen or np.isinf(per_df[term])):
            return say("checks.collinearity.ok")
        # An interaction of factors can have a vast VIF that is modest for each df.
        parts = fit.design.terms.terms[fit.design.terms.labels.index(term)]
        is_raised |= len(parts) > 1 and figures["vif"] >= _CAUTION
        figures["is_per_df"] = bool(table["VIF"].max() > 1.01 * figures["vif"])
        return say("checks.collinearity.largest", is_raised=is_raised, **figures)
    others = [name for name in p_values if name != worst]
    also = (
        Prose(" ", say("checks.collinearity.others", others=named(others), n=len(others)))
        if others
        else ""
    )
    if is_own and np.isinf(figures["vif"]):
        return Prose(say("checks.collinearity.exact", name=worst), also)
    sizes = {
        "vif": figures["vif"],
        "df": figures["df"],
        "has_errors": has_coefficients(fit) and not fit.unbounded.any(),
    }
    text = say("checks.collinearity.finding", name=worst, is_own=is_own, **sizes)
    is_earned = all(p <= UNCLEAR_P for p in p_values.values())
    return Prose(text, also, Prose(" ", say("checks.collinearity.keep")) if is_earned else "")


def _size(fit: Fit) -> int:
    """Cases, where a weight counts them, but never fewer than the rows."""
    return max(fit.nobs(), fit.frame.n_weighted)


def _n_absorbed(fit: Fit) -> int:
    """The dummies of ``unit_factors``. The slopes are sound even with few rows for each."""
    factors = unit_factors(fit)
    has_slopes = len(factors) < len(fit.design.terms.terms)
    n = sum(len(factor.columns) for factor in factors) if has_slopes else 0
    return n if n < _SATURATED * _size(fit) else 0


def is_crowded(fit: Fit) -> bool:
    """Whether there are fewer than three rows for each column, and not by an experiment's plan."""
    size, design = _size(fit), fit.design
    if n_levels := _n_absorbed(fit):
        return design.width - n_levels > max(_CROWDED * (size - n_levels), 1)
    levels = [
        len(c.levels) if isinstance(c, FactorCoding) else size for c in design.codings.values()
    ]
    is_factorial = max(levels, default=0) <= size / 2 and design.width <= size and len(levels) <= 8
    return design.width > max(_CROWDED * size, 1) and not is_factorial


def dimensionality(fit: Fit, is_regularised: bool) -> Finding:
    """The number of columns against the number of rows."""
    n, p = _size(fit), fit.design.width
    chart = partial(charts.bars, {"Rows": n, "Columns": p}, "Number")
    if is_regularised:
        text = say("checks.dimensionality.regularised", n=n, p=p)
        return Finding("ok", text, remedies.validated(fit), chart)
    verdict: Grade = "problem" if p >= _SATURATED * n else "caution"
    text = say("checks.dimensionality.finding", n=n, p=p, noise=min((p - 1) / max(n - 1, 1), 1))
    return Finding(verdict if is_crowded(fit) else "ok", text, _regularised(fit), chart)


def _regularised(fit: Fit) -> str:
    family, kind = fit.family.name if has_family(fit) else "gaussian", fit.response.kind
    is_open = kind == "binary" or (kind == "numeric" and family in ("gaussian", "poisson"))
    has_slopes = fit.design.terms.intercept and fit.design.width > 2 and not fit.design.specials
    if not (is_open and has_slopes and _size(fit) >= 10):
        return remedies.validated(fit)
    family = "binomial" if kind == "binary" else family
    options = {} if family == "gaussian" else {"family": family}
    return remedies.as_model(fit, "cv_glmnet", ("weights", "offset"), **options, seed=1)
