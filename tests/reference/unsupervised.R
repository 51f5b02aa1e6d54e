# Principal components, distances and clustering.
source("tests/reference/common.R")

numbers <- function(name) {
  if (name == "NCI60") {
    x <- ISLR2::NCI60$data
    dimnames(x) <- list(ISLR2::NCI60$labs, paste0("V", seq_len(ncol(x))))
    return(x)
  }
  as.matrix(Filter(is.numeric, dataset(name)))
}
prepared <- function(name, scaled) if (scaled) scale(numbers(name)) else numbers(name)
distances <- function(x, method) {
  if (method == "correlation") as.dist(1 - cor(t(x))) else dist(x, method)
}
cases <- function(...) {
  grid <- expand.grid(..., stringsAsFactors = FALSE)
  lapply(seq_len(nrow(grid)), function(i) as.list(grid[i, ]))
}

# Each component's largest loading is made positive.
signed <- function(fit) {
  signs <- apply(fit$rotation, 2, function(v) sign(v[which.max(round(abs(v), 9))]))
  fit$rotation <- sweep(fit$rotation, 2, signs, "*")
  fit$x <- sweep(fit$x, 2, signs, "*")
  fit
}
components <- lapply(
  cases(
    data = c("USArrests", "NCI60", "iris", "mtcars", "faithful"),
    scale = c(TRUE, FALSE), center = c(TRUE, FALSE)
  ),
  function(case) {
    fit <- signed(prcomp(numbers(case$data), center = case$center, scale. = case$scale))
    kept <- seq_len(min(5, ncol(fit$x)))
    c(case, list(
      sdev = fit$sdev, rotation = thinned(fit$rotation[, kept], 8), x = thinned(fit$x[, kept], 8),
      print = if (case$data != "NCI60") printed(fit),
      summary = if (case$data != "NCI60") printed(summary(fit))
    ))
  }
)
formula <- ~ log(Sepal.Length) + Petal.Length * Petal.Width
two <- signed(prcomp(formula, iris[1:100, ],
  scale. = TRUE, rank. = 2
))

metrics <- c("euclidean", "manhattan", "maximum", "correlation")
dists <- lapply(
  cases(data = c("USArrests", "NCI60", "iris", "swiss"), scale = c(TRUE, FALSE), method = metrics),
  function(case) {
    d <- distances(prepared(case$data, case$scale), case$method)
    c(case, list(values = thinned(c(d), 12)))
  }
)

# attitude, esoph, warpbreaks and iris have many tied distances.
linkages <- c("complete", "single", "average", "mcquitty", "median", "centroid", "ward.D", "ward.D2")
tree_case <- function(data, scale, metric) {
  cases(data = data, scale = scale, metric = metric, method = linkages)
}
trees <- lapply(
  c(
    tree_case(c("USArrests", "NCI60", "esoph"), TRUE, "euclidean"),
    tree_case(c("iris", "warpbreaks", "esoph"), FALSE, "euclidean"),
    tree_case("attitude", FALSE, c("manhattan", "maximum")),
    tree_case("NCI60", FALSE, "correlation")
  ),
  function(case) {
    tree <- hclust(distances(prepared(case$data, case$scale), case$metric), case$method)
    h <- max(tree$height) * 0.4321
    c(case, list(
      merge = tree$merge, order = tree$order, height = thinned(tree$height, 10),
      by_k = t(unname(cutree(tree, c(3, 7)))), h = h,
      by_h = if (!is.unsorted(tree$height)) unname(cutree(tree, h = h))
    ))
  }
)

totals <- lapply(
  cases(
    data = c("USArrests", "NCI60", "iris", "mtcars", "swiss", "fgl", "quakes"),
    scale = c(TRUE, FALSE), k = c(2, 4, 7)
  ),
  function(case) {
    set.seed(1)
    fit <- kmeans(prepared(case$data, case$scale), case$k, iter.max = 100, nstart = 20)
    c(case, list(total = fit$tot.withinss, totss = fit$totss))
  }
)
# Started again from its own centres, so that clusters are numbered by their first row.
in_order <- function(x, k) {
  set.seed(1)
  fit <- kmeans(x, k, nstart = 100)
  kmeans(x, fit$centers[unique(fit$cluster), ])
}
partitions <- lapply(cases(data = c("USArrests", "iris", "swiss"), k = 2:3), function(case) {
  x <- prepared(case$data, TRUE)
  fit <- in_order(x, case$k)
  c(case, list(
    print = printed(fit), centers = labelled(fit$centers), withinss = fit$withinss,
    betweenss = fit$betweenss
  ))
})

data <- USArrests
save_results("unsupervised", list(
  components = components, dists = dists, trees = trees, totals = totals, partitions = partitions,
  formula = list(
    print = printed(two), summary = printed(summary(two)),
    predicted = thinned(predict(two, model.matrix(formula, iris[101:150, ])))
  ),
  printed = list(
    dist = printed(dist(USArrests[1:12, ])),
    hclust = printed(hclust(d = dist(scale(data)), method = "average"))
  )
))
