# Kaplan-Meier curves with robust errors for rows that belong together.
source("tests/reference/common.R")
library(survival)

curves <- function(data, formula, ...) {
  fit <- do.call(survfit, c(as.formula(formula), data = as.name(data), lapply(list(...), str2lang)))
  list(data = paste0("survival_", data), formula = formula, arguments = list(...),
       columns = lapply(unclass(fit)[c("surv", "std.err", "std.chaz", "lower")], thinned, 12))
}

save_results("survfit_clusters", list(curves = list(
  curves("rats", "Surv(time, status) ~ rx", cluster = "litter"),
  curves("cgd", "Surv(tstart, tstop, status) ~ treat", cluster = "id"),
  curves("cgd", "Surv(tstart, tstop, status) ~ 1", cluster = "id", weights = "sqrt(age)")
)))
