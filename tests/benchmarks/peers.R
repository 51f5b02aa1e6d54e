# R's side of each case. Each function has a twin in ours.py that returns the same numbers.

test_error <- function(predicted, test) {
  if (is.factor(predicted)) mean(predicted != test$y) else mean((test$y - predicted)^2)
}

# fixest and ranger get every core, as our BLAS does.
cores <- parallel::detectCores()

fixest_formula <- function(train) reformulate(setdiff(names(train), "y"), "y")

linear <- function(train, test) t(coef(summary(lm(y ~ ., train)))[, 1:2])

linear_fixest <- function(train, test) {
  fit <- fixest::feols(fixest_formula(train), train, vcov = "iid", nthreads = cores)
  t(fixest::coeftable(fit)[, 1:2])
}

absorbed <- function(train, test, family) {
  factors <- paste(intersect(c("firm", "year"), names(train)), collapse = " + ")
  formula <- as.formula(paste("y ~ x1 + x2 + x3 + x4 + x5 |", factors))
  fit <- if (family == "gaussian") {
    fixest::feols(formula, train, vcov = "iid", nthreads = cores, notes = FALSE)
  } else {
    fixest::feglm(formula, train, family, vcov = "iid", nthreads = cores, notes = FALSE,
                  ssc = fixest::ssc(K.adj = FALSE))
  }
  t(fixest::coeftable(fit)[, 1:2])
}

curves <- function(train, test) {
  library(survival)
  formula <- Surv(time, status) ~ I(x0 > 0)
  c(median(survfit(formula, train)), survdiff(formula, train)$chisq)
}

cox_lasso <- function(train, test) {
  y <- survival::Surv(train$time, train$status)
  min(glmnet::cv.glmnet(as.matrix(train[paste0("x", 0:9)]), y, family = "cox", cox.ties = "breslow")$cvm)
}

cox <- function(train, test) {
  library(survival)
  terms <- c(paste0("x", 0:9), if (!is.null(train$g)) "strata(g)")
  found <- summary(coxph(reformulate(terms, quote(Surv(time, status))), train))
  c(coef(found)[, c(1, 3)], found$concordance)
}

diagnostics <- function(train, test) {
  fit <- lm(y ~ ., train)
  table <- coef(summary(fit))
  # One pass over the rows serves all three diagnostics.
  shared <- lm.influence(fit, do.coef = FALSE)
  by_row <- list(hatvalues(fit, shared), rstudent(fit, shared), cooks.distance(fit, shared))
  c(t(table[, 1:2]), vapply(by_row, max, 0), car::vif(fit)[, 1])
}

logistic <- function(train, test) t(coef(summary(glm(y ~ ., binomial, train)))[, 1:2])

average_slopes <- function(train, test) {
  fit <- glm(y ~ x1 + x2 + x3 + g, binomial, train)
  table <- marginaleffects::avg_slopes(fit, newdata = train)
  rbind(table$estimate, table$std.error)
}

logistic_fixest <- function(train, test) {
  fit <- fixest::feglm(fixest_formula(train), train, "logit", vcov = "iid", nthreads = cores)
  t(fixest::coeftable(fit)[, 1:2])
}

printed_summary <- function(train, test) {
  result <- summary(lm(y ~ ., train))
  capture.output(print(result))
  t(coef(result)[, 1:2])
}

bootstrap <- function(train, test) {
  estimates <- function(data, index) coef(lm(y ~ ., data[index, ]))
  apply(boot::boot(train, estimates, R = 1000)$t, 2, sd)
}

best_subsets <- function(train, test, nvmax) {
  summary(leaps::regsubsets(y ~ ., train, nvmax = nvmax))$rss
}

lasso <- function(train, test) {
  x <- model.matrix(y ~ ., train)[, -1]
  min(glmnet::cv.glmnet(x, train$y)$cvm)
}

error_strata <- function(train, test) {
  fit <- aov(y ~ factor(a) * factor(b) + Error(factor(s)/(factor(a) * factor(b))), train)
  sum(sapply(summary(fit), function(stratum) sum(stratum[[1]][["F value"]], na.rm = TRUE)))
}

adjusted_means <- function(train, test) {
  fit <- lm(y ~ education * factor(year) + age, train)
  table <- summary(pairs(emmeans::emmeans(fit, ~ education | year, data = train)), infer = TRUE)
  c(sum(table$upper.CL), sum(table$SE), sum(table$p.value))
}

additive <- function(train, test, formula) {
  suppressPackageStartupMessages(library(gam))
  deviance(gam(as.formula(formula), data = train))
}

local_regression <- function(train, test, formula, span) {
  fit <- loess(as.formula(formula), train, span = span)
  mean(residuals(fit)^2)
}

single_tree <- function(train, test, mindev) {
  test_error(predict(tree::tree(y ~ ., train, mindev = mindev), test), test)
}

forest <- function(train, test, ntree) {
  test_error(predict(randomForest::randomForest(y ~ ., train, ntree = ntree), test), test)
}

forest_ranger <- function(train, test, ntree) {
  fit <- ranger::ranger(
    y ~ ., train,
    num.trees = ntree, mtry = (ncol(train) - 1) %/% 3, respect.unordered.factors = "order",
    num.threads = cores, verbose = FALSE
  )
  test_error(predict(fit, test, num.threads = cores)$predictions, test)
}

boosting <- function(train, test, n_trees) {
  fit <- gbm::gbm(y ~ ., "gaussian", train, n.trees = n_trees, interaction.depth = 4)
  test_error(predict(fit, test, n.trees = n_trees), test)
}

bayesian_trees <- function(train, test, ndpost, nskip) {
  x <- setdiff(names(train), "y")
  fit <- BART::gbart(train[x], train$y, test[x], ndpost = ndpost, nskip = nskip)
  test_error(fit$yhat.test.mean, test)
}

support_vectors <- function(train, test) {
  test_error(predict(e1071::svm(y ~ ., train, fitted = FALSE), test), test)
}

mixed <- function(train, test, formula, binary) {
  formula <- as.formula(formula)
  fit <- if (binary) lme4::glmer(formula, train, binomial) else lme4::lmer(formula, train)
  c(lme4::fixef(fit), as.data.frame(lme4::VarCorr(fit))$sdcor[1], logLik(fit))
}
