"""Write the saved models that every later release must open: ``python -m tests.saving.fixtures``.

Each case of the contract gets a file, and beside it what the fit predicted before it was saved.
No file is ever overwritten.
"""

import warnings
from pathlib import Path

import pandas as pd

import islr_py as islr
from islr_py.core.fit import Fit
from tests.contract.cases import CASES, Case, carseats

FOLDER = Path(__file__).parent / "files"
UNSUPERVISED = [
    Case(model, " ~ log(Price) + Income + Age", {"scale": True, **options})
    for model, options in [(islr.prcomp, {}), (islr.kmeans, {"centers": 3}), (islr.hclust, {})]
]
SURVIVAL = [
    Case(model, "Surv(Sales, US == 'Yes') ~ Urban") for model in (islr.survfit, islr.survdiff)
]
# A file is keyed by the labels of terms and by what they learn, so each kind must stay as it is.
_DAY = "as.Date(paste0('2020-01-', Education))"
TERMS = [
    Case(
        islr.lm,
        "log(Sales + 1) ~ ns(Price, 3) + bs(Age, knots = k) + cr(Population, df = 3) + "
        "poly(Income, Advertising, degree = 2) + poly(Education, 2, raw = TRUE) + scale(CompPrice)",
        {"env": {"k": [40, 60]}, "weights": "1 / Age", "offset": "Income / 1e3"},
    ),
    Case(
        islr.lm,
        "sqrt(Sales) ~ C(ShelveLoc, sum) * relevel(factor(US), 'Yes') + cut(Price, c(0, 1e2, Inf)) "
        "+ ordered(Education %/% 4) + Urban / I(Age - mean(Age)) + I(Advertising %in% 0:2) + "
        f"weekdays({_DAY}) + cbind(a = Income, -CompPrice^2) + offset(log(Price))",
        {"contrasts": {"Urban": "helmert"}, "subset": "Age > 25"},
    ),
]

# On all of the stores, Population has enough levels to be absorbed.
LONG_FACTORS = [
    Case(islr.lm, "CompPrice ~ Price + factor(Population) + factor(Education)"),
    Case(islr.glm, "Age ~ Price + factor(Population) + factor(Education)", {"family": "poisson"}),
]


def predictions(fit):
    """Each class's probability, or the mean with any standard error, for rows that are new."""
    new = islr.load_data("Carseats").iloc[200:210]
    if fit.info.area == "Survival" and not isinstance(fit, Fit):
        return fit.glance().select_dtypes("number")
    if not isinstance(fit, Fit):
        return pd.DataFrame(fit.cutree(4) if hasattr(type(fit), "cutree") else fit.predict(new))
    frame = fit.frame_for(new)
    table = pd.DataFrame(fit.response.expected(fit, frame)).add_prefix("expected")
    if fit.can("coefficients"):
        table = table.join(
            pd.DataFrame(fit.expected_limits(frame, 0.95, None)[0]).add_prefix("lwr")
        )
    return table


def write_missing(folder=FOLDER, cases=CASES + UNSUPERVISED + SURVIVAL + TERMS + LONG_FACTORS):
    folder.mkdir(exist_ok=True)
    for case in cases:
        name = str(case).partition("(")[0].rstrip("-") + "-Error" * ("Error(" in case.formula)
        if list(folder.glob(f"{name}.*")):
            continue
        fit = case.fit(islr.load_data("Carseats") if case in LONG_FACTORS else carseats())
        with warnings.catch_warnings(action="ignore", category=islr.IslrWarning):
            predictions(fit).to_csv(folder / f"{name}.csv", index=False)
            fit.save_model(folder / f"{name}.islr")
            if case.model in (islr.lm, islr.kmeans):
                fit.save_model(folder / f"{name}.rows.islr", data=True)


if __name__ == "__main__":
    write_missing()
