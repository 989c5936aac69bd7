core_sources += files(
  'distributions/distribution.cpp',
  'distributions/gamma.cpp',
  'distributions/incomplete_beta.cpp',
  'distributions/normal.cpp',
  'distributions/student_t.cpp',
  'distributions/tail.cpp',
  'priors/conjugate.cpp',
  'priors/counts.cpp',
)
