#pragma once

#include "column_loader.hpp"
#include "mixed_precision.hpp"
#include "raw_columns.hpp"
#include "scaling.hpp"

namespace wilks::internal {

/// The precision in which a block's dense columns are stored. Only `native` supports every operation.
enum class BlockStorage { native, single };

/// A block of rows of the standardized model matrix Z, small enough to stay in cache.
///
/// The products work on raw columns, so a factor costs one addition a row. Vectors over the rows are padded to a
/// multiple of max_lane_count, and the rows of padding are zero.
template <Scalar T>
class DesignBlock {
 public:
  constexpr DesignBlock(const Shape& shape, Workspace& workspace)
      : values_(workspace.allocate_matrix<T>(shape.block_rows, shape.row_width + shape.score_columns())
                    .block(0, 0, shape.block_rows, shape.row_width)),
        raw_indices_(workspace.allocate_matrix<Code>(shape.block_rows, shape.row_width - shape.dense_columns)),
        inputs_(workspace.allocate<InputColumn<T>>(shape.row_width)),
        sizes_(workspace.allocate<T>(shape.row_width)),
        single_values_(workspace.allocate_matrix<float>(shape.block_rows, mixed_precision::get_column_count<T>(shape))),
        raw_columns_{.dense_columns = shape.dense_columns},
        score_column_count_(shape.score_columns()) {}

  /// The design and the scaling must outlive this block, and be bound again if they change.
  void bind(const Design<T>& design, const Scaling<T>& scaling);

  void load(Index first_row, Index row_count, Prefetcher* prefetcher = nullptr);
  /// load() and add_product() in one loop. A design with coded terms is always stored as `native`.
  void load_with_product(Index first_row, Index row_count, Prefetcher* prefetcher, In<T> raw_beta, Out<T> eta,
                         BlockStorage storage);
  /// Zeroes the rows of weight 0, whatever their values.
  void erase_zero_weight_rows(In<T> weights);

  /// Until the next load, multiplies the dense columns by the inverse of `upper`. Their sizes stay as they were.
  void divide_dense_by(InMatrix<T> upper, Workspace scratch);

  /// The largest magnitude in each column of get_values().
  In<T> get_column_sizes() const { return sizes_; }
  /// Each row's largest magnitude, or `min_size` if that is greater.
  void find_row_sizes(T min_size, Out<T> sizes) const;

  /// As RawColumns::to_raw, but of an eliminated term it sets only the levels that the block has.
  void convert_to_raw(In<T> beta, Out<T> raw_beta) const;
  void add_product(In<T> raw_beta, Out<T> eta) const;
  void add_transposed_product(In<T> u, Out<T> raw_sum) const;

  /// The dense columns, followed by u if the shape has a score column.
  InMatrix<T> border_dense(In<T> u) const { return border<T>(values_, u); }
  /// The same in single precision, if the shape has such a copy.
  InMatrix<float> border_single(In<T> u) const;

  /// Writes the block's rows from `first_row` on as a dense matrix with a column for each coefficient.
  void expand(Index first_row, MatrixView<T> rows) const;

  const RawColumns<T>& get_raw_columns() const { return raw_columns_; }
  Index get_row_count() const { return row_count_; }
  /// The numbers that each row holds. The first of them are its dense columns.
  InMatrix<T> get_values() const { return values_; }
  InMatrix<T> get_dense() const { return values_.block(0, 0, values_.rows, raw_columns_.dense_columns); }
  /// For a column of get_values() that is not dense, the raw column in which each row has that value.
  const Code* get_raw_indices(Index column) const {
    return raw_indices_.column(column - raw_columns_.dense_columns).data();
  }
  bool is_dense() const { return raw_columns_.dense_columns == values_.columns; }

 private:
  template <Scalar Stored>
  InMatrix<Stored> border(MatrixView<Stored> z, In<T> u) const {
    z = z.block(0, 0, values_.rows, raw_columns_.dense_columns + score_column_count_);
    if (score_column_count_ > 0) mixed_precision::convert<T>(u, z.column(z.columns - 1));
    return z;
  }
  MatrixView<float> get_single_dense() const {
    return single_values_.block(0, 0, values_.rows, raw_columns_.dense_columns);
  }
  void find_inputs();
  void write(ColumnLoad<T> request, BlockStorage storage);
  void write_raw_indices(Prefetcher* prefetcher);

  MatrixView<T> values_;
  MatrixView<Code> raw_indices_;
  std::span<InputColumn<T>> inputs_;
  std::span<T> sizes_;
  MatrixView<float> single_values_;
  RawColumns<T> raw_columns_;
  Index score_column_count_;
  const Scaling<T>* scaling_ = nullptr;
  Index first_row_ = 0;
  Index row_count_ = 0;
  BlockStorage storage_ = BlockStorage::native;
  bool is_cached_ = false;  ///< Whether `values_` still holds the rows from `first_row_`.
  bool has_ones_ = false;   ///< Whether the last load's columns of ones are intact.
  bool has_inputs_ = false;
};

}  // namespace wilks::internal
