"""Best subset and stepwise selection among the columns of a linear model."""

from collections.abc import Sequence

import numpy as np

from islr_py.arguments import flag, known_keywords, matched, one_of, whole_number
from islr_py.assess.resampling.folds import chosen_folds
from islr_py.core.call import Call
from islr_py.core.response import response_of
from islr_py.core.response_checks import numeric_response, refuse_unused
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.errors import DataError, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.formula.training import training_frame
from islr_py.models.regsubsets.fit import CRITERIA, SubsetFit
from islr_py.models.regsubsets.search import METHODS, Found, SubsetSearch
from islr_py.models.shared.predictor_columns import named_columns, require_variation
from islr_py.numerics.random import recorded_seed

_MOST_KEPT = 1_000


@known_keywords
def regsubsets(
    formula: str,
    data: Data,
    *,
    nvmax: int | None = None,
    method: str = "exhaustive",
    nbest: int = 1,
    force_in: str | Sequence[str] | None = None,
    force_out: str | Sequence[str] | None = None,
    really_big: bool = False,
    criterion: str = "bic",
    nfolds: int | None = None,
    foldid: PerRow = None,
    seed: int | None = None,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
) -> SubsetFit:
    """Find, for each size, the columns that leave the least Σ w (y - Xb)².

    Parameters
    ----------
    formula, data, subset, weights, env
        As for ``lm``. Each dummy of a factor is a candidate by itself.
    nvmax : int, optional
        The largest size; by default, all the columns.
    method : {"exhaustive", "forward", "backward", "seqrep"}
        "seqrep", or "hybrid", follows each forward step by any swaps that help.
    nbest : int
        How many subsets of each size to keep.
    force_in, force_out : names of terms or columns, optional
        What every model, or no model, contains.
    really_big : bool
        Allow an exhaustive search that may take hours.
    criterion : {"bic", "cp", "adjr2", "cv"}
        What chooses the model that ``coef`` and ``predict`` use when given no ``id``.
    nfolds, foldid, seed : optional
        For ``criterion="cv"``: the number of folds (10) or each row's fold, and a private seed.

    Examples
    --------
    >>> from islr_py import coef, load_data
    >>> fit = regsubsets("Salary ~ .", load_data("Hitters").dropna())
    >>> fit.best
    {'bic': 6, 'cp': 10, 'adjr2': 11}
    >>> list(coef(fit, 2).index)
    ['(Intercept)', 'Hits', 'CRBI']
    """
    inputs = Inputs.of(formula, data, subset, weights, env)
    frame = training_frame(inputs, copies=2.1)
    y = numeric_response(frame, "regsubsets")
    refuse_unused(frame, "regsubsets")
    require_variation(frame, y, "regsubsets")
    one_of("criterion", criterion, CRITERIA)
    if criterion != "cv" and not (nfolds is None and foldid is None):
        raise DataError('nfolds= and foldid= go with criterion="cv".')
    search = _search(frame, method, nvmax, nbest, force_in, force_out, really_big)
    folds = chosen_folds(inputs, frame, nfolds, foldid, seed) if criterion == "cv" else None
    problem = frame.matrix, y, frame.weights_or_ones
    found = search.run(*problem)
    sizes = found.which.sum(axis=1) - search.intercept
    options = {"nvmax": nvmax, "method": method, "nbest": nbest, "force_in": force_in}
    options |= {"force_out": force_out, "really_big": really_big, "criterion": criterion}
    return SubsetFit(
        call=Call.of(regsubsets, inputs, **options, nfolds=nfolds, foldid=foldid, seed=seed),
        training=Training(inputs, frame),
        response=response_of(frame),
        notes=(*frame.notes, *_hazards(frame, found, criterion)),
        seed=None if folds is None else recorded_seed(seed),
        search=search,
        found=found,
        criterion=criterion,
        _folds=folds,
        _validated=None if folds is None else search.cross_validate(*problem, folds, sizes),
    )


def _search(
    frame: ModelFrame,
    method: str,
    nvmax: int | None,
    nbest: int,
    force_in: str | Sequence[str] | None,
    force_out: str | Sequence[str] | None,
    really_big: bool,
) -> SubsetSearch:
    """The user's settings, checked."""
    names, first = frame.predictor_columns, frame.design.terms.intercept
    inside = [] if force_in is None else named_columns(frame, "force_in", force_in)
    outside = [] if force_out is None else named_columns(frame, "force_out", force_out)
    if both := [names[j] for j in inside if j in outside]:
        raise DataError(f"force_in= and force_out= both name {listing(both)}.")
    fixed = {*inside, *outside}
    return SubsetSearch(
        matched("method", "seqrep" if method == "hybrid" else method, METHODS),
        first,
        [j + first for j in inside],
        [j + first for j in range(len(names)) if j not in fixed],
        len(names) if nvmax is None else whole_number("nvmax", nvmax, max(len(inside), 1)),
        whole_number("nbest", nbest, 1, _MOST_KEPT),
        flag("really_big", really_big),
    )


def _hazards(frame: ModelFrame, found: Found, criterion: str) -> list[str]:
    if len(found.aliased):
        aliased = listing(frame.design.columns[j] for j in found.aliased)
        return [f"Earlier columns determine {aliased}, so some subsets tie and none has them all."]
    if not np.isnan(found.full_rss) or criterion == "cv":
        return []
    if criterion != "bic":
        raise DataError(
            f'criterion="{criterion}" needs more rows than columns. Use criterion="cv".'
        )
    return [
        "There are at least as many columns as rows, so Cp is undefined, and BIC and adjusted R² "
        "favour models that merely fit the noise. The model in use has the least BIC + 2 d log(p) "
        'among sizes d up to n / log(n). Consider criterion="cv".'
    ]
