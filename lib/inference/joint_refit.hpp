#pragma once

#include "../model/joint.hpp"

namespace wilks::internal {

/// Refits a model with some coefficients fixed, on the calling thread.
class JointRefit {
 public:
  explicit JointRefit(const JointGlm& fit)
      : fit_(fit), fixed_(std::from_range, fit.options.fixed), start_(std::from_range, fit.finite_coefficients) {
    fixed_.resize(start_.size(), not_a_number<double>);
    if (fit.status != Status::converged) start_.clear();  // A start near a limit is a poor one for another model.
  }

  void fix_coefficient(Index index, double value) { fixed_[index] = value; }
  void set_start(std::vector<double> start) { start_ = std::move(start); }

  /// Keeps the smoothness of the fit. Otherwise it is chosen again.
  void fix_lambdas() { has_fixed_lambdas_ = true; }

  /// Fails unless the refit converges. A categorical likelihood is searched only from the start.
  Result<Owned<JointFit>> run(bool searches_globally) const {
    JointOptions options = fit_.options;
    std::vector<JointPenalty> penalties;
    for (Index k = 0; k < options.penalties.size(); ++k) {
      JointPenalty penalty = options.penalties[k];
      if (has_fixed_lambdas_) penalty.lambda = fit_.lambdas[k];
      const bool is_dropped = !has_fixed_lambdas_ && fixed_[penalty.first_coefficient] == 0;
      if (!is_dropped) penalties.push_back(penalty);
    }
    options.penalties = penalties;
    options.start = start_;
    options.fixed = fixed_;
    options.searches_globally = searches_globally && !options.family.is_categorical();
    options.fits_null_model = false;
    auto refit = fit_joint(fit_.data, options);
    if (refit && refit->status == Status::not_converged) return fit_did_not_converge;
    return refit;
  }

 private:
  const JointGlm& fit_;
  std::vector<double> fixed_, start_;
  bool has_fixed_lambdas_ = false;
};

/// Returns `job(0)`, ..., `job(count - 1)`, which run in parallel and return a Result. Fails if one runs out of memory.
template <class Value, class Job>
Expected<std::vector<Result<Value>>> run_refits(Executor* executor, Index count, const Job& job) {
  std::vector<Result<Value>> results(count, out_of_memory);
  parallel_for(executor, count, [&](Index k, Index /*worker*/) {
    results[k] = catch_bad_alloc([&]() -> Result<Value> { return job(k); }, out_of_memory);
  });
  for (const Result<Value>& result : results) {
    if (!result && result.error().code == out_of_memory.code)
      return Failure{std::string(result.error().message) + '.', out_of_memory.code};
  }
  return results;
}

}  // namespace wilks::internal
