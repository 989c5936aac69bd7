#include "relativities.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "../../models/distributions/student_t.hpp"
#include "../../models/validation/scores.hpp"
#include "../formula/model_matrix.hpp"
#include "../model/term_cells.hpp"

namespace wilks {
namespace internal {
namespace {

using formulas::generate_vector;

/// The multiples of some cells' eta whose sum is the log of a relativity.
using CellContrast = std::map<Index, int>;

/// A term's effect is what remains of eta after the base and the model's lower terms are subtracted. Returns it as a
/// multiple of each subset of the term's variables, as a bit mask, with the other variables at their base levels.
std::vector<int> compute_subset_multiples(const Recipe& recipe, const std::vector<TermPart>& term) {
  std::vector<bool> is_term(Index{1} << term.size());
  for (const std::vector<TermPart>& other : recipe.terms) {
    Index mask = 0;
    for (const TermPart& part : other)
      mask |= Index{1} << (std::ranges::find(term, part.variable, &TermPart::variable) - term.begin());
    if (mask < is_term.size()) is_term[mask] = true;
  }
  is_term[0] = true;
  // Moebius inversion: the multiples of the terms that contain a lower term, itself included, sum to 0.
  std::vector<int> multiples(is_term.size() - 1);
  multiples.push_back(1);
  for (Index mask = multiples.size() - 1; mask-- > 0;) {
    for (Index larger_mask = mask + 1; is_term[mask] && larger_mask < multiples.size(); ++larger_mask) {
      if ((larger_mask & mask) == mask) multiples[mask] -= multiples[larger_mask];
    }
  }
  return multiples;
}

class RelativityTable {
 public:
  RelativityTable(const Model& model, const GlmFit<double>& fit, const Predictor<double>& predictor,
                  std::vector<Categories> categories, const RelativityOptions& options)
      : frame_(model.frame()),
        fit_(fit),
        predictor_(predictor),
        categories_(std::move(categories)),
        quantile_(StudentT<double>{predictor.df}.upper_quantile((1 - options.level) / 2)),
        scratch_(memory_.workspace(prediction_workspace_bytes<double>(predictor.beta.size(), predictor.free.rows))),
        projection_(predictor.beta.size(), predictor.free.rows, scratch_) {
    for (Index variable = 0; variable < categories_.size(); ++variable) {
      if (!is_categorical(variable)) name_unit_levels(variable);
      bases_.push_back(choose_base_level(variable, options.base));
    }
  }

  Relativity make_base_row() {
    const TermCells cells({}, categories_);
    Relativity row = make_rows_with_totals({}, cells)[0];
    row.term = "(Base)";
    estimate_contrast(make_cell_frame({}, cells), {{0, 1}}, row);
    return row;
  }

  Expected<std::vector<Relativity>> make_term_rows(Index term_index) {
    constexpr Index max_variable_count = 8;
    const std::vector<TermPart>& term = frame_.recipe.terms[term_index];
    const std::string& label = frame_.terms[term_index].label;
    const TermCells cells(term, categories_);
    if (cells.get_count() == 0 || term.size() > max_variable_count) {
      return Failure{std::format("term {}: a table of relativities takes at most {} variables and {} cells in a term.",
                                 label, max_variable_count, TermCells::max_count)};
    }
    const Frame cell_frame = make_cell_frame(term, cells);
    const std::vector<int> multiples = compute_subset_multiples(frame_.recipe, term);
    std::vector<Relativity> rows;
    for (Index cell = 0; Relativity& row : make_rows_with_totals(term, cells)) {
      const CellContrast contrast = make_contrast(term, cells, cell, multiples);
      row.term = label;
      row.level = cells.format_cell(cell++);
      row.is_base = contrast.empty();
      if (row.is_base) {
        row.relativity = 1;
      } else {
        estimate_contrast(cell_frame, contrast, row);
      }
      if (!has_number_at_zero(term, cells, cell - 1) || !row.is_base) rows.push_back(std::move(row));
    }
    return rows;
  }

