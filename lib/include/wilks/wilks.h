/* wilks for C99: regression, tests, splines and prediction in the caller's memory. Nothing here allocates or prints.
 *
 * Start each struct from {0}, or with designated initializers: zero is the default of every field. Memory may have any
 * alignment. Everything in double has a counterpart in float, whose name ends in _f. */
#ifndef WILKS_H
#define WILKS_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
#include <stddef.h>
#include <stdint.h>

#include "sizes.h"
#include "version.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum wilks_status {
  WILKS_OK,
  /* The input was rejected, and there is no result. */
  WILKS_BAD_SIZE,
  WILKS_BAD_VALUE,
  WILKS_BAD_OPTION,
  WILKS_MEMORY_TOO_SMALL,
  WILKS_NOT_DETERMINED,
  /* A GLM was fitted and its result is filled in, but it is not an ordinary one. */
  WILKS_BOUNDARY,
  WILKS_SEPARATED,
  WILKS_NOT_CONVERGED,
  /* should_continue returned 0, and there is no result. */
  WILKS_CANCELLED
} wilks_status;

#define WILKS_NO_INDEX SIZE_MAX

/* Set by every call that takes one. Pass NULL if the status is enough. */
typedef struct wilks_error {
  const char* message; /* Static text, empty with WILKS_OK. */
  size_t row;          /* From 0, or WILKS_NO_INDEX. */
  size_t column;       /* Likewise, counted as the coefficients are. */
} wilks_error;

/* Later versions take new fields from this, so that the structs keep their sizes. It must be all zero in an input. */
typedef struct wilks_reserved {
  size_t words[4];
} wilks_reserved;

/* A fit calls this at short intervals. It may feed a watchdog, and returns 0 to cancel the fit. */
typedef int (*wilks_callback)(void* context);

/* A categorical predictor: each row's level, from 0. Level 0 is the reference. */
typedef struct wilks_factor {
  const uint32_t* codes;
  size_t levels;
} wilks_factor;

typedef enum wilks_scale { WILKS_RESPONSE_SCALE, WILKS_LINK_SCALE } wilks_scale;

typedef enum wilks_interval { WILKS_NO_INTERVAL, WILKS_CONFIDENCE_INTERVAL, WILKS_PREDICTION_INTERVAL } wilks_interval;

/* ---- Generalized linear models ---- */

/* A program contains only the families and links whose addresses it takes. */
typedef struct wilks_family wilks_family;
typedef struct wilks_link wilks_link;
extern const wilks_family wilks_gaussian, wilks_binomial, wilks_quasibinomial, wilks_poisson, wilks_quasipoisson,
    wilks_gamma, wilks_exponential, wilks_inverse_gaussian, wilks_negative_binomial, wilks_tweedie;
extern const wilks_link wilks_identity_link, wilks_log_link, wilks_inverse_link, wilks_inverse_square_link,
    wilks_sqrt_link, wilks_logit_link, wilks_probit_link, wilks_cauchit_link, wilks_cloglog_link, wilks_loglog_link;

/* These two bring in every one. They give NULL for a name that is not known. */
const wilks_family* wilks_family_named(const char* name);
const wilks_link* wilks_link_named(const char* name);

/* The coefficients are the intercept, the columns of x, and each factor's levels but its first. Without an intercept
 * the first factor keeps all its levels. The arrays are not copied. */
typedef struct wilks_data {
  size_t rows;
  int intercept;
  const double* x; /* Entry (i, j) is x[i * row_stride + j * column_stride]. With both 0, it is x[i * columns + j]. */
  size_t columns, row_stride, column_stride;
  const wilks_factor* factors;
  size_t factor_count;
  const double* y;           /* For a binomial family, the proportion of successes. */
  const double* weights;     /* Precisions, or trials. A row of weight 0 is ignored. */
  const double* frequencies; /* Each row stands for this many copies of itself. */
  const double* offset;
  wilks_reserved reserved;
} wilks_data;

typedef struct wilks_glm_options {
  const wilks_family* family; /* Required. */
  const wilks_link* link;     /* The family's own by default. */
  double parameter;           /* The negative binomial's theta, or Tweedie's power. */
  int firth;
  const double *start, *fixed, *ridge; /* Each is NULL or has an entry a coefficient. NaN in `fixed` leaves one free. */
  size_t max_iterations;               /* 200 by default. */
  wilks_callback should_continue;
  void* context; /* Passed to should_continue. */
  wilks_reserved reserved;
} wilks_glm_options;

