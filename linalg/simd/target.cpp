#include "target.hpp"

namespace wilks {
namespace {

InstructionSet widest_allowed = InstructionSet::avx512;

InstructionSet widest_available() {
#if WILKS_HAS_VECTORS && defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return InstructionSet::avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

}  // namespace

InstructionSet instruction_set() {
  const InstructionSet available = widest_available();
  return available < widest_allowed ? available : widest_allowed;
}

void limit_instruction_set(InstructionSet widest) { widest_allowed = widest; }

const char* name_of(InstructionSet set) {
  constexpr const char* names[] = {"baseline", "avx2", "avx512"};
  return names[static_cast<int>(set)];
}

}  // namespace wilks
