#pragma once

#include "translator.hpp"

namespace wilks::internal::exporting {

/// Each overload emits C that computes eta without the offsets, and returns the C expression for it.
std::string write_eta(CodeWriter& writer, Translator& translator, const RegressionPredictor& model);
std::string write_eta(CodeWriter& writer, Translator& translator, const SplinePredictor& model);
std::string write_eta(CodeWriter& writer, Translator& translator, const NetPredictor& model);

/// Returns the C function that inverts a monotone spline, to follow that of eta. It is empty for any other model.
std::string format_inverse_function(const ExportOptions& options, const SavedModel& model);

/// Emits C that sets `sums.sum[k]` to the product of sums[k] with the model's centered columns. It returns NaN unless
/// those after the first `eta_count` are within 2 of 0.
void write_sums(CodeWriter& writer, Translator& translator, const RegressionPredictor& model,
                const std::vector<std::vector<double>>& sums, Index eta_count);

/// The C expression for the inverse of a link at the variable `eta`.
std::string format_inverse_link(CodeWriter& writer, std::string_view link);

/// Emits the body of the function that computes the linear predictors, and returns the header's public functions.
std::string write_joint_functions(CodeWriter& writer, Translator& translator, const JointPredictor& model);

}  // namespace wilks::internal::exporting
