#pragma once

#include <map>

#include "../../models/elastic_net/elastic_net.hpp"
#include "../model/saved_model.hpp"
#include "../plot/figure.hpp"
#include "../report/report.hpp"

namespace wilks {

/// The core's ElasticNetOptions, with terms named as in the formula, and expressions on the table's columns.
struct ElasticNetFitOptions {
  Family<double> family = gaussian();  ///< A negative binomial with no theta has it estimated.
  Link<double> link{};
  bool is_multinomial = false;  ///< Replaces `family` and `link`.

  double alpha = 1;
  /// By the name of a term or of one coefficient. The default is 1, and 0 leaves it unpenalized.
  std::map<std::string, double> penalty_factors{};
  bool groups_terms = false;  ///< The columns of a term, such as a factor's levels, enter and leave together.

  std::vector<double> lambdas{};  ///< In any order. If it is empty, the next two fields define the path.
  Index lambda_count = ElasticNetOptions{}.lambda_count;
  std::optional<double> lambda_min_ratio{};
  std::optional<Index> fold_count{};
  std::uint64_t seed = ElasticNetOptions{}.seed;
  LambdaRule rule = LambdaRule::minimum;
  Index max_iterations = ElasticNetOptions{}.max_iterations;

  std::string weights{};
  std::string frequencies{};
  std::string subset{};
  Executor* executor = nullptr;  ///< Borrowed for the call.

  FrameOptions make_frame_options() const;
};

/// A regularization path and its selected solution. It shares ownership of everything that it refers to.
struct ElasticNet : Owned<ElasticNetFit>, Model {
  struct Coefficient {
    Index index;  ///< In `coefficients`.
    double value;
  };

  ElasticNetFitOptions options{};  ///< With the link, any estimate of theta, and no executor.
  bool estimates_theta = false;
  std::vector<std::span<const Coefficient>> solutions{};  ///< The nonzero coefficients at each point of `path`.

  /// The name of an entry of `coefficients`. In a multinomial model it is LEVEL:TERM.
  std::string get_coefficient_name(Index index) const;
};

/// Fits a lasso or elastic net path, and selects lambda by cross-validation.
Expected<ElasticNet> elastic_net(std::string_view formula, SharedTable table, const ElasticNetFitOptions& options = {});

/// The core's fit, in a workspace on the heap.
Result<Owned<ElasticNetFit>> fit_elastic_net(const Data<double>& data, const ElasticNetOptions& options = {});

/// Summarizes the path and the selected coefficients. It has no tests, since they would ignore the selection.
Report summary(const ElasticNet& fit);

/// The selected model, with only the terms that have a nonzero coefficient. Fails if the fit did not converge.
Expected<SavedModel> without_rows(const ElasticNet& fit);
inline Expected<SavedModel> make_prediction_model(const ElasticNet& fit) { return without_rows(fit); }

enum class PathPlotKind {
  automatic,         ///< Both of the others, or `path` if there were no folds.
  path,              ///< The standardized coefficients against lambda.
  cross_validation,  ///< The held-out deviance against lambda, with its standard error.
};

Expected<Figure> plot(const ElasticNet& fit, PathPlotKind kind = PathPlotKind::automatic);

namespace internal {

/// The predictor of the selected solution on the given columns, which must include any intercept.
Owned<Predictor<double>> make_column_predictor(const ElasticNet& fit, std::span<const Index> columns);

}  // namespace internal
}  // namespace wilks
