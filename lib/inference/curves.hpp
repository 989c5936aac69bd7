#pragma once

#include "../model/saved_model.hpp"

namespace wilks {

/// One smooth's contribution to eta, with its confidence band. Any numeric `by` or variable of a slope is 1.
struct TermCurve {
  std::string term;
  std::vector<double> x;  ///< Values of the argument of s().
  std::vector<Prediction<double>> values;
  /// Those of the other arguments of a tensor product. The points are a grid, in which x varies fastest.
  std::vector<std::vector<double>> other_x{};
  Index points_per_variable = 0;
  std::vector<std::string> levels{};  ///< For a random effect, which has a value for each level and no x.
};

struct CurveOptions {
  /// Evenly spaced over the range of each variable. Two variables get at most 100 each, and three 20.
  Index points = 100;
  double level = 0.95;
};

/// Evaluates each smooth of an additive model on a uniform grid. The result is empty for other models.
Expected<std::vector<TermCurve>> curves(const SavedModel& model, const CurveOptions& options = {});
Expected<std::vector<TermCurve>> curves(const Gam& fit, const CurveOptions& options = {});

}  // namespace wilks
