"""Several models of one response, side by side."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd

from islr_py.arguments import checked_jobs, refuse_unknown, within_memory
from islr_py.assess.provenance import Assessment, require_fit
from islr_py.assess.resampling.bootstrap_statistics import as_values
from islr_py.assess.resampling.fold_errors import LossChoice, chosen_loss, family_of
from islr_py.assess.resampling.model_errors import Contest, on_folds, on_table
from islr_py.assess.resampling.sampling import (
    GroupChoice,
    RowGroups,
    Sampling,
    outermost_groups,
    tuned_groups,
)
from islr_py.assess.resampling.splits import DEFAULT_K, Folds, make_splits, sampling_for
from islr_py.core.fit import Fit
from islr_py.core.result import Result
from islr_py.data.frames import Data, as_frame
from islr_py.errors import DataError, IslrError, NotApplicableError, quietly
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.inference.capabilities import has_counts, has_likelihood
from islr_py.inference.nesting import require_same_rows
from islr_py.numerics.random import recorded_seed, stream
from islr_py.results.code import Code, PythonCall, PythonScript, Statement, without_none
from islr_py.results.summary import with_notes, wrapped
from islr_py.results.tables import Table

_OPTIONS = (
    "k",
    "folds",
    "groups",
    "strata",
    "repeats",
    "loss",
    "probabilities",
    "test",
    "seed",
    "n_jobs",
)


@within_memory
def compare(
    *fits: Fit | Sequence[Fit] | Mapping[str, Fit],
    k: int | str | None = DEFAULT_K,
    folds: Folds = None,
    groups: GroupChoice = None,
    strata: PerRow = None,
    repeats: int = 1,
    loss: LossChoice = None,
    probabilities: bool = False,
    test: Data | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    **named: Fit,
) -> "Comparison":
    """Each model's error on the same held-out rows, and how far it is from the best.

    A difference's standard error is paired: it comes from the differences fold by fold, or on a
    test table row by row. AIC and BIC are given where the likelihoods are comparable.

    Parameters
    ----------
    *fits, **named
        Models of the same response and, without ``test``, the same rows: one by one, in a list,
        in a dict, or by keyword.
    k : int, "loo" or None
        The number of folds. None refits nothing, and gives the error on the training rows.
    folds, groups, strata, repeats, loss, probabilities, seed, n_jobs : optional
        As in ``cv``. By default, the groups in any one model's formula are kept whole for all.
    test : table, optional
        Measure the errors on these rows, in place of cross-validation. ``groups`` are then
        the test table's, and set the standard errors.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> auto = load_data("Auto")
    >>> line, curve = lm("mpg ~ horsepower", auto), lm("mpg ~ poly(horsepower, 2)", auto)
    >>> compare(line=line, curve=curve, k="loo").table["error"].round(3).to_dict()
    {'line': 24.232, 'curve': 19.248}
    """
    strays = [name for name, value in named.items() if not isinstance(value, Result)]
    refuse_unknown("compare()", strays, _OPTIONS)
    models = named_fits(fits, named)
    listed = list(models.values())
    first = listed[0]
    if test is None:
        require_same_rows(listed, "compare")
    elif len({(fit.response.default_loss.name, fit.classes) for fit in listed}) > 1:
        raise DataError("compare() needs responses of one kind, with the same classes if any.")
    measure, n_jobs = chosen_loss(first, loss, probabilities), checked_jobs(n_jobs)
    families = {(type(f), getattr(f, "theta", None)) for f in map(family_of, models.values())}
    if measure.family is not None and len(families) > 1:
        raise DataError('The deviances of different families are not comparable. Use loss="mse".')
    if test is not None and (folds is not None or k not in (DEFAULT_K, None)):
        raise DataError("test= takes the place of cross-validation. Leave out k= and folds=.")
    if test is not None or (k is None and folds is None):
        if strata is not None or repeats != 1 or (test is None and groups is not None):
            raise DataError("groups=, strata= and repeats= go with cross-validation.")
        table = None if test is None else as_frame(test, "test")
        contest, seed = on_table(models, measure, table, _test_groups(listed, table, groups)), None
    else:
        source = stream(seed)
        sampling = sampling_for(listed, folds, groups, strata, repeats)
        splits = make_splits(first, DEFAULT_K if k is None else k, folds, sampling, source)
        contest = on_folds(models, measure, splits, source, n_jobs)
        seed = recorded_seed(seed)
    shown = without_none(folds=folds, loss=loss, probabilities=probabilities or None, seed=seed)
    shown |= without_none(groups=groups, strata=strata, repeats=repeats if repeats > 1 else None)
    shown |= {} if test is None else {"test": Code("test")}
    call = PythonCall("compare", [Code("fits")], shown if k == DEFAULT_K else {"k": k, **shown})
    return Comparison(
        notes=tuple(contest.notes),
        _quiet_notes=contest.splits.notes if contest.splits else (),
        seed=seed,
        _subject=first.design.response,
        _models=models,
        contest=contest,
        python_code=PythonScript(fitting_code(models), Statement(call, "result", seed)),
    )


def _test_groups(
    fits: Sequence[Fit], table: pd.DataFrame | None, groups: GroupChoice
) -> RowGroups | None:
    """By default those of a tuning or of the formulas, if the table has two or more of them."""
    if table is None or groups is False:
        return None
    inputs = Inputs("~ 1", table)
    if groups is not None:
        return Sampling(RowGroups.of(groups, "groups", inputs)).checked(len(table), "groups").groups
    known = (found for fit in fits if fit.training for found in outermost_groups([fit]))
    for own in [*filter(None, map(tuned_groups, fits)), *known]:
        with suppress(IslrError):
            return _test_groups(fits, table, own.text or False)
    return None


def named_fits(listed: Sequence[Any], named: Mapping[str, Fit]) -> dict[str, Fit]:
    """The user's names; otherwise the titles if they differ, or else numbers."""
    pairs: list[tuple[str | None, Any]] = []
    for item in (*listed, named):
        if isinstance(item, Mapping):
            pairs += [(str(name), fit) for name, fit in item.items()]
        else:
            pairs += [(None, fit) for fit in (item if isinstance(item, list | tuple) else [item])]
    for _, fit in pairs:
        require_fit(fit, "compare")
    if len(pairs) < 2:
        raise DataError("compare() needs at least two fits. For one, use cv().")
    has_titles = len({fit.title for _, fit in pairs}) == len(pairs)
    models = {
        name or (fit.title if has_titles else f"Model {number}"): fit
        for number, (name, fit) in enumerate(pairs, start=1)
    }
    if len(models) < len(pairs):
        raise DataError("Two of the fits have the same name. Give each its own.")
    return models


