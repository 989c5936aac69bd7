#include "joint_response.hpp"

#include <algorithm>

#include "joint_layout.hpp"
#include "predictor_block.hpp"

namespace wilks::internal::joint {
namespace {

const char* describe_support(const JointFamily& family) {
  if (family.is_categorical()) return "y must be the index of a category, from 0 to category_count - 1";
  if (family.zeros != ZeroModel::none)
    return "y must be a whole number, at least 0, in a zero-inflated or hurdle model";
  switch (family.distribution) {
    case JointDistribution::gaussian:
      return "y is NaN or infinite";
    case JointDistribution::beta:
      return "y must be strictly between 0 and 1 for the beta family";
    case JointDistribution::gamma:
    case JointDistribution::inverse_gaussian:
      return "y must be positive and finite for this family";
    default:
      return "y must be finite and at least 0 for this family";
  }
}

Result<void> check_joint_family(const JointFamily& family) {
  if (family.is_categorical() && family.category_count < 2) {
    return make_error(Error::Code::bad_option, "a multinomial or ordinal response needs at least 2 categories");
  }
  if (family.zeros != ZeroModel::none && (family.is_categorical() || !family.is_discrete())) {
    return make_error(Error::Code::bad_option,
                      "zero inflation and hurdles need the Poisson or negative binomial family");
  }
  if (family.distribution == JointDistribution::ordinal && family.get_link().range() != Range::unit) {
    return make_error(Error::Code::bad_option, "an ordinal response needs a binary link, such as logit or probit");
  }
  return {};
}

bool is_valid_multiplier(double value) { return value >= 0 && is_finite(value); }

Result<void> check_joint_penalties(const JointOptions& options, Index coefficient_count) {
  for (const In<double> array : {options.start, options.fixed, options.ridge}) {
    if (!array.empty() && array.size() != coefficient_count) {
      return make_error(Error::Code::bad_size,
                        "start, fixed and ridge must be empty or have an entry for each coefficient");
    }
  }
  if (std::ranges::any_of(options.fixed, [](double value) { return abs(value) == infinity<double>; })) {
    return make_error(Error::Code::bad_option,
                      "each entry of fixed must be finite, or NaN to estimate the coefficient");
  }
  if (!std::ranges::all_of(options.ridge, is_valid_multiplier)) {
    return make_error(Error::Code::bad_option, "each entry of ridge must be finite and at least 0");
  }
  for (const JointPenalty& penalty : options.penalties) {
    const Index size = penalty.matrix.columns;
    if (penalty.matrix.rows != size || size > coefficient_count ||
        penalty.first_coefficient > coefficient_count - size) {
      return make_error(Error::Code::bad_size, "a penalty's matrix must be square and lie within the coefficients");
    }
    bool is_valid = is_valid_multiplier(penalty.lambda.value_or(0));
    for (Index j = 0; j < size; ++j) is_valid = is_valid && is_valid_multiplier(penalty.matrix(j, j));
    if (!is_valid) {
      return make_error(Error::Code::bad_option, "a penalty's lambda and diagonal must be finite and at least 0");
    }
  }
  return {};
}

}  // namespace

Result<void> check_joint_input(const JointData& data, const JointOptions& options) {
  if (const Result<void> checked = check_joint_family(options.family); !checked) return checked;
  if (data.predictors.size() != options.family.get_predictor_count()) {
    return make_error(Error::Code::bad_size, "the number of predictors must be the family's get_predictor_count()");
  }
  for (Index k = 0; k < data.predictors.size(); ++k) {
    Data<double> rows = make_predictor_data(data, k);
    if (k > 0 && rows.offset.empty()) rows.weights = rows.frequencies = {};  // They have been checked.
    if (const Result<void> checked = check_data(rows); !checked) {
      Error error = checked.error();
      if (error.column != no_index) error.column += data.get_first_coefficient(k);
      return error;
    }
  }
  return check_joint_penalties(options, data.get_coefficient_count());
}

Result<void> check_finite_predictors(const JointData& data, const JointFamily& family) {
  for (Index row = 0; row < data.y.size(); ++row) {
    if (get_copy_weight(data, family, row) == 0) continue;
    Index first = 0;
    Index invalid_column = no_index;
    for (const LinearPredictor& predictor : data.predictors) {
      for (const Term<double>& term : predictor.x.terms) {
        for_each_term_entry(term, row, [&](Index j, double value) {
          if (!is_finite(value)) invalid_column = std::min(invalid_column, first + j);
        });
        first += term.columns();
      }
    }
    if (invalid_column != no_index) {
      return Error{Error::Code::bad_value, "a predictor is NaN or infinite", row, invalid_column};
    }
  }
  return {};
}

Result<void> JointResponse::summarize(const JointData& data, const JointFamily& family) {
  std::ranges::fill(histogram, 0.0);
  const auto bin_count = static_cast<double>(histogram.size());
  bool is_tabulated = true;
  const bool is_weighted = !data.weights.empty() || !data.frequencies.empty();
  Index row_count = 0;
  double frequency_sum = 0;
  double total = 0;
  double sum = 0;  // Of the deviations from first_y.
  double square_sum = 0;
  double zero_weight = 0;
  const auto add_moments = [&](double y, double y_weight) {
    total += y_weight;
    sum += y_weight * (y - first_y);
    square_sum += y_weight * (y - first_y) * (y - first_y);
    zero_weight += y == 0 ? y_weight : 0;
  };
  for (Index row = 0; row < data.y.size(); ++row) {
    const double row_weight = is_weighted ? get_copy_weight(data, family, row) : 1;
    if (row_weight == 0) continue;
    const double y = data.y[row];
    if (row_count++ == 0) first_y = y;
    if (!data.frequencies.empty()) frequency_sum += data.frequencies[row];
    if (y >= 0 && y < bin_count && y == static_cast<int>(y)) {
      histogram[static_cast<Index>(static_cast<int>(y))] += row_weight;
    } else if (is_in_support(family, y)) {
      is_tabulated = false;
      add_moments(y, row_weight);
    } else {
      return Error{Error::Code::bad_value, describe_support(family), row};
    }
  }
  if (row_count == 0) return make_error(Error::Code::bad_value, "no row has a positive weight");
  for (Index bin = 0; bin < histogram.size(); ++bin) add_moments(static_cast<double>(bin), histogram[bin]);
  weight = total;
  observation_count = data.frequencies.empty() ? static_cast<double>(row_count) : frequency_sum;
  unit_weight = smaller(total / static_cast<double>(row_count), 1.0);
  mean = first_y + sum / total;
  variance = larger(square_sum / total - (sum / total) * (sum / total), 0.0);
  zero_fraction = zero_weight / total;
  if (!is_tabulated) histogram = {};

  if (family.is_categorical()) {
    const auto category = static_cast<Index>(std::ranges::find(histogram, 0.0) - histogram.begin());
    if (category == histogram.size()) return {};
    return Error{Error::Code::not_determined, "a category of y has no rows of positive weight: drop it or merge it",
                 no_index, category};
  }
  if (!family.is_discrete() && variance == 0) {
    return make_error(Error::Code::not_determined, "y has one value in every row, so its dispersion has no estimate");
  }
  if (zero_fraction == 1)
    return make_error(Error::Code::not_determined, "y is 0 in every row, so its mean has no estimate");
  return {};
}

}  // namespace wilks::internal::joint