/* It lasts as long as the memory that it was fitted in. Refits and predictors also read the caller's arrays. */
typedef struct wilks_glm {
  size_t columns, rank, iterations;
  const double *coefficients, *std_errors; /* NaN where aliased or infinite. */
  const double* covariance;                /* columns x columns. */
  double observations, df_residual, df_null, deviance, null_deviance, dispersion, log_likelihood, aic, bic;
  double parameter; /* As given, or theta as estimated. */
  const void* state;
  wilks_reserved reserved;
} wilks_glm;

/* The memory for a fit at full speed; WILKS_GLM_BYTES is the minimum. Only the data's sizes are read. */
size_t wilks_glm_bytes(const wilks_data* data);
wilks_status wilks_fit_glm(const wilks_data* data, const wilks_glm_options* options, void* memory, size_t bytes,
                           wilks_glm* fit, wilks_error* error);
/* The negative binomial with theta estimated, whichever family the options name. */
wilks_status wilks_fit_negative_binomial(const wilks_data* data, const wilks_glm_options* options, void* memory,
                                         size_t bytes, wilks_glm* fit, wilks_error* error);

/* The fit for firmware. It rejects `firth` and `fixed`. */
size_t wilks_compact_glm_bytes(const wilks_data* data);
wilks_status wilks_fit_compact_glm(const wilks_data* data, const wilks_glm_options* options, void* memory, size_t bytes,
                                   wilks_glm* fit, wilks_error* error);

/* ---- Tests ---- */

/* The members are NaN where the test does not apply. */
typedef struct wilks_test_result {
  double statistic, df, p_value, log10_p;
} wilks_test_result;

/* Wald's z or t. */
wilks_status wilks_test_coefficient(const wilks_glm* fit, size_t column, wilks_test_result* test, wilks_error* error);
/* Where the dispersion is estimated, the Wilks tests below refer statistic / df to F. This gives one of their results
   the chi-squared p-value instead. */
void wilks_refer_to_chi_squared(wilks_test_result* test);
/* Wilks' test against the null model. With `firth`, `fixed` or `ridge` that takes a refit: use wilks_test_values. */
wilks_status wilks_test_null(const wilks_glm* fit, wilks_test_result* test, wilks_error* error);

/* The scratch for the next two. `smaller` is NULL for the first. */
size_t wilks_test_bytes(const wilks_glm* smaller, const wilks_glm* fit);
/* Wilks' test that the coefficients have these values, where NaN leaves one free. NULL stands for the null model. */
wilks_status wilks_test_values(const wilks_glm* fit, const double* values, void* scratch, size_t bytes,
                               wilks_test_result* test, wilks_error* error);
/* Wilks' test between two fits, which are checked to be nested. */
wilks_status wilks_test_nested(const wilks_glm* smaller, const wilks_glm* fit, void* scratch, size_t bytes,
                               wilks_test_result* test, wilks_error* error);

/* ---- Prediction ---- */

/* It lives in its own memory, and needs neither the fit nor the data. One thread at a time may use it. */
typedef struct wilks_predictor wilks_predictor;

typedef struct wilks_predict_options {
  wilks_scale scale;
  wilks_interval interval;
  double level; /* 0.95 by default. */
  int skip_std_errors;
  wilks_reserved reserved;
} wilks_predict_options;

typedef struct wilks_prediction {
  double fit, std_error, lower, upper;
} wilks_prediction;

size_t wilks_predictor_bytes(const wilks_glm* fit);
wilks_status wilks_make_predictor(const wilks_glm* fit, void* memory, size_t bytes, wilks_predictor** predictor,
                                  wilks_error* error);
/* Writes a prediction for each row. The rows need no y, and the options may be NULL. */
wilks_status wilks_predict(wilks_predictor* predictor, const wilks_data* rows, const wilks_predict_options* options,
                           wilks_prediction* predictions, wilks_error* error);

/* ---- Least squares, a row at a time ---- */

typedef struct wilks_running wilks_running;

/* Its arrays last until the next wilks_running_solve. */
typedef struct wilks_running_fit {
  size_t columns, rank;
  const double *coefficients, *std_errors, *covariance;
  double observations, df_residual, residual_sum_of_squares, sigma, r_squared;
  wilks_reserved reserved;
} wilks_running_fit;

