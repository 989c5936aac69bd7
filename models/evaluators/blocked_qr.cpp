#include <algorithm>

#include "../../linalg/qr.hpp"
#include "blocked.hpp"

namespace wilks::internal {
namespace {

/// The index among all columns of the k-th dense one.
template <Scalar T>
Index find_dense_column(const Design<T>& design, Index k) {
  Index first_column = 0;
  for (const Term<T>& term : design.terms) {
    if (term.is_dense() && k < term.columns()) break;
    if (term.is_dense()) k -= term.columns();
    first_column += term.columns();
  }
  return first_column + k;
}

/// Scales each row to a diagonal of 1, so that dividing by the triangle leaves an intercept unchanged.
template <Scalar T>
void make_unit_triangular(MatrixView<T> r) {
  for (Index i = 0; i < r.rows; ++i) {
    for (Index j = i + 1; j < r.columns; ++j) r(i, j) = r(i, i) != 0 ? r(i, j) / r(i, i) : 0;
    r(i, i) = 1;
  }
}

/// Multiplies the score, as a row, and R by U. That is the identity except among the dense columns, where it is the
/// unit triangular `upper`.
template <Scalar T>
void multiply_dense_columns(const Design<T>& design, InMatrix<T> upper, NormalEquations<T>& equations) {
  const MatrixView<T> r = equations.get_factor();
  for (Index k = upper.columns; k-- > 0;) {
    const Index column = find_dense_column(design, k);
    for (Index earlier = 0; earlier < k; ++earlier) {
      const Index j = find_dense_column(design, earlier);
      equations.score[column] += upper(earlier, k) * equations.score[j];
      if (equations.arrow) {
        equations.arrow->add_column_multiple(upper(earlier, k), j, column);
      } else {
        add_multiple<T>(upper(earlier, k), r.column(j).first(j + 1), r.column(column));
      }
    }
  }
}

/// The penalty |B (beta + d)|^2 is least squares in the rows [B, -B beta]. They go through `buffer`, many at a time.
template <Scalar T>
void add_penalty_rows(const QuadraticPenalty<T>& penalty, In<T> beta, MatrixView<T> augmented, MatrixView<T> buffer,
                      Workspace scratch) {
  Index row_count = 0;
  const auto flush = [&] {
    if (row_count > 0) add_rows<T>(augmented, buffer.block(0, 0, row_count, buffer.columns), scratch);
    row_count = 0;
  };
  penalty([&](Index first_column, In<T> entries) {
    for (Index j = 0; j < beta.size(); ++j) buffer(row_count, j) = 0;
    for (Index k = 0; k < entries.size(); ++k) buffer(row_count, first_column + k) = entries[k];
    buffer(row_count, beta.size()) = -dot<T>(entries, beta.subspan(first_column, entries.size()));
    if (++row_count == buffer.rows) flush();
  });
  flush();
}

}  // namespace

template <Scalar T>
PassStatistics<T> BlockedEvaluator<T>::accumulate_qr(const Request& request, NormalEquations<T>& equations) {
  const Workspace scratch = sums.rows.get_kernel_scratch();
  PassStatistics<T> statistics;
  has_dense_qr_ = dense_factor_.columns > 0 && !is_small() && !penalty_;
  if (has_dense_qr_) statistics = accumulate_dense_qr(request, equations);
  if (has_dense_qr_ && !is_finite(statistics.deviance)) return statistics;
  has_dense_qr_ = has_dense_qr_ && equations.is_factored;

  if (!has_dense_qr_ && equations.arrow) {
    statistics = update_arrow_qr(request, equations);
  } else if (!has_dense_qr_) {
    const MatrixView<T> r = equations.augmented_factor;
    set_diagonal_matrix<T>(r, 0);
    statistics = sums.update_qr(request.beta, request.compute_weights, equations.score, r);
    add_penalty(request.beta, statistics, equations);
    if (penalty_) {
      add_penalty_rows<T>(penalty_, request.beta, r, sums.rows.get_idle_block().expanded_rows, scratch);
    }
    skip_columns<T>(r, request.beta.size(), [&](Index j) { return equations.is_excluded[j]; }, scratch);
  }
  equations.has_whitened_score = true;
  equations.describe_qr_factor();
  equations.condition = equations.get_factor_view().estimate_condition(scratch);
  equations.sum_error = 0;
  return statistics;
}

/// QR would expand a large factor to dense columns, yet ill-conditioning is mostly among the numeric ones: powers of a
/// year, say. So QR finds the triangle U that makes those orthogonal, and Cholesky factors the sums of Z U^-1 as S'S.
/// If S is well conditioned, then R = S U is as accurate as if all had come from QR.
template <Scalar T>
PassStatistics<T> BlockedEvaluator<T>::accumulate_dense_qr(const Request& request, NormalEquations<T>& equations) {
  const Design<T>& design = sums.rows.get_data().x;
  const MatrixView<T> upper = dense_factor_.block(0, 0, dense_factor_.rows - 1, dense_factor_.rows - 1);
  set_diagonal_matrix<T>(dense_factor_, 0);
  sums.update_qr(request.beta, request.compute_weights, equations.score, dense_factor_, QrColumns::dense);
  const auto is_excluded = [&](Index k) { return equations.is_excluded[find_dense_column(design, k)]; };
  skip_columns<T>(upper, upper.columns, is_excluded, sums.rows.get_kernel_scratch());
  make_unit_triangular(upper);

  const auto compute_weights = [&](Block<T>& block) {
    const PassStatistics<T> block_statistics = request.compute_weights(block);
    block.z.divide_dense_by(upper, Workspace{block.kernel_scratch});
    return block_statistics;
  };
  const PassStatistics<T> statistics =
      accumulate_cholesky({request.beta, compute_weights}, BlockStorage::native, equations);
  if (!equations.is_factored) return statistics;
  equations.whiten_score();
  multiply_dense_columns<T>(design, upper, equations);
  return statistics;
}

template PassStatistics<float> BlockedEvaluator<float>::accumulate_qr(const Request&, NormalEquations<float>&);
template PassStatistics<double> BlockedEvaluator<double>::accumulate_qr(const Request&, NormalEquations<double>&);

}  // namespace wilks::internal
