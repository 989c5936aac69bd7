/* Lasso and elastic net paths, in double precision only. wilks.h includes this file. */
#ifndef WILKS_ELASTIC_NET_H
#define WILKS_ELASTIC_NET_H

#ifndef WILKS_H
#error "Include wilks.h instead of this file."
#endif

/* NOLINTBEGIN(modernize-*,readability-identifier-naming) */
#ifdef __cplusplus
extern "C" {
#endif

typedef struct wilks_elastic_net_options {
  const wilks_family* family;    /* Required, unless there is a category_count. */
  const wilks_link* link;        /* The family's own by default. */
  double parameter;              /* The negative binomial's theta, or Tweedie's power. */
  size_t category_count;         /* If not 0, the model is multinomial, and y is an index below this count. */
  double ridge_fraction;         /* 1 - alpha: 0 is the lasso, and 1 is ridge regression. */
  const double* penalty_factors; /* NULL, or one for each column. */
  const size_t* groups;          /* NULL, or a label for each column. Adjacent equal labels form a group. */
  const double* lambdas;         /* NULL, or lambda_count values in decreasing order. */
  size_t lambda_count;           /* 100 by default. */
  double lambda_min_ratio;       /* By default 0.01 with more columns than observations, and otherwise 0.0001. */
  size_t fold_count;             /* With 0 there is no cross-validation, and the last lambda is selected. */
  uint64_t seed;
  int one_standard_error; /* Selects the largest lambda within one standard error of the least held-out deviance. */
  size_t max_iterations;  /* For each lambda, 200 by default. */
  wilks_callback should_continue;
  void* context; /* Passed to should_continue. */
  wilks_reserved reserved;
} wilks_elastic_net_options;

typedef struct wilks_path_point {
  double lambda;
  size_t nonzero_count; /* Without the intercept. */
  double deviance;
  double cv_deviance, cv_std_error; /* The mean over the held-out rows. NaN without folds. */
} wilks_path_point;

/* It lasts as long as the memory that it was fitted in. */
typedef struct wilks_elastic_net {
  size_t coefficient_count;   /* The columns, times category_count in a multinomial model. */
  const double* coefficients; /* At the selected lambda. An excluded one is exactly 0. */
  size_t lambda_count, selected_index;
  const wilks_path_point* path;
  double null_deviance;
  wilks_reserved reserved;
} wilks_elastic_net;

/* Only the data's sizes are read. */
size_t wilks_elastic_net_bytes(const wilks_data* data, const wilks_elastic_net_options* options);
wilks_status wilks_fit_elastic_net(const wilks_data* data, const wilks_elastic_net_options* options, void* memory,
                                   size_t bytes, wilks_elastic_net* fit, wilks_error* error);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
