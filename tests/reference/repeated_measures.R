# The guide to repeated measures, errors without sphericity, and contrasts of contrasts.
source("tests/reference/common.R")
suppressPackageStartupMessages({library(emmeans); library(car); library(lme4)})

figures <- function(x, ...) {
  table <- as.data.frame(summary(x, infer = TRUE, ...))
  at <- which(names(table) == "SE")
  list(labels = as.matrix(table[seq_len(at - 2)]), columns = I(names(table)[seq_len(at - 2)]),
       values = unname(as.matrix(table[c(names(table)[at + -1:1], "lower.CL", "upper.CL", "p.value")])))
}

calves <- read.csv("docs/guides/data/calves.csv", stringsAsFactors = TRUE)
days <- unique(calves$day)
strata <- summary(aov(weight ~ trt * factor(day) + Error(animal), calves))

# A multivariate regression of each animal's weights assumes nothing of their covariance.
multivariate <- function(long) {
  wide <- reshape(long, direction = "wide", idvar = c("animal", "trt"), timevar = "day")
  wide$weights <- as.matrix(wide[-(1:2)])
  lm(weights ~ trt, wide)
}
means_of <- function(long) emmeans(multivariate(long), ~ trt * day, mult.levs = list(day = days))
means <- means_of(calves)
tests <- summary(Anova(multivariate(calves), idata = data.frame(day = factor(days)), idesign = ~day),
                 multivariate = FALSE)
fewer <- calves[!calves$animal %in% paste0("A", 1:12), ]

# The sandwich of generalised least squares, from each animal's own covariance matrix.
gaps <- calves[-seq(5, 660, by = 13), ]
gaps$w <- 1 + gaps$day / 100
mixed <- lmer(weight ~ trt * I(day / 100) + (I(day / 100) | animal), gaps, weights = w,
              control = lmerControl(optimizer = "bobyqa"))
z <- getME(mixed, "Z") %*% getME(mixed, "Lambda")
v <- sigma(mixed)^2 * (as.matrix(tcrossprod(z)) + diag(1 / gaps$w))
x <- getME(mixed, "X")
scores <- rowsum(x * c(solve(v, gaps$weight - x %*% fixef(mixed))), gaps$animal)
bread <- solve(t(x) %*% solve(v, x))

wool <- emmeans(lm(log(breaks) ~ wool * tension, warpbreaks), ~ wool * tension)
peas <- emmeans(lm(yield ~ N * P * K, npk), ~ N * P * K)
save_results("repeated_measures", list(
  f = I(unname(na.omit(unlist(lapply(strata, function(s) s[[1]][["F value"]]))))),
  between = tests$univariate.tests["trt", "Pr(>F)"],
  corrected = labelled(tests$pval.adjustments[, 1:2]),
  means = figures(means),
  each_day = figures(pairs(means, simple = "trt"), by = NULL, adjust = "none"),
  gains = figures(contrast(means, interaction = c("pairwise", "consec"), adjust = "holm")),
  whole_gain = figures(contrast(means, interaction = c("pairwise", "trt.vs.ctrl"))[10]),
  unequal = figures(contrast(means_of(fewer), interaction = c("pairwise", "consec"))),
  clustered = unname(bread %*% crossprod(scores) %*% bread * 60 / 59),
  ratios = figures(contrast(wool, interaction = "pairwise", type = "response")),
  named = figures(contrast(wool, interaction = list(tension = "poly", wool = "consec"))),
  custom = figures(contrast(wool, interaction = list(wool = list(B = c(-1, 1)), tension = "eff"))),
  by_method = figures(contrast(wool, "consec", interaction = TRUE)),
  recycled = figures(contrast(peas, interaction = c("pairwise", "consec"))),
  grouped = figures(contrast(peas, interaction = "pairwise", by = "P")),
  simple = figures(pairs(peas, simple = "P"))
))
