# MASS::stepAIC on models other than lm and glm.
source("tests/reference/common.R")
library(MASS)
library(nnet)

path <- function(fit) list(
  terms = I(attr(terms(fit), "term.labels")), step = I(as.character(fit$anova$Step)),
  deviance = I(fit$anova$`Resid. Dev`), aic = I(fit$anova$AIC)
)
start <- Sat ~ Infl * Cont + Type
save_results("step_likelihood", list(
  multinom = path(stepAIC(
    multinom(start, housing, weights = Freq, trace = FALSE, reltol = 1e-14), ~ .^2, trace = 0
  )),
  polr = path(stepAIC(
    polr(start, housing, weights = Freq, control = list(reltol = 1e-14)), ~ .^2, trace = 0
  ))
))
