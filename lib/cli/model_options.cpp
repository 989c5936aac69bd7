#include "model_options.hpp"

#include <format>
#include <iostream>

#include "../format/numbers.hpp"
#include "../model/family_names.hpp"
#include "progress.hpp"

namespace wilks::internal::cli {
namespace {

struct TracePrinter {
  std::ostream& out;

  void operator()(const Iteration<double>& step) const {
    end_progress();
    out << "Iteration " << step.number << ": deviance " << format_number(step.deviance, 10);
    if (step.number > 0) out << ", step " << format_number(step.step_length, 3);
    out << ", coefficients";
    for (const double coefficient : step.coefficients) out << ' ' << format_number(coefficient);
    out << '\n' << std::flush;
  }
};

}  // namespace

OptionGroup make_row_options() {
  using enum Option::Kind;
  return {"Rows",
          {{"--weights", text, "EXPR", "Precisions, or trials for a proportion. A row of weight 0 is ignored"},
           {"--frequencies", text, "EXPR", "The number of observations that each row represents"},
           {"--subset", text, "EXPR",
            "Keep the rows where this holds: 'age > 40 & sex == \"F\"'.\nOr row numbers: 1:50, '-c(3, 17)'"}}};
}

OptionGroup make_family_options() {
  using enum Option::Kind;
  return {"Family",
          {{"--family", text, "NAME",
            "gaussian (the default), binomial, poisson, gamma, exponential,\n"
            "inverse-gaussian, quasibinomial, quasipoisson,\nnegative-binomial[:THETA] or tweedie:POWER.\n"
            "For glm and gam also multinomial, ordinal, beta or tweedie,\nand for elastic-net multinomial.\nAlso as a "
            "call: 'binomial(link = \"probit\")'"},
           {"--link", text, "NAME",
            "identity, log, logit, probit, cauchit, cloglog, loglog, inverse,\n"
            "inverse-square or sqrt. Each family has a default"}}};
}

OptionGroup make_solver_options() {
  using enum Option::Kind;
  return {"Solver",
          {{"--firth", flag, "", "Firth's bias reduction, which is finite on separated data"},
           {"--method", choice, "auto|newton|fisher", "All reach the same optimum; auto is the fastest"},
           {"--start", numbers, "A,B,...", "A starting value for each coefficient"},
           {"--max-iterations", count, "N", std::format("{} by default", FitOptions{}.max_iterations)},
           {"--trace", flag, "", "Print each iteration (to standard error with --json)"}}};
}

Expected<Link<double>> parse_link_option(const CommandContext& context, const Link<double>& family_link) {
  auto link = context.has("--link") ? parse_link(context.get_string("--link")) : family_link;
  if (link && family_link && family_link.name() != link->name())
    return Failure{std::format("--family has the {} link, but --link is {}.", family_link.name(), link->name())};
  return link;
}

FitOptions parse_row_options(const CommandContext& context) {
  return {.weights = context.get_string("--weights"),
          .frequencies = context.get_string("--frequencies"),
          .subset = context.get_string("--subset"),
          .start = context.get_numbers("--start"),
          .max_iterations = context.get_count("--max-iterations", FitOptions{}.max_iterations),
          .executor = context.executor,
          .select = context.has("--select")};
}

Expected<FitOptions> parse_fit_options(const CommandContext& context) {
  const auto family = parse_family_and_link(context.get_string("--family", "gaussian"));
  if (!family) return family.error();
  const auto link = parse_link_option(context, family->link);
  if (!link) return link.error();
  FitOptions options = parse_row_options(context);
  options.family = family->family;
  options.link = *link;
  options.firth = context.has("--firth");
  const std::string method = context.get_string("--method");
  if (method == "newton") options.method = Method::newton;
  if (method == "fisher") options.method = Method::fisher;
  const auto to_progress = [](const Iteration<double>& step) {
    show_progress(std::format("Fitting: iteration {}, deviance {}", step.number, format_number(step.deviance)));
  };
  if (!context.has("--by")) options.trace = to_progress;
  if (context.has("--trace")) options.trace = TracePrinter{context.has("--json") ? std::cerr : std::cout};
  return options;
}

}  // namespace wilks::internal::cli
