# Less usual ways in which R users call lm, glm, lda and their verbs.
source("tests/reference/common.R")
suppressPackageStartupMessages({ library(MASS); library(sandwich); library(nnet) })

small <- lm(mpg ~ wt, mtcars)
large <- lm(mpg ~ wt + hp, mtcars)
logistic <- glm(am ~ wt, binomial, mtcars)
counts <- glm(stations ~ mag, quasipoisson, quakes)
depths <- lm(mag ~ depth, quakes)
flowers <- lda(Species ~ ., iris)
prior <- c(0.1, 0.2, 0.7)
labels <- c(30, 12, 12, 25, 17, 21, 28)
thresholds <- pROC::roc(mtcars$am, fitted(logistic), quiet = TRUE)$thresholds

save_results("idioms", list(
  two_way = labelled(vcovCL(depths, cluster = round(quakes[c("stations", "lat")]))),
  three_way = labelled(vcovCL(counts, cluster = with(quakes, round(cbind(long, lat, depth / 20))))),
  one_new_row = I(unname(predict(lm(mpg ~ poly(wt, cyl, raw = TRUE), mtcars))[1])),
  one_new_row_orthogonal = I(unname(predict(lm(mpg ~ poly(wt, cyl), mtcars))[1])),
  subset_labels = labelled(coef(lm(dist ~ speed, cars[11:50, ], subset = as.character(labels + 1)))),
  roc_thresholds = I(thresholds[is.finite(thresholds)]),
  aic = unname(as.matrix(AIC(small, large, k = 3))),
  bic = unname(as.matrix(BIC(logistic, multinom(am ~ 1, mtcars, trace = FALSE)))),
  sigma = sigma(counts),
  quasi_log_lik = printed(logLik(counts)),
  partial = thinned(residuals(large, "partial")),
  interval = thinned(predict(large, mtcars, interval = "pred")),
  response = thinned(predict(logistic, type = "resp")),
  pearson = thinned(residuals(logistic, "pear")),
  chi = drop1(logistic, test = "Chi")[2, "Pr(>Chi)"],
  type_ii = I(car::Anova(large, type = "II")[, "Sum Sq"]),
  confint = labelled(confint(large, 2:3)),
  cov_unscaled = labelled(summary(large)$cov.unscaled),
  df = summary(large)$df,
  weights = thinned(logistic$weights),
  y = thinned(logistic$y),
  prior_weights = thinned(glm(cbind(ncases, ncontrols) ~ agegp, binomial, esoph)$prior.weights),
  model_matrix = thinned(model.matrix(lm(mpg ~ poly(wt, 2), mtcars))[1:3, ]),
  lda_dimen = thinned(predict(flowers, dimen = 1)$posterior),
  lda_prior = thinned(predict(flowers, prior = prior)$posterior),
  lda_prior_scores = thinned(abs(predict(flowers, prior = prior, dimen = 1)$x)),
  qda_prior = thinned(predict(qda(Species ~ ., iris), prior = prior)$posterior)
))
