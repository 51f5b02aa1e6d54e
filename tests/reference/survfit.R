# Kaplan-Meier curves and log-rank tests.
source("tests/reference/common.R")
suppressPackageStartupMessages({
  library(survival)
  library(broom)
})

table_called <- function(name) {
  if (startsWith(name, "survival_")) getExportedValue("survival", substring(name, 10)) else dataset(name)
}
# `arguments` are as Python takes them: weights and subset are text.
fitted_by <- function(f, data, formula, arguments) {
  names(arguments) <- gsub("_", ".", names(arguments))
  code <- names(arguments) %in% c("weights", "subset")
  arguments[code] <- lapply(arguments[code], str2lang)
  eval(as.call(c(as.name(f), str2lang(formula), data = quote(data), arguments)), list(data = data))
}
without_call <- function(x) {
  x$call <- NULL
  printed(x)
}
columns <- function(x, names) lapply(Filter(length, unclass(x)[names]), thinned, 12)

curves <- function(data, formula, times, ...) {
  fit <- fitted_by("survfit", table_called(data), formula, list(...))
  parts <- c("time", "n.risk", "n.event", "n.censor", "surv", "std.err", "cumhaz", "std.chaz", "lower", "upper")
  finite <- fit
  finite$std.err[is.infinite(fit$std.err)] <- NA
  quantiles <- quantile(fit)
  list(data = data, formula = formula, arguments = list(...), times = I(times),
       text = without_call(fit), columns = columns(finite, parts), tidy = if (length(fit$lower)) names(tidy(fit)),
       at_times = without_call(summary(fit, times = times)),
       extended = columns(summary(fit, times = times, extend = TRUE), parts),
       summary = if (sum(fit$n) < 90) without_call(summary(fit)),
       table = unname(rbind(summary(fit)$table)),
       means = unname(rbind(summary(fit, rmean = times[2])$table)[, 5:6, drop = FALSE]),
       quantiles = unname(if (is.list(quantiles)) do.call(cbind, lapply(quantiles, rbind)) else rbind(quantiles)))
}

test <- function(data, formula, ...) {
  fit <- fitted_by("survdiff", table_called(data), formula, list(...))
  list(data = data, formula = formula, arguments = list(...), text = without_call(fit),
       glance = labelled(unlist(glance(fit))), tidy = as.list(tidy(fit)),
       obs = unname(fit$obs), exp = unname(fit$exp), var = fit$var)
}

y <- function(right) paste("Surv(time, status) ~", right)
save_results("survfit", list(
  curves = list(
    curves("BrainCancer", y("1"), c(0, 20, 40)),
    curves("BrainCancer", y("sex"), c(10, 30, 75)),
    curves("BrainCancer", y("diagnosis + stereo"), c(5, 12), conf_type = "log-log"),
    curves("Publication", y("posres"), c(12, 24, 120), conf_type = "plain", conf_int = 0.9),
    curves("Publication", y("multi"), c(12, 48), weights = "sqrt(budget)"),
    curves("survival_aml", y("x"), c(30, 12, 12), conf_type = "logit"),
    curves("survival_aml", y("1"), c(9, 200), conf_type = "none"),
    curves("survival_lung", y("sex + ph.ecog"), c(100, 365)),
    curves("survival_lung", y("strata(sex) + I(age > 65)"), c(100, 365), subset = "age > 50"),
    curves("survival_veteran", y("trt + celltype"), c(30, 100)),
    curves("survival_veteran", y("trt"), c(30, 100), weights = "diagtime %% 3"),
    curves("survival_ovarian", "Surv(futime, fustat) ~ rx", c(200, 600), weights = "age / 50", conf_type = "log-log"),
    curves("survival_kidney", y("disease"), c(50, 150)),
    curves("survival_rats", y("rx + sex"), c(60, 100)),
    curves("survival_heart", "Surv(start, stop, event) ~ transplant", c(0, 10, 100)),
    curves("survival_cgd", "Surv(tstart, tstop, status) ~ treat", c(100, 300), weights = "enum"),
    curves("survival_heart", "Surv(start, stop, event) ~ transplant", c(10, 100), weights = "year + 1")
  ),
  tests = list(
    test("BrainCancer", y("sex")),
    test("BrainCancer", y("diagnosis + strata(sex)"), rho = 1),
    test("Publication", y("posres")),
    test("Publication", y("posres + strata(mech)")),
    test("survival_aml", y("x"), rho = -0.5),
    test("survival_lung", y("ph.ecog + sex")),
    test("survival_lung", y("pat.karno + strata(inst)"), subset = "age > 45"),
    test("survival_veteran", y("celltype + strata(trt) + strata(prior)"), rho = 0.5),
    test("survival_ovarian", "Surv(futime, fustat) ~ rx"),
    test("survival_kidney", y("disease")),
    test("survival_rats", y("rx + strata(litter)"))
  )
))
