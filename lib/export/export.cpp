#include "export.hpp"

#include <algorithm>

#include "../table/names.hpp"
#include "columns.hpp"
#include "predictors.hpp"

namespace wilks {
namespace internal::exporting {
namespace {

constexpr std::string_view header_pattern = R"(// Exported by wilks from a model of kind {}: {}
//
// Fill in a $_row and pass it to $_predict. A missing number is NAN, and a missing text is a null pointer.
// The result is NAN for a missing or infinite value, for a level that the fit did not have, and for a row that the
// data do not determine. Do not compile this with -ffast-math, which assumes that no value is NAN.

#ifndef {}
#define {}

#include <math.h>

typedef struct {
{}} $_row;

{}{}
{}#endif
)";

constexpr std::string_view functions_pattern = R"(// The prediction on the scale of the link.
static inline % $_eta(const $_row *row) {
{}}

// The prediction on the scale of the response.
static inline % $_predict(const $_row *row) {
  const % eta = $_eta(row);
  return {};
}
)";

constexpr std::pair<std::string_view, std::string_view> inverse_links[] = {
    {"identity", "eta"},
    {"log", "exp@(eta)"},
    {"logit", "eta < 0 ? exp@(eta) / (1 + exp@(eta)) : 1 / (1 + exp@(-eta))"},
    {"probit", "erfc@(-eta * 0.70710678118654752@) / 2"},
    {"cauchit", "atan2@(1, -eta) * 0.31830988618379067@"},
    {"cloglog", "-expm1@(-exp@(eta))"},
    {"loglog", "exp@(-exp@(-eta))"},
    {"inverse", "1 / eta"},
    {"inverse-square", "sqrt@(1 / eta)"},
    {"sqrt", "eta < 0 ? (%)NAN : eta * eta"},
};

std::string_view get_predictor_link(const RegressionPredictor& model) { return model.link.name(); }
std::string_view get_predictor_link(const NetPredictor& model) { return model.network.link.name(); }
std::string_view get_predictor_link(const SplinePredictor& /*model*/) { return "identity"; }

template <class AnyPredictor>
std::string write_functions(CodeWriter& writer, Translator& translator, const AnyPredictor& model) {
  std::string eta = write_eta(writer, translator, model);
  for (const Expression& offset : model.recipe.offsets) eta += " + " + write_finite(writer, translator, offset);
  writer.write_line("return {};", {eta});
  return writer.expand(functions_pattern, {writer.get_body(), format_inverse_link(writer, get_predictor_link(model))});
}

std::string write_functions(CodeWriter& writer, Translator& translator, const JointPredictor& model) {
  return write_joint_functions(writer, translator, model);
}

bool is_valid_prefix(const std::string& prefix) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_identifier_character = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_'; };
  return is_letter(prefix[0]) && std::ranges::all_of(prefix, is_identifier_character);
}

Expected<std::string> write_header(const SavedModel& model, const ExportOptions& options) {
  CodeWriter writer(options);
  Translator translator(writer, model.recipe());
  writer.write_line("(void)row;");
  const std::string functions =
      std::visit([&](const auto& item) { return write_functions(writer, translator, item); }, model.predictor);
  const std::string guard = "WILKS_" + options.prefix + "_H";
  if (writer.get_failure()) return writer.get_failure()->add_prefix("the model cannot be exported: ");
  return writer.expand(header_pattern, {make_string_literal(model.kind), make_string_literal(model.formula), guard,
                                        guard, translator.get_members(), writer.get_definitions(), functions,
                                        format_inverse_function(options, model)});
}

}  // namespace

std::string format_inverse_link(CodeWriter& writer, std::string_view link) {
  for (const auto& [name, pattern] : inverse_links) {
    if (name == link) return writer.expand(pattern);
  }
  writer.fail({"the link " + quote_for_message(link) + " is not a built-in link."});
  return {};
}

}  // namespace internal::exporting

Expected<std::string> export_c(const SavedModel& model, const ExportOptions& options) {
  if (!internal::exporting::is_valid_prefix(options.prefix)) {
    return Failure{"the prefix must be a letter and then letters, digits or underscores, not " +
                       internal::quote_for_message(options.prefix) + '.',
                   Error::Code::bad_option};
  }
  const auto current = without_rows(model);
  if (!current) return current.error();
  return internal::catch_bad_alloc([&] { return internal::exporting::write_header(*current, options); });
}

}  // namespace wilks
