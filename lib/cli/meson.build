command_sources = files(
  'absorbed.cpp',
  'arguments.cpp',
  'effects.cpp',
  'elastic_net.cpp',
  'encoding.cpp',
  'export.cpp',
  'groups.cpp',
  'inference.cpp',
  'input.cpp',
  'joint.cpp',
  'main.cpp',
  'model_options.cpp',
  'net.cpp',
  'output.cpp',
  'plotting.cpp',
  'predict.cpp',
  'progress.cpp',
  'regression.cpp',
  'saving.cpp',
  'spline.cpp',
  'suggestions.cpp',
  'validation.cpp',
)

# Only this file sees CLI11.
command_line_library = static_library(
  'command-line',
  'command_line.cpp',
  cpp_args: library_args,
  dependencies: cli11_dep,
  override_options: cold_options,
)

wilks_command = executable(
  'wilks',
  command_sources,
  cpp_args: library_args,
  link_with: command_line_library,
  dependencies: [wilks_json_dep, dependency('iconv')],
  override_options: cold_options,
  install: true,
)
