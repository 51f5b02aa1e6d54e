"""What is measured, on which data, against whom, and how fast it should be."""

from dataclasses import dataclass, field
from functools import partial

from tests.benchmarks.tables import (
    book,
    censored,
    friedman,
    grouped,
    large,
    large_binary,
    of_lme4,
    panel,
    repeated,
    wide,
    with_held_out,
)

OURS, PYTHON, R = "tests.benchmarks.ours", "tests.benchmarks.peers", "tests/benchmarks/peers.R"
COMMANDS = "tests.benchmarks.commands"

_AUTO = ["cylinders", "displacement", "horsepower", "weight", "acceleration", "year", "origin"]
TABLES = {
    "100k": partial(large, 10**5),
    "200k": partial(large, 200_000),
    "1m": partial(large, 10**6),
    "10m": partial(large, 10**7),
    "100k binary": partial(large_binary, 10**5),
    "1m binary": partial(large_binary, 10**6),
    "10m binary": partial(large_binary, 10**7),
    "500 firms": partial(panel, 5_000, 500),
    "500 firms, binary": partial(panel, 5_000, 500, response="binary"),
    "10k firms": partial(panel, 10**6, 10_000),
    "10k firms, 20 years": partial(panel, 10**6, 10_000, 20),
    "10k firms, 1k years": partial(panel, 10**6, 10_000, 1_000),
    "10k firms, binary": partial(panel, 10**6, 10_000, response="binary"),
    "10k firms, 20 years, counts": partial(panel, 10**6, 10_000, 20, "count"),
    "15k": partial(friedman, 15_000),
    "50k": partial(friedman, 50_000),
    "5k times": partial(censored, 5_000),
    "200k times": partial(censored, 200_000),
    "200k tied times": partial(censored, 200_000, ties=True),
    "200k times in strata": partial(censored, 200_000, stratum_size=20),
    "2m times": partial(censored, 2_000_000),
    "wide": partial(wide, 500, 2_000),
    "repeated": partial(repeated, 300),
    "sleepstudy": partial(of_lme4, "sleepstudy", ["Reaction", "Days"], ["Subject"]),
    "InstEval": partial(of_lme4, "InstEval", ["y"], ["service", "s", "d"]),
    "nested": partial(grouped, 60_000, 6_000, 2_000, is_nested=True),
    "VerbAgg": partial(
        of_lme4, "VerbAgg", ["Anger"], ["r2", "Gender", "btype", "situ", "id", "item"]
    ),
    "20k groups": partial(grouped, 10**6, 20_000),
    "Auto": partial(book, "Auto", "mpg", _AUTO),
    "Auto horsepower": partial(book, "Auto", "mpg", ["horsepower"]),
    "Hitters": partial(book, "Hitters", "Salary"),
    "Wage": partial(book, "Wage", "wage", ["year", "age", "education"]),
    "Boston": lambda: with_held_out(book("Boston", "medv")),
    "OJ": lambda: with_held_out(book("OJ", "Purchase")),
}

# The large tables' model matrix has 21 columns of doubles.
_MEGABYTES_PER_ROW = 21 * 8 / 1e6
# Methods with no target of their own may take twice R's time, or up to a second.
_HALF_SPEED = {"speed": 0.5, "quick_enough": 1.0}


@dataclass(frozen=True)
class Side:
    """A function in one of the sources, by default on the case's table.

    A peer's answer may differ from ours by ``tolerance`` of its size. ``speed`` is the least that
    its time over ours should be, unless we take under ``quick_enough`` seconds.
    """

    name: str
    source: str
    function: str
    tolerance: float = 1e-9
    speed: float | None = None
    quick_enough: float = 0.0
    table: str | None = None


@dataclass(frozen=True)
class Case:
    """``function`` names our side. Every side is passed the ``settings``.

    A case that ``is_slow`` runs only when it is asked for by its whole name.
    """

    name: str
    title: str
    table: str
    function: str
    peers: list[Side]
    settings: dict = field(default_factory=dict)
    most_megabytes: float | None = None
    is_slow: bool = False
    source: str = OURS

    def is_among(self, names):
        """Whether these names, or beginnings of names, ask for this case. None means all."""
        return self.name in names if self.is_slow else self.name.startswith(tuple(names) or "")

    @property
    def ours(self):
        return Side("islr_py", self.source, self.function)


def _twice_the_matrix(rows):
    return 2 * rows * _MEGABYTES_PER_ROW


