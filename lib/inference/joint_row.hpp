#pragma once

#include "../model/saved_model.hpp"

namespace wilks::internal {

/// Functions of the linear predictors of one row of a joint model, with their errors by the delta method.
///
/// Each select function returns a value, and makes it the one that the other members describe.
class JointRow {
 public:
  /// Without `needs_errors`, compute_std_error() returns NaN.
  JointRow(const JointPredictor& model, bool needs_errors);

  /// `rows` has the columns of the model's recipe, and its offset.
  void load(const Data<double>& rows, Index row);

  /// The number of categories, or 1 for a response that has a mean.
  Index get_outcome_count() const { return std::max<Index>(family_.category_count, 1); }

  double select_eta(Index predictor);
  /// `link`'s inverse at one linear predictor.
  double select_inverse_link(Index predictor, const Link<double>& link);
  double select_probability(double y);
  /// The probability of a category, or the mean.
  double select_outcome(Index outcome);

  /// Whether the value stays the same in the directions that the data leave free.
  bool is_determined() const;
  double compute_std_error() const;
  /// Adds `multiple` times the value's derivatives with respect to the coefficients.
  void add_gradient(double multiple, Out<double> gradient) const;

  /// Selects an outcome, and returns it with limits that are `quantile` standard errors away on the scale of its link,
  /// logit or log. All are NaN unless it is determined.
  Prediction<double> predict_outcome(Index outcome, double quantile);

 private:
  /// The product of row `row` of `images` with the derivatives.
  double combine_images(const std::vector<double>& images, Index row) const;

  const JointPredictor& model_;
  const JointFamily& family_;
  std::vector<double> x_, eta_;
  double value_ = 0;
  std::vector<double> derivatives_;  ///< With respect to eta.
  /// For each predictor in turn, the product of its gradient with the covariance factor and with the null space basis.
  std::vector<double> covariance_images_, null_space_images_;
};

}  // namespace wilks::internal
