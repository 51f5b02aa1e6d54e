"""A subset search's charts, report and lesson."""

import numpy as np

from islr_py.arguments import one_of
from islr_py.arrays import ratio
from islr_py.assess.teaching.arithmetic import ONE, Lessons, Number, lesson, line
from islr_py.assess.teaching.whole_fit import CP
from islr_py.core.result import NamedCharts
from islr_py.models.regsubsets.fit import CRITERIA, SubsetFit
from islr_py.models.shared.candidates_report import estimates_section, largest_findings
from islr_py.numerics.ranking import largest
from islr_py.results.charts import Axis, Band, Chart, Layer, Line, Points, Regions
from islr_py.results.document import Block, Description, Headline, Panels, Section, Tabular
from islr_py.results.readable import readable
from islr_py.results.wording import say

_MOST_MODELS = 30
_MOST_COLUMNS = 40
_SCALES = {"bic": "bic", "Cp": "cp", "cp": "cp", "adjr2": "adjr2", "r2": "rsq", "cv": "cv"}
_LABELS = {"size": "Size", "rss": "RSS", "rsq": "R²", **CRITERIA, "cv_se": "Its SE"}
_IN_A_SENTENCE = CRITERIA | {"cv": "cross-validation", "adjr2": "adjusted R²"}


def subset_charts(fit: SubsetFit, scale: str = "bic") -> list[Chart]:
    """R's plot: the models from best to worst, with a filled cell for each column in them."""
    criteria = fit.criteria.dropna(axis=1)
    name = _SCALES[one_of("scale", scale, [k for k, v in _SCALES.items() if v in criteria])]
    values = criteria[name].to_numpy()
    rows = largest(values if name in ("adjr2", "rsq") else -values, _MOST_MODELS)
    which = fit.found.which[rows]
    columns = np.arange(which.shape[1])
    if len(columns) > _MOST_COLUMNS:
        columns = np.sort(largest(which.sum(axis=0), _MOST_COLUMNS))
    y, x = np.nonzero(which[:, columns])
    cells = np.where(which[:, columns], 0, -1)
    layers = [
        Regions(np.arange(len(columns)), np.arange(len(rows)), cells),
        Points(x, y, marker="square"),
    ]
    chart = Chart(
        f"Models ranked by {_LABELS[name]}",
        Axis.of_levels("", [fit.design.columns[j] for j in columns]),
        Axis.of_levels(_LABELS[name], [readable(v, 4) for v in values[rows]], reverse=True),
        layers,
        alt=f"The columns in each model, with the best by {_LABELS[name]} at the top.",
        size=(6.5, 2.2 + 0.17 * len(rows)),
    )
    return [chart]


def criteria_charts(fit: SubsetFit) -> list[Chart]:
    """RSS and each criterion against size, with the best marked."""
    criteria, best = fit.criteria, fit.best
    leading = criteria.drop_duplicates("size")
    charts = []
    for name in ["rss", *best]:
        x, y = leading["size"], leading[name]
        layers: list[Layer] = [Line(x, y, markers=len(x) <= _MOST_MODELS)]
        if name == "cv":
            layers.insert(0, Band(x, y - leading["cv_se"], y + leading["cv_se"]))
        if name in best:
            row = criteria.loc[[best[name]]]
            layers.append(Points(row["size"], row[name], "diamond", 2, colour="accent"))
        label, axis = _LABELS[name], Axis("Number of columns", integers=True)
        charts.append(Chart(label, axis, Axis(label), layers, alt=f"{label} against model size."))
    return charts


def describe(fit: SubsetFit) -> Description:
    """The whole report."""
    row, n_columns = fit.criteria.iloc[fit.id - 1], len(fit.frame.predictor_columns)
    response, is_wide = fit.design.response, np.isnan(fit.found.full_rss)
    is_extended = fit.criterion == "bic" and is_wide
    chooser = "extended BIC" if is_extended else _IN_A_SENTENCE[fit.criterion]
    headlines = [
        Headline("Columns", f"{int(row['size']):,}", f"of {n_columns:,}, chosen by {chooser}"),
        Headline("R²", readable(row["rsq"]), "training rows, flattered by the search"),
        Headline("Adjusted R²", readable(row["adjr2"]), "allows for size, not for the search"),
    ]
    chosen = say(
        "candidates.subsets.chosen",
        criterion=chooser,
        size=int(row["size"]),
        n_columns=n_columns,
        is_weighted=fit.frame.weights is not None,
        r_squared=row["rsq"],
        has_intercept=fit.search.intercept,
        response=response,
    )
    findings, best = [chosen], {name: fit.sizes[at - 1] for name, at in fit.best.items()}
    if not is_wide and len(set(best.values())) != 1:
        sizes = [f"{size} by {_IN_A_SENTENCE[name]}" for name, size in best.items()]
        findings.append(say("candidates.subsets.best_sizes", sizes=sizes))
    estimates, caveat = fit._coefficients(None), say("candidates.subsets.caveat")
    section = estimates_section(fit, estimates, f"predicted {response}", caveat)
    findings += largest_findings(fit, estimates)
    return fit.description(headlines, findings, [section, _comparison(fit)])


def _comparison(fit: SubsetFit) -> Section:
    """The criteria by size, and the columns of each model."""
    table = fit.criteria.dropna(axis=1).rename(columns=_LABELS)
    start = max(0, min(fit.id - _MOST_MODELS // 2, len(table) - _MOST_MODELS))
    shown = table.iloc[start : start + _MOST_MODELS]
    counts = {"shown": len(shown), "total": len(table)}
    blocks: list[Block] = [
        Panels(criteria_charts(fit), say("candidates.captions.criteria")),
        Panels(subset_charts(fit), say("candidates.captions.subsets", **counts)),
        Tabular(shown, say("candidates.captions.models", **counts)),
    ]
    return Section("models_compared", "The models compared", blocks)


def subset_lesson(fit: SubsetFit) -> Lessons:
    chosen, n = fit.criteria.iloc[fit.id - 1], Number(fit.nobs())
    size, first = int(fit.sizes[fit.id - 1]), int(fit.search.intercept)
    df, df_text = (n - size - 1, "(n − d − 1)") if first else (n - size, "(n − d)")
    lost = (ONE - chosen["rsq"]) * (n - 1 if first else n) / df
    formula = f"adjusted R² = 1 − (1 − R²) {'(n − 1)' if first else 'n'} / {df_text}"
    lines = [line("adjusted R²", ONE - lost, chosen["adjr2"])]
    lessons = lesson("adjusted R2", "subset_r_squared", formula, lines)
    rss, cp, fitted = chosen["rss"], chosen["cp"], size + first
    variance = float(ratio(rss, cp + fit.nobs() - 2 * fitted))
    lines = [
        line(
            "Cp",
            (Number(rss) + Number(2) * size * variance) / n,
            (rss + 2 * size * variance) / n.value,
        ),
        line("Mallows' Cp", Number(rss) / variance + Number(2) * fitted - n, cp),
    ]
    formula = f"{CP}\nMallows' Cp = RSS / σ̂² + 2 {'(d + 1)' if first else 'd'} − n"
    return lessons | lesson("Cp", "cp", formula, lines, d=size, is_searched=True)


CHARTS: NamedCharts = {"subsets": subset_charts, "criteria": criteria_charts}
