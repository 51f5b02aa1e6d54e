"""The checks that are particular to an ordinal regression."""

from functools import partial

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.checks import remedies
from islr_py.assess.checks.finding import Finding, Sizes, not_assessed
from islr_py.inference.separation import separation_in
from islr_py.models.polr.fit import PolrFit
from islr_py.models.polr.likelihood import LATENTS
from islr_py.numerics.distributions import chi_squared_upper
from islr_py.numerics.families import family_named
from islr_py.numerics.irls import Problem, irls
from islr_py.results.charts import Axis, Chart, Guide, Intervals
from islr_py.results.wording import say

# The SD, in logits, of the gap between two splits' linear predictors.
_GAPS = Sizes(0.2, 0.4)
_LOGITS_PER_PROBIT = 1.7
# With fewer cases on one side of a split, Brant's statistic is not near its χ².
_FEWEST_CASES_PER_COLUMN = 3
_MOST_PARAMETERS = 2_000


def proportional_odds(fit: PolrFit) -> Finding:
    """Brant's (1990) test: a binary regression for each split y > k, all with the same slopes."""
    if fit.solution.basis.rank == 1:
        return not_assessed(str(say("polr.proportional_odds.no_slopes")))
    if (splits := _separate_slopes(fit)) is None:
        return not_assessed(str(say("polr.proportional_odds.too_few")))
    slopes, covariance = splits
    k, p = slopes.shape
    contrasts = np.kron(np.diff(np.eye(k), axis=0), np.eye(p))
    gaps = contrasts @ slopes.ravel()
    statistic = float(gaps @ np.linalg.solve(contrasts @ covariance @ contrasts.T, gaps))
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


def _separate_slopes(fit: PolrFit) -> tuple[Floats, Floats] | None:
    """A row of slopes for each split, on orthonormal columns, and the covariance of them all."""
    frame, family = fit.frame, family_named("binomial", LATENTS[fit.method].link)
    x, w, codes = (
        fit.solution.basis.whitened(frame.matrix),
        frame.weights_or_ones,
        fit.observed(frame),
    )
    below = np.cumsum(np.bincount(codes, w))[:-1]
    is_thin = min(below[0], fit.n - below[-1]) < _FEWEST_CASES_PER_COLUMN * x.shape[1]
    if is_thin or len(below) * x.shape[1] > _MOST_PARAMETERS:
        return None
    slopes, means, pulls = [], [], []
    for k in range(len(below)):
        problem = Problem(x, (codes > k) * 1.0, w, family, frame.offset, False, 1e-10, 100, None)
        result = irls(problem)
        if not result.converged or separation_in(problem, result) is not None:
            return None
        factor, mean = result.solution.inverse_factor, result.mean
        slopes.append(result.solution.coefficients[1:])
        means.append(mean)
        # How far one case's residual moves each slope.
        rate = family.link.derivative(result.predictor) / family.variance(mean)
        pulls.append((x * rate[:, None]) @ factor @ factor.T[:, 1:])
    # For splits j ≤ k, the events y > j and y > k have the covariance πₖ (1 - πⱼ).
    blocks = [
        [(a.T * w * means[max(j, k)] * (1 - means[min(j, k)])) @ b for k, b in enumerate(pulls)]
        for j, a in enumerate(pulls)
    ]
    return np.array(slopes), np.block(blocks)


def _chart(fit: PolrFit, slopes: Floats, covariance: Floats) -> list[Chart]:
    """The column whose slope differs most clearly between two splits, at each split."""
    basis, k = fit.solution.basis, len(slopes)
    back = np.kron(np.eye(k), basis.inverse_factor[1:, 1:])
    values, covariance = (back @ slopes.ravel()).reshape(k, -1), back @ covariance @ back.T
    errors = np.sqrt(np.diag(covariance)).reshape(k, -1)
    j = int((np.ptp(values, axis=0) / errors.mean(axis=0)).argmax())
    name, centre, margin = fit.design.columns[basis.kept[j + 1]], values[:, j], 1.96 * errors[:, j]
    layers = [
        Guide(y=float(fit.coef()[name])),
        Intervals(np.arange(k), centre, centre - margin, centre + margin),
    ]
    splits = Axis.of_levels("Split", list(fit.zeta.index))
    return [Chart("", splits, Axis(name), layers, alt=f"The slope of {name} at each split.")]
