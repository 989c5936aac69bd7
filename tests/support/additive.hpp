#pragma once

#include "models/additive/gam.hpp"
#include "models/additive/smooth_curve.hpp"
#include "problem.hpp"

namespace wilks::test {

/// A Problem with smooths of further columns.
template <class T = double>
struct AdditiveProblem {
  Problem<T> linear{};
  std::vector<std::vector<T>> x{};
  std::vector<Smooth<T>> smooths{};  ///< Settings for the first few of x, without the x.
};

/// A fit with all that it refers to.
template <class T = double>
struct FittedGam : GamFit<T> {
  struct Memory {
    AdditiveProblem<T> problem;
    std::vector<Term<T>> terms = problem.linear.terms();
    std::vector<std::byte> bytes{};
  };
  std::shared_ptr<Memory> memory;
  std::optional<Error> error{};

  /// Calls `use(predictor, scratch)` for `count` results.
  template <class Use>
  std::vector<Prediction<T>> with_predictor(Index count, const Use& use) const {
    std::vector<std::byte> bytes(2 *
                                 predictor_workspace_bytes<T>(fast_shape<T>(*this), count_free_directions<T>(*this)));
    Workspace workspace{bytes};
    const auto model = make_predictor<T>(*this, workspace);
    std::vector<Prediction<T>> results(count);
    EXPECT_TRUE(model && use(*model, results, workspace));
    return results;
  }

  std::vector<Prediction<T>> curve(Index smooth, const std::vector<T>& x) const {
    return with_predictor(x.size(), [&](const Predictor<T>& model, auto& results, Workspace scratch) {
      return smooth_curve(model, this->smooths[smooth].basis, x, T(0.95), results, scratch);
    });
  }

  /// Eta at the first rows of the fit, with its band.
  std::vector<Prediction<T>> etas(Index count = no_index) const {
    count = std::min(count, this->data.x.rows);
    std::vector<Term<T>> terms(this->data.x.terms.begin(), this->data.x.terms.end());
    for (Term<T>& term : terms) {
      term.values.rows = count;
      term.codes = term.codes.first(term.is_dense() ? 0 : count);
    }
    return with_predictor(count, [&](const Predictor<T>& model, auto& results, Workspace scratch) {
      return predict(model, Data<T>{.x = {count, terms}}, {Scale::link, IntervalKind::confidence}, results, scratch);
    });
  }
};

template <class T>
FittedGam<T> try_gam(const AdditiveProblem<T>& problem, const std::type_identity_t<GlmOptions<T>>& options = {}) {
  const auto memory = std::make_shared<typename FittedGam<T>::Memory>(typename FittedGam<T>::Memory{problem});
  std::vector<Smooth<T>> smooths = problem.smooths;
  smooths.resize(problem.x.size());
  for (Index k = 0; k < smooths.size(); ++k) smooths[k].x = memory->problem.x[k];
  const Data<T> data = memory->problem.linear.data(memory->terms);
  assign_nan_bytes(memory->bytes, gam_workspace_bytes(data.x, smooths, options.executor));
  Workspace workspace{memory->bytes};
  const auto result = fit_gam(data, smooths, options, workspace);
  return result ? FittedGam<T>{*result, memory} : FittedGam<T>{{}, memory, result.error()};
}

template <class T>
FittedGam<T> fitted_gam(const AdditiveProblem<T>& problem, const std::type_identity_t<GlmOptions<T>>& options = {}) {
  FittedGam<T> fitted = try_gam(problem, options);
  if (fitted.error) throw std::runtime_error(fitted.error->message);
  return fitted;
}

}  // namespace wilks::test
