#include "joint_row.hpp"

#include <algorithm>
#include <cmath>

#include "../../linalg/products.hpp"
#include "../../models/joint/joint_fit.hpp"

namespace wilks::internal {

JointRow::JointRow(const JointPredictor& model, bool needs_errors)
    : model_(model),
      family_(model.joint_family),
      x_(model.beta.size()),
      eta_(family_.get_predictor_count()),
      derivatives_(eta_.size()),
      covariance_images_(needs_errors ? eta_.size() * model.estimates.root.rows : 0),
      null_space_images_(eta_.size() * model.null_space_basis.rows) {}

void JointRow::load(const Data<double>& rows, Index row) {
  write_model_row(rows.x, row, x_);
  for (std::vector<double>* sums : {&eta_, &covariance_images_, &null_space_images_}) std::ranges::fill(*sums, 0.0);
  if (!rows.offset.empty()) eta_[0] = rows.offset[row];
  const std::span<const double> beta = model_.estimates.beta;
  for (Index j = 0; j < model_.column_uses.size(); ++j) {
    const auto [predictor, column] = model_.column_uses[j];
    const double x = x_[column];
    eta_[predictor] += j < beta.size() ? x * beta[j] : x;
    if (x == 0 || j >= beta.size()) continue;
    for (const auto& [matrix, images] :
         {std::pair{model_.estimates.root, &covariance_images_}, {model_.null_space_basis, &null_space_images_}}) {
      if (images->empty()) continue;
      add_multiple<double>(x, matrix.column(j), std::span(*images).subspan(predictor * matrix.rows, matrix.rows));
    }
  }
}

double JointRow::select_eta(Index predictor) {
  std::ranges::fill(derivatives_, 0.0);
  derivatives_[predictor] = 1;
  return value_ = eta_[predictor];
}

double JointRow::select_inverse_link(Index predictor, const Link<double>& link) {
  const Mean<double> mean = compute_mean_at(link, select_eta(predictor));
  derivatives_[predictor] = mean.slope;
  return value_ = mean.mu;
}

double JointRow::select_probability(double y) {
  value_ = std::exp(compute_log_density(family_, eta_, y, derivatives_));
  for (double& derivative : derivatives_) derivative = value_ > 0 ? value_ * derivative : 0;
  return value_;
}

double JointRow::select_outcome(Index outcome) {
  if (family_.is_categorical()) return select_probability(static_cast<double>(outcome));
  if (family_.zeros == ZeroModel::none) return select_inverse_link(0, family_.get_link());
  return value_ = compute_moments(family_, eta_, derivatives_).mean;
}

double JointRow::combine_images(const std::vector<double>& images, Index row) const {
  const Index row_count = images.size() / eta_.size();
  double sum = 0;
  for (Index k = 0; k < eta_.size(); ++k) sum += derivatives_[k] * images[k * row_count + row];
  return sum;
}

/// An aliased direction must change the value only by rounding. One toward a limit may also change a value that is
/// almost at its limit.
bool JointRow::is_determined() const {
  constexpr double tolerance = 1e-6;
  if (null_space_images_.empty()) return true;
  const double gradient_size = norm<double>(derivatives_);
  for (Index k = 0; k < model_.null_space_basis.rows; ++k) {
    const double size = k < model_.aliased_count ? gradient_size : std::max(gradient_size, 1 + std::abs(value_));
    if (std::abs(combine_images(null_space_images_, k)) > tolerance * size) return false;
  }
  return true;
}

double JointRow::compute_std_error() const {
  if (covariance_images_.empty()) return not_a_number<double>;
  double variance = 0;
  for (Index i = 0; i < model_.estimates.root.rows; ++i) {
    const double component = combine_images(covariance_images_, i);
    variance += component * component;
  }
  return std::sqrt(variance);
}

void JointRow::add_gradient(double multiple, Out<double> gradient) const {
  for (Index j = 0; j < gradient.size(); ++j) {
    const auto [predictor, column] = model_.column_uses[j];
    gradient[j] += multiple * derivatives_[predictor] * x_[column];
  }
}

Prediction<double> JointRow::predict_outcome(Index outcome, double quantile) {
  const double value = select_outcome(outcome);
  if (!is_determined()) return {};
  // As for a GLM, a value that is 0 or 1 in the limit has no standard error.
  const double distance = family_.is_categorical() ? std::min(value, 1 - value) : value;
  const bool is_near_bound = family_.is_discrete() && distance < 1e-6;
  for (Index k = model_.aliased_count; is_near_bound && k < model_.null_space_basis.rows; ++k) {
    if (std::abs(combine_images(null_space_images_, k)) >= 1e-6 * distance) return {std::round(value)};
  }
  const double error = compute_std_error(), margin = quantile * error;
  if (family_.is_categorical()) {
    const double ratio = value > 0 && value < 1 ? std::exp(margin / (value * (1 - value))) : 1 + 0 * margin;
    return {value, error, value / (value + (1 - value) * ratio), value / (value + (1 - value) / ratio)};
  }
  if (family_.zeros != ZeroModel::none) {
    const double ratio = std::exp(margin / value);
    return {value, error, value / ratio, value * ratio};
  }
  const Link<double> link = family_.get_link();
  const double lower = compute_mean_at(link, eta_[0] - margin / derivatives_[0]).mu;
  const double upper = compute_mean_at(link, eta_[0] + margin / derivatives_[0]).mu;
  // A limit that has crossed a pole of the link sets no bound.
  const double minimum = family_.distribution == JointDistribution::gaussian ? -infinity<double> : 0;
  return {value, error, lower > value ? minimum : std::max(lower, minimum), upper < value ? infinity<double> : upper};
}

}  // namespace wilks::internal
