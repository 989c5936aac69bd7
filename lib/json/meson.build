json_sources = files(
  'common_fields.cpp',
  'field.cpp',
  'joint_section.cpp',
  'json.cpp',
  'model_file.cpp',
  'network_section.cpp',
  'recipe_section.cpp',
  'regression_section.cpp',
  'size_limited_file.cpp',
  'spline_section.cpp',
  'tree.cpp',
)

json_library = static_library(
  'wilks-json',
  json_sources,
  cpp_args: library_args,
  dependencies: [wilks_dep, nlohmann_dep],
  override_options: hosted_options,
  build_by_default: standalone,
  install: standalone,
)
wilks_json_dep = declare_dependency(link_with: json_library, dependencies: wilks_dep)
meson.override_dependency('wilks-json', wilks_json_dep)
