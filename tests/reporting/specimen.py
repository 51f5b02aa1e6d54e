"""Descriptions that between them use every kind of block, and the awkward cases of each."""

import numpy as np
import pandas as pd

from islr_py.results import document as d
from islr_py.results.code import PythonScript, RScript
from tests.plots.gallery import AWKWARD, awkward

LONG_NAME = "factor(a_very_long_column_name_without_any_spaces_in_it)" * 2
LONG_LINE = "lm(" + " + ".join(f"predictor_{i}" for i in range(40)) + ")"


def described(*blocks, **fields):
    return d.Description(
        "A title", "y ~ x", sections=[d.Section("results", "Results", blocks)], **fields
    )


def table(frame, **options):
    return d.Tabular(pd.DataFrame(frame), d.Prose("A caption."), **options)


def specimen(charts=None):
    rng = np.random.default_rng(2)
    hostile = " ".join(AWKWARD)
    words = d.Prose("Rows with a higher ", d.Name("weight"), " have a lower mpg. " * 6)
    finding = d.Prose("A curve in ", d.Name(LONG_NAME), " removes 21% of the residual variation.")
    grades = ("problem", "ok", "caution", "not assessed")
    verdicts = [d.Verdict("non_linearity", "Non-linearity", grades[0], finding)]
    verdicts += [
        d.Verdict(grade, f"Check {grade}", grade, d.Prose(hostile)) for grade in grades[1:]
    ]
    coefficients = pd.DataFrame(
        {
            "Estimate": [12345.678, -1.2345e-6, 0.5678, np.nan, -23.1],
            "Df": [1.0, 2, 389, 1, 1],
            "t value": [23.44, -120.1, 0.25, np.nan, 3],
            "p": [1e-20, 0.0123, 0.5, np.nan, 0.04996],
            hostile: AWKWARD,
        },
        pd.Index(["(Intercept)", "weight", LONG_NAME, "aliased", hostile], name="Term"),
    )
    wide = pd.DataFrame(rng.normal(size=(3, 25)) * 100).add_prefix("Wide")
    long = pd.DataFrame({"Slope": rng.normal(size=200)}, [f"row{i}" for i in range(200)])
    terms = [(-1.5, None), (2e-9, hostile), (-3, LONG_NAME)]
    terms += [(rng.normal(), f"term{i}") for i in range(200)]
    printout = "\n".join(["Coefficients:", "            Estimate" * 5, "weight  " + "1.0 " * 60])
    lesson = d.Lesson("t statistic", "t = β̂ / SE(β̂)", "t = −0.158 / 0.00645 = −24.5", words)
    figures = d.Panels([awkward()] if charts is None else charts, d.Prose(hostile))
    check = d.Section(
        "non_linearity", "Non-linearity", [verdicts[0], words, d.Verbatim(LONG_LINE, "Try"), lesson]
    )
    estimates = [words, d.Equation(hostile, terms), table(coefficients, p_values=["p"])]
    return d.Description(
        "Linear regression",
        f"mpg ~ {hostile}",
        {"Rows used": "392", "Rows dropped": "5, for missing values", "Weights": LONG_NAME},
        [d.Headline("R²", "0.688", "share of variance, training rows")] * 3
        + [d.Headline("Test error", "1.23 × 10⁻¹²", hostile)],
        [words, d.Prose(d.Name(hostile))],
        [
            d.Section("figures", "Figures", [figures, d.Bullets([words, finding])]),
            d.Section("checks", "Checks", [check], d.Part.CHECKS),
            d.Section("estimates", "Estimates", estimates, d.Part.ESTIMATES),
            d.Section(
                "large_tables", "Large tables", [table(wide), table(long), d.Verbatim(printout)]
            ),
        ],
        [hostile],
        PythonScript(f"lm({hostile!r})"),
        RScript(LONG_LINE),
        seed=0,
        verdicts=verdicts,
    )
