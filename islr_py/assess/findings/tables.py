"""The tables that stand behind the findings: of means, of coefficients and of tests."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from islr_py.assess.findings.account import Account
from islr_py.assess.findings.comparisons import cells
from islr_py.assess.findings.estimates import FIGURES
from islr_py.assess.findings.predictors import Covariate
from islr_py.assess.findings.term_tests import can_refit
from islr_py.inference.capabilities import has_least_squares
from islr_py.inference.coefficient_model import CoefficientModel
from islr_py.inference.effects.emmeans import emmeans
from islr_py.inference.long_factors import folded_columns, long_factors
from islr_py.results.document import Prose, Tabular, paragraph
from islr_py.results.wording import say

_MOST_MEANS = 12
# The first page has room for further factors up to this many rows.
_ENOUGH_MEANS = 8
_MOST_CLASSES = 6
_MOST_GRID_ROWS = 10_000
_TESTS = {"LR Chisq": "A likelihood-ratio", "Chisq": "A Wald"}


def coefficient_table(fit: CoefficientModel, level: float) -> Tabular:
    """R's coefficients, with the intervals of ``confint`` and their term's VIF."""
    design, table = fit.design, pd.DataFrame(fit.coefficient_table()).rename_axis("Coefficient")
    folded = long_factors(design) if has_least_squares(fit) else []
    is_profile = fit.profiles_intervals and can_refit(fit) and not folded
    is_wald = fit.profiles_intervals and not is_profile
    limits = np.full((len(table), 2), np.nan)
    found = fit.coefficient_intervals(level, fit.estimates if is_wald else None).to_numpy()
    limits[: len(found)] = found  # An ordinal model's thresholds come last, and have none.
    limits[fit.unbounded & (not is_profile)] = np.nan
    shown = {"Lower": limits[:, 0], "Upper": limits[:, 1]}
    if has_ratios := fit.response.kind == "survival":
        shown = {"Hazard ratio": np.where(fit.unbounded, np.nan, fit.estimates.values), **shown}
        with np.errstate(over="ignore"):
            shown = {header: np.exp(values) for header, values in shown.items()}
    for k, (header, values) in enumerate(shown.items(), 2):
        table.insert(k, header, values)
    statistic, p_column = map(str, table.columns[-2:])
    table[statistic] = table[statistic].round(2)
    if fit.estimates.satterthwaite:
        table.insert(4, "df", np.round(fit.estimates.df_of(), 1))
    if has_vif := len(design.terms.terms) > 1:
        factors = np.full(len(table), np.nan)
        for factor, columns in zip(fit.vif()["VIF"], design.term_columns.values(), strict=True):
            factors[fit.estimates.of_columns(columns)[:1]] = factor
        table["VIF"] = factors.round(2)
    table = table[~folded_columns(design)] if folded else table
    caption = say(
        "findings.captions.coefficients",
        level=f"{100 * level:.6g}%",
        kind="profile-likelihood" if is_profile else "Wald" if is_wald else "confidence",
        has_ratios=has_ratios,
        has_parts=any(re.search(r":|\b(ns|bs|poly)\(|\^|\.L$", k) for k in fit.estimates.names),
        has_vif=has_vif,
        has_interaction=any(len(term) > 1 for term in design.terms.terms),
        has_blank=table.iloc[:, 0].isna().any(),
        has_curves=fit.has_curves,
    )
    lines = [factor.described(fit.estimates.values, fit.unbounded) for factor in folded]
    caption = paragraph([caption, *lines, say("regression.folded.whole")]) if folded else caption
    return Tabular(table, caption, p_values=[p_column])


def test_tables(account: Account) -> list[Tabular]:
    """The tests of the terms, unless they would only repeat the coefficients' or cannot be made."""
    fit, basis, tests = account.fit, account.basis, account.tests
    sizes = [len(fit.estimates.of_columns(at)) for at in fit.design.term_columns.values()]
    is_plain = max(sizes, default=0) < 2 and not (basis.method or tests.separated)
    if is_plain or not (sizes and basis.has_errors) or fit.stopped_short:
        return []
    table = pd.DataFrame(tests.table).reindex(fit.design.terms.labels)
    table[table.columns[-1]] = tests.p_values
    if (table := table.drop(list(tests.long))).empty:
        return []
    if fit.link_name != "identity":
        table = table.rename(columns={"Sum Sq": "Deviance"})
    table.index = pd.Index([account.term_label(label) for label in table.index], name="Term")
    kind = next((kind for column, kind in _TESTS.items() if column in table), "An F")
    facts = {"kind": kind, "has_curves": fit.has_curves, "method": basis.method}
    facts["has_epsilon"] = "GG eps" in table
    return [Tabular(table, say("findings.captions.term_tests", **facts), [str(table.columns[-1])])]


