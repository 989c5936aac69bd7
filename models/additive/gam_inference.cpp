#include "gam_inference.hpp"

#include "../inference/wilks_test.hpp"

namespace wilks {

using namespace internal;

template <Scalar T>
Result<void> use_additive_sandwich(GamFit<T>& fit, SandwichOptions options, Workspace& workspace) {
  options.adds_penalty_bias = true;
  if (const auto applied = use_sandwich<T>(fit, options, workspace);
      !applied || (fit.factored_covariance ? !fit.factored_covariance->is_sandwich : fit.sandwich_root.rows == 0))
    return applied;
  for (FittedSmooth<T>& smooth : fit.smooths) {
    if (smooth.basis.is_random()) continue;
    if (get_required_bytes<additive::TestArrays<T>>(smooth.coefficient_count) >=
        workspace.remaining() + Workspace::alignment)
      return workspace_too_small;
    smooth.test = additive::test_smooth<T>(fit, smooth, {}, workspace);
  }
  return {};
}

template <Scalar T>
Test<T> compare_additive_fits(const AdditiveFitSummary<T>& reduced, const AdditiveFitSummary<T>& full,
                              const GamFit<T>& whole) {
  const T difference = full.test_df - reduced.test_df;
  if (is_nan(difference)) return {};
  const T min_df = larger(full.unpenalized_count - reduced.unpenalized_count, T(1));
  const T df = full.rank == reduced.rank ? 0 : larger(difference, min_df);
  const T dispersion_df = whole.estimates_dispersion() ? whole.observations - whole.test_df : infinity<T>;
  return wilks_test(reduced.deviance - full.deviance, df, whole.dispersion, dispersion_df);
}

template <Scalar T>
DevianceRow<T> make_additive_deviance_row(const AdditiveFitSummary<T>& reduced, const AdditiveFitSummary<T>& full,
                                          const AdditiveFitSummary<T>& row_model, const GamFit<T>& whole,
                                          TestKind kind) {
  Test<T> test = compare_additive_fits(reduced, full, whole);
  if (kind == TestKind::f) {
    test.statistic /= test.df;
  } else {
    test = refer_to_chi_squared(test);
  }
  return {.df = test.df,
          .deviance = reduced.deviance - full.deviance,
          .residual_df = whole.observations - row_model.test_df,
          .residual_deviance = whole.deviance + (row_model.deviance - AdditiveFitSummary<T>(whole).deviance),
          .test = test,
          .aic = row_model.aic,
          .bic = row_model.bic};
}

template Result<void> use_additive_sandwich(GamFit<float>&, SandwichOptions, Workspace&);
template Result<void> use_additive_sandwich(GamFit<double>&, SandwichOptions, Workspace&);
template Test<float> compare_additive_fits(const AdditiveFitSummary<float>&, const AdditiveFitSummary<float>&,
                                           const GamFit<float>&);
template Test<double> compare_additive_fits(const AdditiveFitSummary<double>&, const AdditiveFitSummary<double>&,
                                            const GamFit<double>&);
template DevianceRow<float> make_additive_deviance_row(const AdditiveFitSummary<float>&,
                                                       const AdditiveFitSummary<float>&,
                                                       const AdditiveFitSummary<float>&, const GamFit<float>&,
                                                       TestKind);
template DevianceRow<double> make_additive_deviance_row(const AdditiveFitSummary<double>&,
                                                        const AdditiveFitSummary<double>&,
                                                        const AdditiveFitSummary<double>&, const GamFit<double>&,
                                                        TestKind);

}  // namespace wilks
