#include <iostream>

#include "../format/text.hpp"
#include "../model/memory.hpp"
#include "command_line.hpp"
#include "lazy_pool.hpp"
#include "output.hpp"
#include "progress.hpp"

namespace wilks::internal::cli {
namespace {

Expected<ExitStatus> run_command_line(int argument_count, const char* const* arguments) {
  const std::vector<Command> commands{
      make_glm_command(),     make_lm_command(),          make_spline_command(),  make_net_command(),
      make_gam_command(),     make_elastic_net_command(), make_predict_command(), make_validate_command(),
      make_effects_command(), make_export_command(),
  };
  const auto invocation = parse_command_line(commands, argument_count, arguments);
  if (!invocation) return invocation.error();
  if (invocation->command == nullptr) return ExitStatus::success;
  LazyPool pool(invocation->arguments.get_count("--threads", ThreadPool::available_cores()));
  const CommandContext context{invocation->arguments, &pool};
  if (const auto checked = check_output_paths(context); !checked) return checked.error();
  return invocation->command->run(context);
}

}  // namespace
}  // namespace wilks::internal::cli

int main(int argument_count, char** arguments) {
  using namespace wilks;
  std::ios::sync_with_stdio(false);
  auto exit = internal::catch_bad_alloc([&] { return internal::cli::run_command_line(argument_count, arguments); });
  internal::cli::end_progress();
  if (!std::cout.flush()) exit = Failure{"standard output could not be written."};
  if (!exit) std::cerr << "wilks: " << internal::escape_controls_in_lines(exit.error().message) << '\n';
  return static_cast<int>(exit ? *exit : internal::cli::ExitStatus::bad_input);
}
