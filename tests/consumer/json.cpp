// Prints a fit as JSON. It includes all three headers, which must go together.
#include <cstdio>
#include <wilks/core.hpp>
#include <wilks/json.hpp>
#include <wilks/wilks.hpp>

int main() {
  const auto table = wilks::parse_table("dose,cured,ill\n0,1,2\n1,4,1\n");
  if (!table) return 1;
  const auto fit = wilks::glm("cbind(cured, ill) ~ dose", *table, {.family = wilks::binomial()});
  if (!fit) return 1;
  std::puts(wilks::to_json(wilks::summary(*fit)).c_str());
}
