#pragma once

#include <variant>

#include "../../models/joint/joint_family.hpp"
#include "gam.hpp"
#include "net.hpp"
#include "spline.hpp"

namespace wilks {

// The state that prediction needs for each kind of fit: its parameters and the recipe of its model matrix.

/// The predictor of a linear, generalized linear or additive model.
struct RegressionPredictor : Owned<Predictor<double>> {
  Recipe recipe{};
  std::vector<SmoothBasis<double>> smooths{};  ///< One for each of recipe.smooths.
  bool is_separated = false;
  /// Whether the centers or `escapes` may reveal training rows, as after make_prediction_model or loading a version 1
  /// file.
  bool has_training_values = true;
};

/// A term of one of a joint model's formulas. In a multinomial model it has coefficients for every category.
struct JointTerm {
  std::string label{};  ///< With the prefix of its formula, as in "zero:age".
  std::vector<Index> coefficients{};
  bool is_contained = false;  ///< As in TermLayout.
  bool is_smooth = false;
};

/// The predictor of a model with several linear predictors. The base describes the columns of one model matrix, which
/// has the terms of all the formulas. Its `beta` is 0, and its offset belongs to the first linear predictor.
struct JointPredictor : RegressionPredictor {
  struct ColumnUse {
    Index predictor;
    Index column;
  };

  JointFamily joint_family{};
  /// One for each coefficient. Any others are offsets of later predictors, whose coefficient is 1.
  std::vector<ColumnUse> column_uses{};
  std::vector<std::string> names{};
  std::vector<double> coefficients{};  ///< NaN where aliased or infinite.
  std::vector<JointTerm> terms{};      ///< Without the smooths.
  /// JointFit::finite_coefficients and their covariance, as those of a linear model with no recipe.
  RegressionPredictor estimates{};
  /// A row for each column of JointFit::null_space, scaled to change a linear predictor by about 1.
  MatrixView<double> null_space_basis{};
  Index aliased_count = 0;
};

struct SplinePredictor {
  SplineCurve<double> curve{};
  double sigma = 0;
  double df_residual = 0;
  Recipe recipe{};
  Memory memory{};
};

struct NetPredictor {
  Network<double> network{};
  Recipe recipe{};
  Memory memory{};
};

/// A model of any kind without its table: the contents of a model file. It is cheap to copy.
struct SavedModel {
  std::string kind{};     ///< "lm", "glm", "gam", "joint", "spline" or "net".
  std::string formula{};  ///< For display only. Predictions use the recipe.
  std::variant<RegressionPredictor, SplinePredictor, NetPredictor, JointPredictor> predictor{};
  std::string weights{}, frequencies{};  ///< The expressions of the fit, which validate() applies to held-out rows.

  const Recipe& recipe() const;
};

/// Converts a fit to a model that contains no training row or cell. For a separated fit, it keeps the infinite limits
/// of factor levels and of single columns. Fails for a GLM or additive model that did not converge.
Expected<SavedModel> without_rows(const Fit& fit);
Expected<SavedModel> without_rows(const Gam& fit);
Expected<SavedModel> without_rows(const Spline& fit);
Expected<SavedModel> without_rows(const Net& fit);

/// Removes training values from a model loaded from a version 1 file. to_json, save and export_c call it.
Expected<SavedModel> without_rows(const SavedModel& model);

/// Returns the model with each random effect at 0, which is that of a typical group. It needs no column of groups.
SavedModel without_random_effects(SavedModel model);

/// The model that predict(fit, table) uses. Its estimable predictions have the same bits as those of without_rows(fit),
/// and it also keeps the limits that only the separated rows determine.
Expected<SavedModel> make_prediction_model(const Fit& fit);
Expected<SavedModel> make_prediction_model(const Gam& fit);
inline Expected<SavedModel> make_prediction_model(const Spline& fit) { return without_rows(fit); }
inline Expected<SavedModel> make_prediction_model(const Net& fit) { return without_rows(fit); }

}  // namespace wilks
