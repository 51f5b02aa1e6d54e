# Regressions with a factor of 365 days, crossed with the hours. R makes a dummy for each.
source("tests/reference/common.R")
suppressPackageStartupMessages({ library(car); library(lmtest); library(sandwich) })

bikes <- dataset("Bikeshare")
sampled <- function(x) thinned(x, 60)
described <- function(fit, ...) list(
  aliased = I(names(which(is.na(coef(fit))))),
  coefficients = sampled(coef(summary(fit))[, 1:2]),
  leverage = sampled(hatvalues(fit)),
  studentised = sampled(rstudent(fit)),
  hc1 = sampled(sqrt(diag(vcovHC(fit, "HC1")))),
  ...
)

plain <- lm(log(bikers) ~ temp + hum + factor(day) + hr, bikes)
# mnth and workingday are the same all day, so R drops the last days that they determine.
nested <- lm(log(bikers) ~ workingday + mnth + temp + factor(day) + hr, bikes, weights = hum + 0.1)
counts <- glm(bikers ~ temp + hum + factor(day) + hr, quasipoisson, bikes)
save_results("long_factors", list(
  plain = described(
    plain,
    anova = labelled(anova(plain)),
    type_3 = labelled(Anova(update(plain, contrasts = list(`factor(day)` = contr.sum, hr = contr.sum)), type = 3)),
    vif = I(unname(vif(plain)[, 3])),
    by_day = I(unname(sqrt(diag(vcovCL(plain, bikes$day)))[2:3]))
  ),
  nested = described(nested, anova = labelled(anova(nested))),
  counts = described(counts, anova = labelled(anova(counts, test = "F")))
))
