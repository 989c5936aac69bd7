core_sources += files(
  'cholesky.cpp',
  'products.cpp',
  'qr.cpp',
  'rank.cpp',
  'triangular.cpp',
  'simd/target.cpp',
  'banded.cpp',
  'sort.cpp',
)
