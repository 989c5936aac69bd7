#pragma once

#include "../inference/anova.hpp"
#include "../inference/comparison.hpp"
#include "../inference/confint.hpp"
#include "../inference/covariance.hpp"
#include "../inference/curves.hpp"
#include "../inference/diagnostics.hpp"
#include "../inference/effects.hpp"
#include "../inference/hypothesis.hpp"
#include "../inference/joint.hpp"
#include "../inference/predict.hpp"
#include "../inference/selection.hpp"
#include "report.hpp"

namespace wilks {

// Each overload converts an inference result to a Report.
Report report_of(const DevianceTable& table);
Report report_of(const Comparison& comparison);
Report report_of(const HypothesisTest& hypothesis);
Report report_of(const GoodnessOfFit<double>& tests);
Report report_of(const Intervals& intervals);
Report report_of(const Ratios& ratios);
Report report_of(const LikelihoodCurve& curve);
Report report_of(const TermTests& tests);
Report report_of(const CovarianceMatrix& covariance);
Report report_of(const AdjustedMeans& means);
Report report_of(const Doses& doses);
Report report_of(const MarginalEffects& effects);
Report report_of(const Estimates& estimates);
Report report_of(const TermAdditions& additions);
Report report_of(const SelectionPath& path);
Report report_of(const Diagnostics& diagnostics);
Report report_of(const JointDiagnostics& diagnostics);
Report report_of(const ProportionalOddsTests& tests);
Report report_of(const Predictions& predictions);
Report report_of(const std::vector<TermCurve>& curves);

// Each overload converts per-row results to Records, for write_csv.
Records records_of(const Diagnostics& diagnostics);
Records records_of(const JointDiagnostics& diagnostics);
Records records_of(const Predictions& predictions);

template <class Value>
concept Reportable = requires(const Value& value) { report_of(value); };

template <Reportable Value>
std::ostream& operator<<(std::ostream& out, const Value& value) {
  return out << report_of(value);
}

/// Prints the value or the error message.
template <Reportable Value>
std::ostream& operator<<(std::ostream& out, const Expected<Value>& result) {
  return result ? out << *result : out << Report{.paragraphs = {result.error().message + '\n'}};
}

}  // namespace wilks
