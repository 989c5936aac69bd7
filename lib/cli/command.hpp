#pragma once

#include "../../linalg/base/executor.hpp"
#include "arguments.hpp"

namespace wilks::internal::cli {

enum class ExitStatus { success = 0, bad_input = 2, no_estimate = 3 };

/// The arguments and executor of one command invocation.
struct CommandContext : Arguments {
  Executor* executor = nullptr;
};

struct Command {
  std::string name;
  std::string description;
  std::vector<Option> positionals;
  std::vector<OptionGroup> groups;
  std::vector<std::string> examples;
  Expected<ExitStatus> (*run)(const CommandContext&);
};

// main.cpp lists these.
Command make_glm_command();
Command make_lm_command();
Command make_net_command();
Command make_spline_command();
Command make_gam_command();
Command make_predict_command();
Command make_validate_command();
Command make_export_command();
Command make_effects_command();
Command make_elastic_net_command();

}  // namespace wilks::internal::cli
