#include "options.hpp"

#include "../design/elimination.hpp"

#include "proportions.hpp"

namespace wilks {

using namespace internal;

using std::string_view_literals::operator""sv;  // A plain literal would be measured by strlen.

template <Scalar T>
Result<void> internal::check_rows(const Data<T>& data, const Family<T>& family) {
  if (const auto checked = check_arrays(data); !checked) return checked;
  if (family.support() == Support::none) return invalid_family_parameter;
  const bool is_binomial = family.support() == Support::proportion && !family.traits().estimates_dispersion;
  return is_binomial ? check_binomial_trials(data) : Result<void>{};
}

template <Scalar T>
Result<void> internal::check_coefficient_arrays(const Design<T>& design, const GlmOptions<T>& options) {
  const char* message = nullptr;
  for (const T start : options.start) {
    if (!is_finite(start)) message = "a starting value is NaN or infinite";
  }
  for (const T ridge : options.ridge) {
    if (!(ridge >= 0 && is_finite(ridge))) message = "a ridge is negative or not finite";
  }
  for (const Index size : {options.start.size(), options.fixed.size(), options.ridge.size()}) {
    if (size != 0 && size != design.columns()) message = "start, fixed and ridge need one entry for each coefficient";
  }
  return message != nullptr ? make_error(Error::Code::bad_option, message) : check_codes(design);
}

template <Scalar T>
Result<void> internal::check_glm(const Data<T>& data, const GlmOptions<T>& options) {
  if (const auto checked = check_rows(data, options.family); !checked) return checked;
  const std::string_view family = options.family.name();
  if (options.firth && family != "binomial"sv && family != "poisson"sv) {
    return make_error(Error::Code::bad_option, "Firth's method is for the binomial and Poisson families");
  }
  if constexpr (supports_elimination) {
    if (const auto checked = check_eliminated_terms(data); !checked) return checked;
  }
  return check_coefficient_arrays(data.x, options);
}

template Result<void> internal::check_coefficient_arrays(const Design<float>&, const GlmOptions<float>&);
template Result<void> internal::check_coefficient_arrays(const Design<double>&, const GlmOptions<double>&);
template Result<void> internal::check_rows(const Data<float>&, const Family<float>&);
template Result<void> internal::check_rows(const Data<double>&, const Family<double>&);
template Result<void> internal::check_glm(const Data<float>&, const GlmOptions<float>&);
template Result<void> internal::check_glm(const Data<double>&, const GlmOptions<double>&);

}  // namespace wilks
