"""Run the R code that reports show, in R, and fail unless it gives the same fit.

    python -m tests.reference.generated_code [REGEX]

Each case has an R process of its own, so that none can borrow another's ``library()`` line.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import islr_py as islr
from islr_py.errors import quietly
from islr_py.interface import Fit
from tests.contract.cases import CASES, carseats

ROWS = np.arange(150)
DATA = carseats().assign(w=ROWS % 3 + 1, fold=ROWS % 4, Old=lambda table: table.Age // 50)
GAPS = DATA.assign(Income=DATA.Income.mask(ROWS % 17 == 3))
NUMBERS = DATA[["Sales", "Price", "Income", "Age"]]
SOME = np.unique(ROWS**2 % 149)


def coefficients(fit):
    return fit.coef()


def fitted(fit):
    return fit.fitted()


def posterior(fit):
    return fit.predict(type="prob")


def codes(fit):
    predicted = fit.predict()
    return predicted if fit.classes is None else predicted.cat.codes + 1


# By the function that R's code calls: what to take from R's result `x` and from ours, and the
# relative tolerance, which is looser only where R's own search stops early.
COMPARED = {
    **dict.fromkeys(["lm", "glm"], ("coef(x)", coefficients, 1e-6)),
    "aov": ("unlist(coef(x))", coefficients, 1e-6),
    "coxph": ("coef(x)", coefficients, 1e-6),
    "survfit": ("x$surv", lambda fit: fit.surv, 1e-6),
    "survdiff": ("x$chisq", lambda test: test.chisq, 1e-6),
    "glm.nb": ("coef(x)", coefficients, 1e-5),
    "rlm": ("coef(x)", coefficients, 1e-3),  # R differs from itself by 3e-4 between seeds.
    **dict.fromkeys(["lmer", "glmer"], ("lme4::fixef(x)", islr.fixef, 2e-3)),
    "multinom": ("coef(x)", coefficients, 2e-3),
    "polr": ("x$fitted.values", posterior, 1e-3),
    **dict.fromkeys(["lda", "qda"], ("predict(x)$posterior", posterior, 1e-6)),
    "naiveBayes": ('predict(x, data, type = "raw")', lambda f: f.predict(DATA, type="prob"), 1e-6),
    "apply": ("x", fitted, 1e-6),
    "knn": ("x", codes, 0),
    "regsubsets": ("summary(x)$rss", lambda fit: fit.summary().rss, 1e-6),
    **dict.fromkeys(["pcr", "plsr"], ("fitted(x)[, 1, {fit.ncomp_used}]", fitted, 1e-6)),
    "glmnet": ("as.matrix(coef(x))", coefficients, 1e-4),
    "cv.glmnet": ("x$cvm", lambda fit: fit.cvm, 1e-4),
    "smooth.spline": ("fitted(x)", fitted, 1e-4),
    "loess": ("fitted(x)", fitted, 1e-6),
    "gam": ("fitted(x)", fitted, 1e-3),
    "tree": (
        "predict(x)",
        lambda fit: fitted(fit) if fit.classes is None else posterior(fit),
        1e-6,
    ),
    "svm": ("fitted(x)", codes, 1e-2),
    "prcomp": ("abs(x$x)", lambda fit: fit.x.abs(), 1e-6),
    "kmeans": ("match(x$cluster, unique(x$cluster))", lambda f: f.cluster.factorize()[0] + 1, 0),
    "hclust": ("x$height", lambda fit: fit.height, 1e-6),
    "dist": ("c(x)", lambda distances: distances.values, 1e-6),
    "cv.tree": ("x$dev", lambda sequence: sequence.dev, 1e-6),
    "boot": ("x$t", lambda result: result.t, 1e-6),
    "cv.glm": ("x", lambda result: result.delta, 1e-6),
    # These draw differently from R, so only the rows that they used can be compared.
    "randomForest": ("length(x$y)", lambda fit: fit.nobs(), 0),
    "gbm": ("x$nTrain", lambda fit: fit.nobs(), 0),
    "gbart": ("ncol(x$yhat.train)", lambda fit: fit.nobs(), 0),
}
# Functions that return what the call inside them does.
WRAPPERS = {"with", "step", "stepAIC", "prune.tree", "prune.misclass"}


def cases():
    """Each case's name, table and a function that fits it."""
    for number, case in enumerate(CASES):
        yield f"{number} {case}", DATA, lambda case=case: case.fit(DATA)
        for name, rows in {"a condition": "Age > 35", "positions": SOME}.items():
            yield f"{case}, {name}", DATA, lambda c=case, rows=rows: c.fit(DATA, subset=rows)
        for name, given in {"weights": "w", "weights as an array": DATA.w.to_numpy()}.items():
            yield f"{case}, {name}", DATA, lambda c=case, given=given: c.fit(DATA, weights=given)
    small, large = "Sales ~ Price + Urban", "~ . + ns(Age, 2) + Income + ShelveLoc"
    others = {
        "step": lambda: islr.step(islr.lm(small, DATA, subset=SOME), large, trace=False),
        "step twice": lambda: islr.step(
            islr.step(islr.glm("High ~ Price + Urban", DATA, "binomial", env={"k": 2}), trace=0),
            "~ . + I(Age^k)",
            trace=False,
        ),
        "step multinom": lambda: islr.step(
            islr.multinom("ShelveLoc ~ Price + Sales + Education", DATA), trace=False
        ),
        "step updated": lambda: islr.step(islr.lm(small, DATA), trace=False).update(". ~ . + Age"),
        "env": lambda: islr.lm("Sales ~ poly(Age, d)", DATA, subset="w > m", env={"d": 2, "m": 1}),
        "contrasts": lambda: islr.lm("Sales ~ ShelveLoc", DATA, contrasts={"ShelveLoc": "sum"}),
        "contrasts as a matrix": lambda: islr.lm(
            "Sales ~ ShelveLoc", DATA, contrasts={"ShelveLoc": [[1, 2], [0, -1], [-1, 0]]}
        ),
        "offset": lambda: islr.glm("Advertising ~ US", DATA, "poisson", offset="log(Population)"),
        "tuned": lambda: (
            islr.tune(islr.lm, "Sales ~ poly(Price, d)", DATA, {"d": [1, 2]}, seed=1).best_model
        ),
        "survfit": lambda: islr.survfit("Surv(Sales, Age > 40) ~ US", DATA, weights="w"),
        "survdiff": lambda: islr.survdiff(
            "Surv(Sales) ~ US + strata(Old)", DATA, subset=SOME, rho=1
        ),
        "folds": lambda: islr.cv_glmnet("Sales ~ Price + Age", DATA, foldid="fold"),
        "pruned": lambda: islr.prune_tree(islr.tree("Sales ~ Price + Age", DATA), best=4),
        "pruned and tuned": lambda: islr.prune_misclass(
            islr.tune(islr.tree, "High ~ Price + Age", DATA, {"mincut": [5, 9]}).best_model, best=3
        ),
        "cv_tree": lambda: islr.cv_tree(islr.tree("Sales ~ Price + Age", DATA)),
        "boot": lambda: islr.boot(islr.lm("Sales ~ ns(Price, 2)", DATA), R=20),
        "boot in strata": lambda: islr.boot(islr.lm(small, DATA), R=20, strata="ShelveLoc"),
        "boot of clusters": lambda: islr.boot(islr.lm(small, DATA), R=20, cluster="~ Age"),
        "boot of clusters in strata": lambda: islr.boot(
            islr.lm(small, DATA), R=20, cluster="Age", strata="Old"
        ),
        "cv_glm": lambda: islr.cv_glm(DATA, islr.lm(small, DATA), K=5),
        "prcomp of a formula": lambda: islr.prcomp("~ Sales + log(Price)", DATA, subset="w > 1"),
        "dist of a subset": lambda: islr.dist("~ Sales + Price", DATA, subset=SOME),
    }
    unsupervised = {
        "prcomp": lambda: islr.prcomp(NUMBERS, scale=True),
        "kmeans": lambda: islr.kmeans(NUMBERS, 3, nstart=4, scale=True),
        "kmeans of a subset": lambda: islr.kmeans(NUMBERS, 2, subset=SOME, seed=3),
        "hclust": lambda: islr.hclust(NUMBERS),
        "hclust of squares": lambda: islr.hclust(islr.dist(NUMBERS, scale=True) ** 2, "centroid"),
        "hclust of correlations": lambda: islr.hclust(islr.dist(NUMBERS, "correlation"), "average"),
    }
    yield from ((name, DATA, make) for name, make in others.items())
    yield from ((name, NUMBERS, make) for name, make in unsupervised.items())
    yield "missing values", GAPS, lambda: islr.random_forest("Sales ~ Income", GAPS, ntree=5)


