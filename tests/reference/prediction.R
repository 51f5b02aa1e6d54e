# The guide to prediction: the split, the folds, the errors and the scored file.
source("tests/reference/common.R")
suppressPackageStartupMessages({library(e1071); library(gbm)})

concrete <- read.csv("docs/guides/data/concrete.csv")
sorted <- unique(concrete[do.call(order, concrete[1:7]), 1:7])
concrete$mix <- match(do.call(paste, concrete[1:7]), do.call(paste, sorted))
set.seed(1)
drawn <- sample(nrow(sorted), floor(0.8 * nrow(sorted)))
train <- concrete[order(match(concrete$mix, drawn), na.last = NA), ]
test <- concrete[!concrete$mix %in% drawn, ]

rmse <- function(errors) sqrt(mean(errors^2))
f <- reformulate(c(names(concrete)[1:7], "log(age)"), "strength")
set.seed(1)
fold <- sample(rep(1:5, length.out = length(drawn)))[match(train$mix, sort(drawn))]
grid <- expand.grid(cost = c(1, 10, 100), gamma = c(0.03, 0.1))
grid$error <- mapply(function(cost, gamma) {
  rmse(unlist(lapply(1:5, function(k) {
    held <- train[fold == k, ]
    held$strength - predict(svm(f, train[fold != k, ], cost = cost, gamma = gamma), held)
  })))
}, grid$cost, grid$gamma)
best <- grid[which.min(grid$error), ]
machine <- svm(f, train, cost = best$cost, gamma = best$gamma)
linear <- test$strength - predict(lm(f, train), test)

# Boosting draws other rows here than in Python, so R's figures are for 30 seeds.
new <- read.csv("docs/guides/data/new-mixes.csv")
boosted <- t(sapply(1:30, function(seed) {
  set.seed(seed)
  fit <- gbm(f, "gaussian", train, n.trees = 600, interaction.depth = 4)
  c(rmse(test$strength - predict(fit, test, 600)), predict(fit, new, 600))
}))

save_results("prediction", list(
  train = as.integer(rownames(train)) - 1,
  tuning = grid$error,
  svm = rmse(test$strength - predict(machine, test)),
  linear = rmse(linear),
  linear_mae = mean(abs(linear)),
  linear_se = sqrt(sandwich::vcovCL(lm(I(linear^2) ~ 1), test$mix)[1]) / (2 * rmse(linear)),
  boosted = list(mean = colMeans(boosted), sd = apply(boosted, 2, sd))
))
