# Best subsets from leaps, and the traces of step().
source("tests/reference/common.R")
library(leaps)

subsets <- function(data, formula, method = "exhaustive", weights = NULL, nbest = 1,
                    force_in = NULL, force_out = NULL, nvmax = NULL) {
  d <- dataset(data)
  f <- as.formula(formula)
  has_intercept <- attr(terms(f, data = d), "intercept") == 1
  frame <- model.frame(f, d)
  x <- model.matrix(f, frame)
  if (has_intercept) x <- x[, -1]
  w <- if (is.null(weights)) rep(1, nrow(x)) else d[rownames(x), weights]
  fit <- regsubsets(
    x, model.response(frame), weights = w, method = method, nbest = nbest, force.in = force_in,
    force.out = force_out, nvmax = if (is.null(nvmax)) ncol(x) else nvmax,
    intercept = has_intercept, really.big = TRUE
  )
  s <- summary(fit)
  is_plain <- is.null(force_in) && is.null(force_out) && has_intercept
  options <- list(method = method, weights = weights, nbest = nbest, force_in = force_in,
                  force_out = force_out, nvmax = nvmax)
  c(
    list(data = data, formula = formula, options = Filter(Negate(is.null), options),
         models = lapply(seq_along(s$rss), function(i) I(colnames(s$which)[s$which[i, ]])),
         coef = if (is_plain) labelled(coef(fit, 3)), printed = if (is_plain) printed(s)),
    s[c("rss", "rsq", "adjr2", "cp", "bic")]
  )
}

stepped <- function(data, formula, family = NULL, scope = NULL, weights = NULL, ...) {
  d <- na.omit(dataset(data))
  d$w <- if (!is.null(weights)) d[[weights]]
  start <- list(formula = as.formula(formula), data = quote(d))
  start$family <- family
  start$weights <- if (!is.null(weights)) quote(w)
  fit <- do.call(if (is.null(family)) "lm" else "glm", start)
  arguments <- list(fit, ...)
  if (!is.null(scope)) {
    arguments$scope <- if (is.list(scope)) lapply(scope, as.formula) else as.formula(scope)
  }
  trace <- capture.output(chosen <- do.call(step, arguments))
  list(data = data, formula = formula, family = family, weights = weights, scope = scope,
       options = list(...), trace = paste(trace, collapse = "\n"), coef = labelled(coef(chosen)),
       steps = I(as.character(chosen$anova$Step)), path = unname(data.matrix(chosen$anova[-1])))
}

# The book's way to cross-validate the size: search again without each fold.
validated <- function(k = 10) {
  d <- na.omit(dataset("Hitters"))
  x <- model.matrix(Salary ~ ., d)
  set.seed(1)
  folds <- sample(rep(1:k, length = nrow(d)))
  squares <- matrix(0, nrow(d), 19)
  for (j in 1:k) {
    fit <- regsubsets(Salary ~ ., d[folds != j, ], nvmax = 19)
    for (i in 1:19) {
      b <- coef(fit, i)
      squares[folds == j, i] <- (d$Salary[folds == j] - x[folds == j, names(b)] %*% b)^2
    }
  }
  colMeans(squares)
}

boston <- "~ crim + zn + indus + chas + nox + rm + age + dis + rad + tax + ptratio + lstat"
save_results("selection", list(
  subsets = list(
    subsets("Hitters", "Salary ~ ."),
    subsets("Hitters", "Salary ~ .", "forward"),
    subsets("Hitters", "Salary ~ .", "backward"),
    subsets("Boston", "crim ~ .", nbest = 3),
    subsets("Boston", "medv ~ .", force_in = "age", force_out = "rm"),
    subsets("College", "Apps ~ .", nvmax = 6),
    subsets("Carseats", "Sales ~ .", weights = "Age"),
    subsets("Carseats", "Sales ~ .", "backward", weights = "Age"),
    subsets("UScrime", "y ~ ."),
    subsets("longley", "Employed ~ ."),
    subsets("mtcars", "mpg ~ . - 1"),
    subsets("airquality", "Ozone ~ .", "forward"),
    subsets("Auto", "mpg ~ (. - name)^2"),
    subsets("Boston", "medv ~ .^2", nvmax = 3),
    subsets("Boston", "medv ~ .^2", "forward", nvmax = 12)
  ),
  validated = validated(),
  steps = list(
    stepped("Hitters", "Salary ~ ."),
    stepped("Hitters", "Salary ~ .", direction = "both", k = log(263)),
    stepped("Boston", "medv ~ 1", scope = boston, direction = "forward"),
    stepped("swiss", "Fertility ~ .", scope = "~ .^2"),
    stepped("mtcars", "mpg ~ wt + drat + factor(cyl)", scope = "~ . + hp + drat:wt + I(2 * wt)"),
    stepped("mtcars", "mpg ~ qsec + gear + drat", scope = list(lower = "~ gear", upper = "~ wt * hp * qsec + gear + drat")),
    stepped("mtcars", "mpg ~ wt * qsec + disp + gear", scope = list(lower = "~ disp"), weights = "hp"),
    stepped("mtcars", "drat ~ carb"),
    stepped("mtcars", "mpg ~ wt", direction = "forward"),
    stepped("mtcars", "mpg ~ .", steps = 2),
    stepped("Carseats", "Sales ~ ShelveLoc * Urban + poly(Price, 2) + US - 1"),
    stepped("quine", "log(Days + 1) ~ Eth * Sex * Age * Lrn"),
    stepped("birthwt", "low ~ age + lwt + factor(race) + smoke + ht + ui + ftv", "binomial", scope = "~ .^2"),
    stepped("Pima.tr", "type ~ .", "binomial", k = log(200)),
    stepped("esoph", "cbind(ncases, ncontrols) ~ agegp + tobgp * alcgp", "binomial"),
    stepped("Insurance", "Claims ~ District + offset(log(Holders))", "poisson", scope = "~ District * Group * Age"),
    stepped("mtcars", "carb ~ wt + I(2 * wt) + drat", "poisson"),
    stepped("mtcars", "mpg ~ wt + drat + hp", "Gamma", k = 3),
    stepped("mtcars", "mpg ~ wt + drat + hp", "gaussian", scope = "~ . + qsec + wt:hp")
  )
))
