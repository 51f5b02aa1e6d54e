# The numbers in the guides to an observational study and a clinical outcome, and table_one's
# comparisons of groups on their data.
source("tests/reference/common.R")
suppressPackageStartupMessages({library(survival); library(sandwich); library(lmtest)})

nhefs <- as.data.frame(haven::as_factor(haven::read_dta("docs/guides/data/nhefs.dta")))
crude <- lm(wt82_71 ~ qsmk, nhefs)
adjusted <- update(crude, . ~ . + sex + race + education + exercise + active + poly(age, 2) +
                     poly(wt71, 2) + poly(smokeintensity, 2) + poly(smokeyrs, 2))
robust <- function(fit, df = df.residual(fit)) {
  unname(c(coef(fit)["qsmkYes"], coefci(fit, "qsmkYes", vcov. = vcovHC(fit, "HC3"), df = df)))
}
means <- marginaleffects::avg_predictions(adjusted, variables = "qsmk", vcov = "HC3",
                                          df = df.residual(adjusted))

known <- na.omit(nhefs)
chance <- fitted(glm(qsmk ~ sex + race + age + smokeintensity + wt71, binomial, known))
known$w <- 1 / ifelse(known$qsmk == "Yes", chance, 1 - chance)

# The mean over pairs of the Mahalanobis distance, with a factor's first level left out.
smd <- function(x, g, w = rep(1, length(x))) {
  parts <- lapply(split(which(!is.na(x)), g[!is.na(x)]), function(at) {
    z <- if (is.factor(x)) model.matrix(~ x[at])[, -1, drop = FALSE] else cbind(x[at])
    found <- cov.wt(z, w[at], method = "ML")
    found$cov <- found$cov * if (is.factor(x)) 1 else length(at) / (length(at) - 1)
    found
  })
  mean(combn(parts, 2, function(p) {
    sqrt(mahalanobis(p[[1]]$center, p[[2]]$center, (p[[1]]$cov + p[[2]]$cov) / 2))
  }))
}
described <- c("age", "sex", "education", "smokeintensity", "wt71", "wt82_71")

colon <- read.csv("docs/guides/data/colon.csv")
colon$rx <- factor(colon$rx, c("Obs", "Lev", "Lev+5FU"))
colon$years <- colon$time / 365.25
at <- summary(survfit(Surv(years, status) ~ rx, colon), times = c(3, 5))
everyone <- coxph(Surv(years, status) ~ rx, colon)
cox <- list(
  everyone,
  update(everyone, subset = complete.cases(nodes, differ)),
  update(everyone, . ~ . + age + sex + obstruct + log(nodes + 1) + strata(differ))
)
few <- tail(colon, 60)

save_results("study_guides", list(
  quitting = rbind(robust(crude), robust(adjusted)),
  means = unname(as.matrix(as.data.frame(means)[c("estimate", "conf.low", "conf.high")])),
  weighted = list(
    lm = robust(lm(wt82_71 ~ qsmk, known, weights = w)),
    glm = exp(robust(glm(death ~ qsmk, quasibinomial, known, weights = w,
                         epsilon = 1e-12), df.residual(crude)))
  ),
  risk_ratio = exp(robust(glm(death ~ qsmk + age, poisson, known, epsilon = 1e-12), Inf)),
  nhefs_smd = labelled(sapply(nhefs[described], smd, nhefs$qsmk)),
  weighted_smd = labelled(sapply(known[described], smd, known$qsmk, known$w)),
  colon_smd = c(smd(colon$age, colon$rx), smd(colon$nodes, colon$rx),
                smd(factor(colon$differ), colon$rx), smd(factor(colon$sex), colon$rx)),
  colon_p = c(oneway.test(age ~ rx, colon)$p.value, kruskal.test(nodes ~ rx, colon)$p.value,
              chisq.test(colon$differ, colon$rx)$p.value, chisq.test(colon$sex, colon$rx)$p.value),
  two_by_two_p = chisq.test(nhefs$sex, nhefs$qsmk)$p.value,
  small_counts_p = fisher.test(few$differ, few$rx)$p.value,
  survival = cbind(at$n.risk, at$surv, at$lower, at$upper),
  log_rank_p = survdiff(Surv(years, status) ~ rx, colon)$pvalue,
  follow_up = unname(median(survfit(Surv(years, 1 - status) ~ 1, colon)))[1],
  hazard_ratios = unname(do.call(rbind, lapply(cox, function(f) summary(f)$conf.int[1:2, -2]))),
  patients = sapply(cox, function(f) f$n)
))