def means_table(account: Account) -> Tabular | None:
    """For a model of factors alone: each one's means, crossed with those that it depends on."""
    fit, ranked = account.fit, account.ranked
    is_of_factors = all(p.factor is not None and not p.is_recoded for p in ranked)
    if not (ranked and is_of_factors) or fit.stopped_short or account.estimator.lone_terms:
        return None
    parts: list[pd.DataFrame] = []
    done: list[list[Covariate]] = []
    for predictor in ranked:
        if not any(predictor in group for group in done):
            group = [predictor, *account.partners(predictor, that_matter=True)]
            part = _means(account, group)
            if part is None or (parts and sum(map(len, parts)) + len(part) > _ENOUGH_MEANS):
                break
            parts.append(part)
            done.append(group)
    if not parts:
        return None
    table = pd.concat(parts).dropna(axis=1, how="all")
    subject = account.writer.scale.subject
    if fit.several_classes:
        subject = say("findings.subject.classes", response=account.names.name(fit.response.label))
    caption = say(
        "findings.captions.means",
        subject=subject,
        is_averaged=len(done[0]) < len(ranked),
        level="Lower" in table and f"{100 * account.level:.6g}%",
        tags=account.writer.tags[account.is_conditional :],
    )
    caption = Prose(caption, *[say("mixed.report.typical")] * account.is_conditional)
    return Tabular(table.rename_axis("Group"), caption)


def _means(account: Account, group: list[Covariate]) -> pd.DataFrame | None:
    """Only for the combinations that the data have, and that the model can estimate."""
    fit, basis, n_classes = account.fit, account.basis, len(account.fit.classes or ())
    whole = math.prod(p.n_in_grid for p in account.ranked)
    settings, total = cells(account.rows, group, _MOST_MEANS)
    if total > _MOST_MEANS or whole > _MOST_GRID_ROWS or n_classes > _MOST_CLASSES:
        return None
    options: dict[str, Any] = {"mode": "prob"} if n_classes > 2 else account.writer.scale.options
    options = options | ({} if fit.link_name == "identity" else {"type": "response"})
    means, _ = basis.run(emmeans, [p.name for p in group], level=account.level, **options)
    figures, labels, rows = means.tidy()[FIGURES[:3]].to_numpy(copy=True), means.labels, {}
    figures[account.estimator.is_unbounded(means.quantities) | (not basis.has_errors), 1:] = np.nan
    for setting in settings:
        at = np.all([value.is_in(labels[p.name]) for p, value in setting.at.items()], axis=0)
        if at.sum() != (n_classes if n_classes > 2 else 1):
            return None  # One of the factors is nested in another.
        name = ", ".join(f"{p.label} = {value.text}" for p, value in setting.at.items())
        rows[name] = figures[at, 0] if n_classes > 2 else figures[at][0]
    classes = [account.names.level(fit.response.label, k) for k in fit.response.class_labels]
    headers = classes if n_classes > 2 else ["Estimate", "Lower", "Upper"]
    table = pd.DataFrame.from_dict(rows, "index", columns=headers).dropna(how="all")
    return table if len(table) > 1 else None
