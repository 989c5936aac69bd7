#pragma once

#include <cstdint>

#include "../../linalg/sort.hpp"
#include "gam.hpp"

namespace wilks {

/// Whether the deviance residuals still vary smoothly with a smooth's variable, as they do if its k is too small.
template <Scalar T>
struct BasisCheck {
  /// Half the mean squared difference of the residuals that are adjacent in x, over the mean squared residual. It is
  /// near 1 if they are independent of x, and less if a pattern remains.
  T index = not_a_number<T>;
  T p_value = not_a_number<T>;  ///< The fraction of random orders of the residuals that have a lower index.
};

struct BasisCheckOptions {
  Index max_sample_size = 5000;  ///< More observations than this are sampled.
  Index permutation_count = 400;
  std::uint64_t seed = 1;
};

/// Fills one entry of `checks` for each of the `smooths` that were fitted. That of a random effect is NaN.
template <Scalar T>
Result<void> check_basis_sizes(const GamFit<T>& fit, Smooths<T> smooths, const BasisCheckOptions& options,
                               std::span<BasisCheck<std::type_identity_t<T>>> checks, Workspace scratch);

namespace internal::additive {

template <Scalar T>
struct BasisCheckArrays {
  std::span<Index> rows;
  std::span<T> residuals, ordered_residuals;
  std::span<SortItem<T>> order, sort_buffer;

  constexpr BasisCheckArrays(Index sample_size, Workspace& workspace)
      : rows(workspace.allocate<Index>(sample_size)),
        residuals(workspace.allocate<T>(sample_size)),
        ordered_residuals(workspace.allocate<T>(sample_size)),
        order(workspace.allocate<SortItem<T>>(sample_size)),
        sort_buffer(workspace.allocate<SortItem<T>>(get_sort_scratch_count(sample_size))) {}
};

}  // namespace internal::additive

template <Scalar T>
constexpr Index basis_check_workspace_bytes(const BasisCheckOptions& options = {}) {
  return internal::get_required_bytes<internal::additive::BasisCheckArrays<T>>(options.max_sample_size);
}

}  // namespace wilks
