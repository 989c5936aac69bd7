/* The C API from C99, in double or in float. The expected values are closed forms. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wilks/wilks.h>

#ifdef IN_FLOAT
typedef float Real;
#define W(name) wilks_##name##_f
static const double tolerance = 1e-3;
#else
typedef double Real;
#define W(name) wilks_##name
static const double tolerance = 1e-6;
#endif

static int failures = 0;
static wilks_error error;

static void expect(int holds, const char* claim, int line) {
  if (!holds) printf("line %d: %s (last message: %s)\n", line, claim, error.message ? error.message : "");
  failures += !holds;
}
#define EXPECT(claim) expect(claim, #claim, __LINE__)
static int is_near(double found, double expected) { return fabs(found - expected) <= tolerance * (1 + fabs(expected)); }
#define EXPECT_NEAR(found, expected) EXPECT(is_near(found, expected))

/* Exactly this many bytes, badly aligned. They are freed at the end. */
static char* blocks[256];
static size_t block_count = 0;
static void* take(size_t bytes) { return (blocks[block_count++] = malloc(bytes + 1)) + 1; }

static wilks_status fit_glm(const W(data) * data, const W(glm_options) * options, W(glm) * fit) {
  const size_t bytes = W(glm_bytes)(data);
  return W(fit_glm)(data, options, take(bytes), bytes, fit, &error);
}

/* A two-by-two table: 5 successes of 20, and 18 of 30. */
static const Real group[] = {0, 1};
static const Real share[] = {0.25, (Real)0.6};
static const Real trials[] = {20, 30};
static const W(data) table = {.rows = 2, .intercept = 1, .x = group, .columns = 1, .y = share, .weights = trials};
static const W(glm_options) logistic = {.family = &W(binomial)};

static double g_statistic(void) {
  return 2 * (5 * log(0.25 / 0.46) + 15 * log(0.75 / 0.54) + 18 * log(0.6 / 0.46) + 12 * log(0.4 / 0.54));
}

static void expect_odds_ratio(const W(glm) * fit) {
  const double std_error = sqrt(1. / 5 + 1. / 15 + 1. / 18 + 1. / 12);
  W(test_result) test;
  EXPECT_NEAR(fit->coefficients[1], log(4.5));
  EXPECT_NEAR(fit->std_errors[1], std_error);
  EXPECT_NEAR(fit->covariance[1], -(1. / 5 + 1. / 15));
  EXPECT(W(test_coefficient)(fit, 1, &test, &error) == WILKS_OK);
  EXPECT_NEAR(test.p_value, erfc(log(4.5) / std_error / sqrt(2)));
  EXPECT(W(test_null)(fit, &test, &error) == WILKS_OK);
  EXPECT_NEAR(test.statistic, g_statistic());
  EXPECT_NEAR(test.p_value, erfc(sqrt(g_statistic() / 2)));
}

static void test_both_solvers(void) {
  const size_t bytes = W(compact_glm_bytes)(&table);
  void* const memory = take(bytes);
  W(glm) fit;
  EXPECT(fit_glm(&table, &logistic, &fit) == WILKS_OK);
  expect_odds_ratio(&fit);
  EXPECT(W(fit_compact_glm)(&table, &logistic, memory, bytes, &fit, NULL) == WILKS_OK);
  expect_odds_ratio(&fit);
  for (size_t less = 0; less < bytes - 200; less += 7) {
    EXPECT(W(fit_compact_glm)(&table, &logistic, memory, less, &fit, NULL) == WILKS_MEMORY_TOO_SMALL);
  }
}

static void test_nested_fits_and_values(void) {
  const W(data) pooled = {.rows = 2, .intercept = 1, .y = share, .weights = trials};
  const Real no_effect[] = {NAN, 0};
  W(glm) smaller, larger;
  W(test_result) test;
  EXPECT(fit_glm(&pooled, &logistic, &smaller) == WILKS_OK && fit_glm(&table, &logistic, &larger) == WILKS_OK);
  size_t bytes = W(test_bytes)(&smaller, &larger);
  EXPECT(W(test_nested)(&smaller, &larger, take(bytes), bytes, &test, &error) == WILKS_OK);
  EXPECT_NEAR(test.statistic, g_statistic());
  EXPECT(W(test_nested)(&smaller, &larger, NULL, 0, &test, &error) == WILKS_MEMORY_TOO_SMALL);
  bytes = W(test_bytes)(NULL, &larger);
  EXPECT(W(test_values)(&larger, no_effect, take(bytes), bytes, &test, &error) == WILKS_OK);
  EXPECT_NEAR(test.statistic, g_statistic());
}

