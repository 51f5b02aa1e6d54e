source("tests/reference/common.R")
library(MASS)

# polr's optimiser stops early by default, so it is run to convergence.
tight <- list(reltol = 1e-15, maxit = 10000)
case <- function(name, formula, method = "logistic", weights = NULL) {
  data <- dataset(name)
  data$w <- if (is.null(weights)) 1 else data[[weights]]
  fit <- eval(bquote(polr(.(as.formula(formula)), data, weights = w, method = .(method),
                          Hess = TRUE, control = .(tight))))
  results <- list(
    data = name, formula = formula, method = method, weights = weights,
    coef = if (length(coef(fit))) labelled(coef(fit)) else list(), zeta = labelled(fit$zeta), vcov = labelled(vcov(fit)),
    glance = labelled(unlist(broom::glance(fit))),
    probabilities = thinned(fitted(fit)), classes = I(as.character(predict(fit))[1:40]),
    summary = printed(summary(fit))
  )
  if (length(coef(fit)) > 1) {
    results$confint <- labelled(suppressMessages(confint(fit)))
    results$drop1 <- labelled(drop1(fit, test = "Chisq"))
    # car refits by the logit and without any offset, so it is wrong for the other cases.
    if (method == "logistic") results$type2 <- labelled(car::Anova(fit))
  }
  results
}

satisfaction <- "Sat ~ Infl + Type + Cont"
full <- polr(Sat ~ Infl + Type + Cont, housing, weights = Freq, Hess = TRUE, control = tight)
small <- update(full, . ~ . - Cont)
wage <- polr(ordered(education) ~ age + jobclass, ISLR2::Wage, Hess = TRUE, control = tight)

# Brant's statistic, but with each split's slopes one step of glm() away from polr's, and their
# covariance taken at polr's own probabilities.
score_test <- function(fit) {
  x <- model.matrix(fit$terms, fit$model)
  w <- if (is.null(model.weights(fit$model))) rep(1, nrow(x)) else model.weights(fit$model)
  splits <- seq_along(fit$zeta)
  steps <- lapply(splits, function(k) suppressWarnings(glm.fit(
    x, as.integer(model.response(fit$model)) > k, w, start = c(-fit$zeta[k], coef(fit)),
    family = binomial(), control = list(maxit = 1)
  )))
  above <- lapply(splits, function(k) plogis(fit$lp - fit$zeta[k]))
  joint <- function(j, k) crossprod(x, w * above[[max(j, k)]] * (1 - above[[min(j, k)]]) * x)
  block <- function(j, k) (solve(joint(j, j)) %*% joint(j, k) %*% solve(joint(k, k)))[-1, -1]
  v <- do.call(rbind, lapply(splits, function(j) do.call(cbind, lapply(splits, block, j = j))))
  d <- kronecker(cbind(1, -diag(length(splits) - 1)), diag(ncol(x) - 1))
  gap <- d %*% unlist(lapply(steps, function(step) coef(step)[-1]))
  c(crossprod(gap, solve(d %*% v %*% t(d), gap)), nrow(d))
}

save_results("polr", list(
  fits = list(
    case("housing", satisfaction, weights = "Freq"),
    case("housing", satisfaction, "probit", "Freq"),
    case("housing", "Sat ~ Infl * Cont + Type", weights = "Freq"),
    case("housing", "Sat ~ 1", weights = "Freq"),
    case("Wage", "ordered(education) ~ scale(age) + jobclass + logwage"),
    case("Wage", "ordered(education) ~ health + offset(age / 100) + race", "probit"),
    case("esoph", "tobgp ~ agegp + log(1 + ncases)"),
    case("Carseats", "ordered(ShelveLoc, c('Bad', 'Medium', 'Good')) ~ Sales + I(Price / 100)")
  ),
  nested = printed(anova(small, full)),
  score_test = list(housing = score_test(full), Wage = score_test(wage))
))
