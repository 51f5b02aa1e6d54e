# AUC within folds and on a test table, by pROC.
source("tests/reference/common.R")
suppressPackageStartupMessages(library(pROC))

weekly <- dataset("Weekly")
curve <- function(formula, train, test) {
  scores <- predict(glm(formula, binomial, train), test)
  roc(test$Direction, scores, direction = "<", quiet = TRUE)
}
fold <- weekly$Year %% 4
by_fold <- sapply(0:3, function(k) {
  c(auc(curve(Direction ~ Lag1 + Lag2, weekly[fold != k, ], weekly[fold == k, ])))
})
early <- weekly$Year < 2005
two <- lapply(c(Direction ~ Lag1 + Lag2, Direction ~ I(Lag3 > 0)), curve, weekly[early, ], weekly[!early, ])
save_results("auc", list(
  by_fold = by_fold,
  mean = weighted.mean(by_fold, table(fold)),
  test = sapply(two, auc),
  se = sqrt(sapply(two, var)),
  z = abs(unname(roc.test(two[[1]], two[[2]])$statistic))
))