/* In a saturated table Firth's method adds a half to each cell. */
static void test_separation_and_firth(void) {
  const Real none_and_some[] = {0, (Real)0.6};
  W(data) data = table;
  W(glm) fit;
  W(test_result) test;
  data.y = none_and_some;
  EXPECT(fit_glm(&data, &logistic, &fit) == WILKS_SEPARATED && isnan(fit.coefficients[1]));
  EXPECT(fit_glm(&data, &(W(glm_options)){.family = &W(binomial), .firth = 1}, &fit) == WILKS_OK);
  EXPECT_NEAR(fit.coefficients[1], log(18.5 / 12.5 * 20.5 / 0.5));
  EXPECT(W(test_null)(&fit, &test, &error) == WILKS_BAD_OPTION);
  const size_t bytes = W(test_bytes)(NULL, &fit);
  EXPECT(W(test_values)(&fit, NULL, take(bytes), bytes, &test, &error) == WILKS_OK && test.df == 1);
}

/* With one factor, each level's fitted rate is its counts over its exposures. */
static void test_rates_by_level(void) {
  const uint32_t codes[] = {0, 0, 1, 1, 2, 2};
  const Real counts[] = {3, 5, 10, 14, 1, 39};
  const Real offset[] = {0, 0, 1, 1, 0, 0};
  const wilks_factor factor = {codes, 3};
  W(data) data = {.rows = 6, .intercept = 1, .factors = &factor, .factor_count = 1, .y = counts, .offset = offset};
  W(glm) fit;
  W(predictor) * predictor;
  W(prediction) predictions[6];
  EXPECT(fit_glm(&data, &(W(glm_options)){.family = W(family_named)("poisson")}, &fit) == WILKS_OK);
  EXPECT_NEAR(fit.coefficients[1], log(3) - 1);
  size_t bytes = W(predictor_bytes)(&fit);
  EXPECT(W(make_predictor)(&fit, take(bytes), bytes, &predictor, &error) == WILKS_OK);
  EXPECT(W(predict)(predictor, &data, &(W(predict_options)){.interval = WILKS_CONFIDENCE_INTERVAL}, predictions,
                    &error) == WILKS_OK);
  EXPECT_NEAR(predictions[2].fit, 12);
  EXPECT_NEAR(predictions[2].std_error, 12 / sqrt(24));
  EXPECT_NEAR(predictions[2].upper, 12 * exp(1.959963985 / sqrt(24)));
  EXPECT(W(predict)(predictor, &table, NULL, predictions, &error) == WILKS_BAD_SIZE);

  W(glm_options) options = {.family = &W(negative_binomial), .link = W(link_named)("log"), .parameter = 2};
  data.intercept = 0;
  EXPECT(fit_glm(&data, &options, &fit) == WILKS_OK);
  EXPECT_NEAR(fit.std_errors[2], sqrt((1 / 20. + 1 / 2.) / 2));
  bytes = W(glm_bytes)(&data);
  EXPECT(W(fit_negative_binomial)(&data, &options, take(bytes), bytes, &fit, &error) == WILKS_OK);
  EXPECT(fit.parameter > 0 && fit.parameter != 2);
  EXPECT_NEAR(fit.coefficients[2], log(20));
}

/* The line through these is 1.1 + 1.1 x, with a residual sum of squares of 2.7. */
static const Real line_x[] = {0, 1, 2, 3};
static const Real line_y[] = {1, 3, 2, 5};

static void test_running_least_squares(void) {
  const size_t bytes = W(running_bytes)(1, 1);
  W(running) * running;
  W(running_fit) fit;
  EXPECT(W(running_start)(1, 1, NULL, 0, &running, &error) == WILKS_MEMORY_TOO_SMALL);
  EXPECT(W(running_start)(1, 1, take(bytes), bytes, &running, &error) == WILKS_OK);
  EXPECT(W(running_add)(running, line_x, 9, 1, &error) == WILKS_OK &&
         W(running_forget)(running, 0, &error) == WILKS_OK);
  for (int i = 0; i < 4; ++i) EXPECT(W(running_add)(running, &line_x[i], line_y[i], 1, &error) == WILKS_OK);
  EXPECT(W(running_add)(running, line_x, NAN, 1, &error) == WILKS_BAD_VALUE && error.row == 5);
  EXPECT(W(running_solve)(running, &fit, &error) == WILKS_OK);
  EXPECT_NEAR(fit.coefficients[0], 1.1);
  EXPECT_NEAR(fit.std_errors[1], sqrt(2.7 / 2 / 5));
}

