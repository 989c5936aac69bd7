# The C API needs only the core, and is part of its library.
core_sources += files(
  'c_elastic_net.cpp',
  'c_families.cpp',
  'c_gam.cpp',
  'c_glm.cpp',
  'c_joint.cpp',
  'c_names.cpp',
  'c_online.cpp',
  'c_prediction.cpp',
  'c_running.cpp',
  'c_sizes.cpp',
  'c_spline.cpp',
  'c_storage.cpp',
  'c_tests.cpp',
)
