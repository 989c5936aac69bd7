// Refits a small classifier as rows arrive. A ridge keeps its slopes finite when the classes are separated, each fit
// starts from the last, and a callback feeds the watchdog.

#include <wilks/core.hpp>

#include "board.h"
#include "print_line.hpp"

namespace {

constexpr wilks::Index row_count = 40;
constexpr wilks::Index column_count = 8;
constexpr Real ridge[column_count] = {0, 1, 1, 1, 1, 1, 1, 1};

Real readings[row_count][column_count];  // The first column is the intercept's 1.
Real faults[row_count];
std::byte memory[wilks::compact_glm_workspace_bytes<Real>(column_count)];
volatile unsigned watchdog_register;

void read_row(wilks::Index index) {
  Real* const row = readings[index];
  for (wilks::Index j = 0; j < column_count; ++j) row[j] = j == 0 ? 1 : read_sensor();
  faults[index] = row[1] - row[2] / 2 > 0 ? 1 : 0;
}

// Not inlined, so that its temporaries are not on the stack during a fit.
[[gnu::noinline]] void print_fit(const wilks::GlmFit<Real>& fit) {
  for (wilks::Index j = 0; j < column_count; ++j) {
    print_line("coefficient", {fit.coefficients[j], fit.std_errors[j], wilks::coefficient_test(fit, j).p_value});
  }
  print_line("wilks", {wilks::wilks_test(fit).log10_p});
}

}  // namespace

int run() {
  const auto feed_watchdog = [] {
    watchdog_register = 1;
    return true;
  };
  wilks::GlmOptions<Real> options{.family = wilks::binomial(), .ridge = ridge, .should_continue = feed_watchdog};
  for (wilks::Index i = 0; i < row_count; ++i) read_row(i);
  for (wilks::Index refit = 0; refit < 3; ++refit) {
    read_row(refit);
    wilks::Workspace workspace{memory};
    const auto x = wilks::row_major(&readings[0][0], row_count, column_count);
    board_start_counting();
    const auto fit = wilks::fit_compact_glm<Real>(x, faults, options, workspace);
    board_print_instruction_count();
    if (!fit || fit->status != wilks::Status::converged) return 1;
    print_fit(*fit);
    options.start = fit->coefficients;
  }
  print_line("workspace", {sizeof(memory)});
  return 0;
}
