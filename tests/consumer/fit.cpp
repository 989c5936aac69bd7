// Fits a model by formula, and names the instruction set that it ran on.
#include <cstdio>
#include <wilks/wilks.hpp>

int main() {
  // The odds are 1/2 in one group and 4 in the other, so the slope is log 8.
  const auto table = wilks::parse_table("dose,cured,ill\n0,1,2\n1,4,1\n");
  if (!table) return 1;
  const auto fit = wilks::glm("cbind(cured, ill) ~ dose", *table, {.family = wilks::binomial()});
  if (!fit) return 1;
  std::printf("slope %.5f on %s\n", fit->coefficients[1], wilks::name_of(wilks::instruction_set()));
}
