#include "network.hpp"

#include <algorithm>

#include "../design/row_entries.hpp"
#include "activation.hpp"

namespace wilks {

using namespace internal;

template <Scalar T>
T Network<T>::output(In<T> row, Out<T> values) const {
  for (Index j = 0; j < architecture.inputs; ++j) values[1 + j] = (row[first_column + j] - center[j]) * scale[j];
  const T* weight = weights.data();
  const auto add_weighted = [&](T sum, Index first, Index count) {
    for (const T value : values.subspan(first, count)) sum += *weight++ * value;
    return sum;
  };
  const auto sum_into = [&](const Architecture::Layer& layer) {
    const T bias = *weight++;
    return add_weighted(bias, layer.first_source + 1, layer.sources - 1);
  };
  for (Index number = 0; number < architecture.depth(); ++number) {
    const Architecture::Layer layer = architecture.layer(number);
    for (T& unit : values.subspan(layer.first_unit, layer.units)) {
      unit = neural::activate(architecture.activation, sum_into(layer));
    }
  }
  return add_weighted(sum_into(architecture.output()), 1, architecture.skip_weights());
}

template <Scalar T>
Result<void> predict(const Network<T>& network, const Data<T>& rows, Scale scale, Out<T> predictions,
                     Workspace scratch) {
  if (rows.x.columns() != network.columns() || predictions.size() != rows.x.rows) {
    return make_error(Error::Code::bad_size, "the rows need the network's columns, and an entry each for a prediction");
  }
  if (const auto checked = check_predictors(rows); !checked) return checked;
  const neural::PredictionArrays<T> arrays(network.architecture, scratch);
  if (scratch.has_overflowed()) return workspace_too_small;
  std::ranges::fill(arrays.ones, T(1));
  const Scaling<T> unscaled{arrays.ones, arrays.ones};  // With no constant column, nothing is centered.

  for (Index row = 0; row < predictions.size(); ++row) {
    std::ranges::fill(arrays.row, T(0));
    for_each_entry(rows.x, unscaled, row, [&](Index column, T x) { arrays.row[column] += x; });
    if (!std::ranges::all_of(arrays.row, is_finite<T>)) {
      return Error{Error::Code::bad_value, "a predictor is NaN or infinite", row};
    }
    const T eta = network.output(arrays.row, arrays.values) + (rows.offset.empty() ? 0 : rows.offset[row]);
    predictions[row] = scale == Scale::link ? eta : compute_mean_at(network.link, eta).mu;
  }
  return {};
}

template struct Network<float>;
template struct Network<double>;
template Result<void> predict(const Network<float>&, const Data<float>&, Scale, Out<float>, Workspace);
template Result<void> predict(const Network<double>&, const Data<double>&, Scale, Out<double>, Workspace);

}  // namespace wilks
