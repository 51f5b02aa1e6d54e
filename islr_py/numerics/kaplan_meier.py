"""One survival curve: the Kaplan-Meier estimate, its limits, quantiles and restricted mean."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from islr_py.arrays import Floats, Ints, Mask
from islr_py.numerics.distributions import t_multiplier

CONF_TYPES = ("log", "log-log", "plain", "logit", "none")
# A product of fractions that should be exactly a half is so only to rounding error.
_ROUNDING = float(np.finfo(np.float64).eps) ** 0.5


@dataclass(frozen=True, eq=False)
class Curve:
    """A step function from ``n`` rows, with a value at each time of an event or of censoring.

    As in R, ``std_err`` is the standard error of log S, but of S itself if it ``is_robust``.
    If rows have a start, ``entries`` has those times and the weight that starts at each.
    """

    n: int
    time: Floats
    n_risk: Floats
    n_event: Floats
    n_censor: Floats
    surv: Floats
    std_err: Floats
    cumhaz: Floats
    std_chaz: Floats
    is_robust: bool = False
    entries: tuple[Floats, Floats] | None = None

    @property
    def surv_error(self) -> Floats:
        """The standard error of S."""
        with np.errstate(invalid="ignore"):
            return self.std_err if self.is_robust else self.surv * self.std_err

    def limits(self, conf_type: str, level: float) -> tuple[Floats, Floats]:
        """g⁻¹(g(S) ± z SE(g(S))), within 0 to 1, where g is the scale that ``conf_type`` names."""
        s, margin = self.surv, np.outer([-1, 1], t_multiplier(level, np.inf) * self.surv_error)
        if conf_type == "none":
            return s * np.nan, s * np.nan
        with np.errstate(all="ignore"):
            if conf_type == "log":
                ends = s * np.exp(margin / s)
            elif conf_type == "log-log":
                ends = s ** np.exp(margin / (s * np.log(s)))
            elif conf_type == "logit":
                ends = expit(logit(s) + margin / (s * (1 - s)))
            else:
                ends = s + margin
        lower, upper = np.where(margin == 0, s, np.clip(ends, 0, 1))
        return lower, upper

    def at(self, times: Floats) -> "Curve":
        """The curve read at these times. If they rise, events are counted since the one before.

        As in R, other counts are those at the curve's last time, and those at risk at its next.
        """
        passed = np.searchsorted(self.time, times, side="right")
        reached = np.searchsorted(self.time, times)
        since = (
            np.append(0, passed[:-1]) if (np.diff(times) > 0).all() else np.maximum(passed - 1, 0)
        )
        changes = {"time": times, "n_risk": np.append(self.n_risk, 0)[reached]}
        for name in ("n_event", "n_censor"):
            so_far = np.append(0, np.cumsum(getattr(self, name)))
            changes[name] = so_far[passed] - so_far[since]
        for name in ("surv", "std_err", "cumhaz", "std_chaz"):
            changes[name] = np.append(name == "surv", getattr(self, name))[passed]
        return replace(self, **changes)  # type: ignore[arg-type]

    def at_risk(self, times: Floats) -> Floats:
        """The weight that has started and not yet stopped. At 0, the weight that starts then."""
        waiting = 0.0 if self.entries is None else _from(*self.entries, np.nextafter(0, 1) + times)
        left = _from(self.time, self.n_event + self.n_censor, times) - waiting
        return np.asarray(np.maximum(left, 0))

    def crossing(self, heights: Floats, level: float, *, ends_flat_part: bool = False) -> float:
        """When the curve, or one of its limits, first falls to ``level``; NaN if it never does.

        If it stays at exactly that level, the middle of the flat part. R's ``quantile`` takes the
        last time as the end of a flat part that has no other; its ``print`` takes the first.
        """
        reached, below = (self.time[heights < level + gap] for gap in (_ROUNDING, -_ROUNDING))
        if not len(reached):
            return np.nan
        end = below[0] if len(below) else self.time[-1] if ends_flat_part else reached[0]
        return float(reached[0] + end) / 2

    def restricted_mean(self, limit: float) -> tuple[float, float]:
        """A(0), with A(t) the area under S from t to the limit; and √Σ A(t)² d / (r (r − d))."""
        kept = self.time <= limit
        areas = np.append(1, self.surv[kept]) * np.diff(self.time[kept], prepend=0, append=limit)
        beyond = np.cumsum(areas[::-1])[::-1]
        d, r = self.n_event[kept], self.n_risk[kept]
        return float(beyond[0]), float(np.sqrt(beyond[1:] ** 2 @ _share(d, r * (r - d))))


def kaplan_meier(
    start: Floats | None, stop: Floats, event: Mask, weights: Floats, clusters: Ints | None = None
) -> Curve:
    """S = Π (1 − d / r) and H = Σ d / r, for d events among r at risk at each time.

    The variance of log S is Greenwood's, Σ d / (r (r − d)), and that of H is Σ d / r². With
    ``clusters``, the variances are robust: they add up the squares of each one's influence.
    """
    time, at = np.unique(stop, return_inverse=True)
    d, censored = (_sums(at, weights * flags) for flags in (event, ~event))
    entries, survivors = None, censored + _after(d + censored)
    if start is not None:
        starts, start_at = np.unique(start, return_inverse=True)
        entries = starts, _sums(start_at, weights)
        # Sums of fractions leave a trace where nobody is left, so whole rows decide that.
        counted = np.sign(weights)
        rows = _sums(at, counted * ~event) + _after(_sums(at, counted))
        is_left = rows > _from(starts, _sums(start_at, counted), time)
        survivors = (survivors - _from(*entries, time)) * is_left
    r = survivors + d
    hazard = _share(d, r)
    surv = np.cumprod(np.where(d > 0, _share(survivors, r), 1), dtype=np.float64)
    if clusters is not None:
        joins = np.zeros_like(at) if start is None else np.searchsorted(time, start, side="right")
        spans = joins, at, event, weights, clusters
        std_err = surv * _influence(_share(r > 0, survivors), hazard, *spans)
        std_chaz = _influence(_share(r > 0, r), hazard, *spans)
    else:
        std_err = np.sqrt(np.cumsum(np.where(hazard == 1, np.inf, _share(hazard, survivors))))
        std_chaz = np.sqrt(np.cumsum(_share(hazard, r)))
    estimates = surv, std_err, np.cumsum(hazard), std_chaz
    return Curve(len(stop), time, r, d, censored, *estimates, clusters is not None, entries)


def _influence(
    jump: Floats, hazard: Floats, joins: Ints, leaves: Ints, event: Mask, w: Floats, clusters: Ints
) -> Floats:
    """√Σ U², where a cluster's U is Σ w jump × (a row's event − its hazard), while it is at risk.

    U = a − b × drift, where a and b change only when one of the cluster's rows joins or leaves.
    """
    drift, times, owners = np.cumsum(jump * hazard), np.append(joins, leaves), np.tile(clusters, 2)
    order = np.argsort(owners * len(jump) + times, kind="stable")
    first = np.searchsorted(owners[order], owners[order])
    changes = [
        np.append(w * np.append(0, drift)[joins], w * (event * jump[leaves] - drift[leaves])),
        np.append(w, -w),
    ]
    totals = np.pad(np.cumsum(np.take(changes, order, axis=1), axis=1), [(0, 0), (1, 0)])
    (a0, b0), (a, b) = totals[:, :-1] - totals[:, first], totals[:, 1:] - totals[:, first]
    aa, ab, bb = (
        np.cumsum(_sums(times[order], change))
        for change in (a * a - a0 * a0, a * b - a0 * b0, b * b - b0 * b0)
    )
    return np.asarray(np.sqrt(np.maximum(aa - 2 * ab * drift + bb * drift**2, 0)))


def _sums(at: Ints, values: Floats) -> Floats:
    return np.bincount(at, values).astype(np.float64)


def _after(values: Floats) -> Floats:
    """For each value, the sum of those that follow it."""
    return np.append(np.cumsum(values[:0:-1])[::-1], 0)


def _from(sorted_times: Floats, weights: Floats, times: Floats) -> Floats:
    """The weight at or after each of ``times``."""
    return _after(np.append(0, weights))[np.searchsorted(sorted_times, times)]


def _share(part: Floats | Mask, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros(len(whole)), where=whole > 0)
