"""Tables of tests of terms, for every model: each is worked out once, and headed as R heads it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from islr_py.arguments import matched, number, one_of, proportion
from islr_py.arrays import Floats, Ints, ratio
from islr_py.errors import DataError
from islr_py.formula.design import INTERCEPT, Design
from islr_py.formula.terms import Term
from islr_py.inference.nesting import columns_without
from islr_py.inference.submodels import Submodel, Submodels, WaldSubmodels
from islr_py.numerics.absorbed_least_squares import Solution
from islr_py.numerics.distributions import chi_squared_upper, f_or_chi_squared_upper, f_upper
from islr_py.results.tables import AnovaTable

# A model in a table: some columns of some refits.
_Choice = tuple[Submodels, Ints]

_AS_VARIANCE = {"Resid. Df": "Res.Df", "Resid. Dev": "RSS", "Deviance": "Sum of Sq"}


def anova_type(type: int | str) -> int:
    """1, 2 or 3, which car also writes in Roman numerals."""
    types: dict[int | str, int] = {1: 1, 2: 2, 3: 3, "I": 1, "II": 2, "III": 3}
    return types[one_of("type", type, types)]


def wald_test(test: str | None, has_dispersion: bool) -> str:
    """The test that ``test=`` asks for beside ``vcov=``: "Wald F", or "Wald" for the χ²."""
    if test in ("LR", "LRT", "Rao"):
        raise DataError(
            f'test="{test}" uses only the likelihood, so vcov= could not change it. Leave out '
            "test= for Wald tests under that covariance, or leave out vcov=."
        )
    test = matched("test", test or ("F" if has_dispersion else "Chisq"), ["F", "Chisq", "Wald"])
    return "Wald F" if test == "F" else "Wald"


def with_verdict(table: AnovaTable, level: float | None) -> AnovaTable:
    """A table of tests has no intervals, so ``level=`` adds a line on which rows pass it."""
    if level is None:
        return table
    p_values, cutoff = table.filter(regex=r"^Pr?\("), 1 - proportion("level", level)
    if p_values.shape[1] == 0:
        raise DataError('level= needs a test. Add test="Chisq" or test="F".')
    passed = ", ".join(map(str, table.index[p_values.iloc[:, -1] < cutoff])) or "none"
    return table.with_footer(
        f"Significant at {100 * level:.6g}% confidence (p < {cutoff:.6g}): {passed}"
    )


def sums_of_squares(design: Design, solution: Solution, squares: float, df: float) -> pd.DataFrame:
    """Type I by least squares: each term's squared effects, against residual ``squares``."""
    owners, size = design.assign + 1, len(design.terms.terms) + 1
    gains = solution.sequential_squares(owners, size)[1:]
    dfs = np.bincount(owners[solution.kept], minlength=size)[1:]
    labels = np.array(design.terms.labels, dtype=object)[dfs > 0].tolist()
    table = _f_tests(labels, gains[dfs > 0], dfs[dfs > 0], squares, df)
    table["Mean Sq"] = ratio(table["Sum Sq"].to_numpy(), table["Df"].to_numpy())
    return table[["Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"]]


def sequential_table(refits: Submodels, test: str) -> pd.DataFrame:
    """Type I by refitting: the deviance that each term removes from those before it."""
    if test.startswith("Wald"):
        labels = refits.frame.design.terms.labels
        rank, deviance, _ = np.array([refits.fitted(c) for c in refits.sequence()], np.float64).T
        return _wald_terms(labels, -np.diff(deviance), np.diff(rank), test, refits.test_df)
    table = _refitted_steps([(refits, columns) for columns in refits.sequence()], refits, test)
    table.index = pd.Index(["NULL", *refits.frame.design.terms.labels])
    return table[["Df", "Deviance", "Resid. Df", "Resid. Dev", *table.columns[4:]]]


