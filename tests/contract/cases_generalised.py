from islr_py import glm, glm_nb
from tests.contract.case import Case

CASES = [
    Case(glm, "High ~ poly(Price, 2) + Income + ShelveLoc", {"family": "binomial"}),
    Case(glm, "Income ~ Price + ShelveLoc", {"family": "Gamma", "link": "log"}),
    Case(glm, "cbind(Advertising, Education) ~ Price + Urban", {"family": "quasibinomial"}),
    Case(glm_nb, "Advertising ~ Price + US"),
]
