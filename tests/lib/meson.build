test_sources += {'support': files(
  'table_forms_test.cpp',
  'table_reading_test.cpp',
  'table_test.cpp',
  'thread_pool_test.cpp',
)}
test_sources += {'lib': files(
  'absorbed_test.cpp',
  'additive_formula_test.cpp',
  'additive_inference_test.cpp',
  'effects_test.cpp',
  'formula_frame_test.cpp',
  'formula_matrix_test.cpp',
  'formula_terms_test.cpp',
  'inference_test.cpp',
  'joint_glm_test.cpp',
  'misread_input_test.cpp',
  'model_test.cpp',
  'net_test.cpp',
  'parts_test.cpp',
  'platform_test.cpp',
  'plot_test.cpp',
  'refitted_models_test.cpp',
  'report_tables_test.cpp',
  'report_test.cpp',
  'saved_model_test.cpp',
  'significance_test.cpp',
  'smooth_terms_test.cpp',
  'smoothness_test.cpp',
  'unsafe_calls_test.cpp',
  'validation_test.cpp',
)}

command_tests = [
  'absorbed-options',
  'command',
  'effect-options',
  'elastic-net-options',
  'fit-options',
  'joint-options',
  'large-factor',
  'output-files',
  'r-spellings',
  'reading-options',
  'saved-models',
  'shape-options',
  'validation-options',
]
foreach name : cli11_dep.found() ? command_tests : []
  arguments = [files(name.underscorify() + '_test.py'), wilks_command, meson.current_source_dir() / '../data']
  test(name, find_program('python3'), args: arguments, timeout: 300)
endforeach
