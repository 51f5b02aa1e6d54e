# The public data sets that the tests use beside the book's.
source("tests/reference/common.R")

tables <- c(
  "airquality", "attitude", "cars", "ChickWeight", "esoph", "faithful", "infert", "InsectSprays",
  "iris", "LifeCycleSavings", "longley", "mtcars", "quakes", "rock", "stackloss", "swiss",
  "ToothGrowth", "trees", "warpbreaks",
  "birthwt", "cats", "cpus", "crabs", "fgl", "housing", "Insurance", "mcycle", "menarche",
  "Pima.tr", "Pima.te", "quine", "ships", "UScrime"
)
factors <- list()
for (name in tables) {
  frame <- dataset(name)
  named_rows <- anyNA(suppressWarnings(as.integer(rownames(frame))))
  path <- file.path("tests", "reference", "data", paste0(name, ".csv"))
  write.csv(frame, path, row.names = named_rows)
  factors[[name]] <- list(
    named_rows = named_rows,
    factors = lapply(Filter(is.factor, frame), function(f) {
      list(levels = I(levels(f)), ordered = is.ordered(f))
    })
  )
}
save_results("tables", factors)
