# Rscript export.R SOURCE PREPARATION PATH ...: saves each data set as a plain data frame.
jobs <- matrix(commandArgs(trailingOnly = TRUE), nrow = 3)
for (job in asplit(jobs, 2)) {
  source <- strsplit(job[1], "::")[[1]]
  # Some packages keep several data sets in a file of another name, which only :: finds.
  d <- tryCatch(
    getExportedValue(source[1], source[2]),
    error = function(e) get(data(list = source[2], package = source[1]))
  )
  d <- as.data.frame(eval(str2lang(job[2])))
  attributes(d) <- attributes(d)[c("names", "row.names", "class")]
  saveRDS(d, job[3])
}
