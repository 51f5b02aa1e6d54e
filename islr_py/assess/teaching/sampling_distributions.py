"""How a fit's estimates and intervals would vary from one sample to the next."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import known_keywords, one_of, proportion, whole_number
from islr_py.arrays import Floats, Mask
from islr_py.assess.provenance import described, require_fit
from islr_py.assess.simulation import MOST_SIMULATIONS, require_distribution
from islr_py.assess.teaching.error_patterns import ErrorPattern
from islr_py.assess.teaching.repeated_samples import Experiment, sample_rows
from islr_py.core.fit import Fit
from islr_py.core.result import ChartMakers, Result
from islr_py.errors import DataError, as_notes
from islr_py.formula.design import INTERCEPT
from islr_py.formula.inputs import PerRow
from islr_py.inference.capabilities import has_family, has_least_squares
from islr_py.inference.covariance import type_named
from islr_py.inference.linear_model import LinearModel
from islr_py.numerics.distributions import t_multiplier
from islr_py.numerics.memory import check_size
from islr_py.numerics.random import recorded_seed, stream
from islr_py.results.charts import Axis, Chart, Colour, Guide, Histogram, Intervals, Layer, Line
from islr_py.results.document import Block, Description, Headline, Panels, Prose, Section, Tabular
from islr_py.results.readable import percent, readable
from islr_py.results.summary import with_notes, wrapped
from islr_py.results.tables import Table
from islr_py.results.wording import say

_VERB = "sampling_distribution"
_MOST_PLOTTED = 3
_MOST_INTERVALS = 40
_DIGITS = 4
_SUITED_VCOV = {"unequal": "HC3", "correlated": "NW", "grouped": "cluster"}


@known_keywords
def sampling_distribution(
    fit: Fit,
    what: str | Sequence[str] | None = None,
    nsim: int = 1000,
    level: float = 0.95,
    seed: int | None = None,
    *,
    n: int | None = None,
    errors: str = "normal",
    by: PerRow = None,
    rho: float | None = None,
    vcov: str | None = None,
) -> "SamplingDistribution":
    """Show how estimates vary, by refitting to many new responses drawn from the fit.

    This shows what a standard error and a confidence level mean, and what a broken assumption does
    to them. It does not check the model: for that, use ``boot`` or ``check``.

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
    n : int, optional
        The rows in a sample. They are the fit's own, evenly thinned or repeated.
    errors : {"normal", "skewed", "heavy-tailed", "unequal", "correlated", "grouped"}
        For ``lm``, the assumption to break. The errors keep their average variance.
    by : str, array or Series, optional
        What unequal errors' SD is proportional to, the order of correlated errors, or the groups.
        By default these follow the first slope in ``what``.
    rho : float, optional
        The correlation between neighbours, or within a group. The default is 0.5.
    vcov : str, optional
        Other standard errors for the intervals: a type such as "HC3" or "NW", clusters such as
        ``"~ firm"``, or "cluster" for the groups of grouped errors.

    Notes
    -----
    The result has each sample's ``estimates`` and ``standard_errors``, and the intervals'
    ``coverage``. A row of weight w is drawn as the mean of w responses, and a ``glm_nb`` keeps its
    θ. Samples with separation are left out, with a note.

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
    keywords: dict[str, Any] = {
        "what": what if what is None or isinstance(what, str) else list(what),
        "n": n,
    }
    keywords |= {"errors": None if errors == "normal" else errors, "by": by, "rho": rho}
    column = fit.design.columns.index(_slopes(names)[0])
    experiment = _experiment(fit, column, n, errors, by, rho, vcov)
    with as_notes() as doubts:
        results = experiment.run(nsim, stream(seed))
    is_fitted, at = ~np.isnan(results[0, :, 0]), [kept.index(name) for name in names]
    if is_fitted.sum() < 2:
        raise DataError("Almost no sample had finite estimates. Use fewer terms or more rows.")
    estimates, usual, chosen = results[:, is_fitted][:, :, at]
    return SamplingDistribution(
        notes=(*_notes(fit, int((~is_fitted).sum()), nsim), *dict.fromkeys(doubts)),
        nsim=nsim,
        level=level,
        seed=recorded_seed(seed),
        vcov=experiment.vcov,
        _fit=fit,
        _keywords=deepcopy(keywords),
        _pattern=experiment.pattern,
        _names=names,
        _df=experiment.test_df,
        _formula_errors=experiment.formula_errors[at],
        _estimates=estimates,
        _usual_errors=usual,
        _errors=chosen,
    )


