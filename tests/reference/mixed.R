# Mixed models, from lme4 and lmerTest converged far past their defaults.
source("tests/reference/common.R")
suppressPackageStartupMessages(library(lmerTest))

tables <- list(
  lme4 = c("sleepstudy", "Penicillin", "Pastes", "Dyestuff2", "cake", "cbpp", "grouseticks"),
  MASS = c("oats", "bacteria", "epil", "petrol"),
  nlme = c("Machines", "Orthodont", "Pixel", "RatPupWeight", "Oxide"),
  datasets = c("ChickWeight", "CO2")
)
results <- list(tables = list())
for (package in names(tables)) for (name in tables[[package]]) {
  frame <- as.data.frame(getExportedValue(package, name))
  assign(name, frame)
  write.csv(frame, file.path("tests/reference/data", paste0(name, ".csv")), row.names = FALSE)
  described <- function(f) list(levels = I(levels(f)), ordered = is.ordered(f))
  results$tables[[name]] <- list(named_rows = FALSE, factors = Map(described, Filter(is.factor, frame)))
}

tight <- list(rhoend = 1e-10, maxfun = 2e4)
fitted_by <- function(formula, data, family = NULL, weights = NULL, ...) {
  arguments <- list(as.formula(formula), data, ...)
  if (!is.null(weights)) arguments$weights <- str2lang(weights)
  if (is.null(family)) {
    return(do.call("lmer", c(arguments, list(control = lmerControl("bobyqa", optCtrl = tight)))))
  }
  control <- glmerControl("bobyqa", optCtrl = list(rhoend = 1e-10, maxfun = 2000), tolPwrss = 1e-13)
  do.call("glmer", c(arguments, list(family = eval(str2lang(family)), control = control)))
}

case <- function(data, formula, ..., shown = FALSE) {
  fit <- fitted_by(formula, as.name(data), ...)
  modes <- as.data.frame(ranef(fit))
  found <- list(
    data = data, formula = formula, options = list(...), log_lik = c(logLik(fit)),
    coefficients = labelled(coef(summary(fit))), groups = I(names(VarCorr(fit))),
    sdcor = I(as.data.frame(VarCorr(fit))$sdcor), is_singular = isSingular(fit),
    modes = thinned(modes[c("condval", "condsd")], 8), fitted = thinned(fitted(fit), 8),
    residuals = thinned(residuals(fit), 8), population = thinned(predict(fit, re.form = NA), 8),
    coef = thinned(coef(fit)[[1]], 3), deviance = suppressWarnings(deviance(fit)),
    hat = thinned(suppressWarnings(hatvalues(fit)), 8),
    cooks = thinned(suppressWarnings(cooks.distance(fit)), 8)
  )
  n_terms <- length(attr(terms(fit), "term.labels"))
  if (!isSingular(fit)) {
    found$r2 <- unname(unlist(performance::r2(fit)))
    found$icc <- unname(unlist(performance::icc(fit)[c("ICC_adjusted", "ICC_unadjusted")]))
  }
  if (n_terms > 1) found$vif <- I(unname(as.matrix(suppressMessages(car::vif(fit)))[, 1]))
  if (isLMM(fit)) {
    if (n_terms) found$anova <- lapply(1:3, function(type) labelled(anova(fit, type = type)))
    if (n_terms) found$drop1 <- labelled(drop1(fit))
    found$ranova <- labelled(ranova(fit))
  } else {
    found$anova <- list(labelled(anova(fit)), labelled(car::Anova(fit)))
    found$drop1 <- labelled(drop1(fit, test = "Chisq"))
  }
  if (shown) found$summary <- printed(summary(fit))
  found
}

