source("tests/reference/common.R")
library(survival)
library(splines)

case <- function(name, formula, ties = "efron", weights = NULL, robust = NULL) {
  data <- dataset(name)
  data <- droplevels(data[complete.cases(data[all.vars(as.formula(formula))]), ])
  call <- bquote(coxph(.(as.formula(formula)), data = data))
  if (ties != "efron") call$ties <- ties
  if (!is.null(robust)) call$robust <- robust
  if (!is.null(weights)) call$weights <- str2lang(weights)
  fit <- eval(call)
  new <- data[round(seq(2, nrow(data), length.out = 5)), ]
  kinds <- function(names, f) sapply(names, f, simplify = FALSE)
  pairs <- function(found) c(found$concordance, sqrt(found$var), colSums(rbind(found$count)))
  results <- list(
    data = name, formula = formula, ties = ties, weights = weights, robust = robust,
    coef = labelled(coef(fit)), vcov = labelled(vcov(fit)), confint = labelled(confint(fit)),
    glance = labelled(sapply(broom::glance(fit), unname)), wald = c(fit$wald.test),
    tidy = as.list(broom::tidy(fit, conf.int = TRUE, exponentiate = TRUE)[-1]),
    text = printed(fit), summary = printed(summary(fit)),
    concordance = pairs(concordance(fit)),
    residuals = kinds(
      c("martingale", "deviance", "score", "schoenfeld", "scaledsch", "dfbeta", "dfbetas"),
      function(type) thinned(as.matrix(residuals(fit, type)), 6)
    ),
    zph = kinds(c("km", "rank", "identity", "log"), function(g) labelled(cox.zph(fit, g)$table)),
    zph_y = labelled(colSums(with(cox.zph(fit), x * y^2), na.rm = TRUE)), zph_text = printed(cox.zph(fit)),
    expected = thinned(predict(fit, type = "expected"), 9),
    fitted = thinned(fitted(fit), 6)
  )
  # R cannot predict new rows under these interactions with strata.
  if (!grepl("[*:] ?strata", formula)) {
    results$references <- kinds(c("strata", "sample", "zero"), function(reference) cbind(
      predict(fit, new, reference = reference),
      predict(fit, new, reference = reference, se.fit = TRUE)$se.fit
    ))
    # R's expected events in new rows leave out an offset.
    absolute <- if (!grepl("offset", formula)) c("expected", "survival")
    results$predictions <- kinds(c(absolute, "terms"), function(type) {
      do.call(cbind, predict(fit, new, type = type, se.fit = TRUE)[1:2])
    })
    results$risk <- unname(predict(fit, new, type = "risk"))
    curves <- survfit(fit, new[1:2, ])
    results$basehaz <- thinned(cbind(basehaz(fit)[1:2], basehaz(fit, centered = FALSE)$hazard), 6)
    results$curves <- thinned(with(curves, cbind(
      time, n.risk, n.event, n.censor, c(surv), c(std.err), c(lower), c(upper)
    )), 8)
    results$medians <- unname(summary(curves)$table[, c("median", "0.95LCL", "0.95UCL")])
  }
  # R cannot count pairs in new rows by strata.
  if (!grepl("strata|cluster|offset", formula) && is.null(weights)) {
    results$new_concordance <- pairs(concordance(fit, newdata = data[c(TRUE, FALSE), ]))
  }
  if (!grepl("strata|cluster", formula) && length(fit$assign) > 1) {
    results$vif <- unname(as.matrix(suppressWarnings(car::vif(fit)))[, 1])
    if (is.null(fit$naive.var)) {
      # R's refits for this table leave out the weights.
      if (is.null(weights)) results$anova <- labelled(anova(fit))
      results$drop1 <- labelled(drop1(fit, test = "Chisq"))
      results$type2 <- labelled(car::Anova(fit))
    }
  }
  results
}

data <- na.omit(ISLR2::BrainCancer)
full <- coxph(Surv(time, status) ~ sex + diagnosis + loc + ki + gtv + stereo, data = data)
small <- coxph(Surv(time, status) ~ diagnosis + ki, data = data)
null <- coxph(Surv(time, status) ~ 1, data = data)
heart_terms <- "Surv(start, stop, event) ~ age + year + transplant"

save_results("coxph", list(
  fits = list(
    case("BrainCancer", "Surv(time, status) ~ sex"),
    case("BrainCancer", "Surv(time, status) ~ sex + diagnosis + loc + ki + gtv + stereo"),
    case("Publication", "Surv(time, status) ~ posres + multi + clinend + sampsize + impact"),
    case("survival_lung", "Surv(time, status) ~ ns(age, 2) + sex + wt.loss", "breslow"),
    case("survival_lung", "Surv(time, status) ~ age + ph.karno + strata(sex) + cluster(inst)"),
    case("survival_lung", "Surv(time, status) ~ ph.ecog + sex", weights = "age/60"),
    case("survival_lung", "Surv(time, status) ~ ph.ecog + offset(age/50)", weights = "sex"),
    case("survival_veteran", "Surv(time, status) ~ karno + factor(trt) * strata(celltype)"),
    case("survival_veteran", "Surv(time, status) ~ celltype + bs(karno, 4)", weights = "trt"),
    case("survival_veteran", "Surv(time) ~ karno:strata(trt) + age + strata(prior)"),
    case("survival_ovarian", "Surv(futime, fustat) ~ age + rx + offset(ecog.ps) + strata(resid.ds)"),
    case("survival_heart", heart_terms),
    case("survival_heart", paste(heart_terms, "+ strata(surgery)"), weights = "1 + id%%3/2"),
    case("survival_cgd", "Surv(tstart, tstop, status) ~ treat + inherit + cluster(id)", "breslow"),
    case("survival_kidney", "Surv(time, status == 1) ~ age + sex + disease", robust = TRUE),
    case("survival_rats", "Surv(time, status) ~ rx + strata(litter)"),
    case("survival_aml", "Surv(time, status) ~ x")
  ),
  nested = printed(anova(small, full)), sequential = printed(anova(full)), null = printed(null),
  add1 = labelled(add1(small, ~ . + gtv + loc, test = "Chisq")),
  step = paste(capture.output(invisible(step(full))), collapse = "\n"),
  concordance = printed(concordance(full))
))
