#pragma once

#include "../evaluators/row_variances.hpp"
#include "glm.hpp"

namespace wilks::internal {

/// The diagonal of the hat matrix, h = W z' (Z'WZ)^-1 z, a block of rows at a time.
template <Scalar T>
class Leverages {
 public:
  constexpr Leverages(const Shape& shape, Workspace& workspace)
      : buffer_(RowVariances<T>::allocate_buffer(shape, workspace)) {}

  /// The fit must outlive this.
  void bind(const GlmFit<T>& fit, const BlockReader<T>& rows);

  /// Sets `leverages` for one copy of each row of a block, after Likelihood::fit_rows. One within its error of 1 is 1.
  void find(Block<T>& block, T* leverages) const;

 private:
  const GlmFit<T>* fit_ = nullptr;
  MatrixView<T> buffer_;
  RowVariances<T> variances_;
  T tolerance_ = 0;
};

/// How many copies a row stands for.
template <Scalar T>
T get_frequency(const Data<T>& data, Index row) {
  return data.frequencies.empty() ? 1 : data.frequencies[row];
}

}  // namespace wilks::internal
