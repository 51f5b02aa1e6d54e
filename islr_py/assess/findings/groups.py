"""A mixed model's groups in its report: the variances, and each group's effects and line."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from islr_py.assess.findings.account import Account
from islr_py.errors import DataError
from islr_py.inference.group_plots import group_lines, variance_chart
from islr_py.inference.mixed_model import MixedModel
from islr_py.results.document import Block, Panels, Part, Section, Tabular
from islr_py.results.wording import say

_MOST_CATERPILLARS = 6
# Each limit takes a dozen searches over all the other parameters.
_MOST_PROFILED, _MOST_PROFILED_ROWS = 4, 2_000


def groups_section(fit: MixedModel, account: Account) -> Section:
    """With the reader's level and names. The lines follow the predictor in focus, if they can."""
    link = None if fit.link_name == "identity" else fit.link_name
    has_slopes = any(fit.term_of(part).effects.terms for part in fit.components)
    effects = fit.charts("ranef", level=account.level)[:_MOST_CATERPILLARS]
    blocks: list[Block] = [
        _variance_table(fit, account),
        Panels([variance_chart(fit)], say("mixed.report.shares", link=link, has_slopes=has_slopes)),
        Panels(effects, say("mixed.report.effects", link=link)),
    ]
    ranked = [predictor.name for predictor in account.ranked]
    if lines := group_lines(fit, ranked, len(account.focus)):
        blocks.append(replace(lines, charts=[replace(c, title="") for c in lines.charts]))
    return Section("groups", "The groups", blocks, Part.ESTIMATES)


def _variance_table(fit: MixedModel, account: Account) -> Tabular:
    spreads = fit.spreads(account.names.name)
    table = pd.Series(spreads).rename_axis("Random effect").to_frame("Estimate")
    is_small = len(spreads) <= _MOST_PROFILED and len(fit.frame) <= _MOST_PROFILED_ROWS
    if is_small and fit.is_quick and fit.converged and account.basis.has_errors:
        with suppress(DataError):  # A separated fit has no profile.
            table[["Lower", "Upper"]] = np.asarray(fit.confint("theta_", account.level))
    facts = {"has_correlations": any(len(part.columns) > 1 for part in fit.components)}
    level = "Lower" in table and account.level
    return Tabular(table, say("mixed.report.variances", level=level, **facts))
