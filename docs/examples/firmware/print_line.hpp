#pragma once

#include <initializer_list>

#include "board.h"

static inline void print_line(const char* label, std::initializer_list<Real> numbers) {
  print_text(label);
  for (const Real number : numbers) print_number(number);
  print_text("\n");
}
