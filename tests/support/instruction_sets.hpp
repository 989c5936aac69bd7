#pragma once

#include <gtest/gtest.h>

#include "linalg/simd/target.hpp"

namespace wilks::test {

/// Runs `check` once on each instruction set that this machine has.
template <class Check>
void on_each_instruction_set(const Check& check) {
  const InstructionSet widest = instruction_set();
  for (int set = 0; set <= static_cast<int>(widest); ++set) {
    limit_instruction_set(static_cast<InstructionSet>(set));
    SCOPED_TRACE(name_of(instruction_set()));
    check();
  }
  limit_instruction_set(widest);
}

}  // namespace wilks::test
