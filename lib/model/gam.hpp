#pragma once

#include "glm.hpp"

namespace wilks {

/// A fitted additive model. names() covers the linear coefficients, which precede those of the smooths.
struct Gam : Owned<GamFit<double>>, Model {
  std::string sandwich_name{};  ///< Set by with_sandwich(), for example to "HC1".

  /// The label of an entry of `smooths`.
  std::string get_smooth_label(Index smooth) const { return internal::list_smooth_labels(frame().recipe)[smooth]; }
};

/// Fits a generalized additive model, whose formula may have terms such as s(x), te(x, z) and (1 | g).
Expected<Gam> gam(std::string_view formula, SharedTable table, const FitOptions& options = {});

/// Fits a formula that is already bound to a table with FrameOptions::allow_smooths.
Expected<Gam> gam(const Model& model, const GlmOptions<double>& options);

namespace internal {

/// The frame's smooths, as the core takes them.
std::vector<Smooth<double>> make_smooths(const Frame& frame);

/// Frame::format_error, for an error whose column may be that of a smooth in `fit`.
Failure format_gam_error(const Gam& fit, const Error& error);

/// Returns the linear coefficients of `fit` as a Fit, for the reports and diagnostics that the two share. The result
/// must not be refitted, because its frame has no smooths.
Fit make_penalized_glm(const Gam& fit);

}  // namespace internal
}  // namespace wilks
