source("tests/reference/common.R")

spline_case <- function(name, x, y, weights = NULL, ...) {
  data <- na.omit(dataset(name)[c(x, y, weights)])
  w <- if (!is.null(weights)) data[[weights]]
  # A tight search, so that df is met and the criterion minimised to more digits than by default.
  fit <- suppressWarnings(
    smooth.spline(data[[x]], data[[y]], w, ..., control.spar = list(tol = 1e-9, eps = 1e-12))
  )
  # R's leverages are those of whole groups of tied rows.
  group <- findInterval(data[[x]] + fit$tol, fit$x)
  own_leverage <- (fit$lev / fit$w)[group] * if (is.null(w)) 1 else w / mean(w)
  new <- min(data[[x]]) + diff(range(data[[x]])) * c(-0.2, 0.03, 0.31, 0.5, 0.87, 1.1)
  list(
    data = name, formula = paste(y, "~", x), x = x, options = c(list(...), weights = weights),
    figures = fit[c("df", "lambda", "cv.crit", "pen.crit")], spar = fit$spar,
    knots = unique(fit$fit$knot) * fit$fit$range + fit$fit$min,
    fitted = thinned(predict(fit, data[[x]])$y, 12), leverage = thinned(own_leverage, 12),
    new = new, predicted = predict(fit, new)$y, slopes = predict(fit, new, deriv = 1)$y
  )
}

loess_case <- function(name, formula, weights = NULL, ...) {
  data <- dataset(name)
  data$w <- if (is.null(weights)) 1 else data[[weights]]
  fit <- suppressWarnings(loess(
    as.formula(formula), data, weights = w, ..., surface = "direct", statistics = "exact"
  ))
  sources <- na.omit(data[all.vars(as.formula(formula))])[-1]
  new <- as.data.frame(lapply(sources, function(x) unname(quantile(x, c(0.1, 0.4, 0.8))) * 1.013))
  predicted <- suppressWarnings(predict(fit, new, se = TRUE))
  list(
    data = name, formula = formula, options = c(list(...), weights = weights),
    figures = fit[c("enp", "s", "one.delta", "two.delta", "trace.hat")],
    fitted = thinned(fitted(fit), 12), robust = thinned(fit$robust, 12), new = as.list(new),
    predicted = unname(suppressWarnings(predict(fit, new))), se = unname(predicted$se.fit),
    summary = printed(summary(fit))
  )
}

exact <- function(span) {
  loess(dist ~ speed, cars, span = span, surface = "direct", statistics = "exact")
}
counts <- c(4, 49, 50, 61, 100, 199, 200, 500, 800, 1000, 3200, 5000, 1e5)

save_results("smoothers", list(
  knot_counts = list(n = counts, knots = sapply(counts, .nknots.smspl)),
  splines = list(
    spline_case("Wage", "age", "wage", df = 16),
    spline_case("Wage", "age", "wage", cv = TRUE),
    spline_case("Wage", "age", "wage"),
    spline_case("Wage", "age", "wage", lambda = 0.001),
    spline_case("Wage", "year", "wage", df = 4),
    spline_case("Auto", "weight", "mpg", df = 6, weights = "cylinders"),
    spline_case("Auto", "horsepower", "mpg", spar = 0.8),
    spline_case("Boston", "lstat", "medv"),
    spline_case("Boston", "crim", "medv", df = 14),
    spline_case("Boston", "dis", "nox", cv = TRUE),
    spline_case("Default", "income", "balance", df = 10),
    spline_case("mcycle", "times", "accel"),
    spline_case("mcycle", "times", "accel", df = 12, all.knots = TRUE),
    spline_case("cars", "speed", "dist", cv = TRUE, weights = "speed"),
    spline_case("faithful", "eruptions", "waiting", nknots = 15),
    spline_case("airquality", "Wind", "Ozone", df = 5)
  ),
  loess = list(
    loess_case("Auto", "mpg ~ horsepower", span = 0.2),
    loess_case("Auto", "mpg ~ log(weight) + year", weights = "cylinders"),
    loess_case("Boston", "medv ~ lstat * rm", span = 0.3, degree = 1),
    loess_case("Boston", "medv ~ crim", family = "symmetric"),
    loess_case("Boston", "medv ~ lstat + rm + dis + age", span = 0.5),
    loess_case("cars", "dist ~ speed"),
    loess_case("cars", "dist ~ speed", span = 2, degree = 1),
    loess_case("cars", "dist ~ speed", span = 0.4, degree = 0),
    loess_case("cars", "dist ~ speed", family = "symmetric", weights = "dist"),
    loess_case("mcycle", "accel ~ times", span = 0.25, family = "symmetric", iterations = 2),
    loess_case("quakes", "depth ~ lat + long", span = 0.1, normalize = FALSE),
    loess_case("airquality", "Ozone ~ Wind + Temp + Solar.R", span = 1.5),
    loess_case("stackloss", "stack.loss ~ Air.Flow + Water.Temp", span = 1, degree = 1)
  ),
  wage_loess = lapply(c(0.2, 0.5), function(span) {
    fit <- loess(wage ~ age, dataset("Wage"), span = span, surface = "direct")
    list(span = span, df = fit$trace.hat, s = fit$s, fitted = thinned(fitted(fit)))
  }),
  loess_anova = unname(anova(exact(0.75), exact(0.5))[, 1:4])
))
