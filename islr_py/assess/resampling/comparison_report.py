"""A comparison's plots and report."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from islr_py.assess.classification.charts import roc_chart
from islr_py.assess.resampling.model_errors import Contest
from islr_py.core.fit import Fit
from islr_py.errors import count
from islr_py.results.charts import Axis, Chart, Guide, Intervals, Layer, Points
from islr_py.results.code import PythonScript, RScript
from islr_py.results.document import (
    Block,
    Description,
    Headline,
    Name,
    Panels,
    Part,
    Prose,
    Section,
    Tabular,
    joined,
)
from islr_py.results.readable import readable

if TYPE_CHECKING:
    from islr_py.assess.resampling.comparison import Comparison

_MOST_COEFFICIENTS = 60
_MOST_CURVES = 6
_MOST_NAMED = 4
_CLEAR_STANDARD_ERRORS = 2
_HEADERS = {
    "error": "Error",
    "se": "SE",
    "difference": "Above the least",
    "difference.se": "SE of difference",
    "training.error": "Training error",
    "training.AUC": "Training AUC",
}


def short_call(fit: Fit) -> str:
    """The call, marked if a search chose it."""
    return str(fit.call.python) + (", chosen by a search" if fit.procedure else "")


def error_charts(contest: Contest) -> list[Chart]:
    """Each model's error, with one standard error either side."""
    table, at = contest.table(), np.arange(len(contest.errors))
    if contest.is_training:
        title, layer = "Training error", Points(table["training.error"].to_numpy(), at, size=2)
        return [_by_model(contest, title, contest.loss.name, [layer])]
    error, se = table["error"].to_numpy(), table["se"].to_numpy()
    intervals = Intervals(at, error, error - se, error + se, horizontal=True)
    return [_by_model(contest, "Error ± 1 SE", contest.loss.name, [intervals])]


def difference_charts(contest: Contest) -> list[Chart]:
    """Each model's excess over the least error, with two paired standard errors either side."""
    table = contest.table()
    gap, margin = table["difference"].to_numpy(), _margins(table).to_numpy()
    intervals = Intervals(np.arange(len(gap)), gap, gap - margin, gap + margin, horizontal=True)
    title = f"Above the least ± {_CLEAR_STANDARD_ERRORS} SE"
    return [
        _by_model(contest, title, f"difference in {contest.loss.name}", [Guide(x=0), intervals])
    ]


def roc_charts(contest: Contest) -> list[Chart]:
    """The models' ROC curves overlaid, a few to a chart."""
    curves = list(contest.rankings.items())
    starts = range(0, len(curves), _MOST_CURVES)
    return [roc_chart(dict(curves[at : at + _MOST_CURVES])) for at in starts]


def _by_model(contest: Contest, title: str, label: str, layers: list[Layer]) -> Chart:
    names = Axis.of_levels("", list(contest.errors), reverse=True)
    return Chart(title, Axis(label), names, layers, alt=f"The {label} of each model.")


def _margins(table: pd.DataFrame) -> pd.Series:
    return _CLEAR_STANDARD_ERRORS * table["difference.se"]


def description(result: "Comparison", contest: Contest, python: PythonScript) -> Description:
    """The models, their coefficients side by side, their criteria, and their errors."""
    fits, criteria = result.fits, result.criteria
    first = next(iter(fits.values()))
    listed = pd.DataFrame({"Call": {name: short_call(fit) for name, fit in fits.items()}})
    models = Tabular(listed.rename_axis("Model"), Prose("The models, all fitted to the same rows."))
    blocks: list[Block] = [models, *_coefficient_blocks(result.coefficients, fits)]
    if not criteria.empty:
        caption = Prose(
            "Information criteria: lower is better.",
            " A model without a likelihood is left out." * bool(criteria["AIC"].isna().any()),
        )
        blocks.append(Tabular(criteria.dropna().rename_axis("Model"), caption))
    own_notes = [f"For {name!r}: {note}" for name, fit in fits.items() for note in fit.notes]
    facts = {"Models": f"{len(fits):,}", "Rows used": f"{first.nobs():,}"}
    return Description(
        result.title,
        first.design.response,
        {**facts, "Assessed": contest.method},
        _headlines(contest, criteria),
        [*_error_findings(contest), *_criteria_findings(criteria)],
        [Section("models", "The models", blocks, Part.ESTIMATES), _performance(result, contest)],
        [*result.notes, *own_notes],
        python,
        RScript(*(fit.r_code for fit in fits.values())),
        result.seed,
    )


