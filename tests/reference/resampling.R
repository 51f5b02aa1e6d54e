# cv.glm, boot, boot.ci and tune, with the stream's next draw after each.
source("tests/reference/common.R")
suppressPackageStartupMessages({
  library(boot)
  library(e1071)
  library(splines)
})

mistakes <- function(y, p) mean(abs(y - p) > 0.5)
absolute <- function(y, p) mean(abs(y - p))

# `K` of NULL is leave-one-out. do.call puts values in the call, which cv.glm evaluates again.
cv_glm_case <- function(data, formula, family = "gaussian", K = NULL, cost = NULL, weights = NULL) {
  rows <- dataset(data)
  given <- list(as.formula(formula), family = family, data = quote(rows))
  if (!is.null(weights)) given$weights <- as.name(weights)
  fit <- do.call("glm", given)
  arguments <- list(quote(rows), quote(fit), K = if (is.null(K)) nrow(rows) else K)
  if (!is.null(cost)) arguments$cost <- get(cost)
  set.seed(17)
  result <- suppressWarnings(do.call("cv.glm", arguments))
  list(data = data, formula = formula, family = family, K = K, cost = cost, weights = weights,
       used = result$K, delta = result$delta, following = runif(1))
}

Auto <- dataset("Auto")
set.seed(17)
lab_loop <- sapply(1:10, function(d) {
  cv.glm(Auto, eval(bquote(glm(mpg ~ poly(horsepower, .(d)), data = Auto))), K = 10)$delta[1]
})

alpha <- function(data, index) {
  x <- data$X[index]
  y <- data$Y[index]
  (var(y) - cov(x, y)) / (var(x) + var(y) - 2 * cov(x, y))
}

booted <- function(result, levels = c(0.95, 0.8)) {
  force(result)
  following <- runif(1)
  limits <- lapply(seq_along(result$t0), function(j) lapply(levels, function(level) {
    ci <- suppressWarnings(boot.ci(result, level, c("norm", "basic", "perc", "bca"), index = j))
    unname(rbind(ci$normal[2:3], ci$basic[4:5], ci$percent[4:5], ci$bca[4:5]))
  }))
  list(t0 = I(unname(result$t0)), t = thinned(result$t, 8), se = I(apply(result$t, 2, sd)),
       bias = I(unname(colMeans(result$t) - result$t0)), levels = levels, limits = limits,
       text = sub("(?s).*Bootstrap Statistics", "Bootstrap Statistics", printed(result), perl = TRUE),
       following = following)
}

# The model matrix is resampled, so that poly and ns keep the basis of the whole data.
boot_fit_case <- function(data, formula, R, family = NULL, weights = NULL) {
  rows <- dataset(data)
  frame <- model.frame(as.formula(formula), rows)
  x <- model.matrix(as.formula(formula), frame)
  y <- model.response(frame)
  w <- if (is.null(weights)) rep(1, nrow(x)) else rows[[weights]]
  offset <- if (is.null(model.offset(frame))) rep(0, nrow(x)) else model.offset(frame)
  statistic <- function(x, i) {
    if (is.null(family)) return(lm.wfit(x[i, ], y[i], w[i], offset[i])$coefficients)
    glm.fit(x[i, ], y[i], w[i], offset = offset[i], family = get(family)(),
            control = list(epsilon = 1e-12))$coefficients
  }
  set.seed(1)
  c(list(data = data, formula = formula, R = R, family = family, weights = weights),
    booted(boot(x, statistic, R)))
}

set.seed(7)
portfolio <- lapply(1:2, function(turn) booted(boot(dataset("Portfolio"), alpha, 1000)))
set.seed(2)
skewed <- booted(boot(dataset("cpus")$perf, function(x, i) c(mean(x[i]), median(x[i]), sd(x[i])), 999))

tuned <- function(result) {
  force(result)
  list(error = I(result$performances$error), dispersion = I(result$performances$dispersion),
       text = printed(result), summary = printed(summary(result)), following = runif(1))
}

