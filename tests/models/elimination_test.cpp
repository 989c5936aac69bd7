// A fit with an eliminated factor against the dense fit of the same design.

#include <gtest/gtest.h>

#include <cmath>
#include <deque>
#include <random>
#include <vector>

#include "models/families/catalog.hpp"
#include "models/inference/analysis_of_deviance.hpp"
#include "models/inference/effects.hpp"
#include "models/inference/hypothesis.hpp"
#include "models/inference/profile.hpp"
#include "models/inference/sandwich.hpp"
#include "models/regression/factored_errors.hpp"
#include "models/regression/negative_binomial.hpp"
#include "models/regression/prediction.hpp"

namespace wilks::elimination_test {
namespace {

enum class Response { gaussian, poisson, binomial, probit, firth, gamma, negative_binomial, ridge };
enum class Layout { plain, no_intercept, slopes, aliased, two_factors, collinear };
enum class Separated { none, levels, reference_level, by_covariate };

/// Owns the arrays of one simulated design.
struct Sample {
  Index row_count, level_count;
  std::vector<double> y, weights, x, level_constant, year, squared_year, rare, ridge;
  std::vector<Code> levels, regions, others, crossed_clusters;
  std::vector<Term<double>> terms;
  GlmOptions<double> options;

  Sample(Response response, Layout layout, Separated separated, unsigned seed, Index levels_drawn, Index rows_per_level)
      : row_count(levels_drawn * rows_per_level), level_count(levels_drawn) {
    std::mt19937 generator(seed);
    const auto draw = [&] { return (static_cast<double>(generator() % 10000) + 0.5) / 10000; };
    const bool is_binary =
        response == Response::binomial || response == Response::probit || response == Response::firth;
    for (Index row = 0; row < row_count; ++row) {
      const auto level = static_cast<Code>(row % level_count);
      levels.push_back(level);
      regions.push_back(level / 3);
      others.push_back(static_cast<Code>(generator() % 4));
      crossed_clusters.push_back(static_cast<Code>(generator() % 9));
      x.push_back(2 + draw() - draw());
      level_constant.push_back(level + 2 >= level_count ? 1 : std::cos(level));
      year.push_back(2000 + std::floor(10 * draw()));
      squared_year.push_back(year.back() * year.back());
      weights.push_back(row % 11 == 5 ? 0 : 1 + static_cast<double>(generator() % 3));
      const double eta = x.back() - 2 + std::sin(level) / 2, noise = -std::log(draw());
      const bool is_zero = separated == Separated::levels ? level == 2 || level + 1 == level_count
                           : separated == Separated::reference_level
                               ? level == 0 || level == 4
                               : separated == Separated::by_covariate && row % 7 == 3;
      rare.push_back(x.back() + (is_zero ? draw() : 0));
      y.push_back(is_zero                          ? 0
                  : is_binary                      ? (noise < std::exp(eta) ? 1 : 0)
                  : response == Response::gaussian ? eta + noise
                  : response == Response::gamma    ? (noise + 3) * std::exp(eta / 2)
                                                   : std::floor(4 * noise * std::exp(eta)));
    }

    const Term<double> factor = factor_term<double>(levels, level_count);
    const Term<double> slopes{.values = numeric_term<double>(x).values, .codes = levels, .levels = level_count};
    if (layout == Layout::no_intercept) terms = {{.codes = levels, .levels = level_count}};
    if (layout != Layout::no_intercept) terms = {intercept_term<double>()};
    if (layout == Layout::aliased) terms.push_back(numeric_term<double>(level_constant));
    if (layout == Layout::two_factors) terms.push_back(factor_term<double>(regions, regions[level_count - 1] + 1));
    terms.push_back(numeric_term<double>(x));
    if (layout != Layout::no_intercept) terms.push_back(factor);
    if (layout == Layout::slopes) terms.push_back(slopes);
    if (layout == Layout::aliased) terms.push_back(factor_term<double>(regions, regions[level_count - 1] + 1));
    if (layout == Layout::two_factors) terms.push_back(factor_term<double>(others, 4));
    if (layout == Layout::collinear)
      terms.insert(terms.end(), {numeric_term<double>(year), numeric_term<double>(squared_year)});
    if (separated == Separated::by_covariate) terms.push_back(numeric_term<double>(rare));

    if (response != Response::gaussian) options.family = poisson();
    if (response == Response::gamma) options.family = gamma();
    if (is_binary) options.family = binomial();
    options.firth = response == Response::firth;
    if (response == Response::probit) options.link = probit_link();
    if (response != Response::ridge) return;
    ridge.assign(Design<double>{row_count, terms}.columns(), 0.5);
    ridge[0] = 0;
    options.ridge = ridge;
  }

