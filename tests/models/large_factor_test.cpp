// Factors are not written out as columns. Each fit must match one of the same model that is put another way.

#include "tests/support/instruction_sets.hpp"
#include "tests/support/simulation.hpp"

namespace wilks::test {
namespace {

TEST(LargeFactor, KeepsItsErrorsBesideNearlyCollinearColumns) {
  std::mt19937 random(6);
  const Problem<> plain = simulate({gaussian(), identity_link(), 0, 1}, 600, 2, 100, random);
  const Fitted<> expected = fit(plain);
  for (const double gap : {1e-2, 3e-4, 1e-6, 1e-8}) {
    Problem<> problem = plain;
    for (Index i = 0; i < problem.y.size(); ++i)
      problem.columns[1][i] = plain.columns[0][i] + gap * plain.columns[1][i];
    const Fitted<> fitted = fit(problem);
    for (Index j = 3; j < fitted.std_errors.size(); ++j) {
      ASSERT_NEAR(fitted.std_errors[j], expected.std_errors[j], 1e-6 * expected.std_errors[j]) << gap;
    }
  }
}

/// The same model with each factor written out as numbers.
Problem<> with_dummy_columns(Problem<> problem) {
  for (const std::vector<Code>& codes : std::exchange(problem.factors, {})) {
    for (Code level = 1; level <= std::ranges::max(codes); ++level) {
      std::vector<double>& dummy = problem.columns.emplace_back();
      for (const Code code : codes) dummy.push_back(code == level ? 1 : 0);
    }
  }
  return problem;
}

TEST(Factors, AreTabulatedRightInAnyNumberBesideAnyColumns) {
  std::mt19937 random(5);
  const Pairing pairing{poisson(), log_link(), 1, 1};
  for (Index size = 0; size < 14; ++size) {
    Problem<> problem = simulate(pairing, 300, size, 0, random);
    problem.intercept = size % 3 != 0;
    problem.factors.resize(1 + (size * 5) % 14);
    for (std::vector<Code>& codes : problem.factors) {
      for (Index i = 0; i < problem.y.size(); ++i) codes.push_back(static_cast<Code>(random() % 3));
    }
    const Fitted<> dummies = fit(with_dummy_columns(problem), pairing.options());
    on_each_instruction_set([&] { expect_same_estimates(dummies, fit(problem, pairing.options())); });
  }
}

/// Three powers of the year, of which the last comes after the factor. The first may come twice.
Fitted<> fit_cubic_trend(Problem<> problem, const GlmOptions<double>& options, double first_year, bool repeats) {
  problem.columns.resize(3);
  for (Index i = 0; i < problem.y.size(); ++i) {
    const double year = first_year + static_cast<double>(i % 21);
    problem.columns[0].push_back(year);
    problem.columns[1].push_back(year * year);
    problem.columns[2].push_back(year * year * year);
  }
  const auto memory = std::make_shared<Fitted<>::Memory>(Fitted<>::Memory{problem});
  std::swap(memory->terms[3], memory->terms[4]);
  if (repeats) memory->terms.insert(memory->terms.begin() + 2, Term<double>(memory->terms[1]));
  const Data<double> data = memory->problem.data(memory->terms);
  assign_nan_bytes(memory->bytes, glm_workspace_bytes(data.x));
  Workspace workspace{memory->bytes};
  return {*fit_glm(data, options, workspace), memory};
}

TEST(LargeFactor, EstimatesDoNotDependOnTheOriginOfAYear) {
  std::mt19937 random(10);
  for (const Pairing& pairing :
       {Pairing{gaussian(), identity_link(), 0, 1}, {poisson(), log_link(), 1, 1}, {gamma(), log_link(), 1, 1}}) {
    const Problem<> problem = simulate(pairing, 2000, 0, 40, random);
    for (const bool repeats : {false, true}) {
      const Fitted<> expected = fit_cubic_trend(problem, pairing.options(), -10, repeats);
      const Fitted<> fitted = fit_cubic_trend(problem, pairing.options(), 2000, repeats);
      ASSERT_EQ(fitted.status, Status::converged);
      ASSERT_EQ(fitted.rank, 43U);
      EXPECT_NEAR(fitted.deviance, expected.deviance, 1e-9 * expected.deviance);
      for (Index j = repeats ? 4 : 3; j < fitted.coefficients.size(); ++j) {
        EXPECT_NEAR(fitted.coefficients[j], expected.coefficients[j], 1e-6 * expected.std_errors[j]) << j;
        EXPECT_NEAR(fitted.std_errors[j], expected.std_errors[j], 1e-6 * expected.std_errors[j]) << j;
      }
    }
  }
}

TEST(LargeFactor, HasTheFirthEstimatesOfItsDummyColumns) {
  std::mt19937 random(11);
  const Problem<> problem = simulate({binomial(), logit_link(), 0, 1}, 400, 2, 70, random);
  std::vector<double> fixed(72, not_a_number<double>);
  for (const Index fixed_count : {Index{0}, Index{40}}) {
    std::fill_n(fixed.begin() + 10, fixed_count, 0.1);
    const GlmOptions<double> options{.family = binomial(), .firth = true, .fixed = fixed};
    const Fitted<> fitted = fit(problem, options);
    ASSERT_EQ(fitted.status, Status::converged);
    expect_same_estimates(fit(with_dummy_columns(problem), options), fitted);
  }
}

}  // namespace
}  // namespace wilks::test
