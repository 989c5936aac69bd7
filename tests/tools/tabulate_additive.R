# Writes tests/data/additive-rows.csv and additive-mgcv.txt: a simulated table, and what mgcv makes of it.
# Run from the top of the project: Rscript tests/tools/tabulate_additive.R
suppressMessages(library(mgcv))
set.seed(5)
n <- 300
d <- data.frame(a = round(runif(n), 3), b = round(rlnorm(n), 2), c = round(rnorm(n), 2), g = sample(0:2, n, TRUE))
d$w <- sample(1:4, n, TRUE)
f <- with(d, 0.8 * sin(5 * a) + 0.6 * tanh(b - 1) + 0.2 * c + 0.2 * (g == 1))
d$real <- round(4 + f + rnorm(n, sd = 0.5 / sqrt(d$w)), 3)
d$hit <- rbinom(n, 1, plogis(1.5 * f))
d$share <- rbinom(n, d$w, plogis(f)) / d$w
d$count <- rpois(n, exp(1 + f))
d$spread <- rnbinom(n, size = 3, mu = exp(1 + f))
d$amount <- round(rgamma(n, 2 * d$w, 2 * d$w / exp(f / 2)), 4)
write.csv(d, "tests/data/additive-rows.csv", row.names = FALSE, quote = FALSE)

tabulate <- function(response, name, family, weighted = FALSE) {
  d$y <- d[[response]]
  if (!weighted) d$w <- 1
  fit <- gam(y ~ factor(g) + s(a, bs = "cr") + s(b, bs = "cr", k = 7) + s(c, bs = "cr", k = 5), family, d, weights = w,
             method = "REML", control = gam.control(scale.est = "pearson", epsilon = 1e-11, newton = list(conv.tol = 1e-9)))
  tests <- summary(fit)$s.table
  link <- predict(fit, d[1:5, ], se.fit = TRUE)
  theta <- if (is.null(fit$family$getTheta)) 0 else fit$family$getTheta(TRUE)
  figures <- c(theta, deviance(fit), fit$sig2, tests[, "edf"], tests[, "Ref.df"], tests[, "p-value"], link$fit, link$se.fit)
  paste(c(response, name, family$link, as.integer(weighted), signif(figures, 8)), collapse = " ")
}
writeLines(c(
  tabulate("real", "gaussian", gaussian()),
  tabulate("real", "gaussian", gaussian(), TRUE),
  tabulate("real", "gaussian", gaussian("log"), TRUE),
  tabulate("hit", "binomial", binomial()),
  tabulate("hit", "binomial", binomial("probit")),
  tabulate("share", "binomial", binomial("cloglog"), TRUE),
  tabulate("share", "quasibinomial", quasibinomial(), TRUE),
  tabulate("count", "poisson", poisson()),
  tabulate("count", "poisson", poisson("sqrt")),
  tabulate("spread", "quasipoisson", quasipoisson()),
  tabulate("spread", "negative-binomial", nb()),
  tabulate("amount", "gamma", Gamma()),
  tabulate("amount", "gamma", Gamma("log"), TRUE),
  tabulate("amount", "inverse-gaussian", inverse.gaussian("log"))
), "tests/data/additive-mgcv.txt")
