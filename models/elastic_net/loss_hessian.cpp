#include "loss.hpp"

// A multinomial row's information is diag(p) - p p'. Where p is near 1, the code avoids cancellation in p - p^2,
// because the singular directions of that matrix would amplify the error.

namespace wilks::internal {

void ElasticNetLoss::update_hessian() {
  copy_vector<double>(view_entries(curvatures_), view_entries(hessian_curvatures_));
  weight_change_ = 0;
}

double ElasticNetLoss::measure_weight_change() {
  if (weight_change_) return *weight_change_;
  double change = 0;
  for (Index k = 0; k < curvatures_.columns; ++k) {
    const In<double> current = curvatures_.column(k), stored = hessian_curvatures_.column(k);
    for (Index i = 0; i < current.size(); ++i) row_scratch_[i] = abs(current[i] - stored[i]);
    change += is_multinomial() ? dot<double>(row_scratch_, weights_) : sum_entries(row_scratch_);
  }
  return weight_change_.emplace(change / summary_.weight_sum);
}

void ElasticNetLoss::multiply_by_hessian(std::span<double> direction, Out<double> product) {
  Point point{.x = direction, .gradient = product};
  multiply_by_design({&point, 1}, [this](Chunk& chunk) {
    const MatrixView<double> eta = chunk.eta;
    if (!is_multinomial()) {
      for (Index i = 0; i < chunk.row_count; ++i) eta.data[i] *= hessian_curvatures_.data[chunk.first_row + i];
      return;
    }
    for (Index i = 0, row = chunk.first_row; i < chunk.row_count; ++i, ++row) {
      // Adding a constant to every eta changes no product, so that of the most probable category is made 0.
      Index mode = 0;
      for (Index k = 1; k < eta.columns; ++k) {
        if (hessian_curvatures_(row, k) > hessian_curvatures_(row, mode)) mode = k;
      }
      const double shift = eta(i, mode);
      double mean = 0;
      for (Index k = 0; k < eta.columns; ++k) mean += hessian_curvatures_(row, k) * (eta(i, k) -= shift);
      for (Index k = 0; k < eta.columns; ++k)
        eta(i, k) = weights_[row] * hessian_curvatures_(row, k) * (eta(i, k) - mean);
    }
  });
}

/// Each row's second derivative with respect to one linear predictor. The result may be in row_scratch_.
In<double> ElasticNetLoss::compute_working_weights(Index predictor) {
  if (!is_multinomial()) return hessian_curvatures_.column(0);
  std::ranges::fill(row_scratch_, 0.0);
  for (Index k = 0; k < dimensions_.predictor_count; ++k) {
    if (k != predictor) add_multiple<double>(1, hessian_curvatures_.column(k), row_scratch_);
  }
  for (Index i = 0; i < weights_.size(); ++i) row_scratch_[i] *= weights_[i] * hessian_curvatures_(i, predictor);
  return row_scratch_;
}

void ElasticNetLoss::compute_hessian_diagonal(Out<double> diagonal) {
  for (Index k = 0; k < dimensions_.predictor_count; ++k)
    design_.compute_square_sums(working_columns_, compute_working_weights(k),
                                diagonal.subspan(k * dimensions_.column_count));
}

Index ElasticNetLoss::estimate_block_gram_cost(Index known_count, Index size) const {
  return (size * size - known_count * known_count) / 16 + (working_columns_.coded_count > 0 ? 4 : 1) * size;
}

Index ElasticNetLoss::estimate_gram_cost(Index known_count, Index size) const {
  if (has_expansion_) return 0;
  return std::min(estimate_block_gram_cost(known_count, size), (size - known_count) * estimate_product_cost());
}

/// Column k of the Hessian is its product with a unit vector. That is the faster method for terms with codes.
void ElasticNetLoss::extend_gram_by_products(std::span<const Index> coefficients, Index known_count,
                                             MatrixView<double> gram) {
  std::ranges::fill(unit_vector_, 0.0);
  std::ranges::fill(product_, 0.0);
  for (Index k = known_count; k < coefficients.size(); ++k) {
    unit_vector_[coefficients[k]] = 1;
    multiply_by_hessian(unit_vector_, product_);
    unit_vector_[coefficients[k]] = 0;
    for (Index i = 0; i <= k; ++i) gram(i, k) = product_[coefficients[i]];
  }
}

/// Extends the upper triangle of A' diag(weights) A, by loading blocks of rows as dense matrices. A has the column of Z
/// of each coefficient, which `multiplies_by_probability` multiplies by the probabilities of its category.
void ElasticNetLoss::extend_gram_by_blocks(std::span<const Index> coefficients, Index known_count, In<double> weights,
                                           bool multiplies_by_probability, MatrixView<double> gram) {
  const auto multiply_entries = [](In<double> factors, Out<double> x) {
    for (Index i = 0; i < x.size(); ++i) x[i] *= factors[i];
  };
  const Index size = coefficients.size();
  const Index added_count = size - known_count;
  for (Index j = known_count; j < size; ++j) std::ranges::fill(gram.column(j).first(size), 0.0);
  for (Index first_row = 0; added_count > 0 && first_row < weights.size(); first_row += gram_block_.rows) {
    const Index row_count = std::min(gram_block_.rows, weights.size() - first_row);
    const In<double> block_weights = weights.subspan(first_row, row_count);
    const MatrixView<double> block = gram_block_.block(0, 0, row_count, size);
    const MatrixView<double> added = block.block(0, known_count, row_count, added_count);
    for (Index j = 0; j < size; ++j) {
      design_.load_column(coefficients[j] % dimensions_.column_count, first_row, block.column(j));
      const In<double> probabilities = hessian_curvatures_.column(coefficients[j] / dimensions_.column_count);
      if (multiplies_by_probability) multiply_entries(probabilities.subspan(first_row), block.column(j));
    }
    add_cross_product<double>(added, block_weights, gram.block(known_count, known_count, added_count, added_count),
                              get_scratch());
    if (known_count == 0) continue;
    for (Index j = 0; j < added_count; ++j) multiply_entries(block_weights, added.column(j));
    add_matrix_product<double>(1, block.block(0, 0, row_count, known_count).transposed(), added,
                               gram.block(0, known_count, known_count, added_count), get_scratch());
  }
}

/// One product gives -p p' for all the coefficients. Then the entries within each category are replaced.
void ElasticNetLoss::extend_multinomial_gram(std::span<const Index> coefficients, Index known_count,
                                             MatrixView<double> gram) {
  for (Index i = 0; i < weights_.size(); ++i) row_scratch_[i] = -weights_[i];
  extend_gram_by_blocks(coefficients, known_count, row_scratch_, true, gram);
  const std::span<Index> positions = category_indices_.column(0), members = category_indices_.column(1);
  for (Index category = 0; category < dimensions_.predictor_count; ++category) {
    Index size = 0, known_member_count = 0;
    for (Index k = 0; k < coefficients.size(); ++k) {
      if (coefficients[k] / dimensions_.column_count != category) continue;
      positions[size] = k;
      members[size++] = coefficients[k];
      known_member_count += Index{k < known_count};
    }
    extend_gram_by_blocks(members.first(size), known_member_count, compute_working_weights(category), false,
                          category_gram_);
    for (Index k = known_member_count; k < size; ++k) {
      for (Index j = 0; j <= k; ++j) gram(positions[j], positions[k]) = category_gram_(j, k);
    }
  }
}

void ElasticNetLoss::extend_gram_matrix(std::span<const Index> coefficients, Index known_count,
                                        MatrixView<double> gram) {
  const Index size = coefficients.size();
  const Index added_count = size - known_count;
  if (has_expansion_) {
    for (Index k = known_count; k < size; ++k) {
      for (Index i = 0; i <= k; ++i) gram(i, k) = training_expansion_.hessian(coefficients[i], coefficients[k]);
    }
  } else if (estimate_gram_cost(known_count, size) < estimate_block_gram_cost(known_count, size)) {
    extend_gram_by_products(coefficients, known_count, gram);
  } else if (is_multinomial()) {
    extend_multinomial_gram(coefficients, known_count, gram);
  } else {
    extend_gram_by_blocks(coefficients, known_count, compute_working_weights(0), false, gram);
  }
  mirror_upper(gram.block(known_count, known_count, added_count, added_count));
  copy_matrix<double>(gram.block(0, known_count, known_count, added_count).transposed(),
                      gram.block(known_count, 0, added_count, known_count));
}

void ElasticNetLoss::form_expansion(std::span<double> x, QuadraticFunction& expansion) {
  copy_vector<double>(x, expansion.origin);
  std::ranges::fill(expansion.gradient, 0.0);
  evaluate(x, expansion.gradient);
  expansion.value = summary_.value;
  update_hessian();
  extend_gram_matrix(all_columns_, 0, expansion.hessian);
}

void ElasticNetLoss::expand_least_squares(std::span<double> x) {
  for (Index j = 0; j < all_columns_.size(); ++j) all_columns_[j] = j;
  if (held_out_weight_ > 0) {
    std::swap(weights_, held_out_weights_);
    form_expansion(x, held_out_expansion_);
    std::swap(weights_, held_out_weights_);
  }
  form_expansion(x, training_expansion_);
  has_expansion_ = true;
}

/// The terms of the expansion are bounded by those of (sqrt(2 f(origin)) + sum_j |d_j| sqrt(H_jj))^2 / 2. If the value
/// is at least a millionth of that bound, it keeps about 10 digits.
bool ElasticNetLoss::evaluate_expansion(In<double> x, Out<double> gradient) {
  const auto evaluate_accurately = [&](QuadraticFunction& expansion, double& value) {
    value = expansion.evaluate(x, gradient);
    double root_bound = sqrt(2 * expansion.value);
    for (Index j = 0; j < x.size(); ++j) root_bound += abs(expansion.displacement[j]) * sqrt(expansion.hessian(j, j));
    return value > 1e-6 * root_bound * root_bound / 2;
  };
  if (!has_expansion_) return false;
  double held_out_value = 0;
  if (held_out_weight_ > 0 && !evaluate_accurately(held_out_expansion_, held_out_value)) return false;
  summary_.held_out_deviance = 2 * held_out_value;
  return evaluate_accurately(training_expansion_, summary_.value);
}

}  // namespace wilks::internal
