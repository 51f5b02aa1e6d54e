"""``emmeans`` and ``emtrends``: from a user's question to AdjustedMeans."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, matched, number, one_of, positive, proportion
from islr_py.core.fit import Fit
from islr_py.core.survival import stratifying
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError, NotApplicableError, listing, warn
from islr_py.formula.parser import parse_formula
from islr_py.formula.syntax import Symbol, quote_name
from islr_py.formula.terms import expand
from islr_py.inference.capabilities import has_coefficients
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.effects import adjusted_means
from islr_py.inference.effects.averaged_rows import parameters_of, require_model
from islr_py.inference.effects.back_transforms import back_transform_of, link_transform
from islr_py.inference.effects.contrast_weights import (
    FAMILIES,
)
from islr_py.inference.effects.contrasts import contrast
from islr_py.inference.effects.engine import Quantities, averaged_predictions, stacked
from islr_py.inference.effects.means_table import by_groups
from islr_py.inference.effects.reference_grid import (
    ReferenceGrid,
    Weights,
    predictor_named,
    span_of,
    terms_by_source,
)
from islr_py.inference.estimates import Covariance, Estimates
from islr_py.results import code

_BAR = re.compile(r"\|(?=(?:[^`]*`[^`]*`)*[^`]*$)")
# R's step for a slope, as a share of the variable's range.
_STEP = 0.001


@known_keywords
def emmeans(
    fit: Fit,
    specs: str | Sequence[str],
    *,
    by: adjusted_means.By = None,
    at: Mapping[str, Any] | None = None,
    type: str = "link",
    weights: Weights = "equal",
    vcov: Covariance = None,
    level: float = 0.95,
    adjust: str | None = None,
    infer: adjusted_means.Infer = None,
    offset: float | None = None,
    mode: str | None = None,
    df: float | None = None,
    tran: str | None = None,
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
    weights : {"equal", "proportional", "outer", "cells", "flat"} or list
        Weight the levels averaged over equally, by their joint or their separate frequencies in
        the data, by the frequencies within each mean's own rows, or equally where there are data.
        A list has a weight for each combination of those levels, the first factor varying fastest.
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
    tran : {"log", "logit"}, optional
        The scale that the means are on. For ``polr``, "logit" makes contrasts odds ratios.

    Notes
    -----
    A number with only two values is treated as a factor, and a nested factor is averaged within the
    levels of the one that holds it.

    ``multinom`` gives the classes' probabilities, with the response as a factor: ``"~ y | a"``. As
    in R, its degrees of freedom are its number of coefficients; ``df=float("inf")`` gives z
    intervals. A model without standard errors gives estimates alone. For intervals, use ``boot(fit,
    lambda f: pairs(emmeans(f, "a")))``.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> fit = lm("Sales ~ ShelveLoc + US + Price", load_data("Carseats"))
    >>> emmeans(fit, "ShelveLoc").predict().round(1).to_dict()
    {'Bad': 5.3, 'Good': 10.1, 'Medium': 7.2}
    """
    asked = {"by": by, "at": at, "type": type, "weights": weights, "vcov": vcov, "level": level}
    rest = {"adjust": adjust, "infer": infer, "offset": offset, "mode": mode, "df": df}
    question = _Question.of("emmeans", fit, specs, {**asked, **rest, "tran": tran})
    quantities, notes = question.averages(), question.notes()
    response = fit.design.terms.formula.response
    is_written = fit.response.kind == "numeric" and not isinstance(response, Symbol)
    is_wanted_back = adjusted_means.scale_type(type) == "response" and is_written
    if is_wanted_back and back_transform_of(fit, with_link=False) is None:
        notes.append(f"The means are of {fit.design.response}, which is not transformed back.")
    header = "emmean" if question.on_link or fit.classes is None else "prob"
    back = back_transform_of(fit, with_link=question.on_link)
    back = back if tran is None else link_transform(one_of("tran", tran, ["log", "logit"]))
    return question.answer(quantities, notes, kind="means", header=header, back_transform=back)


