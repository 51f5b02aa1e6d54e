# gbm and naiveBayes on rows with missing predictors, and gbm with uneven weights.
source("tests/reference/common.R")
suppressPackageStartupMessages({library(gbm); library(e1071)})

set.seed(1)
n <- 160
whole <- data.frame(a = round(rnorm(n), 3), b = round(runif(n), 3), g = factor(sample(letters[1:5], n, TRUE)))
whole$y <- round(whole$a + 2 * (whole$b > 0.5) + as.integer(whole$g) %% 3 + rnorm(n), 3)
whole$z <- as.numeric(whole$y + rnorm(n) > 2)
whole$w <- signif(exp(rnorm(n)) * ifelse(whole$g %in% c("a", "b"), 1e-3, 1), 3)
holed <- whole
holed$a[whole$y > 3 & runif(n) < 0.7] <- NA
holed$b[sample(n, 6)] <- NA
holed$g[sample(n, 25)] <- NA
holed[7, c("a", "b", "g")] <- NA

results <- list(whole = as.list(whole), holed = as.list(holed))
for (rows in c("whole", "holed")) for (response in c("y", "z")) for (weighted in c(FALSE, TRUE)) {
  data <- get(rows)
  if (!weighted) data$w <- 1
  fit <- gbm(reformulate(c("a", "b", "g"), response), data = data, weights = w, n.trees = 15,
             distribution = if (response == "y") "gaussian" else "bernoulli",
             interaction.depth = 3, bag.fraction = 1)
  influence <- relative.influence(fit, 15)
  results[[paste("gbm", rows, response, weighted)]] <- list(
    link = predict(fit, holed, 15), error = fit$train.error,
    influence = unname(100 * influence / sum(influence)))
}
for (rows in c("whole", "holed")) for (laplace in 0:1) {
  fit <- naiveBayes(factor(z) ~ a + b + g, get(rows), laplace = laplace)
  results[[paste("bayes", rows, laplace)]] <- predict(fit, holed, type = "raw")[, 2]
}
save_results("incomplete", results)
