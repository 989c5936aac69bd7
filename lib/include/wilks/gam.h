/* Additive models in the C API. wilks.h includes this, and declares the types that it uses. */
#ifndef WILKS_GAM_H
#define WILKS_GAM_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
typedef enum wilks_smooth_kind {
  WILKS_SPLINE_SMOOTH,      /* s(x), or with more margins te(x, z). */
  WILKS_INTERACTION_SMOOTH, /* ti(x, z). */
  WILKS_RANDOM_EFFECT       /* One for each level of `groups`. Of the margins it reads only the first one's lambda. */
} wilks_smooth_kind;

/* One variable of a spline. */
typedef struct wilks_margin {
  const double* x;   /* NULL if the margin is absent. */
  size_t knot_count; /* By default 10, or 5 in a tensor product. */
  int cyclic;
  double lower, upper;  /* The ends of a cyclic margin's period. With both 0, they are the range of x. */
  const double* lambda; /* Chosen by REML if it is NULL. */
} wilks_margin;

/* A penalized term, whose arrays have an entry for each row. */
typedef struct wilks_smooth {
  wilks_smooth_kind kind;
  wilks_margin margins[3];
  const double* by; /* If not NULL, it multiplies the term. */
  /* If it has levels, each gets its own spline or random effect. A level with no rows can stand for any new group. */
  wilks_factor groups;
  int penalize_null_space;
  wilks_shape shape;
  wilks_reserved reserved;
} wilks_smooth;

/* The results of a smooth, or of one group of a spline. */
typedef struct wilks_fitted_smooth {
  size_t term, group; /* Its index among the smooths that were given, and its level. */
  size_t first_coefficient, coefficient_count;
  double edf;
  double lambdas[4]; /* One for each margin, and then any of the null space. */
  wilks_test_result test;
  double std_dev, log_std_dev_error; /* Of a random effect, and otherwise NaN. */
  wilks_reserved reserved;
} wilks_fitted_smooth;

/* It lasts as long as the memory that it was fitted in. */
typedef struct wilks_gam {
  wilks_glm glm; /* The linear coefficients come first. It is the fit to give wilks_make_predictor. */
  size_t smooth_count;
  const wilks_fitted_smooth* smooths;
  double edf, corrected_edf;
  const void* state;
  wilks_reserved reserved;
} wilks_gam;

/* `data` has the linear terms. Of the options it takes the family, link, parameter and max_iterations. A negative
 * binomial with a parameter of 0 has theta estimated. */
size_t wilks_gam_bytes(const wilks_data* data, const wilks_smooth* smooths, size_t smooth_count);
wilks_status wilks_fit_gam(const wilks_data* data, const wilks_smooth* smooths, size_t smooth_count,
                           const wilks_glm_options* options, void* memory, size_t bytes, wilks_gam* fit,
                           wilks_error* error);

/* The scratch for the next two, on this many rows. */
size_t wilks_gam_prediction_bytes(const wilks_gam* fit, size_t rows);
/* As wilks_predict. `smooths` has the new arrays of each smooth that was given to the fit. */
wilks_status wilks_predict_gam(const wilks_gam* fit, const wilks_predictor* predictor, const wilks_data* rows,
                               const wilks_smooth* smooths, const wilks_predict_options* options, void* scratch,
                               size_t bytes, wilks_prediction* predictions, wilks_error* error);
/* The part of eta that one of those smooths gives at the arrays of `smooth`, with a band at this level. */
wilks_status wilks_evaluate_smooth(const wilks_gam* fit, const wilks_predictor* predictor, size_t term,
                                   const wilks_smooth* smooth, size_t rows, double level, void* scratch, size_t bytes,
                                   wilks_prediction* values, wilks_error* error);

/* The same in float. */
typedef struct wilks_margin_f {
  const float* x;
  size_t knot_count;
  int cyclic;
  float lower, upper;
  const float* lambda;
} wilks_margin_f;
typedef struct wilks_smooth_f {
  wilks_smooth_kind kind;
  wilks_margin_f margins[3];
  const float* by;
  wilks_factor groups;
  int penalize_null_space;
  wilks_shape shape;
  wilks_reserved reserved;
} wilks_smooth_f;
typedef struct wilks_fitted_smooth_f {
  size_t term, group;
  size_t first_coefficient, coefficient_count;
  float edf;
  float lambdas[4];
  wilks_test_result_f test;
  float std_dev, log_std_dev_error;
  wilks_reserved reserved;
} wilks_fitted_smooth_f;
typedef struct wilks_gam_f {
  wilks_glm_f glm;
  size_t smooth_count;
  const wilks_fitted_smooth_f* smooths;
  float edf, corrected_edf;
  const void* state;
  wilks_reserved reserved;
} wilks_gam_f;
size_t wilks_gam_bytes_f(const wilks_data_f* data, const wilks_smooth_f* smooths, size_t smooth_count);
wilks_status wilks_fit_gam_f(const wilks_data_f* data, const wilks_smooth_f* smooths, size_t smooth_count,
                             const wilks_glm_options_f* options, void* memory, size_t bytes, wilks_gam_f* fit,
                             wilks_error* error);
size_t wilks_gam_prediction_bytes_f(const wilks_gam_f* fit, size_t rows);
wilks_status wilks_predict_gam_f(const wilks_gam_f* fit, const wilks_predictor_f* predictor, const wilks_data_f* rows,
                                 const wilks_smooth_f* smooths, const wilks_predict_options_f* options, void* scratch,
                                 size_t bytes, wilks_prediction_f* predictions, wilks_error* error);
wilks_status wilks_evaluate_smooth_f(const wilks_gam_f* fit, const wilks_predictor_f* predictor, size_t term,
                                     const wilks_smooth_f* smooth, size_t rows, float level, void* scratch,
                                     size_t bytes, wilks_prediction_f* values, wilks_error* error);
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
