#include "family_names.hpp"

#include <algorithm>
#include <format>

#include "../../models/families/catalog.hpp"
#include "../format/numbers.hpp"
#include "../format/text.hpp"
#include "../formula/call_arguments.hpp"
#include "../formula/equivalents.hpp"
#include "../table/names.hpp"
#include "joint_names.hpp"

namespace wilks {
namespace {

std::string normalize_name(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> synonyms[] = {{"normal", "gaussian"},
                                                                        {"negbin", "negative-binomial"},
                                                                        {"nb", "negative-binomial"},
                                                                        {"multinom", "multinomial"},
                                                                        {"ocat", "ordinal"},
                                                                        {"betar", "beta"},
                                                                        {"tw", "tweedie"},
                                                                        {"1/mu^2", "inverse-square"},
                                                                        {"quasi-poisson", "quasipoisson"},
                                                                        {"quasi-binomial", "quasibinomial"},
                                                                        {"bernoulli", "binomial"},
                                                                        {"nbinom2", "negative-binomial"},
                                                                        {"negativebinomial", "negative-binomial"},
                                                                        {"inversegaussian", "inverse-gaussian"}};
  std::string name = internal::to_lower_case(text);
  std::ranges::replace_if(
      name, [](char character) { return character == '.' || character == '_' || character == ' '; }, '-');
  for (const auto& [synonym, canonical_name] : synonyms) {
    if (name == synonym) return std::string(canonical_name);
  }
  return name;
}

constexpr internal::Equivalent family_equivalents[] = {
    {"logistic logit binary", "Use binomial."},
    {"probit cloglog cauchit", "That is a link: use binomial(link = \"probit\") or the like."},
    {"linear ols", "Use gaussian."},
    {"lognormal log-normal", "Use gaussian, with log(y) as the response."},
    {"quasi",
     "For a variance of mu, mu(1-mu), mu^2 or mu^3, use quasipoisson, quasibinomial, gamma or inverse-gaussian."},
    {"geometric", "Use negative-binomial:1."},
    {"betabinomial", "For proportions, use quasibinomial."},
    {"multinomial ordinal beta", "Only the commands glm and gam have it, and in C++ glm_joint and gam_joint."},
    {"polr clm cumulative", "Use ordinal."},
    {"zip zinb zeroinfl hurdle", "Use poisson or negative-binomial, with --zero-inflation or --hurdle."},
    {"cox cox-ph coxph", "For a constant hazard, fit event ~ x + offset(log(time)) with poisson."},
};

template <class Item, Index count>
Expected<Item> find_in_catalog(const std::array<Item, count>& catalog, const char* kind, std::string_view text,
                               std::span<const internal::Equivalent> equivalents = {}) {
  const std::string name = normalize_name(text);
  std::vector<std::string> names;
  for (const Item& item : catalog) {
    if (item.name() == name) return item;
    names.emplace_back(item.name());
  }
  std::string remedy(internal::find_remedy(equivalents, name));
  if (remedy.empty()) {
    const Index nearest = internal::find_nearest_name(name, names);
    remedy = nearest == no_index ? "Choose from " + internal::join_strings(names, ", ") + '.'
                                 : "Did you mean " + internal::quote_for_message(names[nearest]) + '?';
  }
  return Failure{std::format("there is no {} {}. {}", kind, internal::quote_for_message(text), remedy),
                 Error::Code::bad_option};
}

bool has_parameter(const Family<double>& family) {
  return family.name() == "tweedie" || family.name() == "negative-binomial";
}

/// The link whose name is `argument`, or which is that power of the mean, as in statmod's tweedie(link.power = 0).
Expected<Link<double>> read_link_argument(const Expression& argument) {
  constexpr std::pair<std::string_view, std::string_view> powers[] = {
      {"0", "log"}, {"1", "identity"}, {"-1", "inverse"}, {"0.5", "sqrt"}, {"-2", "inverse-square"}};
  const std::string text = argument.kind == Expression::Kind::text ? argument.text : deparse(argument);
  const auto* const power = std::ranges::find(powers, text, &std::pair<std::string_view, std::string_view>::first);
  return parse_link(power == std::end(powers) ? std::string_view(text) : power->second);
}

/// `name` may have a parameter, as in tweedie:1.5, and `call` has the arguments that follow it.
Expected<FamilyAndLink> read_family_call(std::string name, Expression call) {
  using internal::formulas::bind_arguments;
  const std::string canonical_name = normalize_name(name);
  if (const auto family = parse_family(name); !family && canonical_name != "tweedie") return family.error();
  call.text = name;
  for (Expression& argument : call.arguments) {
    if (argument.prefix == "var.power") argument.prefix = "power";
    if (argument.prefix == "link.power") argument.prefix = "link";
  }
  const auto arguments = canonical_name == "tweedie"             ? bind_arguments(call, {"power", "link"}, 0)
                         : canonical_name == "negative-binomial" ? bind_arguments(call, {"theta", "link"}, 0)
                                                                 : bind_arguments(call, {"link"}, 0);
  if (!arguments) return Failure{arguments.error().message, Error::Code::bad_option};
  if (arguments->size() == 2 && arguments->front()) name += ':' + deparse(*arguments->front());
  const auto family = parse_family(name);
  if (!family) return family.error();
  const auto link = arguments->back() ? read_link_argument(*arguments->back()) : Link<double>{};
  if (!link) return link.error();
  return FamilyAndLink{*family, *link};
}

/// Parses `name` or `name(arguments)` as a call whose text is the name.
Expected<Expression> split_family_call(std::string_view text) {
  if (const Index colons = text.find("::"); colons < text.find('(')) text.remove_prefix(colons + 2);
  const Index bracket = std::min(text.find('('), text.size());
  // A name such as tweedie:1.5 is not an identifier, so the parser gets a placeholder.
  auto call = Expression::parse(std::string("family").append(bracket < text.size() ? text.substr(bracket) : "()"));
  if (!call || call->kind != Expression::Kind::call) {
    return Failure{
        "the family " + internal::quote_for_message(text) + " is not of the form binomial(link = \"logit\").",
        Error::Code::bad_option};
  }
  const std::string_view name = text.substr(0, bracket);
  call->text = name.substr(0, name.find_last_not_of(' ') + 1);
  return call;
}

bool is_joint_family_call(const Expression& call) {
  const std::string name = normalize_name(call.text);
  const auto is_link = [](const Expression& argument) { return argument.prefix.starts_with("link"); };
  return name == "multinomial" || name == "ordinal" || name == "beta" ||
         (name == "tweedie" && std::ranges::all_of(call.arguments, is_link));
}

}  // namespace

Expected<Family<double>> parse_family(std::string_view text) {
  const Index colon = text.find(':');
  const bool omits_parameter = colon == text.npos;
  auto family = find_in_catalog(all_families<double>(), "family", text.substr(0, colon), family_equivalents);
  if (!family || (omits_parameter && family->name() != "tweedie")) return family;
  if (!has_parameter(*family))
    return Failure{"the " + std::string(family->name()) + " family takes no parameter.", Error::Code::bad_option};
  if (!omits_parameter) family->parameter = internal::parse_number_or_nan(text.substr(colon + 1));
  if (family->support() != Support::none) return family;
  return Failure{family->name() == "tweedie"
                     ? "the tweedie family needs a power of at least 1, as in tweedie:1.5."
                     : "the negative binomial's theta must be a positive number, as in negative-binomial:1.5.",
                 Error::Code::bad_option};
}

Expected<FamilyAndLink> parse_family_and_link(std::string_view text) {
  return split_family_call(text).and_then([](const Expression& call) { return read_family_call(call.text, call); });
}

bool is_joint_family(std::string_view text) {
  const auto call = split_family_call(text);
  return call && is_joint_family_call(*call);
}

Expected<JointFamilyChoice> parse_joint_family(std::string_view text) {
  auto call = split_family_call(text);
  if (!call) return call.error();
  JointFamilyChoice choice;
  std::string name = normalize_name(call->text);
  if (is_joint_family_call(*call)) {
    const auto family = read_family_call("binomial", *call);  // Like these families, it has only a link.
    if (!family) return family.error();
    choice.link = family->link;
  } else {
    const auto family = read_family_call(call->text, *call);
    if (!family) return family.error();
    name = family->family.name();
    choice.link = family->link;
    if (has_parameter(family->family) && !is_nan(family->family.parameter)) choice.parameter = family->family.parameter;
  }
  const auto* const found = std::ranges::find(internal::distribution_names, name);
  choice.distribution = static_cast<JointDistribution>(found - internal::distribution_names.begin());
  if (found != internal::distribution_names.end()) return choice;
  return Failure{std::format("the {} family takes no second formula. Zero-inflation and hurdle need poisson or "
                             "negative-binomial. Dispersion needs gaussian, gamma, inverse-gaussian, "
                             "negative-binomial, beta or tweedie.",
                             name),
                 Error::Code::bad_option};
}

Expected<Link<double>> parse_link(std::string_view text) { return find_in_catalog(all_links<double>(), "link", text); }

std::string format_family(const Family<double>& family) {
  const bool has_value = has_parameter(family) && !is_nan(family.parameter);
  return std::string(family.name()) + (has_value ? ':' + internal::format_round_trip(family.parameter) : "");
}

}  // namespace wilks
