# Distributions, draws, descriptive statistics, tables, power, aov, plots and many tests.
# A call is saved as text, which the tests turn into Python.
source("tests/reference/common.R")
options(warn = -1)

# JSON has no infinity.
value_of <- function(call) I(sprintf("%.17g", as.numeric(t(eval(parse(text = call))))))
values_of <- function(calls) sapply(calls, value_of, simplify = FALSE)
combined <- function(format, ...) do.call(sprintf, c(format, expand.grid(..., stringsAsFactors = FALSE)))

laws <- c(
  "norm(%s, 1, 2", "t(%s, 3.5", "t(%s, Inf", "chisq(%s, 3", "f(%s, 3, 12", "f(%s, 4, Inf",
  "binom(%s, 12, 0.3", "binom(%s, 12, 1", "pois(%s, 2.5", "pois(%s, 0", "exp(%s, 2", "unif(%s, -1, 3"
)
tails <- c(")", ", lower.tail = FALSE)", ", log.p = TRUE)", ", lower.tail = FALSE, log.p = TRUE)")
at <- sprintf(laws, "c(-Inf, -2, 0, 0.4, 1, 3, 12, 60, Inf, NA)")
noncentral <- c("t(%s, 7, ncp = 1.5", "chisq(%s, 3, ncp = 4", "f(%s, 3, 12, ncp = 2")
probabilities <- values_of(c(
  combined("d%s%s", at, c(")", ", log = TRUE)")), combined("p%s%s", at, tails),
  combined("q%s%s", sprintf(laws[-8], "c(0, 1e-6, 0.05, 0.5, 0.975, 1, NA)"), tails[1:2]),
  combined("q%s%s", sprintf(laws, "c(-12, -1, -1e-6)"), tails[3:4]),
  combined("%s%s)", c("d", "p", "q"), sprintf(noncentral, "c(0.1, 0.6, 0.9)")),
  "pchisq(c(2000, 1e6), 1, lower.tail = FALSE, log.p = TRUE)", "pchisq(1e-9, 200, log.p = TRUE)",
  "pt(-60, 5000, log.p = TRUE)", "pf(900, 20, 800, lower.tail = FALSE, log.p = TRUE)",
  "pbinom(10, 5000, 0.5, log.p = TRUE)", "ppois(900, 3, lower.tail = FALSE, log.p = TRUE)",
  "qnorm(-1e4, log.p = TRUE)", "qbinom(pbinom(c(0, 3, 7), 20, 0.37), 20, 0.37)",
  "qpois(1e-30, 4, lower.tail = FALSE)", "qt(0.975, c(1, 10, Inf))"
))

# The last draws are right only if all before them took as many uniform numbers as R's did.
draws <- sapply(c(
  "rexp(3000, 2)", combined("rchisq(3000, %s)", c("0.5", "2", "9", "40", "5000", "3, ncp = 30")),
  combined("rt(3000, %s)", c("4", "Inf", "4, ncp = 1")),
  combined("rf(3000, %s)", c("3, 9", "3, Inf", "3, 9, ncp = 2")),
  combined("rpois(3000, %s)", c("3", "10", "80", "1e6", "c(0, 2, 15)")),
  combined("rbinom(3000, %s)", c("1, 0.7", "20, 0.3", "70, 0.5", "400, 0.6", "c(0, 9, 900), c(0.2, 1)"))
), function(call) {
  set.seed(1)
  c(tail(eval(parse(text = call)), 4), runif(1))
}, simplify = FALSE)

air <- airquality[1:4]
ozone <- air$Ozone
wind <- air$Wind
tens <- c(1:9, 30)
statistics <- values_of(c(
  combined("%s(%s)", c("mean", "median", "sd", "var"), c("wind", "ozone", "ozone, na.rm = TRUE")),
  combined("mean(wind, %s)", c(0.1, 0.5)), "var(air, na.rm = TRUE)", "var(wind, ozone, TRUE)",
  combined("quantile(%s, c(0, 0.01, 0.1, 0.25, 0.3, 0.35, 0.7, 1), TRUE, type = %d)", c("tens", "ozone"), 1:9),
  combined('cor(%s, use = "%s", method = "%s")', c("air", "air, wind", "ozone, wind"),
    c("everything", "complete.obs", "pairwise"), c("pearson", "kendall", "spearman")),
  combined('cov(air, use = "%s")', c("everything", "pairwise")),
  combined("head(scale(air%s))", c("", ", FALSE", ", scale = FALSE", ", c(1, 2, 3, 4), c(2, 2, 3, 3)"))
))

