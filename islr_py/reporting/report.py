"""A result in, its report out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import pandas as pd

from islr_py.arguments import flag, known_keywords, proportion
from islr_py.assess.checks.check import check
from islr_py.assess.findings.question import Question
from islr_py.assess.findings.report import with_findings
from islr_py.assess.performance import SEED, performance
from islr_py.assess.provenance import require_fit
from islr_py.assess.resampling.comparison import Comparison, named_fits
from islr_py.core.fit import Fit
from islr_py.core.result import Result
from islr_py.data.frames import Data, as_frame
from islr_py.errors import DataError, as_notes, quietly
from islr_py.formula.inputs import Inputs, PerRow
from islr_py.inference.capabilities import has_coefficients
from islr_py.inference.classical.result import ClassicalTest
from islr_py.inference.covariance import type_named
from islr_py.inference.effects.tukey_hsd import TukeyHSD
from islr_py.inference.estimates import Covariance
from islr_py.numerics.random import RandomStream, using
from islr_py.reporting import assembly
from islr_py.reporting.anonymous import without_rows
from islr_py.reporting.labelling import check_labels, with_labels
from islr_py.reporting.output import FilePath, Report, check_destination, publish
from islr_py.results.document import Description
from islr_py.results.wording import say


@known_keywords
def report(
    fit: Result | Sequence[Fit] | Mapping[str, Fit],
    path: FilePath | None = None,
    *,
    title: str | None = None,
    test: Data | None = None,
    teach: bool = False,
    order: PerRow = None,
    focus: str | Sequence[str] | None = None,
    vcov: Covariance = None,
    level: float = 0.95,
    labels: Mapping[Any, str] | None = None,
    rows: bool = True,
    template: FilePath | None = None,
    css: FilePath | None = None,
) -> Report:
    """Write a report as one offline HTML file or a PDF; without a path, show it in a notebook.

    A model's report has its findings, estimates, checks and prediction error, and the code to
    reproduce it. It leaves the ``set_seed`` stream where it was.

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
    focus : str or list, optional
        The predictors whose findings come first, whatever their p-values.
    vcov : str or matrix, optional
        The covariance for the findings, such as "HC3", in place of the one that the checks choose.
    level : float
        The confidence level of the findings and estimates.
    labels : dict, optional
        The names that readers see for variables: ``{"mpg": "Miles per gallon"}``.
    rows : bool
        False leaves out every row label and every table of rows.
    template, css : str or Path, optional
        A Jinja template that extends "report.html", and a style sheet to add.

    Notes
    -----
    If writing fails, a file already at the path stays as it was. A file that was read as data is
    never overwritten. With several fits, ``vcov`` may be a list with one for each.

    Large content is cut to fit: an equation to 24 terms, the effect plots to 12, and a table to
    1,000 rows and 60 columns. More than 20,000 points are drawn as a density or a sample, with the
    isolated points kept.

    Examples
    --------
    >>> from islr_py import lm, load_data
    >>> page = report(lm("mpg ~ horsepower", load_data("Auto")))
    >>> "The checks found" in page.html
    True
    """
    teach, rows = flag("teach", teach), flag("rows", rows)
    question = Question(focus, vcov, proportion("level", level), labels)
    if path is not None:
        check_destination(path)
    with as_notes() as left_out:
        test = as_frame(test, "test") if isinstance(test, str | PathLike) else test
    subject = _subject(fit)
    if isinstance(subject, Fit):
        # The lessons work each statistic out from all the rows.
        subject = subject.in_memory() if teach else subject.sampled()
        left_out += filter(None, [subject.sample_note])
    is_several, fits = isinstance(subject, dict | Comparison), _fits_behind(subject)
    check_labels(labels, fits)
    with quietly(), using(RandomStream(SEED)):
        if isinstance(subject, Fit):
            description = _of_fit(subject, test, teach, order, question)
        elif isinstance(subject, dict | Comparison):
            from islr_py.reporting import several_fits

            description = several_fits.description(subject, test, order, question)
        else:
            description = _of_result(subject, test, order, question)
    if teach and not isinstance(subject, Fit):
        from islr_py.assess.teaching.other_results import lessons_of

        if lessons := list(lessons_of(subject).values()):
            description = assembly.with_own_lessons(description, lessons)
        else:
            left_out.append(str(say("report.untaught")))
    description = replace(description, notes=[*description.notes, *left_out])
    # Models' names may be those of variables, and modelsummary has done the rest.
    if labels and not is_several:
        description = with_labels(description, labels, fits, _tables_behind(subject, fits))
    if not rows:
        description = without_rows(description)
    if title is not None:
        description = replace(description, title=str(title))
    return publish(description, path, template=template, css=css)


def _subject(given: object) -> Result | dict[str, Fit]:
    """One result, or two or more fits by name."""
    if isinstance(given, Result):
        return given
    if not isinstance(given, list | tuple | Mapping) or not given:
        kind = "an empty one" if isinstance(given, list | tuple | Mapping) else type(given).__name__
        raise DataError(f"report() takes a fitted model, or a list or dict of fits, not {kind}.")
    fits: list[Fit] = list(given.values() if isinstance(given, Mapping) else given)
    require_fit(fits[0], "compare")
    return fits[0] if len(fits) == 1 else named_fits([given], {})


def _fits_behind(subject: Result | dict[str, Fit]) -> list[Fit]:
    """The subject itself, or the fits that it holds."""
    named = subject.fits if isinstance(subject, Comparison) else subject
    held = named.values() if isinstance(named, dict) else [named, *vars(named).values()]
    return [fit for fit in held if isinstance(fit, Fit)]


def _tables_behind(subject: object, fits: Sequence[Fit]) -> list[pd.DataFrame]:
    """The data of the fits, or of a result such as survival curves that is no fit."""
    inputs: list[object] = [fit.bare_inputs for fit in fits] or [getattr(subject, "inputs", None)]
    return [each.data for each in inputs if isinstance(each, Inputs)]


def _of_fit(
    fit: Fit, test: Data | None, teach: bool, order: PerRow, question: Question
) -> Description:
    found, checks = performance(fit, test), check(fit, order)
    checks = checks if test is None else assembly.with_test_rows(checks, found)
    description = with_findings(fit.describe(), fit, checks, question)
    # A sample's squared error can miss the few rows that make most of the whole table's.
    if test is not None or fit.classes or not fit.holds_part_of_rows:
        description = assembly.with_performance(description, found)
    # The lessons work out the figures in the table of unusual rows.
    description = description if teach else assembly.without_sound_rows(description, checks)
    if _asks_robust_errors(fit, question):
        checks = checks._under_robust_errors()
    description = assembly.with_checks(description, checks, fit)
    return assembly.with_lessons(description, found) if teach else description


def _asks_robust_errors(fit: Fit, question: Question) -> bool:
    """Each kind that can be named allows for any variance. A matrix may be anything."""
    is_named = isinstance(question.vcov, str) and has_coefficients(fit)
    return is_named and type_named(str(question.vcov)) != "const"


def _of_result(result: Result, test: Data | None, order: PerRow, question: Question) -> Description:
    given = {"test": test, "order": order, "focus": question.focus, "vcov": question.vcov}
    given["level"] = None if question.level == Question.level else question.level
    for name, value in given.items():
        if value is not None:
            raise DataError(
                f"{name}= is for a model that predicts a response, and this result "
                f"({result.title}) is not one. Leave it out."
            )
    if isinstance(result, ClassicalTest):
        from islr_py.reporting.classical import page

        return page.description(result, question.labels)
    description = result.describe()
    is_checked = result.info or (isinstance(result, TukeyHSD) and result.vcov_given is None)
    return assembly.with_checks(description, check(result)) if is_checked else description
