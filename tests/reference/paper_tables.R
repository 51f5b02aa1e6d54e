# The numbers in modelsummary() and table_one(), from base R, broom and sandwich.
source("tests/reference/common.R")
suppressPackageStartupMessages({library(broom); library(MASS); library(nnet); library(sandwich)})

model <- function(kind, data, formula, family = NULL, vcov = NULL, exponentiate = FALSE) {
  frame <- dataset(data)
  f <- as.formula(formula)
  fit <- switch(kind,
    lm = lm(f, frame),
    glm = glm(f, family, frame, control = glm.control(epsilon = 1e-12)),
    glm_nb = glm.nb(f, frame, control = glm.control(epsilon = 1e-12, maxit = 100)),
    multinom = multinom(f, frame, trace = FALSE, reltol = 1e-15, maxit = 1000, Hess = TRUE),
    polr = polr(f, frame, Hess = TRUE, control = list(reltol = 1e-15))
  )
  if (!is.null(vcov)) {
    rows <- tidy(lmtest::coeftest(fit, vcovHC(fit, vcov)), conf.int = TRUE)
  } else if (kind == "polr") {
    rows <- tidy(fit)
    rows$p.value <- 2 * pnorm(-abs(rows$statistic))
    rows[c("conf.low", "conf.high")] <- rows$estimate + outer(rows$std.error, qnorm(c(0.025, 0.975)))
    rows[seq_along(coef(fit)), c("conf.low", "conf.high")] <- suppressMessages(confint(fit))
  } else {
    rows <- suppressWarnings(tidy(fit, conf.int = TRUE))
  }
  if (exponentiate) {
    ratios <- c("estimate", "conf.low", "conf.high")
    rows[ratios] <- exp(rows[ratios])
    rows$std.error <- rows$estimate * rows$std.error
  }
  figures <- list(nobs = nrow(model.frame(fit)), AIC = AIC(fit))
  if (kind == "lm") figures <- c(figures, summary(fit)[c("r.squared", "adj.r.squared")])
  if (kind == "glm_nb") figures$theta <- fit$theta
  list(
    kind = kind, data = data, formula = formula, family = family, vcov = vcov,
    exponentiate = exponentiate, rows = as.list(rows), figures = figures
  )
}

described <- function(data, by, blank = 0) {
  frame <- dataset(data)
  # Gaps in every column, the groups' included.
  for (j in seq_along(frame)[blank > 0]) frame[(seq_len(nrow(frame)) + j) %% blank == 0, j] <- NA
  group <- factor(frame[[by]])
  parts <- c(list(Overall = frame), split(frame, group))
  if (anyNA(group)) parts$Missing <- frame[is.na(group), ]
  one <- function(x) {
    if (is.factor(x)) {
      counts <- c(table(x))
      return(list(missing = sum(is.na(x)), n = unname(counts), percent = unname(100 * prop.table(counts))))
    }
    q <- quantile(x, 1:3 / 4, na.rm = TRUE, names = FALSE)
    list(
      missing = sum(is.na(x)), n = sum(!is.na(x)), mean = mean(x, na.rm = TRUE),
      sd = sd(x, na.rm = TRUE), q1 = q[1], median = q[2], q3 = q[3]
    )
  }
  groups <- lapply(parts, function(part) lapply(part[names(part) != by], one))
  list(data = data, by = by, blank = blank, sizes = lapply(parts, nrow), groups = groups)
}

save_results("paper_tables", list(
  models = list(
    model("lm", "ToothGrowth", "len ~ supp * factor(dose)"),
    model("lm", "airquality", "log(Ozone) ~ Solar.R + poly(Temp, 2)", exponentiate = TRUE),
    model("lm", "Carseats", "Sales ~ Price + ShelveLoc + US", vcov = "HC3"),
    model("lm", "mtcars", "mpg ~ factor(cyl) * factor(gear)"),
    model("glm", "birthwt", "low ~ lwt + factor(race) + smoke", "binomial", exponentiate = TRUE),
    model("glm", "esoph", "cbind(ncases, ncontrols) ~ tobgp + alcgp", "binomial"),
    model("glm", "warpbreaks", "breaks ~ wool + tension", "poisson", "HC0", TRUE),
    model("glm", "Insurance", "Claims ~ District + offset(log(Holders))", "poisson"),
    model("glm_nb", "quine", "Days ~ Sex + Age", exponentiate = TRUE),
    model("multinom", "iris", "Species ~ Sepal.Width", exponentiate = TRUE),
    model("polr", "Wage", "ordered(education) ~ health + jobclass", exponentiate = TRUE)
  ),
  samples = list(
    described("ToothGrowth", "dose"), described("airquality", "Month"),
    described("iris", "Species", 7), described("Carseats", "ShelveLoc", 11),
    described("Hitters", "League"), described("quine", "Age", 5), described("fgl", "type", 4),
    described("esoph", "agegp"), described("cats", "Sex", 9), described("Default", "default")
  )
))
