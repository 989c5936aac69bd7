/* Smoothing splines in the C API. wilks.h includes this, and declares the types that it uses. */
#ifndef WILKS_SPLINE_H
#define WILKS_SPLINE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
/* A spline's smoothness is chosen by one of three criteria, or given in one of three forms. */
typedef enum wilks_smoothing {
  WILKS_BY_GCV,
  WILKS_BY_LEAVE_ONE_OUT,
  WILKS_BY_REML,
  WILKS_GIVEN_DF,
  WILKS_GIVEN_SPAR,
  WILKS_GIVEN_LAMBDA
} wilks_smoothing;

typedef enum wilks_quantity {
  WILKS_VALUE,
  WILKS_SLOPE,
  WILKS_CURVATURE,
  WILKS_INTEGRAL, /* From the first knot. */
  WILKS_STD_ERROR,
  WILKS_INVERSE /* The x of each given y, for an increasing or decreasing spline. NaN if the curve never reaches y. */
} wilks_quantity;

typedef enum wilks_shape {
  WILKS_UNCONSTRAINED,
  WILKS_INCREASING,
  WILKS_DECREASING,
  WILKS_CONVEX,
  WILKS_CONCAVE
} wilks_shape;

typedef struct wilks_spline_options {
  const double *weights, *frequencies;
  wilks_smoothing smoothing;
  double amount; /* The df, spar or lambda, where one is given. */
  int all_knots;
  size_t knot_count; /* The number of knots to choose, or the length of `knots`. */
  const double* knots;
  double *fitted, *leverages; /* NULL, or outputs with an entry for each row. */
  wilks_callback should_continue;
  void* context; /* Passed to should_continue. */
  wilks_reserved reserved;
} wilks_spline_options;

/* It lasts as long as the memory that it was fitted in. */
typedef struct wilks_spline {
  double df, spar, lambda, criterion, residual_sum_of_squares, sigma;
  const void* state;
  wilks_reserved reserved;
} wilks_spline;

/* The options may be NULL. */
size_t wilks_spline_bytes(size_t rows, const wilks_spline_options* options);
wilks_status wilks_fit_spline(const double* x, const double* y, size_t rows, const wilks_spline_options* options,
                              void* memory, size_t bytes, wilks_spline* spline, wilks_error* error);
wilks_status wilks_evaluate_spline(const wilks_spline* spline, wilks_quantity quantity, const double* x, size_t count,
                                   double* results, wilks_error* error);

/* The same under a shape constraint. */
size_t wilks_constrained_spline_bytes(size_t rows, const wilks_spline_options* options);
wilks_status wilks_fit_constrained_spline(const double* x, const double* y, size_t rows, wilks_shape shape,
                                          const wilks_spline_options* options, void* memory, size_t bytes,
                                          wilks_spline* spline, wilks_error* error);

/* The same for a curve that repeats. `lower` and `upper` are the ends of one period, such as 0 and 24. */
size_t wilks_cyclic_spline_bytes(size_t rows, const wilks_spline_options* options);
wilks_status wilks_fit_cyclic_spline(const double* x, const double* y, size_t rows, double lower, double upper,
                                     const wilks_spline_options* options, void* memory, size_t bytes,
                                     wilks_spline* spline, wilks_error* error);

/* ---- The same in float ---- */

typedef struct wilks_spline_options_f {
  const float *weights, *frequencies;
  wilks_smoothing smoothing;
  float amount;
  int all_knots;
  size_t knot_count;
  const float* knots;
  float *fitted, *leverages;
  wilks_callback should_continue;
  void* context;
  wilks_reserved reserved;
} wilks_spline_options_f;
typedef struct wilks_spline_f {
  float df, spar, lambda, criterion, residual_sum_of_squares, sigma;
  const void* state;
  wilks_reserved reserved;
} wilks_spline_f;
size_t wilks_spline_bytes_f(size_t rows, const wilks_spline_options_f* options);
wilks_status wilks_fit_spline_f(const float* x, const float* y, size_t rows, const wilks_spline_options_f* options,
                                void* memory, size_t bytes, wilks_spline_f* spline, wilks_error* error);
size_t wilks_constrained_spline_bytes_f(size_t rows, const wilks_spline_options_f* options);
wilks_status wilks_fit_constrained_spline_f(const float* x, const float* y, size_t rows, wilks_shape shape,
                                            const wilks_spline_options_f* options, void* memory, size_t bytes,
                                            wilks_spline_f* spline, wilks_error* error);
size_t wilks_cyclic_spline_bytes_f(size_t rows, const wilks_spline_options_f* options);
wilks_status wilks_fit_cyclic_spline_f(const float* x, const float* y, size_t rows, float lower, float upper,
                                       const wilks_spline_options_f* options, void* memory, size_t bytes,
                                       wilks_spline_f* spline, wilks_error* error);
wilks_status wilks_evaluate_spline_f(const wilks_spline_f* spline, wilks_quantity quantity, const float* x,
                                     size_t count, float* results, wilks_error* error);

/* ---- Storage, in both precisions, under the rules in wilks.h ---- */

/* The capacity of `stored`, and the size of `memory` for a restore. */
#define WILKS_STORED_SPLINE_BYTES(type, knot_count) (40 + sizeof(type) * (22 + 8 * (size_t)(knot_count)))
#define WILKS_RESTORED_SPLINE_BYTES (12 * sizeof(void*) + 224)

wilks_status wilks_store_spline(const wilks_spline* spline, void* stored, size_t capacity, size_t* length,
                                wilks_error* error);
wilks_status wilks_store_spline_f(const wilks_spline_f* spline, void* stored, size_t capacity, size_t* length,
                                  wilks_error* error);
wilks_status wilks_restore_spline(const void* stored, size_t stored_bytes, void* memory, size_t bytes,
                                  wilks_spline* spline, wilks_error* error);
wilks_status wilks_restore_spline_f(const void* stored, size_t stored_bytes, void* memory, size_t bytes,
                                    wilks_spline_f* spline, wilks_error* error);
/* Gives the increasing knots, and the knot_count + 2 coefficients of the cubic B-splines on them, whose end knots have
 * multiplicity 4. Any output may be NULL. */
wilks_status wilks_get_spline_coefficients(const wilks_spline* spline, size_t* knot_count, const double** knots,
                                           const double** coefficients, wilks_error* error);
wilks_status wilks_get_spline_coefficients_f(const wilks_spline_f* spline, size_t* knot_count, const float** knots,
                                             const float** coefficients, wilks_error* error);
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
