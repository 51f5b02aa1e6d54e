"""Fits side by side."""

import math
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd
from typing_extensions import TypeAliasType

from islr_py.arguments import as_list, flag, known_keywords, one_of, proportion, whole_number
from islr_py.core.fit import Fit
from islr_py.errors import DataError, count, listing
from islr_py.formula.design import FactorCoding
from islr_py.formula.survival import EVERY_ROW
from islr_py.inference.capabilities import has_likelihood, has_random_effects
from islr_py.inference.coefficient_model import needs_refitting
from islr_py.inference.estimates import Covariance
from islr_py.reporting.output import FilePath
from islr_py.reporting.papers import footnotes
from islr_py.reporting.papers.coefficients import (
    NUMBERS,
    ShownModel,
    TabulatedEstimate,
    shown_model,
)
from islr_py.reporting.papers.figures import estimate_writer, number_text
from islr_py.reporting.papers.grid import Grid, GridCell, GridRow
from islr_py.reporting.papers.selection import CoefMap, pattern_of, selected, with_folding
from islr_py.reporting.papers.table import PaperTable, table_destination
from islr_py.reporting.papers.terms import Place, places
from islr_py.results.display_names import DisplayNames, bare_name
from islr_py.results.readable import p_text, readable

Fits = TypeAliasType("Fits", Fit | Sequence[Fit] | Mapping[str, Fit])
Covariances = TypeAliasType(
    "Covariances", Covariance | Sequence[Covariance] | Mapping[str, Covariance]
)

_STATISTICS = ("std.error", "conf.int", "statistic", "p.value")
_STARS = {"*": 0.05, "**": 0.01, "***": 0.001}
_MARKS = "*+"
_GROUPS = "Groups of "
# The columns of glance that are shown: their labels and decimals.
_FIGURES = {
    "nobs": ("Observations", 0),
    "nevent": ("Events", 0),
    "concordance": ("Concordance", 3),
    "r.squared": ("R²", 3),
    "adj.r.squared": ("Adjusted R²", 3),
    "icc": ("ICC", 3),
    "r2.marginal": ("Marginal R²", 3),
    "r2.conditional": ("Conditional R²", 3),
    "theta": ("θ", 3),
    "AIC": ("AIC", 1),
}
_R_LABELS = {
    "nobs": "Num.Obs.",
    "r.squared": "R2",
    "adj.r.squared": "R2 Adj.",
    "r2.marginal": "R2 Marg.",
    "r2.conditional": "R2 Cond.",
}


