#pragma once

#include "reml_search.hpp"

namespace wilks::internal::additive {

/// The REML criterion can have several local minima. From the first one, this minimizes the LocalReml from other
/// deterministic starts, which needs no rows, and refits only where that predicts a distinct and competitive minimum.
template <Scalar T>
class GlobalRemlSearch : public RemlSearch<T> {
 public:
  using RemlSearch<T>::fitter;

  constexpr GlobalRemlSearch(const Shape& shape, const SearchSize& size, Workspace& workspace)
      : RemlSearch<T>(shape, size, workspace),
        best_beta_(workspace.allocate<T>(shape.columns)),
        best_lambdas_(workspace.allocate<T>(size.penalty_count)),
        scan_memory_(workspace.allocate<std::byte>(
            get_array_bytes<LocalReml<T>>(Index{1}, BorderedSize{0, 0, size.max_range_count}))) {}

  /// Moves the lambdas to the lowest minimum that is found. False if none was reached.
  bool choose_lambdas();

 private:
  using RemlSearch<T>::local_model, RemlSearch<T>::penalties;
  enum class RestartOutcome { no_improvement, improved, failed };

  /// The Laplace approximation fails there, and can fall without limit as lambda vanishes, so it ranks no minima.
  bool is_on_boundary() const { return fitter.objective.get_estimate().is_on_boundary; }
  RestartOutcome try_restarts();
  std::optional<T> scan_penalty(Index k, T direction);
  RestartOutcome try_restart();

  std::span<T> best_beta_, best_lambdas_;
  std::span<std::byte> scan_memory_;  ///< For the LocalReml of one penalty.
};

}  // namespace wilks::internal::additive
