# Tables with every class of column that R and haven save, and R's fits to them.
source("tests/reference/common.R")
suppressPackageStartupMessages({
  library(bit64)
  library(data.table)
  library(haven)
})
path <- function(name) file.path("tests", "reference", "files", name)
berlin <- c("2024-01-01 00:00:00", NA, "2024-07-01 00:00:01.25")

classes <- data.frame(row.names = 1:3)
classes$long <- as.integer64(c("9007199254740993", NA, "-3000000000"))
classes$revenue <- as.integer64(c(3e9, 0, 5))
classes$digits <- as.character(c(1e5, NA, 0.1 + 0.2))
classes$whole_digits <- as.character(c(100000L, NA, -2L))
classes$nan_digits <- as.character(c(NaN, NA, Inf))
classes$sorted <- sort(c(3, 1, 2))
classes$with_na <- addNA(factor(c("a", NA, "b")))
classes$with_both <- addNA(factor(c("NA", NA, "b"), c("NA", "b")))
classes$zoned <- as.POSIXct(berlin, tz = "Europe/Berlin")
classes$fields <- as.POSIXlt(berlin, tz = "Europe/Berlin")
# The clocks went back between these two.
classes$twice <- as.POSIXlt(.POSIXct(1729989000 + c(0, NA, 3600), "Europe/Berlin"))
classes$local <- .POSIXct(c(1704063600, NA, 0), "")
classes$day <- as.IDate(c("2024-01-31", NA, "1500-03-01"))
classes$never <- as.Date(c(2932896, Inf, NA))
classes$clock <- hms::hms(c(3600.5, NA, 0))
classes$whole_clock <- as.ITime(c("01:00:00", NA, "23:59:59"))
classes$wait <- as.difftime(c(90, NA, 1), units = "mins")
classes$as_is <- I(c("x", NA, "y"))
classes$counts <- tapply(c(5, 6, 7), 1:3, sum)
classes$inner <- data.frame(a = 1:3, b = c("p", "q", "r"))
classes$nested <- list(1:2, "a", sum)
classes$cube <- array(1:12, c(3, 2, 2))
classes$latin <- iconv(c("S\u00fcd", NA, "\u00e9 \\ \"?\n"), "UTF-8", "latin1")
saveRDS(classes, path("classes.rds"))
saveRDS(classes[names(classes) != "long" & names(classes) != "revenue"], path("ascii.rds"), TRUE)
writeBin(serialize(classes, NULL, xdr = FALSE), path("little_endian.rds"))
saveRDS(women, path("zstd.rds"), compress = "zstd")
saveRDS(as.data.table(women, key = "height"), path("data_table.rds"), compress = "bzip2")
saveRDS(data.frame(x = 1:2, x = 3:4, check.names = FALSE), path("repeated.rds"))

# As R wrote text on Windows before version 4.2: unmarked, with the code page in the header.
native <- data.frame(town = rawToChar(as.raw(c(0xa3, 0xf3, 0x64, 0x9f))))
saveRDS(native, path("version_2.rds"), version = 2)
bytes <- serialize(native, NULL)
writeBin(c(bytes[1:17], as.raw(6), charToRaw("CP1250"), bytes[-(1:(18 + as.integer(bytes[18])))]),
         path("cp1250.rds"))
stopifnot(readRDS(path("cp1250.rds"))$town == "\u0141\u00f3d\u017a")

workspace <- new.env()
evalq({
  heights <- women
  counts <- table(mtcars$am, mtcars$cyl)
  fit <- glm(am ~ wt, binomial, mtcars)
  compiled <- compiler::cmpfun(function(x, ...) for (i in x) if (i) print(function(y) y + i))
  unforced <- (function(x, y) function() x)(1 + 2)
  from_base <- sapply
  primitive <- `if`
  bytes <- as.raw(1:3)
  place <- list2env(list(a = 1i, package = as.environment("package:stats")))
  place$self <- place
  instance <- setClass("point", representation(x = "numeric"), where = globalenv())(x = 1)
  huge <- 1:2e9
  for (i in 1:1200) assign(paste0("v", i), 0)
}, workspace)
parent.env(workspace) <- globalenv()
# Last, so that all the rest must be read past.
suppressWarnings(save(list = c(setdiff(ls(workspace), "heights"), "heights"), envir = workspace,
                      file = path("workspace.RData"), compress = "xz"))

