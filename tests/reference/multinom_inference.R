# multinom's type III tests, single term additions, linear hypotheses and predictions at other
# coefficients.
source("tests/reference/common.R")
suppressPackageStartupMessages({
  library(nnet)
  library(car)
})

inference <- function(name, formula, weights, scope, hypotheses) {
  data <- dataset(name)
  data$case_weights <- if (is.null(weights)) 1 else data[[weights]]
  # car refits from the call, so the call holds the data itself.
  converged <- function(model) {
    do.call(multinom, list(
      model, data, weights = quote(case_weights), reltol = 1e-16, maxit = 5000, trace = FALSE,
      Hess = TRUE
    ))
  }
  fit <- converged(as.formula(formula))

  usual <- options(contrasts = c("contr.sum", "contr.poly"))
  type_3 <- Anova(converged(as.formula(formula)), type = 3)
  x <- model.matrix(as.formula(formula), data)
  options(usual)

  # car's refits stop early, at the sixth digit. Converged ones give the same table in full.
  gains <- sapply(seq_len(nrow(type_3)), function(term) {
    kept <- x[, !attr(x, "assign") %in% c(0, term), drop = FALSE]
    deviance(converged(reformulate("kept", as.formula(formula)[[2]]))) - deviance(fit)
  })
  stopifnot(all.equal(gains, type_3[[1]], tolerance = 1e-5))
  type_3[[1]] <- gains
  type_3[[3]] <- pchisq(gains, type_3$Df, lower.tail = FALSE)

  added <- t(sapply(scope, function(term) {
    wider <- converged(update(as.formula(formula), paste("~ . +", term)))
    test <- anova(fit, wider)[2, ]
    c(test[[5]], deviance(wider), AIC(wider), test[[6]], test[[7]])
  }))
  colnames(added) <- c("Df", "Deviance", "AIC", "LRT", "Pr(>Chi)")

  estimates <- setNames(c(t(coef(fit))), rownames(vcov(fit)))
  wald <- linearHypothesis(fit, hypotheses, coef. = estimates, vcov. = vcov(fit), test = "Chisq")

  # nnet keeps the coefficients among its weights, in the same order.
  moved <- estimates * seq(0.5, 1.5, length.out = length(estimates))
  at <- match(estimates, fit$wts)
  stopifnot(!anyNA(at), !anyDuplicated(at))
  fit$wts[at] <- moved

  list(
    data = name, formula = formula, weights = weights, scope = I(scope), hypotheses = I(hypotheses),
    type_3 = labelled(type_3), added = labelled(added),
    wald = unlist(wald[2, c("Df", "Chisq", "Pr(>Chisq)")], use.names = FALSE),
    moved = labelled(moved), probabilities = thinned(as.matrix(predict(fit, data, type = "probs")))
  )
}

save_results("multinom_inference", list(
  weighted = inference(
    "housing", "Sat ~ Infl * Cont + Type", "Freq", c("Infl:Type", "Cont:Type"),
    c("Medium:ContHigh = High:ContHigh", "High:InflHigh:ContHigh = 0")
  ),
  covariate = inference(
    "Carseats", "ShelveLoc ~ Sales * US + Urban", NULL, c("Education", "US:Urban"),
    "Good:Sales - 2 * Medium:Sales = 0.1"
  ),
  two_classes = inference(
    "Carseats", "US ~ Sales * ShelveLoc", NULL, c("Urban", "Education"),
    c("ShelveLocGood = ShelveLocMedium", "Sales = 0")
  )
))
