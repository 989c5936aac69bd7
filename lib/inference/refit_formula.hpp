#pragma once

#include "../model/joint.hpp"

namespace wilks::internal {

/// The options of `fit` for another model, which estimates any theta again.
GlmOptions<double> make_refit_options(const GlmFit<double>& fit, Executor* executor);

/// Fits `formula` with the table and options of `fit`, leaving out the rows that `fit` left out.
Expected<Fit> refit_formula(const Fit& fit, std::string_view formula, Executor* executor);
Expected<Gam> refit_formula(const Gam& fit, std::string_view formula, Executor* executor);
Expected<JointGlm> refit_formula(const JointGlm& fit, std::string_view formula, Executor* executor);
/// The same for the formula of one linear predictor, which is given as `~ terms`.
Expected<JointGlm> refit_predictor_formula(const JointGlm& fit, Index predictor, const std::string& formula,
                                           Executor* executor);

}  // namespace wilks::internal
