#include "model_file.hpp"

#include <format>
#include <sstream>

#include "../output/output_file.hpp"
#include "sections.hpp"
#include "size_limited_file.hpp"

namespace wilks {
namespace internal::serialization {
namespace {

constexpr std::string_view format_name = "wilks-model";

SavedModel read_sections(const Field& file) {
  SavedModel model{file["kind"].read_string(), file["formula"].read_string()};
  if (file.has("weights")) model.weights = file["weights"].read_string();
  if (file.has("frequencies")) model.frequencies = file["frequencies"].read_string();
  Recipe recipe = read_recipe(file["design"]);
  if (!file.is_valid()) return model;
  const auto names = make_coefficient_names(recipe, model.kind == "elastic-net");
  const std::string& parse_error = names.error().message;
  if (!file["design"].require(bool(names), "is invalid: " + parse_error.substr(0, parse_error.rfind('.'))))
    return model;
  if (model.kind == "lm" || model.kind == "glm" || model.kind == "gam" ||
      (model.kind == "elastic-net" && !file.has("joint"))) {
    model.predictor = read_regression(file, std::move(recipe), names->size());
  } else if (model.kind == "joint" || model.kind == "elastic-net") {
    model.predictor = read_joint(file, std::move(recipe), names->size());
  } else if (model.kind == "spline") {
    model.predictor = read_spline(file, std::move(recipe), names->size());
  } else if (file["kind"].require(model.kind == "net", "must be lm, glm, gam, joint, elastic-net, spline or net")) {
    model.predictor = read_network(file, std::move(recipe), names->size());
  }
  return model;
}

Expected<SavedModel> read_model(std::istream& in, const std::string& name) {
  const auto tree = read_tree(in);
  if (!tree) return tree.error().add_prefix(name + " is not a complete model file: ");
  std::optional<Failure> parse_error;
  const Field file(*tree, parse_error);
  if (file["format"].read_string() != format_name) {
    return Failure{name + " is not a model file. Make one with --save, which is not the same as --json."};
  }
  if (const Index version = file["version"].read_integer(1, 1'000'000'000); version > model_file_version) {
    return Failure{
        std::format("{} has version {} of the model format, and this wilks reads up to {}. Use a newer release.", name,
                    version, model_file_version)};
  }
  SavedModel model = read_sections(file);
  if (parse_error) return Failure{name + " is damaged: " + parse_error->message};
  return model;
}

Failure make_file_size_failure(const std::string& name) {
  return {std::format("{} is larger than the limit of {} GiB for a model file.", name, max_file_bytes >> 30)};
}

Expected<SavedModel> read_model_text(std::string_view text, const std::string& name) {
  if (text.size() > max_file_bytes) return make_file_size_failure(name);
  std::istringstream in{std::string(text)};
  return read_model(in, name);
}

Expected<std::string> write_model(const SavedModel& model) {
  Node file;
  file.set("format", make_string_node(std::string(format_name))).set("version", make_number_node(model_file_version));
  file.set("kind", make_string_node(model.kind)).set("formula", make_string_node(model.formula));
  if (!model.weights.empty()) file.set("weights", make_string_node(model.weights));
  if (!model.frequencies.empty()) file.set("frequencies", make_string_node(model.frequencies));
  file.set("design", make_recipe_node(model.recipe()));
  std::visit([&](const auto& predictor) { add_sections(file, predictor); }, model.predictor);
  auto text = write_tree(file);
  if (!text) return text;
  if (const auto reloaded = read_model_text(*text, "the serialized model"); !reloaded) return reloaded.error();
  return text;
}

}  // namespace
}  // namespace internal::serialization

Expected<std::string> to_json(const SavedModel& model) {
  auto text = internal::catch_bad_alloc([&]() -> Expected<std::string> {
    const auto current = without_rows(model);
    return current ? internal::serialization::write_model(*current) : current.error();
  });
  if (!text) return text.error().add_prefix("the model cannot be saved: ");
  return text;
}

Expected<void> save(const SavedModel& model, const std::string& path) {
  const auto text = to_json(model);
  if (!text) return text.error();
  return write_output_file(path, *text);
}

Expected<void> check_distinct_from_input(const std::string& path, const std::string& input_path) {
  if (input_path.empty() || !output::is_same_file(input_path, path)) return {};
  return Failure{std::format("Cannot write {}: it is the input file {}. Choose another name.", path, input_path)};
}

Expected<SavedModel> load(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  return internal::catch_bad_alloc([&]() -> Expected<SavedModel> {
    internal::serialization::SizeLimitedFile file(path, internal::serialization::max_file_bytes);
    std::istream in(&file);
    auto model = internal::serialization::read_model(in, name);
    if (file.error()) return Failure{std::format("Cannot read {}: {}.", name, file.error().message())};
    if (file.is_too_large()) return internal::serialization::make_file_size_failure(name);
    return model;
  });
}

Expected<SavedModel> parse_model(std::string_view text) {
  return internal::catch_bad_alloc([&] { return internal::serialization::read_model_text(text, "the text"); });
}

}  // namespace wilks
