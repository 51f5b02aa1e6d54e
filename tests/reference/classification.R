# Confusion matrices and ROC curves.
source("tests/reference/common.R")
suppressPackageStartupMessages(library(MASS))

assessed <- function(name, formula, threshold) {
  data <- dataset(name)
  test <- data[c(FALSE, TRUE), ]
  fit <- lda(as.formula(formula), data[c(TRUE, FALSE), ])
  truth <- factor(model.response(model.frame(as.formula(formula), test)))
  # Predicting each distinct row once keeps rounding from splitting ties.
  keys <- do.call(paste, test[all.vars(delete.response(fit$terms))])
  scores <- predict(fit, test)$posterior[match(keys, keys), 2]
  curve <- pROC::roc(truth, scores, levels = levels(truth), direction = "<")
  rates <- c("accuracy", "sensitivity", "specificity", "precision", "npv")
  list(
    data = name, formula = formula, threshold = threshold,
    table = unname(unclass(table(factor(scores > threshold, c(FALSE, TRUE)), truth))),
    rates = as.list(pROC::coords(curve, threshold, "threshold", ret = rates)),
    interval = as.numeric(pROC::ci.auc(curve, conf.level = 0.9)), variance = pROC::var(curve),
    thresholds = thinned(curve$thresholds[is.finite(curve$thresholds)]),
    rates_along = thinned(cbind(curve$specificities, curve$sensitivities))
  )
}

save_results("classification", list(
  Default = assessed("Default", "default ~ balance + student", 0.2),
  Smarket = assessed("Smarket", "Direction ~ Lag1 + Lag2", 0.5),
  Weekly = assessed("Weekly", "Direction ~ Lag4", 0.55),
  OJ = assessed("OJ", "Purchase ~ PriceDiff + Store7", 0.4),
  Pima = assessed("Pima.tr", "type ~ .", 0.3),
  crabs = assessed("crabs", "sex ~ FL + RW", 0.5),
  cats = assessed("cats", "Sex ~ Bwt", 0.7),
  quine = assessed("quine", "Lrn ~ Eth + Sex", 0.45),
  birthwt = assessed("birthwt", "low ~ smoke + ht + ui", 0.3)
))