@known_keywords
def emtrends(
    fit: Fit,
    specs: str | Sequence[str],
    var: str,
    *,
    by: adjusted_means.By = None,
    at: Mapping[str, Any] | None = None,
    weights: Weights = "equal",
    vcov: Covariance = None,
    level: float = 0.95,
    adjust: str | None = None,
    infer: adjusted_means.Infer = None,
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
    asked = {"var": var, "by": by, "at": at, "weights": weights, "vcov": vcov, "level": level}
    rest = {"adjust": adjust, "infer": infer, "mode": mode, "df": df}
    question = _Question.of("emtrends", fit, specs, {**asked, **rest})
    grid, node = question.grid, fit.design.terms.variables.get(str(var))
    is_term = var not in grid.variables and node and len(fit.design.sources_of(node)) == 1
    name = fit.design.sources_of(node)[0] if is_term and node else var
    name = predictor_named(fit, name, list(grid.variables))
    source = fit.design.sources[name]
    if not isinstance(source, Numeric) or grid.variables[name].levels or source.values.ndim > 1:
        raise DataError(f"{name} is a factor in the model, so it has no slope. Use emmeans().")
    if fit.is_step_function:
        raise NotApplicableError(
            f"{name} has no slope: the predictions of this model ({fit.title}) are flat between "
            "jumps. Compare two values, with pairs() of emmeans() and at=."
        )
    step = _STEP * span_of(fit, name) or _STEP
    run: Any = step
    if is_term:
        ends: list[Any] = [grid.frame({name: shift})[0].variables[var] for shift in (0, step)]
        if ends[0].values.ndim > 1:
            raise DataError(f'{var} has several columns, so it has no one slope. Use var="{name}".')
        run = ends[1].values - ends[0].values
    low, high = (question.averages({name: shift}, 1 / run) for shift in (0, step))
    notes, header = question.notes(name), f"{var}.trend"
    return question.answer(high.minus(low), notes, kind="slopes", header=header)


@dataclass(frozen=True, eq=False)
class _Question:
    """Which means are wanted. ``kept`` and ``by`` may name the response, for its classes.

    ``given`` has the user's other arguments.
    """

    verb: str
    grid: ReferenceGrid
    family: str | None
    kept: list[str]
    by: list[str]
    fixed: list[str]
    on_link: bool
    given: Mapping[str, Any]
    parameters: Estimates | None

    @classmethod
    def of(cls, verb: str, fit: Fit, specs: Any, given: Mapping[str, Any]) -> "_Question":
        require_model(fit, verb)
        by, at, offset, mode = map(given.get, ("by", "at", "offset", "mode"))
        inherited = CoefficientModel.averaged_link
        has_link = has_coefficients(fit) and type(fit).averaged_link is not inherited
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
        if fit.several_classes:
            # Averaged over the classes, every probability would be the same.
            groups += [name for name in response if name not in [*kept, *groups]]
        kept = [name for name in dict.fromkeys(kept) if name not in groups]
        if not kept:
            kept, groups = groups, []
        named = [predictor_named(fit, name, known) for name in at or ()]
        fixed = [name for name in named if len(grid.variables[name].values) == 1]
        parameters = parameters_of(fit, given["vcov"])
        return cls(verb, grid, family, kept, groups, fixed, on_link, given, parameters)

    @property
    def names(self) -> list[str]:
        return [*self.kept, *self.by]

    def averages(self, shifts: Mapping[str, float] | None = None, times: Any = 1.0) -> Quantities:
        """The means of ``times`` each row's prediction, with covariates moved by ``shifts``."""
        fit, grid = self.grid.fit, self.grid
        in_grid = [name for name in self.names if name in grid.variables]
        shares, labels = grid.averages(in_grid, self.given["weights"])
        frame, is_empty = grid.frame(shifts)
        shares.data *= np.where(is_empty, np.nan, times)[shares.indices]
        scale: Any = "link" if self.on_link else "response"
        means = averaged_predictions(fit, frame, shares, labels, scale=scale, vcov=self.parameters)
        if not self.names:
            return replace(means, labels=pd.DataFrame({"1": adjusted_means.in_order(["overall"])}))
        if len(self.names) == labels.shape[1]:
            return means
        if len(means.raw) == len(labels):
            # Of two classes, only the second has been averaged.
            first = replace(means, raw=shares.sum(axis=1) - means.raw, gradient=-means.gradient)
            means = stacked([first, means])
            classes = np.repeat(fit.response.class_labels, len(labels)).tolist()
            means.labels[fit.response.label] = adjusted_means.in_order(classes)
        order = np.concatenate(by_groups(means.labels, self.names))
        return replace(means, labels=means.labels[self.names]).take(order)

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
        if slope is None and (strata := {*self.kept} & {*stratifying(self.grid.fit.design)}):
            notes.append(
                f"Each stratum of {listing(sorted(strata))} has its own baseline hazard, which "
                "these means leave out. Compare them only within a stratum, with by=."
            )
        if hidden:
            notes.append(
                "Results may be misleading due to involvement in interactions, with "
                f"{listing(hidden)}. To see how they vary, use by= or at=."
            )
        return notes

    def answer(
        self, quantities: Quantities, notes: list[str], **fields: Any
    ) -> adjusted_means.AdjustedMeans | adjusted_means.MeansAndContrasts:
        """The result, with any contrasts."""
        fit, given, parameters, df = self.grid.fit, self.given, quantities.parameters, None
        if given["df"] is not None:
            df = np.inf if given["df"] == np.inf else positive("df", given["df"])
        elif has_coefficients(fit) and parameters and not parameters.satterthwaite:
            df = min(parameters.df, fit.df_of_means)
        averaged = [n for n, v in self.grid.variables.items() if len(v.values) > 1]
        averaged.sort(key=lambda name: -len({*self.grid.nesting.get(name, ())} - {*self.names}))
        python, r = self._code()
        means = adjusted_means.AdjustedMeans(
            fit=fit,
            quantities=quantities,
            df=df,
            by=tuple(self.by),
            averaged_over=tuple(name for name in averaged if name not in self.names),
            held_at=self.grid.held_at(self.names),
            python_code=python,
            r_code=r,
            type=adjusted_means.scale_type(given.get("type", "link")),
            level=proportion("level", given["level"]),
            notes=(*fit.notes, *notes),
            _quiet_notes=fit.notes,
            **fields,
        )
        for note in means.separation_note:
            warn(note)
        if self.family is None:
            return means.revised(adjust=given["adjust"], infer=given["infer"])
        contrasts = contrast(means, self.family, adjust=given["adjust"], infer=given["infer"])
        means, said = means.revised(infer=given["infer"]), contrasts.notes
        return adjusted_means.MeansAndContrasts(
            emmeans=means, contrasts=contrasts, notes=said, _quiet_notes=said
        )

    def _code(self) -> tuple[code.PythonScript, code.RScript]:
        fit, given = self.grid.fit, self.given
        sides = [" * ".join(map(quote_name, names)) for names in (self.kept, self.by) if names]
        specs = f"~ {' | '.join(sides) or 1}"
        usual: dict[str, Any] = {"type": "link", "weights": "equal", "level": 0.95}
        left_out = ["by", *["adjust"] * bool(self.family)]
        keywords = {
            name: value
            for name, value in code.without_none(**given).items()
            if name not in left_out and not (name in usual and np.array_equal(value, usual[name]))
        }
        in_r = fit.r_code if has_coefficients(fit) and given["vcov"] is None else code.RScript()
        is_lmer = fit.can("mixed") and self.parameters and self.parameters.satterthwaite
        in_r_only = {"lmer.df": "satterthwaite"} if is_lmer else {}  # R's default is another.
        call = code.PythonCall(self.verb, [code.Code("fit"), specs], keywords)
        return code.PythonScript(fit.python_code, code.Statement(call, "means")), in_r.followed_by(
            lambda of: code.RCall(
                self.verb, [of, code.Code(specs)], keywords | in_r_only, ["emmeans"]
            )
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