def fault(result, data, folder):
    """What is wrong with the result's R code, if anything."""
    if isinstance(result, Fit):
        shown = result.r_code
    else:
        description = result.describe()
        shown = description.r.seeded(description.seed)
    call = shown.call
    while call.function in WRAPPERS:
        call = call.leading[-1]
    theirs, ours, tolerance = COMPARED[call.function]
    if "R chooses other splits" in str(shown):
        theirs, ours = "length(x$where)", lambda fit: fit.nobs()
    data.to_csv(folder / "data.csv")
    (folder / "shown.R").write_text(f"{shown}\n")
    ordered = [name for name in data if getattr(data[name].dtype, "ordered", False)]
    script = [
        'data <- read.csv("data.csv", row.names = 1, stringsAsFactors = TRUE)',
        *(f"data${n} <- ordered(data${n}, {r_levels(data[n])})" for n in ordered),
        "weights <- data$w",
        'x <- source("shown.R")$value',
        f'writeLines(sprintf("%.17g", as.numeric({theirs.format(fit=result)})), "values.txt")',
    ]
    (folder / "run.R").write_text("\n".join(script))
    run = subprocess.run(["Rscript", "run.R"], cwd=folder, capture_output=True, text=True)
    if run.returncode:
        return f"{shown}\n{run.stderr}"
    expected = np.loadtxt(folder / "values.txt", ndmin=1)
    found = np.asarray(ours(result), dtype=float).ravel(order="F")
    if found.shape != expected.shape:
        return f"{shown}\nR gives {len(expected)} values, not {len(found)}."
    gap = np.abs(found - expected).max() / np.abs(expected).max()
    return None if gap <= tolerance else f"{shown}\nR differs by {gap:.2g}."


def r_levels(column):
    return f"c({', '.join(map(repr, column.cat.categories))})"


def main(pattern=""):
    n_run = n_failed = 0
    for name, data, make in cases():
        if not re.search(pattern, name):
            continue
        islr.set_seed(1)
        with quietly(), tempfile.TemporaryDirectory() as folder:
            try:
                result = make()
            except islr.DataError as error:
                if "cannot use weights=" not in str(error):
                    raise
                continue
            found = fault(result, data, Path(folder))
        n_run += 1
        if found:
            n_failed += 1
            print(f"FAILED {name}\n{found}\n", flush=True)
    print(f"{n_run - n_failed} of {n_run} scripts give the same fit in R.")
    return 1 if n_failed or not n_run else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
