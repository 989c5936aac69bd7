#pragma once

#include <functional>

#include "arrays.hpp"
#include "model.hpp"

namespace wilks {

/// The strings are expressions on the table's columns, or empty for none.
struct FitOptions {
  Family<double> family = gaussian();
  Link<double> link{};  ///< The family's default if none is given.
  bool firth = false;   ///< Firth's bias reduction, for binomial and Poisson.

  std::string weights{};                ///< Precisions, or trials for a proportion. 0 excludes a row.
  std::string frequencies{};            ///< The number of observations that each row represents.
  std::string subset{};                 ///< Selects the rows for which it is true.
  std::string cluster{};                ///< Groups of rows, for a sandwich covariance.
  std::vector<Formula> same_rows_as{};  ///< Rows that these formulas would drop as missing are dropped too.

  Method method = Method::automatic;
  std::vector<double> start{};
  Index max_iterations = GlmOptions<double>{}.max_iterations;
  std::function<void(const Iteration<double>&)> trace{};
  Executor* executor = nullptr;  ///< Borrowed for the call.
  bool select = false;  ///< For gam: also penalizes the null space of each smooth, so that the fit can remove it.

  FrameOptions make_frame_options() const { return {weights, frequencies, subset, cluster, same_rows_as}; }
  /// The result refers to `start` and `trace`, so it must not outlive this object.
  GlmOptions<double> make_solver_options() const {
    GlmOptions<double> options{family, link, firth, method, start, {}, {}, max_iterations, {}, executor};
    if (trace) options.trace = trace;
    return options;
  }
};

/// A fitted model: the core's result (check `status` first) with its formula, table and frame. It shares ownership of
/// everything that it refers to, so it is cheap to copy.
struct Fit : Owned<GlmFit<double>>, Model {
  bool is_linear_model = false;  ///< Set by lm(). Selects the linear-model summary.
  std::string sandwich_name{};   ///< Set by with_sandwich(), for example to "HC3".

  std::vector<std::string> get_names_with_role(Role role) const;
};

/// Fits a generalized linear model.
Expected<Fit> glm(std::string_view formula, SharedTable table, const FitOptions& options = {});

/// Fits a formula that is already bound to a table. It accepts all the core's options, such as a ridge penalty.
Expected<Fit> glm(const Model& model, const GlmOptions<double>& options);

/// Fits a linear model by least squares. options.family and options.link must have their default values.
Expected<Fit> lm(std::string_view formula, SharedTable table, const FitOptions& options = {});

}  // namespace wilks
