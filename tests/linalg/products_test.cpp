#include <array>

#include "matrices.hpp"

namespace wilks::test {
namespace {

template <class T>
class Products : public testing::Test {};
TYPED_TEST_SUITE(Products, Scalars);

TYPED_TEST(Products, VectorsMatchSums) {
  using T = TypeParam;
  on_each_instruction_set([] {
    for (const Index size : {0U, 1U, 15U, 16U, 33U, 131U}) {
      const TestMatrix<T> x(size, 2), y = x;
      const auto transposed = x.view.transposed();
      const double tolerance = 4 * double(size) * double(epsilon<T>);
      EXPECT_NEAR(double(dot<T>(x.view.column(0), x.view.column(1))), double(product_entry(transposed, x.view, 0, 1)),
                  tolerance);
      EXPECT_NEAR(double(norm<T>(x.view.column(0))), double(std::sqrt(product_entry(transposed, x.view, 0, 0))),
                  tolerance);
      add_multiple(T(-2), x.view.column(0), y.view.column(1));
      for (Index i = 0; i < size; ++i) EXPECT_EQ(y(i, 1), x(i, 1) - 2 * x(i, 0));
    }
  });
}

TYPED_TEST(Products, NormSurvivesSquaresOutOfRange) {
  using T = TypeParam;
  for (const T unit : {smallest_normal<T> / 16, 1 / smallest_normal<T> / 16}) {
    EXPECT_EQ(norm<T>(std::array{3 * unit, -4 * unit}), 5 * unit);
  }
  EXPECT_EQ(norm<T>(std::array{T(1), infinity<T>}), infinity<T>);
  EXPECT_TRUE(is_nan(norm<T>(std::array{T(0), not_a_number<T>})));
}

TYPED_TEST(Products, MatrixTimesVectorOnAnyStrides) {
  using T = TypeParam;
  for (const Layout layout : layouts) {
    for (const auto& shape : {std::array<Index, 2>{1, 1}, {3, 0}, {208, 6}, {6, 208}, {37, 45}, {147, 1}, {1, 147}}) {
      const TestMatrix<T> a(shape[0], shape[1], layout), x(shape[1], 1), start(shape[0], 1);
      on_each_instruction_set([&] {
        const TestMatrix<T> y = start;
        add_product<T>(a.view, x.view.column(0), y.view.column(0), -2);
        const auto error = [&](Index i, Index) {
          return wide(y(i, 0)) - wide(start(i, 0)) + 2 * product_entry(a.view, x.view, i, 0);
        };
        EXPECT_LE(largest_error<T>(shape[0], 1, error), 2 * double(shape[1]));
      });
    }
  }
}

TYPED_TEST(Products, MatrixProductOnAnyStrides) {
  using T = TypeParam;
  for (Index mix = 0; mix < 9; ++mix) {
    for (const auto& shape :
         {std::array<Index, 3>{1, 5, 9}, {9, 5, 1}, {3, 0, 2}, {64, 3, 7}, {83, 131, 26}, {19, 2, 391}}) {
      const TestMatrix<T> a(shape[0], shape[1], layouts[mix % 3]), b(shape[1], shape[2], layouts[(mix + mix / 3) % 3]);
      const TestMatrix<T> start(shape[0], shape[2], layouts[mix / 3]);
      on_each_path<T>(shape[2], [&](Workspace scratch) {
        const TestMatrix<T> c = start;
        add_matrix_product(T(0.5), a.view, b.view, c.view, scratch);
        const auto error = [&](Index i, Index j) {
          return wide(c(i, j)) - wide(start(i, j)) - product_entry(a.view, b.view, i, j) / 2;
        };
        EXPECT_LE(largest_error<T>(shape[0], shape[2], error), 2 * double(shape[1]));
      });
    }
  }
}

template <Scalar T>
void check_cross_product(Index rows, Index columns, Layout layout, bool weighted) {
  const TestMatrix<T> x(rows, columns, layout), weights(rows, 1), start(columns, columns), scaled = x;
  for (Index j = 0; weighted && j < columns; ++j) {
    for (Index i = 0; i < rows; ++i) scaled(i, j) *= weights(i, 0);
  }
  on_each_path<T>(columns, [&](Workspace scratch) {
    const TestMatrix<T> sum = start;
    add_cross_product(x.view, weighted ? weights.view.column(0) : Out<T>{}, sum.view, scratch);
    const auto error = [&](Index i, Index j) {
      return wide(sum(i, j)) - wide(start(i, j)) - (i <= j ? product_entry(x.view.transposed(), scaled.view, i, j) : 0);
    };
    EXPECT_LE(largest_error<T>(columns, columns, error), 4 * double(rows)) << rows << " rows";
  });
}

/// X'u must take no weights, whether those are uneven, all 1, or 1 in only some of the rows.
template <Scalar T>
void check_normal_equations(Index rows, Index columns, Index unweighted_rows) {
  const TestMatrix<T> xu(rows, columns + 1), weights(rows, 1), start(columns + 1, columns + 1), scaled = xu;
  for (Index i = 0; i < rows; ++i) {
    if (i < unweighted_rows) weights(i, 0) = 1;
    for (Index j = 0; j < columns; ++j) scaled(i, j) *= weights(i, 0);
  }
  on_each_path<T>(columns + 1, [&](Workspace scratch) {
    const TestMatrix<T> sum = start;
    add_normal_equations(xu.view, weights.view.column(0), sum.view, scratch);
    const auto error = [&](Index i, Index j) {
      return wide(sum(i, j)) - wide(start(i, j)) -
             (i <= j ? product_entry(xu.view.transposed(), scaled.view, i, j) : 0);
    };
    EXPECT_LE(largest_error<T>(columns, columns + 1, error), 4 * double(rows)) << rows << " by " << columns;
  });
}

TYPED_TEST(Products, NormalEquationsLeaveTheLastColumnUnweighted) {
  for (Index columns = 1; columns <= 13; ++columns) {
    for (const Index unweighted_rows : {0U, 31U, 32U}) check_normal_equations<TypeParam>(32, columns, unweighted_rows);
  }
  check_normal_equations<TypeParam>(37, 9, 0);
  check_normal_equations<TypeParam>(688, 5, 650);
  check_normal_equations<TypeParam>(16, 203, 0);
}

TYPED_TEST(Products, CrossProductChangesOnlyTheUpperTriangle) {
  using T = TypeParam;
  for (Index columns = 1; columns <= 21; ++columns)
    check_cross_product<T>(13 + columns, columns, Layout::by_columns, true);
  for (const Layout layout : layouts) {
    for (const bool weighted : {false, true}) {
      check_cross_product<T>(0, 3, layout, weighted);
      check_cross_product<T>(37, 70, layout, weighted);
      check_cross_product<T>(645, 7, layout, weighted);
      check_cross_product<T>(1301, 3, layout, weighted);
    }
  }
  for (const Index columns : {Index{96}, Index{99}, Index{102}, Index{198}, Index{401}})
    check_cross_product<T>(17, columns, Layout::by_columns, true);
}

TYPED_TEST(Products, CopyBetweenAnyStrides) {
  using T = TypeParam;
  for (Index mix = 0; mix < 9; ++mix) {
    for (const auto& shape : {std::array<Index, 2>{1, 1}, {3, 21}, {21, 5}, {9, 11}, {35, 17}}) {
      const TestMatrix<T> from(shape[0], shape[1], layouts[mix % 3]);
      on_each_instruction_set([&] {
        const TestMatrix<T> to(shape[0], shape[1], layouts[mix / 3]);
        set_diagonal_matrix(to.view, 2);
        copy_matrix(from.view, to.view);
        EXPECT_EQ(largest_error<T>(shape[0], shape[1], [&](Index i, Index j) { return to(i, j) - from(i, j); }), 0);
      });
    }
  }
}

}  // namespace
}  // namespace wilks::test
