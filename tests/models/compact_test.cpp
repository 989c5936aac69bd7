// The row-wise configuration of the solver against the blocked one.

#include "models/inference/wilks_test.hpp"
#include "models/regression/compact_glm.hpp"
#include "models/regression/prediction.hpp"
#include "tests/support/simulation.hpp"

namespace wilks::test {
namespace {

/// In exactly the stated workspace, at the worst alignment.
template <class T>
Fitted<T> fit_compactly(const Problem<T>& problem, const std::type_identity_t<GlmOptions<T>>& options) {
  const auto memory = std::make_shared<typename Fitted<T>::Memory>(typename Fitted<T>::Memory{problem});
  const Data<T> data = memory->problem.data(memory->terms);
  assign_nan_bytes(memory->bytes, compact_glm_workspace_bytes<T>(data.x.columns()) + 1);
  Workspace workspace{std::span(memory->bytes).subspan(1)};
  const auto result = fit_compact_glm(data, options, workspace);
  return result ? Fitted<T>{*result, memory} : Fitted<T>{{}, memory, result.error()};
}

/// Rounds a problem to float, and gives it in that type too.
Problem<float> round_to_float(Problem<>& problem) {
  const auto round = [](std::vector<double>& array) {
    std::vector<float> rounded;
    for (double& value : array) value = static_cast<double>(rounded.emplace_back(static_cast<float>(value)));
    return rounded;
  };
  Problem<float> narrow{.y = round(problem.y), .offset = round(problem.offset), .intercept = problem.intercept};
  for (auto& column : problem.columns) narrow.columns.push_back(round(column));
  return narrow;
}

template <class T>
void expect_general_answer(const GlmFit<double>& general, const Fitted<T>& compact, double tolerance) {
  ASSERT_FALSE(compact.error) << compact.error->message;
  expect_same_estimates(general, compact, tolerance);
  const auto expect_close = [&](double expected, T found, const char* name) {
    if (is_nan(expected) && is_nan(found)) return;
    EXPECT_NEAR(expected, found, tolerance * (1 + std::abs(expected) / 100)) << name;
  };
  expect_close(general.deviance, compact.deviance, "deviance");
  expect_close(general.null_deviance, compact.null_deviance, "null deviance");
  expect_close(general.dispersion, compact.dispersion, "dispersion");
  expect_close(general.aic, compact.aic, "AIC");
  expect_close(wilks_test(general).df, wilks_test(compact).df, "df");
}

void expect_logistic_answer_in_both_types(Problem<> problem, Status status) {
  const Problem<float> narrow = round_to_float(problem);
  const Fitted<> general = fit(problem, {.family = binomial()});
  EXPECT_EQ(general.status, status);
  expect_general_answer(general, fit_compactly(problem, {.family = binomial()}), 1e-6);
  expect_general_answer(general, fit_compactly(narrow, {.family = binomial()}), 3e-3);
}

Problem<> logistic_rows(Index rows, Index columns, unsigned seed) {
  std::mt19937 random(seed);
  return simulate({binomial(), logit_link(), -0.3, 2}, rows, columns, 0, random);
}

TEST(Compact, AgreesForEveryFamilyAndLink) {
  unsigned seed = 0;
  for (const Pairing& pairing : pairings()) {
    for (const bool has_extras : {false, true}) {
      SCOPED_TRACE(pairing.name() + ", seed " + std::to_string(++seed));
      std::mt19937 random(seed);
      Problem<> problem = simulate(pairing, 150, 1 + seed % 3, 0, random);
      for (Index i = 0; has_extras && i < problem.y.size(); ++i) {
        problem.weights.push_back(static_cast<double>(i % 4));
        problem.frequencies.push_back(static_cast<double>(1 + i % 3));
        problem.offset.push_back(pairing.reach * static_cast<double>(i % 5) / 50);
        if (i % 4 == 0) problem.y[i] = problem.columns[0][i] = not_a_number<double>;
      }
      const Fitted<> general = fit(problem, pairing.options());
      const Fitted<> compact = fit_compactly(problem, pairing.options());
      if (general.status == Status::boundary) {
        EXPECT_EQ(compact.status, Status::not_converged);
      } else {
        expect_general_answer(general, compact, 1e-6);
      }
    }
  }
}

TEST(Compact, FindsSeparationExactlyWhenThereIsSome) {
  Index separated = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Problem<> problem = logistic_rows(8 + seed % 17, 1 + seed % 5, seed);
    for (auto& column : problem.columns) {
      for (double& x : column) x = seed % 2 == 0 ? std::round(x) : x;  // Ties make it quasi-complete.
    }
    const Problem<float> narrow = round_to_float(problem);
    const Fitted<> general = fit(problem, {.family = binomial()});
    separated += general.status == Status::separated ? 1 : 0;
    expect_general_answer(general, fit_compactly(problem, {.family = binomial()}), 1e-6);
    expect_general_answer(general, fit_compactly(narrow, {.family = binomial()}), 3e-3);
  }
  EXPECT_GT(separated, 30);
  EXPECT_LT(separated, 120);
}

// Every table is separated by construction: the events are the rows where a linear function is greatest.
TEST(Compact, FindsEveryCompleteSeparationOfRareEvents) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Problem<> problem = logistic_rows(200, 1 + seed % 7, seed);
    for (double& x : problem.columns[0]) x = 300 + 16 * x;
    Problem<float> narrow = round_to_float(problem);
    std::vector<double> scores(200);
    for (Index j = 0; j < problem.columns.size(); ++j) {
      for (Index i = 0; i < 200; ++i) scores[i] += problem.columns[j][i] / (j == 0 ? 16 : static_cast<double>(j));
    }
    std::vector<double> sorted = scores;
    std::ranges::sort(sorted);
    for (Index i = 0; i < 200; ++i) narrow.y[i] = scores[i] >= sorted[199 - seed % 5] ? 1 : 0;
    const Fitted<float> compact = fit_compactly(narrow, {.family = binomial()});
    EXPECT_EQ(compact.status, Status::separated);
    EXPECT_EQ(compact.deviance, 0);
  }
}

