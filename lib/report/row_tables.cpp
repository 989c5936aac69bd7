#include <algorithm>

#include "../format/numbers.hpp"
#include "inference.hpp"

namespace wilks {
namespace {

std::vector<double> list_row_numbers(const std::vector<Index>& table_rows) {
  return internal::extract_column(table_rows, [](Index row) { return static_cast<double>(row + 1); });
}

/// The most probable category of each row, followed by a column for each category of each requested member.
Records make_category_records(const Predictions& predictions) {
  using Row = Prediction<double>;
  const std::vector<std::string>& categories = predictions.categories;
  const auto rows = predictions.rows | std::views::chunk(categories.size());
  std::vector<std::string> most_probable;
  for (const auto row : rows) {
    const auto index = static_cast<Index>(std::ranges::max_element(row, {}, &Row::fit) - row.begin());
    most_probable.push_back(std::ranges::any_of(row, is_nan<double>, &Row::fit) ? "" : categories[index]);
  }
  Records records;
  records.add_strings("category", std::move(most_probable));
  const auto add = [&](const std::string& key, const char* list_key, double Row::* member) {
    for (std::ptrdiff_t k = 0; const std::string& category : categories) {
      records.add(key + ':' + category,
                  internal::extract_column(rows, [=](const auto& row) { return row[k].*member; }));
      records.columns.back().list_key = list_key;
      ++k;
    }
  };
  const bool is_link = predictions.options.scale == Scale::link;
  add(is_link ? "logit" : "probability", is_link ? "logits" : "probabilities", &Row::fit);
  if (predictions.options.std_errors) add("std_error", "std_errors", &Row::std_error);
  if (predictions.options.interval != IntervalKind::none) {
    add("lower", "lower", &Row::lower);
    add("upper", "upper", &Row::upper);
  }
  return records;
}

}  // namespace

Records records_of(const Diagnostics& diagnostics) {
  using Row = RowDiagnostics<double>;
  Records records;
  const auto add = [&](const char* key, double Row::* projection) {
    records.add(key, internal::extract_column(diagnostics.rows, projection));
  };
  records.add("row", list_row_numbers(diagnostics.table_rows));
  add("fitted", &Row::fitted);
  add("residual_response", &Row::residual_response);
  add("residual_working", &Row::residual_working);
  add("residual_pearson", &Row::residual_pearson);
  add("residual_deviance", &Row::residual_deviance);
  add("standardized_pearson", &Row::standardized_pearson);
  add("standardized_deviance", &Row::standardized_deviance);
  if (diagnostics.has_influence) {
    add("leverage", &Row::leverage);
    add("cooks_distance", &Row::cooks_distance);
  }
  return records;
}

Records records_of(const JointDiagnostics& diagnostics) {
  using Row = JointDiagnostics::Row;
  Records records;
  const auto add = [&](const char* key, double Row::* projection) {
    records.add(key, internal::extract_column(diagnostics.rows, projection));
  };
  records.add("row", list_row_numbers(diagnostics.table_rows));
  add("fitted", &Row::fitted);
  if (!diagnostics.is_categorical) {
    add("residual_response", &Row::residual_response);
    add("residual_pearson", &Row::residual_pearson);
  }
  add("residual_quantile", &Row::residual_quantile);
  add("log_density", &Row::log_density);
  return records;
}

Records records_of(const Predictions& predictions) {
  if (!predictions.categories.empty()) return make_category_records(predictions);
  using Row = Prediction<double>;
  Records records;
  const auto add = [&](const char* key, double Row::* projection) {
    records.add(key, internal::extract_column(predictions.rows, projection));
  };
  add("fit", &Row::fit);
  if (predictions.options.std_errors) add("std_error", &Row::std_error);
  if (predictions.options.interval != IntervalKind::none) {
    add("lower", &Row::lower);
    add("upper", &Row::upper);
  }
  for (const auto& [name, values] : predictions.parameters) records.add(name, std::vector(values));
  return records;
}

Report report_of(const JointDiagnostics& diagnostics) {
  Report report;
  report.add_table("rows", "Rows", records_of(diagnostics));
  return report;
}

Report report_of(const Diagnostics& diagnostics) {
  Report report;
  report.add_table("rows", "Rows", records_of(diagnostics));
  return report;
}

Report report_of(const Predictions& predictions) {
  const PredictOptions<double>& options = predictions.options;
  std::string title = options.scale == Scale::link ? "Predictions on the scale of the link" : "Predictions";
  if (predictions.is_inverse) title = "The predictor at which the curve has each response";
  if (options.interval != IntervalKind::none) {
    title += ", with " + internal::format_number(100 * options.level) +
             (options.interval == IntervalKind::confidence ? "% confidence intervals"
                                                           : "% prediction intervals for a row of weight 1");
  }
  Report report;
  report.add_table("predictions", title, records_of(predictions));
  return report;
}

Report report_of(const std::vector<TermCurve>& curves) {
  std::vector<std::string> terms, levels;
  std::vector<std::vector<double>> coordinates(1);
  Predictions values{.options = {.interval = IntervalKind::confidence}};
  for (const TermCurve& curve : curves) {
    coordinates.resize(std::max(coordinates.size(), 1 + curve.other_x.size()));
    for (Index m = 0; m <= curve.other_x.size(); ++m) {
      coordinates[m].resize(terms.size(), not_a_number<double>);
      coordinates[m].append_range(m == 0 ? curve.x : curve.other_x[m - 1]);
    }
    if (!curve.levels.empty()) levels.resize(terms.size());
    levels.append_range(curve.levels);
    terms.insert(terms.end(), curve.values.size(), curve.term);
    values.rows.append_range(curve.values);
  }
  Records records;
  records.add_strings("term", std::move(terms));
  if (!levels.empty()) {
    levels.resize(values.rows.size());
    records.add_strings("level", std::move(levels));
  }
  for (Index m = 0; m < coordinates.size(); ++m) {
    coordinates[m].resize(values.rows.size(), not_a_number<double>);
    records.add(m == 0 ? "x" : 'x' + std::to_string(m + 1), std::move(coordinates[m]));
  }
  for (Records::Column& column : records_of(values).columns) records.columns.push_back(std::move(column));
  Report report;
  report.add_table("curves", "Each smooth's part of the linear predictor", records);
  return report;
}

}  // namespace wilks
