# Multinomial gbm on rows with missing predictors, and with uneven weights.
source("tests/reference/common.R")
suppressPackageStartupMessages(library(gbm))

set.seed(2)
n <- 180
data <- data.frame(a = round(rnorm(n), 3), b = round(runif(n), 3), g = factor(sample(letters[1:5], n, TRUE)))
score <- data$a + 2 * (data$b > 0.5) + as.integer(data$g) %% 3 + rnorm(n)
data$k <- cut(score, c(-Inf, 1.3, 3, Inf), c("low", "mid", "top"))
data$w <- signif(exp(rnorm(n)), 3)
data$a[score > 3 & runif(n) < 0.7] <- NA
data$b[sample(n, 6)] <- NA
data$g[sample(n, 25)] <- NA
data[7, c("a", "b", "g")] <- NA

results <- list(data = as.list(data))
for (weighted in c(FALSE, TRUE)) {
  rows <- if (weighted) data else transform(data, w = 1)
  # gbm warns of every multinomial fit.
  fit <- suppressWarnings(gbm(k ~ a + b + g, data = rows, weights = w, n.trees = 15,
                              distribution = "multinomial", interaction.depth = 3, bag.fraction = 1))
  influence <- relative.influence(fit, 15)
  results[[if (weighted) "weighted" else "unweighted"]] <- list(
    link = unname(predict(fit, data, 15)[, , 1]), error = fit$train.error,
    influence = unname(100 * influence / sum(influence)))
}
save_results("incomplete_multinomial", results)
