test_sources += {'models': files(
  'additive_test.cpp',
  'distributions_test.cpp',
  'invariance_test.cpp',
  'separation_test.cpp',
  'calibration_test.cpp',
  'prediction_test.cpp',
  'priors_test.cpp',
  'refit_test.cpp',
  'special_functions_test.cpp',
  'spline_accuracy_test.cpp',
  'spline_basis_test.cpp',
  'spline_options_test.cpp',
)}
