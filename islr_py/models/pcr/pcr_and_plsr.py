"""Principal components regression and partial least squares."""

from collections.abc import Callable
from functools import partial

import numpy as np

from islr_py.arguments import flag, known_keywords, one_of, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.assess.resampling.folds import each_fold, fold_count, given_folds
from islr_py.core.call import Call
from islr_py.core.copies import case_numbers, copy_counts
from islr_py.core.response import response_of
from islr_py.core.response_checks import numeric_response, refuse_unused
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.errors import DataError, count, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.formula.training import training_frame
from islr_py.models.pcr.fit import ComponentFit
from islr_py.models.shared.predictor_columns import require_variation
from islr_py.numerics import components as parts
from islr_py.numerics.components import Components, regress_on_components
from islr_py.numerics.random import recorded_seed, stream

_MOST_LEFT_OUT_CELLS = 2e9
_TIED = 1e-10


@known_keywords
def pcr(
    formula: str,
    data: Data,
    *,
    ncomp: int | None = None,
    scale: bool = False,
    validation: str = "CV",
    segments: int | None = None,
    foldid: PerRow = None,
    seed: int | None = None,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
) -> ComponentFit:
    """Regress the response on the first 1, 2, ... principal components of the predictors.

    Parameters
    ----------
    formula, data, subset, env
        As for ``lm``. There is always an intercept. Weights are refused.
    ncomp : int, optional
        The number of components to fit, and to use in ``coef`` and ``predict``. By default all
        are fitted, and the number with the least cross-validated error is used.
    scale : bool
        Divide each column by its standard deviation, which is found again in each segment.
    validation : {"CV", "LOO", "none"}
        How to estimate each number of components' error: in segments, row by row, or not at all.
    segments, foldid, seed : optional
        For "CV": the number of segments (10) or each row's segment, and a private seed.

    Examples
    --------
    >>> from islr_py import load_data
    >>> hitters = load_data("Hitters").dropna()
    >>> pcr("Salary ~ .", hitters, ncomp=2, scale=True, seed=2).rmsep.round(1)
           (Intercept)  1 comps  2 comps
    CV           452.0    351.9    353.2
    adjCV        452.0    351.6    352.7
    """
    inputs = Inputs.of(formula, data, subset, weights, env)
    return _fitted(pcr, inputs, ncomp, scale, validation, segments, foldid, seed)


@known_keywords
def plsr(
    formula: str,
    data: Data,
    *,
    ncomp: int | None = None,
    scale: bool = False,
    validation: str = "CV",
    segments: int | None = None,
    foldid: PerRow = None,
    seed: int | None = None,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
) -> ComponentFit:
    """Regress the response on uncorrelated components that each have the most covariance with it.

    The arguments are those of ``pcr``.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = plsr("Salary ~ .", load_data("Hitters").dropna(), ncomp=2, scale=True)
    >>> fit.explained_variance.round(2)
            1 comps  2 comps
    X         38.08    51.03
    Salary    43.05    46.40
    """
    inputs = Inputs.of(formula, data, subset, weights, env)
    return _fitted(plsr, inputs, ncomp, scale, validation, segments, foldid, seed)