/* The line explains 6.05 of 8.75, with a dispersion of 1.35. F on 1 and 2 has the tail 1 - sqrt(F / (2 + F)). */
static void test_estimated_dispersion(void) {
  const W(data) data = {.rows = 4, .intercept = 1, .x = line_x, .columns = 1, .y = line_y};
  const W(glm_options) linear = {.family = &W(gaussian)};
  const double f = 6.05 / 1.35;
  W(glm) fit;
  W(test_result) test;
  EXPECT(fit_glm(&data, &linear, &fit) == WILKS_OK);
  EXPECT(W(test_null)(&fit, &test, &error) == WILKS_OK);
  EXPECT_NEAR(test.p_value, 1 - sqrt(f / (2 + f)));
  W(refer_to_chi_squared)(&test);
  EXPECT_NEAR(test.p_value, erfc(sqrt(f / 2)));
}

static void test_strides(void) {
  const Real by_column[] = {1, 1, 1, 1, 0, 1, 2, 3};
  const W(data) data = {.rows = 4, .x = by_column, .columns = 2, .row_stride = 1, .column_stride = 4, .y = line_y};
  W(glm) fit;
  EXPECT(fit_glm(&data, &(W(glm_options)){.family = &W(gaussian)}, &fit) == WILKS_OK);
  EXPECT_NEAR(fit.coefficients[1], 1.1);
  EXPECT_NEAR(fit.deviance, 2.7);
}

/* Under a heavy penalty a spline is the least-squares line. */
static void test_spline(void) {
  const W(spline_options) stiff = {.smoothing = WILKS_GIVEN_LAMBDA, .amount = 1e8};
  const size_t bytes = W(spline_bytes)(4, &stiff);
  W(spline) spline;
  Real found[4];
  EXPECT(W(fit_spline)(line_x, line_y, 4, &stiff, NULL, 0, &spline, &error) == WILKS_MEMORY_TOO_SMALL);
  EXPECT(W(evaluate_spline)(&spline, WILKS_VALUE, line_x, 4, found, &error) == WILKS_BAD_VALUE);
  EXPECT(W(fit_spline)(line_x, line_y, 4, &stiff, take(bytes), bytes, &spline, &error) == WILKS_OK);
  EXPECT_NEAR(spline.df, 2);
  EXPECT(W(evaluate_spline)(&spline, WILKS_VALUE, line_x, 4, found, &error) == WILKS_OK);
  EXPECT_NEAR(found[3], 4.4);
  EXPECT(W(evaluate_spline)(&spline, WILKS_STD_ERROR, line_x, 4, found, &error) == WILKS_OK);
  EXPECT_NEAR(found[0], sqrt(2.7 / 2 * 0.7));
}

/* The rows rise, so the best decreasing curve is their mean, as is a cyclic one of 1 df. */
static void test_spline_shapes(void) {
  const W(spline_options) stiff = {.smoothing = WILKS_GIVEN_LAMBDA, .amount = 1e8};
  const size_t bytes = WILKS_CONSTRAINED_SPLINE_BYTES(Real, 4, 4), cyclic_bytes = W(cyclic_spline_bytes)(4, &stiff);
  const Real mean = (line_y[0] + line_y[1] + line_y[2] + line_y[3]) / 4, last_value = (Real)4.4;
  void* const memory = take(bytes);
  W(spline) spline;
  Real found;
  EXPECT(W(constrained_spline_bytes)(4, &stiff) <= bytes);
  EXPECT(W(fit_constrained_spline)(line_x, line_y, 4, WILKS_UNCONSTRAINED, &stiff, memory, bytes, &spline, &error) ==
         WILKS_BAD_OPTION);
  EXPECT(W(fit_constrained_spline)(line_x, line_y, 4, WILKS_INCREASING, &stiff, memory, bytes, &spline, &error) ==
         WILKS_OK);
  EXPECT(W(evaluate_spline)(&spline, WILKS_INVERSE, &last_value, 1, &found, &error) == WILKS_OK);
  EXPECT_NEAR(found, line_x[3]);
  EXPECT(W(fit_constrained_spline)(line_x, line_y, 4, WILKS_DECREASING, &stiff, memory, bytes, &spline, &error) ==
         WILKS_OK);
  EXPECT(W(evaluate_spline)(&spline, WILKS_VALUE, line_x, 1, &found, &error) == WILKS_OK);
  EXPECT_NEAR(found, mean);
  EXPECT(W(fit_cyclic_spline)(line_x, line_y, 4, 0, 7, &stiff, take(cyclic_bytes), cyclic_bytes, &spline, &error) ==
         WILKS_OK);
  EXPECT(W(evaluate_spline)(&spline, WILKS_VALUE, line_x, 1, &found, &error) == WILKS_OK);
  EXPECT_NEAR(found, mean);
  EXPECT(W(evaluate_spline)(&spline, WILKS_INVERSE, line_x, 1, &found, &error) == WILKS_BAD_OPTION);
}

