# Ensembles are random, so each figure is saved for several seeds: its spread is the tolerance.
source("tests/reference/common.R")
suppressPackageStartupMessages({library(randomForest); library(gbm); library(BART)})

SEEDS <- 1:10
problems <- list(
  Boston = list(formula = "medv ~ .", size = 253, bart = TRUE),
  Carseats = list(formula = "factor(Sales > 8) ~ .", size = 200, bart = TRUE),
  OJ = list(formula = "Purchase ~ .", size = 800),
  airquality = list(formula = "Ozone ~ .", size = 75, bart = TRUE),
  quine = list(formula = "Days ~ .", size = 100, bart = TRUE),
  Pima.te = list(formula = "type ~ .", size = 200, bart = TRUE),
  fgl = list(formula = "type ~ .", size = 140)
)

# The mean squared error; for classes, of the probabilities (Brier's score).
loss <- function(y, predicted) {
  if (!is.factor(y)) return(mean((y - predicted)^2))
  if (NCOL(predicted) == 1) predicted <- cbind(1 - predicted, predicted)
  mean(rowSums((diag(nlevels(y))[as.integer(y), ] - predicted)^2))
}

over_seeds <- function(figures) {
  runs <- lapply(SEEDS, function(seed) {
    set.seed(seed)
    capture.output(result <- suppressWarnings(figures()))
    result
  })
  sapply(names(runs[[1]]), function(name) {
    values <- sapply(runs, `[[`, name)
    if (is.matrix(values)) labelled(rowMeans(values)) else values
  }, simplify = FALSE)
}

forest <- function(x, y, train, ...) over_seeds(function() {
  fit <- randomForest(x[train, ], y[train], ntree = 200, importance = TRUE, ...)
  measures <- importance(fit)
  list(
    test = loss(y[-train], predict(fit, x[-train, ], if (is.factor(y)) "prob" else "response")),
    oob = if (is.factor(y)) unname(fit$err.rate[200, 1]) else fit$mse[200],
    leaves = mean(treesize(fit)),
    permutation = measures[, ncol(measures) - 1],
    impurity = measures[, ncol(measures)]
  )
})

boosted <- function(x, y, train) over_seeds(function() {
  data <- cbind(x, y = if (nlevels(y) == 2) as.integer(y) - 1 else y)
  fit <- gbm(y ~ ., data = data[train, ], interaction.depth = 3, shrinkage = 0.05)
  influence <- relative.influence(fit, 100)
  list(
    test = loss(y[-train], drop(predict(fit, data[-train, ], 100, type = "response"))),
    train = fit$train.error[100],
    influence = 100 * influence / sum(influence)
  )
})

bayesian <- function(x, y, train) over_seeds(function() {
  if (is.factor(y)) {
    fit <- gbart(x[train, ], as.integer(y[train]) - 1, x[-train, ], type = "pbart")
    draws <- fit$prob.test
  } else {
    fit <- gbart(x[train, ], y[train], x[-train, ])
    draws <- fit$yhat.test
  }
  limits <- apply(draws, 2, quantile, c(0.025, 0.975))
  list(
    test = loss(y[-train], colMeans(draws)),
    width = mean(limits[2, ] - limits[1, ]),
    sigma = if (is.factor(y)) 1 else fit$sigma.mean
  )
})

results <- sapply(names(problems), function(name) {
  problem <- problems[[name]]
  data <- na.omit(dataset(name))
  model <- terms(as.formula(problem$formula), data = data)
  x <- data[labels(model)]
  y <- model.response(model.frame(model, data))
  set.seed(1)
  train <- sample(nrow(data), problem$size)
  list(
    formula = problem$formula,
    train = train - 1,
    random_forest = forest(x, y, train),
    bagging = forest(x, y, train, mtry = ncol(x)),
    gbm = boosted(x, y, train),
    bart = if (isTRUE(problem$bart)) bayesian(x, y, train)
  )
}, simplify = FALSE)

# Without subsampling, boosting is not random.
exact <- function(formula, name, weighted = FALSE, ...) {
  data <- dataset(name)
  data$w <- if (weighted) 1 + seq_len(nrow(data)) %% 3 else 1
  fit <- gbm(as.formula(formula), "gaussian", data, w, n.trees = 20, bag.fraction = 1, ...)
  list(
    formula = formula, weighted = weighted, options = list(...), fitted = thinned(fit$fit),
    train = fit$train.error, printed = printed(summary(fit, plotit = FALSE)),
    influence = labelled(with(summary(fit, plotit = FALSE), setNames(rel.inf, var)))
  )
}
results$exact <- list(
  Boston = exact("medv ~ lstat + rm + dis + crim", "Boston", interaction.depth = 4),
  Carseats = exact("Sales ~ Price + ShelveLoc + US + offset(Age / 20)", "Carseats"),
  InsectSprays = exact("count ~ spray", "InsectSprays", interaction.depth = 2),
  quakes = exact("mag ~ depth + stations", "quakes", weighted = TRUE, n.minobsinnode = 1)
)

exact_classes <- function(formula, name, distribution) {
  data <- dataset(name)
  fit <- suppressWarnings(gbm(
    as.formula(formula), distribution, data, n.trees = 20, bag.fraction = 1, interaction.depth = 2
  ))
  list(
    formula = formula, link = thinned(drop(fit$fit)),
    influence = labelled(relative.influence(fit, 20) / sum(relative.influence(fit, 20)) * 100)
  )
}
results$exact_classes <- list(
  birthwt = exact_classes("low ~ lwt + factor(race) + offset(age / 20)", "birthwt", "bernoulli"),
  Pima.te = exact_classes('as.numeric(type == "Yes") ~ glu + bmi + ped', "Pima.te", "bernoulli"),
  Carseats = exact_classes("ShelveLoc ~ Sales + Price + US", "Carseats", "multinomial")
)

# Few rows default, so probabilities near zero make Newton steps large.
results$rare_class <- over_seeds(function() {
  data <- transform(dataset("Default"), default = as.integer(default) - 1)
  fit <- gbm(default ~ ., "bernoulli", data[1:5000, ], n.trees = 300, interaction.depth = 4)
  test <- data[-(1:5000), ]
  list(test = loss(factor(test$default), predict(fit, test, 300, "response")))
})

set.seed(1)
results$printed <- list(
  regression = printed(randomForest(mpg ~ ., data = mtcars)),
  classification = printed(randomForest(Species ~ ., data = iris))
)
save_results("ensembles", results)
