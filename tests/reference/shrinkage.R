# glmnet run to convergence, and pls.
source("tests/reference/common.R")
suppressPackageStartupMessages({library(glmnet); library(pls)})
tight <- list(thresh = 1e-20, maxit = 1e8)

table_of <- function(name) {
  if (name != "Khan") return(dataset(name))
  x <- ISLR2::Khan$xtrain
  colnames(x) <- paste0("V", seq_len(ncol(x)))
  data.frame(y = ISLR2::Khan$ytrain, x, row.names = NULL)
}

# glmnet's arguments, from ours.
arguments_of <- function(data, formula, options) {
  d <- table_of(data)
  frame <- model.frame(as.formula(formula), d)
  has_intercept <- attr(terms(frame), "intercept") == 1
  x <- model.matrix(terms(frame), frame)
  y <- model.response(frame)
  names(options) <- gsub("_", ".", sub("_$", "", names(options)))
  if (!is.null(options$weights)) options$weights <- d[rownames(x), options$weights]
  options$offset <- model.offset(frame)
  c(list(x = if (has_intercept) x[, -1] else x, y = if (is.matrix(y)) y[, 2:1] else y,
         intercept = has_intercept, control = tight), options)
}

below_call <- function(fit) {
  fit$call <- quote(f())
  sub("^\nCall:[^\n]*\n", "", printed(fit))
}

path <- function(data, formula, ...) {
  arguments <- arguments_of(data, formula, list(...))
  fit <- do.call(glmnet, arguments)
  at <- unique(round(seq(1, length(fit$lambda), length.out = 4)))
  b <- as.matrix(coef(fit))[, at]
  rows <- head(order(-abs(b[, ncol(b)])), 25)
  s <- 0.037 * max(fit$lambda)
  arguments$lambda <- s * c(4, 2, 1)
  exact <- do.call(glmnet, arguments)
  means <- predict(exact, arguments$x, newoffset = arguments$offset, type = "response")[, 3]
  list(data = data, formula = formula, options = list(...), lambda = signif(fit$lambda, 10),
       nulldev = fit$nulldev, at = at - 1, rows = rows - 1, coef = unname(b[rows, ]), s = s,
       means = thinned(means, 8), printed = below_call(fit))
}

validated <- function(data, formula, ...) {
  set.seed(1)
  fit <- do.call(cv.glmnet, arguments_of(data, formula, list(...)))
  list(data = data, formula = formula, options = list(...), cvm = thinned(fit$cvm),
       cvsd = thinned(fit$cvsd), chosen = c(fit$lambda.min, fit$lambda.1se),
       printed = below_call(fit))
}

components <- function(model, data, formula, ...) {
  d <- table_of(data)
  set.seed(2)
  fit <- match.fun(model)(as.formula(formula), data = d, ...)
  list(model = model, data = data, formula = formula, options = list(...),
       summary = paste(capture.output(summary(fit)), collapse = "\n"),
       rmsep = unname(matrix(RMSEP(fit)$val, ncol = fit$ncomp + 1)),
       coef = thinned(drop(coef(fit, 2))), fitted = thinned(drop(predict(fit, ncomp = 2)), 8),
       scores = thinned(abs(scores(fit)[, 1:2]), 8))
}

claims <- "Claims ~ District + Group + Age + offset(log(Holders))"
save_results("shrinkage", list(
  paths = list(
    path("Hitters", "Salary ~ ."),
    path("Hitters", "Salary ~ .", alpha = 0),
    path("Hitters", "Salary ~ .", alpha = 0, lambda_ = 10^seq(10, -2, length = 13)),
    path("Boston", "medv ~ .", alpha = 0.4, weights = "rm"),
    path("College", "Apps ~ .", alpha = 0.5, standardize = FALSE),
    path("swiss", "Fertility ~ .", alpha = 0.7, penalty_factor = c(0, 1, 3, 0.5, 1)),
    path("mtcars", "mpg ~ wt + hp + qsec + drat - 1", alpha = 0.5),
    path("mtcars", "mpg ~ wt + hp + qsec + offset(drat)", alpha = 0.5, nlambda = 20, lambda_min_ratio = 0.01),
    path("longley", "Employed ~ ."),
    path("Khan", "y ~ ."),
    path("Khan", "y ~ .", alpha = 0, nlambda = 10),
    path("Khan", "I(y == 2) ~ .", family = "binomial", alpha = 0.2, nlambda = 30),
    path("Default", "default ~ .", family = "binomial"),
    path("Pima.tr", "type ~ .", family = "binomial", alpha = 0, weights = "age"),
    path("Pima.tr", "type ~ glu + bmi + age", family = "binomial", alpha = 0, penalty_factor = c(0, 1, 2)),
    path("iris", "I(Species == 'setosa') ~ .", family = "binomial"),
    path("esoph", "cbind(ncases, ncontrols) ~ agegp + tobgp + alcgp", family = "binomial"),
    path("quine", "Days ~ .^2", family = "poisson", alpha = 0.5),
    path("warpbreaks", "breaks ~ wool * tension", family = "poisson"),
    path("Insurance", claims, family = "poisson")
  ),
  validated = list(
    validated("Hitters", "Salary ~ ."),
    validated("Hitters", "Salary ~ .", alpha = 0),
    validated("Boston", "crim ~ .", alpha = 0.5, weights = "rm", type_measure = "mae", nfolds = 5),
    validated("mtcars", "mpg ~ .", nfolds = 32, lambda_ = c(3, 1, 0.3, 0.1)),
    validated("swiss", "Fertility ~ .", type_measure = "deviance", nfolds = 3),
    validated("Pima.tr", "type ~ .", family = "binomial", nfolds = 5),
    validated("Pima.tr", "type ~ .", family = "binomial", type_measure = "class", nfolds = 4),
    validated("Pima.tr", "type ~ .", family = "binomial", type_measure = "auc", nfolds = 4),
    validated("Pima.tr", "type ~ .", family = "binomial", type_measure = "mse", nfolds = 3),
    validated("Insurance", claims, family = "poisson", nfolds = 4)
  ),
  components = list(
    components("pcr", "Hitters", "Salary ~ .", scale = TRUE, validation = "CV"),
    components("plsr", "Hitters", "Salary ~ .", scale = TRUE, validation = "CV"),
    components("pcr", "Boston", "medv ~ .", ncomp = 5),
    components("plsr", "College", "Apps ~ .", validation = "CV", segments = 7),
    components("plsr", "mtcars", "mpg ~ .", validation = "LOO"),
    components("pcr", "longley", "Employed ~ .", scale = TRUE, validation = "LOO"),
    components("pcr", "Khan", "y ~ .", ncomp = 6, validation = "CV", segments = 3),
    components("plsr", "Khan", "y ~ .", ncomp = 4, scale = TRUE)
  )
))
