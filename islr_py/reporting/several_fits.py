"""A report of several fits: their coefficients side by side, their errors and their checks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from islr_py.arguments import one_of
from islr_py.assess.checks.check import check
from islr_py.assess.checks.result import Checks
from islr_py.assess.findings.account import Account
from islr_py.assess.findings.question import Question
from islr_py.assess.performance import SEED, fold_count, remember
from islr_py.assess.resampling.comparison import Comparison, compare, fitting_code
from islr_py.assess.resampling.comparison_report import calls_table
from islr_py.core.fit import Fit
from islr_py.data.frames import Data
from islr_py.errors import DataError
from islr_py.formula.inputs import PerRow
from islr_py.inference.capabilities import has_coefficients
from islr_py.inference.estimates import Covariance
from islr_py.inference.nesting import require_same_rows
from islr_py.inference.predictor_grids import plottable_predictors
from islr_py.reporting.papers.models import for_each, modelsummary
from islr_py.results import document as doc
from islr_py.results.code import RScript
from islr_py.results.wording import say


def description(
    models: Mapping[str, Fit] | Comparison, test: Data | None, order: PerRow, question: Question
) -> doc.Description:
    """The comparison, which opens with ``modelsummary`` and has each model's worst verdict."""
    if isinstance(models, Comparison):
        if test is not None:
            raise DataError("This comparison already has its errors. Give test= to compare().")
        fits, described = models.fits, models.describe()
    else:
        fits, described = dict(models), _compared(models, test)
    checks = {name: check(fit, order) for name, fit in fits.items()}
    verdicts = [_worst(name, found.verdicts()) for name, found in checks.items()]
    failing = [verdict.name for verdict in verdicts if verdict.verdict == "problem"]
    covariances = dict(zip(fits, for_each("vcov", question.vcov, fits), strict=True))
    table, sections = _side_by_side(fits, checks, question, covariances), described.sections
    # The coefficients of some models alone must not push the result of the contest off the page.
    if table and not all(map(_can_be_tabulated, fits.values())):
        sections = [*sections, doc.Section("coefficients", "Coefficients", [table])]
        table = None
    alert = say("report.alert.several_models", models=failing, is_all=len(failing) == len(fits))
    return replace(
        described,
        opening=table,
        sections=sections,
        findings=[*_in_focus(fits, checks, question, covariances), *described.findings],
        verdicts=verdicts,
        alert=alert if failing else None,
    )


def _compared(fits: Mapping[str, Fit], test: Data | None) -> doc.Description:
    listed = list(fits.values())
    if test is None:
        try:
            require_same_rows(listed, "compare")
        except DataError:
            return _unranked(fits)
    if test is not None or not all(fit.is_quick for fit in listed):
        return compare(fits, k=None, test=test).describe()
    comparison = compare(fits, k=fold_count(listed[0]), seed=SEED, n_jobs=1)
    contest = comparison.contest
    # Spare the checks a cross-validation of their own, if the comparison left out no row.
    if contest.splits is not None and contest.splits.sampling.is_plain and not contest.notes:
        for name, fit in fits.items():
            remember(fit, contest.held[name], contest.splits)
    return comparison.describe()


def _unranked(fits: Mapping[str, Fit]) -> doc.Description:
    """For fits whose errors are not comparable."""
    calls = calls_table(fits, say("report.several.calls"))
    return doc.Description(
        Comparison.title,
        ", ".join(dict.fromkeys(fit.design.response for fit in fits.values())),
        findings=[say("report.several.unranked")],
        sections=[doc.Section("models", "The models", [calls], doc.Part.ESTIMATES)],
        notes=[f"For {name!r}: {note}" for name, fit in fits.items() for note in fit.notes],
        python=fitting_code(fits),
        r=RScript(*(fit.r_code for fit in fits.values())),
    )


def _in_focus(
    fits: Mapping[str, Fit],
    checks: Mapping[str, Checks],
    question: Question,
    covariances: Mapping[str, Covariance],
) -> list[doc.Prose]:
    """What each model says of the predictors in focus that it has."""
    given = question.focus
    wanted = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    models = {name: fit for name, fit in fits.items() if has_coefficients(fit)}
    known = {name: plottable_predictors(fit.frame) for name, fit in models.items()}
    if wanted and not models:
        raise DataError("None of these models has standard errors, so leave out focus=.")
    every = list(dict.fromkeys(predictor for own in known.values() for predictor in own))
    focus, found = [one_of("focus", predictor, every) for predictor in wanted], []
    for name, fit in models.items():
        if own := [predictor for predictor in focus if predictor in known[name]]:
            asked = replace(question, focus=own, vcov=covariances[name])
            for passage in Account(fit, checks[name], asked).passages[: len(own)]:
                sentences = (claim.sentence for claim in passage)
                found += [say("report.several.finding", model=name, sentence=s) for s in sentences]
    return found


def _side_by_side(
    fits: Mapping[str, Fit],
    checks: Mapping[str, Checks],
    question: Question,
    covariances: Mapping[str, Covariance],
) -> doc.Tabular | None:
    """``modelsummary``, by default with the errors that each model's checks call for."""
    shown = {name: fit for name, fit in fits.items() if _can_be_tabulated(fit)}
    with_errors = [name for name, fit in shown.items() if has_coefficients(fit)]
    has_level = question.level != Question.level
    if not with_errors and (question.vcov is not None or has_level):
        raise DataError("None of these models has standard errors, so leave out vcov= and level=.")
    if not shown:
        return None
    vcov, corrected, broken = dict.fromkeys(shown), [], []
    for name in with_errors:
        errors = checks[name].corrected_errors
        if covariances[name] is not None or errors is None:
            vcov[name] = covariances[name]
        elif errors.family is None and errors.vcov is None:
            broken.append(name)
        else:
            corrected.append(name)
            vcov[name] = errors.vcov
            shown[name] = fits[name].update(family=errors.family) if errors.family else fits[name]
    grid = modelsummary(
        shown,
        vcov=vcov,
        statistic=["std.error", *["conf.int"] * has_level],
        level=question.level,
        labels=question.labels,
    )._grid
    blank = [doc.Figures()] * len(grid.columns)
    cells = [[doc.Figures(cell.text) for cell in row.cells] or blank for row in grid.rows]
    names = ["\N{EM SPACE}" * row.is_indented + row.label for row in grid.rows]
    headings = ["\n".join(filter(None, lines)) for lines in grid.columns]
    caption = say(
        "report.several.coefficients",
        notes=" ".join(grid.footnotes).removesuffix("."),
        corrected=corrected,
        broken=broken,
        lacking=[name for name in fits if name not in shown],
    )
    return doc.Tabular(pd.DataFrame(cells, names, headings, dtype=object), caption)


def _can_be_tabulated(fit: Fit) -> bool:
    try:
        modelsummary(fit)
    except DataError:
        return False
    return True


def _worst(model: str, verdicts: Sequence[doc.Verdict]) -> doc.Verdict:
    problems, cautions = (
        [found.name.lower() for found in verdicts if found.verdict == grade]
        for grade in ("problem", "caution")
    )
    if not problems + cautions:
        passed = say("report.each_model.passed", names=[found.name.lower() for found in verdicts])
        return doc.Verdict(model, model, "ok" if verdicts else "not assessed", passed)
    worst = str(doc.joined(problems or cautions)).capitalize()
    finding = say("report.each_model.flagged", worst=worst, cautions=problems and cautions)
    return doc.Verdict(model, model, "problem" if problems else "caution", finding)
