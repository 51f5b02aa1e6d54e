# Draws after set.seed, each followed by one uniform that shows where the stream was left.
source("tests/reference/common.R")

# Weights are whole numbers from a rule, so that tests rebuild them exactly; `period` makes ties.
weights <- function(n, period, power) ((seq_len(n) * 37) %% period)^power

sample_case <- function(seed, n, size, replace, period = NULL, power = 1) {
  set.seed(seed)
  drawn <- sample.int(n, size, replace, if (!is.null(period)) weights(n, period, power)) - 1
  list(seed = seed, n = n, size = size, replace = replace, period = period, power = power,
       drawn = thinned(drawn, 12), checksum = sum(drawn %% 1009 * seq_along(drawn) %% 1013),
       after = runif(1))
}

samples <- list()
add <- function(...) samples[[length(samples) + 1]] <<- sample_case(length(samples) - 5, ...)
for (n in c(1, 2, 3, 8, 9, 392, 2^15, 2^15 + 1, 2^16, 2^16 + 1, 1e5)) {
  for (size in unique(c(1, ceiling(n / 2), n))) for (replace in c(FALSE, TRUE)) add(n, size, replace)
}
for (n in c(1e7, 1e7 + 1, 2^31 - 1, 2^31, 2^32 + 1, 1e12, 4e14)) {
  for (replace in c(FALSE, TRUE)) add(n, 20000, replace)
}
for (n in c(2, 3, 5, 10, 57, 199, 200, 201, 202, 260, 1000, 40000)) {
  for (period in c(3, 11, 100003)) for (power in c(0, 1, 3)) {
    add(n, 500, TRUE, period, power)
    add(n, min(200, ceiling(n / 2)), FALSE, period, power)
    if (n > 200 && period == 11) add(n, 1, FALSE, period, power)
  }
}

continuous <- function(seed, generator, ...) {
  set.seed(seed)
  drawn <- match.fun(generator)(...)
  list(seed = seed, name = generator, arguments = list(...), drawn = thinned(drawn), after = runif(1))
}

set.seed(1)
train <- sample(32, 20)
save_results("random", list(
  samples = samples,
  continuous = list(
    continuous(1, "runif", n = 2000),
    continuous(-2147483647, "runif", n = 10, min = -3, max = 8),
    continuous(2147483647, "runif", n = 6, min = c(0, 1, 2), max = 2),
    continuous(0, "rnorm", n = 5000),
    continuous(4, "rnorm", n = 6, mean = c(0, 100), sd = c(1, 0, 3)),
    continuous(5, "rnorm", n = 4, mean = 1:4, sd = 0.1)
  ),
  letters = {set.seed(3); sample(letters, 10)},
  split = list(train = rownames(mtcars[train, ]), test = rownames(mtcars[-train, ]))
))