three <- with(mtcars, table(cyl, am, gear))
tables <- list(
  three = printed(three), four = printed(table(mtcars[c("am", "vs", "gear", "cyl")])),
  summary = printed(summary(three)), shares = printed(prop.table(three, c(1, 3))),
  rows = printed(prop.table(three[, , 2], 1)), columns = printed(prop.table(three[, , 2], "am")),
  one = printed(prop.table(with(mtcars, table(cyl))))
)

power <- sapply(c(
  combined('power.t.test(%s, type = "%s")', c("20, 1", "delta = 0.5, power = 0.8"), c("two", "one", "paired")),
  "power.t.test(20, power = 0.8, sd = 3)", "power.t.test(20, 1, NULL, power = 0.8)",
  "power.t.test(20, 1, 1, NULL, 0.8)", "power.t.test(5, -0.2, strict = TRUE)",
  'power.t.test(20, -1, alternative = "one")', "power.t.test(delta = 10, power = 0.8)",
  "power.t.test(delta = 0.001, power = 0.99)", "power.prop.test(50, 0.5, 0.55, strict = TRUE)",
  'power.prop.test(p1 = 0.5, p2 = 0.75, power = 0.9, alternative = "one")',
  "power.prop.test(50, 0.5, power = 0.9)", "power.prop.test(50, p2 = 0.75, power = 0.9)",
  "power.prop.test(50, 0.5, 0.75, NULL, 0.9)"
), function(call) printed(eval(parse(text = sub("\\)$", ", tol = 1e-12)", call)))), simplify = FALSE)

models <- list(
  c("breaks ~ wool * tension", "warpbreaks"), c("mpg ~ factor(cyl) * factor(carb)", "mtcars"),
  c("Ozone ~ factor(Month)", "airquality"), c("len ~ 0 + supp", "ToothGrowth"),
  c("weight ~ Time + Diet", "ChickWeight"), c("mpg ~ 1", "mtcars"), c("mpg ~ poly(wt, 2)", "mtcars")
)
aovs <- lapply(models, function(model) {
  data <- dataset(model[2])
  fit <- eval(bquote(aov(.(as.formula(model[1])), data = data)))
  list(model = model, fit = printed(fit), summary = printed(summary(fit)),
    tidy = unname(as.matrix(broom::tidy(fit)[-1])))
})

histograms <- sapply(c(
  "hist(ozone)", 'hist(ozone, "FD")', 'hist(wind, "Scott")', "hist(wind, 30, right = FALSE)",
  "hist(tens, c(0, 2, 5, 30))", "hist(c(0.1, 0.2, 0.3, 0.7), 7)", "hist(c(25, 25))", "hist(c(0, 0))"
), function(call) {
  eval(parse(text = sub("\\)$", ", plot = FALSE)", call)))[c("breaks", "counts", "density")] |> lapply(I)
}, simplify = FALSE)
plots <- list(
  histograms = histograms, qqnorm = qqnorm(ozone[1:12], plot.it = FALSE)$x,
  boxes = boxplot(Ozone ~ I(Day > 15) + Month, airquality, plot = FALSE)[c("stats", "n", "out", "names")]
)

# Whole rows are shuffled, and each test is t.test's.
columns <- as.matrix(air[1:30, ])
late <- 1:30 > 14
tests_of <- function(x, ...) apply(x, 2, \(v) unlist(t.test(v[!late], v[late], ...)[1:3]))
set.seed(1)
shuffled <- replicate(200, abs(tests_of(columns[sample(30), ])[1, ]))
observed <- abs(tests_of(columns)[1, ])
set.seed(1)
centred <- sweep(columns, 2, c(20, 170, 12, 66))
t_of <- function(x) apply(x, 2, \(v) t.test(v)$statistic)
flipped <- replicate(200, t_of(centred * (2 * sample(2, 30, TRUE) - 3)))
many <- list(
  welch = t(tests_of(columns)), pooled = t(tests_of(columns, alternative = "less", mu = 2, var.equal = TRUE)),
  p = (1 + rowSums(shuffled >= observed)) / 201,
  fdr = sapply(observed, \(cut) sum(shuffled >= cut) / 200 / sum(observed >= cut)),
  flipped = (1 + rowSums(flipped >= t_of(centred))) / 201
)

save_results("basics", list(
  probabilities = probabilities, draws = draws, statistics = statistics, tables = tables,
  power = power, aov = aovs, plots = plots, many = many
))
