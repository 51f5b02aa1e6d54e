# Linear models on many data sets: printed text, estimates, diagnostics, tests and predictions.
source("tests/reference/common.R")
suppressPackageStartupMessages({
  library(splines); library(car); library(lmtest); library(sandwich)
})

case <- function(data, formula, weights = NULL, subset = NULL, cluster = NULL) {
  list(data = data, formula = formula, weights = weights, subset = subset, cluster = cluster)
}
cases <- list(
  auto = case("Auto", "mpg ~ poly(horsepower,2)", cluster = "year"),
  auto_all = case("Auto", "log(mpg) ~ cylinders + displacement + horsepower + weight + acceleration + year + origin", subset = "year > 73"),
  boston = case("Boston", "medv ~ lstat*age + ns(dis, 3) + I(rm^2)", cluster = "tax"),
  carseats = case("Carseats", "Sales ~ . + Income:Advertising + Price:ShelveLoc", cluster = "Age"),
  college = case("College", "Apps ~ Private + Accept + Expend + S.F.Ratio"),
  hitters = case("Hitters", "Salary ~ Years + Hits + League*Division"),
  wage = case("Wage", "wage ~ maritl + bs(age, knots=c(25,40,60)) + education", subset = "age < 70"),
  airquality = case("airquality", "Ozone ~ Solar.R + scale(Wind) + factor(Month)", cluster = "Day"),
  mtcars_weighted = case("mtcars", "mpg ~ wt + factor(cyl)", weights = "hp"),
  mtcars_zero_weights = case("mtcars", "mpg ~ wt + qsec", weights = "gear - 3"),
  mtcars_aliased = case("mtcars", "mpg ~ wt + am + I(1 - am) + hp"),
  mtcars_offset = case("mtcars", "mpg ~ wt + qsec + offset(-hp/30)"),
  cars_origin = case("cars", "dist ~ 0 + speed + I(speed^2)", weights = "1/speed"),
  cars_mean = case("cars", "dist ~ 1"),
  cars_few = case("cars", "dist ~ speed", subset = "speed < 10"),
  iris = case("iris", "Sepal.Length ~ Species/Petal.Width"),
  iris_cells = case("iris", "Sepal.Width ~ 0 + Species + Petal.Length"),
  longley = case("longley", "Employed ~ ."),
  swiss = case("swiss", "Fertility ~ (Agriculture + Education + Catholic)^2"),
  esoph = case("esoph", "ncases ~ agegp + alcgp + tobgp"),
  warpbreaks = case("warpbreaks", "sqrt(breaks) ~ wool*tension", subset = "breaks < 50"),
  quakes = case("quakes", "I(stations > 30) ~ mag + cut(depth, c(0, 200, 500, 700))"),
  ships = case("ships", "incidents ~ factor(year)*factor(period) + service", subset = "service > 0"),
  stackloss = case("stackloss", "stack.loss ~ .")
)

fit_case <- function(case, data, ...) {
  extras <- lapply(Filter(Negate(is.null), case[c("weights", "subset")]), str2lang)
  do.call("lm", c(list(as.formula(case$formula, environment()), quote(data)), extras, list(...)))
}
below_call <- function(object) sub("^\nCall:\n.*?\n\n", "", printed(object))
or_null <- function(value) tryCatch(value, error = function(e) NULL, warning = function(w) NULL)
tested <- function(test) list(statistic = unname(test$statistic), p_value = unname(test$p.value))

