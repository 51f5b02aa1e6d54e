# R's order for generated labels, in an English locale.
source("tests/reference/common.R")
set.seed(1)

characters <- function(text) strsplit(text, "")[[1]]
ascii <- c("\t", characters(rawToChar(as.raw(32:126))))
alphabets <- list(
  ascii = ascii,
  codes = characters("aAbB01 _-.+<"),
  accents = characters("aAáÁàâäÄãåeEéÉèêëoOöÖøØnñcçsšßuüzžłæœ -"),
  symbols = c(ascii, characters("£€¥°±×≤≥–—‘’“”«»¿§©µ²½\u00a0")),
  scripts = characters("aZ1αΑάβΩωаАбеёЁийяієґאבابあアか中文한글")
)
save_results("collation", lapply(alphabets, function(alphabet) {
  labels <- replicate(800, paste(sample(alphabet, sample(4, 1), TRUE), collapse = ""))
  levels(factor(labels))
}))
