#include "stored_spline.hpp"

#include <algorithm>

namespace wilks {

using namespace internal;

namespace {

/// Visits the single numbers of a spline in their stored order.
template <class Fit, class Visit>
void for_each_spline_number(Fit& fit, const Visit& visit) {
  for (auto* number :
       {&fit.spar, &fit.lambda, &fit.df, &fit.criterion, &fit.residual_sum_of_squares, &fit.sigma, &fit.observations}) {
    visit(*number);
  }
  for (auto& end : fit.curve.ends) {
    visit(end.covariance);
    visit(end.slope_variance);
  }
}

template <Scalar T>
bool are_valid_knots(std::span<const T> knots) {
  return knots.size() >= 2 && is_finite(knots.front()) && is_finite(knots.back()) &&
         std::ranges::adjacent_find(knots, [](T left, T right) { return !(left < right); }) == knots.end();
}

}  // namespace

template <Scalar T>
Result<Index> store_spline(const SplineFit<T>& fit, std::span<std::byte> bytes) {
  const SplineCurve<T>& curve = fit.curve;
  if (!are_valid_knots(curve.knots)) return make_error(Error::Code::bad_value, "the spline has not been fitted");
  return write_object(StoredKind::spline, sizeof(T), bytes, [&](ByteWriter& writer) {
    writer.write_count(curve.knots.size());
    writer.write_count(fit.distinct);
    writer.write_count(static_cast<Index>(fit.limit) + 256 * static_cast<Index>(curve.shape));
    for_each_spline_number(fit, [&](T number) { writer.write_number(number); });
    for (const auto array : {curve.knots, curve.coefficients, curve.slopes, curve.curvatures, curve.covariance}) {
      writer.write_numbers<T>(array);
    }
  });
}

template <Scalar T>
Result<SplineFit<T>> restore_spline(std::span<const std::byte> bytes) {
  Result<ByteReader> opened = ByteReader::open(StoredKind::spline, sizeof(T), bytes);
  if (!opened) return opened.error();
  ByteReader& reader = *opened;

  SplineFit<T> fit;
  SplineCurve<T>& curve = fit.curve;
  const Index knot_count = reader.read_count();
  fit.distinct = reader.read_count();
  const Index packed = reader.read_count(), limit = packed % 256, shape = packed / 256;
  for_each_spline_number(fit, [&](T& number) { number = reader.read_number<T>(); });
  curve.knots = reader.read_numbers<T>(knot_count);
  curve.coefficients = reader.read_numbers<T>(basis_size(knot_count));
  curve.slopes = reader.read_numbers<T>(knot_count + 1);
  curve.curvatures = reader.read_numbers<T>(knot_count);
  curve.covariance = reader.read_numbers<T>(4 * basis_size(knot_count));
  if (!reader.is_complete() || limit > static_cast<Index>(SplineLimit::roughest) ||
      shape > static_cast<Index>(SplineShape::cyclic) || !are_valid_knots(curve.knots)) {
    return inconsistent_fields;
  }
  fit.limit = static_cast<SplineLimit>(limit);
  curve.shape = static_cast<SplineShape>(shape);
  return fit;
}

template Result<Index> store_spline(const SplineFit<float>&, std::span<std::byte>);
template Result<Index> store_spline(const SplineFit<double>&, std::span<std::byte>);
template Result<SplineFit<float>> restore_spline(std::span<const std::byte>);
template Result<SplineFit<double>> restore_spline(std::span<const std::byte>);

}  // namespace wilks