def _experiment(
    fit: LinearModel,
    column: int,
    n: int | None,
    errors: str,
    by: PerRow,
    rho: float | None,
    vcov: str | None,
) -> Experiment:
    if not isinstance(vcov, str | None):
        raise DataError('vcov= is worked out in each sample, so it must be a name, such as "HC3".')
    clusters = (vcov or "").strip().removeprefix("~").strip()
    if errors == "grouped" and by is None and clusters in fit.inputs.data:
        by = clusters
    pattern = ErrorPattern.of(fit, sample_rows(fit, n, column), column, errors, by, rho)
    if has_family(fit) and pattern.kind != "normal":
        raise DataError("errors= is for lm. In a glm, the family says how the responses vary.")
    return Experiment(fit, pattern, vcov if vcov and type_named(vcov) != "const" else None)


def _slopes(names: Sequence[str]) -> list[str]:
    return [name for name in names if name != INTERCEPT] or [INTERCEPT]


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
    vcov: str | None
    _fit: LinearModel
    _keywords: Mapping[str, Any]
    _pattern: ErrorPattern
    _names: tuple[str, ...]
    _df: float
    _formula_errors: Floats
    _estimates: Floats
    _usual_errors: Floats
    _errors: Floats

    title = "Sampling distribution"

    @property
    def estimates(self) -> pd.DataFrame:
        """A row for each sample, and a column for each coefficient."""
        return pd.DataFrame(self._estimates, columns=list(self._names), copy=True)

    @property
    def standard_errors(self) -> pd.DataFrame:
        """The standard error that each sample reports for each estimate, under any ``vcov``."""
        return pd.DataFrame(self._errors, columns=list(self._names), copy=True)

    @property
    def coverage(self) -> pd.Series:
        """The share of the samples whose interval, from those errors, holds the true value."""
        return pd.Series(self._coverage(self._errors), list(self._names), name="coverage")

    @property
    def table(self) -> pd.DataFrame:
        """The truth, the estimates' mean and SD, the SE by the usual formula, and the coverage."""
        columns = {
            "Truth": self._truth,
            "Mean": self._estimates.mean(axis=0),
            "SD": self._estimates.std(axis=0, ddof=1),
            "Formula SE": self._formula_errors,
        }
        if self.vcov:
            del columns["Mean"]  # To fit a terminal.
            columns["Formula coverage"] = self._coverage(self._usual_errors)
            columns["Robust SE"] = np.sqrt(np.mean(self._errors**2, axis=0))
        columns["Coverage"] = self._coverage(self._errors)
        return Table.of(pd.DataFrame(columns, list(self._names)), digits=_DIGITS)

    def __str__(self) -> str:
        setting, *found = map(str, self._findings)
        above, *below = (
            wrapped(text, hanging="") for text in (setting, " ".join(found), str(self._caption))
        )
        parts = [wrapped(f"{self.title}: {self._fit.subject}"), above, repr(self.table), *below]
        return with_notes("\n\n".join(parts), self.notes)

    def describe(self) -> Description:
        name, intervals = self._plotted[0], f"of {percent(self.level)} intervals"
        row = self._row(name)
        headlines = [
            Headline("SD of estimates", readable(row["SD"]), name),
            Headline("Formula SE", readable(row["Formula SE"]), "if the assumptions held"),
            *(
                Headline(key, percent(row[key]), intervals)
                for key in row
                if key.endswith("overage")
            ),
        ]
        plots = Prose("The estimates with the normal curve that the SE implies, and the intervals.")
        blocks: list[Block] = [
            Tabular(pd.DataFrame(self.table).rename_axis("Coefficient"), self._caption),
            Panels(self.charts(), plots),
        ]
        keywords = {**self._keywords, "vcov": self.vcov, "nsim": self.nsim, "level": self.level}
        return replace(
            described(self, self._fit, _VERB, keywords, self.seed),
            headlines=headlines,
            findings=self._findings,
            sections=[Section("repeated_samples", "Estimates over repeated samples", blocks)],
        )

    @property
    def _truth(self) -> Floats:
        return self._fit.coef()[list(self._names)].to_numpy()

    def _row(self, name: str) -> dict[str, float]:
        table = self.table
        return dict(zip(table.columns, table.to_numpy()[self._names.index(name)], strict=True))

    def _margins(self, errors: Floats) -> Floats:
        return t_multiplier(self.level, self._df) * errors

    def _covers(self, errors: Floats) -> Mask:
        return np.abs(self._estimates - self._truth) <= self._margins(errors)

    def _coverage(self, errors: Floats) -> Floats:
        return np.where(np.isnan(errors).any(axis=0), np.nan, self._covers(errors).mean(axis=0))

    @property
    def _plotted(self) -> list[str]:
        return _slopes(self._names)[:_MOST_PLOTTED]

    @property
    def _chance(self) -> float:
        """Three standard errors, so that of a whole class hardly one student sees a false alarm."""
        return float(3 * np.sqrt(self.level * (1 - self.level) / len(self._estimates)))

    @property
    def _caption(self) -> Prose:
        return say("simulations.samples.caption", vcov=self.vcov, chance=self._chance)

    @property
    def _findings(self) -> list[Prose]:
        """What was drawn, and what it showed of the first slope. No verdict is assumed."""
        pattern, name = self._pattern, self._plotted[0]
        row, n_groups = (
            self._row(name),
            0 if pattern.groups is None else int(pattern.groups.max()) + 1,
        )
        shape = {"by": pattern.by, "is_given": pattern.is_given, "rho": pattern.rho}
        errors = say(f"simulations.errors.{pattern.kind}", n_groups=n_groups, **shape)
        sizes = {"n_samples": len(self._estimates), "n_rows": len(pattern.rows)}
        findings = [
            say("simulations.samples.setting", errors=errors, **sizes),
            say("simulations.samples.spread", name=name, spread=row["SD"], error=row["Formula SE"]),
        ]
        for vcov, coverage in {
            None: row.get("Formula coverage"),
            self.vcov: row["Coverage"],
        }.items():
            if coverage is None or np.isnan(coverage):
                return [*findings, say("simulations.samples.no_robust_error", vcov=vcov, name=name)]
            gap = coverage - self.level
            verdict = "right" if abs(gap) <= self._chance else "low" if gap < 0 else "high"
            words = {"vcov": vcov, "coverage": coverage, "level": self.level, "verdict": verdict}
            findings.append(say("simulations.samples.coverage", remedy=self._remedy(vcov), **words))
        return findings

    def _remedy(self, vcov: str | None) -> str:
        """What to try if the intervals under ``vcov`` fall short, unless shown or mere chance."""
        kind, suited = self._pattern.kind, _SUITED_VCOV.get(self._pattern.kind)
        is_exact = kind == "normal" and not vcov and not has_family(self._fit)
        if vcov != self.vcov or is_exact:
            return ""
        if suited and not (vcov and self._is_suited(vcov)):
            return f'vcov="{suited}"'
        return "more groups" if kind == "grouped" else "a larger n="

    def _is_suited(self, vcov: str) -> bool:
        """Whether these errors allow for the pattern, given enough rows."""
        pattern = self._pattern
        if pattern.kind == "grouped":
            return vcov.strip(" ~") in ("cluster", pattern.is_given and pattern.by)
        return type_named(vcov) == _SUITED_VCOV[pattern.kind]

    def _chart_makers(self) -> ChartMakers:
        def intervals(name: str) -> list[Chart]:
            return [self._intervals(name, vcov) for vcov in dict.fromkeys([None, self.vcov])]

        return {
            "all": lambda: [c for x in self._plotted for c in (self._histogram(x), *intervals(x))],
            "estimates": lambda: [self._histogram(name) for name in self._plotted],
            "intervals": lambda: [chart for name in self._plotted for chart in intervals(name)],
        }

    def _histogram(self, name: str) -> Chart:
        row, z = self._row(name), np.linspace(-4, 4, 161)
        layers: list[Layer] = [Histogram(self._estimates[:, self._names.index(name)], density=True)]
        curves: dict[str, Colour] = {"Formula SE": "ink", "Robust SE": 1}
        for key in filter(row.__contains__, curves):
            density = np.exp(-(z**2) / 2) / (row[key] * np.sqrt(2 * np.pi))
            layers.append(Line(row["Truth"] + row[key] * z, density, label=key, colour=curves[key]))
        layers.append(Guide(x=row["Truth"], dash="dashed", label="Truth", colour="accent"))
        alt = f"A histogram of the estimates for {name}, under a normal curve about the truth."
        return Chart("Estimates", Axis(name), Axis("Density"), layers, alt=alt)

    def _intervals(self, name: str, vcov: str | None) -> Chart:
        at, errors = self._names.index(name), self._errors if vcov else self._usual_errors
        first = np.s_[:_MOST_INTERVALS, at]
        centres, margins = self._estimates[first], self._margins(errors)[first]
        samples, lower, upper = np.arange(1, len(centres) + 1), centres - margins, centres + margins
        covers = self._covers(errors)[first]
        layers: list[Layer] = [
            Intervals(samples[k], centres[k], lower[k], upper[k], label=label, colour=colour)
            for k, label, colour in ((covers, "Covers", 0), (~covers, "Misses", 1))
            if k.any()
        ]
        layers.append(Guide(y=self._truth[at], dash="dashed", colour="ink"))
        title = f"{covers.sum()} of the first {len(covers)} intervals cover"
        alt = f"{percent(self.level)} intervals for {name}: {title} the truth."
        note = f'With vcov="{vcov}"' if vcov else "With the usual SE" if self.vcov else ""
        return Chart(title, Axis("Sample", integers=True), Axis(name), layers, alt=alt, note=note)
