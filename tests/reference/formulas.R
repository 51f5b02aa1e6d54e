# Model matrices of chosen and generated formulas. FORMULAS=5000 explores further than is saved.
source("tests/reference/common.R")
library(splines)

set.seed(1)
n <- 48
d <- data.frame(
  y = round(rnorm(n), 2), x = round(runif(n, 1, 9), 2), z = round(rnorm(n), 2),
  k = sample(0:6, n, TRUE), ties = c(rep(0, 20), round(rexp(28), 1) + 0.1),
  a = sample(c("c", "B", "a"), n, TRUE), b = sample(c("no", "yes"), n, TRUE),
  g = sample(c("lo", "mid", "hi", "top"), n, TRUE), l = runif(n) > 0.5,
  `two words` = round(runif(n), 2), dotted.name = round(runif(n), 2), größe = round(runif(n), 2),
  lambda = round(runif(n), 2), check.names = FALSE
)
write.csv(d, "tests/reference/data/formulas.csv", row.names = FALSE)
d$g <- factor(d$g, c("lo", "mid", "hi", "top"), ordered = TRUE)
d$a <- factor(d$a)

numeric_atoms <- c(
  "x", "z", "k", "`two words`", "dotted.name", "größe", "lambda", "log(x)", "log(x,2)", "sqrt(x)",
  "exp(-z)", "I(x^2)", "I(x**3)", "I(-x^2)", "I(2^-z)", "I(x/2+z*3)", "I(k%%3)", "I(-k%/%4)",
  "I(2^k^0.5)", "I((x+z)^2)", "I(x-mean(x))", "I(z/sd(z))", "I(x-median(x)+min(z)-max(k))",
  "abs(z)", "round(x,1)", "signif(x,2)", "floor(z)", "pmin(x,4)", "pmax(z,0,x-5)", "scale(x)",
  "scale(z,center=FALSE)", "scale(x,scale=FALSE)", "scale(x,2,3)", "poly(x,2)", "poly(z,3,raw=TRUE)",
  "poly(x,degree=1)", "poly(x,z,degree=2)", "poly(x,z,degree=2,raw=T)", "ns(x,3)", "ns(x,df=1)",
  "ns(z,knots=c(-.5,.5))", "ns(x,df=3,Boundary.knots=c(2,8))", "ns(x,3,intercept=TRUE)",
  "ns(ties,4)", "bs(x,df=5)", "bs(z,knots=0,degree=2)", "bs(x,degree=1,df=3)", "bs(ties,df=6)",
  "bs(x,knots=quantile(x,c(.25,.75)))", "bs(x,knots=seq(3,7,by=2),intercept=TRUE)",
  "ns(x,knots=seq(3,7,length.out=3))", "ns(x,knots=3:5)", "cbind(x,z)", "cbind(u=x,z^2)",
  "as.numeric(a)", "as.numeric(l)", "as.integer(x)", "ifelse(z>0,x,0)", "I(l*x)", "I((x>5)*(x-5))",
  "log1p(k)", "I(x*1e5)", "I(z/1000)", "I(poly(x,2))", "sin(2*pi*x)", "cut(x,3,labels=FALSE)"
)
factor_atoms <- c(
  "a", "b", "g", "l", "factor(k)", "as.factor(k%%2)", "factor(g,ordered=FALSE)", "ordered(k%%3)",
  "ordered(a)", "relevel(a,ref=\"c\")", "relevel(factor(k%%3),2)", "cut(x,3)", "cut(z,c(-Inf,0,Inf))",
  "cut(x,breaks=c(1,4,6,9),right=FALSE,include.lowest=TRUE)", "cut(x*1000,2)",
  "cut(x,quantile(x),include.lowest=T)", "cut(x,2,labels=c('small','big'))",
  "cut(x,3,ordered_result=TRUE)", "cut(z,c(-Inf,0,Inf),right=FALSE)", "C(a,sum)", "C(a,helmert)",
  "C(a,contr.poly)", "C(g,treatment)", "C(a,contr.treatment(3,base=2))", "C(a,treatment,base=3)",
  "C(g,poly,2)", "C(a,SAS)", "C(a,cbind(c(1,-1,0),c(1,1,-2)))", "C(a,c(1,0,-1))", "interaction(a,b)",
  "interaction(b,l,sep='_')", "I(x>5)", "(z<0)", "I(x>3&z<1|!l)", "I(a=='B')", "I(g>='hi')",
  "I(k%in%c(1,2))", "I(a%in%c('a','c'))", "ifelse(l,'up','Down')", "is.na(cut(x,c(0,5)))",
  "factor(a,levels=c('c','a','B'))", "factor(b,labels=c('n','y'))", "factor(l)", "factor(round(z)/2)"
)

