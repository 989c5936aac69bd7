#pragma once

#include <array>
#include <string_view>

#include "../../models/families/family.hpp"
#include "../../models/joint/joint_family.hpp"

namespace wilks::internal {

// In the order of the values of JointDistribution and ZeroModel.
inline constexpr std::array<std::string_view, 9> distribution_names{"multinomial",       "ordinal",  "poisson",
                                                                    "negative-binomial", "gaussian", "gamma",
                                                                    "inverse-gaussian",  "beta",     "tweedie"};
inline constexpr std::array<std::string_view, 3> zero_model_names{"none", "zero_inflation", "hurdle"};

constexpr std::string_view get_distribution_name(JointDistribution distribution) {
  return distribution_names[static_cast<Index>(distribution)];
}

/// A multinomial model's is the logit.
inline std::string_view get_link_name(const JointFamily& family) {
  return family.distribution == JointDistribution::multinomial ? "logit" : family.get_link().name();
}

/// The GLM family whose mean has the same range and default link.
inline Family<double> get_mean_family(JointDistribution distribution) {
  switch (distribution) {
    case JointDistribution::poisson:
    case JointDistribution::negative_binomial:
      return poisson();
    case JointDistribution::gaussian:
      return gaussian();
    case JointDistribution::gamma:
      return gamma();
    case JointDistribution::inverse_gaussian:
      return inverse_gaussian();
    case JointDistribution::tweedie:
      return tweedie(1.5);
    default:
      return binomial();
  }
}

}  // namespace wilks::internal