results$fits <- list(
  case("sleepstudy", "Reaction ~ Days + (Days | Subject)", shown = TRUE),
  case("sleepstudy", "Reaction ~ Days + (Days || Subject)", REML = FALSE),
  case("sleepstudy", "Reaction ~ Days + offset(sqrt(Days)) + (1 | Subject)", weights = "Days + 1"),
  case("Penicillin", "diameter ~ 1 + (1 | sample) + (1 | plate)"),
  case("Pastes", "strength ~ 1 + (1 | batch/cask)"),
  case("Dyestuff2", "Yield ~ 1 + (1 | Batch)"),
  case("cake", "angle ~ recipe * temperature + (1 | recipe:replicate)", subset = -c(1:4, 99, 200)),
  case("oats", "Y ~ N * V + (1 | B/V)"),
  case("oats", "Y ~ N + V + (1 | B/V)", subset = -c(1, 2, 30), shown = TRUE),
  case("petrol", "Y ~ SG + VP + V10 + EP + (1 | No)"),
  case("Machines", "score ~ Machine + (Machine | Worker)", subset = -c(2, 3, 20, 44)),
  case("Orthodont", "distance ~ age * Sex + (age | Subject)", contrasts = list(Sex = "contr.sum")),
  case("Pixel", "pixel ~ day + I(day^2) + (day | Dog) + (1 | Side:Dog)"),
  case("RatPupWeight", "weight ~ Treatment * sex + Lsize + (1 | Litter)"),
  case("Oxide", "Thickness ~ Source + (1 | Lot/Wafer) + (1 | Site)"),
  case("ChickWeight", "weight ~ Time * Diet + (Time | Chick)"),
  case("CO2", "uptake ~ Type * Treatment + log(conc) + (0 + log(conc) | Plant)"),
  case("cbpp", "cbind(incidence, size - incidence) ~ period + (1 | herd)", family = "binomial", shown = TRUE),
  case("cbpp", "incidence / size ~ period + (1 | herd)", family = "binomial(link = 'cloglog')", weights = "size"),
  case("bacteria", "y ~ trt + I(week > 2) + (1 | ID)", family = "binomial"),
  case("bacteria", "y ~ trt + week + (1 | ID)", family = "binomial(link = 'probit')"),
  case("epil", "y ~ lbase * trt + period + (period | subject)", family = "poisson"),
  case("grouseticks", "TICKS ~ YEAR + (1 | BROOD/INDEX)", family = "poisson")
)

slopes <- fitted_by("Reaction ~ Days + (Days | Subject)", quote(sleepstudy))
level <- fitted_by("Reaction ~ Days + (1 | Subject)", quote(sleepstudy))
results$compared <- labelled(anova(slopes, level, lm(Reaction ~ 1, sleepstudy)))
results$simulated <- thinned(simulate(slopes, 2, seed = 1), 8)
results$tidy <- unname(as.matrix(broom.mixed::tidy(slopes, conf.int = TRUE)[-(1:3)]))
plots <- fitted_by("Y ~ N + V + (1 | B/V)", quote(oats), subset = -c(1, 2, 30))
results$contest <- unlist(contest(plots, rbind(c(0, 1, 0, 0, -1, 0), c(0, 0, 0, 0, 0, 1))))
results$by_block <- thinned(predict(plots, oats, re.form = ~ (1 | B)), 8)

# Small, unbalanced designs, many of them singular. Both sides make the data from the seed.
random <- c("(1 | g)", "(x | g)", "(x || g)", "(1 | g) + (1 | h)", "(x | g) + (1 | g:h)", "(x + z | g)")
results$simulations <- lapply(seq_len(as.integer(Sys.getenv("SIMULATIONS", 48))), function(seed) {
  set.seed(seed)
  data <- data.frame(g = floor(7 * runif(60)^2), h = floor(4 * runif(60)), x = rnorm(60), z = rnorm(60))
  u <- rnorm(14) * rep(2 * runif(2)^2, each = 7)
  data$y <- with(data, x + u[g + 1] + u[g + 8] * x + rnorm(60))
  family <- if (seed %% 5 == 0) "binomial"
  formula <- paste(if (is.null(family)) "y" else "y > 0", "~ x +", random[seed %% 6 + 1])
  fit <- suppressMessages(suppressWarnings(fitted_by(formula, data, family)))
  list(formula = formula, is_binary = !is.null(family), log_lik = c(logLik(fit)))
})
save_results("mixed", results)
