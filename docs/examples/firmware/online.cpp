// Learns a logistic model from 10,000 rows, one at a time. It keeps the rows only to compare the result with their
// batch fit, and fails unless every coefficient is within 0.2 standard errors of that.

#include <wilks/core.hpp>

#include "board.h"
#include "print_line.hpp"

namespace {

constexpr wilks::Index row_count = 10000;
constexpr wilks::Index column_count = 4;

std::byte memory[wilks::online_glm_bytes<Real>(column_count)];

Real readings[row_count][column_count];  // The first column is the intercept's 1.
Real faults[row_count];
std::byte batch_memory[wilks::compact_glm_workspace_bytes<Real>(column_count)];

void read_row(wilks::Index index) {
  Real* const row = readings[index];
  for (wilks::Index j = 0; j < column_count; ++j) row[j] = j == 0 ? 1 : read_sensor();
  const Real probability = 1 / (1 + wilks::exp(1 - 2 * row[1] + row[2] - row[3] / 2));
  faults[index] = (read_sensor() + 1) / 2 < probability ? 1 : 0;
  row[1] = 300 + 16 * row[1];  // A temperature in kelvin.
}

// These two are not inlined, so that their stack frames do not add up.

[[gnu::noinline]] wilks::OnlineFit<Real> fit_online() {
  wilks::Workspace workspace{memory};
  auto model = wilks::OnlineGlm<Real>::start(column_count - 1, /*with_intercept=*/true, {.family = wilks::binomial()},
                                             workspace);
  for (wilks::Index i = 0; model && i < row_count; ++i) {
    if (!model->add(std::span(readings[i]).subspan(1), faults[i])) return {};
  }
  return model ? model->solve() : wilks::OnlineFit<Real>{};
}

[[gnu::noinline]] bool is_near_batch_fit(const wilks::OnlineFit<Real>& online) {
  wilks::Workspace workspace{batch_memory};
  const auto x = wilks::row_major(&readings[0][0], row_count, column_count);
  const auto batch = wilks::fit_compact_glm<Real>(x, faults, {.family = wilks::binomial()}, workspace);
  if (!batch || online.rank != column_count) return false;
  for (wilks::Index j = 0; j < column_count; ++j) {
    print_line("online", {online.coefficients[j], online.std_errors[j]});
    print_line("batch", {batch->coefficients[j], batch->std_errors[j]});
    if (!(5 * wilks::abs(online.coefficients[j] - batch->coefficients[j]) < batch->std_errors[j])) return false;
  }
  return true;
}

}  // namespace

int run() {
  for (wilks::Index i = 0; i < row_count; ++i) read_row(i);
  board_start_counting();
  const wilks::OnlineFit<Real> online = fit_online();
  board_print_instruction_count();
  print_line("workspace", {sizeof(memory)});
  return is_near_batch_fit(online) ? 0 : 1;
}
