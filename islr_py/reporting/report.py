"""A result in, its report out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike

from islr_py.arguments import flag, known_keywords
from islr_py.assess.checks.check import check
from islr_py.assess.findings.question import Question
from islr_py.assess.findings.report import with_findings
from islr_py.assess.performance import SEED, fold_count, performance, remember
from islr_py.assess.provenance import require_fit
from islr_py.assess.resampling.comparison import Comparison, compare
from islr_py.core.fit import Fit
from islr_py.core.result import Result
from islr_py.data.frames import Data, as_frame
from islr_py.errors import DataError, as_notes, quietly
from islr_py.formula.inputs import PerRow
from islr_py.numerics.random import RandomStream, using
from islr_py.reporting import assembly
from islr_py.reporting.output import FilePath, Report, check_destination, publish
from islr_py.results.document import Description


@known_keywords
def report(
    fit: Result | Sequence[Fit] | Mapping[str, Fit],
    path: FilePath | None = None,
    *,
    title: str | None = None,
    test: Data | None = None,
    teach: bool = False,
    order: PerRow = None,
    template: FilePath | None = None,
    css: FilePath | None = None,
) -> Report:
    """Write a report as one offline HTML file or a PDF; without a path, show it in a notebook.

    A model's report has its findings, estimates, checks, unusual rows and prediction error, and
    the code to reproduce it. It leaves the ``set_seed`` stream where it was.

    Parameters
    ----------
    fit : any result, or a list or dict of fits to compare
    path : str or Path, optional
        Ends in ``.html`` or ``.pdf``.
    title : str, optional
    test : table or path, optional
        Rows on which to measure the error. Without them a report uses out-of-bag or
        cross-validated predictions, or the training rows if the model is slow to refit.
    teach : bool
        Work out each statistic with this fit's numbers, and say what it means.
    order : str, array or Series, optional
        The rows' order in time or place, for the check on correlated errors.
    template, css : str or Path, optional
        A Jinja template that extends "report.html", and a style sheet to add.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> page = report(lm("mpg ~ horsepower", load_data("Auto")))
    >>> "The checks found" in page.html
    True
    """
    teach = flag("teach", teach)
    if path is not None:
        check_destination(path)
    with as_notes() as left_out:
        test = as_frame(test, "test") if isinstance(test, str | PathLike) else test
    with quietly(), using(RandomStream(SEED)):
        if isinstance(fit, Fit):
            description = _of_fit(fit, test, teach, order)
        elif isinstance(fit, Result):
            description = _of_result(fit, test, teach, order)
        elif isinstance(fit, list | tuple | Mapping) and len(fit):
            description = _of_several(fit, test, teach, order)
        else:
            kind = "an empty one" if isinstance(fit, list | tuple | Mapping) else type(fit).__name__
            raise DataError(
                f"report() takes a fitted model, or a list or dict of fits, not {kind}."
            )
    description = replace(description, notes=[*description.notes, *left_out])
    if title is not None:
        description = replace(description, title=str(title))
    return publish(description, path, template=template, css=css)


def _of_fit(fit: Fit, test: Data | None, teach: bool, order: PerRow) -> Description:
    found, checks = performance(fit, test), check(fit, order)
    description = with_findings(fit.describe(), fit, checks, Question())
    description = assembly.with_performance(assembly.with_checks(description, checks), found)
    return assembly.with_lessons(description, found) if teach else description


def _of_result(result: Result, test: Data | None, teach: bool, order: PerRow) -> Description:
    for name, value in {"test": test, "order": order}.items():
        if value is not None:
            raise DataError(
                f"{name}= is for a model that predicts a response, and this result "
                f"({result.title}) is not one. Leave it out."
            )
    description = result.describe()
    if result.info is not None:
        description = assembly.with_checks(description, check(result))
    return _untaught(description) if teach else description


def _of_several(
    fits: Sequence[Fit] | Mapping[str, Fit], test: Data | None, teach: bool, order: PerRow
) -> Description:
    listed = list(fits.values() if isinstance(fits, Mapping) else fits)
    for fit in listed:
        require_fit(fit, "compare")
    if len(listed) == 1:
        return _of_fit(listed[0], test, teach, order)
    if test is not None:
        comparison = compare(fits, test=test)
    elif all(fit.is_quick for fit in listed):
        comparison = compare(fits, k=fold_count(listed[0]), seed=SEED, n_jobs=1)
        _share_folds(comparison)
    else:
        comparison = compare(fits, k=None)
    checks = {name: check(fit, order) for name, fit in comparison.fits.items()}
    description = assembly.with_checks_of_each(comparison.describe(), checks)
    return _untaught(description) if teach else description


def _share_folds(comparison: Comparison) -> None:
    """Spare the checks a cross-validation of their own, if the comparison left out no row."""
    contest = comparison.contest
    if contest.splits is not None and not contest.notes:
        for name, fit in comparison.fits.items():
            remember(fit, contest.held[name], contest.splits)


def _untaught(description: Description) -> Description:
    note = "teach=True adds nothing here: its lessons are on a single model of a response."
    return replace(description, notes=[*description.notes, note])
