#pragma once

#include "../../models/smooths/smooth_design.hpp"
#include "gam.hpp"

namespace wilks::internal {

/// The design terms of a frame, followed by one for each of its smooths. It borrows from the frame.
struct SmoothedDesign {
  std::vector<Term<double>> terms{};
  std::vector<smooths::SmoothDesign<double>> smooths{};
  Memory memory{};

  static Expected<SmoothedDesign> make(const Frame& frame, Executor* executor);
};

}  // namespace wilks::internal