coded <- transform(warpbreaks, sums = tension, named = tension, own = tension, short = tension)
contrasts(coded$sums) <- contr.sum(3)
contrasts(coded$named) <- "contr.helmert"
contrasts(coded$own) <- cbind(trend = c(-1, 0, 1))
contrasts(coded$short, 1) <- cbind(trend = c(-1, 0, 1))
saveRDS(coded, path("contrasts.rds"))

survey <- data.frame(y = c(1.1, 2.3, 2.8, 4.2, 5.1, 3, 2.5, 4.4))
survey$region <- haven::labelled(c(3, 1, 2, 1, 3, 2, NA, 1), c(West = 1, "S\u00fcd" = 2, East = 3, North = 4))
survey$scale <- haven::labelled(c(1, 2, 10, 2, 1, 10, 3, 3), c(never = 1, always = 10))
survey$twins <- haven::labelled(c(1, 2, 3, 1, 2, 3, 1, 2), c(other = 1, other = 2, main = 3))
survey$note <- c("a", NA, "\u00e9", "a", "a", "b", "b", "b")
survey$day <- as.Date("2024-01-31") + c(0:6, NA)
survey$time <- as.POSIXct("2024-01-31 09:30:00", tz = "UTC") + c(0:6, NA)
spss <- stata <- survey
spss$score <- labelled_spss(c(1:5, 99, 99, NA), c(refused = 99), na_values = 99)
spss$answer <- labelled_spss(c(2, 1, -1, -9, 1, 2, 8, 1), c(skipped = -9, yes = 1, no = 2, unsure = 8),
                             na_values = 8, na_range = c(-Inf, -1))
spss$sex <- labelled_spss(c("m", "f", "x", "m", "f", "", "m", "f"), c(woman = "f", man = "m"),
                          na_values = "x")
spss$clock <- hms::hms(c(3600 * 1:7, NA))
stata$score <- haven::labelled(c(1:5, tagged_na("a", "b"), NA), c(refused = tagged_na("a")))
stata$answer <- haven::labelled(c(2, 1, NA, tagged_na("s"), 1, 2, NA, 1),
                         c(yes = 1, no = 2, skipped = tagged_na("s")))
stata$count <- c(0L, NA, 2:7)
write_sav(spss, path("survey.sav"))
write_sav(spss, path("survey.zsav"), compress = "zsav")
saveRDS(read_sav(path("survey.sav"), user_na = TRUE), path("survey_spss.rds"))
write_dta(stata, path("survey.dta"))
saveRDS(read_dta(path("survey.dta")), path("survey_stata.rds"))
sas <- zap_labels(spss[c("y", "note", "day", "time", "clock")])
sas$score <- c(1:5, tagged_na("A", "B"), NA)
sas$region <- structure(as.vector(survey$region), format.sas = "REGION8")
suppressWarnings(write_sas(sas, path("survey.sas7bdat")))

fitted <- function(formula, data) labelled(coef(suppressWarnings(lm(formula, data))))
answers <- as_factor(read_sav(path("survey.sav")))
save_results("saved_tables", list(
  sums = fitted(breaks ~ sums, coded),
  named = fitted(breaks ~ named, coded),
  own = fitted(breaks ~ own, coded),
  short = fitted(breaks ~ short, coded),
  level_dropped = fitted(breaks ~ sums, coded[coded$tension != "M", ]),
  region = fitted(y ~ region, answers),
  scale = fitted(y ~ scale, answers),
  answer = fitted(y ~ answer, answers),
  score = fitted(y ~ score, read_sav(path("survey.sav")))
))
