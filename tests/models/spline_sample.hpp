#pragma once

#include <cmath>
#include <stdexcept>
#include <vector>

#include "models/splines/smoothing_spline.hpp"
#include "tests/support/nan_bytes.hpp"

namespace wilks::test {

/// Rows to smooth, and the memory of their latest fit.
template <class T>
struct SplineSample {
  std::vector<T> x{}, y{}, weights{}, fitted{}, leverages{};
  std::vector<std::byte> memory{};

  /// Fits in exactly the workspace that is asked for, at the least convenient address.
  Result<SplineFit<T>> try_fit(SplineOptions<T> options = {}) {
    fitted.assign(x.size(), not_a_number<T>);
    leverages.assign(x.size(), not_a_number<T>);
    options.weights = weights;
    options.fitted = fitted;
    options.leverages = leverages;
    const Index bytes = spline_workspace_bytes<T>(x.size(), options);
    assign_nan_bytes(memory, bytes + Workspace::alignment);
    const Index start = (1 - reinterpret_cast<std::uintptr_t>(memory.data())) % Workspace::alignment;
    Workspace workspace{std::span(memory).subspan(start, bytes)};
    return fit_spline<T>(x, y, options, workspace);
  }

  SplineFit<T> fit(const SplineOptions<T>& options = {}) {
    const auto result = try_fit(options);
    if (!result) throw std::runtime_error(result.error().message);
    return *result;
  }
};

/// A noisy sine at unsorted points. In R: i <- 0:(n - 1); x <- (i * 0.6180339887498949) %% 1;
/// y <- sin(6 * x) + 0.3 * sin(i^2); w <- 1 + i %% 3.
template <class T = double>
SplineSample<T> noisy_sine(Index rows, bool is_weighted = true) {
  SplineSample<T> sample;
  for (Index i = 0; i < rows; ++i) {
    const double x = std::fmod(double(i) * 0.6180339887498949, 1);
    sample.x.push_back(T(x));
    sample.y.push_back(T(std::sin(6 * x) + 0.3 * std::sin(double(i) * double(i))));
    if (is_weighted) sample.weights.push_back(T(1 + i % 3));
  }
  return sample;
}

}  // namespace wilks::test
