# Support vector machines from package e1071.
source("tests/reference/common.R")
library(e1071)

case <- function(data, formula, ...) list(data = data, formula = formula, options = list(...))
cases <- list(
  oj_linear = case("OJ", "Purchase ~ .", kernel = "linear", cost = 0.01),
  oj_radial = case("OJ", "Purchase ~ ."),
  oj_polynomial = case("OJ", "Purchase ~ .", kernel = "polynomial", degree = 2, coef0 = 1),
  second_level_first = case("Carseats", "US ~ Price + Advertising", kernel = "linear", cost = 0.02),
  factors = case("Carseats", "Urban ~ ShelveLoc * Price + US + ShelveLoc:US", cost = 2),
  shelves = case("Carseats", "ShelveLoc ~ .", gamma = 0.3),
  shelves_linear = case("Carseats", "ShelveLoc ~ Sales + Price", kernel = "linear"),
  iris = case("iris", "Species ~ .", kernel = "polynomial"),
  iris_unscaled = case("iris", "Species ~ .", scale = FALSE, cost = 10),
  fgl = case("fgl", "type ~ .", cost = 10),
  fgl_inverse = case("fgl", "type ~ .", cost = 100, class_weights = "inverse"),
  pima_weighted = case("Pima.tr", "type ~ .", class_weights = list(Yes = 3)),
  pima_sigmoid = case("Pima.tr", "type ~ .", kernel = "sigmoid", gamma = 0.02, coef0 = -0.5),
  numbered = case("mtcars", "gear ~ wt + I(hp > 100) + qsec", type = "C-classification"),
  boston = case("Boston", "medv ~ .", cost = 4),
  hitters = case("Hitters", "log(Salary) ~ Years + Hits + Walks", kernel = "linear", epsilon = 0.3),
  mcycle = case("mcycle", "accel ~ times", gamma = 5),
  cars = case("cars", "dist ~ speed", kernel = "linear", scale = FALSE, cost = 0.1),
  swiss = case("swiss", "Fertility ~ .", kernel = "polynomial", degree = 2),
  ordered = case("esoph", "ncases ~ agegp + alcgp + ncontrols"),
  only_factors = case("warpbreaks", "breaks ~ wool + tension")
)

results <- lapply(cases, function(case) {
  data <- dataset(case$data)
  options <- case$options
  names(options) <- sub("_", ".", names(options))
  call <- as.call(c(quote(svm), str2lang(case$formula), quote(data), options))
  fit <- eval(call)
  result <- c(case, list(summary = printed(summary(fit)), index = I(fit$index - 1)))
  # Values are compared at the optimum, where two builds of the solver must agree.
  call$tolerance <- 1e-6
  fit <- eval(call)
  if (is.factor(fitted(fit))) {
    result$classes <- paste(as.integer(fitted(fit)) - 1, collapse = "")
    result$machines <- I(colnames(fit$decision.values))
    result$decision <- thinned(fit$decision.values)
  } else {
    result$fitted <- thinned(fitted(fit))
  }
  if (identical(options$kernel, "linear") && fit$nclasses == 2) {
    result$coef <- unname(c(-fit$rho, crossprod(fit$coefs, fit$SV)))
  }
  result
})

khan <- ISLR2::Khan
fit <- svm(y ~ ., data.frame(x = khan$xtrain, y = factor(khan$ytrain)), kernel = "linear", cost = 10)
results$khan <- list(
  index = fit$index - 1, predict = as.integer(predict(fit, data.frame(x = khan$xtest)))
)

iris <- dataset("iris")
results$one_versus_all <- unname(sapply(levels(iris$Species), function(level) {
  fit <- svm(iris[1:4], factor(iris$Species == level), tolerance = 1e-6)
  fit$decision.values * if (colnames(fit$decision.values) == "TRUE/FALSE") 1 else -1
}))

# R's probabilities depend on random folds, so their mean over seeds is saved.
results$probabilities <- list(Pima.tr = type ~ ., iris = Species ~ .)
for (name in names(results$probabilities)) {
  formula <- results$probabilities[[name]]
  data <- dataset(name)
  runs <- lapply(1:20, function(seed) {
    set.seed(seed)
    fit <- svm(formula, data, probability = TRUE)
    attr(predict(fit, data, probability = TRUE), "probabilities")[, fit$levels]
  })
  centre <- Reduce(`+`, runs) / length(runs)
  results$probabilities[[name]] <- list(
    formula = deparse(formula), mean = thinned(centre),
    spread = max(sapply(runs, function(run) max(abs(run - centre))))
  )
}
save_results("svm", results)
