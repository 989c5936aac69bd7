#pragma once

#include <set>

#include "../model/joint.hpp"

// The inputs of a model that adjusted means and marginal effects vary.

namespace wilks::internal {

/// Ends the name of the copy of a column that the model reads where it is differentiable.
inline constexpr std::string_view numeric_copy_suffix = " (as a number)";

/// A regression model, and the rows over which its effects are averaged.
struct ModelRows {
  SavedModel model;
  Frame frame;
  bool is_training_frame = false;

  /// Fails for a spline or a network, and for a fit whose rows are not in memory.
  static Expected<ModelRows> make(const Fit& fit);
  static Expected<ModelRows> make(const Gam& fit);
  static Expected<ModelRows> make(const JointGlm& fit);
  static Expected<ModelRows> make(const SavedModel& model, const Table& table);

  /// For a joint model it describes only the columns.
  const RegressionPredictor& get_predictor() const {
    return find_joint() ? *find_joint() : std::get<RegressionPredictor>(model.predictor);
  }
  const JointPredictor* find_joint() const { return std::get_if<JointPredictor>(&model.predictor); }
};

/// Fails for a spline or a network.
Expected<const RegressionPredictor*> find_regression_predictor(const SavedModel& model);

/// A categorical variable of the model, or a column of text.
struct CovariateFactor {
  std::string label;           ///< As the formula has it.
  std::string name;            ///< That of its column, if it is factor(column) or the like. Otherwise `label`.
  std::vector<Index> columns;  ///< Those of Covariates::table that it reads.
  std::vector<std::string> levels;
  std::vector<Code> codes;  ///< For each row.
  Index reference_level = 0;
};

/// Factors that share columns, and so cannot be varied separately. Most groups have one factor.
struct FactorGroup {
  std::vector<Index> factors;
  std::vector<Index> columns;
  /// For each combination of the factors' levels that occurs, in their order, the first row that has it.
  std::vector<Index> cell_rows;
};

/// A column that the model uses as a number.
struct NumericCovariate {
  std::string name;
  Index column;
};

/// A term, a smooth or the offset: one summand of eta.
struct EtaComponent {
  enum class Kind { term, smooth, offset };

  Kind kind;
  Index index;                 ///< Among the recipe's terms or smooths.
  std::vector<Index> columns;  ///< Those of Covariates::table that it reads.
  Index first_coefficient = 0;
  Index first_design_term = 0;  ///< Among the model's design terms, in which the smooths come last.
  Index design_term_count = 0;
};

/// Some components of eta, evaluated on a table.
struct EvaluatedComponents {
  /// In the positions of the model's design terms. Only those of the components, the intercept and random effects,
  /// which are 0, are set.
  std::vector<Term<double>> terms;
  SharedArray<double> offset;
  Memory memory;  ///< Owns the table and the frame.
};

/// The columns that a model reads, on its rows of positive weight.
///
/// Where the model is differentiable in a numeric column, it reads a separate copy. So `x + I(x > 3)` has a number and
/// a factor that vary independently, and a derivative never crosses a step.
class Covariates {
 public:
  /// Each of `factor_names` that is the label of no factor must be a column, which becomes a factor.
  static Expected<Covariates> make(const ModelRows& rows, const std::vector<std::string>& factor_names = {});

  Table table;
  std::vector<double> frequencies;  ///< Empty if all are 1.
  std::vector<CovariateFactor> factors;
  std::vector<Index> named_factors;  ///< The factor for each of `factor_names`.
  std::vector<FactorGroup> groups;
  std::vector<NumericCovariate> numbers;  ///< Without those that only the offset reads.
  std::vector<EtaComponent> components;
  std::set<std::string> date_columns;  ///< Those that the model reads through a numeric conversion.

  /// The mean and standard deviation of the values of a numeric column that are not missing.
  std::pair<double, double> compute_moments(Index column) const;

  /// Evaluates the components with these ascending indices on `new_table`, whose columns have the names of those in
  /// `table`. Fails if a row has no value.
  Expected<EvaluatedComponents> evaluate(std::span<const Index> indices, Table new_table) const;

 private:
  friend class CovariateBuilder;

  Recipe recipe_;  ///< With the names of `table`.
  std::vector<SmoothBasis<double>> bases_;
  Index design_term_count_ = 0;
};

/// Returns a column with the name and type of `source`, and its cells at `rows`.
Column gather_column(const Column& source, std::span<const Index> rows);

}  // namespace wilks::internal
