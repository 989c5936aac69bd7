executable(
  'wilks-bench',
  files(
    'additive_bench.cpp',
    'distributions_bench.cpp',
    'elastic_net_bench.cpp',
    'firmware_bench.cpp',
    'formula_bench.cpp',
    'glm_bench.cpp',
    'inference_bench.cpp',
    'linalg_bench.cpp',
    'main.cpp',
    'network_bench.cpp',
    'splines_bench.cpp',
    'table_bench.cpp',
    'joint_bench.cpp',
  ),
  include_directories: '..',
  dependencies: [wilks_dep, benchmark_dep],
  override_options: test_unity,
)

executable('wilks-time', 'wilks_time.cpp', dependencies: wilks_dep)

if get_option('rivals')
  executable(
    'wilks-rivals',
    files('linalg_bench.cpp', 'linalg_rivals.cpp', 'main.cpp'),
    include_directories: '..',
    cpp_args: ['-march=native', '-DNDEBUG'],
    dependencies: [wilks_dep, benchmark_dep, dependency('eigen3', include_type: 'system'), dependency('openblas')],
    override_options: ['werror=false'],
  )
endif

executable('wilks-network-time', 'network_time.cpp', dependencies: wilks_dep)