size_t wilks_running_bytes(size_t predictors, int intercept);
wilks_status wilks_running_start(size_t predictors, int intercept, void* memory, size_t bytes, wilks_running** running,
                                 wilks_error* error);
/* A row that is rejected changes nothing. */
wilks_status wilks_running_add(wilks_running* running, const double* x, double y, double weight, wilks_error* error);
/* From now on each row so far counts as this fraction of a row. */
wilks_status wilks_running_forget(wilks_running* running, double forgetting_factor, wilks_error* error);
wilks_status wilks_running_solve(wilks_running* running, wilks_running_fit* fit, wilks_error* error);

/* ---- A GLM, a row at a time ---- */

/* These work as their wilks_running counterparts do. Of the options they take the family, link, parameter and ridge.
 * wilks_online_predict gives NaN where the rows so far do not determine the mean. */
typedef struct wilks_online wilks_online;
typedef struct wilks_online_fit {
  size_t columns, rank;
  const double *coefficients, *std_errors, *covariance;
  double observations, df_residual, dispersion;
  wilks_reserved reserved;
} wilks_online_fit;
size_t wilks_online_bytes(size_t predictors, int intercept);
wilks_status wilks_online_start(size_t predictors, int intercept, const wilks_glm_options* options, void* memory,
                                size_t bytes, wilks_online** online, wilks_error* error);
wilks_status wilks_online_add(wilks_online* online, const double* x, double y, double weight, double offset,
                              wilks_error* error);
wilks_status wilks_online_forget(wilks_online* online, double forgetting_factor, wilks_error* error);
wilks_status wilks_online_predict(wilks_online* online, const double* x, double offset, double* mean,
                                  wilks_error* error);
wilks_status wilks_online_solve(wilks_online* online, wilks_online_fit* fit, wilks_error* error);
wilks_status wilks_store_online(const wilks_online* online, void* stored, size_t capacity, size_t* length,
                                wilks_error* error);
wilks_status wilks_restore_online(const void* stored, size_t stored_bytes, size_t predictors, int intercept,
                                  const wilks_glm_options* options, void* memory, size_t bytes, wilks_online** online,
                                  wilks_error* error);

/* ---- The same in float ---- */

typedef struct wilks_family_f wilks_family_f;
typedef struct wilks_link_f wilks_link_f;
extern const wilks_family_f wilks_gaussian_f, wilks_binomial_f, wilks_quasibinomial_f, wilks_poisson_f,
    wilks_quasipoisson_f, wilks_gamma_f, wilks_exponential_f, wilks_inverse_gaussian_f, wilks_negative_binomial_f,
    wilks_tweedie_f;
extern const wilks_link_f wilks_identity_link_f, wilks_log_link_f, wilks_inverse_link_f, wilks_inverse_square_link_f,
    wilks_sqrt_link_f, wilks_logit_link_f, wilks_probit_link_f, wilks_cauchit_link_f, wilks_cloglog_link_f,
    wilks_loglog_link_f;
const wilks_family_f* wilks_family_named_f(const char* name);
const wilks_link_f* wilks_link_named_f(const char* name);
typedef struct wilks_data_f {
  size_t rows;
  int intercept;
  const float* x;
  size_t columns, row_stride, column_stride;
  const wilks_factor* factors;
  size_t factor_count;
  const float* y;
  const float* weights;
  const float* frequencies;
  const float* offset;
  wilks_reserved reserved;
} wilks_data_f;
typedef struct wilks_glm_options_f {
  const wilks_family_f* family;
  const wilks_link_f* link;
  float parameter;
  int firth;
  const float *start, *fixed, *ridge;
  size_t max_iterations;
  wilks_callback should_continue;
  void* context;
  wilks_reserved reserved;
} wilks_glm_options_f;
typedef struct wilks_glm_f {
  size_t columns, rank, iterations;
  const float *coefficients, *std_errors;
  const float* covariance;
  float observations, df_residual, df_null, deviance, null_deviance, dispersion, log_likelihood, aic, bic;
  float parameter;
  const void* state;
  wilks_reserved reserved;
} wilks_glm_f;
size_t wilks_glm_bytes_f(const wilks_data_f* data);
wilks_status wilks_fit_glm_f(const wilks_data_f* data, const wilks_glm_options_f* options, void* memory, size_t bytes,
                             wilks_glm_f* fit, wilks_error* error);
