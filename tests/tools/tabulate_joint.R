# Writes tests/data/joint-rows.csv, and in joint.txt the answers of R's packages for it. Run it from the project's root.
# A line of joint.txt is a command's arguments, or after a tab a path in its JSON, a tolerance and the values.
suppressMessages(for (name in c("nnet", "ordinal", "pscl", "sandwich", "mgcv", "MASS")) library(name, character.only = TRUE))

set.seed(22)
n <- 240
d <- data.frame(x = round(rnorm(n), 2), z = round(runif(n, -2, 2), 2), g = sample(c("a", "b", "c"), n, TRUE),
                site = sample(20, n, TRUE), time = sample(3, n, TRUE))
d$kind <- c("bus", "car", "tram")[max.col(cbind(0, d$x + sin(2 * d$z), (d$g == "b") - d$x / 2) - log(-log(runif(3 * n))))]
d$grade <- findInterval(d$x + (d$g == "c") + sin(2 * d$z) + rlogis(n), c(-1, 0.5, 2)) + 1
d$count <- rnbinom(n, size = 3, mu = d$time * exp(0.6 + d$x / 2)) * rbinom(n, 1, plogis(1 - d$z))
d$size <- round(1 + d$x + sin(2 * d$z) + rnorm(n, sd = exp(d$z / 3)), 2)
precision <- exp(2 + d$z / 2)
d$share <- pmin(pmax(round(rbeta(n, plogis(d$x / 2) * precision, plogis(-d$x / 2) * precision), 3), 0.001), 0.999)
d$claim <- round(rTweedie(exp(d$x / 2), p = 1.5, phi = 1.5), 2)
d$gaps <- replace(d$z, c(3, 50), NA)
write.csv(d, "tests/data/joint-rows.csv", row.names = FALSE, quote = FALSE)
d$kind <- factor(d$kind)
d$g <- factor(d$g)
d$rank <- ordered(d$grade)

out <- file("tests/data/joint.txt", "w")
write_command <- function(command, formula, ...) writeLines(paste(c(command, formula, "joint-rows.csv", ...), collapse = "\t"), out)
write_values <- function(path, values, tolerance = 1e-4) {
  writeLines(paste(c("", path, tolerance, signif(c(values), 8)), collapse = "\t"), out)
}
write_coefficients <- function(estimates, covariance) {
  write_values("coefficients.estimate", estimates)
  write_values("coefficients.std_error", sqrt(diag(covariance))[seq_along(estimates)], 1e-3)
}
compute_statistic <- function(larger, smaller) 2 * c(logLik(larger) - logLik(smaller))
predict_option <- c("--predict", "joint-rows.csv")

fit_multinomial <- function(formula) nnet::multinom(formula, d, trace = FALSE, reltol = 1e-15, maxit = 1000, Hess = TRUE)
fit <- fit_multinomial(kind ~ x + g)
write_command("glm", "kind ~ x + g", "--family", "multinomial", "--drop1", "LRT", "--anova", "LRT", "--against", "~ . - g",
              "--add1", "z", "--marginal-effects", "--means", "g", "--hypothesis", "x", predict_option)
write_coefficients(c(t(coef(fit))), vcov(fit))
without_g <- compute_statistic(fit, fit_multinomial(kind ~ x))
write_values("drop1.statistic", c(compute_statistic(fit, fit_multinomial(kind ~ g)), without_g))
write_values("drop1.df", c(2, 4))
write_values("anova.statistic", c(compute_statistic(fit_multinomial(kind ~ x), fit_multinomial(kind ~ 1)), without_g))
write_values("against.statistic", without_g)
write_values("add1.1.statistic", compute_statistic(fit_multinomial(kind ~ x + g + z), fit))
write_values("wilks_test.statistic", compute_statistic(fit, fit_multinomial(kind ~ 1)))
write_values("predictions.4.probabilities", fitted(fit)[5, ])
slopes <- coef(fit)[, "x"]
write_values("hypothesis.statistic", slopes %*% solve(vcov(fit)[c(2, 6), c(2, 6)], slopes), 1e-3)
average <- function(...) colMeans(predict(fit, transform(d, ...), "probs"))
write_values("marginal_effects.estimate", rbind((average(x = x + 1e-4) - average(x = x - 1e-4)) / 2e-4,
                                                average(g = "b") - average(g = "a"), average(g = "c") - average(g = "a")))
write_values("means.estimate", predict(fit, data.frame(x = mean(d$x), g = levels(d$g)), "probs"))

for (link in c("logit", "loglog")) {
  fit <- clm(rank ~ x + g, data = d, link = link, weights = time)
  order <- c(4:6, 1:3)
  write_command("glm", "grade ~ x + g", "--family", "ordinal", "--link", link, "--weights", "time", "--confint", "profile",
                "--proportional-odds", predict_option)
  write_coefficients(coef(fit)[order], vcov(fit)[order, order])
  limits <- confint(fit)
  write_values("coefficients.0.lower", limits[1, 1], 1e-3)
  write_values("coefficients.2.upper", limits[3, 2], 1e-3)
  nominal <- clm(rank ~ 1, nominal = ~ x + g, data = d, link = link, weights = time)
  write_values("proportional_odds.statistic", c(nominal_test(fit)$LRT[-1], compute_statistic(nominal, fit)))
  predicted <- predict(fit, d[1, c("x", "g")], se.fit = TRUE, interval = TRUE)
  write_values("predictions.0.probabilities", predicted$fit)
  write_values("predictions.0.std_errors", predicted$se.fit)
  write_values("predictions.0.lower", predicted$lwr)
}

