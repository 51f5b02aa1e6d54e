# Generalised linear models: stats::glm, MASS::glm.nb, car and sandwich.
source("tests/reference/common.R")
suppressPackageStartupMessages({ library(MASS); library(car); library(sandwich) })
options(warn = -1)

case <- function(data, formula, family, ...) list(data = data, formula = formula, family = family, ...)
cases <- list(
  default = case("Default", "default ~ balance + income + student", "binomial"),
  smarket = case("Smarket", "Direction ~ Lag1 + Lag2", "binomial", subset = "Year < 2005"),
  logical = case("Wage", "I(wage > 250) ~ poly(age, 4)", "binomial"),
  zero_one = case("mtcars", "am ~ wt", "binomial"),
  missing = case("airquality", "I(Ozone > 50) ~ Wind + Temp", "binomial"),
  probit = case("Pima.tr", "type ~ glu + bmi * age", "binomial(link = probit)"),
  cloglog = case("birthwt", "low ~ lwt + factor(race) * smoke", "binomial(link = cloglog)"),
  cauchit = case("infert", "case ~ spontaneous + induced", "binomial(link = cauchit)"),
  two_columns = case("esoph", "cbind(ncases, ncontrols) ~ agegp + alcgp", "binomial"),
  weighted_columns = case("menarche", "cbind(Menarche, Total - Menarche) ~ Age", "binomial",
                          weights = "1 + (Age > 13)"),
  proportions = case("menarche", "Menarche / Total ~ Age", "binomial", weights = "Total"),
  frequencies = case("housing", "I(Sat == 'High') ~ Infl + Type", "binomial", weights = "Freq"),
  quasibinomial = case("esoph", "cbind(ncases, ncontrols) ~ tobgp + alcgp", "quasibinomial"),
  poisson = case("warpbreaks", "breaks ~ wool * tension", "poisson"),
  bikes = case("Bikeshare", "bikers ~ temp + workingday + weathersit", "poisson"),
  rates = case("Insurance", "Claims ~ District + Age + offset(log(Holders))", "poisson"),
  ships = case("ships", "incidents ~ type + factor(period) + offset(log(service))", "quasipoisson",
               subset = "service > 0"),
  square_root = case("InsectSprays", "count ~ spray", "poisson(link = sqrt)"),
  identity = case("quakes", "stations ~ I(mag^4) + depth", "poisson(link = identity)"),
  no_intercept = case("warpbreaks", "breaks ~ 0 + tension + wool", "poisson"),
  zero_weights = case("mtcars", "carb ~ hp + wt", "poisson", weights = "gear - 3"),
  aliased = case("mtcars", "vs ~ wt + am + I(1 - am)", "quasibinomial"),
  gaussian = case("mtcars", "mpg ~ wt + hp", "gaussian", weights = "hp"),
  gaussian_log = case("trees", "Volume ~ log(Girth) + log(Height)", "gaussian(link = log)"),
  gamma = case("airquality", "Ozone ~ Wind + Temp", "Gamma"),
  gamma_log = case("cpus", "perf ~ log(mmax) + cach", "Gamma(link = log)", weights = "1 + (chmin > 2)"),
  inverse_gaussian = case("cats", "Hwt ~ Bwt + Sex", "inverse.gaussian"),
  inverse_gaussian_log = case("trees", "Volume ~ Girth + Height", "inverse.gaussian(link = log)"),
  nb = case("quine", "Days ~ Sex + Eth * Age", "nb"),
  nb_bikes = case("Bikeshare", "bikers ~ temp + workingday", "nb"),
  nb_weights = case("warpbreaks", "breaks ~ wool + tension", "nb", weights = "1 + (wool == 'A')"),
  nb_rates = case("Insurance", "Claims ~ District + Group + offset(log(Holders))", "nb")
)
separated <- list(
  complete = case("iris", "I(Species == 'setosa') ~ Sepal.Width + Petal.Length", "binomial"),
  together = case("mtcars", "am ~ wt + hp + qsec", "binomial"),
  quasi = case("Wage", "I(wage > 250) ~ age + education", "binomial"),
  zero_level = case("ships", "incidents ~ year + I(service == 0)", "poisson")
)

