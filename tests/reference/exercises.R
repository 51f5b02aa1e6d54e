# A matrix as a term, a spline's knots, and matrix completion by the book's Algorithm 12.1.
source("tests/reference/common.R")
library(splines)
auto <- dataset("Auto")
wage <- dataset("Wage")
arrests <- scale(as.matrix(dataset("USArrests")))

named <- as.matrix(auto[c("weight", "year", "horsepower")])
named[3, 2] <- NA
with_matrix <- function(formula, X) {
  fit <- lm(formula, list(y = auto$mpg, X = X, z = auto$acceleration))
  new <- list(X = X[1:5, ] + 1, z = auto$acceleration[1:5])
  list(coef = labelled(coef(fit)), predicted = I(unname(predict(fit, new))))
}
formulas <- c("y ~ X", "y ~ X * z", "y ~ log(X) + z")
knots_of <- function(term) attributes(eval(str2lang(term), wage))[c("knots", "Boundary.knots")]

gaps <- cbind(seq(2, 40, 2), rep(1:4, 5))
completed <- function(rank) {
  x <- replace(arrests, gaps, NA)
  lost <- is.na(x)
  filled <- ifelse(lost, colMeans(x, na.rm = TRUE)[col(x)], x)
  for (step in 1:5000) {
    parts <- svd(filled, rank, rank)
    low <- parts$u %*% (parts$d[1:rank] * t(parts$v))
    filled[lost] <- low[lost]
  }
  list(values = filled[gaps], objective = sum((x - low)^2, na.rm = TRUE))
}

save_results("exercises", list(
  named = sapply(formulas, with_matrix, named, simplify = FALSE),
  unnamed = sapply(formulas, with_matrix, unname(named), simplify = FALSE),
  knots = sapply(c("bs(age, df = 6)", "ns(age, 5)", "ns(log(age), 3)"), knots_of, simplify = FALSE),
  completed = lapply(1:2, completed)
))
