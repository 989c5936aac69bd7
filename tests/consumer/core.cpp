// Fits a model with the core alone, in static memory.
#include <cstdio>
#include <wilks/core.hpp>

int main() {
  // The odds are 1/2 in one group and 4 in the other, so the slope is log 8.
  const double x[] = {1, 0, 1, 0, 1, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  const double y[] = {1, 0, 0, 1, 1, 1, 1, 0};
  static std::byte memory[wilks::glm_workspace_bytes<double>(2)];
  wilks::Workspace workspace{memory};
  const auto fit = wilks::fit_glm<double>(wilks::row_major(x, 8, 2), y, {.family = wilks::binomial()}, workspace);
  if (!fit) return 1;
  std::printf("slope %.5f on %s\n", fit->coefficients[1], wilks::name_of(wilks::instruction_set()));
}
