#pragma once

#include "../../models/regression/prediction.hpp"
#include "bridge.hpp"

// The conversions that GLMs and additive models share.

namespace wilks::internal::c {

template <Scalar T, class CGlm>
inline wilks_status export_fit(const GlmFit<T>& fit, CGlm& out, wilks_error* error) {
  out = {fit.coefficients.size(),
         fit.rank,
         fit.iterations,
         fit.coefficients.data(),
         fit.std_errors.data(),
         fit.covariance.data,
         fit.observations,
         fit.df_residual,
         fit.df_null,
         fit.deviance,
         fit.null_deviance,
         fit.dispersion,
         fit.log_likelihood,
         fit.aic,
         fit.bic,
         fit.options.family.parameter,
         &fit,
         {}};
  if (fit.status == Status::boundary) return report(WILKS_BOUNDARY, "a mean is on the boundary of its range", error);
  if (fit.status == Status::separated) return report(WILKS_SEPARATED, "some coefficients are infinite", error);
  if (fit.status == Status::not_converged) return report(WILKS_NOT_CONVERGED, "the fit did not converge", error);
  return succeed(error);
}

template <Scalar T, class COptions>
inline Result<PredictOptions<T>> predict_options_from(const COptions& given) {
  static_assert(WILKS_LINK_SCALE == static_cast<int>(Scale::link));
  static_assert(WILKS_PREDICTION_INTERVAL == static_cast<int>(IntervalKind::prediction));
  if (has_unknown_fields(given.reserved)) return unknown_fields;
  if (given.scale > WILKS_LINK_SCALE || given.interval > WILKS_PREDICTION_INTERVAL) {
    return make_error(Error::Code::bad_option, "options.scale or options.interval is not a value of its enumeration");
  }
  if (given.level != 0 && given.interval == WILKS_NO_INTERVAL) {
    return make_error(Error::Code::bad_option, "options.level requires options.interval");
  }
  PredictOptions<T> options{.scale = static_cast<Scale>(given.scale),
                            .interval = static_cast<IntervalKind>(given.interval),
                            .std_errors = given.skip_std_errors == 0};
  if (given.level != 0) options.level = given.level;
  return options;
}

}  // namespace wilks::internal::c
