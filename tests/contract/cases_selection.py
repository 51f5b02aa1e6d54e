from islr_py import cv_glmnet, lasso, pcr, plsr, regsubsets, ridge
from tests.contract.case import Case

FORMULA = "Sales ~ Price + Income + Advertising + ShelveLoc"

CASES = [
    Case(regsubsets, FORMULA),
    Case(pcr, FORMULA, {"scale": True, "validation": "CV"}),
    Case(plsr, FORMULA, {"ncomp": 2}),
    Case(lasso, FORMULA, {"lambda_": 0.05}),
    Case(ridge, "High ~ Price + ShelveLoc", {"family": "binomial", "lambda_": 0.05}),
    Case(cv_glmnet, FORMULA, {"alpha": 0.5, "nfolds": 3, "nlambda": 20}),
]
