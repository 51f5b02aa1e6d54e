# R's text for random numbers and tables. An argument multiplies the number of cases.
source("tests/reference/common.R")
times <- as.numeric(c(commandArgs(TRUE), 1)[1])
set.seed(1)

one <- function(x) x[[sample(length(x), 1)]]
cases <- function(n, make) replicate(n * times, make(), simplify = FALSE)
# As text, so that every bit and every infinity reaches Python.
exact <- function(x) I(sub("NA", "nan", sprintf("%.17g", as.numeric(x))))

numbers <- function(n, odd = c(NA, 0, Inf, -Inf)) {
  centre <- one(list(0, 0, 2, runif(1, -8, 8), runif(1, -20, 20), runif(1, -290, 290)))
  x <- rnorm(n) * 10^(centre + rnorm(n) * one(c(0, 0.5, 1, 3)))
  x <- one(list(x, x, abs(x), signif(x, one(1:6)), round(x), 10^round(log10(abs(x))) * (1 - 10^-one(2:8))))
  if (runif(1) < 0.3) x[sample(n, 1)] <- one(odd)
  x
}
p_values <- function(n) {
  p <- runif(n)^sample(c(1, 1, 3, 10, 60), n, TRUE)
  if (runif(1) < 0.3) p[sample(n, 1)] <- one(c(0, 1, 0.001, 0.01, 0.05, 0.1, 1e-4, 0.00099999))
  p
}
words <- function(n) {
  alphabet <- one(list(letters, letters, c(letters, "收", "入", "é", " ", "_")))
  longest <- one(c(3, 8, 25))
  make.unique(replicate(n, paste(c("x", sample(alphabet, one(0:longest), TRUE)), collapse = "")))
}
column <- function(n, kind) {
  gap <- function(x) replace(x, runif(n) < 0.1 & seq_len(n) > 1, NA)
  switch(kind, double = numbers(n), integer = gap(sample(c(-5:5, 100000L), n, TRUE)),
         character = gap(words(n)), logical = gap(runif(n) < 0.5))
}
saved_column <- function(x) list(kind = typeof(x), values = if (is.double(x)) exact(x) else I(unname(x)))
saved_table <- function(x) list(
  index = I(rownames(x)), columns = I(colnames(x)), headings = names(dimnames(x)),
  data = lapply(seq_len(ncol(x)), function(j) saved_column(x[, j]))
)
kinds <- c("double", "double", "double", "integer", "character", "logical")

