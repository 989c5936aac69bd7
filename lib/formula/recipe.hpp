#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../../models/smooths/smooth.hpp"
#include "expression.hpp"

namespace wilks {

/// How a factor's levels become columns, in a term that does not need an indicator for each.
struct Contrasts {
  enum class Kind { treatment, polynomial, sum, helmert };

  Kind kind = Kind::treatment;
  Index base = 0;          ///< The index of the reference level of treatment contrasts.
  Index column_count = 0;  ///< How many of the leading columns are kept, or 0 for all.

  /// Whether the columns are the indicators of every level but the first.
  bool is_default() const { return kind == Kind::treatment && base == 0 && column_count == 0; }
};

/// A value that a formula computes from a table: `x`, `log(x)`, `poly(x, 3)`, `factor(g)`.
struct Variable {
  Expression expression{};
  std::vector<std::string> levels{};  ///< A factor's levels. Empty for numbers.
  Contrasts contrasts{};
  Index width = 1;  ///< Columns of numbers: those of a basis such as poly(), or 2 for cbind().
  /// What follows the variable's name in the name of each column or contrast. Empty for the default.
  std::vector<std::string> column_suffixes{};

  bool is_factor() const { return !levels.empty(); }
};

/// One variable's part in a term.
struct TermPart {
  Index variable = 0;       ///< Its index in Recipe::variables.
  bool all_levels = false;  ///< A factor gets an indicator for every level, instead of contrasts.
};

/// One variable of a spline. A saved model has only its expression.
struct SmoothArgument {
  Expression expression{};
  Index basis_size = 10;  ///< k
  bool is_cyclic = false;
  std::array<double, 2> limits{not_a_number<double>, not_a_number<double>};
};

/// A call of s(), te() or ti(). The core's Smooth defines the terms.
struct SmoothVariable {
  std::string name{};  ///< As in mgcv: s(x), te(x,z), s(x):f.
  std::string text{};  ///< The whole call. A saved model does not have it.
  SmoothKind kind = SmoothKind::spline;
  std::vector<SmoothArgument> margins{};
  std::optional<Expression> multiplier{};  ///< A numeric `by`, or the variable of a random slope.
  /// A factor as `by`, or the groups of a random effect. That has one more group, for any level that the fit lacks.
  std::optional<Variable> groups{};
  bool omits_first_level = false;  ///< An ordered `by` has no spline for its first level.
  std::vector<double> lambdas{};   ///< Empty if they are to be estimated.
  bool penalizes_null_space = false;
  bool is_excluded = false;  ///< Set by without_random_effects. The term is then 0, and reads no column.
  SplineShape shape = SplineShape::unconstrained;  ///< A saved model does not have it.

  const std::string& label() const { return name; }
  bool is_random() const { return kind == SmoothKind::random; }
  Index get_group_count() const { return groups ? groups->levels.size() + is_random() - omits_first_level : 0; }

  /// The margins, then any multiplier, then any groups.
  std::vector<Expression*> list_expressions();
  std::vector<const Expression*> list_expressions() const;
};

/// The design specification: the terms, levels and transform state that map a table to a model's columns. It has no
/// rows.
struct Recipe {
  Variable response{};  ///< If it is a factor, its levels are failure and success, or the categories.
  bool intercept = true;
  std::vector<Variable> variables{};
  /// Each term's columns are the products of its parts' columns, with the first part varying fastest.
  std::vector<std::vector<TermPart>> terms{};
  std::vector<Expression> offsets{};  ///< Their sum is the offset.
  std::vector<SmoothVariable> smooths{};
  /// The predictors' columns that held text. Read them as text from another file, even if it has only such as "01".
  std::vector<std::string> text_columns{};
};

/// What becomes of a new row with a level that the fit did not have.
enum class UnseenLevels {
  error,    ///< The call fails, and names the row and the level.
  missing,  ///< The level is a missing value.
};

/// The coefficients and design terms of one formula term, for analysis of deviance.
struct TermLayout {
  std::string label;
  Index first_coefficient = 0;
  Index coefficients = 0;
  Index first_design_term = 0;  ///< Its index in Design::terms. A few interactions take several.
  Index design_terms = 0;
  bool contained = false;  ///< A higher term has all its variables, so it is not to be dropped alone.
};

namespace internal {

/// The columns that prediction reads.
UsedColumns find_predictor_columns(const Recipe& recipe);

/// The label of each entry of GamFit::smooths: that of its term, followed by any level of a `by` factor.
std::vector<std::string> list_smooth_labels(const Recipe& recipe);

/// The names of the coefficients, "(Intercept)" first. Fails if the recipe is inconsistent or past a limit.
Expected<std::vector<std::string>> make_coefficient_names(const Recipe& recipe, bool allows_wide_design = true);

namespace formulas {

std::string format_term_label(const Recipe& recipe, const std::vector<TermPart>& term);
Index count_variable_columns(const Variable& variable, bool all_levels);
/// The message also names the largest factor, unless `levels` is 0.
Failure make_coefficient_limit_error(const std::string& term, const Expression& factor, Index levels, Index limit);

}  // namespace formulas
}  // namespace internal
}  // namespace wilks
