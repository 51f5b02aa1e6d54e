# Adjusted means, contrasts and Tukey's differences. Each question is a call that reads the same in
# Python, once its lists and dotted names are respelt.
source("tests/reference/common.R")
suppressPackageStartupMessages({
  library(emmeans)
  library(MASS)
  library(nnet)
  library(splines)
})

data_for <- function(name) {
  switch(name,
    npk = datasets::npk,
    nested = transform(dataset("ChickWeight"), Chick = factor(as.integer(as.character(Chick)))),
    dataset(name)
  )
}

results <- list()
ask <- function(data, model, ..., without = NULL) {
  table <- data_for(data)
  if (length(without)) table <- table[-without, ]
  call <- str2lang(model)
  call$data <- quote(table)
  if (startsWith(model, "multinom")) call[c("trace", "reltol")] <- list(FALSE, 1e-15)
  if (startsWith(model, "polr")) call[c("Hess", "control")] <- list(TRUE, list(reltol = 1e-15))
  fit <- eval(call)
  for (question in c(...)) {
    set.seed(1)
    answer <- suppressWarnings(suppressMessages(eval(str2lang(gsub('"([a-z]* ?~[^"]*)"', "\\1", question)))))
    if (inherits(answer, "TukeyHSD")) {
      numbers <- do.call(rbind, unclass(answer))
    } else {
      shown <- suppressMessages(summary(if (is.list(answer) && !is.data.frame(answer)) answer$contrasts else answer))
      numbers <- as.matrix(shown[match(attr(shown, "estName"), names(shown)):ncol(shown)])
    }
    results[[paste(length(results), data)]] <<- list(
      data = data, without = I(without - 1), model = model, question = question,
      text = suppressMessages(printed(answer)), numbers = unname(numbers)
    )
  }
}
each <- function(pattern, ...) sprintf(pattern, c(...))

