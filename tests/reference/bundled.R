# Fingerprints of the book's data sets in R.
source("tests/reference/common.R")

# The weights make the sums depend on the order of rows and columns, and the ranks on every tie.
fingerprint <- function(frame) {
  values <- data.matrix(frame[vapply(frame, is.numeric, TRUE)])
  weights <- outer(sqrt(seq_len(nrow(values))), sqrt(seq_len(ncol(values))))
  factors <- frame[vapply(frame, is.factor, TRUE)]
  list(
    rows = nrow(frame),
    names = if (ncol(frame) < 100) names(frame),
    missing = sum(is.na(frame)),
    values = sum(values * weights, na.rm = TRUE),
    ranks = sum(apply(values, 2, rank, na.last = "keep") * weights, na.rm = TRUE),
    levels = lapply(factors, levels),
    codes = lapply(factors, function(f) sum(as.numeric(f) * seq_along(f), na.rm = TRUE))
  )
}

names <- c(
  "Auto", "Bikeshare", "Boston", "Caravan", "Carseats", "College", "Credit", "Default", "Hitters",
  "OJ", "Portfolio", "Smarket", "USArrests", "Wage", "Weekly", "BrainCancer", "Fund",
  "Publication"
)
frames <- sapply(names, dataset, simplify = FALSE)
frames$Auto$name <- droplevels(frames$Auto$name)
frames$Publication$mech <- factor(frames$Publication$mech)
frames$Credit[c("Own", "Region")] <- NULL
frames$NCI60 <- data.frame(ISLR2::NCI60$data, row.names = NULL)
frames$Khan <- with(ISLR2::Khan, data.frame(
  y = factor(c(ytrain, ytest)),
  set = factor(rep(c("train", "test"), c(63, 20)), c("train", "test")),
  unname(rbind(xtrain, xtest))
))
results <- lapply(frames, fingerprint)
results$NCI60$index <- ISLR2::NCI60$labs
results$USArrests$index <- rownames(USArrests)
save_results("bundled", results)
