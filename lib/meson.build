lib_sources = files(
  'formula/evaluator.cpp',
  'formula/expression.cpp',
  'formula/factor_functions.cpp',
  'formula/frame.cpp',
  'formula/functions.cpp',
  'formula/inputs.cpp',
  'formula/learning_functions.cpp',
  'formula/margins.cpp',
  'formula/model_matrix.cpp',
  'formula/operators.cpp',
  'formula/parser.cpp',
  'formula/polynomials.cpp',
  'formula/recipe.cpp',
  'formula/row_selection.cpp',
  'formula/terms.cpp',
  'formula/tokens.cpp',
  'formula/values.cpp',
  'model/array_fit.cpp',
  'model/family_names.cpp',
  'model/glm.cpp',
  'model/model.cpp',
  'model/spline.cpp',
  'report/call.cpp',
  'report/coefficients.cpp',
  'report/deviances.cpp',
  'report/linear.cpp',
  'report/numbers.cpp',
  'report/p_values.cpp',
  'report/report.cpp',
  'report/spline.cpp',
  'report/spline_rows.cpp',
  'report/status.cpp',
  'report/summary.cpp',
  'report/text.cpp',
  'report/theta.cpp',
  'report/wilks_line.cpp',
  'table/cells.cpp',
  'table/column_reader.cpp',
  'table/decimal_mark.cpp',
  'table/doubts.cpp',
  'table/header.cpp',
  'table/input.cpp',
  'table/layout.cpp',
  'table/level_set.cpp',
  'table/names.cpp',
  'table/numbers.cpp',
  'table/piece.cpp',
  'table/piece_column.cpp',
  'table/read_table.cpp',
  'table/records.cpp',
  'table/sample.cpp',
  'table/scanner.cpp',
  'table/short_decimals.cpp',
  'table/spelling.cpp',
  'table/table.cpp',
  'table/table_reader.cpp',
  'table/table_stream.cpp',
  'table/totals.cpp',
  'thread_pool.cpp',
)

threads_dep = dependency('threads')
wilks_library = static_library('wilks', lib_sources, link_whole: core_library, dependencies: threads_dep)
wilks_dep = declare_dependency(link_with: wilks_library, include_directories: 'include', dependencies: threads_dep)

nlohmann_dep = dependency('nlohmann_json', required: get_option('json'))
if nlohmann_dep.found()
  subdir('json')
endif

cli11_dep = dependency('CLI11', required: get_option('command').require(nlohmann_dep.found(), error_message: 'it needs JSON'))
if cli11_dep.found()
  subdir('cli')
endif
