#include "tensor_product.hpp"

#include <algorithm>

namespace wilks::internal::smooths {

template <Scalar T>
void TensorProduct<T>::build(std::span<const DiagonalMargin<T>> margins) {
  const InMatrix<T> outer = margins[0].columns;
  Index inner_count = 1;
  for (const DiagonalMargin<T>& margin : margins.subspan(1)) inner_count *= margin.penalties.size();
  contrasts = column_major(contrasts.data, outer.rows * inner_count, outer.columns * inner_count);
  penalties = penalties.block(0, 0, contrasts.columns, margins.size());
  set_diagonal_matrix(contrasts, 0);

  Index column = 0;
  for (const bool takes_null_space : {true, false}) {
    null_count = column;
    for (Index product = 0; product < contrasts.columns && column < contrasts.columns; ++product) {
      const Index outer_index = product / inner_count, inner_index = product % inner_count;
      T total = penalties(column, 0) = margins[0].penalties[outer_index];
      for (Index m = 1, rest = inner_index; m < margins.size(); rest /= margins[m++].penalties.size())
        total += penalties(column, m) = margins[m].penalties[rest % margins[m].penalties.size()];
      if ((total == 0) != takes_null_space) continue;
      for (Index i = 0; i < outer.rows; ++i) contrasts(i * inner_count + inner_index, column) = outer(i, outer_index);
      ++column;
    }
  }
}

/// The null space is rotated so that only its first column has a mean. Subtracting multiples of that column from the
/// others changes no penalty, and keeps them orthogonal to the rest of the null space.
template <Scalar T>
void TensorProduct<T>::center(In<T> raw_means, Out<T> scratch) {
  const auto compute_mean = [&](Index j) { return dot<T>(raw_means, contrasts.column(j)); };
  for (Index j = 0; j < null_count; ++j) scratch[j] = compute_mean(j);
  reflect_onto_first_column<T>(contrasts.block(0, 0, contrasts.rows, null_count), scratch.first(null_count));
  const T first_mean = compute_mean(0);
  for (Index j = 1; j < contrasts.columns; ++j)
    add_multiple<T>(-compute_mean(j) / first_mean, contrasts.column(0), contrasts.column(j));
  contrasts = contrasts.block(0, 1, contrasts.rows, contrasts.columns - 1);
  penalties = penalties.block(1, 0, contrasts.columns, penalties.columns);
  --null_count;
}

template struct TensorProduct<float>;
template struct TensorProduct<double>;

}  // namespace wilks::internal::smooths