def _scaling(name, function, ending):
    """Ten times the rows, twice over. The estimates differ, so they are not compared."""
    return [
        Case(
            f"{name}-scaling-{size}",
            f"`{name}`, {rows:,} rows",
            size + ending,
            function,
            [Side("a tenth of the rows", OURS, function, speed=1 / 12, table=tenth + ending)],
            most_megabytes=_twice_the_matrix(rows),
        )
        for size, tenth, rows in [("1m", "100k", 10**6), ("10m", "1m", 10**7)]
    ]


LINEAR = [
    Case(
        "lm-large",
        "`lm`, 1,000,000 rows",
        "1m",
        "linear",
        [
            Side("fixest", R, "linear_fixest", 1e-7, speed=2),
            Side("pyfixest", PYTHON, "linear_pyfixest", 1e-7, speed=2),
            Side("R", R, "linear", speed=2),
            Side("statsmodels", PYTHON, "linear_statsmodels", speed=2),
        ],
        most_megabytes=_twice_the_matrix(10**6),
    ),
    Case(
        "lm-diagnostics",
        "The same, with diagnostics",
        "1m",
        "diagnostics",
        [Side("R with car", R, "diagnostics", speed=4)],
        most_megabytes=_twice_the_matrix(10**6),
    ),
    Case(
        "check",
        "The same `lm`, with `check`",
        "1m",
        "checked",
        [Side("the fit alone", OURS, "linear", speed=1 / 15)],
    ),
    Case(
        "glm-large",
        "Logistic `glm`, 1,000,000 rows",
        "1m binary",
        "logistic",
        # The others stop by their own rules, and so not on R's digits.
        [
            Side("glum, without errors", PYTHON, "logistic_glum", 1e-3, speed=4),
            Side("statsmodels", PYTHON, "logistic_statsmodels", 1e-3, speed=1.5),
            Side("fixest", R, "logistic_fixest", 1e-3, speed=1.5),
            Side("R", R, "logistic", speed=1.5),
        ],
        most_megabytes=_twice_the_matrix(10**6),
    ),
    Case(
        "avg-slopes",
        "Logistic `glm` and `avg_slopes`, 100,000 rows, 4 predictors",
        "100k binary",
        "average_slopes",
        # R's standard errors come from forward differences.
        [Side("R with marginaleffects", R, "average_slopes", 1e-4, speed=5)],
    ),
    Case(
        "lm-auto",
        "`lm` on Auto, summary printed",
        "Auto",
        "printed_summary",
        [
            Side("R", R, "printed_summary"),
            Side("statsmodels", PYTHON, "printed_summary_statsmodels", speed=2),
        ],
    ),
    Case(
        "boot",
        "`boot(fit, R=1000)` on Auto",
        "Auto horsepower",
        "bootstrap",
        [
            Side("R", R, "bootstrap", speed=5),
            Side("a statsmodels loop", PYTHON, "bootstrap_statsmodels", 0.1),
        ],
    ),
    Case(
        "import",
        "`from islr_py import *`",
        "Auto",
        "import_package",
        [Side("`import pandas, scipy.stats`", OURS, "import_pandas_and_scipy", speed=1 / 1.25)],
    ),
    Case(
        "report",
        "HTML report of `lm` on Auto",
        "Auto",
        "html_report",
        [Side("drawing its figures", OURS, "report_figures", speed=1 / 1.5)],
    ),
    Case(
        "report-pdf",
        "PDF report of `lm` on Auto",
        "Auto",
        "pdf_report",
        [Side("a statsmodels script", COMMANDS, "pdf_by_hand", speed=1)],
        source=COMMANDS,
    ),
    Case(
        "report-shell",
        "HTML report of `lm` on Auto's horsepower, from the shell",
        "Auto horsepower",
        "first_report",
        [Side("a statsmodels script", COMMANDS, "first_report_by_hand", speed=1)],
        source=COMMANDS,
    ),
]


def _on_two_tables(name, function, peers, *tables):
    """A method on the book's data and on many rows: each a table, a description and settings."""
    return [
        Case(f"{name}-{size}", f"`{name}`, {description}", table, function, peers, settings)
        for size, (table, description, settings) in zip(["book", "large"], tables, strict=True)
    ]


