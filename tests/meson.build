test_sources = {}
subdir('linalg')
subdir('models')
subdir('lib')
subdir('fuzz')
if standalone
  subdir('c')
endif

foreach layer, sources : test_sources
  program = executable(
    layer + '-tests',
    sources,
    include_directories: '..',
    implicit_include_directories: false,
    cpp_args: '-DWILKS_TEST_DATA="@0@"'.format(meson.current_source_dir() / 'data'),
    dependencies: [layer == 'lib' ? wilks_dep : support_dep, gtest_dep],
    override_options: ['optimization=0'] + test_unity,
  )
  test(layer, program, suite: layer == 'lib' ? [] : 'portable', timeout: 600)
endforeach
