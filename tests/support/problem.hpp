#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <memory>
#include <random>
#include <vector>

#include "models/regression/glm.hpp"
#include "nan_bytes.hpp"

namespace wilks::test {

/// Data that own their arrays: an intercept, numeric columns, then factors.
template <class T = double>
struct Problem {
  std::vector<std::vector<T>> columns{};
  std::vector<T> y{};
  std::vector<std::vector<Code>> factors{};
  std::vector<T> weights{}, frequencies{}, trials{}, offset{};
  bool intercept = true;

  /// The same problem with these rows, in this order.
  Problem rows(const std::vector<Index>& order) const {
    Problem picked = *this;
    const auto pick = [&](auto& array) {
      const auto all = array;
      array.clear();
      for (Index i = 0; !all.empty() && i < order.size(); ++i) array.push_back(all[order[i]]);
    };
    for (auto& column : picked.columns) pick(column);
    for (auto& factor : picked.factors) pick(factor);
    for (auto* array : {&picked.y, &picked.weights, &picked.frequencies, &picked.trials, &picked.offset}) pick(*array);
    return picked;
  }

  std::vector<Term<T>> terms() const {
    std::vector<Term<T>> all;
    if (intercept) all.push_back(intercept_term<T>());
    for (const auto& column : columns) all.push_back(numeric_term<T>(column));
    for (const auto& codes : factors) all.push_back(factor_term<T>(codes, std::ranges::max(codes) + Index{1}));
    return all;
  }

  Data<T> data(const std::vector<Term<T>>& all_terms) const {
    return {{y.size(), all_terms}, y, weights, frequencies, trials, offset};
  }

  /// A row of the model matrix, written out the plain way.
  std::vector<T> row(Index i, const std::vector<Term<T>>& all_terms) const {
    std::vector<T> x;
    for (const Term<T>& term : all_terms) {
      if (term.is_dense()) x.push_back(term.has_values() ? term.values(i, 0) : 1);
      for (Index level = 1; level < term.levels; ++level) x.push_back(term.codes[i] == level ? 1 : 0);
    }
    return x;
  }
};

/// A fit with all that it refers to.
template <class T = double>
struct Fitted : GlmFit<T> {
  struct Memory {
    Problem<T> problem;
    std::vector<Term<T>> terms = problem.terms();
    std::vector<std::byte> bytes{};
  };
  std::shared_ptr<Memory> memory;
  std::optional<Error> error{};

  /// Row i's linear predictor, in which an aliased column has no part.
  double eta(Index i) const {
    const Problem<T>& problem = memory->problem;
    const std::vector<T> x = problem.row(i, memory->terms);
    double sum = problem.offset.empty() ? 0 : static_cast<double>(problem.offset[i]);
    for (Index j = 0; j < x.size(); ++j) {
      if (this->estimate.roles[j] != Role::aliased)
        sum += static_cast<double>(x[j]) * static_cast<double>(this->coefficients[j]);
    }
    return sum;
  }
};

template <class T>
Fitted<T> try_fit(const Problem<T>& problem, const std::type_identity_t<GlmOptions<T>>& options = {}) {
  const auto memory = std::make_shared<typename Fitted<T>::Memory>(typename Fitted<T>::Memory{problem});
  const Data<T> data = memory->problem.data(memory->terms);
  assign_nan_bytes(memory->bytes, glm_workspace_bytes(data.x, options.executor));
  Workspace workspace{memory->bytes};
  const auto result = fit_glm(data, options, workspace);
  return result ? Fitted<T>{*result, memory} : Fitted<T>{{}, memory, result.error()};
}

template <class T>
Fitted<T> fit(const Problem<T>& problem, const std::type_identity_t<GlmOptions<T>>& options = {}) {
  Fitted<T> fitted = try_fit(problem, options);
  if (fitted.error) throw std::runtime_error(fitted.error->message);
  return fitted;
}

/// The documented accuracy: estimates within `tolerance` of a standard error, and standard errors to that fraction.
template <class A, class B>
void expect_same_estimates(const GlmFit<A>& a, const GlmFit<B>& b, double tolerance = 1e-6) {
  ASSERT_EQ(a.status, b.status);
  ASSERT_EQ(a.coefficients.size(), b.coefficients.size());
  for (Index j = 0; j < a.coefficients.size(); ++j) {
    ASSERT_EQ(a.estimate.roles[j], b.estimate.roles[j]) << "column " << j;
    if (a.estimate.roles[j] != Role::estimated) continue;
    const double error = a.estimate.is_on_boundary ? 1 : static_cast<double>(a.std_errors[j]);
    ASSERT_NEAR(a.coefficients[j], b.coefficients[j], tolerance * error) << "column " << j;
    if (a.estimate.is_on_boundary) continue;
    ASSERT_NEAR(a.std_errors[j], b.std_errors[j], tolerance * error) << "column " << j;
  }
}

/// The mean at one eta.
inline Mean<double> compute_mean_at(const Link<double>& link, double eta) {
  std::vector<double> all(9 * max_lane_count, eta);
  const auto at = [&](Index k) { return &all[k * max_lane_count]; };
  link.invert(Range::unit, {at(8), max_lane_count}, {at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)});
  return {*at(0), *at(1), *at(2), *at(3), *at(4), *at(5), *at(6), *at(7)};
}

}  // namespace wilks::test