_SPLINES = " + ".join(f"s(x{j}, 4)" for j in range(1, 6))
_GLMNET = [Side("glmnet", R, "lasso", 0.01, **_HALF_SPEED)]
_E1071 = [Side("e1071", R, "support_vectors", 1e-3, **_HALF_SPEED)]
METHODS = [
    Case(
        "aov-strata",
        "`aov` with `Error()`, 300 subjects by 6 measures",
        "repeated",
        "error_strata",
        [Side("R", R, "error_strata", speed=1)],
    ),
    Case(
        "emmeans-Wage",
        "`emmeans` and Tukey's pairs, Wage",
        "Wage",
        "adjusted_means",
        [Side("emmeans", R, "adjusted_means", 1e-5, speed=1)],
    ),
    *_on_two_tables(
        "regsubsets",
        "best_subsets",
        [Side("leaps", R, "best_subsets", **_HALF_SPEED)],
        ("Hitters", "Hitters", {"nvmax": 19}),
        ("50k", "50,000 rows", {"nvmax": 15}),
    ),
    *_on_two_tables(
        "cv_glmnet",
        "lasso",
        _GLMNET,
        ("Hitters", "Hitters", {}),
        ("50k", "50,000 rows", {}),
    ),
    Case(
        "cv_glmnet-wide",
        "`cv_glmnet`, 500 rows by 2,000",
        "wide",
        "lasso",
        [Side("glmnet", R, "lasso", 0.01, speed=1)],
    ),
    *_on_two_tables(
        "gam",
        "additive",
        [Side("gam", R, "additive", 1e-3, **_HALF_SPEED)],
        ("Wage", "Wage", {"formula": "y ~ s(year, 4) + s(age, 5) + education"}),
        ("50k", "50,000 rows, 5 splines", {"formula": f"y ~ {_SPLINES} + g"}),
    ),
    *_on_two_tables(
        "loess",
        "local_regression",
        [Side("R", R, "local_regression", 0.01, **_HALF_SPEED)],
        ("Wage", "Wage", {"formula": "y ~ age", "span": 0.5}),
        ("50k", "50,000 rows, 2 predictors", {"formula": "y ~ x1 + x2", "span": 0.5}),
    ),
    *_on_two_tables(
        "tree",
        "single_tree",
        [Side("tree", R, "single_tree", 1e-3, **_HALF_SPEED)],
        ("Boston", "Boston", {"mindev": 0.01}),
        ("50k", "50,000 rows, `mindev=0.001`", {"mindev": 0.001}),
    ),
    *_on_two_tables(
        "random_forest",
        "forest",
        [
            Side("randomForest", R, "forest", 0.1, speed=1),
            Side("ranger", R, "forest_ranger", 0.1, speed=1 / 1.5),
        ],
        ("Boston", "Boston, 500 trees", {"ntree": 500}),
        ("50k", "50,000 rows, 20 trees", {"ntree": 20}),
    ),
    Case(
        "random_forest-classes",
        "`random_forest`, OJ, 500 trees",
        "OJ",
        "forest",
        [Side("randomForest", R, "forest", 0.15, **_HALF_SPEED)],
        {"ntree": 500},
    ),
    *_on_two_tables(
        "gbm",
        "boosting",
        [Side("gbm", R, "boosting", 0.15, speed=1)],
        ("Boston", "Boston, 5,000 trees", {"n_trees": 5000}),
        ("50k", "50,000 rows, 300 trees", {"n_trees": 300}),
    ),
    *_on_two_tables(
        "bart",
        "bayesian_trees",
        [Side("BART", R, "bayesian_trees", 0.25, **_HALF_SPEED)],
        ("Boston", "Boston, 1,100 sweeps", {"ndpost": 1000, "nskip": 100}),
        ("50k", "50,000 rows, 60 sweeps", {"ndpost": 20, "nskip": 40}),
    ),
    *_on_two_tables(
        "svm",
        "support_vectors",
        _E1071,
        ("OJ", "OJ", {}),
        ("15k", "15,000 rows", {}),
    ),
    Case("svm-50k", "`svm`, 50,000 rows", "50k", "support_vectors", _E1071, is_slow=True),
]

