"""Principal components regression and partial least squares."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import flag, known_keywords, one_of, whole_number
from islr_py.arrays import Floats, Ints
from islr_py.assess.resampling.folds import each_fold, fold_count, given_folds
from islr_py.core.copies import case_numbers, copy_counts
from islr_py.core.summaries import TextSummary, one_row
from islr_py.data.frames import Data
from islr_py.errors import DataError, count, listing
from islr_py.formula.design import INTERCEPT
from islr_py.formula.frame import ModelFrame
from islr_py.formula.inputs import Env, Inputs, PerRow
from islr_py.interface import Training, numeric_response, refuse_unused, training_frame
from islr_py.models.shared.candidates import CandidatesFit, require_variation
from islr_py.numerics import components as parts
from islr_py.numerics.components import Components, regress_on_components
from islr_py.numerics.random import recorded_seed, stream
from islr_py.results.tables import Table

_MOST_LEFT_OUT_CELLS = 2e9
_TIED = 1e-10


class ComponentFitSummary(TextSummary):
    """R's summary of a regression on components, with the fit's tables of these names."""

    rmsep: pd.DataFrame
    explained_variance: pd.DataFrame


class ComponentFit(CandidatesFit):
    """The result of ``pcr`` or ``plsr``.

    ``ncomp_used`` answers when no number is named: the fit's ``ncomp=``, or else ``best_ncomp``.
    """

    ncomp_used: int
    _components: Components
    _msep: Mapping[str, Floats]

    predict_choices = ("ncomp",)

    @property
    def title(self) -> str:
        kind = "Principal component" if self.method == "svdpc" else "Partial least squares"
        return f"{kind} regression"

    @property
    def method(self) -> str:
        """R's name for the method: "svdpc" or "kernelpls"."""
        return "svdpc" if self.call.function.__name__ == "pcr" else "kernelpls"

    @property
    def ncomp(self) -> int:
        """The number of components fitted."""
        return len(self._components.x_shares)

    @property
    def best_ncomp(self) -> int:
        """The number with the least cross-validated error; without validation, all."""
        return int(self._msep["CV"][1:].argmin()) + 1 if "CV" in self._msep else self.ncomp

    @property
    def msep(self) -> pd.DataFrame:
        """Mean squared errors of prediction: rows "CV" and "adjCV", or else "train"."""
        return pd.DataFrame(dict(self._msep), [INTERCEPT, *self._size_labels]).T

    @property
    def rmsep(self) -> pd.DataFrame:
        """The square root of ``msep``."""
        return self.msep**0.5

    @property
    def explained_variance(self) -> pd.DataFrame:
        """The cumulative percentage of the variance of X, and of the response, in training."""
        shares = np.cumsum([self._components.x_shares, self._components.y_shares], axis=1)
        return pd.DataFrame(100 * shares, ["X", self.design.response], self._size_labels)

    @property
    def loadings(self) -> pd.DataFrame:
        """Each (scaled) column's slope on each component. The largest in each is positive."""
        names = list(self.design.predictor_columns)
        return pd.DataFrame(self._components.loadings, names, self._component_labels, copy=True)

    @property
    def scores(self) -> pd.DataFrame:
        """The components' values in the rows used."""
        return self._scores(self.frame, self.ncomp)

    @property
    def is_quick(self) -> bool:
        fits = 1 if self._folds is None else int(self._folds.max()) + 2
        return super().is_quick and fits * (self.frame.matrix.size + 20_000) <= 2_000_000

    def summary(self) -> ComponentFitSummary:
        """R's summary: the validation errors and the variance explained."""
        summary: ComponentFitSummary = super().summary()
        return summary

    def coef(
        self, ncomp: int | Sequence[int] | None = None, *, original_scale: bool = True
    ) -> pd.Series | pd.DataFrame:
        """The intercept and slopes in the data's units; a column for each of several ``ncomp``.

        ``original_scale=False`` gives R's: no intercept, and per SD if the fit was scaled.
        """
        table = pd.DataFrame(self._components.coefficients, self._names, copy=True)
        if not flag("original_scale", original_scale):
            table = table.iloc[1:] * self._components.scale[:, None]
        return self._picked(table, ncomp)

    def predict(
        self,
        newdata: Data | None = None,
        ncomp: int | Sequence[int] | None = None,
        *,
        type: str = "response",
    ) -> pd.Series | pd.DataFrame:
        """Predictions, with a column for each of several ``ncomp``; or ``type="scores"``."""
        frame = self.frame_for(newdata)
        if one_of("type", type, ["response", "scores"]) == "scores":
            return self._scores(frame, self.ncomp if ncomp is None else self._size(ncomp))
        return self._picked(frame.table(self._components.predict(frame.predictor_matrix)), ncomp)

    def predict_mean(self, frame: ModelFrame) -> Floats:
        estimates = self._components.coefficients[:, self.ncomp_used]
        return np.asarray(estimates[0] + frame.predictor_matrix @ estimates[1:])

    def tidy(self, ncomp: int | None = None) -> pd.DataFrame:
        """A row for each coefficient, on the original scale."""
        estimates = self._estimates(self._size(ncomp))
        return Table.of(pd.DataFrame({"term": estimates.index, "estimate": estimates.to_numpy()}))

    def glance(self) -> pd.DataFrame:
        """The number of components in use, the variance they explain, and any validated error."""
        k = self.ncomp_used
        of_x, of_y = self.explained_variance.iloc[:, k - 1] / 100
        figures = {"ncomp": k, "x.variance": of_x, "r.squared": of_y}
        errors = {f"rmsep.{name}": np.sqrt(values[k]) for name, values in self._msep.items()}
        return one_row({**figures, **errors, "nobs": self.nobs()})

    @cached_property
    def _response_variance(self) -> float:
        return float(self.observed(self.frame).var())

    @property
    def _size_labels(self) -> list[str]:
        return [f"{k} comps" for k in range(1, self.ncomp + 1)]

    @property
    def _component_labels(self) -> list[str]:
        return [f"Comp {k}" for k in range(1, self.ncomp + 1)]

    def _size(self, ncomp: object) -> int:
        return self.ncomp_used if ncomp is None else whole_number("ncomp", ncomp, 0, self.ncomp)

    def _estimates(self, size: int) -> pd.Series:
        return pd.Series(self._components.coefficients[:, size], self._names, copy=True)

    def _picked(self, by_size: pd.DataFrame, ncomp: Any) -> pd.Series | pd.DataFrame:
        if np.ndim(ncomp) == 0:
            return by_size[self._size(ncomp)].rename(None)
        sizes = [self._size(k) for k in ncomp]
        return by_size[sizes].set_axis([f"{k} comps" for k in sizes], axis=1)

    def _scores(self, frame: ModelFrame, size: int) -> pd.DataFrame:
        parts = self._components
        scores = (frame.predictor_matrix - parts.centre) / parts.scale @ parts.projection[:, :size]
        return frame.table(scores, self._component_labels[:size])

    def _arguments_for(self, rows: Ints, inputs: Inputs) -> dict[str, Any]:
        changes = super()._arguments_for(rows, inputs)
        if (ncomp := self.call.options["ncomp"]) is not None:
            n, p = training_frame(inputs).predictor_matrix.shape
            changes["ncomp"] = min(ncomp, n - 1, p)
        return changes


