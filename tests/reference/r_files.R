# Small files as R saves them, for the tests of read_data.
path <- function(name) file.path("tests", "reference", "files", name)
dir.create(path(""), showWarnings = FALSE)

cases <- data.frame(
  number = c(1.5, NA, -3),
  count = c(1L, NA, 3L),
  whole = 4:6,
  flag = c(TRUE, NA, FALSE),
  text = c("NA", NA, "S\u00fcd"),
  group = factor(c("low", NA, "high"), c("low", "unused", "high")),
  grade = ordered(c("b", "a", "b"), c("b", "a")),
  day = as.Date(c("2024-01-31", NA, "1969-12-31")),
  time = as.POSIXct(c("2024-01-31 09:00", NA, "1970-01-01 09:00"), tz = "Asia/Tokyo"),
  wait = as.difftime(c(36, NA, 12), units = "hours"),
  row.names = c("x", "y", "z")
)
cases$scaled <- scale(1:3)
saveRDS(cases, path("cases.rds"))
saveRDS(structure(women, class = c("tbl_df", "tbl", "data.frame")), path("tibble.rds"))
saveRDS(women[c(2, 5), ], path("subset.rds"))
saveRDS(1:3, path("vector.rds"))
with_matrix <- women[1:2, ]
with_matrix$both <- as.matrix(women[1:2, ])
saveRDS(with_matrix, path("matrix_column.rds"))
size <- 3
save(cases, size, file = path("one.RData"))
save(cases, women, file = path("two.RData"), compress = "xz")
