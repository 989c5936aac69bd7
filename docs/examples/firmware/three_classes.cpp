// Is the machine idle, running or jammed? A multinomial classifier with a ridge, trained on the device.

#include <wilks/core.hpp>

#include "board.h"

namespace {

constexpr wilks::Index row_count = 90;
constexpr wilks::Index column_count = 5;
constexpr wilks::Index class_count = 3;

Real readings[row_count][column_count];  // The first column is the intercept's 1.
Real states[row_count];
std::byte memory[wilks::compact_multinomial_workspace_bytes<Real>(column_count, class_count)];

void print_line(const char* label, std::span<const Real> numbers) {
  print_text(label);
  for (const Real number : numbers) print_number(number);
  print_text("\n");
}

}  // namespace

int run() {
  for (wilks::Index i = 0; i < row_count; ++i) {
    Real* const row = readings[i];
    for (wilks::Index j = 0; j < column_count; ++j) row[j] = j == 0 ? 1 : read_sensor();
    const bool is_active = row[1] + row[3] / 2 > Real(-0.25);
    states[i] = is_active ? (row[2] - row[4] / 2 + read_sensor() / 4 > 0 ? 2 : 1) : 0;
    row[1] = 300 + 16 * row[1];  // A temperature in kelvin.
  }

  // The idle rows are separated, so only the ridge keeps the slopes finite. That of the temperature is in its units.
  constexpr Real ridge[] = {0, 64, 0.25, 0.25, 0.25, 0, 64, 0.25, 0.25, 0.25};
  wilks::Workspace workspace{memory};
  const auto x = wilks::row_major(&readings[0][0], row_count, column_count);
  board_start_counting();
  const auto fit =
      wilks::fit_compact_multinomial<Real>(x, states, {.category_count = class_count, .ridge = ridge}, workspace);
  board_print_instruction_count();
  if (!fit || fit->status != wilks::Status::converged) return 1;
  print_line("coefficients", fit->coefficients);
  print_line("std_errors", fit->std_errors);

  const Real reading[] = {1, 304, 0.5, 0, -0.25};
  Real probabilities[class_count];
  wilks::compute_category_probabilities<Real>(fit->coefficients, reading, probabilities);
  print_line("probabilities", probabilities);
  const Real workspace_bytes[] = {sizeof(memory)};
  print_line("workspace", workspace_bytes);
  return 0;
}