@known_keywords
def pcr(
    formula: str,
    data: Data,
    *,
    ncomp: int | None = None,
    scale: bool = False,
    validation: str = "CV",
    segments: int | None = None,
    foldid: PerRow = None,
    seed: int | None = None,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
) -> ComponentFit:
    """Regress the response on the first few principal components of the predictors.

    Parameters
    ----------
    formula, data, subset, env
        As for ``lm``. There is always an intercept. Weights are refused.
    ncomp : int, optional
        The number of components to fit, and to use in ``coef`` and ``predict``. By default all
        are fitted, and the number with the least cross-validated error is used.
    scale : bool
        Divide each column by its standard deviation, which is found again in each segment.
    validation : {"CV", "LOO", "none"}
        How to estimate each number of components' error: in segments, row by row, or not at all.
    segments, foldid, seed : optional
        For "CV": the number of segments (10) or each row's segment, and a private seed.

    Returns
    -------
    ComponentFit
        ``.rmsep`` and ``.msep`` have the rows "CV" and "adjCV", which corrects for training on
        fewer rows. ``.best_ncomp`` has the least error, and ``.ncomp_used`` is the number that
        predicts. The components are in ``.loadings``, ``.scores`` and ``.explained_variance``.

    Notes
    -----
    There are at most min(n − 1, p) components. As in R, validation lowers that to what its smallest
    training set allows. "LOO" is refused if n² times the number of columns exceeds 2 × 10⁹.

    Examples
    --------
    >>> from islr_py import load_data
    >>> hitters = load_data("Hitters").dropna()
    >>> pcr("Salary ~ .", hitters, ncomp=2, scale=True, seed=2).rmsep.round(1)
           (Intercept)  1 comps  2 comps
    CV           452.0    351.9    353.2
    adjCV        452.0    351.6    352.7
    """
    training = Training.of(formula, data, subset, weights, env, copies=5.2)
    return _fitted(pcr, training, ncomp, scale, validation, segments, foldid, seed)


