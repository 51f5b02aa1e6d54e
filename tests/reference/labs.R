# Runs the R blocks of each page in docs/labs, and saves each block's code with what it printed.
source("tests/reference/common.R")

r_blocks <- function(page) {
  text <- paste(readLines(page, encoding = "UTF-8"), collapse = "\n")
  regmatches(text, gregexpr("(?s)(?<=```r\n).*?(?=```)", text, perl = TRUE))[[1]]
}

run_block <- function(code) {
  # pandas shows more digits of bare numbers than R does, and does not wrap a wide table.
  show <- function(value) {
    if (is.numeric(value) && !is.object(value)) print(value, digits = 12, width = 500)
    else print(value)
  }
  output <- tryCatch(
    capture.output(for (line in parse(text = code)) {
      result <- withVisible(eval(line, globalenv()))
      if (result$visible) show(result$value)
    }),
    error = function(error) stop(conditionMessage(error), " in\n", code)
  )
  list(code = code, output = paste(output, collapse = "\n"))
}

# A process for each page: their packages mask one another's functions and data.
run_page <- function(page) {
  worker <- parallel::makeCluster(1)
  on.exit(parallel::stopCluster(worker))
  parallel::clusterEvalQ(worker, pdf(NULL))
  parallel::clusterApply(worker, r_blocks(page), run_block)
}

pages <- setdiff(Sys.glob("docs/labs/*.md"), "docs/labs/index.md")
save_results("labs", setNames(lapply(pages, run_page), basename(pages)))
