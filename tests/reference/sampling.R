# The bootstrap in strata and of clusters.
source("tests/reference/common.R")
library(boot)

cars <- dataset("mtcars")
chicks <- dataset("ChickWeight")
slopes <- function(data, rows) coef(lm(mpg ~ wt, data[rows, ]))
limits <- function(result, ...) boot.ci(result, type = "bca", index = 2, ...)$bca[4:5]

set.seed(1)
by_carb <- boot(cars, slopes, 20, strata = cars$carb) # Two strata have one row.
after <- runif(1)
set.seed(1)
by_gear <- boot(cars, slopes, 500, strata = cars$gear)

groups <- split(seq_len(nrow(chicks)), as.integer(as.character(chicks$Chick)))
growth <- function(groups, drawn) coef(lm(weight ~ Time, chicks[unlist(groups[drawn]), ]))
set.seed(1)
many <- boot(groups, growth, 300)
set.seed(1)
few <- boot(groups, growth, 45)
save_results("sampling", list(
  by_carb = by_carb$t, after = after, by_gear = limits(by_gear),
  many = limits(many), few = few$t,
  jackknife = limits(few, conf = 0.5, L = scale(empinf(few, index = 2, type = "jack"), scale = FALSE))
))
