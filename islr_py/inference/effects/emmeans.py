"""``emmeans``, ``emtrends`` and ``contrast``: from a user's question to AdjustedMeans."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, matched, number, positive, proportion
from islr_py.core.fit import Fit
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError, NotApplicableError, listing, quietly, warn
from islr_py.formula.parser import parse_formula
from islr_py.formula.syntax import Symbol, quote_name
from islr_py.formula.terms import expand
from islr_py.inference.capabilities import has_coefficients
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.effects import means_report
from islr_py.inference.effects.adjusted_means import (
    SAME_GROUPS,
    AdjustedMeans,
    By,
    Infer,
    MeansAndContrasts,
    in_order,
    row_names,
    scale_type,
)
from islr_py.inference.effects.back_transforms import back_transform_of
from islr_py.inference.effects.contrast_weights import (
    FAMILIES,
    checked_method,
    contrast_weights,
    control_positions,
)
from islr_py.inference.effects.engine import Quantities, averaged_predictions
from islr_py.inference.effects.means_table import by_groups
from islr_py.inference.effects.reference_grid import (
    ReferenceGrid,
    predictor_named,
    terms_by_source,
)
from islr_py.inference.estimates import Covariance
from islr_py.results.code import Code, PythonCall, PythonScript, RCall, RScript, Statement

AdjustedMeans.views = means_report.MEANS_VIEWS
MeansAndContrasts.views = means_report.BOTH_VIEWS

_MOST_CONTRASTS = 200_000
_MOST_CELLS = 50_000_000
_BAR = re.compile(r"\|(?=(?:[^`]*`[^`]*`)*[^`]*$)")
# R's step for a slope, as a share of the variable's range.
_STEP = 0.001


@known_keywords
def emmeans(
    fit: Fit,
    specs: str | Sequence[str],
    *,
    by: By = None,
    at: Mapping[str, Any] | None = None,
    type: str = "link",
    weights: str = "equal",
    vcov: Covariance = None,
    level: float = 0.95,
    adjust: str | None = None,
    infer: Infer = None,
    offset: float | None = None,
    mode: str | None = None,
    df: float | None = None,
) -> Any:
    """Adjusted means: the model's predictions, averaged over the other factors' levels.

    Each is l'b with variance l'Vl, where l averages the rows of the model matrix for a grid of
    every combination of levels. Numeric predictors stand at their means.

    Parameters
    ----------
    specs : str or list
        ``"a"``, ``["a", "b"]``, ``"~ a * b"``, or ``"~ a | b"`` for a table of a at each level of
        b. ``"pairwise ~ a"`` gives both ``.emmeans`` and ``.contrasts``.
    by : str or list, optional
        The same as naming them after ``|``.
    at : dict, optional
        Values for some predictors, such as ``{"age": [30, 50]}``.
    type : {"link", "response"}
        "response" undoes a link, or a response such as ``log(y)``, after averaging.
    weights : {"equal", "proportional", "outer", "cells", "flat"}
        Weight the levels averaged over equally, by their joint or their separate frequencies in
        the data, by the frequencies within each mean's own rows, or equally where there are data.
    vcov : str or matrix, optional
        The coefficients' covariance, such as "HC3".
    level, adjust, infer
        As for the result's ``summary``. With contrasts, ``adjust`` is for them.
    offset : float, optional
        In place of the model's offset. With ``offset(log(n))``, 0 gives rates for one unit of n.
    mode : {"latent", "prob"}, optional
        For ``polr``: the latent score, which is the default, or the classes' probabilities.
    df : float, optional
        In place of the model's degrees of freedom.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> fit = lm("Sales ~ ShelveLoc + US + Price", load_data("Carseats"))
    >>> emmeans(fit, "ShelveLoc").predict().round(1).to_dict()
    {'Bad': 5.3, 'Good': 10.1, 'Medium': 7.2}
    """
    question = _Question.of("emmeans", fit, specs, by, at, offset, mode, weights, vcov)
    quantities = question.averages()
    back = back_transform_of(fit, with_link=question.on_link)
    response = fit.design.terms.formula.response
    is_written = fit.response.kind == "numeric" and not isinstance(response, Symbol)
    notes = question.notes()
    if (
        scale_type(type) == "response"
        and is_written
        and back_transform_of(fit, with_link=False) is None
    ):
        notes.append(f"The means are of {fit.design.response}, which is not transformed back.")
    given: dict[str, Any] = {
        "by": by,
        "at": at,
        "type": type,
        "weights": weights,
        "vcov": vcov,
        "level": level,
    }
    given |= {"adjust": adjust, "infer": infer, "offset": offset, "mode": mode, "df": df}
    header = "emmean" if question.on_link or fit.classes is None else "prob"
    return question.answer(quantities, notes, given, header=header, back_transform=back)


@known_keywords
def emtrends(
    fit: Fit,
    specs: str | Sequence[str],
    var: str,
    *,
    by: By = None,
    at: Mapping[str, Any] | None = None,
    weights: str = "equal",
    vcov: Covariance = None,
    level: float = 0.95,
    adjust: str | None = None,
    infer: Infer = None,
    mode: str | None = None,
    df: float | None = None,
) -> Any:
    """The slope of the adjusted means in the numeric predictor ``var``, on the link's scale.

    As in R it is (m(x + h) - m(x)) / h, where h is a thousandth of the range of x. ``var`` may
    also be a term such as ``"log(x)"``. The other arguments are those of :func:`emmeans`.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> fit = lm("Balance ~ Income * Student", load_data("Credit"))
    >>> emtrends(fit, "~ Student", var="Income").predict().round(2).tolist()
    [6.22, 4.22]
    """
    question = _Question.of("emtrends", fit, specs, by, at, None, mode, weights, vcov)
    grid, node = question.grid, fit.design.terms.variables.get(str(var))
    is_term = var not in grid.variables and node and len(fit.design.sources_of(node)) == 1
    name = fit.design.sources_of(node)[0] if is_term and node else var
    name = predictor_named(fit, name, list(grid.variables))
    source = fit.frame.sources[name]
    if not isinstance(source, Numeric) or grid.variables[name].levels or source.values.ndim > 1:
        raise DataError(f"{name} is a factor in the model, so it has no slope. Use emmeans().")
    step = _STEP * (np.nanmax(source.values) - np.nanmin(source.values)) or _STEP
    run: Any = step
    if is_term:
        ends: list[Any] = [grid.frame({name: shift}).variables[var] for shift in (0, step)]
        if ends[0].values.ndim > 1:
            raise DataError(f'{var} has several columns, so it has no one slope. Use var="{name}".')
        run = ends[1].values - ends[0].values
    low, high = (question.averages({name: shift}, 1 / run) for shift in (0, step))
    slopes = replace(low, raw=high.raw - low.raw, gradient=high.gradient - low.gradient)
    given: dict[str, Any] = {
        "var": var,
        "by": by,
        "at": at,
        "weights": weights,
        "vcov": vcov,
        "level": level,
    }
    given |= {"adjust": adjust, "infer": infer, "mode": mode, "df": df}
    notes = question.notes(name)
    return question.answer(slopes, notes, given, header=f"{var}.trend", back_transform=None)


@known_keywords
def contrast(
    means: AdjustedMeans | MeansAndContrasts,
    method: str | Mapping[str, Sequence[float]] = "eff",
    *,
    ref: str | int | Sequence[str | int] | None = None,
    reverse: bool = False,
    by: By = SAME_GROUPS,
    adjust: str | None = None,
    infer: Infer = None,
    level: float | None = None,
    type: str | None = None,
) -> AdjustedMeans:
    """Weighted sums c'm of adjusted means, with variance c'Vc, within each by-group.

    On a log or logit scale, ``type="response"`` shows them as ratios or odds ratios.

    Parameters
    ----------
    means : the result of :func:`emmeans` or :func:`emtrends`
    method : str or dict
        "pairwise" or "revpairwise" for all pairs, "trt.vs.ctrl" for each level against a control,
        "consec" for each against the one before, "poly" for trends over evenly spaced levels, or
        "eff" for each against their average. A dict gives your own weights by name.
    ref : str or int, optional
        The control's label, or its position from 0. By default it is the first level.
    reverse : bool
        Subtract the other way round.
    by : str or list, optional
        Other groups than the means have, or None for none.
    adjust : str, optional
        "tukey", "dunnettx", "sidak", "bonferroni", "holm", "hochberg", "fdr", "BY", "scheffe",
        "mvt" or "none". Each family has R's default.
    infer, level, type
        As for the result's ``summary``.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> means = emmeans(lm("Sales ~ ShelveLoc + Price", load_data("Carseats")), "ShelveLoc")
    >>> contrast(means, "trt.vs.ctrl", ref="Medium").predict().round(2).to_dict()
    {'Bad - Medium': -1.86, 'Good - Medium': 3.03}
    """
    from scipy import sparse

    means, method = _means_of(means, "contrast"), checked_method(method)
    default = FAMILIES[method] if isinstance(method, str) else "none"
    if ref is not None and default != "dunnettx":
        raise DataError('ref= goes with method="trt.vs.ctrl".')
    if flag("reverse", reverse) and default in ("none", "fdr"):
        raise DataError('reverse= goes with a family of differences, such as "pairwise".')
    groups, labels = means.groups_named(by), means.labels
    within = labels.drop(columns=list(groups))
    if within.columns.empty:
        raise DataError("by= names every variable, so each group has one mean and no contrast.")
    members = by_groups(labels, groups)
    is_square = default in ("tukey", "fdr")
    size = sum(len(rows) * (len(rows) - 1) // 2 if is_square else len(rows) for rows in members)
    most = min(_MOST_CONTRASTS, _MOST_CELLS // max(means.quantities.gradient.shape[1], 1))
    if size > most:
        raise DataError(
            f"{len(labels):,} means have {size:,} pairs; the limit is {most:,}. Compare within "
            'groups, as in "~ a | b", or with a control, or keep fewer levels with at=.'
        )
    spellings = [np.array(row_names(within, with_variables=named)) for named in (True, False)]
    families = []
    for rows in members:
        spelt = [names[rows].tolist() for names in spellings]
        families.append(contrast_weights(method, spelt[0], control_positions(ref, spelt), reverse))
    matrix = sparse.csr_array(sparse.block_diag([family.matrix for family in families]))
    matrix = matrix[:, np.argsort(np.concatenate(members))]
    matrix.eliminate_zeros()
    firsts = np.repeat([rows[0] for rows in members], [len(family.names) for family in families])
    named = labels[list(groups)].take(firsts).reset_index(drop=True)
    names = in_order([name for family in families for name in family.names])
    named.insert(0, "contrast1" if "contrast" in groups else "contrast", names)
    back = means.back_transform
    is_balanced = (np.abs(matrix.sum(axis=1)) < 1e-8 * abs(matrix).sum(axis=1)).all()
    ratios = back and is_balanced and (back if means.ratio_names is not None else back.of_contrasts)
    given: dict[str, Any] = {
        "reverse": reverse or None,
        "adjust": adjust,
        "infer": infer,
        "level": level,
        "type": type,
    }
    given = {name: value for name, value in given.items() if value is not None}
    given |= {} if groups == means.by else {"by": list(groups) or None}
    control = control_positions(ref, spelt)
    in_python = given | ({"ref": [spelt[0][k] for k in control]} if control else {})
    in_r = given | ({"ref": [k + 1 for k in control]} if control else {})
    call = PythonCall("contrast", [Code("means"), method], in_python)
    return means.revised(
        quantities=means.quantities.combined(matrix, named),
        header="estimate",
        back_transform=ratios or None,
        stranded_on=back.name.partition("[")[0] if back and not ratios else means.stranded_on,
        ratio_names=[name for family in families for name in family.ratio_names],
        pairwise_by=groups if default == "tukey" else None,
        adjust=adjust or default,
        infer=(False, True) if infer is None else infer,
        level=level,
        type=type,
        by=groups,
        python_code=PythonScript(means.python_code, Statement(call, "means")),
        r_code=means.r_code.followed_by(lambda of: RCall("contrast", [of, method], in_r)),
    )


@known_keywords
def regrid(means: AdjustedMeans) -> AdjustedMeans:
    """The means moved to the response's scale, so that their contrasts are differences there.

    The covariance follows by the delta method, and intervals become estimate ± t × SE.

    Examples
    --------
    >>> from islr_py import glm, load_data
    >>> fit = glm("default ~ student", load_data("Default"), family="binomial")
    >>> regrid(emmeans(fit, "student")).pairs().predict().round(4).to_dict()
    {'No - Yes': -0.0139}
    """
    means = _means_of(means, "regrid")
    if (back := means.back_transform) is None:
        return means
    shown = means.revised(type="response")
    call = PythonCall("regrid", [Code("means")])
    return shown.revised(
        quantities=replace(means.quantities.transformed(back), labels=shown.labels),
        header=back.header,
        back_transform=None,
        python_code=PythonScript(means.python_code, Statement(call, "means")),
        r_code=means.r_code.followed_by(lambda of: RCall("regrid", [of])),
    )


def _means_of(means: object, verb: str) -> AdjustedMeans:
    if isinstance(means, MeansAndContrasts):
        return means.emmeans
    if not isinstance(means, AdjustedMeans):
        raise DataError(f'{verb}() takes adjusted means, as in {verb}(emmeans(fit, "a")).')
    return means


@dataclass(frozen=True, eq=False)
class _Question:
    """Which means are wanted. ``kept`` and ``by`` may name the response, for its classes."""

    verb: str
    grid: ReferenceGrid
    family: str | None
    kept: list[str]
    by: list[str]
    fixed: list[str]
    on_link: bool
    weights: str
    vcov: Covariance

    @classmethod
    def of(
        cls,
        verb: str,
        fit: Fit,
        specs: str | Sequence[str],
        by: By,
        at: Mapping[str, Any] | None,
        offset: float | None,
        mode: str | None,
        weights: str,
        vcov: Covariance,
    ) -> "_Question":
        if not isinstance(fit, Fit):
            raise NotApplicableError(f"{verb}() takes a model fitted from a formula, such as lm().")
        has_link = (
            has_coefficients(fit) and type(fit).averaged_link is not CoefficientModel.averaged_link
        )
        on_link = has_link if mode is None else matched("mode", mode, ["latent", "prob"]) != "prob"
        if mode is not None and not on_link and fit.classes is None:
            raise DataError('mode="prob" is for a response with classes. Use type="response".')
        grid = ReferenceGrid.of(fit, at, None if offset is None else number("offset", offset))
        response = [] if on_link or fit.classes is None else [fit.response.label]
        known = [*grid.variables, *response]
        family, kept, groups = _parsed(specs, known)
        if fit.classes is not None and on_link and fit.response.label in [*kept, *groups]:
            raise DataError(f'For the classes of {fit.response.label}, add mode="prob".')
        groups += _parsed([] if by is None else by, known)[1]
        groups = list(dict.fromkeys(predictor_named(fit, name, known) for name in groups))
        kept = [predictor_named(fit, name, known) for name in kept]
        kept += [outer for name in [*kept, *groups] for outer in grid.nesting.get(name, ())]
        if len(fit.classes or ()) > 2:
            # Averaged over the classes, every probability would be the same.
            groups += [name for name in response if name not in [*kept, *groups]]
        kept = [name for name in dict.fromkeys(kept) if name not in groups]
        if not kept:
            kept, groups = groups, []
        given = [predictor_named(fit, name, known) for name in at or ()]
        fixed = [name for name in given if len(grid.variables[name].values) == 1]
        return cls(verb, grid, family, kept, groups, fixed, on_link, weights, vcov)

    @property
    def names(self) -> list[str]:
        return [*self.kept, *self.by]

    def averages(self, shifts: Mapping[str, float] | None = None, times: Any = 1.0) -> Quantities:
        """The means of ``times`` each row's prediction, with covariates moved by ``shifts``."""
        fit, grid = self.grid.fit, self.grid
        shares, labels = grid.averages([n for n in self.names if n in grid.variables], self.weights)
        shares.data *= np.broadcast_to(times, len(grid))[shares.indices]
        means = averaged_predictions(
            fit,
            grid.frame(shifts),
            shares,
            labels,
            scale="link" if self.on_link else "response",
            vcov=self.vcov,
        )
        if not self.names:
            return replace(means, labels=pd.DataFrame({"1": in_order(["overall"])}))
        if len(self.names) == labels.shape[1]:
            return means
        if len(means.raw) == len(labels):
            classes = in_order(np.repeat(fit.response.class_labels, len(labels)).tolist())
            means = replace(
                means,
                labels=pd.concat([labels] * 2, ignore_index=True).assign(
                    **{fit.response.label: classes}
                ),
                raw=np.r_[shares.sum(axis=1) - means.raw, means.raw],
                gradient=np.vstack([-means.gradient, means.gradient]),
            )
        order = np.concatenate(by_groups(means.labels, self.names))
        labels = means.labels[self.names].take(order).reset_index(drop=True)
        return replace(means, labels=labels, raw=means.raw[order], gradient=means.gradient[order])

    def notes(self, slope: str | None = None) -> list[str]:
        """On nesting, and on interactions with variables that the means leave out."""
        notes = [
            f"A nesting structure was detected in the fitted model: {inner} %in% "
            + (f"({'*'.join(outer)})." if len(outer) > 1 else f"{outer[0]}.")
            for inner, outer in self.grid.nesting.items()
        ]
        terms = [term for term in terms_by_source(self.grid.fit) if slope is None or slope in term]
        shown = [name for name in self.names if name != slope]
        hidden = {
            name: None
            for term in terms
            for name in term
            if set(term) & set(shown) and name not in [*shown, *self.fixed, slope]
        }
        if hidden:
            notes.append(
                "Results may be misleading due to involvement in interactions, with "
                f"{listing(hidden)}. To see how they vary, use by= or at=."
            )
        return notes

    def answer(
        self, quantities: Quantities, notes: list[str], given: dict[str, Any], **fields: Any
    ) -> AdjustedMeans | MeansAndContrasts:
        """The result, with any contrasts. ``given`` has the user's arguments."""
        fit, df = self.grid.fit, quantities.df
        if given["df"] is not None:
            df = np.inf if given["df"] == np.inf else positive("df", given["df"])
        elif has_coefficients(fit) and not self.on_link and fit.response.kind != "ordinal":
            # R's choice for multinom is the number of coefficients.
            df = df if fit.can("family") or fit.classes is None else min(df, fit.rank)
        averaged = [n for n, v in self.grid.variables.items() if len(v.values) > 1]
        averaged.sort(key=lambda name: -len({*self.grid.nesting.get(name, ())} - {*self.names}))
        python, r = self._code(given)
        with quietly():
            means = AdjustedMeans(
                fit=fit,
                quantities=quantities,
                df=df,
                by=tuple(self.by),
                averaged_over=tuple(name for name in averaged if name not in self.names),
                python_code=python,
                r_code=r,
                type=scale_type(given.get("type", "link")),
                level=proportion("level", given["level"]),
                notes=(*fit.notes, *notes),
                **fields,
            )
        for note in notes:
            warn(note)
        if self.family is None:
            return means.revised(adjust=given["adjust"], infer=given["infer"])
        contrasts = contrast(means, self.family, adjust=given["adjust"], infer=given["infer"])
        means = means.revised(infer=given["infer"])
        with quietly():
            return MeansAndContrasts(emmeans=means, contrasts=contrasts, notes=contrasts.notes)

    def _code(self, given: dict[str, Any]) -> tuple[PythonScript, RScript]:
        fit = self.grid.fit
        sides = [" * ".join(map(quote_name, names)) for names in (self.kept, self.by) if names]
        specs = f"~ {' | '.join(sides) or 1}"
        usual = {"type": "link", "weights": "equal", "level": 0.95}
        left_out = ["by", *["adjust"] * bool(self.family)]
        keywords = {
            name: value
            for name, value in given.items()
            if value is not None
            and name not in left_out
            and (name not in usual or value != usual[name])
        }
        in_r = fit.r_code if has_coefficients(fit) and self.vcov is None else RScript()
        call = PythonCall(self.verb, [Code("fit"), specs], keywords)
        return PythonScript(fit.python_code, Statement(call, "means")), in_r.followed_by(
            lambda of: RCall(self.verb, [of, Code(specs)], keywords, ["emmeans"])
        )


def _parsed(specs: Any, known: Sequence[str]) -> tuple[str | None, list[str], list[str]]:
    """The family of contrasts, the variables and the by-variables that ``specs`` names."""
    if pd.api.types.is_list_like(specs):
        return None, list(specs), []
    if not isinstance(specs, str):
        raise DataError('Name the predictors as text, such as "a", ["a", "b"] or "~ a | b".')
    if specs in known or not re.search(r"[~|*+:`]|^1$", specs):
        return None, [specs], []
    family, _, right = specs.partition("~") if "~" in specs else ("", "", specs)
    if family.strip().replace("_", ".") not in ["", *FAMILIES]:
        raise DataError(
            f"Before the ~ goes a family of contrasts, such as pairwise, not {family.strip()!r}. "
            f'For the means alone, write "~ {right.strip()}".'
        )
    kept, *groups = (
        [
            node.name if isinstance(node, Symbol) else label
            for label, node in expand(parse_formula(f"~ {side.strip()}"), known).variables.items()
        ]
        for side in _BAR.split(right)
    )
    return family.strip() or None, kept, [name for names in groups for name in names]
