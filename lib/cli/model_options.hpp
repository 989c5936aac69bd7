#pragma once

#include "../model/glm.hpp"
#include "command.hpp"

namespace wilks::internal::cli {

/// --weights, --frequencies and --subset
OptionGroup make_row_options();
/// --family and --link
OptionGroup make_family_options();
/// --firth, --method, --start, --max-iterations and --trace
OptionGroup make_solver_options();

/// The link of --link, or else `family_link`, which --family names. Fails if they differ.
Expected<Link<double>> parse_link_option(const CommandContext& context, const Link<double>& family_link);

/// Parses the options of rows, --start and --max-iterations.
FitOptions parse_row_options(const CommandContext& context);

/// Parses the three groups above. An option that a command does not offer keeps its default.
Expected<FitOptions> parse_fit_options(const CommandContext& context);

}  // namespace wilks::internal::cli