@known_keywords
def plsr(
    formula: str,
    data: Data,
    *,
    ncomp: int | None = None,
    scale: bool = False,
    validation: str = "CV",
    segments: int | None = None,
    foldid: PerRow = None,
    seed: int | None = None,
    subset: PerRow = None,
    weights: PerRow = None,
    env: Env = None,
) -> ComponentFit:
    """Partial least squares: regress the response on the components that covary most with it.

    The arguments are those of ``pcr``.

    Examples
    --------
    >>> from islr_py import load_data
    >>> fit = plsr("Salary ~ .", load_data("Hitters").dropna(), ncomp=2, scale=True)
    >>> fit.explained_variance.round(2)
            1 comps  2 comps
    X         38.08    51.03
    Salary    43.05    46.40
    """
    training = Training.of(formula, data, subset, weights, env, copies=3.2)
    return _fitted(plsr, training, ncomp, scale, validation, segments, foldid, seed)


def _fitted(
    model: Callable[..., ComponentFit],
    training: Training,
    ncomp: int | None,
    scale: bool,
    validation: str,
    segments: int | None,
    foldid: PerRow,
    seed: int | None,
) -> ComponentFit:
    frame, name = training.frame, model.__name__
    x, y = frame.predictor_matrix, numeric_response(frame, name)
    refuse_unused(frame, name, weights=True)
    require_variation(frame, y, name)
    if flag("scale", scale) and (is_constant := (x == x[0]).all(axis=0)).any():
        constant = listing(np.array(frame.predictor_columns)[is_constant])
        raise DataError(f"scale=True cannot scale the constant {constant}. Leave it out.")
    folds = _segments(training, validation, segments, foldid, seed)
    most = _most_components(frame, folds, ncomp)
    directions = parts.principal_directions if model is pcr else parts.partial_directions
    regress = partial(regress_on_components, directions=directions, most=most, standardise=scale)
    components = regress(x, y)
    notes = []
    if (reached := len(components.x_shares)) < most:
        notes.append(f"Some columns determine others, which leaves {count(reached, 'component')}.")
    elif ncomp is not None and most < ncomp:
        notes.append(
            f"The rows outside a segment allow only {count(most, 'component')}. "
            f'For all {ncomp:,}, pass validation="none".'
        )
    msep, by_size = _prediction_errors(x, y, components, regress, folds, copy_counts(frame))
    used = reached if ncomp is not None or folds is None else int(msep["CV"][1:].argmin()) + 1
    shares: Any = regress(x, y, most=used + 1).x_shares[used - 1 :] if model is pcr else []
    if len(shares) == 2 and shares[1] > shares[0] * (1 - _TIED):
        notes.append(
            f"Components {used} and {used + 1} have the same variance, as in a balanced "
            "experiment, so it is arbitrary which of them is in the model. Consider plsr() or lm()."
        )
    options = {"ncomp": ncomp, "scale": scale, "validation": validation, "segments": segments}
    is_random = validation == "CV" and foldid is None
    return ComponentFit(
        **training.fields(model, {**options, "foldid": foldid, "seed": seed}, notes=notes),
        seed=recorded_seed(seed) if is_random else None,
        _components=components,
        _folds=folds,
        _fold_means=None if by_size is None else by_size[:, used].copy(),
        _msep=msep,
        ncomp_used=used,
    )


