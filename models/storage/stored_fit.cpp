#include "stored_fit.hpp"

#include <algorithm>

namespace wilks {

using namespace internal;

namespace {

// A Predictor's arrays are writable so that make_predictor can fill them. Prediction only reads them.
template <Scalar T>
std::span<T> read_predictor_array(ByteReader& reader, Index count) {
  const std::span<const T> numbers = reader.read_numbers<T>(count);
  return {const_cast<T*>(numbers.data()), numbers.size()};
}

template <Scalar T>
MatrixView<T> read_predictor_matrix(ByteReader& reader, Index row_count, Index column_count) {
  return column_major(read_predictor_array<T>(reader, multiply_sizes(row_count, column_count)).data(), row_count,
                      column_count);
}

}  // namespace

template <Scalar T>
Result<Index> store_fit(const GlmFit<T>& fit, const Predictor<T>& predictor, std::span<std::byte> bytes) {
  if (predictor.family.kind == nullptr || predictor.family.kind != fit.options.family.kind ||
      !std::ranges::equal(predictor.beta, fit.estimate.beta)) {
    return make_error(Error::Code::bad_value, "the predictor was not made from this fit");
  }
  if (predictor.factored_covariance)
    return make_error(Error::Code::bad_option, "store_fit needs a dense covariance: fit without Term::is_eliminated");
  return write_object(StoredKind::fit, sizeof(T), bytes, [&](ByteWriter& writer) {
    writer.write_count(hash_name(predictor.family.name()));
    writer.write_count(hash_name(predictor.link.name()));
    writer.write_count(static_cast<Index>(fit.status));
    writer.write_count(predictor.beta.size());
    writer.write_count(predictor.scaling.constant_columns);
    writer.write_count(predictor.root.rows);
    writer.write_count(predictor.free.rows);
    writer.write_count(predictor.escapes.columns);
    writer.write_number(predictor.family.parameter);
    writer.write_number(predictor.link.parameter);
    writer.write_number(predictor.dispersion);
    writer.write_number(predictor.df);
    writer.write_numbers<T>(fit.coefficients);
    writer.write_numbers<T>(fit.std_errors);
    writer.write_numbers<T>(predictor.scaling.center);
    writer.write_numbers<T>(predictor.scaling.scale);
    writer.write_numbers<T>(predictor.beta);
    writer.write_matrix<T>(predictor.root);
    writer.write_matrix<T>(predictor.free);
    writer.write_matrix<T>(predictor.escapes);
  });
}

template <Scalar T>
Result<RestoredFit<T>> restore_fit(std::span<const std::byte> bytes, std::type_identity_t<Family<T>> family,
                                   std::type_identity_t<Link<T>> link) {
  if (family.kind == nullptr) return make_error(Error::Code::bad_option, "the family is empty");
  if (!link) link = family.default_link();
  Result<ByteReader> opened = ByteReader::open(StoredKind::fit, sizeof(T), bytes);
  if (!opened) return opened.error();
  ByteReader& reader = *opened;

  RestoredFit<T> fit;
  Predictor<T>& predictor = fit.predictor;
  const Index family_hash = reader.read_count();
  const Index link_hash = reader.read_count();
  const Index status = reader.read_count();
  const Index column_count = reader.read_count();
  predictor.scaling.constant_columns = reader.read_count();
  const Index root_size = reader.read_count();
  const Index free_count = reader.read_count();
  const Index ray_count = reader.read_count();
  predictor.family = {family.kind, reader.read_number<T>()};
  predictor.link = {link.kind, reader.read_number<T>()};
  predictor.dispersion = reader.read_number<T>();
  predictor.df = reader.read_number<T>();
  fit.coefficients = reader.read_numbers<T>(column_count);
  fit.std_errors = reader.read_numbers<T>(column_count);
  predictor.scaling.center = read_predictor_array<T>(reader, column_count);
  predictor.scaling.scale = read_predictor_array<T>(reader, column_count);
  predictor.beta = read_predictor_array<T>(reader, column_count);
  predictor.root = read_predictor_matrix<T>(reader, root_size, root_size);
  predictor.free = read_predictor_matrix<T>(reader, free_count, column_count);
  predictor.escapes = read_predictor_matrix<T>(reader, free_count, ray_count);

  if (!reader.is_complete() || status >= static_cast<Index>(Status::not_converged) ||
      predictor.scaling.constant_columns > column_count || (root_size != 0 && root_size != column_count) ||
      free_count > column_count || ray_count > get_max_ray_count(free_count)) {
    return inconsistent_fields;
  }
  if (family_hash != hash_name(family.name()) ||
      !(is_nan(family.parameter) || family.parameter == predictor.family.parameter)) {
    return make_error(Error::Code::bad_option, "the stored fit has another family, or another value of its parameter");
  }
  if (link_hash != hash_name(link.name()) || link.parameter != predictor.link.parameter) {
    return make_error(Error::Code::bad_option, "the stored fit has another link");
  }
  fit.status = static_cast<Status>(status);
  return fit;
}

template Result<Index> store_fit(const GlmFit<float>&, const Predictor<float>&, std::span<std::byte>);
template Result<Index> store_fit(const GlmFit<double>&, const Predictor<double>&, std::span<std::byte>);
template Result<RestoredFit<float>> restore_fit<float>(std::span<const std::byte>, Family<float>, Link<float>);
template Result<RestoredFit<double>> restore_fit<double>(std::span<const std::byte>, Family<double>, Link<double>);

}  // namespace wilks
