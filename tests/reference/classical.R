# The classical tests. Each case is a call, which the Python test translates and runs in turn.
source("tests/reference/common.R")
suppressPackageStartupMessages({ library(broom); library(car) })

set.seed(as.integer(Sys.getenv("SEED", "1")))
draw <- function(m, n, digits) {
  x <- round(rexp(m) * 3, digits)
  list(x = x, y = round(rnorm(n, 2, 2) + head(rep(x, 2), n) / 3, digits))
}
samples <- list(
  tiny = draw(4, 4, 4), small = draw(9, 9, 4), medium = draw(30, 30, 4), uneven = draw(13, 22, 4),
  large = draw(130, 130, 4), tied = draw(25, 25, 0), few_tied = draw(6, 6, 0), gaps = draw(16, 16, 4),
  uneven_tied = draw(19, 11, 0)
)
samples$gaps$x[c(2, 7)] <- NA
samples$gaps$y[c(7, 11, 12)] <- NA
tables <- list(
  tea = rbind(c(3, 1), c(1, 3)), zero = rbind(c(0, 7), c(6, 2)), even = rbind(c(5, 5), c(5, 5)),
  near = rbind(c(10, 11), c(12, 12)), big = matrix(rpois(4, c(300, 200, 250, 260)), 2),
  some = matrix(rpois(4, 9) + 1, 2), wide = matrix(rpois(8, 6) + 1, 2),
  square = matrix(rpois(9, 9) + 1, 3), sparse = rbind(c(4, 1, 0, 0), c(3, 0, 1, 1), c(2, 5, 0, 0)),
  job = matrix(c(1, 2, 1, 0, 3, 3, 6, 1, 10, 10, 14, 9, 6, 7, 12, 11), 4)
)

cases <- list()
add <- function(on, calls, sided = FALSE) {
  if (sided) calls <- c(calls, outer(sub("[)]$", "", calls), c("less", "greater"), sprintf, fmt = '%s, alternative = "%s")'))
  for (name in on) for (call in calls) {
    values <- if (name %in% names(samples)) samples[[name]] else
      if (name %in% names(tables)) list(x = tables[[name]]) else c(list(data = dataset(name)), dataset(name))
    warned <- FALSE
    set.seed(1)
    test <- withCallingHandlers(eval(str2lang(call), values), warning = function(w) {
      warned <<- TRUE
      invokeRestart("muffleWarning")
    })
    row <- suppressMessages(tidy(test))
    numbers <- unlist(row[!vapply(row, is.character, TRUE)], use.names = FALSE)
    cases[[paste(name, call)]] <<- list(
      text = printed(test), columns = paste(names(row), collapse = " "), warned = warned,
      numbers = I(sprintf("%.12g", numbers)), stdres = if (!is.null(test$stdres)) I(c(test$stdres))
    )
  }
}

every <- names(samples)
pairs <- every[!startsWith(every, "uneven")]
kinds <- c("small", "large", "tied", "gaps")
add(kinds, c("t.test(x, mu = 2.5)", "t.test(x, y)", "t.test(x, y, paired = TRUE, conf.level = 0.9)", "var.test(x, y)"), TRUE)
add(c("uneven", "tiny"), c("t.test(x, y, mu = -1, var.equal = TRUE)", "var.test(x, y, ratio = 2)"))
add(every, c("wilcox.test(x, y, conf.int = TRUE)", "wilcox.test(x, mu = 2, conf.int = TRUE)", "ks.test(x, y)"), TRUE)
add(pairs, "wilcox.test(x, y, paired = TRUE, conf.int = TRUE, conf.level = 0.9)")
add(kinds, c("wilcox.test(x, y, mu = 1, exact = FALSE, correct = FALSE, conf.int = TRUE)", "ks.test(x, y, exact = FALSE)"))
add("large", c("wilcox.test(x, y, exact = TRUE)", "ks.test(x, y, exact = TRUE)", "wilcox.test(x, y, digits.rank = 2)"))
add(kinds, 'ks.test(x, "pnorm", 3, sd = 2)', TRUE)
add(c("small", "uneven_tied"), "ks.test(x, y, exact = FALSE, simulate.p.value = TRUE, B = 200)", TRUE)
add(every, "shapiro.test(x)")
add(kinds, "cor.test(x, y)", TRUE)
add(c("medium", kinds), sprintf('cor.test(x, y, method = "%s")', c("spearman", "kendall")), TRUE)
add(kinds, sprintf('cor.test(x, y, method = "%s", exact = FALSE, continuity = TRUE)', c("spearman", "kendall")))
add(c("uneven", "tied", "gaps"), c("kruskal.test(list(x, y))", "bartlett.test(list(x, y))"))

