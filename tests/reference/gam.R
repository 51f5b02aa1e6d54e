source("tests/reference/common.R")
suppressPackageStartupMessages({
  library(splines)
  library(gam)
})

tight <- gam.control(epsilon = 1e-10, bf.epsilon = 1e-10, maxit = 100, bf.maxit = 500)

gam_case <- function(name, formula, family = "gaussian", weights = NULL) {
  data <- dataset(name)
  data$w <- if (is.null(weights)) 1 else data[[weights]]
  fit <- suppressWarnings(
    gam(as.formula(formula), family, data, weights = w, na.action = na.omit, control = tight)
  )
  tables <- summary(fit)
  terms <- predict(fit, type = "terms")
  # Halfway between rows, so that the points are new but within the range.
  new <- na.omit(data[all.vars(as.formula(formula))])[1:6, ]
  new[] <- lapply(new, function(x) if (is.numeric(x)) (x + rev(x)) / 2 else x)
  list(
    data = name, formula = formula, family = family, weights = weights,
    deviance = deviance(fit), null_deviance = fit$null.deviance, aic = fit$aic,
    df_residual = fit$df.residual, dispersion = unname(tables$dispersion),
    coefficients = labelled(coef(fit)), nl_df = as.list(fit$nl.df),
    link = thinned(predict(fit)), fitted = thinned(fitted(fit)), terms = thinned(terms, 10),
    se = thinned(c(predict(fit, se.fit = TRUE)$se.fit)),
    new = as.list(new), predicted = unname(c(suppressWarnings(predict(fit, new)))),
    parametric = labelled(tables$parametric.anova[1:4]), curves = labelled(tables$anova[2])
  )
}

# Where lo(x, z) cuts a cell among tied values, R's fit depends on the order of the rows.
tied_case <- function(name, formula) {
  data <- na.omit(dataset(name)[all.vars(as.formula(formula))])
  wanted <- c("fitted.values", "deviance", "coefficients")
  # These fits overrun package gam's workspace, which can crash R later, so each has a process.
  fit <- function(rows) {
    job <- parallel::mcparallel(
      suppressWarnings(gam(as.formula(formula), data = data[rows, ]))[wanted]
    )
    parallel::mccollect(job)[[1]]
  }
  first <- fit(seq_len(nrow(data)))
  set.seed(1)
  gaps <- replicate(10, {
    rows <- sample(nrow(data))
    again <- fit(rows)
    c(max(abs(fitted(again) - fitted(first)[rows])), abs(deviance(again) - deviance(first)))
  })
  list(
    data = name, formula = formula, family = "gaussian", fitted = thinned(fitted(first), 100),
    deviance = deviance(first), columns = names(coef(first)), spread = apply(gaps, 1, max)
  )
}

# mgcv is not attached, because it too has functions called gam and s.
reml_case <- function(name, formula, family = "gaussian", k = 30) {
  theirs <- gsub("s\\((\\w+)\\)", sprintf("s(\\1, bs = 'cr', k = %d)", k), formula)
  fit <- mgcv::gam(as.formula(theirs, asNamespace("mgcv")), family, dataset(name), method = "REML")
  predicted <- predict(fit, se.fit = TRUE)
  list(
    data = name, formula = formula, family = family, deviance = deviance(fit),
    df = I(unname(summary(fit)$edf)), link = thinned(c(predicted$fit)),
    se = thinned(c(predicted$se.fit)), leverage = thinned(fit$hat)
  )
}

Wage <- dataset("Wage")
nested <- c(
  "wage ~ s(age, 5) + education", "wage ~ year + s(age, 5) + education",
  "wage ~ s(year, 4) + s(age, 5) + education"
)
fits <- lapply(nested, function(formula) gam(as.formula(formula), data = Wage))

save_results("gam", list(
  fixed = list(
    gam_case("Wage", "wage ~ s(year, 4) + s(age, 5) + education"),
    gam_case("Auto", "mpg ~ s(horsepower, 4) + s(weight, 3) + ns(year, 3)", weights = "cylinders"),
    gam_case("Boston", "medv ~ s(lstat, 6) + s(rm, 4) + poly(dis, 2) + chas"),
    gam_case("airquality", "log(Ozone) ~ s(Wind, 3) + s(Temp, 2.5) + bs(Solar.R, 4)"),
    gam_case("mcycle", "accel ~ s(times, 12)"),
    gam_case("Wage", "I(wage > 150) ~ year + s(age, df = 5) + education", "binomial"),
    gam_case("Pima.tr", "type ~ s(glu, 3) + s(bmi, 3) + npreg", "binomial"),
    gam_case("quakes", "stations ~ s(mag, 4) + s(depth, 5) + offset(log(long))", "poisson"),
    gam_case("trees", "Volume ~ s(Girth, 3) + Height", "Gamma"),
    gam_case("Wage", "wage ~ s(year, df = 4) + lo(age, span = 0.7) + education"),
    gam_case("Auto", "mpg ~ lo(horsepower, degree = 2) + lo(weight) + year", weights = "cylinders"),
    gam_case("Boston", "medv ~ lo(lstat, rm) + lo(dis)"),
    gam_case("mcycle", "accel ~ lo(times, span = 0.08)"),
    gam_case("trees", "Volume ~ lo(Girth, span = 1.5) + Height"),
    gam_case("Pima.tr", "type ~ lo(glu) + bmi", "binomial"),
    gam_case("quakes", "stations ~ lo(mag) + lo(depth, span = 0.3)", "poisson")
  ),
  tied = list(
    tied_case("Wage", "wage ~ lo(year, age, span = 0.5) + education"),
    tied_case("airquality", "Ozone ~ lo(Wind, Temp, span = 0.8)")
  ),
  reml = list(
    reml_case("Wage", "wage ~ year + s(age) + education"),
    reml_case("Auto", "mpg ~ s(weight) + s(acceleration) + year"),
    reml_case("mcycle", "accel ~ s(times)"),
    reml_case("airquality", "Ozone ~ s(Wind) + s(Temp)", k = 25),
    reml_case("Pima.te", "type ~ s(glu) + s(age) + bmi", "binomial"),
    reml_case("quakes", "stations ~ s(mag) + depth", "quasipoisson", k = 22)
  ),
  nested = list(
    formulas = nested, printed = printed(fits[[3]]), summary = printed(summary(fits[[3]])),
    f = labelled(do.call(anova, c(fits, test = "F"))), chisq = labelled(do.call(anova, fits))
  )
))
