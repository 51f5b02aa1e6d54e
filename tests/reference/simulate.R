# Responses that R's simulate() draws, for the models whose draws are shared.
source("tests/reference/common.R")

case <- function(data, formula, family = NULL, weights = NULL) {
  table <- dataset(data)
  arguments <- list(formula = as.formula(formula), data = table)
  if (!is.null(weights)) arguments$weights <- eval(str2lang(weights), table)
  if (!is.null(family)) arguments$family <- eval(str2lang(family))
  fit <- do.call(if (is.null(family)) lm else glm, arguments)
  set.seed(7)
  drawn <- suppressWarnings(simulate(fit, 3))
  as_numbers <- function(y) if (is.factor(y)) as.integer(y) - 1 else as.matrix(y)[, 1]
  list(
    data = data, formula = formula, family = family, weights = weights,
    draws = thinned(sapply(drawn, as_numbers), 60), following = runif(1)
  )
}

save_results("simulate", list(
  plain = case("Auto", "mpg ~ horsepower"),
  missing = case("Hitters", "log(Salary) ~ Years + League"),
  weighted = case("Auto", "mpg ~ horsepower + offset(year / 10)", weights = "1 / weight"),
  zero_weights = case("Auto", "mpg ~ 0 + horsepower", weights = "cylinders - 3"),
  gaussian = case("Auto", "mpg ~ weight", "gaussian(link = log)", "cylinders"),
  factor = case("Default", "default ~ balance", "binomial()"),
  weighted_factor = case("Carseats", "US ~ Advertising", "binomial()", "Education"),
  logical = case("Auto", "I(mpg > 23) ~ weight", "binomial(link = probit)"),
  trials = case("Auto", "cbind(cylinders, origin) ~ weight", "binomial()"),
  proportions = case("Auto", "I(origin / cylinders) ~ weight", "binomial()", "cylinders"),
  counts = case("Auto", "cylinders ~ acceleration", "poisson()"),
  weighted_counts = case("Auto", "origin ~ mpg", "poisson()", "cylinders")
))
