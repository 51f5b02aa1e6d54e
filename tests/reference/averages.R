# Average predictions, comparisons and slopes from marginaleffects.
source("tests/reference/common.R")
suppressPackageStartupMessages({
  library(marginaleffects)
  library(MASS)
  library(nnet)
  library(splines)
})
options(marginaleffects_safe = FALSE)

results <- list()
data <- model <- fit <- NULL

# `ours` holds the arguments as the tests pass them. `theirs` asks R for our defaults where they
# differ, and for steps small enough that its numerical derivatives are good to six digits.
ask <- function(verb, ..., theirs = list(), rows = NULL) {
  ours <- list(...)
  arguments <- modifyList(ours, theirs)
  names(arguments)[names(arguments) == "weights"] <- "wts"
  names(arguments)[names(arguments) == "level"] <- "conf_level"
  if (!is.null(rows)) arguments$newdata <- data[rows, ]
  if (verb == "avg_slopes") arguments$eps <- model$step
  df <- if (model$df == "t") df.residual(fit) else Inf
  arguments <- c(list(fit, df = df, numderiv = list("fdcenter", eps = model$eps)), arguments)
  if (identical(ours$comparison, "ratio")) arguments$hypothesis <- 1
  table <- as.data.frame(suppressWarnings(do.call(verb, arguments)))
  labels <- table[seq_len(match("estimate", names(table)) - 1)]
  numbers <- table[c("estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high")]
  results[[paste(length(results) + 1, model$data, verb)]] <<- list(
    model = model, verb = verb, arguments = ours, rows = if (!is.null(rows)) I(rows - 1),
    labels = lapply(labels, function(x) I(as.character(x))), numbers = lapply(numbers, I)
  )
}

use <- function(name, fitter, formula, ..., df = "z", eps = 1e-5, step = 1e-3, tuning = list()) {
  data <<- dataset(name)
  if (name == "mtcars") data <<- transform(data, straight = vs == 1, Box = c("b", "a", "C")[gear - 2])
  options <- list(...)
  model <<- list(
    data = name, fitter = fitter, formula = formula, options = options,
    df = df, eps = eps, step = step
  )
  for (column in intersect(c("weights", "subset"), names(options))) {
    options[[column]] <- str2lang(options[[column]])
  }
  fit <<- do.call(fitter, c(list(as.formula(formula, globalenv()), data = quote(data)), options, tuning), envir = globalenv())
}
exact <- list(control = glm.control(epsilon = 1e-14, maxit = 100))

use("Default", "glm", "default ~ balance + student", family = "binomial", eps = 1e-7, step = 0.5)
ask("avg_comparisons")
ask("avg_slopes", by = "student")
ask("avg_comparisons", variables = list(balance = 500, student = "reference"), comparison = "ratio")
ask("avg_predictions", by = "student", vcov = "HC0")
ask("avg_predictions", variables = "student", level = 0.9)

use("mtcars", "lm", "mpg ~ wt * factor(cyl) + am + straight + Box + log(hp)", df = "t", eps = 1e-3)
ask("avg_comparisons")
ask("avg_slopes", vcov = "HC3")
ask("avg_comparisons", comparison = "ratio")
ask("avg_comparisons", variables = c("wt", "Box"), by = c("straight", "am"))
ask("avg_slopes", variables = "wt", by = "Box")
for (set in c("pairwise", "sequential", "revpairwise", "revreference", "revsequential")) {
  ask("avg_comparisons", variables = list(Box = set, cyl = set))
}
for (step in list(10, -2.5, "sd", "2sd", "iqr", "minmax", c(200, 100))) {
  ask("avg_comparisons", variables = list(hp = step, cyl = c(8, 4)))
}
ask("avg_comparisons", variables = list(hp = "sd", wt = c(2, 3)), comparison = "ratio")
ask("avg_comparisons", variables = list(hp = "sd", wt = "iqr"), rows = 1:12)
ask("avg_predictions")
ask("avg_predictions", by = c("straight", "carb"))
ask("avg_predictions", variables = "hp")
ask("avg_predictions", variables = "hp", rows = 1:12)
ask("avg_predictions", variables = c("straight", "Box"))
ask("avg_predictions", variables = "Box", by = "am")
ask("avg_predictions", variables = list(hp = c(200, 100)), by = c("am", "hp"), weights = "disp")

