"""New responses drawn from a fitted model.

Normal, binomial and Poisson responses are drawn by inverting R's uniforms, one response after
another, which is also what R does for normal responses and for small counts.
"""

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, whole_number
from islr_py.arrays import Floats, Ints, ratio
from islr_py.assess.provenance import require_fit
from islr_py.core.fit import Fit
from islr_py.core.response import NominalResponse
from islr_py.data.vectors import Numeric
from islr_py.errors import DataError
from islr_py.inference.capabilities import has_family, has_least_squares, has_random_effects
from islr_py.inference.family_outcome import Outcome, family_outcome
from islr_py.inference.linear_model import LinearModel
from islr_py.inference.mixed_model import MixedModel
from islr_py.numerics import families
from islr_py.numerics.memory import check_size
from islr_py.numerics.random import RandomStream, stream

MOST_SIMULATIONS = 1_000_000


@known_keywords
def simulate(fit: Fit, nsim: int = 1, seed: int | None = None) -> pd.DataFrame:
    """Draw new responses for the rows used, taking the fitted model as the truth.

    Parameters
    ----------
    fit : an lm, glm, gam, lmer or glmer fit, or any classifier
        A mixed model draws new effects for its groups too.
    nsim : int
        The number of sets of responses: the columns ``sim_1``, ``sim_2``, ...
    seed : int, optional
        By default the draws come from the ``set_seed`` stream.

    Notes
    -----
    After the same seed, an ``lm``'s draws are R's. A weight on a factor response or on whole counts
    is read as a number of identical rows, so the row gets one ordinary draw. A quasi family has no
    distribution to draw from.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> fit = lm("mpg ~ horsepower", load_data("Auto"))
    >>> simulate(fit, 2, seed=1).shape
    (392, 2)
    """
    require_fit(fit, "simulate")
    nsim = whole_number("nsim", nsim, 1, MOST_SIMULATIONS)
    check_size("The table of simulations", len(fit.frame), nsim)
    names, source = [f"sim_{k + 1}" for k in range(nsim)], stream(seed)
    response = fit.response
    draws = None
    if has_random_effects(fit):
        draws = _with_new_groups(fit, nsim, source)
    elif has_least_squares(fit):
        require_distribution(fit, "simulate")
        draws = _like_the_response(fit, nsim, source)
    if draws is not None:
        values = fit.frame.response
        if isinstance(values, Numeric) and values.kind == "logical" and response.kind == "binary":
            return fit.frame.table(draws.T.astype(bool), names)
        if _is_numbered(fit) or not isinstance(response, NominalResponse):
            return fit.frame.table(draws.T, names)
    elif isinstance(response, NominalResponse):
        draws = _class_codes(fit.predict_probabilities(fit.frame), nsim, source)
    else:
        raise fit.not_applicable("simulate", "it predicts a mean, but no distribution about it")
    classes = map(response.labelled, draws.astype(np.intp))
    return fit.frame.table(dict(zip(names, classes, strict=True)))


def require_distribution(fit: LinearModel, verb: str) -> None:
    """Refuse a fit that does not say how responses vary about their means."""
    if has_family(fit) and fit.family.is_quasi:
        raise fit.not_applicable(verb, "a quasi family has a variance, but no distribution")
    if not np.isfinite(fit.dispersion):
        raise DataError(
            "The fit has no residual degrees of freedom, so there is no estimate of the noise to "
            "draw from. Use fewer terms or more rows."
        )


def drawn_means(fit: LinearModel, weights: Floats, nsim: int, source: RandomStream) -> Floats:
    """For each simulation (down) and row (across), a response of variance φ V(μ) / w.

    A count is thus the mean of w counts. A row of zero weight gets NaN and uses no draw.
    """
    used = weights > 0
    mean = fit.iterated.mean if has_family(fit) else fit.predict_mean(fit.frame)
    draws = np.full((nsim, len(weights)), np.nan)
    draws[:, used] = drawn_responses(fit, mean[used], weights[used], nsim, source)
    return draws


def drawn_responses(
    fit: LinearModel, mu: Floats, w: Floats, nsim: int, source: RandomStream
) -> Floats:
    """For each simulation, responses of the fit's family with these means and weights."""
    shape = (nsim, len(mu))
    if not has_family(fit) or isinstance(fit.family, families.Gaussian):
        noise = source.normal(nsim * len(mu)).reshape(shape)
        return np.asarray(mu + np.sqrt(fit.deviance() / fit.df_residual / w) * noise)
    from scipy import stats

    family = fit.family
    if isinstance(family, families.Binomial):
        return _successes(source.uniform(nsim * len(mu)).reshape(shape), mu, w) / np.round(w)
    if isinstance(family, families.Poisson):
        uniforms = source.uniform(nsim * len(mu)).reshape(shape)
        return np.asarray(stats.poisson.ppf(uniforms, w * mu) / w)
    generator = np.random.default_rng(source.seeds(1))
    if isinstance(family, families.NegativeBinomial):
        theta = family.theta
        return generator.negative_binomial(w * theta, theta / (theta + mu), shape) / w
    precision = w / fit.dispersion
    if isinstance(family, families.Gamma):
        return generator.gamma(precision, mu / precision, shape)
    return generator.wald(mu, precision, shape)


