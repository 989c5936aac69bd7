#pragma once

#include "call_arguments.hpp"

/// The functions that formulas can call, beyond those of one number. functions.cpp lists them by name.
namespace wilks::internal::formulas {

inline constexpr const char* missing_constants_message = "the constants of the fit are missing or invalid.";

/// Whether this is a call that reduces a whole column to constants, such as mean or quantile.
bool is_summary(const Expression& expression);

/// Whether this is a call that makes a category of each distinct value of its arguments.
bool is_factor_call(const Expression& expression);

/// Whether a row's value reads a column. A summary such as mean(x) does not, because its value is stored in training.
bool depends_on_column(const Expression& expression);

/// Whether this node, apart from its arguments, has state that is computed from all rows of the training table.
bool depends_on_all_rows(const Expression& expression);

/// The arguments of plogis, qlogis, pnorm or qnorm.
struct DistributionCall {
  Expression* x = nullptr;
  bool is_normal = false, is_quantile = false;
  double location = 0, scale = 1;
};
Expected<DistributionCall> read_distribution(const Evaluator& evaluator, Expression& call);

Expected<Values> reject_misplaced_list(const Evaluator& evaluator, Expression& call);

// On categories: factor_functions.cpp.
Expected<Values> call_factor(const Evaluator& evaluator, Expression& call);  // And ordered().
Expected<Values> call_relevel(const Evaluator& evaluator, Expression& call);
Expected<Values> call_as_numeric(const Evaluator& evaluator, Expression& call);  // And unclass().
Expected<Values> call_as_integer(const Evaluator& evaluator, Expression& call);
Expected<Values> call_as_character(const Evaluator& evaluator, Expression& call);  // And as.vector().
Expected<Values> call_ifelse(const Evaluator& evaluator, Expression& call);
/// Whether a call of factor() has labels but no levels, so that the levels come from the data.
bool labels_unlisted_levels(Expression call);

// With constants computed from the finite values of the training table: stateful_functions.cpp.
Expected<std::vector<double>> evaluate_summary(const Evaluator& evaluator, Expression& call);
Expected<Values> call_summary(const Evaluator& evaluator, Expression& call);
Expected<Values> call_scale(const Evaluator& evaluator, Expression& call);

/// Whether this is a call of factor() or ordered() that has the argument `levels`.
bool lists_levels(Expression call);

}  // namespace wilks::internal::formulas
