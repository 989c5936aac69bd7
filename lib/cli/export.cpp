#include "../export/export.hpp"

#include "../json/model_file.hpp"
#include "../output/output_file.hpp"
#include "input.hpp"
#include "prediction_options.hpp"

namespace wilks::internal::cli {
namespace {

Expected<ExitStatus> run_export(const CommandContext& context) {
  const auto model = load(context.get_string("MODEL"));
  if (!model) return model.error();
  const auto header = export_c(apply_random_effects_option(context, *model),
                               {context.get_string("--prefix", ExportOptions{}.prefix), context.has("--float")});
  if (!header) return header.error();
  if (const auto written = write_output_file(context.get_string("--output", "/dev/stdout"), *header); !written)
    return written.error();
  return ExitStatus::success;
}

}  // namespace

Command make_export_command() {
  using enum Option::Kind;
  return {"export",
          "Write a saved model as a self-contained C99 header that predicts",
          {make_model_argument()},
          {{"Header",
            {{"--prefix", text, "NAME", "The prefix of every name in the header. model by default"},
             {"--float", flag, "", "Use only float arithmetic"},
             make_random_effects_option(),
             {"--output", text, "FILE", "Replace this file atomically. Standard output by default"}}}},
          {"wilks export model.json > model.h", "wilks export risk.json --prefix risk --float --output risk.h"},
          run_export};
}

}  // namespace wilks::internal::cli
