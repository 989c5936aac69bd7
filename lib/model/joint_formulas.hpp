#pragma once

#include "joint.hpp"

namespace wilks::internal {

/// Applies `change`, such as `~ . + z`, to a second formula. If there is none, the dot is an intercept.
Expected<Formula> update_second_formula(const std::optional<Formula>& formula, const Formula& main,
                                        std::string_view change);

Expected<JointFormulas> parse_joint_formulas(std::string_view formula, const JointFitOptions& options);

/// The options of the main formula's frame. The other formulas are added to `same_rows_as`.
FrameOptions make_joint_frame_options(const JointFormulas& formulas, const JointFitOptions& options);

struct JointModels {
  Model main;
  std::optional<Model> zero{}, dispersion{};
};

/// Binds each formula to the rows that are complete in all of them, and checks that the response suits the family.
Expected<JointModels> bind_joint_formulas(const JointFormulas& formulas, const SharedTable& table,
                                          const JointFitOptions& options);

}  // namespace wilks::internal