random_terms <- function(depth, atoms) {
  if (depth == 0 || runif(1) < 0.15) return(sample(atoms, 1))
  operators <- c("+", "*", ":", "-", "/", "%in%", "^")
  operator <- sample(operators, 1, prob = c(8, 4, 4, 2, 2, 1, 1.5))
  left <- random_terms(depth - 1, atoms)
  right <- random_terms(depth - 1, atoms)
  if (operator == "^") return(sprintf("(%s + %s)^%d", left, right, sample(2:3, 1)))
  bracket <- function(side) if (runif(1) < 0.4) paste0("(", side, ")") else side
  paste(bracket(left), operator, bracket(right))
}
random_formula <- function() {
  atoms <- c(
    sample(c("x", "z", "a", "b", "g", "l"), 3), sample(numeric_atoms, 1), sample(factor_atoms, 1)
  )
  shape <- sample(c("y ~ %s", "y ~ 0 + %s", "y ~ %s - 1"), 1, prob = c(4, 1, 1))
  sprintf(shape, random_terms(sample(2:3, 1), atoms))
}

chosen <- c(
  paste("y ~", c(numeric_atoms, factor_atoms)), "y ~ .", "log(x) ~ . - a", "y ~ (. - g - a)^2",
  "y ~ . + x:z", "y ~ b:a + .", "y ~ 1", "y ~ -1 + a", "y ~ a - 0", "y ~ a - (b - 1)", "~ a:x + a:b",
  "y ~ 0 + x:a + b", "y ~ a/b/x", "y ~ (a + b)/x", "y ~ x + offset(z)", "y ~ x + z > 3",
  "y ~ is.na(ifelse(l, x, NA))", "~ rank(k)", "~ atan2(z, x)", "~ xor(l, z > 0)",
  "~ findInterval(k, c(1, 3))", "~ paste(a, b)", "~ paste0(k %% 2, g)", "~ substr(g, 2, 2)",
  "~ nchar(b)", "~ toupper(a)", "~ tolower(a)", "~ startsWith(b, 'n')", "~ endsWith(b, 's')",
  "~ factor(a, labels = 'L')", "~ addNA(cut(x, c(0, 3, 5)))", "~ is.na(factor(k, exclude = c(0, 6)))",
  "~ factor(ifelse(l, b, NA), exclude = NULL)", "~ factor(ifelse(l, k %% 2, NA), exclude = 9)",
  "~ is.na(factor(k, 0:2, c('u', 'v'), 1))",
  sprintf("~ %s(as.Date(18262 + round(x * 40)))", c("weekdays", "months", "quarters")),
  "~ format(as.Date(18262 + k * 200), '%Y')",
  sprintf("~ cut(as.Date(18276 + round(rank(x) * 9)), %s)", c(
    "'month'", "'2 months'", "'10 weeks'", "'quarter'", "'year'", "'100 days'",
    "as.Date(c('2020-01-01', '2020-08-02', '2022-01-01'))"
  )),
  "~ cut(as.Date(18262 + k), as.Date(c(18262, 18264, 18270)))",
  "~ cut(as.Date(18262 + k), as.Date(c(18260, 18264, 18270)), right = TRUE)",
  "~ as.numeric(cut(as.Date(18262 + k), 3))", "~ as.numeric(interaction(k, a, drop = TRUE))",
  "~ interaction(a, b, lex.order = TRUE)", "~ as.vector(scale(x)) + as.vector(g)", "~ logb(x, 3)",
  "~ polym(x, z, degree = 2)"
)
generated <- replicate(as.integer(Sys.getenv("FORMULAS", "500")), random_formula())

# Each column is saved as its sum under fixed, uneven weights: one wrong cell changes it.
row_weights <- sin(seq_len(n))
results <- list()
for (text in unique(c(chosen, generated))) {
  matrix <- suppressWarnings(model.matrix(as.formula(text), d))
  if (ncol(matrix) <= 40 || text %in% chosen) {
    results[[text]] <- list(
      columns = I(as.character(colnames(matrix))), sums = I(signif(c(row_weights %*% matrix), 12))
    )
  }
}
save_results("formulas", results)