 private:
  bool is_categorical(Index variable) const { return !categories_[variable].codes.empty(); }

  /// A number's first level is 0, and each other is 1 in one of its columns.
  void name_unit_levels(Index variable) {
    const Index width = frame_.recipe.variables[variable].width;
    categories_[variable].levels = generate_vector(width + 1, [&](Index k) -> std::string {
      return k == 0 ? "0" : width == 1 ? "per unit" : std::format("per unit of column {}", k);
    });
  }

  bool has_number_at_zero(std::span<const TermPart> term, const TermCells& cells, Index cell) const {
    return std::ranges::any_of(std::views::iota(Index{0}, term.size()), [&](Index part) {
      return !is_categorical(term[part].variable) && cells.get_level(cell, part) == 0;
    });
  }

  Code choose_base_level(Index variable, BaseLevel base) const {
    if (base == BaseLevel::reference || !is_categorical(variable))
      return static_cast<Code>(frame_.recipe.variables[variable].contrasts.base);
    const TermPart term[] = {{variable}};
    const std::vector<Relativity> levels = make_rows_with_totals(term, TermCells(term, categories_));
    return static_cast<Code>(std::ranges::max_element(levels, {}, &Relativity::exposure) - levels.begin());
  }

  std::vector<Relativity> make_rows_with_totals(std::span<const TermPart> term, const TermCells& cells) const {
    std::vector<Relativity> rows(cells.get_count());
    const auto has_rows = [&](const TermPart& part) { return is_categorical(part.variable); };
    if (!fit_.data.is_in_memory() || !std::ranges::all_of(term, has_rows)) return rows;
    for (Relativity& row : rows) row.observations = row.exposure = row.actual = 0;
    const Data<double> data = frame_.data();
    for (Index i = 0; i < frame_.rows; ++i) {
      if (data.weight(i) == 0) continue;
      Relativity& row = rows[cells.find_cell(i)];
      row.observations += data.frequencies.empty() ? 1 : data.frequencies[i];
      row.exposure += compute_exposure(data, predictor_.family, predictor_.link, i);
      row.actual += data.weight(i) * data.y[i];
    }
    return rows;
  }

  CellContrast make_contrast(std::span<const TermPart> term, const TermCells& cells, Index cell,
                             const std::vector<int>& multiples) const {
    CellContrast contrast;
    for (Index mask = 0; mask < multiples.size(); ++mask) {
      Index margin = cell;
      for (Index part = 0; part < term.size(); ++part) {
        if ((mask >> part & 1) == 0) margin = cells.replace_level(margin, part, bases_[term[part].variable]);
      }
      contrast[margin] += multiples[mask];
    }
    std::erase_if(contrast, [](const auto& entry) { return entry.second == 0; });
    return contrast;
  }

  /// Builds a row of the model matrix for each cell, with the other variables at their base levels and smooths at 0.
  Frame make_cell_frame(std::span<const TermPart> term, const TermCells& cells) const {
    Frame frame{.recipe = frame_.recipe, .rows = cells.get_count()};
    std::vector<formulas::Values> variables(categories_.size());
    for (Index k = 0; k < variables.size(); ++k) {
      const auto part = static_cast<Index>(std::ranges::find(term, k, &TermPart::variable) - term.begin());
      const SharedArray<Code>& codes = variables[k].codes = generate_vector(
          frame.rows, [&](Index cell) { return part < term.size() ? cells.get_level(cell, part) : bases_[k]; });
      variables[k].width = frame.recipe.variables[k].width;
      variables[k].numbers = generate_vector(frame.rows * variables[k].width, [&](Index i) {
        return codes[i % frame.rows] == i / frame.rows + 1 ? 1.0 : 0.0;
      });
    }
    formulas::build_design(frame, variables);
    static constexpr double zero = 0;
    if (const Index smooth_columns = predictor_.beta.size() - frame_.coefficient_names.size(); smooth_columns > 0)
      frame.design_terms.push_back({.values = {&zero, frame.rows, smooth_columns, 0, 0}});
    return frame;
  }

