#include "fitting.hpp"

#include <format>

namespace wilks::internal {

Expected<void> check_response(const Model& model, const Family<double>& family) {
  const Variable& response = model.frame().recipe.response;
  if (family.traits().range == Range::unit || (!response.is_factor() && model.frame().trials.empty())) return {};
  return Failure{
      std::format("response {}: this model needs one column of numbers. For {}, use glm with the binomial family.",
                  deparse(response.expression), response.is_factor() ? "categories" : "successes and failures")};
}

Expected<void> check_options(const Model& model, const GlmOptions<double>& options) {
  if (const auto checked = check_response(model, options.family); !checked) return checked.error();
  return check_start(model.names(), options.start);
}

Expected<void> check_start(const std::vector<std::string>& names, In<double> start) {
  if (start.empty() || start.size() == names.size()) return {};
  std::string name_list;
  for (Index j = 0; j < std::min<Index>(names.size(), 10); ++j) name_list += (j == 0 ? ": " : ", ") + names[j];
  return Failure{std::format("the start has {} values, but needs {}, one for each coefficient{}{}", start.size(),
                             names.size(), name_list, names.size() > 10 ? ", ..." : "."),
                 Error::Code::bad_option};
}

Expected<Fit> fit_linear_model(const FitOptions& options, FunctionRef<Expected<Fit>()> fit_as_glm) {
  if (options.family.name() != "gaussian" || (options.link && options.link.name() != "identity")) {
    return Failure{"a linear model has the gaussian family and the identity link. Use glm for others.",
                   Error::Code::bad_option};
  }
  auto fit = fit_as_glm();
  if (fit) fit->is_linear_model = true;
  return fit;
}

}  // namespace wilks::internal