  Data<double> get_data() const { return {.x = {row_count, terms}, .y = y, .weights = weights}; }
};

Workspace allocate_workspace(std::deque<std::vector<std::byte>>& memory, Index bytes) {
  return Workspace{memory.emplace_back(bytes)};
}

/// Every value that a fit and its inference report, each with a label. A failed call reports -1.
class ReportedValues {
 public:
  ReportedValues(const Sample& sample, Response response) : sample_(sample) {
    const Data<double> data = sample.get_data();
    Workspace workspace = allocate_workspace(memory_, glm_workspace_bytes(data));
    const auto fit = response == Response::negative_binomial ? fit_negative_binomial(data, sample.options, workspace)
                                                             : fit_glm(data, sample.options, workspace);
    if (!add_outcome("fit", fit)) return;
    status = fit->status;
    add("summary", {static_cast<double>(fit->status), static_cast<double>(fit->rank), fit->deviance, fit->null_deviance,
                    fit->dispersion, fit->aic, fit->penalty, fit->options.family.parameter});
    for (Index j = 0; j < fit->coefficients.size(); ++j)
      add("coefficient", {static_cast<double>(fit->estimate.roles[j]), fit->coefficients[j]});
    add_covariance(*fit);
    add_diagnostics(*fit);
    // Without the intercept to center the years, the dense route's refit with Firth's penalty does not converge.
    const bool has_years = sample.terms.back().values.data == sample.squared_year.data();
    if (response != Response::negative_binomial && !(response == Response::firth && has_years)) add_refits(*fit);
    for (const SandwichOptions& options :
         {SandwichOptions{SandwichKind::hc3}, SandwichOptions{SandwichKind::hc1, sample.crossed_clusters, 9, true},
          SandwichOptions{SandwichKind::hc0, sample.regions, sample.level_count}}) {
      GlmFit<double> robust = *fit;
      Workspace memory = allocate_workspace(memory_, sandwich_workspace_bytes(robust, options.cluster_count));
      if (add_outcome("sandwich", use_sandwich(robust, options, memory)))
        add_covariance(robust, options.clusters.data() != sample.regions.data());
    }
  }

  std::vector<std::pair<const char*, double>> values;
  Status status = Status::not_converged;

 private:
  void add(const char* label, std::initializer_list<double> numbers) {
    for (const double number : numbers) values.emplace_back(label, number);
  }
  bool add_outcome(const char* label, const auto& result) {
    add(label, {result ? 0.0 : -1.0});
    return static_cast<bool>(result);
  }

