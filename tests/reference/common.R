# Shared by the scripts in this folder, which run from the project's root: `make reference`.
suppressPackageStartupMessages(library(jsonlite))
options(width = 80, warn = 1)
if (capabilities("ICU")) icuSetCollate(locale = "en_US")

# Saves a named list as results/<topic>.json. I() keeps a vector of length one a list.
save_results <- function(topic, results) {
  entries <- vapply(results, function(entry) {
    toJSON(entry, digits = I(15), auto_unbox = TRUE, na = "null", null = "null")
  }, "")
  keys <- vapply(names(results), function(key) toJSON(key, auto_unbox = TRUE), "")
  path <- file.path("tests", "reference", "results", paste0(topic, ".json"))
  writeLines(c("{", paste0(keys, ":", entries, collapse = ",\n"), "}"), path)
}

# What R prints for an object, as one string.
printed <- function(object, ...) paste(capture.output(print(object, ...)), collapse = "\n")

# A named vector, matrix or numeric frame with its labels, for tests.support.assert_matches.
labelled <- function(x) {
  if (is.null(dim(x))) return(list(index = I(names(x)), values = I(unname(c(x)))))
  x <- as.matrix(x)
  list(index = I(rownames(x)), columns = I(colnames(x)), values = unname(unclass(x)))
}

# At most `most` rows, evenly spread, with their 0-based positions: per-row results stay small.
thinned <- function(x, most = 25) {
  n <- NROW(x)
  at <- unique(round(seq(1, n, length.out = min(n, most))))
  values <- if (is.null(dim(x))) I(unname(x[at])) else unname(as.matrix(x)[at, , drop = FALSE])
  list(n = n, positions = I(at - 1), values = values)
}

# A data set by the name that tests.support.dataset takes: the book's, R's own or MASS's, or one
# of survival's, such as survival_lung.
dataset <- function(name) {
  if (startsWith(name, "survival_")) return(getExportedValue("survival", substring(name, 10)))
  for (package in c("ISLR2", "datasets", "MASS")) {
    if (name %in% data(package = package)$results[, "Item"]) {
      return(as.data.frame(getExportedValue(package, name)))
    }
  }
  stop("no data set called ", name)
}
