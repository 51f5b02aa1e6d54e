# R's summary() and table() of data sets, and of random columns. An argument multiplies the latter.
source("tests/reference/common.R")
times <- as.numeric(c(commandArgs(TRUE), 1)[1])
set.seed(1)

one <- function(x) x[[sample(length(x), 1)]]
words <- function(n) make.unique(replicate(n, paste(sample(c(letters, "B", "收"), one(1:12), TRUE), collapse = "")))
column <- function(n, kind) {
  x <- switch(kind,
    double = signif(rlnorm(n, 0, one(c(0.01, 1, 4))) * 10^one(-9:9) * sample(one(list(1, c(-1, 1))), n, TRUE), 9),
    integer = sample(one(c(3, 9, 200000)), n, TRUE),
    logical = runif(n) < one(c(0, 0.5, 1)),
    factor = factor(sample(words(one(c(1, 2, 6, 7, 8, 12))), n, TRUE)),
    date = as.Date("1969-12-01") + sample(one(c(40, 30000)), n, TRUE),
    time = as.POSIXct("2020-01-01 00:00:01", tz = "UTC") + 4 * n * sample(1e4, n, TRUE))
  # Beside NAs, R rounds tiny values to zero; we differ on purpose.
  if (kind == "double" && abs(x[1]) < 0.01) return(x)
  replace(x, runif(n) < one(c(0, 0, 0.3)) & seq_len(n) > 1, NA)
}
random_frame <- function(kinds) {
  n <- one(c(1, 5, 14, 25))
  data <- setNames(lapply(kinds, column, n = n), words(length(kinds)))
  list(kinds = I(kinds), data = lapply(data, function(x) I(if (is.numeric(x) || is.logical(x)) x else as.character(x))),
       levels = lapply(data, function(x) I(as.character(levels(x)))), frame = data.frame(data, check.names = FALSE))
}
summary_case <- function() {
  case <- random_frame(sample(c("double", "double", "integer", "logical", "factor", "date", "time"), one(1:6), TRUE))
  c(case[1:3], text = printed(summary(case$frame)), first = printed(summary(case$frame[[1]])))
}
table_case <- function() {
  case <- random_frame(sample(c("double", "integer", "logical", "factor", "factor", "date"), one(1:2), TRUE))
  use_na <- one(c("no", "ifany", "always"))
  dnn <- one(list(c("", ""), c("a", "b"), c("predicted", "true")))[seq_along(case$kinds)]
  counts <- table(case$frame, useNA = use_na, dnn = dnn)
  c(case[1:3], list(use_na = use_na, dnn = I(dnn), text = printed(counts), shares = printed(counts / 7)))
}

sets <- c("airquality", "iris", "mtcars", "esoph", "quakes", "fgl", "longley", "UScrime", "Insurance",
          "ChickWeight", "rock", "Carseats", "Hitters", "Smarket", "Default", "College")
save_results("summaries", list(
  sets = sapply(sets, function(name) printed(summary(dataset(name))), simplify = FALSE),
  odd = printed(summary(data.frame(empty = NA_real_, infinite = c(1, Inf, -Inf, 2)))),
  summaries = replicate(40 * times, summary_case(), simplify = FALSE),
  tables = replicate(40 * times, table_case(), simplify = FALSE)
))
