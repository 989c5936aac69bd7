#include "chunk_column.hpp"

#include <algorithm>
#include <cmath>

#include "cells.hpp"
#include "total_labels.hpp"

namespace wilks::internal::reading {
namespace {

NumberFormats measure_formats(const RawCells& decimals) {
  NumberFormats formats;
  for (Index i = 0; i < decimals.count; ++i) formats.add_decimal(decimals[i]);
  return formats;
}

}  // namespace

void ChunkColumn::reset(const ColumnPlan& plan, Index rows) {
  codes_.resize(plan.as_text ? rows : 0);
  translations_.resize(codes_.size());
  numbers.resize(plan.as_text ? 0 : rows);
  rounding_errors.clear();
  sums = {};
  formats = {};
  has_text = false;
}

void ChunkColumn::clear_raw_cells() {
  raw_cells_.clear();
  has_label_ = false;
}

void ChunkColumn::convert_numbers(const RawCells& cells, Index first, const ColumnPlan& plan,
                                  const MissingCodes& missing_codes) {
  if (has_text) return;
  const std::span<double> values{numbers.data() + first, cells.count};
  const std::span<const double> missing_numbers = missing_codes.get_numbers();
  const Sums all = parser_.parse_cells(cells, plan.notation.decimal, values.data());
  if (!is_nan(all.values) && missing_numbers.empty()) {
    if (plan.tracks_formats) formats.merge(measure_formats(cells));
    return sums.add(all);
  }

  for (Index i = 0; i < values.size(); ++i) {
    std::string_view cell = cells[i];
    if (is_nan(values[i])) {
      cell = strip_cell(cell);
      if (missing_codes.matches(cell)) continue;
      const std::optional<double> value = parse_number(cell, plan.notation);
      has_text = !value;
      if (!value) return;
      values[i] = *value;
    }
    if (std::ranges::contains(missing_numbers, values[i])) {
      values[i] = not_a_number<double>;
      continue;
    }
    if (std::abs(values[i]) >= min_inexact_integer) {
      rounding_errors.resize(numbers.size());
      rounding_errors[first + i] = compute_rounding_error(cell, values[i]);
    }
    if (plan.tracks_formats) formats.add_number(cell);
    sums.add(values[i]);
  }
}

void ChunkColumn::convert_texts(const RawCells& cells, Index first) {
  const Index known_count = get_distinct_count();
  raw_cells_.add_cells(cells, &codes_[first], &translations_[first]);
  for (const std::string& text : std::span{raw_cells_.texts()}.subspan(known_count))
    has_label_ = has_label_ || classify_label(text) != SummaryKind::none;
}

std::span<const Code> ChunkColumn::translate(FunctionRef<Code(Index row)> compute) const {
  const auto end = translations_.end();
  for (auto entry = translations_.begin(); (entry = std::find(entry, end, LevelSet::no_value)) != end; ++entry) {
    const auto row = static_cast<Index>(entry - translations_.begin());
    Code& translation = raw_cells_.get_value(get_raw_cell(row));
    if (translation == LevelSet::no_value) translation = compute(row);
    *entry = translation;
  }
  return translations_;
}

}  // namespace wilks::internal::reading