number_case <- function() {
  x <- numbers(one(1:5)); digits <- one(1:10); nsmall <- one(c(0, 0, 2))
  list(x = exact(x), digits = digits, nsmall = nsmall,
       format = I(format(x, digits = digits, nsmall = nsmall)),
       formatC = I(vapply(replace(x, is.na(x), NaN), formatC, "", digits = digits)),
       signif = exact(signif(x, digits)), round = exact(round(x, digits - 3)),
       zapsmall = exact(zapsmall(x, digits)))
}
p_value_case <- function() {
  p <- c(p_values(one(1:5)), if (runif(1) < 0.2) NA); digits <- one(1:7)
  eps <- one(c(.Machine$double.eps, .Machine$double.eps, 1e-4))
  list(p = exact(p), digits = digits, eps = exact(eps), text = I(format.pval(p, digits, eps)))
}
vector_case <- function() {
  n <- one(c(1:12, 30)); x <- column(n, one(kinds)); labels <- words(n)
  digits <- one(3:7); gap <- one(1:2); quote <- runif(1) < 0.5
  list(x = saved_column(x), index = I(labels), digits = digits, gap = gap, quote = quote,
       unnamed = printed(x, digits = digits, quote = quote),
       named = printed(setNames(x, labels), digits = digits, print.gap = gap, quote = quote))
}
matrix_case <- function() {
  n <- one(1:4); k <- one(c(1:6, 14)); kind <- one(kinds)
  x <- matrix(replicate(k, column(n, kind)), n, dimnames = list(words(n), words(k)))
  if (runif(1) < 0.4) names(dimnames(x)) <- one(list(c("a", "b"), c("a long heading", "Truth"), c("", "to"), c("from", "")))
  digits <- one(3:7); gap <- one(1:2); right <- runif(1) < 0.5; quote <- runif(1) < 0.3
  na <- one(list(NULL, NULL, ""))
  list(x = saved_table(x), digits = digits, gap = gap, right = right, quote = quote, na = c(na, "NA")[1],
       text = printed(x, digits = digits, print.gap = gap, right = right, quote = quote, na.print = na))
}
frame_case <- function() {
  n <- one(1:4); k <- one(c(1:6, 14)); digits <- one(3:7); row_names <- runif(1) < 0.7
  x <- data.frame(lapply(seq_len(k), function(j) column(n, one(kinds))), row.names = words(n))
  names(x) <- words(k)
  list(x = saved_table(x), digits = digits, row_names = row_names,
       text = printed(x, digits = digits, row.names = row_names))
}
coefficient_case <- function() {
  n <- one(1:6); digits <- one(c(4, 4, 5, 3, 7))
  estimate <- numbers(n, 0)
  error <- abs(replace(estimate, estimate == 0, 1)) * 10^rnorm(n, -0.5, one(c(0.5, 2)))
  x <- cbind(estimate, error, estimate / error, p_values(n))
  dimnames(x) <- list(words(n), c("Estimate", "Std. Error", "t value", "Pr(>|t|)"))
  oddity <- one(1:12)
  if (oddity == 1) x[, -1] <- NaN
  if (oddity == 2 && n > 1) x[n, ] <- NA
  if (oddity == 3) x[, -1] <- rep(c(0, Inf, 0), each = n)
  if (oddity == 4) x <- x[, 1:3, drop = FALSE]
  if (oddity == 5) x[1, -1] <- NaN
  text <- paste(capture.output(printCoefmat(x, digits = digits)), collapse = "\n")
  list(x = saved_table(x), digits = digits, text = text)
}
anova_case <- function() {
  labels <- one(list(
    c("Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"), c("Sum Sq", "Df", "F value", "Pr(>F)"),
    c("Res.Df", "RSS", "Df", "Sum of Sq", "F", "Pr(>F)"), c("Df", "Sum of Sq", "RSS", "AIC"),
    c("Df", "Deviance", "Resid. Df", "Resid. Dev", "Pr(>Chi)"), c("LR Chisq", "Df", "Pr(>Chisq)"),
    c("Resid. Df", "Resid. Dev", "Df", "Deviance", "Cp"), c("Res.Df", "Df", "Chisq", "Pr(>Chisq)"),
    c("Df", "Deviance", "AIC", "LRT", "Pr(>Chi)"), c("Df", "Deviance", "AIC", "scaled dev.", "Pr(>Chi)"),
    c("Npar Df", "Npar F", "Pr(F)"), c("Npar Df", "Npar Chisq", "P(Chi)"),
    c("#Df", "LogLik", "Df", "Chisq", "Pr(>Chisq)"), c("Df", "Deviance", "Resid. Df", "Resid. Dev", "Rao", "Pr(>Chi)")
  ))
  n <- one(1:5)
  x <- data.frame(lapply(labels, function(label) {
    values <- if (grepl("Df", label)) sample(c(1:9, 392, 1e5, 2.9871), n, TRUE)
      else if (grepl("^Pr?[(]", label)) p_values(n)
      else rexp(n) * 10^(one(c(0, 2, runif(1, -9, 12))) + rnorm(n) * one(c(0.3, 1, 4)))
    replace(values, seq_len(n) == one(c(0, 1, n)), NA)
  }), row.names = words(n))
  names(x) <- labels
  list(x = saved_table(x), heading = "Tests\n",
       text = printed(structure(x, heading = "Tests\n", class = c("anova", "data.frame"))))
}
test_case <- function() {
  test <- list(method = paste(words(one(c(2, 12))), collapse = " "), data.name = "fit",
               statistic = c(BP = numbers(1, 0)), p.value = p_values(1),
               parameter = one(list(NULL, c(df = 3), c(`num df` = 2.123456, `denom df` = 1e5, `a long name` = 389))),
               alternative = one(list(NULL, "true autocorrelation is greater than 0")))
  test$method <- gsub(" +", " ", trimws(iconv(test$method, "UTF-8", "ASCII", "")))
  list(method = test$method, statistic = exact(test$statistic), p = exact(test$p.value),
       parameters = as.list(test$parameter), alternative = test$alternative,
       text = printed(structure(test, class = "htest")))
}

# Tables that R's own functions made, to confirm that they print by the same rules.
linear <- lm(mpg ~ wt * hp + factor(cyl), mtcars)
logistic <- glm(low ~ age + lwt + factor(race) + smoke, binomial, MASS::birthwt)
fitted_anovas <- lapply(list(
  anova(linear), anova(lm(mpg ~ wt, mtcars), linear), anova(logistic, test = "Chisq"),
  anova(update(logistic, ~age), logistic, test = "Rao"), drop1(linear, test = "F"),
  drop1(logistic, test = "Chisq"), add1(linear, ~ . + qsec + am), car::Anova(linear, type = 3),
  car::Anova(logistic), car::linearHypothesis(linear, c("wt = 0", "hp = wt:hp"))
), function(x) list(x = saved_table(as.data.frame(x)), heading = paste(attr(x, "heading"), collapse = "\n"), text = printed(x)))

save_results("printing", list(
  fitted_anovas = fitted_anovas,
  numbers = cases(120, number_case), p_values = cases(60, p_value_case),
  vectors = cases(40, vector_case), matrices = cases(50, matrix_case), frames = cases(30, frame_case),
  coefficients = cases(70, coefficient_case), anovas = cases(60, anova_case), tests = cases(20, test_case)
))
