"""Bayesian additive regression trees."""

import numpy as np

from islr_py.arguments import known_keywords, positive, proportion, whole_number
from islr_py.core.call import Call
from islr_py.core.response_checks import refuse_unused
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.formula.training import training_frame
from islr_py.models.bart.dummies import split_chances, with_dummies
from islr_py.models.bart.fit import BartFit
from islr_py.models.bart.sampler import NormalErrors, ProbitErrors, Schedule, run_chain
from islr_py.models.shared.single_precision import centre_and_spread
from islr_py.models.shared.split_variables import features_of, target_of
from islr_py.numerics.random import recorded_seed, stream

_MOST_TREE_DRAWS = 50_000_000
_FEWEST_ROWS = 11
_MOST_SWEEPS = 10_000_000


@known_keywords
def bart(
    formula: str,
    data: Data,
    *,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
    ntree: int | None = None,
    ndpost: int = 1000,
    nskip: int = 100,
    keepevery: int | None = None,
    k: float = 2.0,
    power: float = 2.0,
    base: float = 0.95,
    seed: int | None = None,
) -> BartFit:
    """Sample the posterior of y = Σ treeⱼ(x) + N(0, σ²); for two classes, P = Φ(Σ treeⱼ(x)).

    Parameters
    ----------
    formula, data, subset, env
        As for ``lm``. A factor, text or logical response must have two classes.
    weights : str, array or Series, optional
        Inversely proportional to each row's error variance, for a numeric response.
    ntree : int, optional
        The number of trees in the sum: by default 200, or 50 for classes.
    ndpost, nskip : int
        The number of draws to keep, and of sweeps to discard before them.
    keepevery : int, optional
        Sweeps for each draw kept: by default 1, or 10 for classes.
    k : float
        Half the response's range is k prior standard deviations of the sum. More is smoother.
    power, base : float
        A node at depth d splits with prior probability base / (1 + d)^power.
    seed : int, optional
        By default, draws come from the ``set_seed`` stream.

    Examples
    --------
    >>> from islr_py import load_data
    >>> boston = load_data("Boston")
    >>> fit = bart("medv ~ lstat + rm", boston, ntree=20, ndpost=100, seed=1)
    >>> list(fit.predict(boston.head(), interval="confidence"))
    ['fit', 'lwr', 'upr']
    """
    inputs = Inputs.of(formula, data, subset, weights, env)
    lengths = {"ntree": ntree, "ndpost": ndpost, "nskip": nskip, "keepevery": keepevery}
    call = Call.of(bart, inputs, **lengths, k=k, power=power, base=base, seed=seed)
    return _fit_bart(call, inputs)


def _fit_bart(call: Call, inputs: Inputs) -> BartFit:
    from scipy.special import ndtri

    frame, seed = training_frame(inputs), call.options["seed"]
    features, target = features_of(frame, "bart"), target_of(frame, "bart")
    is_binary, response = target.classes is not None, frame.design.response
    if target.n_classes > 2:
        raise DataError(
            f"bart() takes numbers or two classes, but {response} has {target.n_classes} "
            "classes. Use random_forest() or gbm()."
        )
    refuse_unused(frame, "A binary bart" if is_binary else "bart", weights=is_binary)
    schedule = _schedule(call, is_binary)
    used = np.flatnonzero(frame.weights_or_ones)
    if len(used) < _FEWEST_ROWS:
        raise DataError(
            f"bart() needs at least {_FEWEST_ROWS} rows to split into leaves of 5, but has "
            f"{len(used)}. Use lm() or glm()."
        )
    x, y = with_dummies(frame, features)[used], target.values[used]
    weights = frame.weights_or_ones[used]
    errors: NormalErrors | ProbitErrors
    if is_binary:
        centre, spread = float(ndtri(y.mean())), 1.0
        errors = ProbitErrors(y, centre)
    else:
        centre, spread = centre_and_spread(y, response)
        errors = NormalErrors(x, (y - centre) / spread, weights / weights.mean())
    chain = run_chain(x, split_chances(features), errors, schedule, stream(seed).seeds(1)[0])
    unsplit = (
        "No tree has a split, so every prediction is the same. A split needs a predictor that "
        "varies, and 5 rows on each side."
    )
    return BartFit(
        call=call,
        training=Training(inputs, frame),
        response=target.response,
        seed=recorded_seed(seed),
        notes=(*frame.notes, *target.notes, *([] if chain.split_counts.any() else [unsplit])),
        _features=features,
        _chain=chain,
        _mean_weight=None if frame.weights is None else float(weights.mean()),
        _centre=centre,
        _spread=spread,
    )


def _schedule(call: Call, is_binary: bool) -> Schedule:
    defaults = {"ntree": 50, "keepevery": 10} if is_binary else {"ntree": 200, "keepevery": 1}
    options = {name: defaults.get(name) if v is None else v for name, v in call.options.items()}
    schedule = Schedule(
        whole_number("ntree", options["ntree"]),
        whole_number("ndpost", options["ndpost"], 2),
        whole_number("nskip", options["nskip"], 0),
        whole_number("keepevery", options["keepevery"]),
        positive("k", options["k"]),
        positive("power", options["power"]),
        proportion("base", options["base"]),
    )
    if schedule.ntree * schedule.ndpost > _MOST_TREE_DRAWS or schedule.sweeps > _MOST_SWEEPS:
        raise DataError(
            f"ntree × ndpost may be at most {_MOST_TREE_DRAWS:,}, and nskip + ndpost × keepevery "
            f"at most {_MOST_SWEEPS:,}. Lower one of them."
        )
    return schedule