def _fitted(
    model: Callable[..., ComponentFit],
    inputs: Inputs,
    ncomp: int | None,
    scale: bool,
    validation: str,
    segments: int | None,
    foldid: PerRow,
    seed: int | None,
) -> ComponentFit:
    frame, name = training_frame(inputs, copies=5.2 if model is pcr else 3.2), model.__name__
    x, y = frame.predictor_matrix, numeric_response(frame, name)
    refuse_unused(frame, name, weights=True)
    require_variation(frame, y, name)
    if flag("scale", scale) and (is_constant := (x == x[0]).all(axis=0)).any():
        constant = listing(np.array(frame.predictor_columns)[is_constant])
        raise DataError(f"scale=True cannot scale the constant {constant}. Leave it out.")
    folds = _segments(inputs, frame, validation, segments, foldid, seed)
    most = _most_components(frame, folds, ncomp)
    directions = parts.principal_directions if model is pcr else parts.partial_directions
    regress = partial(regress_on_components, directions=directions, most=most, standardise=scale)
    components = regress(x, y)
    notes = list(frame.notes)
    if (reached := len(components.x_shares)) < most:
        notes.append(f"Some columns determine others, which leaves {count(reached, 'component')}.")
    elif ncomp is not None and most < ncomp:
        notes.append(
            f"The rows outside a segment allow only {count(most, 'component')}. "
            f'For all {ncomp:,}, pass validation="none".'
        )
    msep, by_size = _prediction_errors(x, y, components, regress, folds, copy_counts(frame))
    used = reached if ncomp is not None or folds is None else int(msep["CV"][1:].argmin()) + 1
    if model is pcr and _is_tied(regress(x, y, most=used + 1).x_shares[used - 1 :]):
        notes.append(
            f"Components {used} and {used + 1} have the same variance, as in a balanced "
            "experiment, so it is arbitrary which of them is in the model. Consider plsr() or lm()."
        )
    options = {"ncomp": ncomp, "scale": scale, "validation": validation, "segments": segments}
    is_random = validation == "CV" and foldid is None
    return ComponentFit(
        call=Call.of(model, inputs, **options, foldid=foldid, seed=seed),
        training=Training(inputs, frame),
        response=response_of(frame),
        notes=tuple(notes),
        seed=recorded_seed(seed) if is_random else None,
        _components=components,
        _folds=folds,
        _fold_means=None if by_size is None else by_size[:, used].copy(),
        _msep=msep,
        ncomp_used=used,
    )


def _is_tied(shares: Floats) -> bool:
    return len(shares) == 2 and bool(shares[1] > shares[0] * (1 - _TIED))


def _segments(
    inputs: Inputs,
    frame: ModelFrame,
    validation: str,
    segments: int | None,
    foldid: PerRow,
    seed: int | None,
) -> Ints | None:
    """Each row's segment. R deals a shuffle of the rows out in turn."""
    cases = case_numbers(frame)
    n = int(cases.max()) + 1
    if one_of("validation", validation, ["none", "CV", "LOO"]) != "CV":
        if segments is not None or foldid is not None:
            raise DataError('segments= and foldid= go with validation="CV".')
        if validation == "LOO" and n * frame.matrix.size > _MOST_LEFT_OUT_CELLS:
            raise DataError(f'Refitting {n:,} times would take too long. Use validation="CV".')
        return cases if validation == "LOO" else None
    if foldid is not None:
        return given_folds(inputs, frame, foldid)
    k = fold_count("segments", segments, n)
    return np.argsort(stream(seed).sample(n, n))[cases] % k


def _most_components(frame: ModelFrame, folds: Ints | None, ncomp: int | None) -> int:
    n, p = frame.predictor_matrix.shape
    most = min(n - 1, p)
    if ncomp is not None and whole_number("ncomp", ncomp) > most:
        raise DataError(
            f"ncomp={ncomp} is too many components: {count(n, 'row')} and {count(p, 'column')} "
            f"allow at most {most:,}."
        )
    if folds is not None:
        most = min(most, n - int(np.bincount(folds).max()) - 1)
    if most < 1:
        raise DataError('Too few rows are left outside a segment. Pass validation="none".')
    return most if ncomp is None else min(int(ncomp), most)


def _prediction_errors(
    x: Floats,
    y: Floats,
    components: Components,
    regress: Callable[[Floats, Floats], Components],
    folds: Ints | None,
    copies: Ints,
) -> tuple[dict[str, Floats], Floats | None]:
    """Mean squared errors for 0, 1, ... components, and the held-out predictions, if any.

    adjCV = CV + training error - the segments' models' mean error on all the rows (Mevik and
    Cederkvist, 2004). As in R, the error with no components is always by leave-one-out.
    """
    n, training = len(y), ((y[:, None] - components.predict(x)) ** 2).mean(axis=0)
    if folds is None:
        return {"train": training}, None
    by_size, overall = np.empty((n, len(training))), np.zeros(len(training))
    for held in each_fold(folds):
        predicted = regress(x[~held], y[~held]).predict(x)
        sizes = np.minimum(np.arange(len(training)), predicted.shape[1] - 1)
        by_size[held] = predicted[held][:, sizes]
        overall += ((y[:, None] - predicted) ** 2).mean(axis=0)[sizes] * held.mean()
    validated = ((y[:, None] - by_size) ** 2).mean(axis=0)
    adjusted = validated + training - overall
    validated[0] = adjusted[0] = np.mean(((y - y.mean()) * n / (n - copies)) ** 2)
    return {"CV": validated, "adjCV": np.maximum(adjusted, 0)}, by_size
