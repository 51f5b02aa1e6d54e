"""The findings' part of a report: its sentences, and the tables and plots behind them."""

from dataclasses import replace

from islr_py.assess.checks.result import Checks
from islr_py.assess.findings import tables
from islr_py.assess.findings.account import Account
from islr_py.assess.findings.groups import groups_section
from islr_py.assess.findings.plots import effect_figures
from islr_py.assess.findings.question import Question
from islr_py.assess.findings.survival_figure import survival_opening
from islr_py.assess.findings.term_tests import CLEAR
from islr_py.core.fit import Fit
from islr_py.errors import DataError
from islr_py.inference.capabilities import has_coefficients, has_random_effects
from islr_py.results import document as doc
from islr_py.results.code import Code, PythonCall, PythonScript, without_none
from islr_py.results.readable import p_phrase
from islr_py.results.wording import say

_FIRST_PAGE = 6


def with_findings(
    description: doc.Description, fit: Fit, checks: Checks, question: Question
) -> doc.Description:
    """A fit's own description, with all that a report says about effects.

    Whatever the model put in its section "estimates" comes before the table of coefficients.
    """
    if not has_coefficients(fit):
        given: dict[str, object] = {"focus": question.focus, "vcov": question.vcov}
        given["level"] = None if question.level == Question.level else question.level
        for name in (name for name, value in given.items() if value is not None):
            raise DataError(
                f"{name}= is for a model with coefficients and standard errors, and this one "
                f"({fit.title}) is not. Leave it out."
            )
        return description
    account = Account(fit, checks, question)
    # A hazard has no level to tabulate or plot, only ratios.
    is_relative = account.writer.scale.kind == "hazard"
    means = None if is_relative else tables.means_table(account)
    n_flagged = sum(verdict.verdict != "ok" for verdict in checks.verdicts())
    taken = (len(means.frame) if means else 0) + 3 * max(n_flagged - 2, 0)
    leading, rest = _split(account, _FIRST_PAGE - taken // 3)
    own = [b for part in description.sections if part.id == "estimates" for b in part.blocks]
    own.append(tables.coefficient_table(fit, account.level))
    blocks: list[doc.Block | doc.Section] = (
        [say("findings.captions.others", has_focus=bool(account.focus)), doc.Bullets(rest)]
        if rest
        else []
    )
    blocks += [_marked(block, account) for block in own]
    blocks += [*tables.test_tables(account), *([] if is_relative else effect_figures(account))]
    others = [section for section in description.sections if section.id != "estimates"]
    others += [groups_section(fit, account)] if has_random_effects(fit) else []
    overall = [h.p_value for h in description.headlines if h.p_value is not None]
    is_chance = len(account.terms) > 1 and account.is_own_valid and any(p >= CLEAR for p in overall)
    remarks = [*[say("findings.remark.chance")] * is_chance, *account.remarks]
    return replace(
        description,
        headlines=[_with_test(headline, account) for headline in description.headlines],
        opening=survival_opening(account) if is_relative else means,
        findings=[*leading, *[doc.paragraph(remarks)] * bool(remarks), *description.findings],
        sections=[doc.Section("estimates", "Estimates", blocks, doc.Part.ESTIMATES), *others],
        python=PythonScript(description.python, _findings_call(question)),
    )


def _findings_call(question: Question) -> PythonCall | None:
    """The line that gives the report's intervals, if the reader chose their errors."""
    if question.vcov is None:
        return None
    level = None if question.level == Question.level else question.level
    vcov = question.vcov if isinstance(question.vcov, str) else Code("vcov")
    given = without_none(focus=question.focus, vcov=vcov, level=level)
    return PythonCall("findings", [Code("fit")], given)


def _split(account: Account, room: int) -> tuple[list[doc.Prose], list[doc.Prose]]:
    """The sentences for the first page, and the rest. Those of one predictor stay together."""
    leading, rest = list[doc.Prose](), list[doc.Prose]()
    for k, passage in enumerate(account.passages):
        has_room = not (rest or account.focus) and len(leading) + len(passage) <= room
        is_leading = has_room or k < max(len(account.focus), 1)
        (leading if is_leading else rest).extend(statement.sentence for statement in passage)
    return leading, rest


def _with_test(headline: doc.Headline, account: Account) -> doc.Headline:
    """A test of the whole model rests on its own errors, so it is given only with them."""
    if headline.p_value is None:
        return headline
    test = p_phrase(headline.p_value) if account.is_own_valid else say("findings.captions.no_test")
    return replace(headline, meaning=f"{headline.meaning}, {test}")


def _marked(block: doc.Block | doc.Section, account: Account) -> doc.Block | doc.Section:
    """A table of the model's own tests says so, if the findings rest on other errors."""
    if account.is_own_valid or not (isinstance(block, doc.Tabular) and block.p_values):
        return block
    mark = say("findings.captions.own_errors", problems=account.problems)
    return replace(block, caption=doc.Prose(block.caption, " ", mark))
