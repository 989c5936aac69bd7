#pragma once

// The freestanding core: statistics on arrays, in the memory that the caller gives it.

#include "../linalg/cholesky.hpp"
#include "../linalg/least_squares.hpp"
#include "../linalg/products.hpp"
#include "../linalg/qr.hpp"
#include "../linalg/triangular.hpp"
#include "../models/design/design.hpp"
#include "../models/distributions/chi_squared.hpp"
#include "../models/distributions/erfc.hpp"
#include "../models/distributions/fisher_f.hpp"
#include "../models/distributions/gamma.hpp"
#include "../models/distributions/normal.hpp"
#include "../models/distributions/student_t.hpp"
#include "../models/priors/conjugate.hpp"
#include "../models/splines/penalty.hpp"
#include "../models/splines/smoothing_spline.hpp"