static void test_rejected_input(void) {
  const Real too_large[] = {0, 2};
  W(data) data = table;
  W(glm) fit;
  W(test_result) test;
  data.y = too_large;
  EXPECT(fit_glm(&data, &logistic, &fit) == WILKS_BAD_VALUE && error.row == 1 && strstr(error.message, "proportion"));
  EXPECT(W(test_null)(&fit, &test, &error) == WILKS_BAD_VALUE);
  EXPECT(fit_glm(NULL, &logistic, &fit) == WILKS_BAD_VALUE);
  EXPECT(fit_glm(&table, &(W(glm_options)){.family = W(family_named)("binomials")}, &fit) == WILKS_BAD_OPTION);
  EXPECT(fit_glm(&table, &(W(glm_options)){.family = &W(tweedie)}, &fit) == WILKS_BAD_OPTION);
  EXPECT(fit_glm(&table, &logistic, &fit) == WILKS_OK && W(test_coefficient)(&fit, 2, &test, &error) == WILKS_BAD_SIZE);
}

static void test_unused_options_are_rejected(void) {
  const size_t glm_bytes = W(glm_bytes)(&table), spline_bytes = W(spline_bytes)(4, NULL);
  void* const glm_memory = take(glm_bytes);
  void* const spline_memory = take(spline_bytes);
  const W(spline_options) invalid_splines[] = {{.amount = 3}, {.knots = line_x}, {.smoothing = (wilks_smoothing)7}};
  const W(predict_options) invalid_predictions[] = {{.level = 0.5}, {.interval = (wilks_interval)3}};
  W(glm) fit;
  W(spline) spline;
  W(predictor) * predictor;
  W(prediction) predictions[2];
  EXPECT(fit_glm(&table, &(W(glm_options)){.family = &W(binomial), .parameter = 2}, &fit) == WILKS_BAD_OPTION);
  for (size_t k = 0; k < 3; ++k) {
    EXPECT(W(fit_spline)(line_x, line_x, 4, &invalid_splines[k], spline_memory, spline_bytes, &spline, &error) ==
           WILKS_BAD_OPTION);
  }
  EXPECT(W(fit_glm)(&table, &logistic, glm_memory, glm_bytes, &fit, &error) == WILKS_OK);
  const size_t bytes = W(predictor_bytes)(&fit);
  EXPECT(W(make_predictor)(&fit, take(bytes), bytes, &predictor, &error) == WILKS_OK);
  for (size_t k = 0; k < 2; ++k) {
    EXPECT(W(predict)(predictor, &table, &invalid_predictions[k], predictions, &error) == WILKS_BAD_OPTION);
  }
}

static void test_sizes_saturate(void) {
  const size_t column_count = (size_t)1 << (4 * sizeof(size_t)); /* Its square wraps around to 0. */
  const W(data) data = {.rows = 1, .columns = column_count};
  W(running) * running;
  EXPECT(W(glm_bytes)(&data) == SIZE_MAX && W(compact_glm_bytes)(&data) == SIZE_MAX);
  EXPECT(W(running_bytes)(column_count, 0) == SIZE_MAX && W(running_bytes)(SIZE_MAX, 1) == SIZE_MAX);
  EXPECT(W(spline_bytes)(SIZE_MAX / 4, &(W(spline_options)){.all_knots = 1}) == SIZE_MAX);
  EXPECT(W(running_start)(SIZE_MAX, 1, take(4096), 4096, &running, &error) == WILKS_MEMORY_TOO_SMALL);
}