wilks_status wilks_fit_negative_binomial_f(const wilks_data_f* data, const wilks_glm_options_f* options, void* memory,
                                           size_t bytes, wilks_glm_f* fit, wilks_error* error);
size_t wilks_compact_glm_bytes_f(const wilks_data_f* data);
wilks_status wilks_fit_compact_glm_f(const wilks_data_f* data, const wilks_glm_options_f* options, void* memory,
                                     size_t bytes, wilks_glm_f* fit, wilks_error* error);
typedef struct wilks_test_result_f {
  float statistic, df, p_value, log10_p;
} wilks_test_result_f;
wilks_status wilks_test_coefficient_f(const wilks_glm_f* fit, size_t column, wilks_test_result_f* test,
                                      wilks_error* error);
void wilks_refer_to_chi_squared_f(wilks_test_result_f* test);
wilks_status wilks_test_null_f(const wilks_glm_f* fit, wilks_test_result_f* test, wilks_error* error);
size_t wilks_test_bytes_f(const wilks_glm_f* smaller, const wilks_glm_f* fit);
wilks_status wilks_test_values_f(const wilks_glm_f* fit, const float* values, void* scratch, size_t bytes,
                                 wilks_test_result_f* test, wilks_error* error);
wilks_status wilks_test_nested_f(const wilks_glm_f* smaller, const wilks_glm_f* fit, void* scratch, size_t bytes,
                                 wilks_test_result_f* test, wilks_error* error);
typedef struct wilks_predictor_f wilks_predictor_f;
typedef struct wilks_predict_options_f {
  wilks_scale scale;
  wilks_interval interval;
  float level;
  int skip_std_errors;
  wilks_reserved reserved;
} wilks_predict_options_f;
typedef struct wilks_prediction_f {
  float fit, std_error, lower, upper;
} wilks_prediction_f;
size_t wilks_predictor_bytes_f(const wilks_glm_f* fit);
wilks_status wilks_make_predictor_f(const wilks_glm_f* fit, void* memory, size_t bytes, wilks_predictor_f** predictor,
                                    wilks_error* error);
wilks_status wilks_predict_f(wilks_predictor_f* predictor, const wilks_data_f* rows,
                             const wilks_predict_options_f* options, wilks_prediction_f* predictions,
                             wilks_error* error);
typedef struct wilks_running_f wilks_running_f;
typedef struct wilks_running_fit_f {
  size_t columns, rank;
  const float *coefficients, *std_errors, *covariance;
  float observations, df_residual, residual_sum_of_squares, sigma, r_squared;
  wilks_reserved reserved;
} wilks_running_fit_f;
size_t wilks_running_bytes_f(size_t predictors, int intercept);
wilks_status wilks_running_start_f(size_t predictors, int intercept, void* memory, size_t bytes,
                                   wilks_running_f** running, wilks_error* error);
wilks_status wilks_running_add_f(wilks_running_f* running, const float* x, float y, float weight, wilks_error* error);
wilks_status wilks_running_forget_f(wilks_running_f* running, float forgetting_factor, wilks_error* error);
wilks_status wilks_running_solve_f(wilks_running_f* running, wilks_running_fit_f* fit, wilks_error* error);
typedef struct wilks_online_f wilks_online_f;
typedef struct wilks_online_fit_f {
  size_t columns, rank;
  const float *coefficients, *std_errors, *covariance;
  float observations, df_residual, dispersion;
  wilks_reserved reserved;
} wilks_online_fit_f;
size_t wilks_online_bytes_f(size_t predictors, int intercept);
wilks_status wilks_online_start_f(size_t predictors, int intercept, const wilks_glm_options_f* options, void* memory,
                                  size_t bytes, wilks_online_f** online, wilks_error* error);
wilks_status wilks_online_add_f(wilks_online_f* online, const float* x, float y, float weight, float offset,
                                wilks_error* error);
wilks_status wilks_online_forget_f(wilks_online_f* online, float forgetting_factor, wilks_error* error);
wilks_status wilks_online_predict_f(wilks_online_f* online, const float* x, float offset, float* mean,
                                    wilks_error* error);
wilks_status wilks_online_solve_f(wilks_online_f* online, wilks_online_fit_f* fit, wilks_error* error);
wilks_status wilks_store_online_f(const wilks_online_f* online, void* stored, size_t capacity, size_t* length,
                                  wilks_error* error);
