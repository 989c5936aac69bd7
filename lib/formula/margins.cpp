#include "margins.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace wilks::internal::formulas {
namespace {

/// An inverted index with a sparse bit set of terms for each variable. The terms that contain a product are the
/// intersection of its variables' sets.
class TermsByVariable {
 public:
  explicit TermsByVariable(const Recipe& recipe) : sets_(recipe.variables.size()) {
    for (Index term = 0; term < recipe.terms.size(); ++term) {
      for (const TermPart& part : recipe.terms[term]) {
        std::vector<Word>& set = sets_[part.variable];
        if (set.empty() || set.back().index != term / 64) set.push_back({term / 64, 0});
        set.back().bits |= std::uint64_t{1} << (term % 64);
      }
    }
  }

  /// Returns the first term other than `skipped` that has all variables of `parts` except `excluded_variable`, or
  /// no_index. At least one variable must remain.
  Index find_first_containing(const std::vector<TermPart>& parts, Index excluded_variable, Index skipped) const {
    const auto get_set_size = [&](const TermPart& part) {
      return part.variable == excluded_variable ? no_index : sets_[part.variable].size();
    };
    for (const auto [word, bits] : sets_[std::ranges::min(parts, {}, get_set_size).variable]) {
      std::uint64_t terms = bits & ~(std::uint64_t{word == skipped / 64} << (skipped % 64));
      for (auto part = parts.rbegin(); part != parts.rend() && terms != 0; ++part) {
        if (part->variable != excluded_variable) terms &= get_bits(part->variable, word);
      }
      if (terms != 0) return word * 64 + static_cast<Index>(std::countr_zero(terms));
    }
    return no_index;
  }

 private:
  struct Word {
    Index index;
    std::uint64_t bits;
  };

  std::uint64_t get_bits(Index variable, Index word) const {
    const auto found = std::ranges::lower_bound(sets_[variable], word, {}, &Word::index);
    return found != sets_[variable].end() && found->index == word ? found->bits : 0;
  }

  std::vector<std::vector<Word>> sets_;
};

}  // namespace

void choose_contrasts(Recipe& recipe) {
  const TermsByVariable index(recipe);
  bool spans_constant = recipe.intercept;
  for (Index term = 0; term < recipe.terms.size(); ++term) {
    std::vector<TermPart>& parts = recipe.terms[term];
    for (TermPart& part : parts) {
      if (!recipe.variables[part.variable].is_factor()) continue;
      const bool has_margin = parts.size() == 1 || index.find_first_containing(parts, part.variable, term) < term;
      part.all_levels = !has_margin || !spans_constant;
      spans_constant = true;
    }
  }
}

std::vector<bool> find_contained_terms(const Recipe& recipe) {
  const TermsByVariable index(recipe);
  std::vector<bool> contained;
  contained.reserve(recipe.terms.size());
  for (const auto& parts : recipe.terms) {
    contained.push_back(index.find_first_containing(parts, no_index, contained.size()) != no_index);
  }
  return contained;
}

}  // namespace wilks::internal::formulas