  void add_covariance(const GlmFit<double>& fit, bool with_test = true) {
    const Index count = fit.coefficients.size();
    std::vector<double> covariance(count * count), restrictions(2 * count);
    copy_covariance(fit, column_major(covariance.data(), count, count));
    for (const double error : fit.std_errors) add("variance", {error * error});
    for (const double entry : covariance) add("covariance", {entry});

    restrictions[3] = restrictions[count + 5] = restrictions[count + 6] = 1;
    const auto test = wald_test<double>(fit, row_major(restrictions.data(), 2, count), {},
                                        allocate_workspace(memory_, hypothesis_workspace_bytes<double>(count, 2)));
    if (with_test && add_outcome("Wald test", test)) add("Wald test", {test->statistic});

    const Index free_count = count_free_directions(fit);
    Workspace memory = allocate_workspace(memory_, predictor_workspace_bytes<double>(fast_shape(fit), free_count));
    const auto model = make_predictor(fit, memory);
    if (!add_outcome("predictor", model)) return;
    std::vector<Prediction<double>> predictions(sample_.row_count);
    const Workspace scratch = allocate_workspace(memory_, effect_workspace_bytes<double>(count, free_count));
    add_outcome("predictions", predict<double>(*model, fit.data, {}, predictions, scratch));
    for (const auto& prediction : predictions)
      add("prediction", {prediction.fit, prediction.std_error * prediction.std_error});
    if (free_count > 0) return;
    const auto effect = apply_delta_method<double>(*model, 1, std::vector(count, 1.0), 0.95, scratch);
    if (add_outcome("delta method", effect)) add("delta method", {effect->std_error * effect->std_error});
  }

  void add_diagnostics(const GlmFit<double>& fit) {
    std::vector<RowDiagnostics<double>> rows(sample_.row_count);
    add_outcome("diagnostics",
                diagnose_rows<double>(
                    fit, rows, allocate_workspace(memory_, diagnostics_workspace_bytes<double>(fast_shape(fit)))));
    for (const auto& row : rows) add("leverage", {row.leverage, row.residual_deviance});
  }

  void add_refits(const GlmFit<double>& fit) {
    const Workspace scratch = allocate_workspace(memory_, profile_workspace_bytes<double>(fast_shape(fit)));
    std::vector<ColumnRange> ranges;
    ranges.reserve(sample_.terms.size());
    Index first = 0;
    for (const Term<double>& term : sample_.terms)
      ranges.push_back({std::exchange(first, first + term.columns()), term.columns()});
    std::vector<DevianceRow<double>> rows(ranges.size());
    add_outcome("drop1", analyze_each_dropped<double>(fit, ranges, TestKind::rao, rows, scratch));
    // If the reference level is separated, a model without the intercept has an infimum but no point to test at.
    if (fit.estimate.roles[0] == Role::infinite) rows[0].test.statistic = 0;
    for (const auto& row : rows) add("drop1", {row.df, row.deviance, row.test.statistic});
    // These profiles take hundreds of refits.
    if (fit.options.firth && fit.coefficients.size() > sample_.level_count + 1) return;
    for (const Index column : {Index{1}, Index{5}}) {
      const auto interval = profile_interval(fit, column, 0.95, scratch);
      if (add_outcome("profile", interval)) add("profile", {interval->lower, interval->upper});
    }
  }

