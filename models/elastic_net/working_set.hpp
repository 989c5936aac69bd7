#pragma once

#include "../penalties/elastic_net.hpp"
#include "loss.hpp"

namespace wilks::internal {

/// The groups whose coefficients may be nonzero, in the order in which they were admitted.
///
/// A group at 0 is optimal for each lambda above its critical lambda, the norm of its gradient over its norm_weight.
class WorkingSet {
 public:
  constexpr WorkingSet(const ElasticNetDimensions& dimensions, Workspace& workspace)
      : all_groups_(workspace.allocate<PenaltyGroup>(dimensions.get_coefficient_count())),
        candidates_(workspace.allocate<Candidate>(dimensions.get_coefficient_count())),
        groups_(workspace.allocate<PenaltyGroup>(dimensions.get_coefficient_count())),
        coefficients_(workspace.allocate<Index>(dimensions.get_coefficient_count())),
        has_coefficient_(workspace.allocate<bool>(dimensions.get_coefficient_count())),
        has_column_(workspace.allocate<bool>(dimensions.column_count)) {}

  /// Forms the groups of the columns that are not constant, and admits those that have no penalty.
  void initialize(const StandardizedDesign& design, const ElasticNetOptions& options);

  /// Their fields `first` are indices into get_coefficients().
  std::span<const PenaltyGroup> get_groups() const { return groups_.first(group_count_); }
  std::span<const Index> get_coefficients() const { return coefficients_.first(size_); }
  std::span<const bool> get_column_mask() const { return has_column_; }
  Index get_size() const { return size_; }
  bool has_every_group() const { return group_count_ == all_group_count_; }

  /// No group enters while each of its derivatives is below lambda times this in magnitude.
  double get_min_entry_slope() const { return min_entry_slope_; }

  /// The same group, with `first` as an index among all the coefficients.
  PenaltyGroup locate_group(PenaltyGroup group) const {
    group.first = coefficients_[group.first];
    return group;
  }

  /// The largest critical lambda of the penalized groups. That of a ridge is computed as if alpha were 0.001.
  double compute_max_lambda(In<double> gradient) const;

  /// Admits the groups whose critical lambda can reach `level` if each entry of the gradient changes by `margin`. If
  /// they are many more than the set has, it admits only the highest. Returns whether there were any.
  ///
  /// |gradient| + errors must bound the exact magnitudes. Where that could decide, `make_exact(j)` removes the error.
  bool admit_groups(In<double> gradient, In<double> errors, FunctionRef<void(Index)> make_exact, double level,
                    double margin);
  void admit_every_group();

  /// Removes the groups that are 0 in x and in previous_x, and whose critical lambda is below `level`.
  void remove_groups(In<double> x, In<double> previous_x, In<double> gradient, double level);

 private:
  struct Candidate {
    Index group;  ///< In all_groups_.
    double critical_lambda;
  };

  void append_group(const PenaltyGroup& group);

  std::span<PenaltyGroup> all_groups_;
  std::span<Candidate> candidates_;
  std::span<PenaltyGroup> groups_;
  std::span<Index> coefficients_;
  std::span<bool> has_coefficient_;
  std::span<bool> has_column_;
  double min_entry_slope_ = 0;
  Index all_group_count_ = 0;
  Index group_count_ = 0;
  Index size_ = 0;
};

}  // namespace wilks::internal
