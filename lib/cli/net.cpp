#include <algorithm>
#include <cmath>
#include <format>

#include "fitting.hpp"
#include "model_options.hpp"

namespace wilks::internal::cli {
namespace {

OptionGroup make_network_options() {
  using enum Option::Kind;
  return {"Network",
          {{"--hidden", numbers, "N,N,...", "The units in each hidden layer: 8 by default, 0 for no layer"},
           {"--activation", choice, "tanh|logistic|relu", "tanh by default"},
           {"--skip", flag, "", "Also connect the inputs straight to the output"}}};
}

OptionGroup make_training_options() {
  using enum Option::Kind;
  return {"Training",
          {{"--decay", number, "D", "The penalty on the squared weights. Held-out rows choose it by default"},
           {"--folds", count, "N", "How many fifths of the rows to hold out in turn, from 0 to 5", 0},
           {"--restarts", count, "N", "Random starts for each fold: 3 by default, or 1 with --decay"},
           {"--seed", count, "N", "Of the starts and the folds, 1 by default", 0},
           {"--max-iterations", count, "N", std::format("{} by default", NetFitOptions{}.max_iterations)}}};
}

OptionGroup make_net_row_options() {
  using enum Option::Kind;
  return {"Each row",
          {{"--rows", flag, "", "Fitted values and residuals"},
           {"--predict", text, "FILE", "Predict for the rows of another table"},
           make_scale_option(),
           make_unseen_levels_option()}};
}

Expected<HiddenLayers> parse_hidden_layers(const CommandContext& context) {
  if (!context.has("--hidden")) return NetFitOptions{}.hidden;
  const std::vector<double> sizes = context.get_numbers("--hidden");
  HiddenLayers layers{};
  if (sizes == std::vector{0.0}) return layers;
  const auto is_size = [](double size) { return size >= 1 && size <= max_network_weights && size == std::floor(size); };
  if (sizes.size() > layers.size() || !std::ranges::all_of(sizes, is_size)) {
    return Failure{std::format("--hidden needs 0, or up to {} integers from 1 to {}, as in 16,8.", layers.size(),
                               max_network_weights)};
  }
  std::ranges::transform(sizes, layers.begin(), [](double size) { return static_cast<Index>(size); });
  return layers;
}

Expected<NetFitOptions> parse_net_options(const CommandContext& context) {
  const auto common = parse_fit_options(context);
  if (!common) return common.error();
  const auto hidden = parse_hidden_layers(context);
  if (!hidden) return hidden.error();
  if ((*hidden)[0] == 0 && context.has("--activation"))
    return Failure{"--activation needs a hidden layer, but --hidden is 0."};
  const auto get_optional_count = [&](const char* name) {
    return context.has(name) ? std::optional(context.get_count(name, 0)) : std::nullopt;
  };
  const auto* const activation = std::ranges::find(activation_names, context.get_string("--activation", "tanh"));
  return NetFitOptions{.family = common->family,
                       .link = common->link,
                       .hidden = *hidden,
                       .activation = static_cast<Activation>(activation - activation_names.begin()),
                       .skip = context.has("--skip"),
                       .decay = context.get_number("--decay"),
                       .folds = get_optional_count("--folds"),
                       .restarts = get_optional_count("--restarts"),
                       .seed = context.get_count("--seed", NetFitOptions{}.seed),
                       .max_iterations = context.get_count("--max-iterations", NetFitOptions{}.max_iterations),
                       .weights = common->weights,
                       .frequencies = common->frequencies,
                       .subset = common->subset,
                       .executor = context.executor};
}

Expected<ExitStatus> run_net(const CommandContext& context) {
  return fit_and_report(context, parse_net_options(context), net);
}

}  // namespace

Command make_net_command() {
  OptionGroup plot_options = make_plot_options("DECAY");
  plot_options.options.push_back(
      {"--at", Option::Kind::repeated_text, "X=VALUE", "Hold a variable at a value. Repeatable"});
  return {"net",
          "Train a small neural network, and compare it with the GLM",
          make_formula_and_file_arguments(),
          {make_family_options(), make_network_options(), make_training_options(), make_row_options(),
           make_net_row_options(), make_validation_options(/*has_seed=*/true), plot_options, make_save_options(),
           make_file_options(), make_output_options()},
          {"wilks net 'y ~ .' surface.csv --predict grid.csv",
           "wilks net 'claims ~ age + area + offset(log(years))' policies.csv --family poisson --hidden 16,8 --skip"},
          run_net};
}

}  // namespace wilks::internal::cli