  const Sample& sample_;
  std::deque<std::vector<std::byte>> memory_;
};

/// Returns the status of the dense fit.
Status expect_routes_agree(Response response, Layout layout, Separated separated, unsigned seed,
                           Index rows_per_level = 14) {
  SCOPED_TRACE(testing::Message() << "response " << static_cast<int>(response) << ", layout "
                                  << static_cast<int>(layout) << ", separation " << static_cast<int>(separated)
                                  << ", seed " << seed);
  Sample sample(response, layout, separated, seed, 8 + seed % 4, rows_per_level);
  const ReportedValues dense(sample, response);
  EXPECT_EQ(eliminate_largest_factor<double>(sample.terms, 1), internal::supports_elimination);
  const ReportedValues structured(sample, response);
  for (Index k = 0; k < std::min(dense.values.size(), structured.values.size()); ++k) {
    const auto [label, expected] = dense.values[k];
    const double actual = structured.values[k].second;
    if (actual == expected || (std::isnan(actual) && std::isnan(expected))) continue;
    if (std::abs(actual - expected) <= 2e-5 * std::abs(expected) + 1e-6 && std::isfinite(expected)) continue;
    ADD_FAILURE() << label << " (value " << k << ") is " << actual << ", expected " << expected;
    break;
  }
  EXPECT_EQ(structured.values.size(), dense.values.size());
  return dense.status;
}

constexpr Layout all_layouts[] = {Layout::plain,   Layout::no_intercept, Layout::slopes,
                                  Layout::aliased, Layout::two_factors,  Layout::collinear};

TEST(Elimination, AgreesWithTheDenseRoute) {
  unsigned seed = 0;
  for (const Response response : {Response::gaussian, Response::poisson, Response::probit, Response::firth,
                                  Response::gamma, Response::negative_binomial, Response::ridge}) {
    for (const Layout layout : all_layouts)
      EXPECT_NE(expect_routes_agree(response, layout, Separated::none, ++seed), Status::not_converged);
  }
}

TEST(Elimination, AgreesUnderSeparation) {
  unsigned seed = 100;
  for (const Response response : {Response::poisson, Response::binomial}) {
    for (const Separated separated : {Separated::levels, Separated::reference_level, Separated::by_covariate}) {
      for (const Layout layout : all_layouts)
        EXPECT_EQ(expect_routes_agree(response, layout, separated, ++seed), Status::separated);
    }
  }
}

// With this many rows, Cholesky finds the exact dependencies, and only the numeric columns go through QR.
TEST(Elimination, AgreesOnManyRows) {
  for (const Layout layout : {Layout::aliased, Layout::collinear})
    expect_routes_agree(Response::gaussian, layout, Separated::none, 3, 480);
}

// Each level has the counts 0, 0 and 3 m, so its coefficient is log m. A corrected step reaches that at once.
TEST(Elimination, CorrectsTheStepsOfPoissonLevels) {
  if (!internal::supports_elimination) GTEST_SKIP();
  constexpr Code level_count = 12;
  std::vector<Code> codes;
  std::vector<double> y;
  for (Code row = 0; row < 3 * level_count; ++row) {
    codes.push_back(row / 3);
    y.push_back(row % 3 == 2 ? 3.0 * (1 + codes.back()) : 0);
  }
  std::vector terms{intercept_term<double>(), factor_term<double>(codes, level_count)};
  ASSERT_TRUE(eliminate_largest_factor<double>(terms, 1));
  const Data<double> data{{y.size(), terms}, y};
  std::vector<std::byte> memory(2 * glm_workspace_bytes(data));
  Workspace workspace{memory};
  const auto fit = fit_glm<double>(data, {.family = poisson()}, workspace);
  const auto newton_fit = fit_glm<double>(data, {.family = poisson(), .method = Method::newton}, workspace);
  ASSERT_TRUE(fit && newton_fit);
  for (Index j = 0; j < level_count; ++j) EXPECT_NEAR(fit->coefficients[j], std::log(1 + j), 1e-12);
  EXPECT_LE(fit->iterations + 2, newton_fit->iterations);
}

TEST(Elimination, NeedsMemoryLinearInTheLevelCount) {
  if (!internal::supports_elimination) GTEST_SKIP();
  Sample sample(Response::poisson, Layout::slopes, Separated::none, 1, 20000, 1);
  ASSERT_TRUE(eliminate_largest_factor<double>(sample.terms));
  EXPECT_LT(glm_workspace_bytes(sample.get_data()), Index{256} << 20);
}

TEST(Elimination, RejectsTermsOfDifferentFactors) {
  if (!internal::supports_elimination) GTEST_SKIP();
  Sample sample(Response::poisson, Layout::two_factors, Separated::none, 1, 9, 5);
  sample.terms[1].is_eliminated = sample.terms[3].is_eliminated = true;
  const auto checked = internal::check_glm(sample.get_data(), sample.options);
  ASSERT_FALSE(checked);
  EXPECT_EQ(checked.error().code, Error::Code::bad_option);
}

}  // namespace
}  // namespace wilks::elimination_test