@known_keywords
def modelsummary(
    fits: Fits,
    *,
    coef_map: CoefMap = None,
    coef_omit: str | None = None,
    gof_omit: str | None = None,
    fold: bool = True,
    vcov: Covariances = None,
    exponentiate: bool | Sequence[bool] = False,
    statistic: str | Sequence[str] | None = "std.error",
    stars: bool | Mapping[str, float] = True,
    labels: Mapping[Any, str] | None = None,
    level: float = 0.95,
    digits: int = 3,
    title: str | None = None,
    notes: str | Sequence[str] = (),
    output: FilePath | None = None,
) -> PaperTable:
    """Set fits side by side in a table for a paper, with the numbers of ``tidy`` and ``glance``.

    Parameters
    ----------
    fits : a fit, a list of fits, or a dict that names them
    coef_map : str, list or dict, optional
        The coefficients or whole terms to show, in order. A dict also gives them labels. A note
        under the table lists what else each model has.
    coef_omit, gof_omit : str, optional
        Regular expressions for the coefficients, and the figures of fit, to leave out.
    fold : bool
        Give a factor of over 50 levels in ``lm`` or ``glm`` one row, as fixed effects have in
        papers. False lists its coefficients, and so does naming it in ``coef_map``.
    vcov : str, matrix or list, optional
        A covariance such as "HC3", or one for each fit. One fit is repeated under each of a list.
    exponentiate : bool or list
        Show exp(b), with the error exp(b) × SE and the limits exp(low) and exp(high). Tests stay
        those of b. A fit in which exp(b) is no ratio, such as ``lm``'s, stays as it is.
    statistic : {"std.error", "conf.int", "statistic", "p.value"}, a list of them, or None
        What stands under each estimate. The intervals are those of ``confint``.
    stars : bool or dict
        Marks for small p-values. True is ``{"*": 0.05, "**": 0.01, "***": 0.001}``.
    labels : dict, optional
        Words for variables and levels: ``{"supp": "Supplement", ("supp", "OJ"): "Juice"}``.
    level : float
        The intervals' confidence level.
    digits : int
        The usual decimals. Large numbers get fewer, and small ones two digits of their error.
    title : str, optional
    notes : str or list, optional
        Paragraphs of your own, to go under the table.
    output : path, optional
        A .html, .tex, .md or .docx file to write.

    Notes
    -----
    A word stands where there is no number to show: "ref." for a reference level, "aliased" for a
    column that other terms determine, "separated" where there is no finite estimate, and "smooth"
    for a curve in a ``gam``. LaTeX with text that is not Latin needs XeLaTeX or LuaLaTeX.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> fit = lm("mpg ~ horsepower", load_data("Auto"))
    >>> modelsummary([fit, fit.update(". ~ . + weight")], vcov="HC3")
    -------------------------------------
                  --------- mpg ---------
                     (1)          (2)
    -------------------------------------
    Intercept     39.936***   45.640***
                  (0.864)     (0.812)
    horsepower    −0.1578***  −0.047***
    ...
    """
    if output is not None:
        table_destination(output)
    wanted: Any = statistic if isinstance(statistic, list | tuple) else [statistic]
    statistics = [one_of("statistic", x, _STATISTICS) for x in wanted if x is not None]
    level, digits = proportion("level", level), whole_number("digits", digits, 0, 10)
    marks, words = _marks(stars), DisplayNames(labels)
    if isinstance(coef_map, Mapping):
        words = DisplayNames({**(labels or {}), **coef_map})
    omitted, omitted_figures = pattern_of("coef_omit", coef_omit), pattern_of("gof_omit", gof_omit)
    if isinstance(fits, Fit) and isinstance(vcov, list | tuple | Mapping):
        fits = dict.fromkeys(vcov, fits) if isinstance(vcov, Mapping) else [fits] * len(vcov)
    named = _named(fits)
    covariances = for_each("vcov", vcov, named)
    exponentiated = [flag("exponentiate", x) for x in for_each("exponentiate", exponentiate, named)]
    models = [
        shown_model(name, fit, covariance, is_ratio, level if "conf.int" in statistics else None)
        for (name, fit), covariance, is_ratio in zip(
            named.items(), covariances, exponentiated, strict=True
        )
    ]
    models, order = selected(models, coef_map, omitted)
    if flag("fold", fold) and coef_map is None:
        models = [with_folding(model) for model in models]
    if any(exponentiated) and not any(model.ratio for model in models):
        raise DataError(
            "exponentiate=True needs a model in which exp(b) is a ratio: one with a log or logit "
            "link, or with log(y) as its response. Leave it out."
        )
    if not any(model.has_errors for model in models):
        statistics, marks = [], {}
    is_refitted = needs_refitting([m.fit for m in models if has_likelihood(m.fit)])
    figures = [_figures_of(model.fit, words, is_refitted) for model in models]
    figures = [_without(omitted_figures, own) for own in figures]
    rows, statuses = _estimate_rows(models, statistics, marks, digits, words, order)
    said = footnotes.model_notes(models, statistics, level, words)
    # A star and a profile interval can disagree.
    is_profiled = "conf.int" in statistics and any(model.is_profiled for model in models)
    said += ["Stars are from Wald tests."] * (is_profiled and bool(marks))
    if is_refitted and any("AIC" in own for own in figures):
        said.append("AIC is from fits by maximum likelihood, since REML cannot compare them.")
    said += [*_comparison_notes(models, figures), footnotes.word_key(statuses)]
    said = [" ".join(filter(None, said)), *map(str, as_list(notes)), footnotes.star_key(marks)]
    is_named = isinstance(fits, Mapping) or len(models) > 1
    rows += _folded_rows(models, words) + _figure_rows(models, figures)
    grid = Grid.of(_headings(models, is_named, words), rows, said, title)
    table = PaperTable(grid, _numbers(models, figures, "conf.int" in statistics))
    if output is not None:
        table.save(output)
    return table


def _named(fits: object) -> dict[str, Fit]:
    if isinstance(fits, Mapping):
        named = {str(name): fit for name, fit in fits.items()}
    else:
        listed = fits if isinstance(fits, list | tuple) else [fits]
        named = {f"({k})": fit for k, fit in enumerate(listed, start=1)}
    odd = [type(fit).__name__ for fit in named.values() if not isinstance(fit, Fit)]
    if odd or not named:
        raise DataError(
            "modelsummary() takes a fitted model, or a list or dict of them, not "
            f"{odd[0] if odd else 'an empty one'}. To describe data, use table_one()."
        )
    return named