def _successes(uniforms: Floats, probabilities: Floats, trials: Floats) -> Floats:
    """Binomial counts. Inverting for the rarer outcome gives R's draws."""
    from scipy import stats

    if not families.are_whole(trials):
        raise DataError(
            "A binomial response needs a whole number of trials, but the weights are not whole. "
            "Fit again with whole weights, or use boot()."
        )
    trials, rarer = np.round(trials), np.minimum(probabilities, 1 - probabilities)
    is_binary = trials.max() == 1
    counts = uniforms >= 1 - rarer if is_binary else stats.binom.ppf(uniforms, trials, rarer)
    return np.where(probabilities > 0.5, trials - counts, counts)


def _is_numbered(fit: Fit) -> bool:
    """Whether the response is plain numbers, and not a factor or logical."""
    response = fit.frame.response
    return isinstance(response, Numeric) and response.kind != "logical"


def _like_the_response(fit: LinearModel, nsim: int, source: RandomStream) -> Floats | Ints:
    """A weight on a class or a whole count repeats its row, so that row still gets one draw."""
    if not has_family(fit) or not fit.family.is_discrete:
        return drawn_means(fit, fit.frame.weights_or_ones, nsim, source)
    sizes = _sizes(fit, fit.family, fit.outcome)
    return _as_counted(drawn_means(fit, sizes, nsim, source), sizes, fit.outcome)


def _with_new_groups(fit: MixedModel, nsim: int, source: RandomStream) -> Floats | Ints:
    """In lme4's order: every simulation's random effects, and then the responses."""
    from scipy import stats

    frame, family = fit.frame, fit.family
    ends = np.cumsum([part.modes.size for part in fit.components])
    normals = np.split(source.normal(nsim * int(ends[-1])).reshape(nsim, -1), ends[:-1], axis=1)
    predictor = np.tile(fit.linear_predictor(frame, []), (nsim, 1))
    for part, draws in zip(fit.components, normals, strict=True):
        term, effects = fit.term_of(part), draws.reshape(nsim, *part.modes.shape) @ part.root.T
        at = term.groups(frame).codes
        predictor += sum(effects[:, at, k] * z for k, z in enumerate(term.matrix(frame).T))
    mean = family.link.mean(predictor)
    if not family.is_discrete:
        sds = fit.residual_sd / np.sqrt(np.where(fit.prior_weights, fit.prior_weights, np.nan))
        return np.asarray(mean + sds * source.normal(mean.size).reshape(mean.shape))
    outcome, uniforms = family_outcome(frame, family), source.uniform(mean.size).reshape(mean.shape)
    if isinstance(family, families.Poisson):
        return np.asarray(stats.poisson.ppf(uniforms, mean), np.intp)
    sizes = _sizes(fit, family, outcome)
    return _as_counted(ratio(_successes(uniforms, mean, sizes), np.round(sizes)), sizes, outcome)


def _sizes(fit: Fit, family: families.Family, outcome: Outcome) -> Floats:
    """The number of counts or trials whose mean each row's response is."""
    if outcome.trials is not None:
        return outcome.trials
    if isinstance(family, families.Binomial) and _is_numbered(fit):
        return outcome.weights
    return np.ones(len(outcome.y)) if families.are_whole(outcome.y) else outcome.weights


def _as_counted(draws: Floats, sizes: Floats, outcome: Outcome) -> Floats | Ints:
    if outcome.trials is None and (sizes != 1).any():
        return draws
    return np.rint(np.nan_to_num(draws) * sizes).astype(np.intp)


def _class_codes(probabilities: Floats, nsim: int, source: RandomStream) -> Ints:
    """A class for each simulation and row; -1 where a row has no probabilities."""
    uniforms = source.uniform(nsim * len(probabilities)).reshape(nsim, -1)
    codes = np.zeros(uniforms.shape, dtype=np.intp)
    for limit in probabilities.cumsum(axis=1).T[:-1]:
        codes += uniforms >= limit
    return np.where(np.isnan(probabilities[:, 0]), -1, codes)
