// Fits an increasing curve to a sensor that saturates, and inverts it to convert readings to the measured quantity.

#include <wilks/core.hpp>

#include "board.h"

namespace {

constexpr wilks::Index rows = 48;
constexpr wilks::SplineOptions<Real> options{.criterion = wilks::SplineCriterion::reml, .knot_count = 20};

Real pressures[rows];
Real readings[rows];
std::byte memory[wilks::constrained_spline_workspace_bytes<Real>(rows, options)];

}  // namespace

int run() {
  for (wilks::Index i = 0; i < rows; ++i) {
    pressures[i] = static_cast<Real>(i) / 8;
    const Real headroom = pressures[i] < 4 ? 4 - pressures[i] : 0;
    readings[i] = 100 - 5 * headroom * headroom + 2 * read_sensor();
  }
  wilks::Workspace workspace{memory};
  board_start_counting();
  const auto fit =
      wilks::fit_constrained_spline<Real>(pressures, readings, wilks::SplineShape::increasing, options, workspace);
  board_print_instruction_count();
  if (!fit) {
    print_text(fit.error().message);
    return 1;
  }
  print_text("df");
  print_number(fit->df);
  for (Real reading = 30; reading <= 90; reading += 20) {
    const Real pressure = fit->curve.inverse(reading);
    print_text("\npressure");
    print_number(pressure);
    print_number(fit->curve.std_error(pressure) / fit->curve.slope(pressure));
  }
  print_text("\nworkspace");
  print_number(sizeof(memory));
  print_text("\n");
  return 0;
}
