"""How a fit's estimates and intervals would vary from one sample to the next."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, one_of, proportion, whole_number
from islr_py.arrays import Floats, Mask
from islr_py.assess.provenance import described, require_fit
from islr_py.assess.teaching.simulation import MOST_SIMULATIONS, refitted, require_distribution
from islr_py.core.fit import Fit
from islr_py.core.result import ChartMakers, Result
from islr_py.errors import DataError, count
from islr_py.formula.design import INTERCEPT
from islr_py.formula.limits import check_size
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.random import recorded_seed, stream
from islr_py.results.charts import Axis, Chart, Guide, Histogram, Intervals, Layer, Line
from islr_py.results.document import Block, Description, Headline, Panels, Prose, Section, Tabular
from islr_py.results.readable import percent, readable
from islr_py.results.summary import with_notes, wrapped
from islr_py.results.tables import Table
from islr_py.results.wording import say

_VERB = "sampling_distribution"
_MOST_PLOTTED = 3
_MOST_INTERVALS = 40
_DIGITS = 4


@known_keywords
def sampling_distribution(
    fit: Fit,
    what: str | Sequence[str] | None = None,
    nsim: int = 1000,
    level: float = 0.95,
    seed: int | None = None,
) -> "SamplingDistribution":
    """Take the fit as the truth, draw new responses many times, and fit again to each.

    This shows what a standard error and a confidence level mean. It does not check the model,
    which is true of these samples by construction: for that, use ``boot`` or ``check``.

    Parameters
    ----------
    fit : an lm or glm fit
    what : str or list of str, optional
        Coefficients or terms. By default, all.
    nsim : int
        The number of samples.
    level : float
        The level of each sample's interval, estimate ± t × SE (z where the summary has z).
    seed : int, optional
        By default the draws come from the ``set_seed`` stream.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> fit = lm("mpg ~ horsepower", load_data("Auto"))
    >>> result = sampling_distribution(fit, "horsepower", seed=1)
    >>> bool(0.93 < result.coverage["horsepower"] < 0.97)
    True
    """
    fit = _checked(fit)
    nsim, level = whole_number("nsim", nsim, 2, MOST_SIMULATIONS), proportion("level", level)
    kept = [fit.design.columns[column] for column in fit.solution.kept]
    names = _chosen(fit, what, kept)
    check_size("The table of estimates", nsim, len(kept))
    estimates, errors = refitted(fit, nsim, stream(seed))
    is_fitted, at = ~np.isnan(estimates[:, 0]), [kept.index(name) for name in names]
    if is_fitted.sum() < 2:
        raise DataError("Almost no sample had finite estimates. Use fewer terms or more rows.")
    return SamplingDistribution(
        notes=tuple(_notes(fit, int((~is_fitted).sum()), nsim)),
        nsim=nsim,
        level=level,
        seed=recorded_seed(seed),
        _fit=fit,
        _what=what if what is None or isinstance(what, str) else list(what),
        _names=names,
        _estimates=estimates[is_fitted][:, at],
        _errors=errors[is_fitted][:, at],
    )


def _checked(fit: Fit) -> LinearModel:
    require_fit(fit, _VERB)
    if not has_least_squares(fit) or fit.has_curves:
        raise fit.not_applicable(_VERB, "it needs an lm or glm fit")
    require_distribution(fit, _VERB)
    if has_family(fit) and fit.separation is not None:
        raise fit.not_applicable(_VERB, "under separation there is no estimate to take as true")
    if fit.rank == 0 or fit.dispersion == 0:
        raise fit.not_applicable(_VERB, "nothing in it would vary from sample to sample")
    return fit


def _chosen(fit: LinearModel, what: str | Sequence[str] | None, kept: list[str]) -> tuple[str, ...]:
    if what is None:
        return tuple(kept)
    design = fit.design
    known = {label: [design.columns[j] for j in at] for label, at in design.term_columns.items()}
    known |= {name: [name] for name in design.columns}
    asked: list[Any] = list(what) if isinstance(what, list | tuple | pd.Index) else [what]
    names = [name for item in asked for name in known[one_of("what", item, known)] if name in kept]
    if not names:
        raise DataError(f"what={what!r} names no coefficient that has an estimate.")
    return tuple(dict.fromkeys(names))


def _notes(fit: LinearModel, n_failed: int, nsim: int) -> list[str]:
    notes = []
    if n_failed:
        notes.append(
            f"{n_failed:,} of the {nsim:,} samples had no finite estimates, through separation or "
            "failure to converge. They are left out, so the spread shown is too small."
        )
    if fit.procedure:
        notes.append(
            "The search that chose this model is not repeated, so the spread shown leaves out "
            "the uncertainty of that choice."
        )
    return notes


class SamplingDistribution(Result):
    """The result of ``sampling_distribution``."""

    nsim: int
    level: float
    seed: int | None
    _fit: LinearModel
    _what: str | list[str] | None
    _names: tuple[str, ...]
    _estimates: Floats
    _errors: Floats

    title = "Sampling distribution"

    @property
    def estimates(self) -> pd.DataFrame:
        """A row for each sample, and a column for each coefficient."""
        return pd.DataFrame(self._estimates, columns=list(self._names), copy=True)

    @property
    def standard_errors(self) -> pd.DataFrame:
        """The standard error that each sample reports for each estimate."""
        return pd.DataFrame(self._errors, columns=list(self._names), copy=True)

    @property
    def coverage(self) -> pd.Series:
        """The share of the samples whose interval holds the true value."""
        return pd.Series(self._covers.mean(axis=0), list(self._names), name="coverage")

    @property
    def table(self) -> pd.DataFrame:
        """The truth, the estimates' mean and SD, the fit's own SE, and the coverage."""
        columns = {
            "Truth": self._truth,
            "Mean": self._estimates.mean(axis=0),
            "SD": self._estimates.std(axis=0, ddof=1),
            "Formula SE": self._fit.coefficient_table().loc[list(self._names), "Std. Error"],
            "Coverage": self.coverage,
        }
        return Table.of(pd.DataFrame(columns, list(self._names)), digits=_DIGITS)

    def __str__(self) -> str:
        heading = wrapped(f"{self.title}: {self._fit.subject}")
        parts = [heading, repr(self.table), wrapped(self._caption, hanging="")]
        return with_notes("\n\n".join(parts), self.notes)

    def describe(self) -> Description:
        name = self._plotted[0]
        _, _, spread, error, coverage = self.table.to_numpy()[self._names.index(name)]
        headlines = [
            Headline("SD of estimates", readable(spread), name),
            Headline("Formula SE", readable(error), "from the one real sample"),
            Headline("Coverage", percent(coverage), f"of {percent(self.level)} intervals"),
        ]
        n = len(self._estimates)
        finding = say("simulations.sampling_distribution", n_samples=n, name=name, spread=spread)
        plots = Prose("The estimates with the normal curve that the SE implies, and the intervals.")
        blocks: list[Block] = [
            Tabular(pd.DataFrame(self.table).rename_axis("Coefficient"), Prose(self._caption)),
            Panels(self.charts(), plots),
        ]
        keywords = {"what": self._what, "nsim": self.nsim, "level": self.level}
        return replace(
            described(self, self._fit, _VERB, keywords, self.seed),
            headlines=headlines,
            findings=[finding],
            sections=[Section("repeated_samples", "Estimates over repeated samples", blocks)],
        )

    @property
    def _truth(self) -> Floats:
        return self._fit.coef()[list(self._names)].to_numpy()

    @property
    def _margins(self) -> Floats:
        return t_multiplier(self.level, self._fit.test_df) * self._errors

    @property
    def _covers(self) -> Mask:
        return np.abs(self._estimates - self._truth) <= self._margins

    @property
    def _plotted(self) -> list[str]:
        return [name for name in self._names if name != INTERCEPT][:_MOST_PLOTTED] or [INTERCEPT]

    @property
    def _caption(self) -> str:
        n = len(self._estimates)
        chance = 2 * np.sqrt(self.level * (1 - self.level) / n)
        return (
            f"From {count(n, 'sample')} drawn with the fit as the truth. SD is the spread of their "
            "estimates, which the formula's SE should match. Coverage is the share of their "
            f"{percent(self.level)} intervals that hold the truth; chance alone moves it by up to "
            f"about {readable(chance, 2)}."
        )

    def _chart_makers(self) -> ChartMakers:
        makers = (self._histogram, self._intervals)
        return {
            "all": lambda: [maker(name) for name in self._plotted for maker in makers],
            "estimates": lambda: [self._histogram(name) for name in self._plotted],
            "intervals": lambda: [self._intervals(name) for name in self._plotted],
        }

    def _histogram(self, name: str) -> Chart:
        at = self._names.index(name)
        truth, _, _, error, _ = self.table.to_numpy()[at]
        z = np.linspace(-4, 4, 161)
        density = np.exp(-(z**2) / 2) / (error * np.sqrt(2 * np.pi))
        layers = [
            Histogram(self._estimates[:, at], density=True),
            Line(truth + error * z, density, label="From the SE", colour="ink"),
            Guide(x=truth, dash="dashed", label="Truth", colour="accent"),
        ]
        alt = f"A histogram of the estimates for {name}, under a normal curve about the truth."
        return Chart("Estimates", Axis(name), Axis("Density"), layers, alt=alt)

    def _intervals(self, name: str) -> Chart:
        at = self._names.index(name)
        first = np.s_[:_MOST_INTERVALS, at]
        centres, margins, covers = self._estimates[first], self._margins[first], self._covers[first]
        samples, lower, upper = np.arange(1, len(centres) + 1), centres - margins, centres + margins
        layers: list[Layer] = [
            Intervals(samples[k], centres[k], lower[k], upper[k], label=label, colour=colour)
            for k, label, colour in ((covers, "Covers", 0), (~covers, "Misses", 1))
            if k.any()
        ]
        layers.append(Guide(y=self._truth[at], dash="dashed", colour="ink"))
        title = f"{covers.sum()} of the first {len(covers)} intervals cover"
        alt = f"{percent(self.level)} intervals for {name}: {title} the truth."
        return Chart(title, Axis("Sample", integers=True), Axis(name), layers, alt=alt)