def for_each(name: str, value: Any, fits: Mapping[str, Fit]) -> list[Any]:
    """An argument's value for each fit, from one for all, a list or a dict."""
    if isinstance(value, Mapping):
        by_name = {str(key): each for key, each in value.items()}
        if by_name.keys() != fits.keys():
            raise DataError(f"A dict for {name}= must have the models' names: {listing(fits)}.")
        return [by_name[key] for key in fits]
    if not isinstance(value, list | tuple):
        return [value] * len(fits)
    if len(value) != len(fits):
        raise DataError(
            f"{name}= has {count(len(value), 'value')} for {count(len(fits), 'model')}. "
            "Give one for all, or a list with one for each."
        )
    return list(value)


def _marks(stars: bool | Mapping[str, float]) -> dict[str, float]:
    """Each mark and its level, from the weakest to the strongest."""
    if not isinstance(stars, Mapping):
        return _STARS if flag("stars", stars) else {}
    if not all(isinstance(mark, str) and mark and not mark.strip(_MARKS) for mark in stars):
        raise DataError(
            f'The keys of stars= must be made of {listing(_MARKS)}, as in {{"*": 0.1}}.'
        )
    levels = {mark: proportion("stars", p) for mark, p in stars.items()}
    return dict(sorted(levels.items(), key=lambda item: -item[1]))


def _headings(
    models: Sequence[ShownModel], is_named: bool, labels: DisplayNames
) -> list[list[str]]:
    """For each column: the response, the model's name, the class, and the kind of estimate."""
    has_ratios, columns = any(model.ratio for model in models), []
    for model in models:
        node, classes = model.fit.design.terms.formula.response, model.fit.response.class_labels
        assert node is not None
        response = labels.variable(node)
        classes = [labels.level(bare_name(node), label) for label in classes]
        event = model.fit.response.event
        if model.fit.response.kind == "survival" and event and event != EVERY_ROW:
            response = labels.name(node.text, f"Event: {labels.condition(event)}")
        elif len(classes) == 2:
            response += f" = {classes[1]}"
        for k, outcome in enumerate(model.outcomes, start=1):
            versus = "" if outcome is None else f"{classes[k]} vs {classes[0]}"
            kind = (model.ratio or "Estimate") if has_ratios else ""
            columns.append([response, model.name * is_named, versus, kind])
    return columns


def _estimate_rows(
    models: Sequence[ShownModel],
    statistics: Sequence[str],
    marks: Mapping[str, float],
    digits: int,
    labels: DisplayNames,
    order: Mapping[str, int],
) -> tuple[list[GridRow], set[str]]:
    """The rows of coefficients, and the words that stand in them for numbers."""
    groups: dict[Hashable, dict[Hashable, Place]] = {}
    cells: dict[tuple[Hashable, Hashable], dict[int, list[GridCell]]] = {}
    ranks: dict[Hashable, float] = {}
    statuses, n_columns = set(), 0
    for model in models:
        outcomes = model.outcomes
        for place, b in places(model, labels):
            groups.setdefault(place.group, {}).setdefault(place.key, place)
            if b.term:
                ranks.setdefault(place.group, order.get(b.term, place.rank))
            stack = _stack(model, b, statistics, marks, digits)
            column = n_columns + outcomes.index(b.outcome)
            cells.setdefault((place.group, place.key), {})[column] = stack
            statuses.add(b.status)
        n_columns += len(outcomes)
    rows = []
    for group in (groups[key] for key in sorted(groups, key=ranks.__getitem__)):
        if heading := next(iter(group.values())).heading:
            rows.append(GridRow(heading))
        for place in group.values():
            stacks = [cells[place.group, place.key].get(j, []) for j in range(n_columns)]
            for k in range(max(map(len, stacks))):
                line = [stack[k] if k < len(stack) else GridCell() for stack in stacks]
                rows.append(GridRow("" if k else place.label, line, bool(heading) and not k))
    return rows, statuses


def _folded_rows(models: Sequence[ShownModel], labels: DisplayNames) -> list[GridRow]:
    """A row for each long factor, which says which models have it."""

    def named(model: ShownModel) -> dict[str, str]:
        terms, codings = model.fit.design.terms, model.fit.design.codings
        return {
            label: " × ".join(labels.variable(terms.variables[part]) for part in term)
            for label, term in zip(terms.labels, terms.terms, strict=True)
            if all(isinstance(codings[part], FactorCoding) for part in term)
        }

    names, rows = [named(model) for model in models], list[GridRow]()
    pairs = zip(models, names, strict=True)
    folded = [name for model, own in pairs for term, name in own.items() if term in model.folded]
    for name in dict.fromkeys(folded):
        cells = [
            GridCell(rest="Yes" if name in own.values() else "No")
            for model, own in zip(models, names, strict=True)
            for _ in model.outcomes
        ]
        rows.append(GridRow(f"{name} fixed effects", cells, has_rule=not rows))
    return rows