TEST(Compact, FitsFactorsWithRidgesAsTheGeneralFitDoes) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Pairing pairing =
        seed % 2 == 0 ? Pairing{binomial(), logit_link(), 0, 3} : Pairing{poisson(), log_link(), 0, 1};
    Problem<> problem = simulate(pairing, 12 + 5 * seed, 2, 4, random);
    if (seed % 3 == 0) problem.offset.assign(problem.y.size(), 0.5);
    GlmOptions<double> options = pairing.options();
    expect_general_answer(fit(problem, options), fit_compactly(problem, options), 1e-6);
    const double ridge[] = {seed % 4 == 0 ? 2.0 : 0.0, 1, 3, 0.5, 0.5, 0.5};
    options.ridge = ridge;
    expect_general_answer(fit(problem, options), fit_compactly(problem, options), 1e-6);
  }
}

// At the optimum, X'(y - mu) = ridge * beta.
TEST(Compact, RidgeSolvesThePenalizedScoreEquationsOnSeparatedRows) {
  const Problem<> problem{.columns = {{101, 102, 103, 104}}, .y = {0, 0, 1, 1}};
  for (const double intercept_ridge : {0.0, 0.01}) {
    const double ridge[] = {intercept_ridge, 0.5};
    const GlmOptions<double> options{.family = binomial(), .ridge = ridge};
    for (const Fitted<>& fitted : {fit_compactly(problem, options), fit(problem, options)}) {
      ASSERT_EQ(fitted.status, Status::converged);
      for (Index j = 0; j < 2; ++j) {
        double score = 0;
        for (Index i = 0; i < 4; ++i) {
          score += (j == 0 ? 1 : problem.columns[0][i]) * (problem.y[i] - 1 / (1 + std::exp(-fitted.eta(i))));
        }
        EXPECT_NEAR(score, ridge[j] * fitted.coefficients[j], 1e-6);
      }
    }
  }
}