static void test_stored_fit(void) {
  static Real stored[WILKS_STORED_FIT_BYTES(Real, 2, 0) / sizeof(Real)];
  const size_t restored_bytes = WILKS_RESTORED_FIT_BYTES(Real, 2, 0, 0);
  void* const memory = take(restored_bytes);
  W(glm) fit;
  W(predictor) * predictor;
  W(restored_fit) restored;
  W(prediction) expected[2], found[2];
  size_t length;
  EXPECT(fit_glm(&table, &logistic, &fit) == WILKS_OK);
  EXPECT(W(make_predictor)(&fit, take(W(predictor_bytes)(&fit)), W(predictor_bytes)(&fit), &predictor, &error) ==
         WILKS_OK);
  EXPECT(W(predict)(predictor, &table, NULL, expected, &error) == WILKS_OK);
  EXPECT(W(store_fit)(&fit, predictor, stored, sizeof stored - 1, &length, &error) == WILKS_MEMORY_TOO_SMALL);
  EXPECT(W(store_fit)(&fit, NULL, stored, sizeof stored, &length, &error) == WILKS_BAD_VALUE);
  EXPECT(W(store_fit)(&fit, predictor, stored, sizeof stored, &length, &error) == WILKS_OK && length == sizeof stored);

  EXPECT(W(restore_fit)(stored, length, &W(poisson), NULL, memory, restored_bytes, &restored, &error) ==
         WILKS_BAD_OPTION);
  EXPECT(W(restore_fit)(stored, length, &W(binomial), NULL, memory, 64, &restored, &error) == WILKS_MEMORY_TOO_SMALL);
  EXPECT(W(restore_fit)(stored, length, &W(binomial), NULL, memory, restored_bytes, &restored, &error) == WILKS_OK);
  EXPECT(restored.status == WILKS_OK && restored.columns == 2);
  EXPECT_NEAR(restored.coefficients[1], log(4.5));
  EXPECT(W(predict)(restored.predictor, &table, NULL, found, &error) == WILKS_OK);
  for (int i = 0; i < 2; ++i) EXPECT(found[i].fit == expected[i].fit && found[i].std_error == expected[i].std_error);
  stored[sizeof stored / sizeof(Real) - 1] += 1;
  EXPECT(W(restore_fit)(stored, length, &W(binomial), NULL, memory, restored_bytes, &restored, &error) ==
         WILKS_BAD_VALUE);
  EXPECT(restored.predictor == NULL);
}

static void test_stored_spline_and_running_state(void) {
  static Real stored[WILKS_STORED_SPLINE_BYTES(Real, 5) / sizeof(Real)];
  const Real x[] = {0, 1, 2, 3, 4}, y[] = {1, 4, 7, 10, 13};
  const W(spline_options) options = {.smoothing = WILKS_GIVEN_DF, .amount = 3};
  const size_t spline_bytes = W(spline_bytes)(5, &options), running_bytes = W(running_bytes)(1, 1);
  const size_t restored_bytes = WILKS_RESTORED_SPLINE_BYTES;
  const Real *knots, *coefficients;
  W(spline) spline, restored;
  W(running) * running;
  W(running_fit) fit;
  size_t length, knot_count;
  EXPECT(W(fit_spline)(x, y, 5, &options, take(spline_bytes), spline_bytes, &spline, &error) == WILKS_OK);
  EXPECT(W(store_spline)(&spline, stored, sizeof stored, &length, &error) == WILKS_OK && length == sizeof stored);
  EXPECT(W(restore_spline)(stored, length, take(restored_bytes), restored_bytes, &restored, &error) == WILKS_OK);
  EXPECT(W(get_spline_coefficients)(&restored, &knot_count, &knots, &coefficients, &error) == WILKS_OK);
  EXPECT(restored.df == spline.df && knot_count == 5 && knots[3] == 3);
  /* A line's coefficients are its values at the means of three adjacent knots. */
  EXPECT_NEAR(coefficients[1], 2);
  EXPECT_NEAR(coefficients[6], 13);

  EXPECT(W(running_start)(1, 1, take(running_bytes), running_bytes, &running, &error) == WILKS_OK);
  EXPECT(W(running_add)(running, &x[1], y[1], 1, &error) == WILKS_OK);
  EXPECT(W(store_running)(running, stored, sizeof stored, &length, &error) == WILKS_OK);
  EXPECT(length == WILKS_STORED_RUNNING_BYTES(Real, 2));
  EXPECT(W(restore_running)(stored, length, 1, 1, take(running_bytes), running_bytes, &running, &error) == WILKS_OK);
  EXPECT(W(running_add)(running, &x[4], y[4], 1, &error) == WILKS_OK);
  EXPECT(W(running_solve)(running, &fit, &error) == WILKS_OK);
  EXPECT_NEAR(fit.coefficients[1], 3);
}

