# The public survival data that the tests use beside the book's. data/NOTICE.md credits them.
source("tests/reference/common.R")

factors <- list()
for (name in c("lung", "veteran", "ovarian", "heart", "kidney", "rats", "cgd", "aml")) {
  frame <- getExportedValue("survival", name)
  frame$random <- NULL
  write.csv(frame, file.path("tests", "reference", "data", paste0("survival_", name, ".csv")),
            row.names = FALSE)
  factors[[paste0("survival_", name)]] <- list(
    named_rows = FALSE,
    factors = lapply(Filter(is.factor, frame), function(f) {
      list(levels = I(levels(f)), ordered = is.ordered(f))
    })
  )
}
save_results("survival_tables", factors)
