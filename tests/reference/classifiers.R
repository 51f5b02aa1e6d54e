# lda, qda, naive Bayes, knn and multinom.
source("tests/reference/common.R")
suppressPackageStartupMessages({
  library(MASS)
  library(e1071)
  library(nnet)
})

# Each model is fitted to the odd rows and predicts the even ones.
halves <- function(name) {
  data <- dataset(name)
  list(train = data[c(TRUE, FALSE), ], test = data[c(FALSE, TRUE), ])
}
cases <- function(fit_one, ...) {
  specs <- list(...)
  results <- lapply(specs, function(spec) {
    parts <- halves(spec[[1]])
    options <- spec[-(1:2)]
    c(
      list(data = spec[[1]], formula = spec[[2]], options = options),
      fit_one(as.formula(spec[[2]]), parts$train, parts$test, options)
    )
  })
  setNames(results, vapply(specs, paste, "", collapse = " "))
}
# The call is evaluated with its values in place, so that it prints as ours does.
called <- function(name, formula, data, options) {
  eval(as.call(c(as.name(name), list(formula = formula, data = quote(data)), options)))
}
predictors <- function(formula, data) model.matrix(formula, data)[, -1, drop = FALSE]
response <- function(formula, data) factor(model.response(model.frame(formula, data)))

discriminant <- function(fit, formula, train, test, covariance_of) {
  x <- predictors(formula, train)
  y <- response(formula, train)
  distances <- numeric(length(y))
  for (k in levels(y)) {
    rows <- x[y == k, , drop = FALSE]
    inverse <- ginv(covariance_of(x, y, k), tol = 1e-14)
    distances[y == k] <- mahalanobis(rows, colMeans(rows), inverse, inverted = TRUE)
  }
  posterior <- predict(fit, test)$posterior
  list(
    prior = I(unname(fit$prior)), means = unname(fit$means), printed = printed(fit),
    columns = I(colnames(x)), posterior = thinned(posterior, 12),
    counts = I(tabulate(max.col(posterior, "first"), nlevels(y))),
    mahalanobis = thinned(distances, 8),
    f_tests = unname(t(apply(x, 2, function(v) unlist(anova(lm(v ~ y))[1, 4:5])))),
    wilks = if (ncol(x) > 1 && qr(x)$rank == ncol(x)) {
      unname(summary(manova(x ~ y), test = "Wilks")$stats[1, 2:6])
    },
    # With one predictor, Box's M is Bartlett's statistic before its correction.
    bartlett = if (ncol(x) == 1) unname(bartlett.test(x[, 1], y)$statistic)
  )
}

linear <- function(formula, train, test, options) {
  fit <- suppressWarnings(called("lda", formula, train, options))
  signs <- apply(fit$scaling, 2, function(v) sign(v[which.max(abs(v))]))
  fit$scaling <- sweep(fit$scaling, 2, signs, "*")
  pooled <- function(x, y, k) crossprod(as.matrix(resid(lm(x ~ y)))) / (length(y) - nlevels(y))
  c(
    discriminant(fit, formula, train, test, pooled),
    list(scaling = labelled(fit$scaling), svd = I(fit$svd), scores = thinned(predict(fit, test)$x, 8))
  )
}

quadratic <- function(formula, train, test, options) {
  fit <- called("qda", formula, train, options)
  own <- function(x, y, k) cov(x[y == k, , drop = FALSE])
  first <- as.matrix(fit$scaling[, , 1])
  c(
    discriminant(fit, formula, train, test, own),
    list(ldet = I(fit$ldet), scaling = unname(sweep(first, 2, sign(diag(first)), "*")))
  )
}

bayes <- function(formula, train, test, options) {
  fit <- called("naiveBayes", formula, train, options[names(options) == "laplace"])
  posterior <- do.call(predict, c(list(fit, test, "raw"), options[names(options) != "laplace"]))
  list(
    printed = printed(fit), posterior = thinned(posterior, 20),
    counts = I(tabulate(max.col(posterior, "first"), ncol(posterior)))
  )
}