def _coefficient_blocks(coefficients: pd.DataFrame, fits: Mapping[str, Fit]) -> list[Block]:
    if coefficients.empty:
        return []
    caption = "Coefficients. Each depends on its model's other terms and link."
    if len(coefficients) > _MOST_COEFFICIENTS:
        caption += f" These are the first {_MOST_COEFFICIENTS} of {len(coefficients):,}."
    if coefficients.shape[1] < len(fits):
        caption += " A model without one set of coefficients is left out."
    return [Tabular(coefficients.iloc[:_MOST_COEFFICIENTS].rename_axis("Term"), Prose(caption))]


def _performance(result: "Comparison", contest: Contest) -> Section:
    table = contest.table().rename(columns=_HEADERS).rename_axis("Model")
    caption = f"The {contest.loss.name}, {_where(contest)}."
    blocks: list[Block] = [Tabular(table, Prose(caption))]
    if not contest.is_training:
        paired = "The models meet the same rows, so a difference is better known than either error."
        blocks.append(Panels(result.charts(["error", "difference"]), Prose(paired)))
    if contest.rankings:
        blocks.append(Panels(result.charts("roc"), Prose(f"ROC curves, {_where(contest)}.")))
    heading = "How well they fit" if contest.is_training else "How well they predict"
    return Section("errors", heading, blocks, Part.PERFORMANCE)


def _where(contest: Contest) -> str:
    return contest.method if contest.splits is None else f"by {contest.method}"


def _headlines(contest: Contest, criteria: pd.DataFrame) -> list[Headline]:
    ranked = sorted(contest.errors, key=lambda name: contest.errors[name].error)
    kind = "training rows" if contest.is_training else "rows held out"
    headlines = [
        Headline(name, readable(contest.errors[name].error), f"{contest.loss.name}, {kind}")
        for name in (list(contest.errors) if contest.is_training else ranked)[:3]
    ]
    if not criteria.empty:
        least = criteria["AIC"]
        headlines.append(Headline("Least AIC", readable(least.min(), 4), str(least.idxmin())))
    return headlines


def _error_findings(contest: Contest) -> list[Prose]:
    if contest.is_training:
        return [
            Prose(
                "These errors are on the training rows, where a flexible model has the advantage, "
                "so they cannot rank the models. For that, run ",
                Name("compare(fits, k=10)"),
                " or give ",
                Name("test="),
                ".",
            )
        ]
    table, leader = contest.table(), contest.leader
    error = readable(contest.errors[leader].error)
    findings = [
        Prose(Name(leader), f" had the least {contest.loss.name}, {error}, {_where(contest)}.")
    ]
    others = table.drop(leader).sort_values("difference")
    is_clear = others["difference"] > _margins(others)
    is_close = others["difference"] <= _margins(others)
    if is_close.any():
        ending = " within two standard errors of that, too close to tell apart on these data."
        findings.append(_sentence(list(others.index[is_close]), ending))
    if is_clear.any():
        findings.append(
            _sentence(list(others.index[is_clear]), " worse by over two standard errors.")
        )
    return findings


def _sentence(names: list[str], ending: str) -> Prose:
    shown: list[str | Name] = [Name(name) for name in names[:_MOST_NAMED]]
    if len(names) > _MOST_NAMED:
        shown.append(count(len(names) - _MOST_NAMED, "other"))
    return Prose(joined(shown), " were" if len(names) > 1 else " was", ending)


def _criteria_findings(criteria: pd.DataFrame) -> list[Prose]:
    if criteria.empty:
        return []
    by_aic, by_bic = (Name(str(criteria[column].idxmin())) for column in ("AIC", "BIC"))
    among = "Among those with a likelihood, " if criteria["AIC"].isna().any() else ""
    if by_aic == by_bic:
        return [Prose(among, "AIC and BIC both favour ", by_aic, ".")]
    return [
        Prose(among, "AIC favours ", by_aic, "; BIC, which charges more for size, ", by_bic, ".")
    ]
