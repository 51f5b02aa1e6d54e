# aov() with Error(): its printing, means and sphericity. The tables are saved with the answers.
source("tests/reference/common.R")
suppressPackageStartupMessages({library(emmeans); library(car)})

set.seed(19)
rm <- expand.grid(a = factor(c("a1", "a2", "a3")), b = factor(c("b1", "b2")), s = factor(1:9))
rm$g <- factor(ifelse(as.integer(rm$s) <= 4, "g1", "g2"))
rm$age <- round(rnorm(9, 40, 8))[rm$s]
rm$x <- round(rnorm(54), 2)
rm$t <- c(0, 1, 3, 4, 7, 9)
rm$y <- round(2 * rnorm(9)[rm$s] + as.integer(rm$a) * (1 + rnorm(9)[rm$s]) + rnorm(54), 2)
tables <- list(oats = MASS::oats, npk = npk, CO2 = as.data.frame(CO2), rm = rm)
tables$CO2$Plant <- factor(as.character(CO2$Plant))

case <- function(data, formula, without = integer(), means = character()) {
  rows <<- if (length(without)) tables[[data]][-without, ] else tables[[data]] # emmeans refits
  singular <- FALSE
  fit <- withCallingHandlers(
    eval(bquote(aov(.(as.formula(formula)), data = rows))),
    warning = function(w) { singular <<- TRUE; invokeRestart("muffleWarning") }
  )
  figures <- function(x) unname(as.matrix(summary(x, infer = TRUE)[-seq_along(x@levels)]))
  means <- sapply(means, simplify = FALSE, function(specs) {
    found <- suppressMessages(emmeans(fit, as.formula(specs), data = rows))
    list(means = figures(found), pairs = figures(pairs(found)))
  })
  list(
    data = data, formula = formula, without = I(without - 1), singular = singular,
    printed = printed(fit), summary = printed(summary(fit)), tidy = broom::tidy(fit),
    coef = labelled(unlist(unname(coef(fit)))), means = means
  )
}
cases <- list(
  case("oats", "Y ~ N * V + Error(B/V)", means = c("~ V", "~ N", "~ V | N", "~ N * V")),
  case("oats", "Y ~ N * V + Error(B/V)", c(1, 20)),
  case("oats", "Y ~ N * V + Error(B/V)", 1:4),
  case("oats", "Y ~ N * V + Error(B:V)", means = "~ V"),
  case("oats", "Y ~ B + V + Error(B/V)"),
  case("oats", "Y ~ V - 1 + Error(B)", 3),
  case("oats", "Y ~ 1 + Error(B + V)", c(3, 50)),
  case("npk", "yield ~ N * P * K + Error(block)", means = c("~ N", "~ N * P * K")),
  case("CO2", "uptake ~ Type * Treatment * factor(conc) + Error(Plant)", means = "~ Type | conc"),
  case("CO2", "uptake ~ Type * Treatment + log(conc) + Error(Plant)"),
  case("CO2", "uptake ~ Treatment + conc + Error(Type/Plant)"),
  case("rm", "y ~ a * b + Error(s/(a * b))", means = c("~ a", "~ a | b", "~ a * b")),
  case("rm", "y ~ g * a * b + Error(s/(a * b))"),
  case("rm", "y ~ a * b + Error(s/(a * b))", c(2, 11, 12)),
  case("rm", "y ~ a * b + Error(s/(a * b))", which(rm$a == "a3" & rm$b == "b2")),
  case("rm", "y ~ age + x + a + Error(s/a)"),
  case("rm", "y ~ g * t + Error(s/t)")
)

# Groups of 4 and 5 subjects, by the multivariate model and by a mixed one.
wide <- lm(matrix(rm$y, 9, byrow = TRUE) ~ g, rm[!duplicated(rm$s), ], contrasts = list(g = contr.sum))
within <- function(type) summary(Anova(wide, idata = rm[1:6, 1:2], idesign = ~ a * b, type = type))
mixed <- lmerTest::lmer(y ~ g * a + (1 | s/a), rm, control = lme4::lmerControl("bobyqa", optCtrl = list(rhoend = 1e-12)))
crossed <- lmerTest::lmer(Y ~ V + (1 | B) + (1 | N), MASS::oats, control = lme4::lmerControl("bobyqa", optCtrl = list(rhoend = 1e-12)))
means_of <- function(fit, specs) {
  unname(as.matrix(summary(emmeans(fit, specs, lmer.df = "satterthwaite"))[c("emmean", "SE", "df")]))
}
save_results("aov_strata", list(
  tables = tables, cases = cases,
  type2 = labelled(unclass(within(2)$univariate.tests)[-1, ]),
  type3 = labelled(unclass(within(3)$univariate.tests)[-1, ]),
  mauchly = labelled(unclass(within(2)$sphericity.tests)),
  corrected = labelled(unclass(within(2)$pval.adjustments)),
  mixed = means_of(mixed, ~ g * a), crossed = means_of(crossed, ~ V)
))