# class::knn breaks tied votes at random, so only the winner's share is saved.
nearest <- function(formula, train, test, options) {
  x <- predictors(formula, train)
  new <- predictors(formula, test)
  if (isTRUE(options$scale)) {
    x <- scale(x)
    new <- scale(new, attr(x, "scaled:center"), attr(x, "scaled:scale"))
  }
  set.seed(1)
  votes <- class::knn(x, new, response(formula, train), options$k, prob = TRUE)
  list(share = thinned(attr(votes, "prob"), 250), winner = thinned(as.integer(votes) - 1, 250))
}

# The book's labs. Only the rows in which the second class has a vote are saved.
lab_votes <- function(x, y, test, ks) {
  set.seed(1)
  lapply(setNames(ks, ks), function(k) {
    votes <- class::knn(x[!test, ], x[test, ], y[!test], k, prob = TRUE)
    second <- ifelse(as.integer(votes) == 2, attr(votes, "prob"), 1 - attr(votes, "prob"))
    list(rows = I(which(second > 0) - 1), shares = I(round(second[second > 0], 10)))
  })
}

# Only the nearest row is of the second class, so the winner's share shows how many rows vote.
near_ties <- function(k, gaps) {
  x <- c(1 + gaps, 5)
  y <- factor(seq_along(x) == 1)
  share <- attr(class::knn(cbind(x), cbind(0), y, k, prob = TRUE), "prob")
  list(k = k, x = x, share = share)
}

left_out <- function(model, name, formula) {
  fit <- called(model, as.formula(formula), dataset(name), list(CV = TRUE))
  list(model = model, data = name, formula = formula, posterior = unname(fit$posterior))
}

incomplete_bayes <- function() {
  fit <- naiveBayes(factor(Month) ~ Ozone + Solar.R + Wind, airquality, na.action = na.omit)
  list(printed = printed(fit))
}

multinomial <- function(formula, train, test, options) {
  tight <- list(trace = FALSE, maxit = 10000, reltol = 1e-16, abstol = 0)
  fit <- called("multinom", formula, train, c(lapply(options, as.name), tight))
  fit$call$data <- train
  probabilities <- predict(fit, test, "probs")
  if (is.null(dim(probabilities))) probabilities <- cbind(1 - probabilities, probabilities)
  # These tests refit, to the same tight tolerance.
  without <- function(term) deviance(update(fit, paste(". ~ . -", term)))
  terms <- drop.scope(terms(fit))
  list(
    coefficients = unname(rbind(coef(fit))), errors = labelled(sqrt(diag(vcov(fit)))),
    correlations = I(unname(cov2cor(vcov(fit))[1, ])),
    figures = c(deviance(fit), AIC(fit), BIC(fit), fit$edf),
    probabilities = thinned(probabilities, 12),
    without = labelled(vapply(terms, without, 0))
  )
}

housing_tables <- function() {
  fit <- function(formula) {
    multinom(formula, housing, weights = Freq, trace = FALSE, reltol = 1e-16, maxit = 1000)
  }
  full <- multinom(Sat ~ Infl * Cont + Type, housing, weights = Freq, trace = FALSE, reltol = 1e-16)
  steps <- lapply(c(Sat ~ 1, Sat ~ Infl, Sat ~ Infl + Cont, Sat ~ Infl + Cont + Type), fit)
  limits <- confint(full, level = 0.9)
  list(
    sequence = unname(as.matrix(do.call(anova, c(steps, list(full)))[, -c(1, 4)])),
    marginal = labelled(car::Anova(full)),
    limits = unname(rbind(limits[, , 1], limits[, , 2])),
    residuals = thinned(residuals(full), 6)
  )
}

