#pragma once

#include <optional>

#include "../../models/families/family.hpp"
#include "../../models/joint/joint_family.hpp"
#include "../base/failure.hpp"

namespace wilks {

/// Parses a family such as "poisson" or "tweedie:1.6". R's names, such as Gamma and inverse.gaussian, are accepted.
Expected<Family<double>> parse_family(std::string_view text);

struct FamilyAndLink {
  Family<double> family;
  Link<double> link{};  ///< Empty unless the text names one.
};

/// Like parse_family, but also accepts a call as R writes it and as summaries print it: `binomial(link = "probit")`.
Expected<FamilyAndLink> parse_family_and_link(std::string_view text);

/// The members of JointFitOptions that the name of a family determines.
struct JointFamilyChoice {
  JointDistribution distribution{};
  Link<double> link{};
  std::optional<double> parameter{};
};

/// Whether `text` is a family that only glm_joint fits: multinomial, ordinal, beta, or tweedie with no power.
bool is_joint_family(std::string_view text);

/// Like parse_family_and_link, for the families of glm_joint.
Expected<JointFamilyChoice> parse_joint_family(std::string_view text);

/// Parses a link such as "logit", "inverse-square" or R's "1/mu^2".
Expected<Link<double>> parse_link(std::string_view text);

/// The inverse of parse_family.
std::string format_family(const Family<double>& family);

}  // namespace wilks
