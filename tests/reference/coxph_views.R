source("tests/reference/common.R")
library(survival)
library(splines)
library(emmeans)

case <- function(name, formula, specs, var) {
  rows <<- dataset(name)
  fit <- eval(bquote(coxph(.(as.formula(formula, globalenv())), data = rows)))
  figures <- function(x) unname(as.matrix(Filter(is.double, as.data.frame(confint(x)))))
  means <- emmeans(fit, as.formula(specs), type = "response")
  list(
    data = name, formula = formula, specs = specs, var = var,
    means = figures(means), pairs = figures(pairs(means, adjust = "none")),
    trends = figures(emtrends(fit, as.formula(specs), var = var))
  )
}

heart <- dataset("survival_heart")
lung <- dataset("survival_lung")
save_results("coxph_views", list(
  means = list(
    case("BrainCancer", "Surv(time, status) ~ sex + diagnosis + ki + strata(stereo)", "~ diagnosis", "ki"),
    case("survival_veteran", "Surv(time, status) ~ celltype * karno + ns(age, 3)", "~ celltype", "karno"),
    case("survival_cgd", "Surv(tstart, tstop, status) ~ treat * age + sex + cluster(id)", "~ treat", "age")
  ),
  lung = as.list(survSplit(Surv(time, status) ~ age, lung, cut = c(180, 310), episode = "period", id = "row")),
  heart = as.list(survSplit(Surv(start, stop, event) ~ age, heart, cut = c(16, 50), episode = "period"))
))
