# Times nnet, then times wilks down to the loss that nnet reached, with the same network and objective.
#
#     Rscript bench/network_race.R build/bench/wilks-network-time ROWS SEEDS MAXIT
#
# MAXIT is nnet's: 100 by default, and 10000 lets it converge. Both clocks count processor time on one thread.
library(nnet)
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.integer(arguments[2])
units <- 8
decay <- 0.01

# nnet is given the standardized numbers that wilks makes for itself. The binary response is half ones, so that wilks's
# null model, towards which it decays, is nnet's eta = 0.
standardize <- function(v) (v - mean(v)) / sqrt(mean((v - mean(v))^2))
set.seed(1)
x <- apply(matrix(runif(3 * rows, -2, 2), rows), 2, standardize)
surface <- sin(2 * x[, 1]) + 0.5 * x[, 2] * x[, 3] + rnorm(rows, sd = 0.3)
ring <- rlogis(rows) - 2 * (x[, 1]^2 + x[, 2]^2) + x[, 3]
responses <- list(gaussian = standardize(surface), binomial = as.numeric(ring > median(ring)))

for (family in names(responses)) {
  y <- responses[[family]]
  file <- tempfile(fileext = ".csv")
  write.csv(data.frame(x, y), file, row.names = FALSE)
  binary <- family == "binomial"
  factor <- if (binary) 2 else 1 # nnet's entropy is half the deviance.
  race <- t(sapply(seq_len(as.integer(arguments[3])), function(seed) {
    set.seed(seed)
    clock <- system.time(fit <- nnet(x, y, size = units, decay = decay, linout = !binary, entropy = binary,
                                     maxit = as.integer(arguments[4]), trace = FALSE), gcFirst = FALSE)
    # Where both reach the same minimum, neither's last digits should decide.
    target <- factor * fit$value * (1 + 1e-5)
    answer <- system2(arguments[1], c(file, family, units, factor * decay, target, seed), stdout = TRUE)
    ours <- scan(text = answer, quiet = TRUE)
    c(seed = seed, loss = fit$value, nnet = clock[["user.self"]], wilks = ours[1], starts = ours[2])
  }))
  print(race, digits = 6)
  cat(sprintf("%s, %d rows: %.1f times sooner in all, %.1f for the median seed\n\n", family, rows,
              sum(race[, "nnet"]) / sum(race[, "wilks"]), median(race[, "nnet"] / race[, "wilks"])))
}
