source("tests/reference/common.R")
suppressPackageStartupMessages({library(MASS); library(nnet); library(sandwich); library(lmtest)})

# Two groupings that any data set can have: runs of three rows, and every 23rd row.
grouped <- function(name) {
  data <- dataset(name)
  transform(data, run = (seq_len(nrow(data)) - 1) %/% 3, cycle = (seq_len(nrow(data)) - 1) %% 23)
}

fitted_by <- function(model, formula, data, family) {
  formula <- as.formula(formula)
  do.call(switch(model, glm_nb = "glm.nb", model), c(list(formula, data = data), switch(model,
    glm = list(family = family, control = glm.control(1e-13, 100)),
    glm_nb = list(control = glm.control(1e-12, 100)),
    multinom = list(trace = FALSE, reltol = 1e-16, maxit = 10000, Hess = TRUE),
    polr = list(Hess = TRUE, control = list(reltol = 1e-15, maxit = 10000))
  )))
}

# Wald's test that the coefficients of `fit` that `small` lacks are zero.
wald <- function(fit, small, covariance) {
  b <- if (inherits(fit, "multinom")) setNames(c(t(coef(fit))), colnames(vcov(fit))) else coef(fit)
  lost <- setdiff(names(b), colnames(vcov(small)))
  c(length(lost), b[lost] %*% solve(covariance[lost, lost], b[lost]))
}

case <- function(name, model, formula, smaller, family = NULL, counts = NULL) {
  data <- grouped(name)
  if (!is.null(counts)) data <- data[rep(seq_len(nrow(data)), data[[counts]]), ]
  fit <- fitted_by(model, formula, data, family)
  small <- fitted_by(model, smaller, data, family)
  is_linear <- inherits(fit, "lm")
  # sandwich's own choice of columns for the lag fails for polr and multinom.
  slopes <- as.numeric(!grepl("(Intercept)", colnames(vcov(fit)), fixed = TRUE))
  covariances <- list(
    HC0 = sandwich(fit), HC1 = sandwich(fit, adjust = TRUE),
    NW = if (is_linear) NeweyWest(fit) else
      NeweyWest(fit, lag = floor(bwNeweyWest(fit, weights = slopes))),
    "~ run" = vcovCL(fit, data$run), "~ run + cycle" = vcovCL(fit, data[c("run", "cycle")])
  )
  if (is_linear) covariances$HC3 <- vcovHC(fit)
  clustered <- function(fit) vcovCL(fit, data$run)
  V <- clustered(fit)
  results <- list(
    data = name, model = model, formula = formula, smaller = smaller, family = family,
    counts = counts, errors = lapply(covariances, function(V) unname(sqrt(diag(V)))),
    nested = wald(fit, small, V)
  )
  factors <- intersect(names(Filter(is.factor, data)), all.vars(as.formula(formula)[-2]))
  for (f in factors) contrasts(data[[f]]) <- contr.sum(nlevels(data[[f]]))
  summed <- fitted_by(model, formula, data, family)
  if (!is_linear) {
    # car ignores vcov. for these models, so type III is put together from its definition.
    assign <- attr(model.matrix(terms(summed), data), "assign")
    b <- if (model == "polr") coef(summed) else c(t(coef(summed)))
    assign <- if (model == "polr") assign[-1] else rep_len(assign, length(b))
    results$type3_chisq <- sapply(seq_len(max(assign)), function(k) {
      at <- which(assign == k)
      b[at] %*% solve(clustered(summed)[at, at], b[at])
    })
    return(results)
  }
  has_dispersion <- model == "lm" || isTRUE(family %in% c("Gamma", "quasipoisson"))
  test <- if (has_dispersion) "F" else "Chisq"
  by_car <- function(fit, type) labelled(suppressMessages(
    if (model == "lm") car::Anova(fit, type = type, vcov. = clustered(fit)) else
      car::Anova(fit, type = type, vcov. = clustered(fit), test.statistic = "Wald")
  ))
  x <- model.matrix(fit)
  hypothesis <- car::linearHypothesis(fit, paste(colnames(x)[2], "-", colnames(x)[3], "= 0"), vcov. = V)
  c(results, list(
    type2 = by_car(fit, 2), type3 = by_car(summed, 3),
    waldtest = unname(as.matrix(waldtest(small, fit, vcov = V, test = test))),
    hypothesis = unlist(broom::tidy(hypothesis)[c("estimate", "std.error", "statistic", "p.value")]),
    link_errors = thinned(sqrt(rowSums(x %*% V * x))),
    tidy = unname(coeftest(fit, V, df = if (has_dispersion) df.residual(fit) else Inf)[, ])
  ))
}

