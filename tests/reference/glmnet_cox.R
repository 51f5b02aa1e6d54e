# The lasso and ridge for a Cox model, converged far more tightly than by default.
source("tests/reference/common.R")
suppressPackageStartupMessages({
  library(survival)
  library(glmnet)
})
tight <- list(thresh = 1e-18, maxit = 1e8)

# The tests draw the same table.
set.seed(3)
wide <- as.data.frame(matrix(rnorm(40 * 90), 40))
wide$time <- ceiling(20 * rexp(40) * exp(wide$V1 - wide$V2))
wide$status <- as.integer(runif(40) < 0.8)

case <- function(data, left, right, strata = NULL, weights = NULL, offset = NULL, cox_ties = "breslow",
                 alpha = 1, type_measure = "deviance", nfolds = 4, nlambda = 30, ...) {
  table <- switch(sub("_.*", "", data), wide = wide, survival = getExportedValue("survival", substring(data, 10)),
                  dataset(data))
  frame <- model.frame(as.formula(paste(left, "~", right)), table)
  table <- table[rownames(frame), ]
  value <- function(code) if (length(code)) eval(str2lang(code), table)
  x <- model.matrix(terms(frame), frame)[, -1]
  y <- model.response(frame)
  if (length(strata)) y <- stratifySurv(y, as.integer(factor(value(strata))))
  set.seed(1)
  fit <- cv.glmnet(x, y, family = "cox", weights = value(weights), offset = value(offset), cox.ties = cox_ties,
                   alpha = alpha, type.measure = type_measure, nfolds = nfolds, nlambda = nlambda,
                   control = tight, ...)
  more <- list(...)
  names(more) <- gsub(".", "_", names(more), fixed = TRUE)
  arguments <- list(weights = weights, offset = offset, cox_ties = cox_ties, alpha = alpha,
                    type_measure = type_measure, nfolds = nfolds, nlambda = nlambda)
  path <- fit$glmnet.fit
  list(data = data, formula = paste(left, "~", right, if (length(strata)) sprintf("+ strata(%s)", strata)),
       arguments = c(Filter(length, arguments), more), lambda = thinned(fit$lambda, 5),
       dev_ratio = thinned(path$dev.ratio, 8), nulldev = path$nulldev, cvm = thinned(fit$cvm, 8),
       cvsd = thinned(fit$cvsd, 8), index = c(fit$index) - 1, name = unname(fit$name),
       last = thinned(path$beta[, ncol(path$beta)]), coef = labelled(coef(fit, s = "lambda.min")[, 1]),
       risk = thinned(predict(fit, x, s = "lambda.min", type = "response", newoffset = value(offset))[, 1], 5))
}

y <- "Surv(time, status)"
save_results("glmnet_cox", list(cases = list(
  case("Publication", y, ". - mech", nfolds = 10, nlambda = 100),
  case("Publication", y, ". - mech", type_measure = "C", cox_ties = "efron"),
  case("BrainCancer", y, ".", alpha = 0),
  case("wide", y, ".", lambda.min.ratio = 0.05),
  case("wide", y, ".", alpha = 0, cox_ties = "efron"),
  case("survival_veteran", y, "trt + karno + age + prior", strata = "celltype", weights = "sqrt(diagtime)",
       cox_ties = "efron", alpha = 0.5),
  case("survival_veteran", y, "trt + karno + age", strata = "celltype", type_measure = "C", weights = "age / 7"),
  case("survival_lung", y, "age + sex + ph.ecog + wt.loss", offset = "-ph.karno / 100", standardize = FALSE),
  case("survival_heart", "Surv(start, stop, event)", "age + year + surgery + transplant", cox_ties = "efron"),
  case("survival_cgd", "Surv(tstart, tstop, status)", "treat + age + inherit + steroids", strata = "hos.cat",
       type_measure = "C"),
  case("survival_kidney", y, "age + sex + disease", penalty.factor = c(1, 0, 1, 2, 1)),
  case("survival_ovarian", "Surv(futime, fustat)", "age + resid.ds + rx", nfolds = 26, nlambda = 10)
)))