wilks_status wilks_restore_online_f(const void* stored, size_t stored_bytes, size_t predictors, int intercept,
                                    const wilks_glm_options_f* options, void* memory, size_t bytes,
                                    wilks_online_f** online, wilks_error* error);

/* ---- Storage, in both precisions ---- */

/* A wilks_store_ call writes position-independent bytes with a checksum to `stored`, and their number to `length`,
 * which may be NULL. A wilks_restore_ call needs them aligned like a float or double, and `stored_bytes` may exceed
 * their length. A restored fit or spline refers to them without copying, so they may stay in flash. */

/* The capacity of `stored`. `type` is float or double, `columns` counts any intercept, and `undetermined` bounds the
 * number of NaN coefficients. */
#define WILKS_STORED_FIT_BYTES(type, columns, undetermined)                        \
  (80 + sizeof(type) * (4 + (size_t)(columns) * ((columns) + 5 + (undetermined)) + \
                        (size_t)(undetermined) * (2 * (undetermined) + 256)))
#define WILKS_STORED_RUNNING_BYTES(type, columns) (48 + sizeof(type) * ((columns) + 2) * ((columns) + 2))
#define WILKS_STORED_ONLINE_BYTES(type, columns) (88 + sizeof(type) * ((size_t)(columns) * (11 * (columns) + 36) + 12))

/* The size of `memory` for a restore, with up to 64 bytes of padding for each array. A running state takes
 * wilks_running_bytes. */
#define WILKS_RESTORED_FIT_BYTES(type, columns, undetermined, factor_count)                                   \
  (sizeof(void*) * (60 + 14 * (size_t)(factor_count)) + WILKS_64_BIT_BYTES(24 + 8 * (size_t)(factor_count)) + \
   ((undetermined) > 0 ? 896 : 272) + sizeof(type) * ((columns) + 2 * (size_t)(undetermined) * ((undetermined) + 4)))

typedef struct wilks_restored_fit {
  wilks_status status; /* That of the fit: WILKS_OK, WILKS_BOUNDARY or WILKS_SEPARATED. */
  size_t columns;
  const double *coefficients, *std_errors;
  double parameter;
  wilks_predictor* predictor;
} wilks_restored_fit;
typedef struct wilks_restored_fit_f {
  wilks_status status;
  size_t columns;
  const float *coefficients, *std_errors;
  float parameter;
  wilks_predictor_f* predictor;
} wilks_restored_fit_f;

/* `predictor` must have been made from `fit`. */
wilks_status wilks_store_fit(const wilks_glm* fit, const wilks_predictor* predictor, void* stored, size_t capacity,
                             size_t* length, wilks_error* error);
wilks_status wilks_store_fit_f(const wilks_glm_f* fit, const wilks_predictor_f* predictor, void* stored,
                               size_t capacity, size_t* length, wilks_error* error);
/* `family` and `link` must be those of the fit. A NULL link is the family's default. */
wilks_status wilks_restore_fit(const void* stored, size_t stored_bytes, const wilks_family* family,
                               const wilks_link* link, void* memory, size_t bytes, wilks_restored_fit* fit,
                               wilks_error* error);
wilks_status wilks_restore_fit_f(const void* stored, size_t stored_bytes, const wilks_family_f* family,
                                 const wilks_link_f* link, void* memory, size_t bytes, wilks_restored_fit_f* fit,
                                 wilks_error* error);

wilks_status wilks_store_running(const wilks_running* running, void* stored, size_t capacity, size_t* length,
                                 wilks_error* error);
wilks_status wilks_store_running_f(const wilks_running_f* running, void* stored, size_t capacity, size_t* length,
                                   wilks_error* error);
/* Like wilks_running_start, but copies the stored state, which must have the same `predictors` and `intercept`. */
wilks_status wilks_restore_running(const void* stored, size_t stored_bytes, size_t predictors, int intercept,
                                   void* memory, size_t bytes, wilks_running** running, wilks_error* error);
wilks_status wilks_restore_running_f(const void* stored, size_t stored_bytes, size_t predictors, int intercept,
                                     void* memory, size_t bytes, wilks_running_f** running, wilks_error* error);

#include "spline.h"
/* It uses wilks_shape, so it comes second. */
#include "gam.h"

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#include "elastic_net.h"
#include "joint.h"

#endif