def comparison_table(models: Sequence[Submodels], test: str | None) -> pd.DataFrame:
    """Each of several nested models against the one before, on the dispersion of the largest."""
    largest = min(models, key=lambda refits: refits.whole.df_residual)
    choices = [(refits, np.arange(refits.frame.design.width)) for refits in models]
    table = _refitted_steps(choices, largest, largest.chosen_test(test, "comparison"))
    return table.rename(columns=_AS_VARIANCE if largest.of_variance else {})


def wald_comparison_table(
    pairs: Sequence[WaldSubmodels], residual_df: Sequence[float], test: str
) -> pd.DataFrame:
    """As ``lmtest::waldtest``. Each pair is the smaller of two neighbours, within the larger."""
    gain = np.array([np.nan, *(pair.whole.deviance for pair in pairs)])
    df = -np.diff(residual_df, prepend=np.nan)
    error_df = np.array([np.nan, *(pair.test_df for pair in pairs)])
    columns = {"Res.Df": residual_df, "Df": df, **_wald_tests(gain, np.abs(df), test, error_df)}
    return pd.DataFrame(columns, [str(k + 1) for k in range(len(df))], dtype=float)


def steps_table(
    models: Sequence[Submodel],
    test: str,
    dispersion: float = 1.0,
    test_df: float = np.inf,
    *,
    tested_df: Floats | None = None,
    scores: Sequence[float] = (),
) -> pd.DataFrame:
    """The change in deviance from each model to the next: χ² = change / dispersion, F = χ² / df."""
    _, deviance, residual_df = np.array(models, dtype=np.float64).T
    df, gain = (np.append(np.nan, values[:-1] - values[1:]) for values in (residual_df, deviance))
    columns = {"Resid. Df": residual_df, "Resid. Dev": deviance, "Df": df, "Deviance": gain}
    if tested_df is None:
        tested_df = np.where(df == 0, np.nan, np.abs(df))
    if test == "Rao":
        columns["Rao"] = gain = np.sign(df) * [np.nan, *scores]
    scaled = ratio(gain * np.sign(df), dispersion)
    if test == "F":
        f = scaled / tested_df
        columns |= {"F": f, "Pr(>F)": f_or_chi_squared_upper(f, tested_df, test_df)}
    elif test != "none":
        columns["Pr(>Chi)"] = chi_squared_upper(scaled, tested_df)
    return pd.DataFrame(columns, [str(k + 1) for k in range(len(models))])


def marginal_table(
    refits: Submodels, type: int, test: str, with_intercept: bool = False
) -> pd.DataFrame:
    """Type II tests each term after all that do not contain it; type III, after all the others."""
    design = refits.frame.design
    tested = {
        label: (columns_without(design, [term, *design.terms.containing(term) * (type == 2)]), own)
        for term, (label, own) in zip(design.terms.terms, design.term_columns.items(), strict=True)
    }
    gains = {label: refits.gain(*columns) for label, columns in tested.items()}
    if type == 3 and with_intercept and design.terms.intercept:
        gains = {INTERCEPT: refits.intercept_gain()} | gains
    gain, df = np.reshape(list(gains.values()), (-1, 2)).T
    gain = np.where(df > 0, np.maximum(gain, 0), np.nan)
    if test == "F":
        return _f_tests(list(gains), gain, df, refits.error_squares, refits.whole.df_residual)
    scaled = ratio(gain, refits.dispersion)
    if test.startswith("Wald"):
        return _wald_terms(list(gains), scaled, df, test, refits.test_df)
    columns = {"LR Chisq": scaled, "Df": df, "Pr(>Chisq)": chi_squared_upper(scaled, df)}
    return pd.DataFrame(columns, list(gains))


