#pragma once

#include "../../linalg/base/scalar.hpp"

/// The largest formulas and models that are accepted.
namespace wilks::internal::formulas {

inline constexpr Index max_formula_bytes = 200'000;
inline constexpr Index max_nesting_depth = 100;
inline constexpr Index max_term_count = 10'000;  ///< Or the table's column count, if that is larger.
inline constexpr Index max_coefficient_count = 10'000;
inline constexpr Index max_wide_coefficient_count = 200'000;  ///< With FrameOptions::allows_wide_design.
inline constexpr Index max_border_entry_count = 50'000'000;   ///< The eliminated coefficients times the others.
inline constexpr Index max_name_bytes = 20'000'000;           ///< Of all the coefficients' names together.
inline constexpr Index max_expansion_steps = 10'000'000;  ///< About the variables in all the products that are formed.
inline constexpr Index max_polynomial_degree = 30;
inline constexpr Index max_variable_width = 500;  ///< The columns of one basis, such as ns().
inline constexpr Index max_ordered_level_count = 100;
inline constexpr Index max_category_count = 200;          ///< Of a multinomial or ordinal response.
inline constexpr Index max_contrast_level_count = 1'000;  ///< Of a factor that needs a contrast matrix.
inline constexpr Index max_interaction_factor_count = 30;
inline constexpr Index max_separator_bytes = 30;  ///< Of interaction(), whose labels repeat it for each level.
inline constexpr Index max_list_length = 10'000;  ///< In c(...) or a:b.

constexpr Index get_coefficient_limit(bool allows_wide_design) {
  return allows_wide_design ? max_wide_coefficient_count : max_coefficient_count;
}

}  // namespace wilks::internal::formulas
