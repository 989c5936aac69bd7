#pragma once

#include "../model/saved_model.hpp"

// Model files. docs/models.md specifies the format. Every release must read all earlier versions.

namespace wilks {

inline constexpr Index model_file_version = 2;

/// Serializes a model. Fails if the result cannot be parsed again, as with a user-defined link.
Expected<std::string> to_json(const SavedModel& model);

/// Writes a model file in the current version of the format, with write_output_file.
Expected<void> save(const SavedModel& model, const std::string& path);

/// Fails if writing to `path` would overwrite the file `input_path`, under any name.
Expected<void> check_distinct_from_input(const std::string& path, const std::string& input_path);

/// Saves a Fit, Gam, JointGlm, Spline or Net.
template <class Fitted>
Expected<void> save(const Fitted& fit, const std::string& path) {
  if (auto checked = check_distinct_from_input(path, fit.table().source); !checked) return checked;
  const auto model = without_rows(fit);
  if (!model) return model.error();
  return save(*model, path);
}

/// Reads a model file, and checks every size and index in it. The path "-" is standard input.
Expected<SavedModel> load(const std::string& path);

/// Parses and validates the contents of a model file.
Expected<SavedModel> parse_model(std::string_view text);

}  // namespace wilks