# fixest iterates to a tolerance, and gives no errors for the levels.
LONG_FACTORS = [
    Case(
        f"long-{name}",
        f"{model}, 1,000,000 rows, {factors}",
        table,
        "absorbed",
        [Side("fixest", R, "absorbed", 1e-4, speed)],
        {"family": family},
    )
    for name, model, factors, table, family, speed in [
        ("lm", "`lm`", "10,000 levels", "10k firms", "gaussian", 1),
        ("lm-two", "`lm`", "10,000 levels by 20", "10k firms, 20 years", "gaussian", 1),
        ("lm-crossed", "`lm`", "10,000 levels by 1,000", "10k firms, 1k years", "gaussian", None),
        ("logistic", "Logistic `glm`", "10,000 levels", "10k firms, binary", "binomial", 1),
        (
            "poisson",
            "Poisson `glm`",
            "10,000 levels by 20",
            "10k firms, 20 years, counts",
            "poisson",
            1,
        ),
    ]
] + [
    Case(
        f"long-report-{family}",
        f"Report of {model}, 5,000 rows, 500 levels",
        table,
        "panel_report",
        [Side("without the factor", OURS, "pooled_report", speed=1, quick_enough=5)],
        {"family": family},
    )
    for model, table, family in [
        ("`lm`", "500 firms", "gaussian"),
        ("logistic `glm`", "500 firms, binary", "binomial"),
    ]
]

SURVIVAL = [
    *(
        Case(
            f"coxph-{name}",
            f"`coxph`, 200,000 rows, {title}",
            table,
            "cox",
            [Side("R", R, "cox", 1e-7, speed=3)],
        )
        for name, title, table in [
            ("large", "few ties", "200k times"),
            ("ties", "many ties", "200k tied times"),
            ("strata", "10,000 strata", "200k times in strata"),
        ]
    ),
    *(
        Case(name, title, table, function, [Side("R", R, function, tolerance, **_HALF_SPEED)])
        for name, title, table, function, tolerance in [
            ("survfit", "`survfit` and `survdiff`, 200,000 rows", "200k times", "curves", 1e-7),
            ("cv_glmnet-cox", "`cv_glmnet` for Cox, 5,000 rows", "5k times", "cox_lasso", 1e-3),
        ]
    ),
    Case(
        "coxph-scaling",
        "`coxph`, 2,000,000 rows",
        "2m times",
        "cox",
        [Side("a tenth of the rows", OURS, "cox", speed=1 / 15, table="200k times")],
    ),
]

_MIXED_FORMULAS = {
    "sleepstudy": "Reaction ~ Days + (Days | Subject)",
    "InstEval": "y ~ service + (1 | s) + (1 | d)",
    "nested": "y ~ x + (1 | b/a)",
    "VerbAgg": "r2 ~ Anger + Gender + btype + situ + (1 | id) + (1 | item)",
    "20k groups": "y ~ x + (x | a)",
}
MIXED = [
    Case(
        name,
        title,
        table,
        "mixed",
        [Side("lme4", R, "mixed", 2e-3, speed)],
        {"formula": _MIXED_FORMULAS[table], "binary": name.startswith("glmer")},
    )
    for name, title, table, speed in [
        ("lmer-small", "`lmer`, sleepstudy", "sleepstudy", 1),
        ("lmer-crossed", "`lmer`, InstEval", "InstEval", 2.5),
        ("lmer-nested", "`lmer`, 6,000 groups in 2,000", "nested", 2),
        ("glmer-crossed", "`glmer`, VerbAgg", "VerbAgg", 5),
        ("lmer-large", "`lmer`, 1,000,000 rows in 20,000 groups", "20k groups", 30),
    ]
]

READING = Case(
    "read_data",
    "`read_data`, CSV of 1,000,000 rows",
    "1m",
    "read_file",
    [Side("pandas", OURS, "read_file_pandas", speed=1 / 1.5)],
)

# Memory should be the same at both sizes.
SCORING = [
    Case(
        f"predict-file-{size}",
        f"`islr predict`, CSV of {rows:,} rows",
        size,
        "scored_file",
        [Side("pandas, reading and writing", OURS, "copied_file", speed=0.5)],
        most_megabytes=300,
    )
    for size, rows in [("200k", 200_000), ("1m", 10**6)]
] + [
    Case(
        "predict-parquet",
        "`islr predict`, Parquet of 1,000,000 rows, from the shell",
        "1m",
        "scored_parquet",
        [Side("pandas, reading and writing", COMMANDS, "copied_parquet", speed=0.5)],
        source=COMMANDS,
    )
]

SECTIONS = {
    "Linear models": LINEAR,
    "Ten times the rows": [*_scaling("lm", "linear", ""), *_scaling("glm", "logistic", " binary")],
    "Long factors": LONG_FACTORS,
    "Survival": SURVIVAL,
    "Mixed models": MIXED,
    "Other methods": METHODS,
    "Reading and scoring a file": [READING, *SCORING],
}
