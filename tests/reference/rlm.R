# Robust regression: MASS::rlm with its defaults, and what other packages make of its fits.
source("tests/reference/common.R")
library(MASS)
library(splines)

extra <- list(
  phones = data.frame(phones, row.names = 1950:1973),
  Animals = Animals, hills = hills, Duncan = carData::Duncan[-1]
)
models <- list(
  c("stackloss", "stack.loss ~ ."), c("phones", "calls ~ year"),
  c("Animals", "log(brain) ~ log(body)"), c("hills", "time ~ dist + climb"),
  c("hills", "time ~ dist + climb", "1/dist^2"), c("Duncan", "prestige ~ income + education"),
  c("airquality", "Ozone ~ Wind + Temp"), c("warpbreaks", "breaks ~ wool * tension"),
  c("mtcars", "mpg ~ wt + offset(-hp/30)", "carb"), c("cars", "dist ~ 0 + speed"),
  c("Auto", "mpg ~ ns(horsepower, 3) + factor(origin)"), c("swiss", "Fertility ~ ."),
  c("cats", "Hwt ~ Sex * Bwt"), c("rock", "area ~ 1"), c("Credit", "Balance ~ Income + Limit")
)
settings <- list(
  huber = list(), bisquare = list(psi = quote(psi.bisquare)), hampel = list(psi = quote(psi.hampel)),
  MM = list(method = "MM")
)
results <- list(data = lapply(extra, labelled))
for (model in models) {
  data <- if (model[1] %in% names(extra)) extra[[model[1]]] else dataset(model[1])
  weights <- if (length(model) > 2) list(weights = str2lang(model[3]))
  for (setting in names(settings)) {
    given <- c(list(str2lang(model[2]), quote(data)), weights, settings[[setting]])
    # MM's search is random, and now and then misses the least scale.
    fits <- lapply(1:3, function(seed) {
      set.seed(seed)
      suppressWarnings(do.call("rlm", given))
    })
    fit <- fits[[which.min(sapply(fits, `[[`, "s"))]]
    results$fits[[paste(c(model[1:2], model[3], setting), collapse = "|")]] <- list(
      table = labelled(coef(summary(fit))), s = fit$s, w = thinned(fit$w, 12),
      converged = fit$converged, fit = if (setting == "huber") printed(fit),
      summary = if (setting == "huber") printed(summary(fit))
    )
  }
}

data <- warpbreaks
fit <- rlm(breaks ~ wool + tension, data)
group <- rep(1:27, 2)
results$warpbreaks <- list(
  confint = labelled(confint.default(fit)), fitted = thinned(predict(fit, data)),
  glance = labelled(unlist(broom::glance(fit)[c("sigma", "deviance", "nobs")])),
  means = as.matrix(summary(emmeans::emmeans(fit, ~tension))[c(2, 3, 5, 6)]),
  HC0 = sandwich::sandwich(fit), clustered = sandwich::vcovCL(fit, group, type = "HC0")
)
save_results("rlm", results)
