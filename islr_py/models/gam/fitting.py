"""Generalised additive models."""

from collections.abc import Mapping

import numpy as np

from islr_py.arguments import known_keywords
from islr_py.core.call import Call
from islr_py.core.response import response_of
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.errors import DataError, count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Contrasts, Env, Inputs, PerRow
from islr_py.formula.training import training_frame
from islr_py.inference.aliasing import refuse_too_wide
from islr_py.inference.family_outcome import family_outcome, problem_of, without_empty_trials
from islr_py.inference.separation import separation_in
from islr_py.models.gam.fit import GamFit
from islr_py.models.gam.smooth_terms import SPECIALS, SmoothTerm, smooth_terms
from islr_py.models.glm.fitting import checked_control
from islr_py.models.glm.notes import hazard_notes
from islr_py.numerics.families import Binomial, family_named
from islr_py.numerics.irls import EPSILON, Iterated, Problem, irls
from islr_py.numerics.local_scoring import Additive, is_perfect, local_scoring
from islr_py.numerics.separation import Separation
from islr_py.numerics.term_smoothers import LocalSmoother, Smoother, SplineSmoother

MOST_SHAPES = 3_000
_CERTAIN = 1e-12


@known_keywords
def gam(
    formula: str,
    data: Data,
    family: str = "gaussian",
    *,
    link: str | None = None,
    subset: PerRow = None,
    weights: PerRow = None,
    offset: PerRow = None,
    contrasts: Contrasts = None,
    epsilon: float = EPSILON,
    maxit: int = 100,
    env: Env = None,
) -> GamFit:
    """Fit an additive model, g(E y) = b₀ + f₁(x₁) + f₂(x₂) + ..., by local scoring.

    Parameters
    ----------
    formula : str
        An R formula, in which ``s(x, 4)`` is a smoothing spline with 4 degrees of freedom,
        ``s(x)`` is one whose smoothness is chosen by REML, and ``lo(x, span=0.5, degree=1)`` and
        ``lo(x, z)`` are local regressions.
    data : table or path
        Rows with a missing value in any variable used are dropped.
    family, link, epsilon, maxit : optional
        As in ``glm``.
    subset, weights, offset, contrasts, env : optional
        As in ``lm``.

    Examples
    --------
    >>> from islr_py import deviance, load_data
    >>> fit = gam("wage ~ s(year, 4) + s(age, 5) + education", load_data("Wage"))
    >>> round(deviance(fit), -1)
    3689770.0
    """
    chosen, control = family_named(family, link), checked_control(epsilon, maxit)
    inputs = Inputs.of(formula, data, subset, weights, env, offset=offset, contrasts=contrasts)
    frame = training_frame(inputs, specials=SPECIALS, copies=3.2)
    smooths, outcome = smooth_terms(frame), family_outcome(frame, chosen, "gam")
    frame = without_empty_trials(frame, outcome)
    refuse_too_wide(frame)
    smoothers = [term.smoother(frame, outcome.weights) for term in smooths.values()]
    _refuse_too_flexible(frame, smooths, smoothers)
    problem = problem_of(frame, outcome, chosen, control)
    linear = irls(problem)
    refuse_too_wide(frame, linear.solution.rank)
    points = [term.points(frame) for term in smooths.values()]
    result, additive = local_scoring(problem, linear, smoothers, points)
    if smooths:
        _refuse_df(frame, smooths, result.solution.rank + float(additive.df.sum()))
    separation = separation_in(problem, linear)
    notes = hazard_notes(frame, outcome, chosen, result, separation)
    return GamFit(
        call=Call.of(gam, inputs, family=family, link=link, **control),
        training=Training(inputs, frame),
        response=response_of(frame, outcome.classes, is_binomial=isinstance(chosen, Binomial)),
        notes=(*notes, *_curve_notes(problem, result, additive, smooths, separation)),
        solution=additive.linear_part(result.solution) if smooths else result.solution,
        working_weights=result.working_weights,
        working_residuals=problem.working(result.predictor, result.mean)[0],
        family=chosen,
        outcome=outcome,
        iterated=result,
        separation=separation,
        smooths=smooths,
        additive=additive,
    )


def _refuse_too_flexible(
    frame: ModelFrame, smooths: Mapping[str, SmoothTerm], smoothers: list[Smoother]
) -> None:
    if (size := sum(smoother.size for smoother in smoothers)) > MOST_SHAPES:
        raise DataError(
            f"The smooth terms would need {size:,} columns; the limit is {MOST_SHAPES:,}. "
            "Use larger spans, or ns(x, df) for some splines."
        )
    if fixed := [term.df - 1 for term in smooths.values() if term.df is not None]:
        _refuse_df(frame, smooths, frame.design.width + sum(fixed))


def _refuse_df(frame: ModelFrame, smooths: Mapping[str, SmoothTerm], df: float) -> None:
    if df > frame.n_weighted - 0.5:
        raise DataError(
            f"With {listing(smooths)} the model has {df:.4g} degrees of freedom, but there are "
            f"only {count(frame.n_weighted, 'row')}. Use fewer terms, or smoother ones."
        )


def _curve_notes(
    problem: Problem,
    result: Iterated,
    additive: Additive,
    smooths: Mapping[str, SmoothTerm],
    separation: Separation | None,
) -> list[str]:
    notes = []
    for label, smoother, df in zip(smooths, additive.backfit.smoothers, additive.df, strict=True):
        if isinstance(smoother, SplineSmoother) and smoother.df is None and smoother.is_full(df):
            notes.append(
                f"REML gave {label} {df + 1:.1f} degrees of freedom, nearly all that it may, so "
                "the curve could be too smooth. Try a larger number as df=."
            )
        if isinstance(smoother, LocalSmoother) and smoother.is_deficient:
            notes.append(
                f"The span of {label} is too small, or its variables are collinear: some "
                "neighbourhoods cannot determine its polynomial, so the curve is arbitrary there."
            )
    if problem.family.estimates_dispersion and is_perfect(problem, result):
        notes.append("The response is fitted perfectly, so errors and tests only measure rounding.")
    is_at_an_end = problem.family.sides(problem.y) != 0
    is_certain = is_at_an_end & (np.abs(problem.y - result.mean) < _CERTAIN)
    is_certain &= problem.weights > 0 if separation is None else separation.overlap
    if smooths and is_certain.any():
        notes.append(
            f"The curves of {listing(smooths)} fit {count(int(is_certain.sum()), 'row')} with "
            "certainty, which is a form of separation. Their size and errors there mean little. "
            "Use fewer degrees of freedom."
        )
    return notes