def fitting_code(models: Mapping[str, Fit]) -> PythonScript:
    """Python that fits the models again, into the dict ``fits``."""
    each = (
        PythonScript(fit.python_code, Statement("fit", f"fits[{name!r}]"))
        for name, fit in models.items()
    )
    return PythonScript(Statement("{}", "fits"), *each)


def short_call(fit: Fit) -> str:
    """The call, marked if a search chose it."""
    return str(fit.call.python) + (", chosen by a search" if fit.procedure else "")


class Comparison(Assessment):
    """The result of ``compare``."""

    _models: Mapping[str, Fit]
    contest: Contest

    title = "Model comparison"

    @property
    def fits(self) -> dict[str, Fit]:
        """The models, by name."""
        return dict(self._models)

    @property
    def has_same_rows(self) -> bool:
        """Whether the models were all fitted to the same rows, with the same weights."""
        try:
            require_same_rows(list(self._models.values()), "compare")
        except DataError:
            return False
        return True

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model: error, se, difference, difference.se, and any AUC and criteria."""
        return Table.of(self.contest.table().join(self.criteria), digits=5)

    @property
    def criteria(self) -> pd.DataFrame:
        """df, AIC and BIC; no columns unless two or more have likelihoods, of one kind and rows.

        A density and a probability are not on one scale, so a Gaussian's AIC says nothing beside
        a Poisson's.
        """
        figures, kinds = {}, set()
        fit: Any
        for name, fit in self._models.items() if self.has_same_rows else ():
            try:
                fit = fit.by_maximum_likelihood() if has_likelihood(fit) else fit
                likelihood = fit.log_lik()
            except IslrError:
                continue
            if np.isfinite(likelihood):
                figures[name] = (likelihood.df, fit.aic(), fit.bic())
                kinds.add(fit.response.is_discrete or has_counts(fit))
        if len(figures) < 2 or len(kinds) > 1:
            return pd.DataFrame(index=list(self._models))
        return pd.DataFrame(figures, ["df", "AIC", "BIC"]).T.reindex(list(self._models))

    @property
    def coefficients(self) -> pd.DataFrame:
        """A column of estimates for each model that has one set of them."""
        columns = {}
        for name, fit in self._models.items():
            with quietly(), suppress(NotApplicableError):
                if isinstance(estimates := methodcaller("coef")(fit), pd.Series):
                    columns[name] = as_values(estimates)
        return pd.concat(columns, axis=1, sort=False) if columns else pd.DataFrame()

    @property
    def best(self) -> str:
        """The name of the model with the least error, or highest AUC, on rows held out."""
        if self.contest.is_training:
            raise DataError("Training errors cannot rank models. Give k= or test=.")
        return self.contest.leader

    @property
    def best_model(self) -> Fit:
        """That model."""
        return self._models[self.best]

    @property
    def folds(self) -> pd.Series | None:
        """The fold that tested each row, if the models were cross-validated."""
        splits, first = self.contest.splits, next(iter(self._models.values()))
        return None if splits is None else splits.labels_by_row(first.frame.index)

    def __str__(self) -> str:
        contest = self.contest
        models = (wrapped(f"{name}: {short_call(fit)}") for name, fit in self._models.items())
        direction = " (higher is better)" * contest.loss.higher_is_better
        heading = f"Comparison by {contest.loss.name}{direction}, {contest.method}"
        return with_notes("\n\n".join([heading, "\n".join(models), repr(self.table)]), self.notes)

    def tidy(self) -> pd.DataFrame:
        """The table, with the names as a column."""
        return self.table.rename_axis("model").reset_index()