TEST(Compact, AppliesContrasts) {
  const Code codes[] = {0, 0, 1, 1, 2, 2};
  const double y[] = {1, 3, 4, 6, 10, 12};
  const double sum_contrasts[] = {1, 0, -1, 0, 1, -1};
  const Term<double> terms[] = {intercept_term<double>(),
                                {.codes = codes, .levels = 3, .contrasts = column_major(sum_contrasts, 3, 2)}};
  std::byte memory[compact_glm_workspace_bytes<double>(3)];
  Workspace workspace{memory};
  const auto fitted = fit_compact_glm<double>({.x = {6, terms}, .y = y}, {}, workspace);
  ASSERT_TRUE(fitted);
  EXPECT_NEAR(fitted->coefficients[0], 6, 1e-12);
  EXPECT_NEAR(fitted->coefficients[1], 2 - 6, 1e-12);
  EXPECT_NEAR(fitted->coefficients[2], 5 - 6, 1e-12);
}

TEST(Compact, AStartSavesIterationsAndChangesNoResult) {
  const Problem<> problem = logistic_rows(100, 3, 7);
  const Fitted<> cold = fit_compactly(problem, {.family = binomial()});
  const Fitted<> warm = fit_compactly(problem, {.family = binomial(), .start = cold.coefficients});
  expect_same_estimates(cold, warm);
  EXPECT_LT(warm.iterations + 1, cold.iterations);
  const double distant[] = {50, -400, 1e6, 0};
  expect_same_estimates(cold, fit_compactly(problem, {.family = binomial(), .start = distant}));
}

TEST(Compact, OneIterationBoundsThePassesOnSeparatedRows) {
  Problem<> problem = logistic_rows(100, 6, 1);
  for (Index i = 0; i < 100; ++i) problem.y[i] = problem.columns[0][i] > problem.columns[3][i] ? 1 : 0;
  Index row_visit_count = 0;
  const auto count_row = [&] { return ++row_visit_count > 0; };
  const Fitted<> limited =
      fit_compactly(problem, {.family = binomial(), .max_iterations = 1, .should_continue = count_row});
  EXPECT_EQ(limited.status, Status::not_converged);
  // Four passes for the response and the null model, two for separation, three for the start and one for the step.
  EXPECT_LE(row_visit_count, 10 * 100);
}

TEST(Compact, FitsIllConditionedDesigns) {
  const Problem<> plain = logistic_rows(200, 2, 1);
  const auto with_column = [&](const auto& entry) {
    Problem<> problem = plain;
    problem.columns.emplace_back();
    for (Index i = 0; i < plain.y.size(); ++i)
      problem.columns[2].push_back(entry(static_cast<double>(i), plain.columns[0][i]));
    return problem;
  };
  expect_logistic_answer_in_both_types(with_column([](double, double x) { return 2 * x; }), Status::converged);
  expect_logistic_answer_in_both_types(with_column([](double i, double) { return 1e5 + i; }), Status::converged);
  expect_logistic_answer_in_both_types(with_column([](double i, double x) { return x + std::sin(i) / 1e3; }),
                                       Status::converged);
  expect_logistic_answer_in_both_types({.columns = {{1, 2, 3}}, .y = {0, 0, 0}}, Status::separated);
  expect_logistic_answer_in_both_types({.columns = plain.columns, .y = plain.y, .intercept = false}, Status::converged);
}

// A far row on its own side of the fit holds the slope near 0 for many steps, while the decrement is tiny.
TEST(Compact, DoesNotStopEarlyBesideAHighLeverageRow) {
  const Problem<> plain = logistic_rows(100, 1, 2);
  const Fitted<> without = fit(plain, {.family = binomial()});
  for (const double far : {1e3, 1e6, 1e9, 1e12, 1e15}) {
    Problem<> problem = plain;
    problem.columns[0].push_back(far);
    problem.y.push_back(1);
    SCOPED_TRACE(far);
    expect_same_estimates(without, fit_compactly(problem, {.family = binomial()}));
    expect_same_estimates(without, fit_compactly(round_to_float(problem), {.family = binomial()}), 3e-3);
  }
}