describe <- function(case) {
  data <- dataset(case$data)
  if (case$data == "cars") rownames(data) <- seq_len(nrow(data)) - 1
  fit <- fit_case(case, data)
  s <- summary(fit)
  has_terms <- length(labels(terms(fit))) > 0
  full_rank <- !anyNA(coef(fit))
  no_zero_weights <- all(weights(fit) > 0)
  plain <- is.null(weights(fit)) && full_rank && is.null(fit$offset)
  new <- data[rownames(model.frame(fit))[c(5, 1, 3)], ]
  predicted <- function(...) unname(suppressWarnings(predict(fit, new, ...)))
  factors <- names(fit$contrasts)
  sum_coded <- if (length(factors)) sapply(factors, function(f) "contr.sum", simplify = FALSE)
  robust <- function(v) labelled(sqrt(diag(v)))
  c(case, list(
    print = below_call(fit), summary = below_call(s), coefficients = labelled(coef(s)),
    figures = list(
      sigma = s$sigma, r_squared = s$r.squared, adj_r_squared = s$adj.r.squared, aic = AIC(fit),
      bic = BIC(fit), log_lik = c(logLik(fit)), deviance = deviance(fit), nobs = nobs(fit)
    ),
    fstatistic = unname(s$fstatistic), confint = labelled(confint(fit, level = 0.9)),
    rows = lapply(list(
      fitted = fitted(fit), residuals = residuals(fit), hatvalues = hatvalues(fit),
      rstandard = rstandard(fit), rstudent = rstudent(fit), cooks_distance = cooks.distance(fit),
      dffits = dffits(fit)
    ), thinned, most = 10),
    dfbetas = thinned(dfbetas(fit), 4),
    vif = if (has_terms) or_null(labelled(as.matrix(suppressMessages(vif(fit)))[, 1])),
    confidence = predicted(interval = "confidence"),
    prediction = predicted(interval = "prediction", level = 0.8),
    se_fit = unname(suppressWarnings(predict(fit, new, se.fit = TRUE))$se.fit),
    terms = if (has_terms && full_rank) predicted(type = "terms"),
    tables = list(
      type1 = printed(anova(fit)),
      type2 = if (has_terms) printed(suppressMessages(Anova(fit))),
      type3 = if (has_terms && full_rank) printed(Anova(fit_case(case, data, contrasts = sum_coded), type = 3)),
      drop1 = if (no_zero_weights) printed(drop1(fit, test = "F")),
      drop1_chisq = if (no_zero_weights) printed(drop1(fit, test = "Chisq"))
    ),
    # sandwich loses digits on longley, which test_accuracy.py checks in exact arithmetic.
    robust = if (no_zero_weights && case$data != "longley") list(
      HC0 = robust(vcovHC(fit, "HC0")), HC1 = robust(vcovHC(fit, "HC1")),
      HC2 = robust(vcovHC(fit, "HC2")), HC3 = robust(vcovHC(fit, "HC3")),
      NW = or_null(robust(NeweyWest(fit))),
      NW_lag = robust(NeweyWest(fit, lag = 2, prewhite = FALSE)),
      cluster = if (length(case$cluster)) {
        robust(vcovCL(fit, data[rownames(model.frame(fit)), case$cluster]))
      }
    ),
    tests = list(
      bptest = if (plain && has_terms && case$data != "iris") tested(bptest(fit)),
      bptest_raw = if (plain && has_terms && case$data != "iris") tested(bptest(fit, studentize = FALSE)),
      dwtest = if (plain) tested(dwtest(fit, iterations = 5000)),
      dwtest_two_sided = if (plain) tested(dwtest(fit, alternative = "two.sided", iterations = 5000))
    ),
    outlier = with(outlierTest(fit), list(statistic = unname(rstudent[1]), p = unname(p[1])))
  ))
}
save_results("lm", lapply(cases, describe))

Carseats <- dataset("Carseats")
big <- lm(Sales ~ Price * ShelveLoc + Urban, Carseats)
small <- lm(Sales ~ Price + ShelveLoc, Carseats)
degrees <- lapply(1:4, function(k) lm(as.formula(sprintf("wage ~ poly(age, %d)", k)), dataset("Wage")))
dated <- transform(airquality, date = as.Date(paste(1973, Month, Day, sep = "-")))
save_results("lm_comparisons", list(
  nested = printed(anova(small, big)),
  reversed = printed(anova(big, small)),
  chisq = printed(anova(small, big, test = "Chisq")),
  degrees = printed(do.call(anova, degrees)),
  add1 = printed(add1(big, ~ . + Age + US + Urban:Price + Age:US, test = "F")),
  add1_plain = printed(add1(small, ~ .^2 + Income)),
  drop1_scope = printed(drop1(big, ~ Price + Urban)),
  hypothesis = printed(linearHypothesis(big, c("Price = 0", "ShelveLocGood = ShelveLocMedium"))),
  hypothesis_numbers = printed(linearHypothesis(big, "2*Price - 0.5 UrbanYes + Price:ShelveLocGood = -1")),
  hypothesis_robust = printed(linearHypothesis(big, "UrbanYes", vcov. = vcovHC(big), test = "Chisq")),
  hypothesis_poly = printed(linearHypothesis(degrees[[3]], "poly(age, 3)3 = 100")),
  bptest = printed(bptest(big)), dwtest = printed(dwtest(big)),
  bptest_varformula = tested(bptest(big, ~ Age + I(Age^2), data = Carseats)),
  dwtest_ordered = tested(dwtest(big, order.by = ~Population, data = Carseats)),
  robust_f = waldtest(small, vcov = vcovHC(small))$F[2],
  outliers = printed(outlierTest(lm(Fertility ~ Education, swiss))),
  helmert = labelled(coef(lm(Sales ~ ShelveLoc, Carseats, contrasts = list(ShelveLoc = "contr.helmert")))),
  dated = labelled(coef(lm(Temp ~ date, dated))),
  updates = lapply(
    c(". ~ . - b", "log(.) ~ . * d", "~ . + z:a - 1", ". ~ 1"),
    function(change) c(change, deparse(update(y ~ a * b + offset(w), as.formula(change))))
  )
))