fit_inflated <- function(formula, ...) zeroinfl(formula, d, ..., control = zeroinfl.control(reltol = 1e-15))
fit <- fit_inflated(count ~ x + offset(log(time)) | gaps)
write_command("glm", "count ~ x + offset(log(time))", "--family", "poisson", "--zero-inflation", "~ gaps", "--cluster", "site",
              "--rows", predict_option)
write_coefficients(coef(fit), vcovCL(fit, d$site[!is.na(d$gaps)], type = "HC0"))
write_values("dropped_rows", 2)
write_values("rows.2.residual_pearson", residuals(fit)[3])
write_values("predictions.3.fit", predict(fit, d[4, ]))
write_values("predictions.3.structural_zero", predict(fit, d[4, ], type = "zero"))
write_values("predictions.3.zero_probability", predict(fit, d[4, ], type = "prob")[1])

fit <- fit_inflated(count ~ x + offset(log(time)) | 1, dist = "negbin")
for (option in c("--against-zero", "--against-dispersion")) {
  smaller <- if (option == "--against-zero") glm.nb(count ~ x + offset(log(time)), d) else fit_inflated(formula(fit))
  write_command("glm", "count ~ x + offset(log(time))", "--family", "negative-binomial", "--zero-inflation", "~ 1", option, "none")
  write_values("against.log10_p", log10(pchisq(compute_statistic(fit, smaller), 1, lower.tail = FALSE) / 2))
}
write_values("theta", fit$theta)
write_values("theta_std_error", fit$theta * fit$SE.logtheta, 1e-3)

for (family in c("poisson", "negbin", "geometric")) {
  fit <- hurdle(count ~ x + g + offset(log(time)) | x + g + z + offset(time / 4), d, dist = family,
                control = hurdle.control(reltol = 1e-15))
  write_command("glm", "count ~ x + g + offset(log(time))", "--family", sub("geometric", "negative-binomial:1", family),
                "--hurdle", "~ . + z + offset(time / 4)", predict_option)
  write_coefficients(coef(fit), vcov(fit))
  write_values("aic", AIC(fit))
  write_values("predictions.0.fit", fitted(fit)[1])
}

maximize <- function(log_density, start) {
  optim(start, function(b) -sum(log_density(b)), method = "BFGS", hessian = TRUE, control = list(reltol = 1e-16))
}
fit <- maximize(function(b) dnorm(d$size, b[1] + b[2] * d$x, sqrt(exp(b[3] + b[4] * d$z) / d$time), log = TRUE), numeric(4))
write_command("glm", "size ~ x", "--dispersion", "~ z", "--weights", "time", "--against-dispersion", "~ 1", "--rows")
write_coefficients(fit$par, solve(fit$hessian))
write_values("against.statistic", -2 * (fit$value + c(logLik(lm(size ~ x, d, weights = time)))))
write_values("rows.1.residual_quantile", with(d[2, ], (size - fit$par[1] - fit$par[2] * x) / sqrt(exp(fit$par[3] + fit$par[4] * z) / time)))

fit <- maximize(function(b) {
  mu <- pnorm(b[1] + b[2] * d$x)
  dbeta(d$share, mu * exp(b[3]), (1 - mu) * exp(b[3]), log = TRUE)
}, c(0, 0.3, 2))
write_command("glm", "share ~ x", "--family", "beta(link = \"probit\")")
write_coefficients(fit$par[1:2], solve(fit$hessian))
write_values("precision", exp(fit$par[3]))

fit <- gam(claim ~ x, tw(), data = d, method = "ML")
write_command("glm", "claim ~ x", "--family", "tweedie")
write_values("power", fit$family$getTheta(TRUE), 1e-3)
write_values("coefficients.estimate", coef(fit), 1e-3)

d$index <- as.integer(d$kind) - 1
fit <- gam(list(index ~ x + s(z, bs = "cr"), ~ x + s(z, bs = "cr")), mgcv::multinom(2), data = d)
write_command("gam", "kind ~ x + s(z)", "--family", "multinomial", predict_option)
write_values("smooths.edf", summary(fit)$edf, 0.02)
write_values("predictions.0.probabilities", predict(fit, d[1, ], type = "response"), 0.005)

fit <- gam(list(size ~ x + s(z, bs = "cr"), ~ s(z, bs = "cr")), gaulss(b = 0), data = d)
write_command("gam", "size ~ x + s(z)", "--dispersion", "~ s(z)", predict_option)
write_values("smooths.edf", summary(fit)$edf, 0.02)
write_values("smooths.0.statistic", summary(fit)$chi.sq[1], 0.05)
write_values("predictions.0.fit", fitted(fit)[1, 1], 0.005)
write_values("predictions.0.dispersion", 1 / fitted(fit)[1, 2]^2, 0.005)
close(out)
