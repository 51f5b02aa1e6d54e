"""The observed responses beside those that the fitted model would give."""

from contextlib import suppress

import numpy as np

from islr_py.arrays import Floats
from islr_py.assess.simulation import drawn_means, require_distribution
from islr_py.core.fit import Fit
from islr_py.errors import IslrError
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.numerics.families import Binomial, are_whole
from islr_py.numerics.random import RandomStream
from islr_py.results.charts import Axis, Bars, Chart, Intervals, Layer, Line

# Not a seed that users choose: data simulated from it would match the first simulation exactly.
_SEED = 19_840_411
_MOST_SIMULATIONS, _FEWEST_SIMULATIONS, _DRAWS = 19, 3, 60_000
_MOST_ROWS = 20_000
_MOST_COUNTS = 30
_GRID = 120


def response_chart(fit: Fit) -> Chart:
    """Bars for classes and small counts, and smoothed densities for any other response."""
    frame = fit.frame
    rows = np.flatnonzero(frame.weights_or_ones)
    if len(rows) > _MOST_ROWS:
        rows = np.sort(np.random.default_rng(_SEED).choice(rows, _MOST_ROWS, replace=False))
    observed = np.asarray(fit.observed(frame), dtype=float)
    weights = fit.response.case_weights(frame)
    # A weight repeats a class or a whole count. Any other says how precise its response is.
    is_count = has_family(fit) and fit.family.is_discrete and not isinstance(fit.family, Binomial)
    repeats = fit.classes is not None or (is_count and are_whole(observed))
    precisions = np.zeros(len(frame))
    precisions[rows] = 1.0 if repeats else weights[rows]
    samples = np.vstack([observed[rows], _simulated(fit, precisions)[:, rows]])
    cases = weights[rows] if repeats else np.ones(len(rows))
    name = fit.response.label if fit.classes else fit.response.outcome
    if fit.classes or (are_whole(samples) and np.ptp(samples) < _MOST_COUNTS):
        labels, layers = fit.response.class_labels, _shares(samples, cases)
        x = Axis.of_levels(name, labels) if labels else Axis(name, integers=True)
        y = Axis("Share of rows")
    else:
        x, y, layers = Axis(name), Axis("Share of rows", ticks={}), _densities(samples, cases)
    if len(samples) == 1:
        return Chart("Observed response", x, y, layers, alt=f"The distribution of {name}.")
    alt = f"The distribution of {name}, as observed and as simulated from the model."
    return Chart("Simulated vs observed", x, y, layers, alt=alt)


def _simulated(fit: Fit, precisions: Floats) -> Floats:
    """A row for each simulation; none if the model gives its response no distribution."""
    nsim = np.clip(_DRAWS // np.count_nonzero(precisions), _FEWEST_SIMULATIONS, _MOST_SIMULATIONS)
    if has_least_squares(fit):
        with suppress(IslrError):
            require_distribution(fit, "simulate")
            return drawn_means(fit, precisions, int(nsim), RandomStream(_SEED))
    return np.empty((0, len(precisions)))


def _histograms(samples: Floats, cases: Floats, edges: Floats) -> Floats:
    return np.array([np.histogram(y, edges, weights=cases / cases.sum())[0] for y in samples])


def _shares(samples: Floats, cases: Floats) -> list[Layer]:
    edges = np.arange(round(samples.min()), round(samples.max()) + 2) - 0.5
    shares, at = _histograms(samples, cases, edges), edges[1:] - 0.5
    layers: list[Layer] = [Bars(at, shares[0], colour=4, label="Observed")]
    if len(simulated := shares[1:]):
        ranges = simulated.mean(axis=0), simulated.min(axis=0), simulated.max(axis=0)
        layers.append(Intervals(at, *ranges, colour="ink", label="Simulated"))
    return layers


def _densities(samples: Floats, cases: Floats) -> list[Layer]:
    """Gaussian kernels of one width, Silverman's for the observed values, on a common grid."""
    y = samples[0]
    quartiles = np.ptp(np.quantile(y, [0.25, 0.75])) / 1.34
    width = 0.9 * (min(y.std(), quartiles) or y.std() or 1.0) * len(y) ** -0.2
    low, high = np.quantile(samples, [0.001, 0.999])
    edges = np.linspace(min(low, y.min()), max(high, y.max()), _GRID + 1)
    edges = edges if edges[0] < edges[-1] else np.linspace(y[0] - 1, y[0] + 1, _GRID + 1)
    step, at = edges[1] - edges[0], (edges[1:] + edges[:-1]) / 2
    kernels = np.exp(-0.5 * ((at - at[:, None]) / max(width, step)) ** 2)
    # Each is scaled by its part within the range, so that a pile at a limit is not worn down.
    observed, *simulated = _histograms(samples, cases, edges) @ (kernels / kernels.sum(axis=0))
    # One line with gaps is much quicker to draw than a line for each simulation.
    x = np.tile(np.append(at, np.nan), len(simulated))
    gapped = np.ravel([np.append(curve, np.nan) for curve in simulated])
    thin = [Line(x, gapped, thin=True, colour=4, label="Simulated")] if simulated else []
    return [*thin, Line(at, observed, colour="ink", label="Observed")]
