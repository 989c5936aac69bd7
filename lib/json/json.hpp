#pragma once

#include "../../linalg/base/function_ref.hpp"
#include "../report/report.hpp"

// The optional JSON component: link wilks-json.

namespace wilks {

/// Writes a report's fields as one JSON object. Finite numbers round-trip, and others are null. Invalid UTF-8 becomes
/// U+FFFD.
void write_json(std::ostream& out, const Report& report);
std::string to_json(const Report& report);

namespace internal {

/// Passes each object of a list to its argument.
using ListProducer = FunctionRef<void(FunctionRef<void(const Report::Fields&)>)>;

/// As write_json, with a last field `key` whose objects are written as they are produced.
void write_json_with_list(std::ostream& out, const Report& report, const std::string& key, ListProducer produce);

}  // namespace internal
}  // namespace wilks
