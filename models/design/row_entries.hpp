#pragma once

#include "scaling.hpp"

namespace wilks::internal {

/// Calls visit(column, z) for each entry of one standardized row that its terms do not make 0.
template <Scalar T, class Visit>
void for_each_entry(const Design<T>& design, const Scaling<T>& scaling, Index row, const Visit& visit) {
  T ones = 0;  // The sum of the constant columns, which come first.
  const auto emit = [&](Index column, T x) {
    if (column < scaling.constant_columns) ones += x;
    visit(column, (x - ones * scaling.center[column]) * scaling.scale[column]);
  };
  Index first = 0;
  for (const Term<T>& term : design.terms) {
    const auto value = [&](Index k) { return term.has_values() ? term.values(row, k) : T(1); };
    const Index level = term.is_dense() ? 0 : term.codes[row];
    for (Index j = 0; j < term.contrasts.columns; ++j) {
      T x = 0;
      for (Index k = 0; k < term.width(); ++k) x += value(k) * term.contrasts(level + k, j);
      emit(first + j, x);
    }
    for (Index k = 0; !term.has_contrasts() && k < term.width(); ++k) {
      if (level + k >= term.dropped) emit(first + level + k - term.dropped, value(k));
    }
    first += term.columns();
  }
}

}  // namespace wilks::internal
