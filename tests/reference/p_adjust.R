# Adjusted p-values by each of R's methods.
source("tests/reference/common.R")

set.seed(1)
families <- list(
  one = 0.03, two = c(0.04, 0.03), tied = c(0.01, 0.2, 0.01, 0, 1, 0.04, 0.04),
  incomplete = c(0.02, NA, 0.001, 0.3, NA), large = signif(runif(40)^4, 4)
)
save_results("p_adjust", lapply(families, function(p) {
  by_method <- function(...) sapply(p.adjust.methods, \(m) I(p.adjust(p, m, ...)), simplify = FALSE)
  list(p = I(p), adjusted = by_method(), of_50 = by_method(n = 50))
}))
