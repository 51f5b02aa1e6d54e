"""``boot::cv.glm``: its folds, and its correction for training on fewer rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from islr_py.arguments import checked_jobs, known_keywords
from islr_py.arrays import Floats, Ints
from islr_py.assess.provenance import Assessment, boot_package_call, derived_call, require_fit
from islr_py.assess.resampling import out_of_fold
from islr_py.assess.resampling.folds import checked_fold_count, whole_row_notes
from islr_py.assess.resampling.runner import failure_notes, replicate_seeds, run_replicates
from islr_py.assess.resampling.splits import Splits, splits_by_label
from islr_py.core.copies import case_numbers
from islr_py.core.fit import Fit
from islr_py.core.predictions import Predictions
from islr_py.core.result import ChartMakers
from islr_py.data.frames import Data, as_frame
from islr_py.errors import DataError
from islr_py.inference.capabilities import has_least_squares
from islr_py.numerics.random import recorded_seed, stream
from islr_py.results.charts import Axis, Chart, Guide, Points
from islr_py.results.code import Code, RCall, RScript
from islr_py.results.document import Description, Headline, Panels, Part, Section
from islr_py.results.printing import unnamed_vector_text
from islr_py.results.readable import readable
from islr_py.results.summary import with_notes
from islr_py.results.wording import say

Cost = Callable[[Floats, Floats], float]


@known_keywords
def cv_glm(
    data: Data,
    fit: Fit,
    cost: Cost | None = None,
    K: int | None = None,
    *,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> "AdjustedCrossValidation":
    """Cross-validate as R's ``cv.glm`` does, with the same folds after the same seed.

    ``delta[0]`` is Σ pₖ cost(yₖ, ŷₖ), where fold k holds a share pₖ of the rows. ``delta[1]`` adds
    cost(y, ŷ) - Σ pₖ cost(y, ŷ₋ₖ), where ŷ₋ₖ predicts every row from the fit without fold k.

    Parameters
    ----------
    data : table
        The data that the model was fitted to.
    fit : an lm or glm fit
    cost : function, optional
        ``cost(y, fitted)`` returns one number; by default the mean squared error. Two classes
        come as 0 and 1, with the probability of the second. As in R, it is given no weights.
    K : int, optional
        The number of folds; by default, one for each row.
    seed, n_jobs : optional
        As in ``cv``.

    Examples
    --------
    >>> from islr_py import glm, load_data, set_seed
    >>> auto = load_data("Auto")
    >>> set_seed(17)
    >>> cv_glm(auto, glm("mpg ~ horsepower", auto), K=10).delta[0].round(5).item()
    24.27207
    """
    _check_arguments(data, fit, cost)
    n_jobs, source, frame = checked_jobs(n_jobs), stream(seed), fit.frame
    cases = case_numbers(frame)
    n = int(cases.max()) + 1
    asked = checked_fold_count("K", n if K is None else K, n)
    # The nearest number of folds that is n over a whole fold size, rounded; the larger of two.
    even = np.round(n / np.arange(1, n // 2 + 1))
    k = int(even[np.abs(even - asked).argmin()])
    labels = source.sample(k * -(-n // k), n) % k + 1
    splits = splits_by_label(frame, np.arange(len(frame)), labels[cases], "")
    costing = _Costing(fit, splits, cost or _mean_squared_error)
    observed, fitted = fit.observed(frame).astype(np.float64), fit.response.expected(fit, frame)
    apparent = costing.of(observed, fitted[:, -1])
    costs, notes = _fold_costs(costing, replicate_seeds(source, len(splits)), n_jobs)
    sizes, held_out, overall = costs.T
    raw, refitted = (np.average(values, weights=sizes) for values in (held_out, overall))
    if k != asked:
        notes[:0] = [f"K has been set to {k:,}, as in R, to make the folds nearly equal in size."]
    given = {"cost": cost and Code("cost"), "K": K}
    seed = recorded_seed(seed) if k < n or fit.seed is not None else None
    as_glm = fit.call.r("glm") if out_of_fold.is_least_squares(fit) else fit.r_call
    in_r = RCall("cv.glm", [Code("data"), as_glm], {"K": asked}, suffix="$delta")
    return AdjustedCrossValidation(
        notes=(*notes, *whole_row_notes(fit.frequencies)),
        K=k,
        seed=seed,
        _subject=fit.subject,
        _delta=(float(raw), float(raw + apparent - refitted)),
        _fold_costs=held_out,
        _fold_sizes=sizes,
        _apparent=float(apparent),
        python_code=derived_call(fit, "cv_glm", given, seed, before=["data"]),
        r_code=RScript() if cost else boot_package_call(fit, in_r, seed),
    )


def _check_arguments(data: Data, fit: Fit, cost: object) -> None:
    if isinstance(data, Fit):
        raise DataError("cv_glm() takes the data first, as in R: cv_glm(data, fit).")
    require_fit(fit, "cv_glm")
    if fit.several_classes:
        raise DataError("cv_glm() needs a numeric response or two classes. Use cv().")
    if not (cost is None or callable(cost)):
        raise DataError(f"cost= must be a function, not {cost!r}. For the folds, write K=.")
    own = fit.inputs.data
    columns = [name for name in fit.design.sources if name in own.columns]
    given = as_frame(data).reindex(columns=columns).reset_index(drop=True)
    candidates = (own[columns], own[columns].take(fit.frame.positions))
    if not any(given.equals(table.reset_index(drop=True)) for table in candidates):
        raise DataError(
            "data is not the table that the model was fitted to. For the error on other rows, "
            "use test_error()."
        )


def _mean_squared_error(observed: Floats, predicted: Floats) -> float:
    return float(np.mean((observed - predicted) ** 2))


@dataclass(frozen=True, eq=False)
class _Costing:
    """Refit without one fold; give the costs on that fold and on all rows, and its predictions."""

    fit: Fit
    splits: Splits
    cost: Cost

    def __call__(self, fold: int) -> tuple[tuple[int, float, float], Predictions]:
        model = self.fit.refit(self.splits.train(fold))
        every = out_of_fold.predict_rows(
            self.fit, model, np.arange(self.splits.n_rows), probabilities=True
        )
        tested = every.take(self.splits.test(fold))
        n = int(tested.is_predicted.sum())
        return ((n, self._of_rows(tested), self._of_rows(every)) if n else (0, 0, 0)), tested

    def of(self, observed: Floats, predicted: Floats) -> float:
        value = np.asarray(self.cost(observed, predicted))
        if value.size != 1 or value.dtype.kind not in "biuf":
            raise DataError("cost= must return one number, such as a mean over the rows.")
        return float(value.item())

    def _of_rows(self, held: Predictions) -> float:
        held = held.take(held.is_predicted)
        means = held.predicted if held.probabilities is None else held.probabilities[:, 1]
        return self.of(held.observed, means)


def _fold_costs(
    costing: _Costing, seeds: list[int], n_jobs: int | None
) -> tuple[Floats, list[str]]:
    """A row for each fold that gave a result: its size, its own cost, and the cost on all rows."""
    costs = _by_leverage(costing)
    folds: list[int] = np.flatnonzero(np.isnan(costs[:, 0])).tolist()
    seeds = [seeds[fold] for fold in folds]
    outcomes = run_replicates(costing, folds.__getitem__, seeds, "Cross-validating", n_jobs)
    notes = failure_notes([*outcomes, *[None] * (len(costs) - len(folds))], "fold")
    tested = []
    for fold, outcome in zip(folds, outcomes, strict=True):
        if isinstance(outcome, tuple):
            costs[fold] = outcome[0]
            tested.append(outcome[1])
    notes += out_of_fold.lost_row_notes(tested)
    if not (costs[:, 0] > 0).any():
        raise DataError(" ".join(["No held-out row could be predicted.", *notes]))
    return costs[costs[:, 0] > 0], notes


def _by_leverage(costing: _Costing) -> Floats:
    """The costs of the leave-one-out folds that need no refit; NaN for the others.

    Leaving out row i adds Z zᵢ wᵢ dᵢ to the residuals e, where Z is the whitened model matrix and
    dᵢ the row's deleted residual.
    """
    fit, splits = costing.fit, costing.splits
    frame, costs = fit.frame, np.full((len(splits), 3), np.nan)
    is_single = len(splits) == len(frame) == fit.nobs()
    deleted = out_of_fold.deleted_residuals(fit) if is_single else None
    if deleted is None or not has_least_squares(fit):
        return costs
    y, fitted = fit.observed(frame), fit.predict_mean(frame)
    z = fit.solution.whitened(frame.regressors)
    pulls = z * (frame.weights_or_ones * deleted)[:, None]
    known = np.flatnonzero(~np.isnan(deleted))
    if costing.cost is _mean_squared_error:
        e = y - fitted
        squares = e @ e + 2 * pulls @ (z.T @ e) + ((pulls @ (z.T @ z)) * pulls).sum(axis=1)
        own, overall = deleted[known] ** 2, squares[known] / len(y)
    else:
        own = np.array([costing.of(y[[i]], y[[i]] - deleted[i]) for i in known])
        overall = np.array([costing.of(y.copy(), fitted - z @ pulls[i]) for i in known])
    fold_of_row: Ints = splits.fold[np.argsort(splits.rows)]
    costs[fold_of_row[known]] = np.column_stack([np.ones(len(known)), own, overall])
    return costs


class AdjustedCrossValidation(Assessment):
    """The result of ``cv_glm``."""

    K: int
    _delta: tuple[float, float]
    _fold_costs: Floats
    _fold_sizes: Floats
    _apparent: float

    title = "Cross-validation"

    @property
    def delta(self) -> Floats:
        """The estimate of prediction error, then the same adjusted for training on fewer rows."""
        return np.array(self._delta)

    def __str__(self) -> str:
        k, delta = unnamed_vector_text([self.K]), unnamed_vector_text(self.delta)
        return with_notes(f"$K\n{k}\n\n$delta\n{delta}", self.notes)

    def describe(self) -> Description:
        raw, adjusted = map(readable, self._delta)
        headlines = [
            Headline("Error", raw, "mean cost, rows held out"),
            Headline("Adjusted", adjusted, "allowing for training on fewer rows"),
            Headline("Folds", f"{self.K:,}"),
        ]
        panels = Panels(self.charts(), say("resampling.cv_glm.folds"))
        section = Section("prediction", "How well it predicts", [panels], Part.PERFORMANCE)
        finding = say("resampling.cv_glm.cost", cost=self._delta[0])
        return self.description({}, headlines, [finding], section)

    def _chart_makers(self) -> ChartMakers:
        costs, overall = self._fold_costs, self._delta[0]
        layers = [Guide(y=overall, label="overall"), Points(np.arange(len(costs)) + 1, costs)]
        axes = Axis("Fold", integers=True), Axis("Cost")
        alt = f"The cost in {len(costs):,} folds, around {readable(overall)}."
        return {"folds": lambda: [Chart("Cost in each fold", *axes, layers, alt=alt)]}