use("ToothGrowth", "lm", "len ~ supp * factor(dose)", df = "t", eps = 1e-3)
ask("avg_comparisons", variables = "supp", by = "dose")
ask("avg_slopes")

use("warpbreaks", "glm", "breaks ~ wool * tension", family = "quasipoisson", subset = "breaks > 14", df = "t")
ask("avg_comparisons", variables = list(tension = "pairwise"), by = "wool", comparison = "ratio")
ask("avg_predictions", by = c("tension", "wool"))

use("airquality", "lm", "Ozone ~ poly(Temp, 2) * Wind + ns(Solar.R, 3)", weights = "Day", df = "t", eps = 1e-3)
ask("avg_slopes")
ask("avg_comparisons", variables = "Wind", weights = TRUE)

use("birthwt", "glm", "low ~ age + sqrt(lwt) + smoke * factor(race)", family = "binomial")
ask("avg_slopes")
ask("avg_comparisons", variables = "smoke", by = "race", comparison = "ratio", vcov = "HC1")
ask("avg_slopes", variables = "age", by = "ht", weights = "bwt", rows = seq(1, 189, 2))

use("Insurance", "glm", "Claims ~ District + Age + offset(log(Holders))", family = "poisson")
ask("avg_slopes")
ask("avg_predictions", variables = "Age")

use("quine", "glm.nb", "Days ~ Eth * Age + Sex", tuning = exact)
ask("avg_comparisons")
ask("avg_predictions", by = "Lrn")

use("menarche", "glm", "cbind(Menarche, Total - Menarche) ~ Age", family = "binomial")
ask("avg_slopes", weights = TRUE, theirs = list(weights = data$Total))
ask("avg_predictions")

use("trees", "lm", "log(Volume) ~ log(Girth) + Height", df = "t", eps = 1e-3)
ask("avg_slopes")

use("cats", "glm", "Hwt ~ Bwt * Sex", family = "Gamma", df = "t", eps = 1e-7)
ask("avg_slopes", by = "Sex")

use("housing", "polr", "Sat ~ Infl * Cont + Type", weights = "Freq", tuning = list(Hess = TRUE, control = list(reltol = 1e-15)))
ask("avg_comparisons", variables = c("Infl", "Cont"), by = "Cont", theirs = list(wts = data$Freq))
ask("avg_comparisons", variables = "Infl", by = "Cont", comparison = "ratio", weights = "Freq")
ask("avg_predictions", by = "Type", theirs = list(wts = data$Freq))
ask("avg_predictions", variables = "Infl", weights = FALSE)

use("iris", "multinom", "Species ~ Sepal.Width", eps = 1e-5, tuning = list(trace = FALSE, reltol = 1e-15, maxit = 1000))
ask("avg_slopes")
ask("avg_comparisons", variables = list(Sepal.Width = 0.2), comparison = "ratio")

# No ship built in 1975 sailed in 1960, so the interaction has an empty cell.
use("ships", "glm", "incidents ~ factor(year) * factor(period) + type", family = "poisson", subset = "service > 0")
# R's avg_comparisons is wrong here: it takes a column named `type` for one of its own.
ask("avg_predictions", variables = "type")
ask("avg_predictions", by = c("year", "period"))

use("esoph", "glm", "I(ncases / (ncases + ncontrols)) ~ agegp + alcgp", family = "binomial", weights = "ncases + ncontrols")
ask("avg_comparisons", variables = "alcgp")
ask("avg_comparisons", comparison = "lnratio")

use("mtcars", "lm", "mpg ~ wt * Box + straight", df = "t", eps = 1e-3)
ask("avg_comparisons", by = "am", comparison = "lnratio", vcov = "HC3")
ask("avg_comparisons", variables = list(straight = c(TRUE, FALSE), wt = "sd"), comparison = "lnratioavg")

use("housing", "multinom", "Sat ~ Infl + Cont + Type", weights = "Freq", tuning = list(trace = FALSE, reltol = 1e-15, maxit = 1000))
for (comparison in c("ratio", "lnratio")) {
  ask("avg_comparisons", variables = c("Infl", "Cont"), by = "Type", comparison = comparison, weights = FALSE)
  ask("avg_comparisons", variables = c("Infl", "Cont"), comparison = comparison, weights = FALSE)
}

save_results("averages", results)