def _stack(
    model: ShownModel,
    b: TabulatedEstimate,
    statistics: Sequence[str],
    marks: Mapping[str, float],
    digits: int,
) -> list[GridCell]:
    """The estimate, and what stands under it."""
    if b.status:
        return [GridCell(rest=b.status)]
    write = estimate_writer(b.estimate, b.error, digits, bool(model.ratio))
    # That a threshold differs from zero is no finding.
    earned = [mark for mark, p in marks.items() if b.p < p and not model.is_threshold(b)]
    limits = write(b.low), write(b.high)
    under = {
        "std.error": f"({write(b.error)})",
        "conf.int": f"[{('; ' if ',' in ''.join(limits) else ', ').join(limits)}]",
        "statistic": f"({number_text(b.statistic, 2, 1.0)})",
        "p.value": f"({p_text(b.p)})",
    }
    shown = statistics if model.has_errors else []
    return [
        GridCell.of(write(b.estimate), "".join(earned[-1:])),
        *(GridCell.of(under[s]) for s in shown),
    ]


def _figures_of(fit: Fit, words: DisplayNames, is_refitted: bool) -> dict[str, float]:
    glance = {"nobs": fit.nobs(), **fit.glance().iloc[0].to_dict()}
    if "nevent" in glance:
        # R's nobs counts the events, and its R² shrinks with the censoring.
        glance |= {"nobs": glance["n"], "r.squared": None}
    own: dict[str, float] = {}
    if has_random_effects(fit):
        own = fit.spreads(words.name)
        own |= {f"{_GROUPS}{words.name(group)}": n for group, n in fit.n_groups.items()}
        fixed, _, rest = fit.variance_shares()
        glance |= {"icc": 1 - rest / (1 - fixed), "r2.marginal": fixed, "r2.conditional": 1 - rest}
        glance["AIC"] = (fit.by_maximum_likelihood() if is_refitted else fit).aic()
    return own | {name: float(glance[name]) for name in _FIGURES if pd.notna(glance.get(name))}


def _without(omit: re.Pattern[str] | None, figures: dict[str, float]) -> dict[str, float]:
    """A figure answers to its label, to its name in ``glance``, and to R's label for it."""

    def names(name: str) -> list[str]:
        return [name, _FIGURES.get(name, (name,))[0], _R_LABELS.get(name, name)]

    return {k: x for k, x in figures.items() if not (omit and any(map(omit.search, names(k))))}


def _figure_rows(
    models: Sequence[ShownModel], figures: Sequence[Mapping[str, float]]
) -> list[GridRow]:
    rows: list[GridRow] = []
    # A mixed model's SDs come first, the residual's last among them, and then its groups.
    names = dict.fromkeys(name for own in figures for name in own if name not in _FIGURES)
    for name in [
        *sorted(names, key=lambda k: (k.startswith(_GROUPS), k.startswith("Res"))),
        *_FIGURES,
    ]:
        label, decimals = _FIGURES.get(name, (name, 0 if name.startswith(_GROUPS) else None))
        cells = []
        for model, own in zip(models, figures, strict=True):
            text = ""
            if name in own:
                text = (
                    readable(own[name], 3)
                    if decimals is None
                    else number_text(own[name], decimals, 1.0)
                )
            cells += [GridCell(rest=text), *[GridCell()] * (len(model.outcomes) - 1)]
        if any(cell.text for cell in cells):
            rows.append(GridRow(label, cells, has_rule=not rows))
    return rows


def _comparison_notes(
    models: Sequence[ShownModel], figures: Sequence[Mapping[str, float]]
) -> list[str]:
    with_aic, with_r2 = (
        [model for model, own in zip(models, figures, strict=True) if name in own]
        for name in ("AIC", "r.squared")
    )
    if [model.name for model in with_aic] == [model.name for model in with_r2]:
        return [footnotes.comparison_note(with_aic, "AIC and R²")]
    return [footnotes.comparison_note(with_aic, "AIC"), footnotes.comparison_note(with_r2, "R²")]


def _numbers(
    models: Sequence[ShownModel], figures: Sequence[Mapping[str, float]], has_limits: bool
) -> pd.DataFrame:
    rows: list[tuple[Any, ...]] = []
    for model, own in zip(models, figures, strict=True):
        rows += [
            (model.name, "estimates", b.outcome, b.term, *b[4:], b.status)
            for b in model.coefficients
        ]
        rows += [(model.name, "gof", None, name, x, *[math.nan] * 5, "") for name, x in own.items()]
    table = pd.DataFrame(rows, columns=["model", "part", "y.level", "term", *NUMBERS, "status"])
    unused = ["y.level"] * bool(table["y.level"].isna().all()) + NUMBERS[4:] * (not has_limits)
    return table.drop(columns=unused)
