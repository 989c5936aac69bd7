#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <format>

#include "../format/text.hpp"
#include "../include/wilks/version.h"
#include "../table/names.hpp"
#include "suggestions.hpp"

namespace wilks::internal::cli {
namespace {

constexpr const char* exit_statuses =
    "Exit status:\n"
    "  0  fitted, perhaps on a boundary\n"
    "  2  bad usage or input, or the output could not be written\n"
    "  3  no finite or converged estimate; the report is still printed";

std::vector<Option> collect_options(const Command& command) {
  std::vector<Option> options = command.positionals;
  for (const OptionGroup& group : command.groups) options.append_range(group.options);
  return options;
}

void declare_options(CLI::App& parser, const Command& command) {
  parser.footer(std::format("Examples:\n  {}\n\n{}", join_strings(command.examples, "\n  "), exit_statuses));
  for (const Option& option : command.positionals)
    parser.add_option(option.name, option.help)->required(option.minimum > 0);
  for (const OptionGroup& group : command.groups) {
    for (const Option& option : group.options) {
      CLI::Option* declared = option.kind == Option::Kind::flag
                                  ? parser.add_flag(option.name, option.help)->disable_flag_override()
                                  : parser.add_option(option.name, option.help)->type_name(option.placeholder);
      declared->group(group.title);
      if (option.kind == Option::Kind::repeated_text) declared->take_all();
    }
  }
}

Failure make_unexpected_argument_failure(const std::string& argument, const std::string& suggestion) {
  return {quote_for_message(argument) + " was not expected. " + suggestion};
}

Expected<void> check_no_extras(const CLI::App& parser, const Command& command, const std::vector<Command>& commands) {
  std::vector<std::string> extras = parser.remaining();
  std::erase(extras, "--");
  if (extras.empty()) return {};
  return make_unexpected_argument_failure(extras[0], suggest_option(extras[0], command, commands));
}

Expected<Invocation> read_invocation(const CLI::App& parser, const Command& command) {
  Invocation invocation{&command};
  for (const Option& option : collect_options(command)) {
    for (const std::string& value : parser.get_option(option.name)->results()) {
      if (const auto set = invocation.arguments.set(option, value); !set) return set.error();
    }
  }
  return invocation;
}

}  // namespace

Expected<Invocation> parse_command_line(const std::vector<Command>& commands, int argument_count,
                                        const char* const* arguments) {
  CLI::App app("Regression from a table of data: R's formulas and R's summaries.", "wilks");
  app.allow_extras()->require_subcommand(0, 1)->get_formatter()->column_width(32);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.set_version_flag("--version", "wilks " WILKS_VERSION_STRING);
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.description)->group("Commands");
    // To declare every command's options would take longer than a small fit.
    if (std::ranges::contains(arguments, arguments + argument_count, std::string_view{command.name}))
      declare_options(parser, command);
  }
  app.footer("Example:\n  " + commands[0].examples[0] + "\n\nFor a command's options: wilks COMMAND --help");

  std::optional<std::string> parse_error;
  try {
    app.parse(argument_count, arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Invocation{};
  } catch (const CLI::ParseError& error) {
    parse_error = error.what();
  }
  if (const auto extras = app.remaining(); !extras.empty())
    return make_unexpected_argument_failure(extras[0], suggest_command(extras[0], commands));
  for (const Command& command : commands) {
    if (!app.got_subcommand(command.name)) continue;
    const CLI::App& parser = *app.get_subcommand(command.name);
    // An unknown option comes first, since --data=d.csv is also why FILE is missing.
    if (const auto checked = check_no_extras(parser, command, commands); !checked) return checked.error();
    if (parse_error) return Failure{std::format("{}. See wilks {} --help.", *parse_error, command.name)};
    return read_invocation(parser, command);
  }
  return Failure{parse_error ? *parse_error + ". See wilks --help." : suggest_command("", commands)};
}

}  // namespace wilks::internal::cli