def _segments(
    training: Training, validation: str, segments: int | None, foldid: PerRow, seed: int | None
) -> Ints | None:
    """Each row's segment. R deals a shuffle of the rows out in turn."""
    frame, cases = training.frame, case_numbers(training.frame)
    n = int(cases.max()) + 1
    if one_of("validation", validation, ["none", "CV", "LOO"]) != "CV":
        if segments is not None or foldid is not None:
            raise DataError('segments= and foldid= go with validation="CV".')
        if validation == "LOO" and n * frame.matrix.size > _MOST_LEFT_OUT_CELLS:
            raise DataError(f'Refitting {n:,} times would take too long. Use validation="CV".')
        return cases if validation == "LOO" else None
    if foldid is not None:
        return given_folds(training.inputs, frame, foldid)
    k = fold_count("segments", segments, n)
    return np.argsort(stream(seed).sample(n, n))[cases] % k


def _most_components(frame: ModelFrame, folds: Ints | None, ncomp: int | None) -> int:
    n, p = frame.predictor_matrix.shape
    most = min(n - 1, p)
    if ncomp is not None and whole_number("ncomp", ncomp) > most:
        raise DataError(
            f"ncomp={ncomp} is too many components: {count(n, 'row')} and {count(p, 'column')} "
            f"allow at most {most:,}."
        )
    if folds is not None:
        most = min(most, n - int(np.bincount(folds).max()) - 1)
    if most < 1:
        raise DataError('Too few rows are left outside a segment. Pass validation="none".')
    return most if ncomp is None else min(int(ncomp), most)


def _prediction_errors(
    x: Floats,
    y: Floats,
    components: Components,
    regress: Callable[[Floats, Floats], Components],
    folds: Ints | None,
    copies: Ints,
) -> tuple[dict[str, Floats], Floats | None]:
    """Mean squared errors for 0, 1, ... components, and the held-out predictions, if any.

    adjCV = CV + training error - the segments' models' mean error on all the rows (Mevik and
    Cederkvist, 2004). As in R, the error with no components is always by leave-one-out.
    """
    n, training = len(y), ((y[:, None] - components.predict(x)) ** 2).mean(axis=0)
    if folds is None:
        return {"train": training}, None
    by_size, overall = np.empty((n, len(training))), np.zeros(len(training))
    for held in each_fold(folds):
        predicted = regress(x[~held], y[~held]).predict(x)
        sizes = np.minimum(np.arange(len(training)), predicted.shape[1] - 1)
        by_size[held] = predicted[held][:, sizes]
        overall += ((y[:, None] - predicted) ** 2).mean(axis=0)[sizes] * held.mean()
    validated = ((y[:, None] - by_size) ** 2).mean(axis=0)
    adjusted = validated + training - overall
    validated[0] = adjusted[0] = np.mean(((y - y.mean()) * n / (n - copies)) ** 2)
    return {"CV": validated, "adjCV": np.maximum(adjusted, 0)}, by_size
