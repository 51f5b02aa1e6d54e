# Measures one R side of a case, as worker.py does for Python.
# Usage: Rscript tests/benchmarks/worker.R REQUEST
request <- jsonlite::fromJSON(commandArgs(TRUE)[1])
peers <- new.env()
sys.source(request$source, peers)

read_table <- function(folder) {
  index <- jsonlite::fromJSON(file.path(folder, "index.json"))
  list2DF(Map(function(name, levels) {
    path <- file.path(folder, name)
    values <- readBin(path, "double", file.size(path) / 8)
    if (length(levels) == 0) return(values)
    structure(as.integer(values) + 1L, levels = levels, class = "factor")
  }, names(index), index))
}

megabytes <- function(field) {
  if (!file.exists("/proc/self/status")) return(NaN)
  line <- grep(field, readLines("/proc/self/status"), value = TRUE)
  as.numeric(gsub("\\D", "", line)) * 1024 / 1e6
}

train <- read_table(request$table)
test <- NULL
if (!is.null(held_out <- train$held_out)) {
  train$held_out <- NULL
  test <- train[held_out == 1, ]
  train <- train[held_out == 0, ]
}

clock <- function() if (request$counts_cpu) sum(proc.time()[1:2]) else as.numeric(Sys.time())

timed <- function(rows) {
  force(rows)
  set.seed(1)
  start <- clock()
  answer <- do.call(peers[[request$`function`]], c(alist(rows, test), request$settings))
  list(seconds = clock() - start, answer = as.numeric(answer))
}

invisible(timed(head(train, request$warm_up_rows)))
invisible(gc())
before <- megabytes("VmRSS")
result <- timed(train)
memory <- megabytes("VmHWM") - before
times <- result$seconds
allowed <- function() {
  if (length(times) < request$fewest_runs) request$most_seconds else request$fewest_seconds
}
while (sum(times) < allowed()) times <- c(times, timed(train)$seconds)
figures <- list(seconds = min(times), megabytes = memory, answer = I(result$answer))
cat("\n", jsonlite::toJSON(figures, digits = I(15), auto_unbox = TRUE), "\n")