TEST(Compact, KeepsAFarRowThatIsNotSeparated) {
  Problem<> problem = logistic_rows(60, 1, 5);
  problem.columns.emplace_back();
  for (Index i = 0; i < 60; ++i) problem.columns[1].push_back(i % 5 == 1 ? problem.y[i] : 0);
  problem.y[0] = 0;
  for (const double far : {1e2, 1e4, 1e6}) {
    problem.columns[0][0] = far;
    expect_logistic_answer_in_both_types(problem, Status::separated);
  }
}

TEST(Compact, DoesNotCallABoundaryConverged) {
  const Problem<> zeros{.columns = {{0, 0, 1, 1}}, .y = {0, 0, 2, 5}};
  for (const Link<double> link : {Link<double>(identity_link()), Link<double>(sqrt_link())}) {
    EXPECT_EQ(fit_compactly(zeros, {.family = poisson(), .link = link}).status, Status::not_converged);
  }
}

TEST(Compact, PredictsAsTheGeneralFitDoes) {
  const Problem<> problem{.columns = {{1, 2, 3, 4, 5, 6}, {0, 0, 0, 0, 1, 1}}, .y = {0, 1, 0, 1, 1, 1}};
  const auto predictions_of = [](const Fitted<>& fitted) {
    std::vector<std::byte> memory(1 << 17);
    Workspace workspace{memory};
    std::vector<Prediction<double>> predictions(6);
    EXPECT_TRUE(predict<double>(*make_predictor<double>(fitted, workspace), fitted.data, {}, predictions, workspace));
    return predictions;
  };
  const auto expected = predictions_of(fit(problem, {.family = binomial()}));
  const auto found = predictions_of(fit_compactly(problem, {.family = binomial()}));
  for (Index i = 0; i < 4; ++i) EXPECT_NEAR(found[i].std_error, expected[i].std_error, 1e-6);
  EXPECT_EQ(found[5].fit, 1);
}

TEST(Compact, RejectsUnsupportedOptions) {
  const auto rejection = [](const Problem<>& problem, const GlmOptions<double>& options = {}) {
    return fit_compactly(problem, options).error.value_or(Error{});
  };
  EXPECT_EQ(rejection({.y = {0, 1}}, {.family = binomial(), .firth = true}).code, Error::Code::bad_option);
  const double values[] = {-1, 1};
  EXPECT_EQ(rejection({.y = {0, 1}}, {.fixed = {values, 1}}).code, Error::Code::bad_option);
  EXPECT_EQ(rejection({.y = {0, 1}}, {.ridge = {values, 1}}).code, Error::Code::bad_option);
  EXPECT_EQ(rejection({.y = {0, 1}}, {.start = values}).code, Error::Code::bad_option);
  EXPECT_EQ(rejection({.y = {0, 2, 1}}, {.family = binomial()}).row, 1);
  for (const Index row : {Index{0}, Index{4}}) {
    Problem<> problem = logistic_rows(20, 2, 3);
    problem.columns[1][row] = not_a_number<double>;
    EXPECT_EQ(rejection(problem).row, row);
    EXPECT_EQ(rejection(problem).column, 2);
  }
  EXPECT_EQ(fit_compactly(logistic_rows(50, 2, 4), {.family = binomial(), .max_iterations = 1}).status,
            Status::not_converged);
}

TEST(Compact, NeedsItsStatedWorkspace) {
  const float x[] = {1, 1, 1, 2, 1, 4};
  const float y[] = {3, 5, 9};
  alignas(Workspace::alignment) std::byte memory[compact_glm_workspace_bytes<float>(2) + 1];
  for (Index size = 0; size < sizeof(memory); ++size) {
    Workspace workspace{std::span(memory).subspan(1, size)};
    const auto line = fit_compact_glm<float>(row_major(x, 3, 2), y, {}, workspace);
    ASSERT_EQ(static_cast<bool>(line), size == sizeof(memory) - 1);
    if (line) {
      EXPECT_NEAR(line->coefficients[1], 2, 1e-6);
    }
  }
}

}  // namespace
}  // namespace wilks::test
