// Which of seven sensors predict a fault? A logistic fit with standard errors, Wald tests and a Wilks test.

#include <wilks/core.hpp>

#include "board.h"
#include "print_line.hpp"

namespace {

constexpr wilks::Index rows = 400;
constexpr wilks::Index columns = 8;

Real readings[rows][columns];  // The first column is the intercept's 1.
Real faults[rows];
std::byte memory[wilks::compact_glm_workspace_bytes<Real>(columns)];

bool fit_and_report() {
  wilks::Workspace workspace{memory};
  const auto x = wilks::row_major(&readings[0][0], rows, columns);
  board_start_counting();
  const auto fit = wilks::fit_compact_glm<Real>(x, faults, {.family = wilks::binomial()}, workspace);
  board_print_instruction_count();
  if (!fit) {
    print_line(fit.error().message, {});
    return false;
  }
  if (fit->status == wilks::Status::not_converged) return false;

  print_line(fit->status == wilks::Status::separated ? "separated" : "converged", {fit->deviance, fit->aic});
  for (wilks::Index j = 0; j < columns; ++j) {
    print_line("coefficient", {fit->coefficients[j], fit->std_errors[j], wilks::coefficient_test(*fit, j).p_value});
  }
  const wilks::Test<Real> test = wilks::wilks_test(*fit);
  print_line("wilks", {test.statistic, test.df, test.log10_p});
  return true;
}

}  // namespace

int run() {
  for (wilks::Index i = 0; i < rows; ++i) {
    Real* const row = readings[i];
    for (wilks::Index j = 0; j < columns; ++j) row[j] = j == 0 ? 1 : read_sensor();
    faults[i] = row[1] - row[2] / 2 + row[3] / 4 + read_sensor() + read_sensor() > Real(0.25) ? 1 : 0;
    row[1] = 300 + 16 * row[1];  // A temperature in kelvin.
  }
  if (!fit_and_report()) return 1;

  // The last sensor becomes an alarm that sounds only on a fault, so its coefficient has no finite estimate.
  for (wilks::Index i = 0; i < rows; ++i) readings[i][columns - 1] = i % 4 == 0 ? faults[i] : 0;
  if (!fit_and_report()) return 1;
  print_line("workspace", {sizeof(memory)});
  return 0;
}
