# Trees, their pruning sequences and their cross-validation, from package tree.
source("tests/reference/common.R")
library(tree)

case <- function(data, formula, ...) list(data = data, formula = formula, options = list(...))
cases <- list(
  carseats_class = case("Carseats", paste(
    "factor(Sales > 8) ~ CompPrice + Income + Advertising + Population + Price + ShelveLoc + Age",
    "+ Education + Urban + US"
  )),
  carseats = case("Carseats", "Sales ~ ."),
  hitters = case("Hitters", "log(Salary) ~ Years + Hits"),
  hitters_all = case("Hitters", "Salary ~ ."),
  boston = case("Boston", "medv ~ ."),
  boston_deep = case("Boston", "medv ~ lstat + rm + crim", mindev = 0.001, mincut = 8),
  oj = case("OJ", "Purchase ~ ."),
  default = case("Default", "default ~ ."),
  wage = case("Wage", "wage ~ age + education + maritl + race"),
  education = case("Wage", "education ~ age + wage + maritl + race", mindev = 0.002),
  bikeshare = case("Bikeshare", "bikers ~ hr + mnth + temp + weathersit"),
  iris = case("iris", "Species ~ ."),
  fgl = case("fgl", "type ~ ."),
  cpus = case("cpus", "log10(perf) ~ syct + mmin + mmax + cach + chmin + chmax"),
  pima = case("Pima.tr", "type ~ ."),
  ordered = case("esoph", "ncases ~ agegp + ncontrols"),
  logical = case("Carseats", "Sales ~ I(Price > 120) + factor(Age > 50) + Income"),
  quine = case("quine", "Age ~ Days + Eth + Sex + Lrn"),
  chicks = case("ChickWeight", "weight ~ Time + Diet", minsize = 100),
  matrix_variable = case("mtcars", "mpg ~ poly(wt, 2) + hp"),
  small_nodes = case("quakes", "mag ~ depth + stations", minsize = 4, mindev = 0.002),
  no_split = case("Carseats", "Sales ~ Price", mindev = 0.9)
)

steps <- function(s) list(size = I(s$size), dev = I(s$dev), k = I(s$k[-1]))

results <- lapply(cases, function(case) {
  # Pruning and cross-validation look the data up again, among the global variables.
  assign("data", na.omit(dataset(case$data)), globalenv())
  fit <- eval(as.call(c(quote(tree), str2lang(case$formula), quote(data), case$options)))
  is_class <- !is.null(attr(fit, "ylevels"))
  result <- c(case, list(
    print = printed(fit), summary = printed(summary(fit)), predict = thinned(predict(fit, data))
  ))
  if (nrow(fit$frame) == 1) return(result)
  for (method in c("deviance", if (is_class) "misclass")) {
    found <- list(
      sequence = steps(prune.tree(fit, method = method)),
      at_k = steps(prune.tree(fit, k = c(0, 2, 10, 50), method = method)),
      best_4 = printed(prune.tree(fit, best = 4, method = method))
    )
    if (case$data != "mtcars") {
      new <- data[seq(1, nrow(data), 3), ]
      found$newdata <- steps(prune.tree(fit, newdata = new, method = method))
    }
    # cv.tree grows its folds' trees with the default settings, whatever the fit's were.
    if (!length(case$options) && case$data != "mtcars") {
      set.seed(7)
      found$cv <- steps(eval(call("cv.tree", quote(fit), method = method)))
    }
    result$pruning[[method]] <- found
  }
  result
})

# No row at node 2 has the level c, so a new row with it stops there.
gaps <- data.frame(x = rep(0:1, each = 20), g = factor(c(rep(c("a", "b"), 10), rep(c("a", "c"), 10))))
gaps$y <- 10 * gaps$x + 4 * (gaps$g == "b")
results$absent_level <- list(
  training = gaps, predict = unname(predict(tree(y ~ x + g, gaps), transform(gaps, x = 0)))
)

# Package tree misreads weights on numeric predictors, so the reference repeats the rows.
carseats <- dataset("Carseats")
repeated <- carseats[rep(1:400, 1:400 %% 3 + 1), ]
results$repeated <- list(
  "Sales ~ ." = printed(tree(Sales ~ ., repeated)),
  "ShelveLoc ~ ." = printed(tree(ShelveLoc ~ ., repeated))
)
results$fractional <- local({
  fit <- tree(Sat ~ Infl + Type + Cont, dataset("housing"), weights = Freq / 7, mindev = 0.002)
  list(print = printed(fit), summary = printed(summary(fit)))
})
save_results("trees", results)
