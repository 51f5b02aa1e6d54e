from islr_py import knn, lda, multinom, naive_bayes, qda
from tests.contract.case import Case

CASES = [
    Case(lda, "High ~ poly(Price, 2) + Income + ShelveLoc"),
    Case(lda, "ShelveLoc ~ Price + Sales + US"),
    Case(multinom, "ShelveLoc ~ poly(Price, 2) + Sales + US"),
    Case(qda, "High ~ Price + Income + US"),
    Case(naive_bayes, "High ~ Price + Income + ShelveLoc"),
    Case(knn, "High ~ Price + Income + ShelveLoc", {"k": 5, "scale": True}),
    Case(knn, "Sales ~ Price + Income + ShelveLoc", {"k": 5, "scale": True}),
]
