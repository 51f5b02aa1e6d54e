from islr_py import bagging, bart, gbm, random_forest
from tests.contract.case import Case

PREDICTORS = "Price + Income + ShelveLoc"
SHORT_CHAIN = {"ntree": 10, "ndpost": 20, "nskip": 10, "keepevery": 1}
CASES = [
    Case(bagging, f"Sales ~ {PREDICTORS}", {"ntree": 25}, exact=False),
    Case(random_forest, f"High ~ {PREDICTORS}", {"ntree": 25}, exact=False),
    Case(gbm, f"Sales ~ {PREDICTORS}", {"n_trees": 20}),
    Case(gbm, f"High ~ {PREDICTORS}", {"n_trees": 20, "cv_folds": 2}),
    Case(bart, f"Sales ~ {PREDICTORS}", SHORT_CHAIN),
    Case(bart, f"High ~ {PREDICTORS}", SHORT_CHAIN),
]
