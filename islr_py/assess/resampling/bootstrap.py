"""The bootstrap, for any statistic or fit."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import (
    checked_jobs,
    known_keywords,
    one_of,
    proportion,
    whole_number,
)
from islr_py.arrays import Floats
from islr_py.assess.provenance import Assessment, boot_package_call, derived_call
from islr_py.assess.resampling import intervals
from islr_py.assess.resampling.bootstrap_clusters import with_sampling
from islr_py.assess.resampling.bootstrap_statistics import Replicate, Statistic, statistic_of
from islr_py.assess.resampling.resamples import recounts, resamples
from islr_py.assess.resampling.runner import Failure, failure_notes, replicate_seeds
from islr_py.assess.resampling.sampling import GroupChoice, Sampling
from islr_py.core.fit import Fit
from islr_py.core.result import VerbAsMethod
from islr_py.errors import DataError, count, listing, warn
from islr_py.formula.inputs import PerRow
from islr_py.formula.syntax import quote_name
from islr_py.inference.estimates import interval_table
from islr_py.numerics.random import RandomStream, recorded_seed, stream, using
from islr_py.results.code import (
    Code,
    PythonCall,
    PythonScript,
    RCall,
    RScript,
    Statement,
    without_none,
)
from islr_py.results.printing import matrix_text
from islr_py.results.summary import with_notes
from islr_py.results.tables import Table

Index = int | str | Sequence[int | str] | None

_MOST_REPLICATES = 10**7
_FEW_CLUSTERS, _SMALL_STRATUM = 10, 5
_INTERVALS = {
    "norm": "Normal",
    "normal": "Normal",
    "basic": "Basic",
    "perc": "Percentile",
    "percentile": "Percentile",
    "bca": "BCa",
}


@known_keywords
def boot(
    data: Any,
    statistic: Callable[..., Any] | None = None,
    R: int = 1000,
    *,
    cluster: GroupChoice = None,
    strata: PerRow = None,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> "Bootstrap":
    """Bootstrap a statistic, on R samples of the rows drawn with replacement as R draws them.

    Parameters
    ----------
    data : table, Series, array, or a fitted model
    statistic : function
        ``statistic(data, index)``, where ``index`` holds 0-based positions, as for ``.iloc``. For
        a fit, ``statistic(refit)``; by default its coefficients. It returns one or more numbers,
        or a result whose ``tidy`` has estimates, such as that of ``avg_comparisons``.
    R : int
        The number of replicates.
    cluster : column name, formula such as "~ g", array or False, optional
        Draw whole groups. To a model, a group that is drawn twice is two groups. By default they
        are the outermost of a fit's random, ``Error()`` or ``cluster()`` terms. False draws rows.
    strata : column name, formula or array, optional
        Draw within each stratum, so that its size stays as it is.
    seed, n_jobs : optional
        As in ``cv``.

    Notes
    -----
    The result has ``t0``, ``t``, ``se`` and ``bias``. A fit keeps the basis that ``poly`` or ``ns``
    learnt from all the data, so that a coefficient means the same in each replicate. A model that a
    search chose is held fixed, with a note. Failed replicates are counted in a note too.

    With ``cluster``, ``index`` repeats the rows of a group that is drawn twice, so a ``groupby`` in
    your own statistic would merge the two.

    Examples
    --------
    >>> from islr_py import lm, load_data, set_seed
    >>> set_seed(1)
    >>> boot(lm("mpg ~ horsepower", load_data("Auto")), R=1000).se.round(6)
    (Intercept)    0.843931
    horsepower     0.007367
    dtype: float64
    """
    replicates = whole_number("R", R, 2, _MOST_REPLICATES)
    n_jobs, source = checked_jobs(n_jobs), stream(seed)
    start = deepcopy(source)
    own_seed, *seeds = replicate_seeds(source, replicates + 1)
    with using(RandomStream(own_seed)):
        computed, sampling = with_sampling(statistic_of(data, statistic), data, cluster, strata)
    if computed.frequencies is None:
        draws = resamples(computed.n, replicates, source, computed.strata)
    else:
        draws = recounts(computed.frequencies, replicates, source, computed.strata)
    with draws as rows_of:
        outcomes = computed.replicate(rows_of, seeds, "Bootstrapping", n_jobs)
    nothing = np.full(len(computed.original), np.nan)
    t = np.array([nothing if isinstance(o, Failure) else o.values for o in outcomes])
    fit = data if isinstance(data, Fit) else None
    name = getattr(statistic, "__name__", "")
    function = statistic and Code(name if name.isidentifier() else "statistic")
    given = without_none(statistic=function, R=replicates, cluster=cluster, strata=strata)
    seed = recorded_seed(seed)
    of_data = Statement(PythonCall("boot", [Code("data")], {**given, "seed": seed}), "result", seed)
    return Bootstrap(
        notes=(
            *_notes(computed.original, t, outcomes, fit),
            *_sampling_notes(sampling, computed.n),
        ),
        seed=seed,
        n_failed=sum(isinstance(outcome, Failure) for outcome in outcomes),
        _statistic=computed,
        _sampling=sampling,
        _t=t,
        _start=start,
        _subject=fit.subject if fit else str(function),
        _call=str(RCall("boot", [], {"data": Code("fit" if fit else "data"), **given})),
        python_code=derived_call(fit, "boot", given, seed) if fit else PythonScript(of_data),
        r_code=_r_code(fit, replicates, sampling, seed) if fit and not function else RScript(),
    )


def _r_code(fit: Fit, replicates: int, sampling: Sampling, seed: int) -> RScript:
    """As here, ``subset =`` leaves the bases as the whole data made them. R draws no cases."""
    parts = [part for part in (sampling.groups, sampling.strata) if part]
    is_by_case = fit.frequencies is not None and not sampling.groups
    if is_by_case or any(part.name not in fit.inputs.data for part in parts):
        return RScript()
    columns = [f"factor(data${quote_name(part.name)})" for part in parts]
    units, rows, keywords = "data", ".rows", dict[str, Any](R=replicates)
    if sampling.groups:
        units, rows = f"split(seq_len(nrow(data)), {columns[0]})", "unlist(.groups[.rows])"
    if sampling.strata:
        of_groups = f"{columns[-1]}[match(levels({columns[0]}), {columns[0]})]"
        keywords["strata"] = Code(of_groups if sampling.groups else columns[0])
    refit = fit.r_call.with_arguments(subset=Code(rows))
    statistic = Code(f"function({'.groups' if sampling.groups else 'data'}, .rows) coef({refit})")
    return boot_package_call(fit, RCall("boot", [Code(units), statistic], keywords), seed)


def _sampling_notes(sampling: Sampling, n: int) -> list[str]:
    notes = sampling.crossing_notes("whose own variation the errors leave out", "cluster")
    if sampling.groups and len(sampling.groups) < _FEW_CLUSTERS:
        notes.append(
            f"With only {len(sampling.groups)} groups to draw from, the standard errors tend to be "
            "too small, and the intervals too narrow."
        )
    if sampling.strata and n < _SMALL_STRATUM * len(sampling.strata):
        notes.append(
            f"The strata have only {n / len(sampling.strata):.2g} members on average, so the "
            "standard errors tend to be too small. To draw each as a whole, use cluster=."
        )
    return notes


def _notes(
    original: pd.Series, t: Floats, outcomes: Sequence[Replicate | Failure], fit: Fit | None
) -> list[str]:
    notes = failure_notes(outcomes, "replicate")
    succeeded = np.array([isinstance(outcome, Replicate) for outcome in outcomes])
    gaps = ~np.isfinite(t[succeeded]) & np.isfinite(original.to_numpy())
    if gaps.any():
        cause = " The rows drawn can lack a rare level." if fit else ""
        notes.append(
            f"In {count(int(gaps.any(axis=1).sum()), 'replicate')} there is no finite value for "
            f"one or more of {listing(original.index[gaps.any(axis=0)])}; the results for each "
            f"use the replicates that have one.{cause}"
        )
    hazards = [o.hazard for o in outcomes if isinstance(o, Replicate) and o.hazard]
    if hazards:
        notes.append(
            f"The fit to {count(len(hazards), 'replicate')} raised a note, and the results include "
            f"{'it' if len(hazards) == 1 else 'them'}. The first: {hazards[0]}"
        )
    if fit and fit.procedure:
        notes.append(
            "Every replicate refits the model that the search chose, so the spread leaves out the "
            "uncertainty of that choice."
        )
    return notes


class Bootstrap(Assessment):
    """The result of ``boot``."""

    n_failed: int
    _statistic: Statistic
    _sampling: Sampling
    _t: Floats
    _start: RandomStream
    _call: str

    title = "Bootstrap"
    explain = VerbAsMethod()

    @property
    def n_cases(self) -> int:
        """The number of rows or groups resampled, or of the cases that weights count."""
        return self._statistic.n

    @property
    def unit(self) -> str:
        """What is drawn: "row", "case" or "group"."""
        is_of_rows = self._statistic.frequencies is None
        return "group" if self._sampling.groups else "row" if is_of_rows else "case"

    @property
    def R(self) -> int:
        """The number of replicates."""
        return len(self._t)

    @property
    def t0(self) -> pd.Series:
        """The statistic on the data itself."""
        return self._statistic.original.copy()

    @property
    def t(self) -> pd.DataFrame:
        """A row for each replicate; NaN for one that failed."""
        return pd.DataFrame(self._t, columns=self.t0.index, copy=True)

    @property
    def se(self) -> pd.Series:
        """The standard deviation of the replicates, with divisor R - 1."""
        return self._finite.std()

    @property
    def bias(self) -> pd.Series:
        """The mean of the replicates, minus ``t0``."""
        return self._finite.mean() - self.t0

    def __str__(self) -> str:
        figures = {"original": self.t0, " bias  ": self.bias, " std. error": self.se}
        table = pd.DataFrame(figures).set_axis([f"t{k + 1}*" for k in range(len(self.t0))])
        kind = (
            "STRATIFIED BOOTSTRAP" if self._sampling.strata else "ORDINARY NONPARAMETRIC BOOTSTRAP"
        )
        kind = f"CLUSTER BOOTSTRAP{self._sampling.manner}" if self._sampling.groups else kind
        return with_notes(
            f"\n{kind}\n\n\nCall:\n{self._call}\n\n\nBootstrap Statistics :\n{matrix_text(table)}",
            self.notes,
        )

    def summary(self) -> Table:
        """A row for each statistic, with the columns of ``car``'s summary of a bootstrap."""
        columns = {
            "R": self._finite.count(),
            "original": self.t0,
            "bootBias": self.bias,
            "bootSE": self.se,
            "bootMed": self._finite.median(),
        }
        return Table.of(pd.DataFrame(columns), digits=5)

    def tidy(self) -> pd.DataFrame:
        """A row for each statistic, with broom's columns."""
        columns = {"statistic": self.t0, "bias": self.bias, "std.error": self.se}
        return Table.of(pd.DataFrame(columns).rename_axis("term").reset_index())

    def boot_ci(
        self, conf: float = 0.95, type: str | Sequence[str] = "all", *, index: Index = None
    ) -> pd.DataFrame:
        """Confidence intervals, equal to those of R's ``boot.ci``.

        ``type`` is "norm", "basic", "perc", "bca", a list of those, or "all". ``index`` picks
        statistics by name or 0-based position. There is a row for each statistic, or with several
        types for each statistic and type.
        """
        if isinstance(conf, str):
            raise DataError(f'The type is given by name: boot_ci(result, type="{conf}").')
        level, columns = proportion("conf", conf), chosen_columns(self, index)
        asked = list(type) if isinstance(type, list | tuple) else [type]
        names = [one_of("type", str(name).lower(), [*_INTERVALS, "all"]) for name in asked]
        wanted = (kind for name, kind in _INTERVALS.items() if name in names or "all" in names)
        kinds = list(dict.fromkeys(wanted))
        doubts: list[str] = []
        limits = [self._limits(j, kind, level, doubts) for j in columns for kind in kinds]
        for doubt in dict.fromkeys(doubts):
            warn(doubt)
        labels = self.t0.index[columns]
        rows = labels if len(kinds) == 1 else pd.MultiIndex.from_product([labels, kinds])
        heading = f"Bootstrap confidence intervals, from {self.R - self.n_failed:,} replicates"
        table = interval_table(np.reshape(limits, (-1, 2)), rows, level)
        return Table.of(table, heading + (f" ({kinds[0]})" if len(kinds) == 1 else ""))

    def confint(self, parm: Index = None, level: float = 0.95, type: str = "bca") -> pd.DataFrame:
        """``boot_ci`` under the names that ``car`` gives its arguments."""
        return self.boot_ci(proportion("level", level), type, index=parm)

    @property
    def _finite(self) -> pd.DataFrame:
        return self.t.where(np.isfinite(self._t))

    @cached_property
    def _accelerations(self) -> Floats:
        return intervals.accelerations(self._statistic, self._t, self._start)

    def _limits(self, column: int, kind: str, level: float, doubts: list[str]) -> Floats:
        t0, t = float(self.t0.iloc[column]), self._t[:, column]
        t = t[np.isfinite(t)]
        if len(t) < 2 or not np.isfinite(t0):
            return np.full(2, np.nan)
        if (t == t0).all():
            return np.full(2, t0)
        if kind == "Normal":
            return intervals.normal_limits(t0, t, level)
        shares = intervals.tail_shares(level)
        if kind == "BCa":
            shares = intervals.bca_shares(t0, t, level, self._accelerations[column])
        if np.isnan(shares).any():
            doubts.append(
                f"{self.t0.index[column]} has no BCa interval: its replicates lie on one side of "
                f"the original value, or no single {self.unit} moves it."
            )
        elif intervals.reaches_extremes(t, shares):
            doubts.append("A limit is the most extreme replicate, so it is unreliable. Raise R=.")
        limits = intervals.order_statistics(t, shares)
        return 2 * t0 - limits[::-1] if kind == "Basic" else limits

    def __copy__(self) -> "Bootstrap":
        """It never changes, and a copy made as a pickle is would lose columns."""
        return self

    def __deepcopy__(self, memo: object) -> "Bootstrap":
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A user's function may be a lambda, which plain pickle refuses."""
        from cloudpickle import dumps

        return {**vars(self), "_statistic": dumps(self._statistic)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from pickle import loads

        vars(self).update(state, _statistic=loads(state["_statistic"]))


def chosen_columns(result: Bootstrap, index: Index) -> list[int]:
    """The positions of the statistics that ``index=`` names; by default, all."""
    names = list(result.t0.index)
    if index is None:
        return list(range(len(names)))
    return [
        names.index(one_of("index", item, names))
        if isinstance(item, str)
        else whole_number("index", item, 0, len(names) - 1)
        for item in (index if isinstance(index, list | tuple | range) else [index])
    ]
