"""Cross-validation of any fit."""

from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.arguments import checked_jobs, known_keywords, proportion
from islr_py.assess.assessed_rows import Performance
from islr_py.assess.classification.confusion_matrix import Confusion
from islr_py.assess.classification.predictions import ClassPredictions
from islr_py.assess.classification.roc_curves import Roc, RocOverlay, roc_of
from islr_py.assess.provenance import Assessment, derived_call, require_fit
from islr_py.assess.resampling.fold_errors import FoldErrors, LossChoice, chosen_loss, fold_errors
from islr_py.assess.resampling.out_of_fold import hold_out
from islr_py.assess.resampling.sampling import GroupChoice
from islr_py.assess.resampling.splits import DEFAULT_K, Folds, Splits, make_splits, sampling_for
from islr_py.core.fit import Fit
from islr_py.core.predictions import Predictions, cross_validated
from islr_py.core.result import VerbAsMethod
from islr_py.core.summaries import with_missingness
from islr_py.errors import NotApplicableError, warn
from islr_py.formula.frame import ByRow
from islr_py.formula.inputs import PerRow
from islr_py.numerics.random import recorded_seed, stream
from islr_py.results.numbers import format_number
from islr_py.results.summary import with_notes, wrapped
from islr_py.results.tables import Table


@known_keywords
def cv(
    fit: Fit,
    k: int | str = DEFAULT_K,
    *,
    folds: Folds = None,
    groups: GroupChoice = None,
    strata: PerRow = None,
    repeats: int = 1,
    loss: LossChoice = None,
    probabilities: bool = False,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> "CrossValidation":
    """Cross-validate a model: the mean loss over rows, each predicted by a fit that lacked it.

    Whatever the fit learnt from its data (knots, scaling, a selection, a tuned value) is learnt
    again in each fold. Where weights count cases, random folds split the cases.

    Parameters
    ----------
    fit : a fitted model
    k : int or "loo"
        The number of random folds, or leave-one-out.
    folds : column name, array, Series, or list of (train, test) positions, optional
        A fold for each label. Pairs of positions can keep time order.
    groups : column name, formula such as "~ g", array or False, optional
        Rows of one group share a fold, and "loo" leaves out a group. By default the groups are the
        outermost of any random, ``Error()`` or ``cluster()`` term. False takes single rows.
    strata : column name, formula or array, optional
        Give every fold its share of each stratum. True takes the response's classes.
    repeats : int
        Average over so many draws of the folds. The standard error is that of one draw.
    loss : str or function, optional
        For numbers, "mse" (the default), "rmse", "mae" or a glm's "deviance". For classes,
        "misclassification" (the default), "log_loss", "deviance", "brier" or, for two classes,
        "auc": the mean of the folds' areas under the ROC curve, where higher is better. Or
        ``loss(observed, predicted)``, which returns one number for a fold or one for each row.
    probabilities : bool
        Give your own loss a column of probabilities for each class, in place of the class. It also
        makes an SVM find its probabilities, which costs further fits.
    seed : int, optional
        By default the folds come from the ``set_seed`` stream.
    n_jobs : int, optional
        The number of processes; -1 for one on each core. The result is the same.

    Notes
    -----
    A classifier's result also has ``probabilities``, ``confusion()`` and ``roc()``. Errors are
    weighted as the fit is. Copies of a row share a fold, and a row at a level that its training
    rows lack is left out, with a note. Log loss counts a probability below 0.00001 as 0.00001.

    A held-out group is new, so a mixed model predicts it by the population's value. Of crossed
    groups, the fewest are kept whole. So are a Cox model's strata if they average under 8 rows, as
    matched sets do.

    Weights do not count cases if they differ only between the classes, or if they average over 10
    where most rows have predictors all their own, as in a survey. The trials of one row stay
    together, since they may share more than the model knows.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> round(cv(lm("mpg ~ horsepower", load_data("Auto")), "loo").error, 5)
    24.23151
    """
    require_fit(fit, "cv")
    measure = chosen_loss(fit, loss, probabilities)
    n_jobs, source = checked_jobs(n_jobs), stream(seed)
    splits = make_splits(fit, k, folds, sampling_for([fit], folds, groups, strata, repeats), source)
    [(held, notes)] = hold_out([fit], splits, source, measure, n_jobs)
    given = {"k": k if folds is None else None, "folds": folds, "loss": loss}
    given |= {"groups": groups, "strata": strata, "repeats": repeats if repeats > 1 else None}
    given["probabilities"] = probabilities or None
    is_random = fit.seed is not None or not (isinstance(k, str) or folds is not None)
    seed = recorded_seed(seed) if is_random else None
    errors = fold_errors(measure, held, splits, held.is_predicted)
    return CrossValidation(
        notes=(*notes, *errors.notes, *splits.notes),
        _quiet_notes=splits.notes,
        fit=fit,
        loss=measure.name,
        seed=seed,
        splits=splits,
        held_out=held,
        _errors=errors,
        _subject=fit.subject,
        python_code=derived_call(fit, "cv", given, seed),
    )


class CrossValidation(Assessment):
    """The result of ``cv``."""

    fit: Fit
    loss: str
    splits: Splits
    held_out: Predictions
    _errors: FoldErrors

    title = "Cross-validation"
    explain = VerbAsMethod()

    @property
    def method(self) -> str:
        """Such as "10-fold cross-validation"."""
        return self.splits.method

    @property
    def k(self) -> int:
        """The number of folds in each repeat."""
        return (
            self.fit.sample_size
            if self.splits.is_one_case_out
            else len(self.splits) // self.repeats
        )

    @property
    def repeats(self) -> int:
        """The number of times that the folds were drawn."""
        return self.splits.sampling.repeats

    @property
    def error(self) -> float:
        """The mean loss over the rows held out, weighted as the fit is."""
        return self._errors.error

    @property
    def higher_is_better(self) -> bool:
        """Whether ``error`` is a measure of success, such as AUC."""
        return self._errors.sign < 0

    @property
    def se(self) -> float:
        """The standard deviation of the folds' errors over √K, weighted by their sizes."""
        return self._errors.se

    @property
    def folds(self) -> pd.Series:
        """The fold that tested each row. Pass it as ``folds=`` to use the same folds again."""
        return self.splits.labels_by_row(self.fit.frame.index)

    @property
    def fold_errors(self) -> pd.DataFrame:
        """For each fold, the number of rows or counted cases that it predicted, and their error."""
        columns = {"n": self._errors.sizes, "error": self._errors.errors}
        if self.repeats > 1:
            columns = {"repeat": np.arange(len(self.splits)) // self.k + 1, **columns}
        return Table.of(pd.DataFrame(columns, self.splits.labels.copy()))

    @property
    def predictions(self) -> pd.Series:
        """Each row's prediction by the fit that lacked it; NaN if there is none."""
        return self._by_row(pd.Series(self.fit.response.labelled(self.held_out.predicted)))

    @property
    def probabilities(self) -> pd.DataFrame | None:
        """A classifier's held-out probabilities. An SVM has them only if the loss needed them."""
        values, classes = self.held_out.probabilities, list(self.fit.classes or ())
        return None if values is None else self._by_row(pd.DataFrame(values, None, classes))

    @property
    def scores(self) -> pd.Series | None:
        """With two classes, held-out scores for a ROC curve, higher meaning the second class."""
        values = self.held_out.scores
        return None if values is None else self._by_row(pd.Series(values))

    def confusion(self) -> Confusion:
        """The confusion matrix of the held-out predictions."""
        return Confusion.of(self._class_predictions())

    def roc(self, level: float = 0.95) -> Roc | RocOverlay:
        """The ROC curve of the held-out scores, pooled over the folds."""
        if self.splits.sampling.groups:
            warn("The AUC's interval takes the rows to be independent. In groups, use boot().")
        return roc_of(self._class_predictions(), proportion("level", level))

    def _class_predictions(self) -> ClassPredictions:
        if self.fit.classes is None:
            raise NotApplicableError("This is for classifiers, but the model predicts numbers.")
        found = self._performance()
        return ClassPredictions.of(self.fit, found.rows, found.source)

    def _performance(self) -> Performance:
        """Of one repeat, since counts and intervals would take the others for further rows."""
        first = self.splits.in_first_repeat
        source = cross_validated("the first repeat of " * (self.repeats > 1) + self.method)
        held, at = self.held_out.take(first), self.splits.rows[first]
        found = Performance.of(self.fit, self.fit.frame, held, source, at)
        return replace(found, groups=self.splits.group_codes)

    def __str__(self) -> str:
        heading = wrapped(f"{self.method[0].upper()}{self.method[1:]} of {self.subject}")
        figures = f"{format_number(self.error, 7)} (standard error {format_number(self.se, 4)})"
        figures += "; higher is better" * self.higher_is_better
        if self.splits.counts is not None:
            heading += f"\nThe weights are taken as counts of {self.fit.sample_size:,} cases."
        text = with_missingness(f"{heading}\n\n{self.loss}: {figures}", self.fit.frame)
        return with_notes(text, self.notes)

    def summary(self) -> Table:
        """The error, then each fold's."""
        return Table.of(self.fold_errors, str(self))

    def _by_row(self, values: ByRow) -> ByRow:
        return self.splits.by_row(values, self.fit.frame.index)