save_results("classifiers", list(
  lda = cases(
    linear,
    list("Default", "default ~ balance + student"),
    list("Default", "default ~ balance", prior = c(0.5, 0.5)),
    list("Smarket", "Direction ~ Lag1 + Lag2"),
    list("Auto", "origin ~ mpg + weight + year"),
    list("Carseats", "ShelveLoc ~ Sales * US + log(Price)"),
    list("iris", "Species ~ ."),
    list("iris", "Species ~ .", prior = c(0.2, 0.7, 0.1)),
    list("iris", "Species ~ . + I(2 * Sepal.Length + Petal.Width)"),
    list("iris", "Species ~ Sepal.Width"),
    list("fgl", "type ~ ."),
    list("Pima.tr", "type ~ ."),
    list("crabs", "sex ~ sp + FL + RW + CL"),
    list("mtcars", "I(mpg > 20) ~ wt + factor(cyl)"),
    list("birthwt", "race ~ age + lwt + smoke")
  ),
  qda = cases(
    quadratic,
    list("Default", "default ~ balance + student"),
    list("Smarket", "Direction ~ Lag1 + Lag2"),
    list("Auto", "origin ~ mpg + weight + year"),
    list("iris", "Species ~ .", prior = c(0.2, 0.7, 0.1)),
    list("Pima.tr", "type ~ ."),
    list("crabs", "sex ~ sp + FL + RW + CL"),
    list("cats", "Sex ~ Bwt"),
    list("birthwt", "race ~ age + lwt + smoke")
  ),
  naive_bayes = cases(
    bayes,
    list("Default", "default ~ balance + student"),
    list("Smarket", "Direction ~ Lag1 + Lag2"),
    list("Carseats", "ShelveLoc ~ Sales + Price + Urban + US", laplace = 2),
    list("iris", "Species ~ ."),
    list("iris", "Species ~ .", threshold = 0.02, eps = 0.01),
    list("Pima.tr", "type ~ ."),
    list("quine", "Age ~ Eth + Sex + Lrn + Days"),
    list("quine", "Age ~ Eth + Sex + Lrn + Days", laplace = 0.5),
    list("crabs", "sex ~ sp + FL + RW"),
    list("fgl", "type ~ ."),
    list("birthwt", "race ~ age + lwt + smoke")
  ),
  knn = cases(
    nearest,
    list("Smarket", "Direction ~ Lag1 + Lag2", k = 1),
    list("Smarket", "Direction ~ Lag1 + Lag2", k = 4),
    list("Default", "default ~ balance + income + student", k = 7, scale = TRUE),
    list("OJ", "Purchase ~ .", k = 5, scale = TRUE),
    list("iris", "Species ~ Sepal.Length + Sepal.Width", k = 5),
    list("fgl", "type ~ .", k = 3),
    list("Pima.tr", "type ~ .", k = 9, scale = TRUE),
    list("quine", "Lrn ~ Eth + Sex + Age", k = 3),
    list("crabs", "sex ~ FL + RW", k = 2),
    list("birthwt", "factor(race) ~ age + smoke", k = 6)
  ),
  multinom = cases(
    multinomial,
    list("Carseats", "ShelveLoc ~ Sales * US + log(Price)"),
    list("Auto", "origin ~ mpg + I(weight / 1000)"),
    list("Wage", "education ~ scale(age) + logwage + jobclass"),
    list("Smarket", "Direction ~ Lag1 + Lag2"),
    list("iris", "Species ~ Sepal.Width"),
    list("housing", "Sat ~ Infl + Type + Cont", weights = "Freq"),
    list("birthwt", "race ~ age + I(lwt / 100) + smoke"),
    list("quine", "Age ~ 0 + Eth + Days"),
    list("fgl", "type ~ RI + Al"),
    list("Pima.tr", "type ~ glu + bmi + ped")
  ),
  housing = housing_tables(),
  knn_labs = list(
    Smarket = with(
      dataset("Smarket"), lab_votes(cbind(Lag1, Lag2), Direction, Year == 2005, c(1, 3))
    ),
    Caravan = local({
      data <- dataset("Caravan")
      lab_votes(scale(data[, -86]), data$Purchase, seq_len(nrow(data)) <= 1000, c(1, 3, 5))
    })
  ),
  near_ties = lapply(1:4, near_ties, gaps = (0:9) * 1e-6),
  left_out = list(
    left_out("lda", "mtcars", "cyl ~ wt + qsec"), left_out("qda", "mtcars", "am ~ wt + hp")
  ),
  incomplete_bayes = incomplete_bayes()
))
