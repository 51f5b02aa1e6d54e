"""The fits that are held to the contract. A new model adds a line to CASES."""

import warnings
from dataclasses import dataclass, field

import islr_py as islr


def carseats():
    """A small table with numbers, factors, text labels for rows, and several kinds of response."""
    data = islr.load_data("Carseats").iloc[:150]
    data.index = [f"store {k}" for k in data.index]
    return data.assign(High=(data.Sales > 8).map({False: "No", True: "Yes"}))


@dataclass(frozen=True)
class Case:
    """The formula must use Price. ``exact`` is False where fitted values are out-of-bag."""

    model: object
    formula: str
    options: dict = field(default_factory=dict)
    exact: bool = True

    def __str__(self):
        return f"{self.model.__name__}-{self.formula.split(' ~')[0]}"

    def fit(self, data, **more):
        islr.set_seed(1)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", islr.IslrWarning)
            return self.model(self.formula, data, **self.options, **more)


THREE = "Price + Income + ShelveLoc"
FOUR = "Sales ~ Price + Income + Advertising + ShelveLoc"
SHORT_CHAIN = {"ntree": 10, "ndpost": 20, "nskip": 10, "keepevery": 1}
CASES = [
    Case(islr.lm, "Sales ~ poly(Price, 2) + Income + ShelveLoc"),
    Case(islr.aov, "Sales ~ poly(Price, 2) + Income + ShelveLoc"),
    Case(islr.aov, "Sales ~ poly(Price, 2) + Income + ShelveLoc + Error(Education)"),
    Case(islr.rlm, "Sales ~ poly(Price, 2) + Income + ShelveLoc", {"method": "MM"}),
    Case(islr.glm, "High ~ poly(Price, 2) + Income + ShelveLoc", {"family": "binomial"}),
    Case(islr.glm, "Income ~ Price + ShelveLoc", {"family": "Gamma", "link": "log"}),
    Case(islr.glm, "cbind(Advertising, Education) ~ Price + Urban", {"family": "quasibinomial"}),
    Case(islr.glm_nb, "Advertising ~ Price + US"),
    Case(islr.coxph, "Surv(Sales, US == 'Yes') ~ Price + Income + ShelveLoc + strata(Urban)"),
    Case(islr.lmer, "Sales ~ poly(Price, 2) + Income + (1 | ShelveLoc)"),
    Case(islr.glmer, "High ~ Price + Income + (1 | ShelveLoc)", {"family": "binomial"}),
    Case(islr.lda, "High ~ poly(Price, 2) + Income + ShelveLoc"),
    Case(islr.lda, "ShelveLoc ~ Price + Sales + US"),
    Case(islr.multinom, "ShelveLoc ~ poly(Price, 2) + Sales + US"),
    Case(islr.polr, "ordered(ShelveLoc, c('Bad', 'Medium', 'Good')) ~ Price + Sales + US"),
    Case(islr.qda, "High ~ Price + Income + US"),
    Case(islr.naive_bayes, f"High ~ {THREE}"),
    Case(islr.knn, f"High ~ {THREE}", {"k": 5, "scale": True}),
    Case(islr.knn, f"Sales ~ {THREE}", {"k": 5, "scale": True}),
    Case(islr.regsubsets, FOUR),
    Case(islr.pcr, FOUR, {"scale": True, "validation": "CV"}),
    Case(islr.plsr, FOUR, {"ncomp": 2}),
    Case(islr.lasso, FOUR, {"lambda_": 0.05}),
    Case(islr.ridge, "High ~ Price + ShelveLoc", {"family": "binomial", "lambda_": 0.05}),
    Case(
        islr.lasso,
        "Surv(Sales, US == 'Yes') ~ Price + Income + ShelveLoc + strata(Urban)",
        {"family": "cox", "lambda_": 0.01},
    ),
    Case(islr.glmnet, FOUR, {"alpha": 0.5, "lambda_": 0.05}),
    Case(islr.cv_glmnet, FOUR, {"alpha": 0.5, "nfolds": 3, "nlambda": 20}),
    Case(islr.smooth_spline, "Sales ~ Price", {"df": 4}),
    Case(islr.loess, "Sales ~ Price + Income"),
    Case(islr.gam, "Sales ~ s(Price, 3) + lo(Income) + s(Advertising) + ShelveLoc"),
    Case(islr.gam, "High ~ s(Price, 3) + ShelveLoc", {"family": "binomial"}),
    Case(islr.tree, f"Sales ~ {THREE}"),
    Case(islr.tree, f"High ~ {THREE}"),
    Case(islr.svm, f"Sales ~ {THREE}", {"kernel": "linear"}),
    Case(islr.svm, f"High ~ {THREE}"),
    Case(islr.svm, "ShelveLoc ~ Price + Sales"),
    Case(islr.bagging, f"Sales ~ {THREE}", {"ntree": 25}, exact=False),
    Case(islr.random_forest, f"High ~ {THREE}", {"ntree": 25}, exact=False),
    Case(islr.gbm, f"Sales ~ {THREE}", {"n_trees": 20}),
    Case(islr.gbm, f"High ~ {THREE}", {"n_trees": 20, "cv_folds": 3}),
    Case(islr.bart, f"Sales ~ {THREE}", SHORT_CHAIN),
    Case(islr.bart, f"High ~ {THREE}", SHORT_CHAIN),
]
