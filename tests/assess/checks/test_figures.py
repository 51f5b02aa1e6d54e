"""Every figure in a check is one that a public function gives for the user's own fit."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import skew

import islr_py as islr
from islr_py.results.readable import as_typed
from tests.benchmarks.check_rates import CORRECT, DEFECTIVE, drawn, run_remedy

pytestmark = pytest.mark.filterwarnings("ignore::islr_py.IslrWarning")

NUMBER = re.compile(r"(?<![\w.])−?\d[\d,]*(?:\.\d+)?(?: × 10\S+?(?=[.,]? |\.$))?")
ROWS = re.compile(r"\brows? (\d+(?:(?:, | and )\d+)*)( and \d+ more)?")
SHARED = ("collinearity", "grouped_rows", "missing_data")
MAKERS = CORRECT | {label: make for label, (_, make) in DEFECTIVE.items()}


def named_rows(finding):
    found = ROWS.search(finding)
    return [int(label) for label in re.findall(r"\d+", found[1].removesuffix(" more"))]


def pearson(fit):
    return fit.residuals(type="pearson")[fit.hatvalues().index]


def of_rows(fit, data, finding):
    """The diagnostics of the rows named, and what refitting without them gives."""
    if not ROWS.search(finding):
        return [fit.cooks_distance().max()]
    if " more" in finding:
        return None
    rows = named_rows(finding)
    figures = [
        1,
        *(verb(fit)[rows] for verb in (islr.rstudent, islr.cooks_distance, islr.hatvalues)),
    ]
    if "without" in finding:
        after, errors = islr.without_rows(fit, rows), np.sqrt(np.diag(fit.vcov()))
        shifts = (after.coef() - fit.coef()).abs() / errors
        figures += [fit.coef(), after.coef(), shifts, fit.sigma(), after.sigma()]
    return figures


def of_curve(fit, data, finding, remedy):
    terms = re.search(r"Using (.*) would", finding)
    if terms and not remedy.startswith('update(fit, ". ~'):
        return None  # The remedy is another check's, or none.
    return (
        [len(data), 100 * (1 - run_remedy(remedy, fit, data).deviance() / fit.deviance())]
        if terms
        else [len(data)]
    )


def of_spread(fit, data, finding):
    """The SD of the residuals in each level or fifth of each predictor, and those parts' ends."""
    residuals, figures = pearson(fit), [fit.nobs()]
    for x in (fit.fitted(), *(data.loc[residuals.index, name] for name in fit.design.predictors)):
        is_few = x.dtype.kind not in "if" or x.round(9).nunique() <= 4
        parts = x if is_few else np.floor((x.round(9).rank() - 0.5) / len(x) * 5)
        figures.append(residuals.groupby(parts).std())
        figures += [x.groupby(parts).agg(["min", "max"])] if x.dtype.kind in "if" else []
    return figures


def of_hazards(fit, data, name, finding, remedy):
    """A test is cox_zph's, or the likelihood ratio against the model named, or else says what."""
    if re.search("robust score|without the influential", finding):
        return None
    figures = [0.001, 10, fit.nevent, len(fit.coef()), islr.cox_zph(fit)["p"]]
    if name == "influence" and ROWS.search(finding):
        after = islr.without_rows(fit, named_rows(finding))
        figures.append((after.coef() - fit.coef()).abs() / np.sqrt(np.diag(fit.vcov())))
    if name == "nonlinearity" and (term := re.search(r"straight line in (\w+)", finding)):
        curved = fit.update(f". ~ . - {term[1]} + ns({term[1]}, 3)")
        figures.append(islr.anova(fit, curved).iloc[-1, -1])
    pair = re.search(r"of (\w+) (?:and|depends on) (\w+)", finding)
    if name == "nonlinearity" and pair:
        figures += [
            range(16),
            islr.anova(fit, fit.update(f". ~ . + {pair[1]}:{pair[2]}")).iloc[-1, -1],
        ]
    return figures


def allowed(fit, data, name, finding, remedy):
    if fit.response.kind == "survival" and name not in SHARED:
        return of_hazards(fit, data, name, finding, remedy)
    """The figures that public functions give, for the check of this name."""
    if name in ("outliers", "influence"):
        return of_rows(fit, data, finding)
    if name == "nonlinearity":
        return of_curve(fit, data, finding, remedy)
    if name == "nonconstant_variance":
        return of_spread(fit, data, finding)
    if name == "correlated_errors":
        e = pearson(fit)
        e = (e.iloc[np.argsort(data.t[e.index])] if "t" in data else e).to_numpy() - e.mean()
        return [e[1:] @ e[:-1] / (e @ e)]
    if name == "collinearity":
        table = fit.vif()
        return [table.to_numpy()]
    if name == "overdispersion":
        repeats = data.w if finding.startswith("Case by case") else 1
        return [(pearson(fit) ** 2 / repeats).sum() / fit.df_residual]
    if name == "grouped_rows":
        column = re.search(r"groups by (\w+)", finding)
        matrices = [fit.vcov(), fit.vcov(cluster=column[1])] if column else []
        return [len(data), data.nunique(), *(np.sqrt(np.diag(v)) for v in matrices)]
    if name == "missing_data":
        lost = len(data) - fit.nobs()
        return [lost, len(data), 100 * lost / len(data), data.isna().sum()]
    y, mean = data.y, fit.fitted()
    counts = pd.Series([(mean < 0).sum(), ((mean < 0) | (mean > 1)).sum(), y.value_counts().max()])
    zeros = [(y == 0).sum(), np.exp(-mean).sum()]
    return [len(y), counts, 100 * counts / len(y), y.max(), y.min(), *zeros, skew(pearson(fit))]


@pytest.mark.parametrize("label", [label for label in MAKERS if "covariances" not in label])
def test_each_figure_comes_from_a_public_function(label):
    fit, data = drawn(label, MAKERS[label], 120, 3, 0)
    checks = islr.check(fit, "t" if "t" in data else None)
    table = checks.table.drop(["separation", "overfitting", "class_imbalance"], errors="ignore")
    pieces = {found.id: found.finding.pieces for found in checks.verdicts()}
    for name, (verdict, finding, remedy) in table.iterrows():
        # Names, terms and row labels are not figures.
        words = "".join(piece for piece in pieces.get(name, ()) if isinstance(piece, str))
        figures = NUMBER.findall(re.sub(r"\d+ more", "", words))
        if verdict == "not assessed" or not figures:
            continue
        if (public := allowed(fit, data, name, finding, remedy)) is None:
            continue
        values = np.concatenate([np.ravel(part) for part in public]).astype(float)
        for figure in figures:
            typed = as_typed(figure.rstrip(","))
            digits, _, exponent = typed.partition("e")
            unit = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
            assert np.nanmin(np.abs(values - float(typed))) <= 0.501 * unit, (figure, finding)
