#include "smoothing_spline.hpp"

#include "driver.hpp"

namespace wilks {

template <Scalar T>
Result<SplineFit<T>> fit_spline(In<T> x, In<T> y, const SplineOptions<T>& options, Workspace& workspace) {
  return internal::splines::fit_variant<T>(x, y, options, internal::splines::PlainVariant<T>{}, workspace);
}

template Result<SplineFit<float>> fit_spline<float>(In<float>, In<float>, const SplineOptions<float>&, Workspace&);
template Result<SplineFit<double>> fit_spline<double>(In<double>, In<double>, const SplineOptions<double>&, Workspace&);

}  // namespace wilks