def changes_table(
    refits: Submodels, choices: Sequence[Ints], terms: Sequence[Term], test: str, k: float
) -> pd.DataFrame:
    """A model, and its neighbour for each term dropped or added. All share its dispersion."""
    models = [refits.fitted(columns) for columns in choices]
    rank, deviance, residual_df = np.array(models, dtype=np.float64).T
    misfit = refits.misfit(deviance)
    with np.errstate(invalid="ignore"):
        df, gain, change = (
            np.append(np.nan, np.abs(values[1:] - values[0])) for values in (rank, deviance, misfit)
        )
    labels = [":".join(term) for term in terms]
    if test.startswith("Wald"):
        return _wald_terms(labels, gain[1:], df[1:], test, refits.test_df)
    tested_df = np.where(df > 0, df, np.nan)
    columns = {"Df": df}
    if refits.of_variance:
        columns |= {"Sum of Sq": gain, "RSS": deviance}
    elif refits.shows_deviance:
        columns["Deviance"] = deviance
    if (criterion := refits.criterion(misfit)) is not None:
        columns["AIC"] = criterion + number("k", k, 0) * rank
    if test == "F":
        error_df = np.minimum(residual_df, residual_df[0])
        f = ratio(gain / tested_df, ratio(np.minimum(deviance, deviance[0]), error_df))
        columns |= {"F value": f, "Pr(>F)": f_upper(f, tested_df, error_df)}
    elif test != "none":
        names = ("LRT", "scaled dev.")
        if test == "Rao":
            scores = [_score((refits, choices[0]), (refits, other)) for other in choices[1:]]
            names = ("Rao score", "scaled Rao sc.")
            change = ratio(np.array([np.nan, *scores]), refits.dispersion)
        if not refits.of_variance:
            columns[names[bool(np.isfinite(refits.test_df))]] = change
        columns["Pr(>Chi)"] = chi_squared_upper(change, tested_df)
    return pd.DataFrame(columns, ["<none>", *labels])


def _refitted_steps(choices: Sequence[_Choice], largest: Submodels, test: str) -> pd.DataFrame:
    models = [refits.fitted(columns) for refits, columns in choices]
    scores = [_score(*pair) for pair in pairwise(choices)] if test == "Rao" else []
    return steps_table(models, test, largest.dispersion, largest.test_df, scores=scores)


def _score(*pair: _Choice) -> float:
    (refits, columns), larger = sorted(pair, key=lambda choice: choice[0].fitted(choice[1]).rank)
    return refits.score(columns, *larger)


def _wald_tests(
    statistics: Floats, df: Floats, test: str, error_df: Floats | float
) -> dict[str, Floats]:
    """Wald's χ², or F = χ² / df."""
    statistics = np.where(df > 0, np.maximum(statistics, 0), np.nan)
    if test == "Wald":
        return {"Chisq": statistics, "Pr(>Chisq)": chi_squared_upper(statistics, df)}
    f = ratio(statistics, df)
    return {"F": f, "Pr(>F)": f_upper(f, df, error_df)}


def _wald_terms(
    labels: Sequence[str], statistics: Floats, df: Floats, test: str, error_df: float
) -> pd.DataFrame:
    """As ``car::Anova`` lays them out: an F test has a row for its denominator's df."""
    table = pd.DataFrame({"Df": df, **_wald_tests(statistics, df, test, error_df)}, list(labels))
    if test == "Wald":
        return table
    return pd.concat([table, pd.DataFrame({"Df": float(error_df)}, ["Residuals"])])


def _f_tests(
    labels: Sequence[str], gains: Floats, df: Floats | Ints, squares: float, residual_df: float
) -> pd.DataFrame:
    """F = (gain / df) / (residual squares / residual df), over a row for the residuals."""
    f = ratio(ratio(gains, df.astype(np.float64)), ratio(squares, residual_df))
    every_df = np.append(df, residual_df)
    columns = {
        "Sum Sq": np.append(gains, squares),
        "Df": every_df if (every_df % 1).any() else every_df.astype(np.int64),
        "F value": np.append(f, np.nan),
        "Pr(>F)": np.append(f_upper(f, df, residual_df), np.nan),
    }
    return pd.DataFrame(columns, [*labels, "Residuals"])
