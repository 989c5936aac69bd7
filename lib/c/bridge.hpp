#pragma once

#include <new>

#include "../../models/regression/glm.hpp"
#include "../include/wilks/wilks.h"

// What the files of the C API share. Each writes its work once, as templates, and ends with the entry points.

// NOLINTBEGIN(readability-identifier-naming)
struct wilks_family {
  wilks::Family<double> (*make)();
};
struct wilks_family_f {
  wilks::Family<float> (*make)();
};
struct wilks_link {
  wilks::Link<double> (*make)();
};
struct wilks_link_f {
  wilks::Link<float> (*make)();
};
// NOLINTEND(readability-identifier-naming)

namespace wilks::internal::c {

inline constexpr Error null_argument{Error::Code::bad_value,
                                     "a required pointer is NULL, or the fit was not initialized"};

inline wilks_status report(wilks_status status, const char* message, wilks_error* error) {
  if (error != nullptr) *error = {message, WILKS_NO_INDEX, WILKS_NO_INDEX};
  return status;
}

inline wilks_status succeed(wilks_error* error) { return report(WILKS_OK, "", error); }

inline wilks_status fail(const Error& reason, wilks_error* error) {
  static_assert(WILKS_BAD_SIZE + static_cast<int>(Error::Code::not_determined) == WILKS_NOT_DETERMINED);
  if (error != nullptr) *error = {reason.message, reason.row, reason.column};
  if (reason.code == Error::Code::cancelled) return WILKS_CANCELLED;
  return static_cast<wilks_status>(WILKS_BAD_SIZE + static_cast<int>(reason.code));
}

inline wilks_status report(const Result<void>& result, wilks_error* error) {
  return result ? succeed(error) : fail(result.error(), error);
}

inline constexpr Error unknown_fields{Error::Code::bad_option,
                                      "`reserved` is not zero: initialize the struct, or update the library"};

/// A program that sets a field of a later version must not have it ignored.
inline bool has_unknown_fields(const wilks_reserved& reserved) {
  Index bits = 0;
  for (const Index word : reserved.words) bits |= word;
  return bits != 0;
}

/// Adapts the `should_continue` and `context` of a C struct.
struct Continuation {
  wilks_callback function = nullptr;
  void* context = nullptr;

  bool operator()() const { return function(context) != 0; }
  ContinuationCallback get_callback() const {
    return function != nullptr ? ContinuationCallback(*this) : ContinuationCallback();
  }
};

/// Empty for a null pointer.
template <class Item>
std::span<Item> array(Item* first, Index count) {
  return {first, first != nullptr ? count : 0};
}

inline wilks_status report_length(const Result<Index>& result, Index* length, wilks_error* error) {
  if (length != nullptr) *length = result.value_or(0);
  return result ? succeed(error) : fail(result.error(), error);
}

inline std::span<std::byte> view_output(void* stored, Index capacity) {
  return array(static_cast<std::byte*>(stored), capacity);
}

inline std::span<const std::byte> view_input(const void* stored, Index count) {
  return array(static_cast<const std::byte*>(stored), count);
}

inline Workspace workspace_in(void* memory, Index bytes) {
  return Workspace{array(static_cast<std::byte*>(memory), bytes)};
}

template <class Item>
constexpr Index bytes_of(Index count = 1) {
  return Workspace::get_aligned_bytes<Item>(count);
}

/// The C++ object behind a C handle, or null.
template <class State, class Handle>
const State* get_state(const Handle* handle) {
  return handle != nullptr ? static_cast<const State*>(handle->state) : nullptr;
}

/// The terms are the intercept and x, where there are such, and then each factor.
template <class CData>
Index term_count(const CData& data) {
  return Index{data.intercept != 0} + Index{data.columns > 0} + array(data.factors, data.factor_count).size();
}

template <Scalar T, class CData>
Term<T> term_at(const CData& data, Index index) {
  if (data.intercept != 0 && index-- == 0) return intercept_term<T>();
  if (data.columns > 0 && index-- == 0) {
    if (data.row_stride == 0 && data.column_stride == 0) return {.values = row_major(data.x, data.rows, data.columns)};
    return {.values = {data.x, data.rows, data.columns, data.row_stride, data.column_stride}};
  }
  const wilks_factor& factor = data.factors[index];
  const bool has_reference = data.intercept != 0 || index > 0;
  return {.codes = array(factor.codes, data.rows),
          .levels = factor.levels,
          .dropped = Index{has_reference && factor.levels > 0}};
}

/// The terms go in the workspace.
template <Scalar T, class CData>
Result<Data<T>> data_from(const CData& data, Workspace& workspace) {
  if ((data.columns > 0 && data.x == nullptr) || (data.factor_count > 0 && data.factors == nullptr))
    return null_argument;
  if (has_unknown_fields(data.reserved)) return unknown_fields;
  for (const wilks_factor& factor : array(data.factors, data.factor_count)) {
    if (factor.levels == 0) return make_error(Error::Code::bad_size, "a factor has no levels");
  }
  const std::span<Term<T>> terms = workspace.allocate<Term<T>>(term_count(data));
  if (workspace.has_overflowed()) return workspace_too_small;
  for (Index k = 0; k < terms.size(); ++k) terms[k] = term_at<T>(data, k);
  return Data<T>{.x = {data.rows, terms},
                 .y = array(data.y, data.rows),
                 .weights = array(data.weights, data.rows),
                 .frequencies = array(data.frequencies, data.rows),
                 .offset = array(data.offset, data.rows)};
}

template <class COptions>
Result<void> check_glm_options(const COptions& options) {
  if (has_unknown_fields(options.reserved)) return unknown_fields;
  if (options.family == nullptr) return make_error(Error::Code::bad_option, "options.family is NULL");
  if (options.parameter == 0 || is_nan(options.family->make().parameter)) return {};
  return make_error(Error::Code::bad_option,
                    "options.parameter must be 0 unless the family is negative binomial or Tweedie");
}

/// All but the callback.
template <Scalar T, class COptions>
GlmOptions<T> glm_options_from(const COptions& given, Index columns) {
  GlmOptions<T> options{.family = given.family->make(),
                        .link = given.link != nullptr ? given.link->make() : Link<T>{},
                        .firth = given.firth != 0,
                        .start = array(given.start, columns),
                        .fixed = array(given.fixed, columns),
                        .ridge = array(given.ridge, columns)};
  if (is_nan(options.family.parameter)) options.family.parameter = given.parameter;
  if (given.max_iterations > 0) options.max_iterations = given.max_iterations;
  return options;
}

}  // namespace wilks::internal::c
