# The figures behind some findings, from coefficients and their covariance alone.
source("tests/reference/common.R")
suppressPackageStartupMessages({library(MASS); library(sandwich)})

# Estimate, limits and p-value of sum(weights * coefficients), optionally exponentiated.
combined <- function(fit, weights, df = df.residual(fit), v = vcov(fit), f = identity, level = 0.95) {
  at <- names(weights)
  estimate <- sum(weights * coef(fit)[at])
  se <- sqrt(c(weights %*% v[at, at, drop = FALSE] %*% weights))
  c(f(estimate + c(0, -1, 1) * qt((1 + level) / 2, df) * se), 2 * pt(-abs(estimate / se), df))
}

teeth <- lm(len ~ supp * factor(dose), ToothGrowth)
peas <- lm(yield ~ block + N + P + K + N:P + N:K + P:K, npk, contrasts = list(P = "contr.sum", K = "contr.sum"))
days <- Days ~ Eth + Sex + Age + Lrn
lake <- lm(level ~ year, data.frame(level = c(LakeHuron), year = 1875:1972))
cancer <- glm(cbind(ncases, ncontrols) ~ agegp + alcgp, binomial, esoph,
              contrasts = list(agegp = "contr.treatment", alcgp = "contr.treatment"))
claims <- glm(Claims ~ District + offset(log(Holders)) + Group + Age, poisson, Insurance)
volume <- lm(log(Volume) ~ log(Girth) + log(Height), trees)
homes <- polr(Sat ~ Infl + Type + Cont, housing, Freq, Hess = TRUE, control = list(reltol = 1e-15))
sprays <- TukeyHSD(aov(sqrt(count) ~ spray, InsectSprays))$spray["F-C", ]
cars <- lm(mpg ~ wt + hp, mtcars)

save_results("findings", list(
  lake_levels = c(LakeHuron),
  teeth = combined(teeth, c(suppVC = 1, "suppVC:factor(dose)2" = 1)),
  teeth_interaction = anova(teeth)[3, 5],
  peas = combined(peas, c(N1 = 1)),
  days = combined(glm(days, quasipoisson, quine), c(LrnSL = 1), f = exp),
  days_uncorrected = combined(glm(days, poisson, quine), c(LrnSL = 1), Inf, f = exp),
  lake = combined(lake, c(year = 10), v = NeweyWest(lake)),
  cancer = combined(cancer, c("alcgp120+" = 1), Inf, f = exp),
  claims = combined(claims, c(District4 = 1), Inf, f = exp),
  volume = combined(volume, c("log(Girth)" = log(1.1)), f = exp),
  homes = combined(homes, c(ContHigh = 1), Inf, f = exp),
  sprays = unname(sprays),
  cars = combined(cars, c(hp = 10), v = vcovHC(cars, "HC1"), level = 0.9)
))
