/* Models with several linear predictors a row: categories, excess zeros and varying dispersion. They are in double
 * only. wilks.h includes this file. */
#ifndef WILKS_JOINT_H
#define WILKS_JOINT_H

#ifndef WILKS_H
#error "Include wilks.h instead of this file."
#endif

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
#ifdef __cplusplus
extern "C" {
#endif

typedef enum wilks_distribution {
  /* y is a category's index. Predictor k is log(P(y = k + 1) / P(y = 0)). */
  WILKS_MULTINOMIAL,
  /* P(y <= j) = F(eta[j + 1] - eta[0]). Predictor 0 has no intercept, whatever its data say, and the rest are
     thresholds. */
  WILKS_ORDINAL,
  /* Each of the rest has those of these predictors that apply, in this order: the link of the mean, the zero predictor,
   * the log of the dispersion, and the logit of Tweedie's power - 1. */
  WILKS_POISSON,
  WILKS_NEGATIVE_BINOMIAL, /* The dispersion is 1 / theta. */
  WILKS_GAUSSIAN,
  WILKS_GAMMA,
  WILKS_INVERSE_GAUSSIAN,
  WILKS_BETA,
  WILKS_TWEEDIE
} wilks_distribution;

typedef enum wilks_zero_model {
  WILKS_NO_ZERO_MODEL,
  WILKS_ZERO_INFLATION, /* The zero predictor is the logit of a structural zero. */
  WILKS_HURDLE          /* It is the logit of y > 0, and the count is truncated at 0. */
} wilks_zero_model;

typedef struct wilks_joint_options {
  wilks_distribution distribution;
  wilks_zero_model zeros;
  size_t category_count;
  const wilks_link*
      link; /* The logit for ordinal and beta responses, the identity for Gaussian ones, or else the log. */
  const double *start, *fixed, *ridge; /* As in wilks_glm_options. */
  size_t max_iterations;               /* 200 by default. */
  wilks_callback should_continue;
  void* context;
  wilks_reserved reserved;
} wilks_joint_options;

/* It lasts as long as the memory that it was fitted in. The coefficients are those of each predictor in turn. */
typedef struct wilks_joint {
  size_t predictor_count, coefficient_count, rank, null_rank, iterations;
  const double *coefficients, *std_errors; /* NaN where aliased or infinite. */
  const double* covariance;                /* From the observed information. */
  const double* finite_coefficients;       /* 0 where aliased, and far toward the limit where infinite. */
  double observations, log_likelihood, null_log_likelihood, aic, bic;
  const void* state;
  wilks_reserved reserved;
} wilks_joint;

/* `predictors` has the data of the first `given_count` predictors. The first has y, the weights and the frequencies.
 * A predictor that is not given has only an intercept, or in a multinomial model the terms of the first.
 * WILKS_BOUNDARY means a limit that is a simpler distribution, such as no inflation or an infinite theta. */
size_t wilks_joint_bytes(const wilks_data* predictors, size_t given_count, const wilks_joint_options* options);
wilks_status wilks_fit_joint(const wilks_data* predictors, size_t given_count, const wilks_joint_options* options,
                             void* memory, size_t bytes, wilks_joint* fit, wilks_error* error);

/* Writes fit->predictor_count linear predictors for each row in turn. The rows need no y. A predictor is NaN where
 * aliased columns leave it undetermined. */
wilks_status wilks_predict_joint(const wilks_joint* fit, const wilks_data* predictors, size_t given_count, double* eta,
                                 wilks_error* error);

/* The next three take the linear predictors of one row. */
wilks_status wilks_compute_joint_moments(const wilks_joint* fit, const double* eta, double* mean, double* variance,
                                         wilks_error* error);
/* Of each category, or of the counts below `count`. */
wilks_status wilks_compute_joint_probabilities(const wilks_joint* fit, const double* eta, double* probabilities,
                                               size_t count, wilks_error* error);
/* The randomized quantile residual, for a uniform random number in (0, 1). */
wilks_status wilks_compute_joint_residual(const wilks_joint* fit, const double* eta, double y, double uniform,
                                          double* residual, wilks_error* error);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