static void test_static_memory(void) {
  static char compact[WILKS_COMPACT_GLM_BYTES(Real, 2) + 1], general[WILKS_GLM_BYTES(Real, 2) + 1];
  static char nonconvex[WILKS_NONCONVEX_GLM_BYTES(Real, 2) + 1], predictor_memory[WILKS_PREDICTOR_BYTES(Real, 2) + 1];
  static char spline_memory[WILKS_SPLINE_BYTES(Real, 4, 4) + 1], with_factor[WILKS_COMPACT_GLM_BYTES(Real, 3) + 1];
  static const uint32_t codes[] = {0, 1};
  const wilks_factor factor = {codes, 2};
  const W(data)
      coded = {.rows = 2, .intercept = 1, .factors = &factor, .factor_count = 1, .y = share, .weights = trials};
  const W(glm_options) cauchit = {.family = &W(binomial), .link = &W(cauchit_link)};
  W(glm) fit;
  W(spline) spline;
  W(predictor) * predictor;
  W(prediction) predictions[2];
  EXPECT(W(fit_compact_glm)(&table, &logistic, compact + 1, sizeof compact - 1, &fit, &error) == WILKS_OK);
  expect_odds_ratio(&fit);
  EXPECT(W(fit_compact_glm)(&coded, &logistic, with_factor + 1, sizeof with_factor - 1, &fit, &error) == WILKS_OK);
  expect_odds_ratio(&fit);
  EXPECT(W(fit_glm)(&table, &logistic, general + 1, sizeof general - 1, &fit, &error) == WILKS_OK);
  expect_odds_ratio(&fit);
  EXPECT(W(fit_glm)(&table, &cauchit, nonconvex + 1, sizeof nonconvex - 1, &fit, &error) == WILKS_OK);
  EXPECT(W(make_predictor)(&fit, predictor_memory + 1, sizeof predictor_memory - 1, &predictor, &error) == WILKS_OK);
  EXPECT(W(predict)(predictor, &table, NULL, predictions, &error) == WILKS_OK);
  EXPECT_NEAR(predictions[1].fit, 0.6);
  EXPECT(W(fit_spline)(line_x, line_x, 4, NULL, spline_memory + 1, sizeof spline_memory - 1, &spline, &error) ==
         WILKS_OK);
}

static int count_down(void* remaining_count) { return --*(int*)remaining_count > 0; }

static void test_cancellation_and_reserved_fields(void) {
  int remaining_count = 3;
  const W(glm_options) cancelled = {.family = &W(binomial), .should_continue = count_down, .context = &remaining_count};
  const W(spline_options) cancelled_spline = {.should_continue = count_down, .context = &remaining_count};
  const size_t bytes = W(spline_bytes)(4, NULL);
  W(glm) fit;
  W(spline) spline;
  EXPECT(fit_glm(&table, &cancelled, &fit) == WILKS_CANCELLED && remaining_count == 0);
  EXPECT(W(fit_spline)(line_x, line_x, 4, &cancelled_spline, take(bytes), bytes, &spline, &error) == WILKS_CANCELLED);
  EXPECT(fit_glm(&table, &(W(glm_options)){.family = &W(binomial), .reserved = {{0, 1}}}, &fit) == WILKS_BAD_OPTION);
}

