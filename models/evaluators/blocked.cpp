#include "blocked.hpp"

#include <algorithm>

namespace wilks::internal {

template <Scalar T>
DiagonalBlock find_diagonal_block(const Design<T>& design) {
  DiagonalBlock largest;
  Index first_column = 0;
  for (const Term<T>& term : design.terms) {
    const DiagonalBlock block{first_column, term.columns()};
    const bool is_diagonal = !term.is_dense() && term.width() == 1 && !term.has_contrasts();
    if (is_diagonal && block.saves_work() && block.count > largest.count) largest = block;
    first_column += term.columns();
  }
  return largest;
}

template <Scalar T>
void BlockedEvaluator<T>::reset(Index row_count, QuadraticPenalty<T> penalty) {
  penalty_ = penalty;
  row_count_ = row_count;
  allows_single_precision_ = mixed_precision::get_column_count<T>(sums.rows.get_shape()) > 0 && !is_small();
}

template <Scalar T>
PassStatistics<T> BlockedEvaluator<T>::accumulate(const Request& request, NormalEquations<T>& equations,
                                                  Out<T> lagged_step) {
  if (equations.arrow && request.factorization == Factorization::rank_revealing)
    return reveal_arrow_rank(request, equations);
  return accumulate_in_position_order(request, equations, lagged_step);
}

/// Of a dependent set of columns, this excludes the one that the factor eliminates last.
template <Scalar T>
PassStatistics<T> BlockedEvaluator<T>::accumulate_in_position_order(const Request& request,
                                                                    NormalEquations<T>& equations, Out<T> lagged_step) {
  PassStatistics<T> statistics;
  if (request.factorization == Factorization::none) {
    statistics = sums.sum_score(request.beta, request.compute_weights, equations.score);
    add_penalty(request.beta, statistics, equations);
    return statistics;
  }
  const bool is_rank_revealing = request.factorization == Factorization::rank_revealing;
  if (equations.needs_qr() && !is_rank_revealing) return accumulate_qr(request, equations);

  // Cholesky may lose half the digits, which leaves the six that a fit promises, but only a quarter where QR is cheap.
  equations.max_cholesky_condition = is_small() ? 1 / epsilon_to<T>(1, 4) : half_digits_condition<T>;
  const auto is_past_cutoff = [&](T cutoff) {
    return !is_finite(statistics.deviance) || statistics.deviance + statistics.penalty > cutoff;
  };
  if (request.factorization == Factorization::approximate && allows_single_precision_) {
    statistics = accumulate_cholesky(request, BlockStorage::single, equations);
    const bool is_in_range = statistics.working_weight_sum > mixed_precision::min_weight_sum<T> &&
                             is_finite(dot<T>(equations.score, equations.score));
    if ((equations.is_factored && is_in_range) || is_past_cutoff(infinity<T>)) return statistics;
    allows_single_precision_ = false;
  }
  statistics = accumulate_cholesky(request, BlockStorage::native, equations, lagged_step);
  if (is_rank_revealing && !equations.is_factored) {
    exclude_exact_dependencies(request, statistics.working_weight_sum, equations);
  }
  return equations.is_factored || is_past_cutoff(request.qr_cutoff) ? statistics : accumulate_qr(request, equations);
}

template <Scalar T>
PassStatistics<T> BlockedEvaluator<T>::accumulate_cholesky(const Request& request, BlockStorage storage,
                                                           NormalEquations<T>& equations, Out<T> lagged_step) {
  PassStatistics<T> statistics = sums.sum_gram_matrix(request.beta, request.compute_weights, equations.score, storage);
  add_penalty(request.beta, statistics, equations);
  if (!lagged_step.empty()) {
    std::ranges::copy(equations.score, lagged_step.begin());
    equations.get_factor_view().solve_cross_product(lagged_step);
  }
  equations.sum_error = storage == BlockStorage::single ? mixed_precision::sum_error<T> : 0;
  equations.is_factored = false;
  if (is_finite(statistics.deviance)) factor_gram_matrix(equations);
  return statistics;
}

/// Completes the statistics and the score of a pass.
template <Scalar T>
void BlockedEvaluator<T>::add_penalty(In<T> beta, PassStatistics<T>& statistics, NormalEquations<T>& equations) const {
  equations.has_whitened_score = false;
  if (!penalty_) return;
  penalty_([&](Index first_column, In<T> entries) {
    const T product = dot<T>(entries, beta.subspan(first_column, entries.size()));
    statistics.penalty += product * product;
    add_multiple<T>(-product, entries, equations.score.subspan(first_column, entries.size()));
  });
}

/// Factors the last Z'WZ plus the penalty's matrix, with the diagonal multiplied by 1 + relative_shift.
template <Scalar T>
void BlockedEvaluator<T>::factor_gram_matrix(NormalEquations<T>& equations, T relative_shift) {
  const bool is_positive_definite = equations.arrow ? factor_arrow_gram_matrix(equations, relative_shift)
                                                    : factor_dense_gram_matrix(equations, relative_shift);
  const T condition = is_positive_definite
                          ? equations.get_factor_view().estimate_condition(sums.rows.get_kernel_scratch())
                          : infinity<T>;
  equations.is_factored =
      condition <= (equations.sum_error > 0 ? mixed_precision::max_condition<T> : equations.max_cholesky_condition);
  equations.condition = equations.is_factored ? condition : 1;
}

template <Scalar T>
bool BlockedEvaluator<T>::factor_dense_gram_matrix(NormalEquations<T>& equations, T relative_shift) {
  const MatrixView<T> r = equations.get_factor();
  sums.copy_gram_matrix(r);
  DiagonalBlock diagonal_block = find_diagonal_block(sums.rows.get_data().x);
  if (penalty_) {
    penalty_([&](Index first_column, In<T> entries) {
      const Index end_column = first_column + entries.size();
      const bool overlaps =
          first_column < diagonal_block.first + diagonal_block.count && end_column > diagonal_block.first;
      if (overlaps && entries.size() > 1) diagonal_block = {};
      for (Index k = 0; k < entries.size(); ++k) {
        add_multiple<T>(entries[k], entries.first(k + 1), r.column(first_column + k).subspan(first_column, k + 1));
      }
    });
  }
  for (Index j = 0; j < r.columns; ++j) {
    r(j, j) += relative_shift * r(j, j);
    equations.column_norms[j] = sqrt(abs(r(j, j)));
  }
  const bool is_singular = !penalty_ && relative_shift == 0 &&
                           static_cast<Index>(std::ranges::count(equations.is_excluded, false)) > row_count_;
  return !is_singular && cholesky<T>(r, diagonal_block, equations.is_excluded, sums.rows.get_kernel_scratch());
}

/// A dense column, or a coded term, changes a row's eta by at most its largest value times its largest change. These
/// are added in quadrature, which estimates the worst row but does not bound it. The first term often changes every
/// row, and is added in full.
template <Scalar T>
T BlockedEvaluator<T>::estimate_eta_change(In<T> step) const {
  T first_change = 0;
  T sum_of_squares = 0;
  sums.rows.get_raw_columns().for_each_term([&](const Term<T>& term, const auto& offsets) {
    const In<T> changes = step.subspan(offsets.coefficient, term.columns());
    const In<T> sizes = sums.get_column_sizes().subspan(offsets.value, term.width());
    for (Index k = 0; k < (term.is_dense() ? sizes.size() : 1); ++k) {
      const T change =
          term.is_dense() ? abs(changes[k]) * sizes[k] : find_max_magnitude<T>(changes) * find_max_magnitude<T>(sizes);
      if (offsets.coefficient + k == 0) {
        first_change = change;
      } else {
        sum_of_squares += change * change;
      }
    }
  });
  return first_change + sqrt(sum_of_squares);
}

/// The costs are for one row, in multiply-adds of the matrix kernel. They depend only on the problem, so a fit takes
/// the same steps on every processor.
template <Scalar T>
T BlockedEvaluator<T>::estimate_factorization_cost(const NormalEquations<T>& equations) const {
  const Shape& shape = sums.rows.get_shape();
  const Data<T>& data = sums.rows.get_data();
  const auto columns = static_cast<T>(shape.get_border_size());
  const auto dense = static_cast<T>(shape.dense_columns);
  const auto coded = static_cast<T>(shape.row_width) - dense;
  const auto rows = static_cast<T>(row_count_);
  const bool is_subsample = sums.rows.is_subsample();
  const T load_cost = data.source != nullptr && !is_subsample ? 250 : is_subsample || rows * dense < T(2e6) ? 8 : 18;
  const T score_cost = 75 + load_cost * dense + std::max(load_cost, T(25)) * coded;

  T matrix_cost = dense * dense / (allows_single_precision_ ? T(3.5) : 2) + 6 * coded * (coded + dense);
  if (equations.needs_qr())
    matrix_cost = has_dense_qr_ ? matrix_cost + score_cost + 2 * dense * dense : 2 * columns * columns;
  const auto eliminated = static_cast<T>(shape.eliminated_columns);
  const T general_columns =
      columns + (shape.has_elimination() ? 2 * eliminated : -static_cast<T>(find_diagonal_block(data.x).count));
  const T cholesky_cost = columns * columns * (general_columns + 500) / 4 + 50 * eliminated * (columns + 10);
  return (matrix_cost + cholesky_cost / rows) / score_cost;
}

template DiagonalBlock find_diagonal_block(const Design<float>&);
template DiagonalBlock find_diagonal_block(const Design<double>&);
template class BlockedEvaluator<float>;
template class BlockedEvaluator<double>;

}  // namespace wilks::internal
