#pragma once

#include "../../linalg/base/workspace.hpp"

namespace wilks::internal::joint {

/// A squared pivot below this fraction of its diagonal entry is rounding error.
inline constexpr double min_relative_pivot = 1e-13;
/// Nor is a squared pivot ever less than this, so that a step is finite.
inline constexpr double min_absolute_pivot = 1e-100;

/// A column is aliased if the others explain all but this fraction of its sum of squares.
inline constexpr double aliasing_tolerance = 1e-12;

/// Writes the Cholesky factor of a symmetric matrix, without the columns marked in `skip`. If the matrix is not safely
/// positive definite, it returns false, and the factor is that of Gill, Murray and Wright (1981, section 4.4.2.2): a
/// pivot is replaced by its magnitude, or by what keeps the factor bounded. The other pivots are not disturbed.
bool factor_modified_cholesky(InMatrix<double> matrix, std::span<const bool> skip, MatrixView<double> factor,
                              Workspace scratch);

/// Marks in `skip` each column of a positive semidefinite matrix whose squared pivot is at most `tolerance` times its
/// diagonal entry. It visits the columns from `first` to the end, and then those before. `factor` is overwritten.
void skip_dependent_columns(InMatrix<double> matrix, double tolerance, Index first, std::span<bool> skip,
                            MatrixView<double> factor);

/// The log of the determinant of R'R, without the columns that were skipped.
double compute_factor_log_determinant(InMatrix<double> factor);

}  // namespace wilks::internal::joint