tune_case <- function(data, formula, ranges, fixed = NULL, cross = 10) {
  set.seed(1)
  result <- do.call("tune", c(list(quote(svm), as.formula(formula), data = dataset(data),
    ranges = ranges, tunecontrol = tune.control(cross = cross)), fixed))
  c(list(data = data, formula = formula, ranges = ranges, fixed = fixed, cross = cross), tuned(result))
}

# Each row's fold, for sizes at which the cuts fall on, between and near whole numbers.
tune_folds <- lapply(list(c(23, 5), c(21, 10), c(31, 6), c(32, 32), c(29, 7), c(50, 7), c(46, 9),
                          c(12, 11)), function(size) {
  set.seed(3)
  result <- tune(lm, dist ~ speed, data = cars[seq_len(size[1]), ],
                 tunecontrol = tune.control(cross = size[2]))
  fold <- integer(size[1])
  for (k in seq_len(size[2])) fold[-result$train.ind[[k]]] <- k
  list(n = size[1], cross = size[2], fold = fold, text = printed(result), following = runif(1))
})

set.seed(1)
x <- matrix(rnorm(20 * 2), ncol = 2)
y <- c(rep(-1, 10), rep(1, 10))
x[y == 1, ] <- x[y == 1, ] + 1
set.seed(1)
svm_lab <- tuned(tune(svm, y ~ ., data = data.frame(x = x, y = as.factor(y)), kernel = "linear",
                      ranges = list(cost = c(0.001, 0.01, 0.1, 1, 5, 10, 100))))

save_results("resampling", list(
  cv_glm = list(
    cv_glm_case("Auto", "mpg ~ horsepower"),
    cv_glm_case("Auto", "mpg ~ poly(horsepower, 5)"),
    cv_glm_case("Auto", "mpg ~ horsepower", K = 10),
    cv_glm_case("mtcars", "mpg ~ wt * factor(cyl)", weights = "hp"),
    cv_glm_case("mtcars", "mpg ~ wt", cost = "absolute", weights = "hp"),
    cv_glm_case("mtcars", "mpg ~ ns(wt, 3)"),
    cv_glm_case("mtcars", "mpg ~ poly(wt, 2) - 1"),
    cv_glm_case("mtcars", "mpg ~ wt", K = 12),
    cv_glm_case("mtcars", "mpg ~ wt", K = 24),
    cv_glm_case("cars", "dist ~ speed", K = 17),
    cv_glm_case("Pima.tr", "type ~ glu + bmi", "binomial", K = 10),
    cv_glm_case("Pima.tr", "type ~ glu + bmi", "binomial", K = 5, cost = "mistakes"),
    cv_glm_case("esoph", "cbind(ncases, ncontrols) ~ agegp + alcgp", "binomial", K = 8),
    cv_glm_case("Insurance", "Claims ~ District + offset(log(Holders))", "poisson", K = 4),
    cv_glm_case("cats", "Hwt ~ Bwt + Sex", "Gamma", K = 6)
  ),
  lab_loop = lab_loop,
  portfolio = portfolio,
  skewed = skewed,
  boot_fit = list(
    boot_fit_case("Auto", "mpg ~ horsepower", 1000),
    boot_fit_case("Auto", "mpg ~ poly(horsepower, 2) + ns(weight, 2)", 500),
    boot_fit_case("Auto", "mpg ~ poly(weight, 3, raw = TRUE)", 500),
    boot_fit_case("mtcars", "mpg ~ wt + qsec + offset(drat)", 199, weights = "hp"),
    boot_fit_case("airquality", "Ozone ~ Wind + Temp - 1", 300),
    boot_fit_case("birthwt", "low ~ lwt + factor(race)", 200, "binomial")
  ),
  tune_folds = tune_folds,
  svm_lab = svm_lab,
  tune = list(
    tune_case("iris", "Species ~ .", list(cost = c(0.001, 1, 10), gamma = c(0.5, 1))),
    tune_case("Pima.tr", "type ~ glu + bmi + age", list(cost = c(0.1, 1),
              kernel = c("linear", "radial")), cross = 7),
    tune_case("cats", "Hwt ~ Bwt", list(epsilon = c(0.1, 0.5)), list(cost = 2), cross = 5)
  )
))
