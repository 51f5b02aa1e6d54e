# Adjusted means and average effects of mixed models, from emmeans and marginaleffects.
source("tests/reference/common.R")
suppressPackageStartupMessages({library(lmerTest); library(emmeans); library(marginaleffects)})
emm_options(lmer.df = "satterthwaite")
options(marginaleffects_safe = FALSE)

tight <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10))
oats <- MASS::oats
pups <- as.data.frame(nlme::RatPupWeight)
fits <- list(
  oats = lmer(Y ~ N * V + (1 | B / V), oats, control = tight),
  sleepstudy = lmer(Reaction ~ Days + (Days | Subject), sleepstudy, control = tight),
  RatPupWeight = lmer(weight ~ Treatment * sex + Treatment * Lsize + (1 | Litter), pups, control = tight),
  cbpp = glmer(
    cbind(incidence, size - incidence) ~ period + (1 | herd), cbpp, binomial,
    control = glmerControl("bobyqa", optCtrl = list(rhoend = 1e-10), tolPwrss = 1e-13)
  )
)

# Each is the Python call, and R's estimate, SE, df, limits and p-value.
means <- function(data, python, x) {
  table <- as.data.frame(summary(x, infer = TRUE))
  at <- which(names(table) == "SE")
  table <- table[c(at + -1:3, ncol(table))]
  names(table) <- c("estimate", "std.error", "df", "conf.low", "conf.high", "p.value")
  if (data == "cbpp") table$df <- NULL
  list(data = data, call = python, columns = names(table), values = unname(as.matrix(table)))
}
averages <- function(data, python, x) {
  # marginaleffects has no Satterthwaite df for an average, and uses z.
  columns <- c("estimate", "std.error", if (data == "cbpp") c("conf.low", "conf.high", "p.value"))
  list(data = data, call = python, columns = columns, values = unname(as.matrix(as.data.frame(x)[columns])))
}

cases <- with(fits, suppressMessages(list(
  means("oats", 'emmeans(fit, "V")', emmeans(oats, "V")),
  means("oats", 'pairs(emmeans(fit, ["N", "V"]))', pairs(emmeans(oats, c("N", "V")))),
  means("oats", 'contrast(emmeans(fit, "~ N | V"), "poly")', contrast(emmeans(oats, ~ N | V), "poly")),
  means("sleepstudy", 'emmeans(fit, "Days", at={"Days": [0, 9]})', emmeans(sleepstudy, "Days", at = list(Days = c(0, 9)))),
  means("sleepstudy", 'emtrends(fit, "1", "Days")', emtrends(sleepstudy, ~1, "Days")),
  means("RatPupWeight", 'emmeans(fit, "~ sex | Treatment")', emmeans(RatPupWeight, ~ sex | Treatment)),
  means("RatPupWeight", 'tukey_hsd(fit, "Treatment")', pairs(emmeans(RatPupWeight, "Treatment"), reverse = TRUE)),
  means("RatPupWeight", 'pairs(emtrends(fit, "Treatment", "Lsize"))', pairs(emtrends(RatPupWeight, "Treatment", "Lsize"))),
  means("cbpp", 'emmeans(fit, "period", type="response")', emmeans(cbpp, "period", type = "response")),
  means("cbpp", 'pairs(emmeans(fit, "period", type="response"))', pairs(emmeans(cbpp, "period", type = "response"))),
  averages("oats", 'avg_comparisons(fit, "N")', avg_comparisons(oats, variables = "N")),
  averages("sleepstudy", 'avg_slopes(fit, "Days")', avg_slopes(sleepstudy, variables = "Days")),
  averages("RatPupWeight", 'avg_predictions(fit, by="sex")', avg_predictions(RatPupWeight, by = "sex")),
  averages("RatPupWeight", 'avg_comparisons(fit, "sex")', avg_comparisons(RatPupWeight, variables = "sex")),
  averages("cbpp", 'avg_comparisons(fit, "period")', avg_comparisons(cbpp, variables = "period")),
  averages("cbpp", 'avg_predictions(fit, by="period")', avg_predictions(cbpp, by = "period"))
)))
formulas <- lapply(fits, function(fit) deparse1(formula(fit)))
save_results("mixed_effects", list(formulas = formulas, cases = cases))