breaks <- lapply(c("wool", "wool + tension", "wool * tension"), function(right) {
  lm(as.formula(paste("breaks ~", right)), warpbreaks[-(1:4), ])
})
exponentiated <- function(fit) unname(as.matrix(suppressMessages(
  broom::tidy(fit, conf.int = TRUE, conf.level = 0.9, exponentiate = TRUE)
)[c("estimate", "std.error", "conf.low", "conf.high")]))
satisfaction <- polr(Sat ~ Infl + Type + Cont, housing, weights = Freq)
cases <- housing[rep(1:72, housing$Freq), ]
probabilities <- function(model) {
  fit <- fitted_by(model, "Sat ~ Infl + Cont", cases, NULL)
  grid <- emmeans::emmeans(fit, ~ Sat | Infl + Cont, mode = "prob")
  unname(as.matrix(as.data.frame(grid)[1:3, c("prob", "SE")]))
}

save_results("covariance", list(
  fits = list(
    case("Carseats", "lm", "Sales ~ Price * ShelveLoc + Urban", "Sales ~ Price"),
    case("Wage", "lm", "wage ~ education * jobclass + poly(age, 2)", "wage ~ education"),
    case("quine", "lm", "log(Days + 1) ~ Eth * Sex * Lrn", "log(Days + 1) ~ Eth + Sex"),
    case("Auto", "lm", "mpg ~ weight * year + horsepower", "mpg ~ weight"),
    case("Pima.tr", "glm", "type ~ glu * bmi + age", "type ~ glu", "binomial"),
    case("infert", "glm", "case ~ education * spontaneous", "case ~ education", "binomial"),
    case("warpbreaks", "glm", "breaks ~ wool * tension", "breaks ~ wool", "quasipoisson"),
    case("cats", "glm", "Hwt ~ Sex * Bwt", "Hwt ~ Bwt", "Gamma"),
    case("quine", "glm_nb", "Days ~ Eth * Age + Sex", "Days ~ Eth"),
    case("housing", "multinom", "Sat ~ Infl * Cont", "Sat ~ Infl", counts = "Freq"),
    case("Carseats", "multinom", "ShelveLoc ~ Sales * US", "ShelveLoc ~ Sales"),
    case("housing", "polr", "Sat ~ Infl * Cont", "Sat ~ Infl", counts = "Freq"),
    case("Wage", "polr", "ordered(education) ~ jobclass * health + logwage",
         "ordered(education) ~ logwage")
  ),
  three = printed(waldtest(breaks[[1]], breaks[[2]], breaks[[3]], vcov = vcovHC)),
  type2 = printed(suppressMessages(car::Anova(breaks[[3]], white.adjust = "hc3"))),
  exponentiated = list(
    glm = exponentiated(fitted_by("glm", "breaks ~ wool + tension", warpbreaks, "poisson")),
    multinom = exponentiated(fitted_by("multinom", "Sat ~ Infl + Cont", cases, NULL)),
    polr = exponentiated(fitted_by("polr", "Sat ~ Infl + Cont", cases, NULL))
  ),
  probabilities = sapply(c("multinom", "polr"), probabilities, simplify = FALSE),
  add1 = labelled(add1(satisfaction, c("Cont:Type", "Infl:Type")))
))
