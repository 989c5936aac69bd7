#pragma once

#include <span>
#include <vector>

#include "../model/gam.hpp"

namespace wilks::internal {

/// Returns the frame's design terms, followed by one for each of its smooths, whose bases are `bases`. Their rows are
/// allocated in `memory`.
inline Result<std::vector<Term<double>>> make_terms_with_smooths(const Frame& frame,
                                                                 std::span<const SmoothBasis<double>> bases,
                                                                 Memory& memory, Executor* executor = nullptr) {
  std::vector<Term<double>> terms = frame.design_terms;
  const std::vector<Smooth<double>> variables = make_smooths(frame);
  for (Index k = 0; k < std::min(bases.size(), variables.size()); ++k) {
    Workspace workspace = memory.workspace(smooth_term_workspace_bytes<double>(frame.rows, bases[k]));
    const auto term = make_smooth_term<double>(bases[k], variables[k], workspace, executor);
    if (!term) return term.error();
    terms.push_back(*term);
  }
  return terms;
}

}  // namespace wilks::internal
