#pragma once

#include "glm.hpp"

namespace wilks {

/// A GLM's likelihood and its derivatives at one beta, in the caller's units.
template <Scalar T>
struct GlmEvaluation {
  T deviance = 0;  ///< NaN, with the rest, if a mean is out of range.
  T log_likelihood = 0;
  std::span<T> score;
  MatrixView<T> expected_information;
  MatrixView<T> observed_information;

  constexpr GlmEvaluation(const Shape& shape, Workspace& workspace)
      : score(workspace.allocate<T>(shape.columns)),
        expected_information(workspace.allocate_matrix<T>(shape.columns, shape.columns)),
        observed_information(workspace.allocate_matrix<T>(shape.columns, shape.columns)) {}
};

/// Evaluates at any beta. Of the options it uses the family, the link and the executor. The dispersion is ignored by a
/// family that knows it to be 1.
template <Scalar T>
Result<GlmEvaluation<T>> evaluate_glm(const Data<T>& data, const GlmOptions<T>& options, In<T> beta,
                                      std::type_identity_t<T> dispersion, Workspace& workspace);

template <Scalar T>
constexpr Index evaluation_workspace_bytes(const Design<T>& design, const Executor* executor = nullptr) {
  const Shape shape = Shape::of(design).without_elimination().fast(design.rows, internal::get_worker_count(executor));
  return internal::add_sizes(internal::get_required_bytes<GlmEvaluation<T>>(shape),
                             internal::get_array_bytes<internal::Estimate<T>>(shape.columns),
                             internal::get_array_bytes<internal::BlockSums<T>>(shape));
}

}  // namespace wilks