two <- c("tea", "zero", "even", "near", "big", "some")
add(names(tables), c("chisq.test(x)", "chisq.test(x, simulate.p.value = TRUE, B = 200)"))
add(two, c("fisher.test(x)", "prop.test(x)"), TRUE)
add(c("some", "big"), c("fisher.test(x, or = 2, conf.level = 0.8)", "chisq.test(x, correct = FALSE)", "prop.test(x, correct = FALSE)", "mcnemar.test(x, correct = FALSE)"))
add(setdiff(names(tables), two), c("fisher.test(x)", "fisher.test(x, simulate.p.value = TRUE, B = 200)"))
add(c(two, "square"), "mcnemar.test(x)")
add("tea", c(outer(c("prop", "binom"), c("3, 10", "5, 10", "0, 12", "12, 12", "7, 20, p = 0.33", "682, 925, p = 0.75"), sprintf, fmt = "%s.test(%s)")), TRUE)
add("tea", c(
  "prop.test(c(15, 25, 30), c(50, 50, 60))", "prop.test(c(15, 25), c(50, 50), p = c(0.4, 0.5))",
  "prop.test(c(15, 25, 9), c(50, 50, 20), p = c(0.4, 0.5, 0.1))", "binom.test(c(4, 9))",
  "chisq.test(c(12, 20, 31))", "chisq.test(c(3, 9, 4), p = c(1, 2, 1), rescale.p = TRUE)",
  "chisq.test(c(3, 9, 4), p = c(0.2, 0.3, 0.5), simulate.p.value = TRUE, B = 200)"
))

by_group <- c("oneway.test(%s)", "oneway.test(%s, var.equal = TRUE)", "kruskal.test(%s)", "bartlett.test(%s)")
add("airquality", sprintf(by_group, "Ozone ~ Month, data"))
add("InsectSprays", sprintf(c(by_group, "leveneTest(%s)", 'leveneTest(%s, center = mean)'), "count ~ spray, data"))
add("warpbreaks", c("oneway.test(breaks ~ wool * tension, data)", "leveneTest(breaks ~ wool * tension, data)"))
add("airquality", sprintf("%s.test(Ozone ~ Month, data, subset = Month > 7)", c("t", "var", "wilcox", "ks")))
add("airquality", c("t.test(log(Ozone) ~ 1, data)", "t.test(Pair(Ozone, Temp) ~ 1, data)", "wilcox.test(Pair(Ozone, Temp) ~ 1, data)", "cor.test(~ Ozone + Wind, data, subset = Day < 9)"))
add("Carseats", c("t.test(Sales ~ US, data)", "wilcox.test(Sales ~ US, data, conf.int = TRUE)", "chisq.test(ShelveLoc, US)", "fisher.test(ShelveLoc, Urban)", "mcnemar.test(US, Urban)"))
add("airquality", sprintf("pairwise.t.test(Ozone, Month%s)", c("", ', "BH", pool.sd = FALSE')), TRUE)
add("ToothGrowth", 'pairwise.t.test(len, dose, "bonferroni", paired = TRUE)')

save_results(Sys.getenv("TOPIC", "classical"), c(list(samples = samples, tables = tables), cases))
