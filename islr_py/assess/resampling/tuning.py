"""Choosing a model's arguments by cross-validation."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import checked_jobs, one_of, refuse_unknown, within_memory
from islr_py.assess.provenance import Assessment, require_fit
from islr_py.assess.resampling.fold_errors import LossChoice, chosen_loss
from islr_py.assess.resampling.grid_search import CandidateErrors, GridSearch, ParameterGrid
from islr_py.assess.resampling.runner import replicate_seeds
from islr_py.assess.resampling.sampling import GroupChoice
from islr_py.assess.resampling.splits import DEFAULT_K, Folds, given_splits, sampling_for
from islr_py.core.call import Call
from islr_py.core.fit import Fit
from islr_py.core.subset_code import subset_in_python
from islr_py.core.summaries import with_missingness
from islr_py.core.training import Training
from islr_py.data.frames import Data
from islr_py.errors import DataError, NotApplicableError, listing, quietly
from islr_py.formula.inputs import PerRow
from islr_py.numerics.random import RandomStream, recorded_seed, stream, using
from islr_py.results import code
from islr_py.results.numbers import format_number
from islr_py.results.printing import frame_text
from islr_py.results.summary import Printed, Text, with_notes
from islr_py.results.tables import Table


@within_memory
def tune(
    model: Callable[..., Fit],
    formula: str,
    data: Data,
    ranges: Mapping[str, Any] | None = None,
    *,
    cross: int = DEFAULT_K,
    folds: Folds = None,
    groups: GroupChoice = None,
    strata: PerRow = None,
    repeats: int = 1,
    loss: LossChoice = None,
    probabilities: bool = False,
    rule: str = "min",
    seed: int | None = None,
    n_jobs: int | None = None,
    **fixed: Any,
) -> "Tuning":
    """Cross-validate every combination of the ``ranges`` on the same folds, and fit the best.

    Parameters
    ----------
    model : function
        Such as ``svm`` or ``knn``.
    formula, data
        As the model takes them.
    ranges : dict
        The values to try, for arguments of the model or for names in the formula.
    cross : int
        The number of folds. After the same seed they are those of ``e1071::tune``.
    folds, groups, strata, repeats, loss, probabilities, seed, n_jobs : optional
        As in ``cv``.
    rule : {"min", "1se"}
        Choose the least error (the highest AUC), or the simplest candidate within one standard
        error of it. Simpler means a larger ``k``, ``lambda_``, ``span`` or least node size, a
        smaller value of other numbers, and otherwise earlier in the list. The first name in
        ``ranges`` decides first.
    **fixed
        Passed to the model each time, such as ``kernel="linear"`` or ``weights="w"``.

    Notes
    -----
    The result has ``best_model``, ``best_parameters``, ``best_performance``, ``one_se_parameters``
    and every candidate's ``performances``. ``cv`` of the best model tunes it again in each fold,
    with the same ``groups`` and what remains of any ``folds``.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> auto, degrees = load_data("Auto"), {"d": range(1, 8)}
    >>> tuned = tune(lm, "mpg ~ poly(horsepower, d)", auto, degrees, rule="1se", seed=1)
    >>> tuned.best_parameters["d"]
    2
    """
    _check_model(model, fixed)
    grid = ParameterGrid.of(model, formula, {} if ranges is None else ranges, fixed)
    rule, n_jobs, source = one_of("rule", rule, ["min", "1se"]), checked_jobs(n_jobs), stream(seed)
    if folds is not None and cross != DEFAULT_K:
        raise DataError("Give cross= or folds=, not both.")
    [own_seed] = replicate_seeds(source, 1)
    with quietly(), using(RandomStream(own_seed)):
        base = model(formula, data, **{**fixed, **grid.keywords(0, fixed.get("env"))})
    require_fit(base, "tune")
    inputs = base.inputs
    if columns := grid.in_formula & set(inputs.data.columns):
        raise DataError(f"ranges= names {listing(columns)}, which is a column of the data.")
    env = {name: value for name, value in inputs.env.items() if name not in grid.in_formula}
    fixed = {name: value for name, value in fixed.items() if name != "env"}
    options = {name: value for name, value in fixed.items() if name not in inputs.keywords()}
    fixed |= code.without_none(subset=inputs.subset, env=env or None)
    settings = {"cross": cross, "folds": folds, "loss": loss, "probabilities": probabilities}
    settings |= {"groups": groups, "strata": strata, "repeats": repeats, "rule": rule, "seed": seed}
    script = _code(model, formula, grid, fixed, settings)
    are_plain = all(value is None or np.isscalar(value) for value in settings.values())
    search = GridSearch(
        Call.of(model, inputs, **options),
        base,
        replace(grid, smoothing=base.simpler_when_larger),
        chosen_loss(base, loss, probabilities),
        cross,
        None if folds is None else given_splits(base, folds),
        folds if isinstance(folds, str) else None,
        sampling_for([base], folds, groups, strata, repeats),
        rule,
        seed,
        code.PythonScript(subset_in_python(inputs), script),
        settings=settings if are_plain else None,
    )
    with quietly():
        kept = Training(inputs.using(*search.uses), base.frame)
        search = replace(search, base=replace(base, training=kept))
    return _finished(search, source, own_seed, n_jobs)


def _check_model(model: object, fixed: Mapping[str, Any]) -> None:
    takes = inspect.signature(model).parameters if inspect.isfunction(model) else {}
    if "formula" not in takes:
        raise DataError(
            'tune() takes a model function first: tune(svm, "y ~ .", data, ranges=...).'
        )
    if "k" in fixed and "k" not in takes:
        refuse_unknown("tune()", ["k"], takes)


def _code(
    model: Callable[..., Fit],
    formula: str,
    grid: ParameterGrid,
    fixed: Mapping[str, Any],
    settings: Mapping[str, Any],
) -> code.PythonScript:
    defaults = inspect.signature(tune).parameters
    changed = {
        name: value
        for name, value in settings.items()
        if not (value is None or (np.isscalar(value) and value == defaults[name].default))
    }
    ranges = {name: code.Code(repr(values)) for name, values in grid.ranges.items()}
    leading = [code.function_name(model), formula, code.Code("data")]
    call = code.PythonCall("tune", leading, {"ranges": ranges, **fixed, **changed})
    return code.PythonScript(
        code.Statement(call, "tuned"), code.Statement("tuned.best_model", "fit")
    )


def _finished(
    search: GridSearch, source: RandomStream, own_seed: int, n_jobs: int | None
) -> "Tuning":
    rows, seed = np.arange(len(search.base.frame)), recorded_seed(search.seed)
    scores = search.score(rows, search.splits(rows, source), source, n_jobs)
    chosen = scores.choice(search.rule)
    with quietly(), using(RandomStream(own_seed)):
        best = replace(search.fitted(chosen), seed=seed)
    comment = f"# With the values that tuning chose: {search.grid.label(chosen)}"
    search = replace(search, r=best.r_fitting and code.RScript(comment, best.r_fitting))
    return Tuning(
        notes=tuple(scores.notes),
        _quiet_notes=scores.splits.notes,
        best_model=best.chosen_by(search),
        seed=seed,
        _subject=best.subject,
        python_code=search.python,
        r_code=search.r,
        procedure=search,
        scores=scores,
    )


class Tuning(Assessment):
    """The result of ``tune``. Cross-validating ``best_model`` tunes again inside each fold."""

    best_model: Fit
    procedure: GridSearch
    scores: CandidateErrors

    title = "Parameter tuning"

    @property
    def best_parameters(self) -> pd.Series:
        """The values that the rule chose."""
        return self._parameters(self.procedure.rule)

    @property
    def one_se_parameters(self) -> pd.Series:
        """The simplest values whose error is within one standard error of the best."""
        return self._parameters("1se")

    @property
    def best_performance(self) -> float:
        """The chosen candidate's error. Having been picked as the best, it is optimistic."""
        return float(self.scores.errors[self.scores.choice(self.procedure.rule)])

    @property
    def performances(self) -> pd.DataFrame:
        """Each candidate's mean error over the folds, and their standard deviation."""
        scores = self.scores
        n_folds = max(np.count_nonzero(f.sizes) / f.repeats for f in scores.folds if f)
        figures = {"error": scores.errors, "dispersion": scores.standard_errors * np.sqrt(n_folds)}
        return Table.of(pd.DataFrame(scores.grid.candidates).assign(**figures))

    @property
    def folds(self) -> pd.Series:
        """The fold that tested each row."""
        return self.scores.splits.labels_by_row(self.procedure.base.frame.index)

    def __str__(self) -> str:
        return with_notes(self._text(), self.notes)

    def summary(self) -> Printed:
        """The choice, then every candidate's performance, numbered from 1 as in R."""
        text, table = self._text(), self.performances
        if self.procedure.grid.ranges:
            numbered = frame_text(table.set_axis(range(1, len(table) + 1)))
            text += f"\n\n- Detailed performance results:\n{numbered}"
        return Text(with_notes(text, self.notes))

    def tidy(self) -> pd.DataFrame:
        """The performances."""
        return self.performances

    def not_applicable(self, verb: str, reason: str = "") -> NotApplicableError:
        return NotApplicableError(
            f"{verb}() is for the model that tuning chose, which is this result's .best_model."
        )

    def _parameters(self, rule: str) -> pd.Series:
        return pd.Series(self.procedure.grid.candidates[self.scores.choice(rule)], dtype=object)

    def _text(self) -> str:
        search, error = self.procedure, format_number(self.best_performance)
        if search.loss.higher_is_better:
            error += f" ({search.loss.name}; higher is better)"
        elif search.loss.name != self.best_model.response.default_loss.name:
            error += f" ({search.loss.name})"
        name = f"‘{search.call.function.__name__}’"
        method = self.scores.splits.method.replace("cross-validation", "cross validation")
        frame = self.best_model.frame
        if not search.grid.ranges:
            return with_missingness(f"\nError estimation of {name} using {method}: {error}", frame)
        chosen = self.performances.iloc[[self.scores.choice(search.rule)], :-2]
        rule = " (one-standard-error rule)" if search.rule == "1se" else ""
        return with_missingness(
            f"\nParameter tuning of {name}:\n\n- sampling method: {method} \n\n"
            f"- best parameters{rule}:\n{frame_text(chosen, row_names=False)}\n\n"
            f"- best performance: {error} ",
            frame,
        )
