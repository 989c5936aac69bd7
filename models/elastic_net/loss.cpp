#include "loss.hpp"

#include "../../linalg/simd/dispatch.hpp"
#include "../../linalg/simd/elementary.hpp"
#include "../validation/folds.hpp"

namespace wilks::internal {
namespace {

/// Where a link maps a bound of the mean to a finite eta, a y on that bound is moved inside by this fraction of its
/// distance from the mean response. That adds a logarithmic barrier, so the optimum is interior.
constexpr double barrier_fraction = 1e-9;

}  // namespace

void ElasticNetLoss::Summary::merge(const Summary& other) {
  value += other.value;
  held_out_deviance += other.held_out_deviance;
  weight_sum += other.weight_sum;
  min_information = smaller(min_information, other.min_information);
  max_information = larger(max_information, other.max_information);
  is_on_boundary = is_on_boundary || other.is_on_boundary;
}

Result<void> ElasticNetLoss::assign_weights(std::uint64_t seed, Index fold, Index fold_count) {
  std::ranges::fill(held_out_weights_, 0.0);
  if (fold_count > 0) assign_fold(data_, seed, fold, fold_count, held_out_weights_);
  training_weight_ = held_out_weight_ = 0;
  for (Index i = 0; i < weights_.size(); ++i) {
    weights_[i] = data_.weight(i) * (1 - held_out_weights_[i]);
    held_out_weights_[i] *= data_.weight(i);
    training_weight_ += weights_[i];
    held_out_weight_ += held_out_weights_[i];
  }
  if (training_weight_ == 0) return make_error(Error::Code::bad_value, "every training row has weight 0");
  for (double& weight : weights_) weight /= training_weight_;
  return {};
}

Result<void> ElasticNetLoss::bind(const Data<double>& data, const ElasticNetOptions& options, Index fold,
                                  Index fold_count) {
  data_ = data;
  family_ = options.family;
  executor_ = fold_count == 0 ? options.executor : nullptr;
  has_expansion_ = false;
  if (!is_multinomial()) {
    link_ = options.link ? options.link : family_.default_link();
    domain_ = MeanDomain<double>(family_, link_);
    is_least_squares_ =
        link_.name() == family_.traits().canonical_link && link_.name() == family_.traits().stabilizing_link;
  }
  if (const Result<void> assigned = assign_weights(options.seed, fold, fold_count); !assigned) return assigned;

  interior_mean_ = max_offset_ = 0;
  has_barrier_ = false;
  double max_y = 0;
  for (Index i = 0; i < weights_.size(); ++i) {
    if (weights_[i] == 0) continue;
    interior_mean_ += weights_[i] * data.y[i];
    max_y = larger(max_y, abs(data.y[i]));
    if (!data.offset.empty()) max_offset_ = larger(max_offset_, abs(data.offset[i]));
    has_barrier_ = has_barrier_ || (domain_.is_bounded() && is_finite(domain_.get_limit_eta(data.y[i])));
  }
  if (!is_multinomial() && !(domain_.contains(interior_mean_) && is_finite(link_(interior_mean_))))
    interior_mean_ = max_y > 0 && domain_.contains(max_y) ? max_y : 0.5;
  std::ranges::fill(view_entries(raw_sums_), 0.0);
  std::ranges::fill(view_entries(screened_derivatives_), 0.0);
  std::ranges::fill(gradient_bounds_, infinity<double>);
  return design_.bind(data.x, weights_);
}

/// In a bounded domain, the offset that is nearest to the bound is subtracted, so that every row starts inside.
void ElasticNetLoss::compute_start(Out<double> x) const {
  std::ranges::fill(x, 0.0);
  const Index intercept = design_.get_intercept_column();
  if (intercept == no_index || is_multinomial()) return;
  const double sign = is_finite(domain_.get_min_eta()) ? -1 : 1;
  double mean_offset = 0;
  double extreme_offset = -infinity<double>;
  for (Index i = 0; i < data_.offset.size(); ++i) {
    if (weights_[i] == 0) continue;
    mean_offset += weights_[i] * data_.offset[i];
    extreme_offset = larger(extreme_offset, sign * data_.offset[i]);
  }
  const bool is_one_sided = is_finite(domain_.get_min_eta()) != is_finite(domain_.get_max_eta());
  x[intercept] = link_(interior_mean_) - (is_one_sided && !data_.offset.empty() ? sign * extreme_offset : mean_offset);
}

void ElasticNetLoss::set_working_columns(std::span<const bool> mask) {
  is_working_column_ = mask;
  design_.select_columns(mask, true, working_columns_);
}

/// For each block of rows, sets the chunk's eta to Z x, with a column for each point and linear predictor. It calls
/// `transform` to replace that by some u, and adds Z'u to the gradients while the block is in the cache. The chunks are
/// merged in order, so the result does not depend on the thread count.
void ElasticNetLoss::multiply_by_design(std::span<Point> points, FunctionRef<void(Chunk&)> transform) {
  const Index predictor_count = dimensions_.predictor_count, vector_count = points.size() * predictor_count;
  const auto get_vectors = [&](MatrixView<double> matrix) { return matrix.block(0, 0, matrix.rows, vector_count); };
  const auto visit_chunk = [&](Index index, Index worker) {
    Chunk& chunk = chunks_[worker];
    std::ranges::fill(chunk.summaries, Summary{});
    const MatrixView<double> sums = get_vectors(index == 0 ? raw_sums_ : chunk.raw_sums);
    if (index > 0) std::ranges::fill(view_entries(sums), 0.0);
    const Index end = std::min(weights_.size(), (index + 1) * chunk_row_count);
    for (chunk.first_row = index * chunk_row_count; chunk.first_row < end; chunk.first_row += block_row_count) {
      chunk.row_count = std::min(block_row_count, end - chunk.first_row);
      const MatrixView<double> eta = chunk.eta.block(0, 0, chunk.row_count, vector_count);
      std::ranges::fill(view_entries(get_vectors(chunk.eta)), 0.0);
      design_.add_product(working_columns_, get_vectors(raw_coefficients_), chunk.first_row, eta);
      transform(chunk);
      design_.add_transposed_product(working_columns_, eta, chunk.first_row, sums);
    }
  };
  const auto merge_chunk = [&](Index index, Index worker) {
    const Chunk& chunk = chunks_[worker];
    for (Index k = 0; k < points.size(); ++k) points[k].summary.merge(chunk.summaries[k]);
    if (index > 0) add_multiple<double>(1, view_entries(get_vectors(chunk.raw_sums)), view_entries(raw_sums_));
  };
  for (Point& point : points) point.summary = {};
  for (Index v = 0; v < vector_count; ++v) {
    const In<double> x = points[v / predictor_count].x.subspan(v % predictor_count * dimensions_.column_count);
    design_.convert_to_raw(working_columns_, x, raw_coefficients_.column(v));
  }
  parallel_for(executor_, divide_rounding_up(weights_.size(), chunk_row_count), visit_chunk, merge_chunk);
  for (Index v = 0; v < vector_count; ++v) {
    const auto gradient = points[v / predictor_count].gradient.subspan(v % predictor_count * dimensions_.column_count);
    design_.convert_from_raw(working_columns_, raw_sums_.column(v), gradient);
  }
}

/// The working weight is the observed information, with a hundredth of the expected as its lower bound.
void ElasticNetLoss::evaluate_glm_rows(Chunk& chunk, Index point) {
  const Index first_row = chunk.first_row, row_count = chunk.row_count;
  const auto get_array = [&](Index index) { return chunk.arrays.column(index).data(); };
  const Mean<double*> means{get_array(0), get_array(1), get_array(2), get_array(3),
                            get_array(4), get_array(5), get_array(6), get_array(7)};
  const RowFit<double*> rows{get_array(8), get_array(9), get_array(10), get_array(11)};
  const Index padded_count = round_up(row_count, max_lane_count);
  const std::span<double> eta = chunk.eta.column(point).first(padded_count);
  const std::span<double> y = chunk.arrays.column(12).first(padded_count);
  const In<double> observed_y = data_.y.subspan(first_row, row_count);
  std::ranges::fill(std::ranges::copy(observed_y, y.begin()).out, y.end(), interior_mean_);
  if (!data_.offset.empty()) add_multiple<double>(1, data_.offset.subspan(first_row, row_count), eta);
  for (Index i = 0; has_barrier_ && i < row_count; ++i) {
    if (is_finite(domain_.get_limit_eta(y[i]))) y[i] += barrier_fraction * (interior_mean_ - y[i]);
  }
  link_.invert(family_.traits().range, eta, means);
  family_.fit_rows(y, means, rows);

  Summary summary;
  for (Index i = 0; domain_.is_bounded() && i < row_count; ++i) {
    if (!(eta[i] > domain_.get_min_eta() && eta[i] < domain_.get_max_eta())) rows.deviance[i] = infinity<double>;
    const bool is_near_bound = abs(means.mu[i] - observed_y[i]) < 1e-6 * abs(interior_mean_ - observed_y[i]);
    if (is_near_bound && y[i] != observed_y[i] && weights_[first_row + i] > 0) summary.is_on_boundary = true;
  }
  const In<double> weights = weights_.subspan(first_row, row_count);
  const In<double> held_out_weights = held_out_weights_.subspan(first_row, row_count);
  double* const held_out_deviances = get_array(13);
  double* const derivatives = derivatives_.data + first_row;
  double* const curvatures = curvatures_.data + first_row;
  dispatch<double>([=, &summary]<class V>() WILKS_KERNEL {
    V min_information(infinity<double>), max_information(0);
    // A row of weight 0 can have infinite or NaN results, so they are replaced, and not multiplied by the weight.
    for_each_pack<V>(row_count, [=, &min_information, &max_information]<class U>(Index i) WILKS_KERNEL {
      const U zero(0), weight = load<U>(&weights[i]), deviance = load<U>(rows.deviance + i);
      const U score = load<U>(rows.score + i), expected = load<U>(rows.information + i);
      const U observed = expected - score * (load<U>(means.bend + i) - load<U>(rows.variance_slope + i));
      const U information = select(weight > zero, larger(observed, U(0.01) * expected), zero);
      const U derivative = select(weight > zero, -weight * score, zero);
      store(held_out_deviances + i, select(load<U>(&held_out_weights[i]) > zero, deviance, zero));
      store(rows.deviance + i, select(weight > zero, deviance, zero));
      store(&eta[i], derivative);
      store(derivatives + i, derivative);
      store(curvatures + i, weight * information);
      min_information = smaller(min_information, V(select(weight > zero, information, U(infinity<double>))));
      max_information = larger(max_information, V(information));
    });
    summary.min_information = reduce_min(min_information);
    summary.max_information = reduce_max(max_information);
  });
  summary.value = dot<double>(weights, {rows.deviance, row_count}) / 2;
  summary.held_out_deviance = dot<double>(held_out_weights, {held_out_deviances, row_count});
  summary.weight_sum = sum_entries({curvatures, row_count});
  chunk.summaries[point].merge(summary);
}

/// No category is a reference, and 1 - p is computed as the sum of the other probabilities. The derivatives therefore
/// keep their relative accuracy as p tends to 1.
void ElasticNetLoss::evaluate_multinomial_rows(Chunk& chunk) {
  constexpr double max_information = 0.5;  // No eigenvalue of a row's information is larger.
  const Index first_row = chunk.first_row, row_count = chunk.row_count;
  const MatrixView<double> eta = chunk.eta;
  const std::span<double> y = chunk.arrays.column(0), log_densities = chunk.arrays.column(1);
  const std::span<double> complements = chunk.arrays.column(2);  // 1 - p of the observed category.
  std::ranges::fill(std::ranges::copy(data_.y.subspan(first_row, row_count), y.begin()).out, y.end(), 0.0);
  const std::span<double> traces = chunk.arrays.column(3);  // Within a factor of 2 of that of the information.
  // Replaces eta by the probabilities.
  dispatch<double>([=]<class V>() WILKS_KERNEL {
    for (Index i = 0; i < row_count; i += lanes<V>) {
      V max_eta = load<V>(&eta(i, 0));
      for (Index k = 1; k < eta.columns; ++k) max_eta = larger(max_eta, load<V>(&eta(i, k)));
      V observed_eta(0), sum(0), other_sum(0);
      for (Index k = 0; k < eta.columns; ++k) {
        const V shifted_eta = load<V>(&eta(i, k)) - max_eta, term = exp(shifted_eta);
        const auto is_observed = load<V>(&y[i]) == V(static_cast<double>(k));
        observed_eta = select(is_observed, shifted_eta, observed_eta);
        other_sum += select(is_observed, V(0), term);
        sum += term;
        store(&eta(i, k), term);
      }
      const V normalizer = V(1) / sum;
      for (Index k = 0; k < eta.columns; ++k) store(&eta(i, k), load<V>(&eta(i, k)) * normalizer);
      store(&complements[i], other_sum * normalizer);
      store(&traces[i], V(2) * (sum - V(1)) * normalizer);
      store(&log_densities[i], observed_eta - log(sum));
    }
  });
  const In<double> weights = weights_.subspan(first_row, row_count);
  Summary summary{.value = -dot<double>(weights, log_densities),
                  .held_out_deviance = -2 * dot<double>(held_out_weights_.subspan(first_row, row_count), log_densities),
                  .weight_sum = dot<double>(weights, traces),
                  .max_information = max_information};
  for (Index k = 0; k < eta.columns; ++k) {
    const std::span<double> column = eta.column(k).first(row_count);
    summary.min_information = smaller(summary.min_information, std::ranges::min(column));
    copy_vector<double>(column, curvatures_.column(k).subspan(first_row));
    for (Index i = 0; i < row_count; ++i)
      column[i] = weights[i] * (y[i] == static_cast<double>(k) ? -complements[i] : column[i]);
    copy_vector<double>(column, derivatives_.column(k).subspan(first_row));
  }
  chunk.summaries[0].merge(summary);
}

void ElasticNetLoss::evaluate_points(std::span<Point> points) {
  multiply_by_design(points, [&](Chunk& chunk) {
    if (is_multinomial()) return evaluate_multinomial_rows(chunk);
    // The first point is the last to write derivatives_ and curvatures_.
    for (Index point = points.size(); point-- > 0;) evaluate_glm_rows(chunk, point);
  });
  for (Point& point : points) {
    if (!is_finite(point.summary.weight_sum)) point.summary.value = infinity<double>;
    point.evaluation_count = is_finite(point.summary.value) ? point.evaluation_count + 1 : 0;
  }
  summary_ = points[0].summary;
  weight_change_.reset();
}

void ElasticNetLoss::evaluate(std::span<double> x, Out<double> gradient) {
  Point point{.x = x, .gradient = gradient};
  evaluate_points({&point, 1});
}

void ElasticNetLoss::complete_gradient(Out<double> gradient) {
  constexpr Index max_row_count = 8 * block_row_count;
  design_.select_columns(is_working_column_, false, other_columns_);
  const Index predictor_count = dimensions_.predictor_count;
  for (Index first_row = 0; first_row < weights_.size(); first_row += max_row_count) {
    const Index row_count = std::min(max_row_count, weights_.size() - first_row);
    design_.add_transposed_product(other_columns_, derivatives_.block(first_row, 0, row_count, predictor_count),
                                   first_row, raw_sums_);
  }
  for (Index k = 0; k < predictor_count; ++k)
    design_.convert_from_raw(other_columns_, raw_sums_.column(k), gradient.subspan(k * dimensions_.column_count));
}

/// By the Cauchy-Schwarz inequality, z'u has changed by at most |z| times the change of u. A column for which that
/// keeps the bound below the threshold is not read.
void ElasticNetLoss::estimate_other_gradient(double threshold, Out<double> gradient, Out<double> errors) {
  std::ranges::fill(errors, 0.0);
  if (screening_copy_ == nullptr) return complete_gradient(gradient);
  for (Index k = 0; k < dimensions_.predictor_count; ++k) {
    const In<double> u = derivatives_.column(k);
    add_multiple<double>(-1, u, screened_derivatives_.column(k));
    const double change = norm<double>(screened_derivatives_.column(k));
    copy_vector<double>(u, screened_derivatives_.column(k));

    const Index first = k * dimensions_.column_count;
    const std::span<double> estimates = gradient.subspan(first), bounds = gradient_bounds_.subspan(first);
    Index count = 0;
    for (Index j = 0; j < dimensions_.column_count; ++j) {
      bounds[j] += is_working_column_[j] ? infinity<double> : change * screening_copy_->bound_column_norm(design_, j);
      if (bounds[j] < threshold) {
        errors[first + j] = larger(bounds[j] - abs(estimates[j]), smallest_normal<double>);
      } else if (!is_working_column_[j]) {
        other_columns_.dense_columns[count++] = j;
      }
    }
    const std::span<const Index> indices = other_columns_.dense_columns.first(count);
    screening_copy_->estimate_products(design_, u, indices, screening_scratch_, estimates, errors.subspan(first));
    for (const Index j : indices) bounds[j] = abs(estimates[j]) + errors[first + j];
  }
}

double ElasticNetLoss::compute_derivative(Index coefficient) {
  design_.load_column(coefficient % dimensions_.column_count, 0, row_scratch_);
  return dot<double>(row_scratch_, derivatives_.column(coefficient / dimensions_.column_count));
}

}  // namespace wilks::internal
