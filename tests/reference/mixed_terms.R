# lmerTest's type II tests where a variable is a matrix, or a cell is empty.
source("tests/reference/common.R")
suppressPackageStartupMessages({
  library(lmerTest)
  library(splines)
})

fixed <- c(
  "factor(origin) * ns(weight, 2)", "factor(origin) * scale(weight)",
  "acceleration * poly(weight, 2)", "factor(origin) * factor(cylinders)"
)
fits <- lapply(paste("mpg ~", fixed, "+ (1 | year)"), function(formula) {
  control <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10))
  fit <- lmer(as.formula(formula), ISLR2::Auto, control = control)
  list(formula = formula, anova = labelled(anova(fit, type = 2)), drop1 = labelled(drop1(fit)))
})
save_results("mixed_terms", list(fits = fits))
