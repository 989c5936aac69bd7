#pragma once

#include "translator.hpp"

namespace wilks::internal::exporting {

/// Emits C that adds a smooth's columns to each of the sums, whose `weights` have an entry for each of the model's
/// columns.
void write_smooth(CodeWriter& writer, Translator& translator, const SmoothVariable& smooth,
                  const SmoothBasis<double>& basis, const std::vector<std::vector<double>>& weights);

}  // namespace wilks::internal::exporting
