#include "leverage.hpp"

#include <algorithm>

#include "../../linalg/triangular.hpp"

namespace wilks::internal {

using std::string_view_literals::operator""sv;  // A plain literal would be measured by strlen.

namespace {

/// A bound on the error of a leverage near 1. A Cholesky factor's rounding error grows as the square of its condition
/// number. Unless the fit is least squares, the factor also has the working weights from before the solver's last step,
/// which differ from those at the estimate by up to the convergence tolerance.
template <Scalar T>
T estimate_leverage_error(const GlmOptions<T>& options, T condition) {
  if (options.family.name() != "gaussian"sv || options.link.name() != "identity"sv) return 4 * epsilon_to<T>(2, 5);
  return std::min(1024 * epsilon<T> * condition * condition, epsilon_to<T>(1, 2));
}

}  // namespace

template <Scalar T>
void Leverages<T>::bind(const GlmFit<T>& fit, const BlockReader<T>& rows) {
  fit_ = &fit;
  const T condition = fit.estimate.get_factor_view().estimate_condition(rows.get_kernel_scratch());
  tolerance_ = estimate_leverage_error(fit.options, condition);
  variances_ = {rows, fit.estimate.get_factor_view(), condition, buffer_};
}

template <Scalar T>
void Leverages<T>::find(Block<T>& block, T* leverages) const {
  variances_.compute(block, leverages);
  for (Index i = 0; i < block.row_count; ++i) {
    const T leverage =
        block.weight[i] / get_frequency(fit_->data, block.first_row + i) * block.fit.information[i] * leverages[i];
    leverages[i] = block.weight[i] == 0 ? 0 : leverage > 1 - tolerance_ ? 1 : leverage;
  }
}

template class Leverages<float>;
template class Leverages<double>;

}  // namespace wilks::internal
