"""Best subset and stepwise selection: a model or more of each size, and their criteria."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, matched, one_of, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.assess.resampling.folds import chosen_folds
from islr_py.core.summaries import TextSummary
from islr_py.data.frames import Data
from islr_py.errors import DataError, listing
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.interface import Training, numeric_response, refuse_unused
from islr_py.models.regsubsets.search import METHODS, Found, SubsetSearch
from islr_py.models.shared import candidates
from islr_py.models.shared.candidates import CandidatesFit
from islr_py.numerics.random import recorded_seed
from islr_py.results.tables import Table

CRITERIA = {"bic": "BIC", "cp": "Cp", "adjr2": "Adjusted R²", "cv": "Cross-validated MSE"}
_QUICK_COLUMNS = 25
# Exact fits tie at this share of the variance, so that rounding does not choose among them.
_EXACT = 1e-26
_MOST_KEPT = 1_000


class SubsetSummary(TextSummary):
    """The models found. Every figure is indexed by the model's ``id``, from 1.

    Attributes
    ----------
    which : whether each model has each column
    outmat : ``which`` as it is printed: stars, in rows labelled by size and rank
    rss, rsq : Σ w (y - Xb)², and 1 - RSS / TSS
    adjr2 : 1 - (RSS / (n - d)) / (TSS / (n - 1)), where d counts the intercept
    cp : Mallows' RSS / s² - n + 2 d, where s² comes from the model with every column
    bic : n log(RSS / TSS) + d log(n)
    """

    which: pd.DataFrame
    outmat: pd.DataFrame
    rss: pd.Series
    rsq: pd.Series
    adjr2: pd.Series
    cp: pd.Series
    bic: pd.Series


class SubsetFit(CandidatesFit):
    """The result of ``regsubsets``. A model's ``id`` counts the summary's rows from 1."""

    search: SubsetSearch
    found: Found
    criterion: str
    _validated: tuple[Floats, Floats] | None

    predict_choices = ("id",)

    @property
    def title(self) -> str:
        kinds = {"exhaustive": "Best subset", "seqrep": "Hybrid stepwise"}
        method = self.search.method
        return f"{kinds.get(method, f'{method.title()} stepwise')} selection"

    @property
    def sizes(self) -> Ints:
        """Each model's number of columns, apart from the intercept."""
        return np.asarray(self.found.which.sum(axis=1) - self.search.intercept)

    @property
    def criteria(self) -> pd.DataFrame:
        """Each model's size, RSS, R², adjusted R², Cp, BIC and any cross-validated error."""
        return self._criteria.copy()

    @property
    def best(self) -> dict[str, int]:
        """The ``id`` of the model that each criterion prefers."""
        scores = self._criteria.assign(adjr2=-self._criteria["adjr2"]).dropna(axis=1)
        return {name: int(scores[name].argmin()) + 1 for name in CRITERIA if name in scores}

    @cached_property
    def id(self) -> int:
        """The model that is used when none is named."""
        if self.criterion == "cv" or not np.isnan(self.found.full_rss):
            return self.best[self.criterion]
        n, sizes = self.nobs(), self.sizes
        extended = self._criteria["bic"] + 2 * sizes * np.log(len(self.design.predictor_columns))
        return int(np.where(sizes <= n / np.log(n), extended, np.inf).argmin()) + 1

    @property
    def is_quick(self) -> bool:
        is_small = self.search.method != "exhaustive" or len(self.search.free) <= _QUICK_COLUMNS
        return super().is_quick and is_small and self._folds is None and len(self.sizes) <= 100

    def summary(self) -> SubsetSummary:
        """Which columns each model has, with ``rss``, ``rsq``, ``adjr2``, ``cp`` and ``bic``."""
        summary: SubsetSummary = super().summary()
        return summary

    def coef(self, id: int | Sequence[int] | None = None) -> pd.Series | list[pd.Series]:
        """One model's coefficients; a list of them for several ids."""
        if isinstance(id, Sequence | np.ndarray) and not isinstance(id, str):
            return [self._coefficients(each) for each in id]
        return self._coefficients(id)

    def predict(self, newdata: Data | None = None, id: int | None = None) -> pd.Series:
        """Predictions from the model ``id``; by default, the one that the criterion chose."""
        frame = self.frame_for(newdata)
        return frame.series(frame.matrix @ self.found.coefficients[self._row(id)])

    def predict_mean(self, frame: ModelFrame) -> Floats:
        return np.asarray(frame.matrix @ self.found.coefficients[self.id - 1])

    def tidy(self) -> pd.DataFrame:
        """A row for each model: its columns and criteria, under broom's headers."""
        headers = {"rsq": "r.squared", "adjr2": "adj.r.squared", "bic": "BIC", "cp": "mallows_cp"}
        criteria = self._criteria[list(headers)].rename(columns=headers).reset_index(drop=True)
        which = pd.DataFrame(self.found.which, columns=list(self.design.columns), copy=True)
        return Table.of(pd.concat([which, criteria], axis=1))

    def glance(self) -> pd.DataFrame:
        """The size and criteria of the model in use."""
        return Table.of(self._criteria.loc[[self.id]].reset_index().assign(nobs=self.nobs()))

    @cached_property
    def _criteria(self) -> pd.DataFrame:
        found, n, first = self.found, self.nobs(), self.search.intercept
        fitted = self.sizes + first
        left, least = (
            np.maximum(rss / found.null_rss, _EXACT) for rss in (found.rss, found.full_rss)
        )
        # As in leaps, columns that are forced out count in the full model's RSS but not in its df.
        df = n - found.rank + self.design.width - first - len(self.search.forced + self.search.free)
        with np.errstate(divide="ignore", invalid="ignore"):
            columns = {
                "size": self.sizes,
                "rss": found.rss,
                "rsq": 1 - left,
                "adjr2": 1 - left * (n - first) / (n - fitted),
                "cp": left / least * df - n + 2 * fitted,
                "bic": n * np.log(left) + fitted * np.log(n),
            }
        if self._validated is not None:
            # This is the error of the search at each size, so subsets of one size share it.
            columns["cv"], columns["cv_se"] = self._validated
        return pd.DataFrame(columns, pd.RangeIndex(1, len(left) + 1, name="id"))

    def _row(self, id: object) -> int:
        return (self.id if id is None else whole_number("id", id, 1, len(self.found.rss))) - 1

    def _coefficients(self, id: object) -> pd.Series:
        row = self._row(id)
        inside = np.flatnonzero(self.found.which[row])
        return pd.Series(
            self.found.coefficients[row, inside], [self.design.columns[j] for j in inside]
        )

    def _arguments_for(self, rows: Ints, inputs: Inputs) -> dict[str, Any]:
        changes = super()._arguments_for(rows, inputs)
        for argument in ("force_in", "force_out"):
            if (names := self.call.options[argument]) is not None:
                known = {*candidates.columns_for(inputs), *self.design.terms.labels}
                changes[argument] = [n for n in np.atleast_1d(names).tolist() if n in known]
        return changes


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
    """Find the best subset of each size: the columns that leave the least Σ w (y - Xb)².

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

    Returns
    -------
    SubsetFit
        ``.criteria`` has each model's figures, and ``.best`` the id that each criterion prefers. An
        id counts the summary's rows from 1, so without ``nbest`` or ``force_in`` it is the model's
        size. ``.id`` is the model in use.

    Notes
    -----
    With d coefficients, Cp is RSS / s² − n + 2d and BIC is n log(RSS / TSS) + d log n, as in leaps.
    With no more rows than columns, Cp is undefined and BIC favours an exact fit. The model in use
    then has the least BIC + 2 d log p among sizes up to n / log n.

    An exhaustive search takes any size from up to 45 columns (30 if there are no more rows than
    columns), smaller sizes from up to 50, and a few columns from more, such as 4 of 100.

    Examples
    --------
    >>> from islr_py import coef, load_data
    >>> fit = regsubsets("Salary ~ .", load_data("Hitters").dropna())
    >>> fit.best
    {'bic': 6, 'cp': 10, 'adjr2': 11}
    >>> list(coef(fit, 2).index)
    ['(Intercept)', 'Hits', 'CRBI']
    """
    training = Training.of(formula, data, subset, weights, env, copies=2.1)
    inputs, frame = training.inputs, training.frame
    y = numeric_response(frame, "regsubsets")
    refuse_unused(frame, "regsubsets")
    candidates.require_variation(frame, y, "regsubsets")
    one_of("criterion", criterion, CRITERIA)
    if criterion != "cv" and not (nfolds is None and foldid is None):
        raise DataError('nfolds= and foldid= go with criterion="cv".')
    options = {"nvmax": nvmax, "method": method, "nbest": nbest, "force_in": force_in}
    options |= {"force_out": force_out, "really_big": really_big, "criterion": criterion}
    search = _search(frame, options)
    folds = chosen_folds(inputs, frame, nfolds, foldid, seed) if criterion == "cv" else None
    problem = frame.matrix, y, frame.weights_or_ones
    found = search.run(*problem)
    sizes = found.which.sum(axis=1) - search.intercept
    folding = {"nfolds": nfolds, "foldid": foldid, "seed": seed}
    return SubsetFit(
        **training.fields(regsubsets, options | folding, notes=_hazards(frame, found, criterion)),
        seed=None if folds is None else recorded_seed(seed),
        search=search,
        found=found,
        criterion=criterion,
        _folds=folds,
        _validated=None if folds is None else search.cross_validate(*problem, folds, sizes),
    )


def _search(frame: ModelFrame, options: Mapping[str, Any]) -> SubsetSearch:
    """The user's settings, checked."""

    def forced(argument: str) -> list[int]:
        given = options[argument]
        return [] if given is None else candidates.named_columns(frame, argument, given)

    method, nvmax = options["method"], options["nvmax"]
    names, first = frame.predictor_columns, frame.design.terms.intercept
    inside, outside = forced("force_in"), forced("force_out")
    if both := [names[j] for j in inside if j in outside]:
        raise DataError(f"force_in= and force_out= both name {listing(both)}.")
    fixed = {*inside, *outside}
    return SubsetSearch(
        matched("method", "seqrep" if method == "hybrid" else method, METHODS),
        first,
        [j + first for j in inside],
        [j + first for j in range(len(names)) if j not in fixed],
        len(names) if nvmax is None else whole_number("nvmax", nvmax, max(len(inside), 1)),
        whole_number("nbest", options["nbest"], 1, _MOST_KEPT),
        flag("really_big", options["really_big"]),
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