  /// A row's products with the predictor are linear in the row, so those of a contrast are sums over its cells.
  void estimate_contrast(const Frame& cell_frame, const CellContrast& contrast, Relativity& row) {
    const bool has_errors = has_covariance(predictor_);
    std::vector<double> covariance_component(has_errors ? predictor_.beta.size() : 0),
        null_space_component(predictor_.free.rows);
    double estimate = 0, tolerance = 0;
    for (const auto& [cell, multiple] : contrast) {
      projection_.load(predictor_, cell_frame.data().x, cell, has_errors);
      estimate += multiple * projection_.product;
      tolerance += projection_.tolerance;
      for (Index j = 0; j < covariance_component.size(); ++j)
        covariance_component[j] += multiple * projection_.covariance_component[j];
      for (Index j = 0; j < null_space_component.size(); ++j)
        null_space_component[j] += multiple * projection_.null_space_component[j];
    }
    if (norm<double>(null_space_component) <= tolerance) {
      const double margin = has_errors ? quantile_ * compute_component_error<double>(predictor_, covariance_component)
                                       : not_a_number<double>;
      row.relativity = exp(estimate);
      row.lower = exp(estimate - margin);
      row.upper = exp(estimate + margin);
      return;
    }
    for (const double limit : {infinity<double>, 0.0}) {
      if (projection_.cone.contains(predictor_.escapes, null_space_component, tolerance)) row.relativity = limit;
      for (double& entry : null_space_component) entry = -entry;
    }
  }

  const Frame& frame_;
  const GlmFit<double>& fit_;
  const Predictor<double>& predictor_;
  std::vector<Categories> categories_;
  std::vector<Code> bases_;
  double quantile_;
  Memory memory_;
  Workspace scratch_;
  RowProjection<double> projection_;
};

Expected<Relativities> tabulate_relativities(const Model& model, const GlmFit<double>& fit,
                                             const RelativityOptions& options) {
  const std::string_view link = fit.options.link.name();
  if (link != "log" && link != "logit" && link != "cloglog") {
    return Failure{std::format("relativities need the log, logit or cloglog link, and this is {}.", link),
                   Error::Code::bad_option};
  }
  if (!(options.level > 0 && options.level < 1))
    return Failure{std::string(bad_level.message) + '.', Error::Code::bad_option};
  if (options.base == BaseLevel::largest && !fit.data.is_in_memory())
    return Failure{"a streamed fit has no exposures from which to choose base levels.", Error::Code::bad_option};
  const auto predictor = make_predictor(fit);
  if (!predictor) return model.frame().format_error(predictor.error());
  auto categories = find_variable_categories(model);
  if (!categories) return categories.error();

  RelativityTable table(model, fit, *predictor, std::move(*categories), options);
  const char* base_name = link == "log" ? "rate" : link == "logit" ? "odds" : "cumulative hazard";
  Relativities relativities{base_name, options.level, {table.make_base_row()}};
  for (Index term = 0; term < model.frame().terms.size(); ++term) {
    const auto rows = table.make_term_rows(term);
    if (!rows) return rows.error();
    relativities.rows.append_range(*rows);
  }
  return relativities;
}

}  // namespace
}  // namespace internal

Expected<Relativities> compute_relativities(const Fit& fit, const RelativityOptions& options) {
  return internal::catch_bad_alloc([&] { return internal::tabulate_relativities(fit, fit, options); });
}

Expected<Relativities> compute_relativities(const Gam& fit, const RelativityOptions& options) {
  return internal::catch_bad_alloc([&] { return internal::tabulate_relativities(fit, fit, options); });
}

}  // namespace wilks