ask(
  "ToothGrowth", "lm(len ~ supp * factor(dose))",
  'emmeans(fit, "~ supp | dose")', 'pairs(emmeans(fit, "~ supp | dose"))',
  'emmeans(fit, "pairwise ~ dose")', 'emmeans(fit, c("supp", "dose"), level = 0.9)',
  'summary(pairs(emmeans(fit, "dose", by = "supp")), infer = TRUE)',
  'contrast(emmeans(fit, "~ dose | supp"), "poly")', 'pairs(emmeans(fit, "~ supp * dose"))',
  'emmeans(fit, "~ 1")', 'pairs(pairs(emmeans(fit, "~ supp | dose")), by = NULL)',
  'summary(pairs(emmeans(fit, "~ supp | dose")), by = NULL)',
  'pairs(emmeans(fit, "~ supp | dose"), by = "supp")'
)
ask(
  "warpbreaks", "lm(breaks ~ wool + tension)",
  each(
    'summary(pairs(emmeans(fit, "tension")), adjust = "%s", infer = TRUE)',
    "holm", "bonf", "sidak", "scheffe", "dunnett", "none", "BH", "BY", "hochberg", "mvt"
  ),
  each('summary(emmeans(fit, "tension"), adjust = "%s", infer = TRUE)', "tukey", "scheffe"),
  'contrast(emmeans(fit, "tension"), list(a = c(1, -1, 0), b = c(0.5, 0.5, -1)))'
)
ask(
  "InsectSprays", "lm(sqrt(count) ~ spray)", without = c(1:5, 30:33),
  each(
    'contrast(emmeans(fit, "spray"), "%s", infer = TRUE)',
    "trt.vs.ctrl", "trt.vs.ctrlk", "consec", "poly", "eff", "del.eff", "revpairwise"
  ),
  'contrast(emmeans(fit, "spray"), "trt.vs.ctrl", ref = "C", reverse = TRUE)',
  'contrast(emmeans(fit, "spray"), "trt.vs.ctrl", ref = c("A", "B"))',
  'emmeans(fit, "spray", type = "response")', 'pairs(regrid(emmeans(fit, "spray")))'
)
for (y in c(
  "log(breaks)", "log10(breaks)", "log2(breaks)", "log(breaks + 1)", "log1p(breaks)",
  "2 * sqrt(breaks)", "sqrt(breaks + 0.5)", "scale(breaks)"
)) {
  ask(
    "warpbreaks", sprintf("lm(%s ~ wool + tension)", y), 'emmeans(fit, "wool")',
    'emmeans(fit, "pairwise ~ tension", type = "response", infer = TRUE)'
  )
}
ask(
  "warpbreaks", "lm(breaks ~ wool * tension)", without = 1:9,
  'emmeans(fit, "~ tension | wool")', 'emmeans(fit, "wool")',
  each('emmeans(fit, "wool", weights = "%s")', "cells", "flat"),
  each('pairs(emmeans(fit, "~ tension | wool"), infer = TRUE, adjust = "%s")', "tukey", "holm", "scheffe"),
  'pairs(emmeans(fit, "~ tension * wool"), infer = TRUE)', 'contrast(emmeans(fit, "~ tension | wool"))'
)
ask(
  "warpbreaks", "lm(breaks ~ wool/tension)", 'emmeans(fit, "tension")', 'emmeans(fit, "wool")'
)
ask(
  "nested", "lm(weight ~ Time + Diet + Chick)", 'emmeans(fit, "pairwise ~ Diet")',
  'emmeans(fit, "~ Time", at = list(Time = c(5, 10)))', 'emmeans(fit, "Diet", weights = "cells")'
)
ask("npk", "lm(yield ~ block + N * P * K)", 'emmeans(fit, "pairwise ~ N")', 'pairs(emmeans(fit, "~ N | P"))')
ask(
  "quine", "glm.nb(Days ~ Sex * Age + Eth + Lrn)",
  each('emmeans(fit, "Sex", type = "response", weights = "%s")', "equal", "prop", "outer", "cells"),
  'emmeans(fit, "Sex", weights = "prop", at = list(Age = c("F2", "F0")))',
  'confint(pairs(emmeans(fit, "~ Age | Sex", type = "response")))'
)
ask(
  "birthwt", "glm(low ~ factor(race) + smoke * age, family = \"binomial\")",
  'emmeans(fit, "pairwise ~ race")', 'emmeans(fit, "pairwise ~ race", type = "response", infer = TRUE)',
  'emmeans(fit, "~ smoke | age", at = list(age = c(30, 8.5)), type = "response")',
  'emmeans(fit, "~ age * smoke")', 'emtrends(fit, "pairwise ~ smoke", var = "age")',
  'emmeans(fit, "race", weights = "prop")', 'emmeans(fit, "race", at = list(smoke = 0.5))',
  'pairs(regrid(emmeans(fit, "race")))'
)
ask(
  "esoph", "glm(cbind(ncases, ncontrols) ~ agegp + alcgp, family = \"binomial\")",
  'emmeans(fit, "alcgp", weights = "prop", type = "response")',
  'contrast(emmeans(fit, "alcgp", type = "response"), "trt.vs.ctrl")'
)
ask(
  "Insurance", "glm(Claims ~ District + Age + offset(log(Holders)), family = \"poisson\")",
  'emmeans(fit, "Age", type = "response")', 'emmeans(fit, "Age", type = "response", offset = 0)',
  'emmeans(fit, "District", at = list(Holders = c(1, 10)), weights = "prop")'
)
ask(
  "Insurance", "glm(Claims ~ District + Age, family = \"poisson\", offset = log(Holders))",
  'emmeans(fit, "Age", type = "response")'
)
ask("cats", "glm(Hwt ~ Sex + Bwt, family = \"Gamma\")", 'emmeans(fit, "pairwise ~ Sex", type = "response")')
ask(
  "mtcars", "lm(log(mpg) ~ poly(wt, 2) * factor(am) + log(hp) + factor(cyl), weights = qsec)",
  'emtrends(fit, "~ am", var = "wt")', 'emtrends(fit, "~ wt | am", var = "wt", at = list(wt = c(2, 3)))',
  'emtrends(fit, "~ 1", var = "log(hp)")', 'emmeans(fit, "cyl", weights = "prop")',
  'emmeans(fit, "cyl", at = list(cyl = c(8, 4)))'
)
ask("mtcars", "lm(mpg ~ I(hp > 100) + factor(am) + ns(wt, 2), subset = qsec > 16)", 'emmeans(fit, "am")')
ask("airquality", "lm(Ozone ~ factor(Month) + Solar.R + Temp)", 'emmeans(fit, "pairwise ~ Month")')
ask("Wage", "lm(wage ~ education * jobclass + age)", 'emmeans(fit, "pairwise ~ jobclass | education")')
ask("Credit", "lm(Limit ~ Student + Married)", 'emmeans(fit, "Student")')
ask("warpbreaks", "lm(asin(sqrt(breaks/100)) ~ wool)", 'emmeans(fit, "wool", type = "response")')
ask("longley", "lm(Year ~ I(GNP > 400) + Employed)", 'emmeans(fit, "Employed", at = list(Employed = c(62, 66)))')
ask(
  "housing", "multinom(Sat ~ Infl + Type + Cont, weights = Freq)",
  'emmeans(fit, "~ Sat | Cont")', 'pairs(emmeans(fit, "~ Infl | Sat", weights = "prop"))'
)
ask("birthwt", "multinom(low ~ smoke + age)", 'emmeans(fit, "~ low | smoke")')
ask(
  "housing", "polr(Sat ~ Infl + Type + Cont, weights = Freq)", 'emmeans(fit, "pairwise ~ Infl")',
  'emmeans(fit, "~ Sat | Cont", mode = "prob")'
)

ask("warpbreaks", "aov(breaks ~ wool + tension)", 'TukeyHSD(fit, "tension")')
ask("warpbreaks", "aov(breaks ~ wool * tension)", without = c(1:9, 20:23), "TukeyHSD(fit)")
ask("mtcars", "aov(mpg ~ factor(am) * factor(cyl))", "TukeyHSD(fit, conf.level = 0.9)")
ask("mtcars", "aov(mpg ~ wt + factor(cyl))", 'TukeyHSD(fit, "factor(cyl)", ordered = TRUE)')
ask("quine", "aov(Days ~ Eth * Sex * Lrn)", 'TukeyHSD(fit, c("Lrn", "Sex:Lrn", "Eth:Sex:Lrn"))')
ask("npk", "aov(yield ~ block + N * P)", "TukeyHSD(fit)")

write.csv(npk, "tests/reference/data/npk.csv", row.names = FALSE)
save_results("emmeans", results)
