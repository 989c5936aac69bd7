# Times the R peers of one workload, from file to fit, and prints JSON: the seconds and the criterion of each.
# usage: Rscript time_model_peers.R CSV WORKLOAD THREAD_COUNT
suppressMessages({library(data.table); library(fixest); library(mgcv); library(glmnet); library(lme4)})
arguments <- commandArgs(TRUE)
thread_count <- as.integer(arguments[3])
setDTthreads(thread_count); setFixest_nthreads(thread_count); setFixest_notes(FALSE)
glmnet.control(fdev = 0, devmax = 1)  # The whole path, with no early stop.

fit_path <- function(d, lambda_min_ratio) {
  path <- glmnet(as.matrix(d[-1]), d$y, "binomial", alpha = 0.9, lambda.min.ratio = lambda_min_ratio)
  deviance(path)[100]
}

peers <- switch(arguments[2],
  "large-factor" = list(fixest = function(d) fepois(y ~ x0 + x1 + x2 + x3 + x4 | f0, d, vcov = "iid")$deviance),
  "absorbed-poisson" = list(fixest = function(d) fepois(y ~ x0 + x1 + x2 + x3 + x4 | f0 + f1, d, vcov = "iid")$deviance),
  "absorbed-ols" = list(fixest = function(d) feols(y ~ x0 + x1 + x2 + x3 + x4 | f0 + f1 + f2, d, vcov = "iid")$ssr),
  "poorly-connected" = list(fixest = function(d) feols(y ~ x0 + x1 + x2 + x3 + x4 | f0 + f1, d, vcov = "iid")$ssr),
  "ordinal" = list(ordinal = function(d) ordinal::clm(ordered(y) ~ ., data = d)$logLik),
  "elastic-net-tall" = list(glmnet = function(d) fit_path(d, 0.001)),
  "elastic-net-wide" = list(glmnet = function(d) fit_path(d, 0.05)),
  "tensor" = list(mgcv.bam = function(d) deviance(bam(
    y ~ te(x0, x1) + s(x2, bs = "cc") + f0 + s(x3, bs = "cr", by = f0), binomial, d, discrete = TRUE, nthreads = thread_count))),
  # nAGQ = 0 is lme4's fastest method.
  "random-effect" = list(lme4 = function(d) fixef(glmer(y ~ x0 + x1 + x2 + x3 + x4 + (1 | f0), d, binomial, nAGQ = 0))[[2]]))

time_peer <- function(fit) {
  run_once <- function() fit(fread(arguments[1], stringsAsFactors = TRUE, data.table = FALSE))
  seconds <- system.time(criterion <- suppressWarnings(run_once()))[[3]]
  if (seconds < 5) seconds <- min(seconds, replicate(2, system.time(suppressWarnings(run_once()))[[3]]))
  list(seconds = seconds, criterion = criterion)
}
cat(jsonlite::toJSON(lapply(peers, time_peer), auto_unbox = TRUE, digits = NA), "\n")
