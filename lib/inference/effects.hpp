#pragma once

#include "../../models/inference/effects.hpp"
#include "../model/saved_model.hpp"

// Adjusted means, marginal effects and functions of the coefficients. All use the covariance that the fit has in use.
// What the data do not determine is NaN.

namespace wilks {

struct EffectOptions {
  double level = 0.95;
  Executor* executor = nullptr;
  /// For adjusted means and doses, settings such as "age = 23" or "race = c(1, 3)". Several values are averaged
  /// equally.
  std::vector<std::string> at{};
};

/// The adjusted mean at each level of a factor, and their differences.
struct AdjustedMeans {
  /// With more levels than this, `pairs` is empty.
  static constexpr Index max_compared_level_count = 200;

  std::string factor;
  double level = 0;
  std::vector<std::string> levels{};
  std::vector<Prediction<double>> means{};  ///< On the scale of the response.
  std::vector<std::string> contrasts{};     ///< Such as "M - L", in the order 2 - 1, 3 - 1, 3 - 2, ...
  std::vector<Effect<double>> pairs{};      ///< On the scale of the link, with Holm's p-values.
  std::string ratio_kind{};                 ///< As Ratios::kind, or empty if a difference is not the log of a ratio.
  std::vector<std::string> at{};            ///< The settings of the other variables.
  /// Those of a categorical response. `means` and `pairs` then have the entries of each category's probability in turn.
  std::vector<std::string> categories{};
  bool compares_responses = false;  ///< `pairs` are on the scale of the response, since the mean has no single link.
};

/// `factors` is one of the model's factors, or several joined by `:`. Eta is averaged equally over the levels of the
/// other factors, with numbers at their means over the fit's rows, or for a saved model over those of `table`.
/// The last of `factors` may have values, as in `dose = c(1, 2, 5)`.
Expected<AdjustedMeans> compute_means(const Fit& fit, std::string_view factors, const EffectOptions& options = {});
Expected<AdjustedMeans> compute_means(const Gam& fit, std::string_view factors, const EffectOptions& options = {});
Expected<AdjustedMeans> compute_means(const SavedModel& model, const Table& table, std::string_view factors,
                                      const EffectOptions& options = {});

/// A value of a variable at which the adjusted mean equals `response`.
struct Dose {
  enum class Status {
    in_range,
    extrapolated,    ///< Eta is linear in the variable, and the dose is outside its observed range.
    step,            ///< The mean is discontinuous at the dose, and skips the response. There is no standard error.
    not_reached,     ///< The mean does not equal the response in the observed range. The estimate is NaN.
    not_determined,  ///< The data do not determine the mean. The estimate is NaN.
  };

  double response = 0;
  Status status{};
  Effect<double> effect{};
};

struct Doses {
  std::string variable;
  double level = 0;
  Interval<double> observed_range{};
  std::vector<Dose> doses{};      ///< At least one for each response, in ascending order within it.
  std::vector<std::string> at{};  ///< The settings of the other variables.
};

/// `request` is a numeric variable and the responses, as in `dose = 0.5` or `dose = c(0.5, 0.9)`.
Expected<Doses> find_doses(const Fit& fit, std::string_view request, const EffectOptions& options = {});
Expected<Doses> find_doses(const Gam& fit, std::string_view request, const EffectOptions& options = {});
Expected<Doses> find_doses(const SavedModel& model, const Table& table, std::string_view request,
                           const EffectOptions& options = {});

/// One entry for each numeric variable, and for each level of a factor but its reference.
struct MarginalEffects {
  double level = 0;
  std::vector<std::string> variables{};
  std::vector<std::string> levels{};  ///< Empty strings for numbers.
  std::vector<Effect<double>> effects{};
  /// Those of a categorical response. `effects` then has the entries of each category's probability in turn.
  std::vector<std::string> categories{};
};

/// The mean over the rows of d mu / d variable, or of the difference in mu between a level and the reference.
Expected<MarginalEffects> compute_marginal_effects(const Fit& fit, const EffectOptions& options = {});
Expected<MarginalEffects> compute_marginal_effects(const Gam& fit, const EffectOptions& options = {});
Expected<MarginalEffects> compute_marginal_effects(const SavedModel& model, const Table& table,
                                                   const EffectOptions& options = {});

struct Estimates {
  double level = 0;
  std::vector<std::string> expressions{};  ///< For `title = expression`, only the title.
  std::vector<Effect<double>> effects{};
};

/// Evaluates comma-separated expressions in the coefficients' names, such as `-(Intercept) / log(dose)`.
Expected<Estimates> estimate_expressions(const Fit& fit, std::string_view expressions,
                                         const EffectOptions& options = {});
Expected<Estimates> estimate_expressions(const Gam& fit, std::string_view expressions,
                                         const EffectOptions& options = {});
Expected<Estimates> estimate_expressions(const SavedModel& model, std::string_view expressions,
                                         const EffectOptions& options = {});

}  // namespace wilks
