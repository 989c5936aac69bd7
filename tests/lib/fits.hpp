#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <sstream>
#include <stdexcept>
#include <wilks/wilks.hpp>

namespace wilks::fits {

template <class Value>
Value checked(Expected<Value> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

inline Table sample(const std::string& name) { return checked(read_table(WILKS_TEST_DATA "/" + name + ".csv")); }

inline std::string text_of(const Report& report) {
  std::ostringstream out;
  out << report;
  return out.str();
}

inline testing::AssertionResult holds(const std::string& text, std::string_view part) {
  return testing::AssertionResult(text.contains(part)) << "looked for\n" << part << "\nin\n" << text;
}

template <class Value>
std::string refusal(const Expected<Value>& result) {
  return result ? "(no failure)" : result.error().message;
}

}  // namespace wilks::fits
