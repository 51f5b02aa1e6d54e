# Fits whose faults the textbooks describe, and R's figures for what `check` says of them.
source("tests/reference/common.R")

series <- function(x, name) setNames(data.frame(c(x), c(time(x))), c(name, "year"))
tables <- list(
  Animals = MASS::Animals, phones = as.data.frame(MASS::phones), anscombe = anscombe, npk = npk,
  Duncan = carData::Duncan, Davis = carData::Davis[, 1:3], Pima.tr2 = MASS::Pima.tr2,
  Orthodont = as.data.frame(nlme::Orthodont)[order(nlme::Orthodont$age), ],
  Titanic = as.data.frame(Titanic), LakeHuron = series(LakeHuron, "level"),
  AirPassengers = cbind(series(AirPassengers, "count"), month = month.abb[cycle(AirPassengers)])
)
saved <- lapply(tables, function(frame) list(index = rownames(frame), columns = as.list(frame)))

davis <- lm(weight ~ height, tables$Davis)
duncan <- lm(prestige ~ income + education, tables$Duncan)
animals <- lm(log(brain) ~ log(body), tables$Animals)
children <- lm(distance ~ age + Sex, tables$Orthodont)
without <- function(fit, rows) coef(update(fit, subset = -rows))[[2]]
lag_one <- function(fit) acf(residuals(fit), plot = FALSE)$acf[2]
powers <- seq(-2, 2, 0.25)
# MASS applies a fit's weights to the predictors but not to the response, so refit at each power.
weighted <- function(power) {
  y <- cars$dist / exp(mean(log(cars$dist)))
  z <- if (power == 0) log(y) else (y^power - 1) / power
  -length(y) / 2 * log(deviance(lm(z ~ speed, cars, weights = 1 / speed)))
}
profile <- function(fit) MASS::boxcox(fit, powers, plotit = FALSE, interp = FALSE)

save_results("checks", list(
  tables = saved,
  davis_distance = max(cooks.distance(davis)),
  duncan_slopes = c(coef(duncan)[[2]], without(duncan, c(6, 16))),
  animals_slopes = c(coef(animals)[[2]], without(animals, c(6, 16, 26))),
  children_errors = sqrt(c(
    vcov(children)[3, 3], sandwich::vcovCL(children, ~Subject, type = "HC1")[3, 3]
  )),
  lake_correlation = lag_one(lm(level ~ year, tables$LakeHuron)),
  passengers_correlation = lag_one(lm(count ~ year + month, tables$AirPassengers)),
  boxcox = list(
    trees = profile(lm(Volume ~ log(Height) + log(Girth), trees)),
    weighted = list(x = powers, y = sapply(powers, weighted))
  )
))
