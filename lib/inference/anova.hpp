#pragma once

#include "../../models/inference/analysis_of_deviance.hpp"
#include "../model/gam.hpp"

namespace wilks {

struct AnovaOptions {
  std::optional<TestKind> test{};  ///< By default F if the dispersion is estimated, and otherwise Wilks'.
  Executor* executor = nullptr;
};

/// An analysis of deviance, or of variance for a linear model.
struct DevianceTable {
  Fit fit;
  bool is_sequential = true;
  TestKind test{};
  std::vector<std::string> terms{};
  std::vector<DevianceRow<double>> rows{};
  bool is_additive = false;   ///< `fit` then has the linear coefficients, and the df_residual of the tests.
  std::string joint_model{};  ///< The family and link of a JointGlm, whose deviances are -2 log-likelihood.
};

/// Adds the terms in the formula's order.
Expected<DevianceTable> anova(const Fit& fit, const AnovaOptions& options = {});

/// Drops each term that no higher term contains.
Expected<DevianceTable> drop1(const Fit& fit, const AnovaOptions& options = {});

/// The smooths follow the linear terms. Each model chooses its own lambdas. The test is F or the likelihood ratio.
Expected<DevianceTable> anova(const Gam& fit, const AnovaOptions& options = {});
Expected<DevianceTable> drop1(const Gam& fit, const AnovaOptions& options = {});

}  // namespace wilks