/* A rate is the sum of the counts over the sum of the exposures. */
static void test_online(void) {
  static char memory[WILKS_ONLINE_BYTES(Real, 1)];
  static Real stored[WILKS_STORED_ONLINE_BYTES(Real, 1) / sizeof(Real)];
  const W(glm_options) options = {.family = &W(poisson)};
  const Real offset = (Real)log(2);
  W(online) * online;
  W(online_fit) fit;
  Real mean = 0;
  EXPECT(W(online_start)(0, 1, &options, memory, sizeof memory, &online, &error) == WILKS_OK);
  for (int i = 0; i < 300; ++i) {
    EXPECT(W(online_add)(online, NULL, (Real)(5 + i % 3), 1, offset, &error) == WILKS_OK);
    if (i != 100) continue;
    EXPECT(W(store_online)(online, stored, sizeof stored, NULL, &error) == WILKS_OK);
    EXPECT(W(restore_online)(stored, sizeof stored, 0, 1, &options, memory, sizeof memory, &online, &error) ==
           WILKS_OK);
  }
  EXPECT(W(online_add)(online, NULL, -1, 1, 0, &error) == WILKS_BAD_VALUE && error.row == 300);
  EXPECT(W(online_forget)(online, 0.5, &error) == WILKS_OK);
  EXPECT(W(online_solve)(online, &fit, &error) == WILKS_OK && fit.observations == 150);
  EXPECT(fabs(fit.std_errors[0] * sqrt(900) - 1) < 0.01);
  EXPECT(W(online_predict)(online, NULL, 0, &mean, &error) == WILKS_OK && fabs(mean - 3) < 0.01);
}

/* A balanced one-way layout, whose REML variances are those of the analysis of variance;
 * and a spline whose lambda makes it the line of least squares. */
static void test_additive_model(void) {
  const uint32_t codes[] = {0, 0, 1, 1, 2, 2}, new_codes[] = {2, 3};
  const Real y[] = {1, 3, 5, 7, 12, 14}, x[] = {0, 1, 2, 3, 4, 5}, new_x[] = {(Real)2.5, 7}, large = (Real)1e6;
  const W(data) data = {.rows = 6, .intercept = 1, .y = y}, rows = {.rows = 2, .intercept = 1};
  const W(glm_options) options = {.family = &W(gaussian)};
  const W(smooth) fitted[] = {{.kind = WILKS_RANDOM_EFFECT, .groups = {codes, 4}},
                              {.margins = {{.x = x, .knot_count = 4, .lambda = &large}}}};
  const W(smooth) predicted[] = {{.groups = {new_codes, 4}}, {.margins = {{.x = new_x}}}};
  for (size_t k = 0; k < 2; ++k) {
    W(gam) fit;
    W(predictor) * predictor;
    W(prediction) values[2], parts[2];
    size_t bytes = W(gam_bytes)(&data, fitted + k, 1);
    EXPECT(W(fit_gam)(&data, fitted + k, 1, &options, take(100), 100, &fit, &error) == WILKS_MEMORY_TOO_SMALL);
    EXPECT(W(fit_gam)(&data, fitted + k, 1, &options, take(bytes), bytes, &fit, &error) == WILKS_OK);
    bytes = W(predictor_bytes)(&fit.glm);
    EXPECT(W(make_predictor)(&fit.glm, take(bytes), bytes, &predictor, &error) == WILKS_OK);
    bytes = W(gam_prediction_bytes)(&fit, 2);
    void* const scratch = take(bytes);
    EXPECT(W(predict_gam)(&fit, predictor, &rows, predicted + k, NULL, scratch, bytes, values, &error) == WILKS_OK);
    EXPECT(W(evaluate_smooth)(&fit, predictor, 0, predicted + k, 2, (Real)0.95, scratch, bytes, parts, &error) ==
           WILKS_OK);
    EXPECT_NEAR(values[1].fit, 7 + parts[1].fit);
    if (k == 0) { /* The mean squares are 62 between the groups and 2 within them. */
      EXPECT(fabs(fit.smooths[0].std_dev / sqrt(30) - 1) < 0.05);
      EXPECT_NEAR(values[1].fit, 7);
      EXPECT(fabs(fit.smooths[0].test.statistic / 31 - 1) < 0.05);
    } else {
      EXPECT_NEAR(values[1].fit, 7 + 4.5 * 47 / 17.5);
    }
  }
}

#ifndef IN_FLOAT
static wilks_status fit_joint(const wilks_data* data, size_t count, const wilks_joint_options* options,
                              wilks_joint* fit) {
  const size_t bytes = wilks_joint_bytes(data, count, options);
  return wilks_fit_joint(data, count, options, take(bytes), bytes, fit, &error);
}