fit_case <- function(spec, formula = spec$formula, ...) {
  arguments <- c(
    list(formula = as.formula(formula), data = dataset(spec$data), ...),
    lapply(spec[intersect(names(spec), c("subset", "weights"))], str2lang)
  )
  if (spec$family == "nb") return(do.call("glm.nb", arguments))
  do.call("glm", c(arguments, list(family = eval(str2lang(spec$family)))))
}
# The call holds the whole table, so it is cut before printing.
below_call <- function(object) {
  object$call <- quote(call())
  sub("(?s)^.*?Coefficients", "Coefficients", printed(object), perl = TRUE)
}
both_scales <- function(fit, rows, type) {
  predicted <- predict(fit, rows, type = type, se.fit = TRUE)
  unname(cbind(predicted$fit, predicted$se.fit))
}
# glm.nb stops its search for theta at a tolerance of 1e-4.
converged_theta <- function(fit) {
  theta <- theta.ml(fit$y, fitted(fit), weights = fit$prior.weights, limit = 100, eps = 1e-9)
  c(theta, attr(theta, "SE"))
}
# Profile limits by root-finding on refits, since confint() only interpolates.
exact_limits <- function(fit, near) {
  x <- model.matrix(fit)[, !is.na(coef(fit)), drop = FALSE]
  base <- if (is.null(fit$offset)) 0 else fit$offset
  dispersion <- summary(fit)$dispersion
  t(sapply(colnames(x), function(name) {
    excess <- function(value) {
      refit <- glm.fit(x[, colnames(x) != name, drop = FALSE], fit$y, fit$prior.weights,
                       etastart = fit$linear.predictors, offset = base + value * x[, name],
                       family = fit$family, control = list(epsilon = 1e-13, maxit = 200))
      (refit$deviance - fit$deviance) / dispersion - qchisq(0.95, 1)
    }
    width <- diff(near[name, ])
    sapply(near[name, ], function(end) uniroot(excess, end + c(-1, 1) * width / 30, tol = width * 1e-9)$root)
  }))
}

results <- lapply(cases, function(spec) {
  fit <- fit_case(spec)
  rows <- dataset(spec$data)[c(2, 5, 11), ]
  labels <- attr(terms(fit), "term.labels")
  last <- labels[length(labels)]
  smaller <- fit_case(spec, update(as.formula(spec$formula), paste(". ~ . -", last)))
  few <- function(x) thinned(x, 5)
  whole <- !anyNA(coef(fit))
  near <- confint(profile(fit))
  factors <- names(fit$contrasts)
  summed <- if (length(factors)) {
    fit_case(spec, contrasts = sapply(factors, function(name) "contr.sum", simplify = FALSE))
  } else fit
  kept <- fit$prior.weights > 0
  c(spec, list(
    print = below_call(fit), summary = below_call(summary(fit)),
    coefficients = labelled(coef(summary(fit))),
    figures = c(deviance(fit), fit$null.deviance, logLik(fit), AIC(fit), nobs(fit)),
    theta = if (spec$family == "nb") converged_theta(fit),
    confint = unname(near), exact = unname(exact_limits(fit, near)), wald = unname(confint.default(fit)),
    residuals = sapply(c("deviance", "pearson", "working", "response"),
                       function(type) few(residuals(fit, type)), simplify = FALSE),
    partial = few(residuals(fit, "partial")),
    influence = lapply(list(
      hatvalues = hatvalues(fit), rstandard = rstandard(fit), rstudent = rstudent(fit),
      cooks_distance = cooks.distance(fit), dffits = dffits(fit), dfbetas = dfbetas(fit)
    ), few),
    outlier = unlist(lapply(outlierTest(fit)[1:2], `[[`, 1), use.names = FALSE),
    robust = if (all(kept) && max(hatvalues(fit)) < 0.999) list(
      HC0 = I(unname(sqrt(diag(vcovHC(fit, "HC0"))))), HC3 = I(unname(sqrt(diag(vcovHC(fit, "HC3"))))),
      NW = I(unname(sqrt(diag(NeweyWest(fit, lag = 2, prewhite = FALSE)))))
    ),
    vif = if (whole && length(labels) > 1 && attr(terms(fit), "intercept")) {
      I(unname(as.matrix(suppressMessages(vif(fit)))[, 1]))
    },
    link = both_scales(fit, rows, "link"), response = both_scales(fit, rows, "response"),
    last = last,
    tables = list(
      anova = printed(anova(fit)),
      nested = printed(anova(smaller, fit)),
      type2 = printed(Anova(fit)),
      type3 = if (whole) printed(Anova(summed, type = 3)),
      drop1 = printed(drop1(fit, test = "Chisq")),
      add1 = printed(add1(smaller, as.formula(paste("~ . +", last)), test = "Chisq"))
    )
  ))
})

for (name in c("default", "probit", "rates", "gamma", "gaussian", "quasibinomial")) {
  fit <- fit_case(cases[[name]])
  smaller <- fit_case(cases[[name]], update(formula(fit), paste(". ~ . -", results[[name]]$last)))
  results[[name]]$tables <- c(results[[name]]$tables, list(
    rao = printed(anova(fit, test = "Rao")),
    anova_f = printed(anova(fit, test = "F")),
    reversed = printed(anova(fit, smaller, test = "Chisq")),
    drop1_bic = printed(drop1(fit, k = 5)),
    drop1_rao = printed(drop1(fit, test = "Rao")),
    drop1_f = printed(drop1(fit, test = "F")),
    add1_f = printed(add1(smaller, as.formula(paste("~ . +", results[[name]]$last)), test = "F")),
    type2_f = printed(Anova(fit, test.statistic = "F")),
    type2_wald = printed(Anova(fit, test.statistic = "Wald")),
    hypothesis = printed(linearHypothesis(fit, paste(names(coef(fit))[2], "= 0")))
  ))
}

results$separated <- lapply(separated, function(spec) {
  fit <- fit_case(spec)
  c(spec, list(coefficients = labelled(coef(summary(fit))), iter = fit$iter, converged = fit$converged))
})
save_results("glm", results)
