# Adjusted means with weights in the fit or in the average, and those of a separated fit.
source("tests/reference/common.R")
suppressPackageStartupMessages(library(emmeans))

weighted <- emmeans(lm(mpg ~ factor(cyl), mtcars, weights = wt), "cyl")
gaps <- summary(pairs(weighted, reverse = TRUE), infer = TRUE, level = 0.9)
fit <- lm(log(mpg) ~ factor(cyl) + am + factor(gear) + wt, mtcars)
means <- emmeans(fit, "cyl", weights = c(1, 2, 3, 0, 5, 6), vcov. = sandwich::vcovHC(fit))
means <- confint(means, level = 0.9, type = "response")
separated <- glm(vs ~ factor(cyl), binomial, mtcars)

save_results("emmeans_weights", list(
  tukey = unname(as.matrix(gaps[c("estimate", "lower.CL", "upper.CL", "p.value")])),
  means = unname(as.matrix(means[c("response", "lower.CL", "upper.CL")])),
  separated = printed(emmeans(separated, "cyl", type = "response"))
))
