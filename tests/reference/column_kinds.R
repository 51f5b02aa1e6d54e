# Times, long identifiers, polynomial contrasts, and summaries of vectors and tables.
source("tests/reference/common.R")
Sys.setenv(TZ = "Europe/Berlin")

# Steps of eleven hours cross a new year and the start of summer time.
t <- as.POSIXct("2023-12-30", tz = "Europe/Berlin") + 11 * 3600 * (0:239)
times <- data.frame(t, day = as.Date("2024-01-01") + 3 * (0:239))
expressions <- c(
  'weekdays(t)', 'months(t)', 'quarters(t)', 'format(t, "%d %H %Z")', 'format(t)',
  'format(t, "%H", tz = "Asia/Tokyo")', 'as.character(t)', 'factor(t)', 'cut(t, "month")',
  'cut(t, "quarter")', 't >= "2024-01-01"', 't == "2023-12-30 11:00"', 't > median(t)',
  'as.Date(t, tz = "Europe/Berlin")', 'as.Date(t, tz = "UTC")',
  't < as.POSIXct("2024-02-01 12:00", tz = "Asia/Tokyo")',
  't + as.difftime(90, units = "mins")', 'pmin(t, median(t))', 'min(t) + (t - min(t))',
  'as.numeric(difftime(t, min(t), units = "hours"))',
  'day + 30', '30 + day', 'weekdays(day - 30)', 'day + 30 > "2024-06-01"',
  'as.numeric(day - min(day))', 'pmax(day, as.Date("2024-06-01"))', 'pmin(day, max(day) - 100)',
  'day > mean(day)', 'median(day) > "2024-12-01" & day > min(day)', 'months(round(day + 0.6))',
  'day %in% seq(min(day), max(day), by = 7)', 'day %in% (min(day) + 0:10)',
  'cut(day, c(min(day), min(day) + 100, max(day) + 1))'
)
values <- sapply(expressions, simplify = FALSE,
                 function(text) as.character(eval(str2lang(text), times)))

ids <- data.frame(
  id = paste0(rep(c("2024", "2025"), each = 6), "0000000000000", rep(1:3, each = 2)),
  x = sin(1:12), y = cos(1:12) + (1:12) / 3
)
clustered <- sandwich::vcovCL(lm(y ~ x, ids), cluster = ~id, type = "HC1")

graded <- data.frame(g = ordered(c(1:70, 1:70, 1:30)), y = sin(1:170) + (1:170) / 20)

tables <- list(
  small = list(c(1, 1, 2, 2, 2), c("a", "b", "a", "a", "b")),
  cars = list(mtcars$cyl, mtcars$gear),
  large = list(rep(1:2, 60), rep(c(1, 2, 1, 2, 2, 2), 20)),
  exact = list(rep(1:2, 30), rep(c(1, 1, 2, 2), 15)),
  alike = list(rep(1:2, 500), rep(1:2, 500)),
  one_row = list(c(1, 1), 1:2),
  one_way = list(c(1, 1, 2))
)
vectors <- list(
  numbers = c(1.5, NA, 3, 1000.25), logical = c(TRUE, NA, FALSE), text = c("a", "b", NA),
  factor = factor(c("a", "b", NA)), dates = as.Date("2024-01-01") + c(0, 3, 10, 40, NA),
  durations = as.difftime(c(1, 2.5, 7), units = "days"), times = t[1:5]
)

save_results("column_kinds", list(
  values = values,
  ids = list(id = ids$id, coef = labelled(coef(lm(y ~ factor(id), ids))),
             clustered = unname(clustered)),
  graded = labelled(coef(lm(y ~ g, graded))[1:15]),
  tables = lapply(tables, function(v) list(vectors = v, text = printed(summary(do.call(table, v))))),
  empty_row = printed(summary(table(factor(1:2, 1:3), 1:2))),
  vectors = lapply(vectors, function(x) printed(summary(x)))
))
