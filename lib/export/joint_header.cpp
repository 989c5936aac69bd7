#include <algorithm>
#include <cmath>
#include <format>

#include "columns.hpp"
#include "predictors.hpp"

namespace wilks::internal::exporting {
namespace {

constexpr std::string_view joint_eta_pattern = R"(enum { $_predictor_count = {} };

// Writes the linear predictors. Returns 0, or NAN if the row has no prediction.
static inline % $_etas(const $_row *row, % etas[$_predictor_count]) {
{}}

)";

constexpr std::string_view inverse_link_pattern = R"(static inline % $_inverse_link(% eta) {
  return {};
}

)";

constexpr std::string_view joint_mean_pattern = R"(// The mean of the response.
static inline % $_predict(const $_row *row) {
  % etas[$_predictor_count];
  if (isnan($_etas(row, etas))) return (%)NAN;
  const % mu = $_inverse_link(etas[0]);
{}}
)";

// The negative binomial's P(y = 0) is (1 + a mu)^(-1 / a), for the dispersion a.
constexpr std::string_view poisson_hurdle = R"(  return mu / -expm1@(-mu) / (1 + exp@(-etas[1]));
)";
constexpr std::string_view negative_binomial_hurdle = R"(  const % dispersion = exp@(etas[2]);
  return mu / -expm1@(-log1p@(dispersion * mu) / dispersion) / (1 + exp@(-etas[1]));
)";

constexpr std::string_view categories_pattern = R"(// The categories are {}.
enum { $_category_count = {} };

// Writes the probability of each category.
static inline void $_probabilities(const $_row *row, % p[$_category_count]) {
  % etas[$_predictor_count];
  for (int k = 0; k < $_category_count; ++k) p[k] = (%)NAN;
  if (isnan($_etas(row, etas))) return;
{}}

// The index of the most probable category.
static inline % $_predict(const $_row *row) {
  % p[$_category_count];
  int best = 0;
  $_probabilities(row, p);
  for (int k = 1; k < $_category_count; ++k) {
    if (p[k] > p[best]) best = k;
  }
  return isnan(p[best]) ? (%)NAN : (%)best;
}
)";

constexpr std::string_view multinomial_probabilities = R"(  % largest = 0, sum = 0;
  for (int k = 0; k < $_predictor_count; ++k) largest = fmax@(largest, etas[k]);
  for (int k = 0; k < $_category_count; ++k) sum += p[k] = exp@((k == 0 ? 0 : etas[k - 1]) - largest);
  for (int k = 0; k < $_category_count; ++k) p[k] /= sum;
)";

constexpr std::string_view ordinal_probabilities = R"(  % below = 0;
  for (int k = 0; k < $_category_count; ++k) {
    const % cumulative = k + 1 < $_category_count ? $_inverse_link(etas[k + 1] - etas[0]) : 1;
    p[k] = cumulative - below;
    below = cumulative;
  }
)";

using ColumnWeights = std::vector<std::vector<double>>;

/// For each linear predictor, the weights of the columns. `weight(j)` is that of entry j of `column_uses`.
template <class Weight>
ColumnWeights scatter_to_columns(const JointPredictor& model, const Weight& weight) {
  ColumnWeights weights(model.joint_family.get_predictor_count(), std::vector<double>(model.beta.size()));
  for (Index j = 0; const auto& [predictor, column] : model.column_uses) weights[predictor][column] += weight(j++);
  return weights;
}

/// The sums for write_sums: the linear predictors, and their changes in each aliased direction.
ColumnWeights make_joint_sums(const JointPredictor& model) {
  constexpr double reciprocal_tolerance = 2e6;
  const std::span<const double> beta = model.estimates.beta;
  ColumnWeights sums = scatter_to_columns(model, [&](Index j) { return j < beta.size() ? beta[j] : 1; });
  for (Index k = 0; k < model.aliased_count; ++k) {
    ColumnWeights changes = scatter_to_columns(
        model, [&](Index j) { return j < beta.size() ? reciprocal_tolerance * model.null_space_basis(k, j) : 0; });
    if (model.joint_family.distribution == JointDistribution::ordinal) {
      changes[0][0] = -changes[1][0];  // The thresholds move together.
      changes.resize(1);
    }
    for (std::vector<double>& change : changes) {
      if (std::ranges::any_of(change, [](double weight) { return weight != 0; })) sums.push_back(std::move(change));
    }
  }
  return sums;
}

/// The columns are not centered, so a large intercept means that the other terms cancel it.
void check_intercept_resolution(CodeWriter& writer, std::span<const std::vector<double>> etas) {
  for (const std::vector<double>& weights : etas) {
    if (weights.empty() || std::abs(weights[0]) * writer.get_epsilon() < 1e-4) continue;
    writer.fail(
        {std::format("an intercept of {:.3g} is too large for this precision. Center the predictors.", weights[0])});
  }
}

std::string_view select_mean_statements(const JointFamily& family) {
  if (family.zeros == ZeroModel::none) return "  return mu;\n";
  if (family.zeros == ZeroModel::inflated) return "  return mu / (1 + exp@(etas[1]));\n";
  return family.has_dispersion() ? negative_binomial_hurdle : poisson_hurdle;
}

}  // namespace

std::string write_joint_functions(CodeWriter& writer, Translator& translator, const JointPredictor& model) {
  const JointFamily& family = model.joint_family;
  const ColumnWeights sums = make_joint_sums(model);
  check_intercept_resolution(writer, std::span(sums).first(family.get_predictor_count()));
  write_sums(writer, translator, model, sums, family.get_predictor_count());
  writer.write_line("for (int k = 0; k < $_predictor_count; ++k) etas[k] = sums.sum[k];");
  for (const Expression& offset : model.recipe.offsets)
    writer.write_line("etas[0] += {};", {write_finite(writer, translator, offset)});
  writer.write_line("return 0;");

  std::string text =
      writer.expand(joint_eta_pattern, {std::to_string(family.get_predictor_count()), writer.get_body()});
  const bool is_multinomial = family.distribution == JointDistribution::multinomial;
  if (!is_multinomial)
    text += writer.expand(inverse_link_pattern, {format_inverse_link(writer, family.get_link().name())});
  if (!family.is_categorical())
    return text + writer.expand(joint_mean_pattern, {writer.expand(select_mean_statements(family))});
  std::string categories;
  for (const std::string& level : model.recipe.response.levels)
    categories += (categories.empty() ? "" : ", ") + make_string_literal(level);
  return text + writer.expand(categories_pattern,
                              {categories, std::to_string(family.category_count),
                               writer.expand(is_multinomial ? multinomial_probabilities : ordinal_probabilities)});
}

}  // namespace wilks::internal::exporting
