#include "screening_copy.hpp"

#include <algorithm>

#include "../../linalg/products.hpp"
#include "../../linalg/simd/dispatch.hpp"

namespace wilks::internal {
namespace {

/// Each segment of a rounded vector has a norm below 2^15. By the Cauchy-Schwarz inequality, the product of two
/// segments then fits in 32 bits.
constexpr Index segment_length = 256;
constexpr double max_segment_norm = 32000;

/// Rounds x to multiples of a unit, which it returns. The unit is infinite if x is too large or not finite.
double round_to_integers(In<double> x, std::span<std::int16_t> integers) {
  double unit = smallest_normal<double>;
  for (Index first = 0; first < x.size(); first += segment_length) {
    const double length = norm<double>(x.subspan(first, std::min(segment_length, x.size() - first)));
    unit = is_finite(length) ? larger(unit, length / max_segment_norm) : infinity<double>;
  }
  if (!is_finite(unit)) {
    std::ranges::fill(integers, std::int16_t{0});
    return unit;
  }
  const double multiplier = 1 / unit;
  // The conversion truncates toward 0, so it is applied to a positive number.
  for (Index i = 0; i < x.size(); ++i)
    integers[i] = static_cast<std::int16_t>(static_cast<std::int32_t>(x[i] * multiplier + 32768.5) - 32768);
  return unit;
}

/// Meanwhile it prefetches as many entries of `next`. The compiler vectorizes the innermost loop.
double compute_integer_dot(const std::int16_t* a, const std::int16_t* b, Index count, const std::int16_t* next) {
  return dispatch<float>([=]<class>() WILKS_KERNEL {
    constexpr Index cache_line_length = 32;
    double total = 0;
    for (Index first = 0; first < count; first += segment_length) {
      const Index end = std::min(count, first + segment_length);
      for (Index i = first; i < end; i += cache_line_length) WILKS_PREFETCH(next + i);
      std::int32_t sum = 0;
      for (Index i = first; i < end; ++i) sum += std::int32_t{a[i]} * b[i];
      total += sum;
    }
    return total;
  });
}

}  // namespace

void ScreeningCopy::load_design(const StandardizedDesign& design) {
  for (Index j = 0; j < columns_.size(); ++j) {
    const StandardizedDesign::Column& column = design.get_columns()[j];
    design.load_column(j, 0, buffer_);
    const double unit = round_to_integers(buffer_, integers_.column(j));
    const double deviation = column.scale == 0 ? infinity<double> : 1 / column.scale;
    columns_[j] = {column.center, unit * deviation, norm<double>(buffer_) * deviation};
  }
}

/// With rounding errors d in x and e in u, the error of x'u is d'u + (x - d)'e, and the Cauchy-Schwarz inequality
/// bounds both terms.
void ScreeningCopy::estimate_products(const StandardizedDesign& design, In<double> u, std::span<const Index> indices,
                                      std::span<std::int16_t> scratch, Out<double> products, Out<double> errors) const {
  const double u_unit = round_to_integers(u, scratch);
  const double u_norm = norm<double>(u);
  const double u_sum = sum_entries(u);
  const Index prefetch_distance = 1 + 2048 / u.size();
  const double rounding_norm = sqrt(static_cast<double>(u.size())) / 2;  // For a unit of 1.
  for (Index k = 0; k < indices.size(); ++k) {
    const Index j = indices[k];
    const StandardizedDesign::Column& target = design.get_columns()[j];
    if (target.scale == 0) {
      products[j] = errors[j] = 0;
      continue;
    }
    const auto [center, unit, x_norm] = columns_[j];
    const std::int16_t* const next = &integers_(0, indices[std::min(k + prefetch_distance, indices.size() - 1)]);
    const double product = unit * u_unit * compute_integer_dot(&integers_(0, j), scratch.data(), u.size(), next);
    products[j] = target.scale * (product + (center - target.center) * u_sum);
    errors[j] = abs(target.scale) * rounding_norm * (unit * u_norm + (x_norm + unit * rounding_norm) * u_unit);
  }
}

}  // namespace wilks::internal