static void test_categories(void) {
  /* Two groups, whose cumulative odds are 1/3 and 1, and 1 and 3. Both models are saturated. */
  static const double y[] = {0, 1, 2, 0, 1, 2}, counts[] = {10, 10, 20, 20, 10, 10};
  static const uint32_t codes[] = {0, 0, 0, 1, 1, 1};
  const wilks_factor factor = {codes, 2};
  const wilks_data data = {
      .rows = 6, .intercept = 1, .factors = &factor, .factor_count = 1, .y = y, .frequencies = counts};
  wilks_joint_options options = {.distribution = WILKS_MULTINOMIAL, .category_count = 3};
  wilks_joint fit;
  double eta[18], probabilities[3];
  EXPECT(fit_joint(&data, 1, &options, &fit) == WILKS_OK && fit.coefficient_count == 4);
  EXPECT_NEAR(fit.coefficients[3], log(0.25));
  EXPECT_NEAR(fit.std_errors[0], sqrt(0.2));
  options.distribution = WILKS_ORDINAL;
  EXPECT(fit_joint(&data, 1, &options, &fit) == WILKS_OK && fit.coefficient_count == 3 && fit.null_rank == 2);
  EXPECT_NEAR(fit.coefficients[0], -log(3));
  EXPECT(wilks_predict_joint(&fit, &data, 1, eta, &error) == WILKS_OK);
  EXPECT(wilks_compute_joint_probabilities(&fit, eta + 15, probabilities, 3, &error) == WILKS_OK);
  EXPECT_NEAR(probabilities[0], 0.5);
  EXPECT(wilks_compute_joint_probabilities(&fit, eta, probabilities, 2, &error) == WILKS_BAD_SIZE);
  options.category_count = 4;
  EXPECT(fit_joint(&data, 1, &options, &fit) == WILKS_NOT_DETERMINED && error.column == 3);
  EXPECT(wilks_predict_joint(&fit, &data, 1, eta, &error) == WILKS_BAD_VALUE);
  EXPECT(fit_joint(NULL, 1, &options, &fit) == WILKS_BAD_VALUE);
}

static void test_excess_zeros(void) {
  static const double y[] = {0, 0, 0, 0, 2, 3, 4, 7}, constant[] = {2, 2, 2, 2, 2, 2, 2, 2}, other[] = {3};
  const wilks_data data[] = {{.rows = 8, .intercept = 1, .x = constant, .columns = 1, .y = y},
                             {.rows = 8, .intercept = 1}};
  const wilks_data new_row = {.rows = 1, .intercept = 1, .x = other, .columns = 1};
  const wilks_joint_options options = {.distribution = WILKS_POISSON, .zeros = WILKS_ZERO_INFLATION};
  wilks_joint fit;
  double eta[16], mean, variance, residual;
  EXPECT(fit_joint(data, 2, &options, &fit) == WILKS_OK && fit.rank == 2);
  EXPECT(wilks_predict_joint(&fit, data, 2, eta, &error) == WILKS_OK);
  /* The fit reproduces the mean and the fraction of zeros. */
  EXPECT(wilks_compute_joint_moments(&fit, eta, &mean, &variance, &error) == WILKS_OK);
  EXPECT_NEAR(mean, 2);
  EXPECT(wilks_compute_joint_residual(&fit, eta, 0, 0.5, &residual, &error) == WILKS_OK);
  EXPECT_NEAR(erfc(-residual / sqrt(2)) / 2, 0.25);
  EXPECT(wilks_predict_joint(&fit, &new_row, 1, eta, &error) == WILKS_OK && isnan(eta[0]));
}
#endif

int main(void) {
#ifndef IN_FLOAT
  test_categories();
  test_excess_zeros();
#endif
  test_both_solvers();
  test_nested_fits_and_values();
  test_separation_and_firth();
  test_rates_by_level();
  test_running_least_squares();
  test_estimated_dispersion();
  test_strides();
  test_spline();
  test_spline_shapes();
  test_rejected_input();
  test_unused_options_are_rejected();
  test_sizes_saturate();
  test_stored_fit();
  test_stored_spline_and_running_state();
  test_static_memory();
  test_cancellation_and_reserved_fields();
  test_online();
  test_additive_model();
  while (block_count > 0) free(blocks[--block_count]);
  return failures > 0;
}
