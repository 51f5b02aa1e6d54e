"""The checks that are particular to an ordinal regression."""

from functools import partial

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import Finding, Sizes, not_assessed
from islr_py.models.polr.fit import PolrFit
from islr_py.models.polr.likelihood import LATENTS
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.results.charts import Axis, Chart, Guide, Intervals
from islr_py.results.wording import say

# The SD, in logits, of the gap between two splits' linear predictors.
_GAPS = Sizes(0.2, 0.4)
_LOGITS_PER_PROBIT = 1.7
# With fewer cases on one side of a split, the statistic is not near its χ².
_FEWEST_CASES = 10
_MOST_PARAMETERS = 2_000


def proportional_odds(fit: PolrFit) -> Finding:
    """A score form of Brant's (1990) test that each split y > k has the same slopes."""
    if fit.solution.basis.rank == 1:
        return not_assessed(str(say("polr.proportional_odds.no_slopes")))
    totals = np.bincount(fit.observed(fit.frame), fit.frame.weights)
    is_vast = len(totals) * fit.solution.basis.rank > _MOST_PARAMETERS
    if is_vast or not fit.is_regular or min(totals[0], totals[-1]) < _FEWEST_CASES:
        reason = say("polr.proportional_odds.untested", is_vast=is_vast, is_regular=fit.is_regular)
        return not_assessed(str(reason))
    slopes, covariance = _slope_changes(fit)
    k, p = slopes.shape
    contrasts = np.kron(np.diff(np.eye(k), axis=0), np.eye(p))
    gaps = contrasts @ slopes.ravel()
    statistic = float(gaps @ np.linalg.lstsq(contrasts @ covariance @ contrasts.T, gaps)[0])
    p_value = float(chi_squared_upper(statistic, len(gaps)))
    # The columns are orthonormal, so a difference of slopes has the length of its predictor.
    size = np.linalg.norm(slopes[:, None] - slopes, axis=2).max() / np.sqrt(fit.n)
    verdict = _GAPS.grade(p_value, size * (_LOGITS_PER_PROBIT if fit.method == "probit" else 1))
    text = say(
        "polr.proportional_odds.finding",
        verdict=verdict,
        statistic=statistic,
        df=len(gaps),
        p=p_value,
    )
    remedy = remedies.as_model(fit, "multinom", ["weights"])
    if fit.frame.offset is not None:
        remedy = "summary(fit)"
    return Finding(verdict, text, remedy, partial(_chart, fit, slopes, covariance))


def separation(fit: PolrFit) -> Finding:
    """Whether some slope can grow without bound."""
    is_separated = fit.solution.is_separated
    text = say("polr.separation.finding", is_separated=is_separated)
    return Finding("problem" if is_separated else "ok", text, "anova(fit, type=2)")


def _slope_changes(fit: PolrFit) -> tuple[Floats, Floats]:
    """For each split, one scoring step from the shared slopes; and the covariance of them all.

    The columns are orthonormal. Brant fits each split fully, but his Wald test then rejects a
    tenth of correct models where a class is rare or a predictor is skewed.
    """
    frame, latent = fit.frame, LATENTS[fit.method]
    x, w, codes = (
        fit.solution.basis.whitened(frame.matrix),
        frame.weights_or_ones,
        fit.observed(frame),
    )
    gaps = fit.linear_predictor(frame) - fit.zeta.to_numpy()[:, None]
    above, below = (np.maximum(latent.cdf(sign * gaps), 1e-100) for sign in (1, -1))
    # How far one case's residual moves each slope.
    pulls = [
        (x * rate[:, None]) @ np.linalg.pinv((x.T * w * rate * density) @ x)[:, 1:]
        for density, rate in zip(
            latent.density(gaps), latent.density(gaps) / (above * below), strict=True
        )
    ]
    changes = [
        (w * np.where(codes > k, below[k], -above[k])) @ pull for k, pull in enumerate(pulls)
    ]
    # For splits j ≤ k, the events y > j and y > k have the covariance πₖ (1 - πⱼ).
    blocks = [
        [(a.T * w * above[max(j, k)] * below[min(j, k)]) @ b for k, b in enumerate(pulls)]
        for j, a in enumerate(pulls)
    ]
    return np.array(changes), np.block(blocks)


def _chart(fit: PolrFit, slopes: Floats, covariance: Floats) -> list[Chart]:
    """The column whose slope differs most clearly between two splits, at each split."""
    basis, k = fit.solution.basis, len(slopes)
    back = np.kron(np.eye(k), basis.inverse_factor[1:, 1:])
    values, covariance = (back @ slopes.ravel()).reshape(k, -1), back @ covariance @ back.T
    errors = np.sqrt(np.diag(covariance)).reshape(k, -1)
    j = int((np.ptp(values, axis=0) / errors.mean(axis=0)).argmax())
    name, margin = fit.design.columns[basis.kept[j + 1]], 1.96 * errors[:, j]
    centre = fit.coef()[name] + values[:, j]
    layers = [
        Guide(y=float(fit.coef()[name])),
        Intervals(np.arange(k), centre, centre - margin, centre + margin),
    ]
    splits = Axis.of_levels("Split", list(fit.zeta.index))
    return [Chart("", splits, Axis(name), layers, alt=f"The slope of {name} at each split.")]
