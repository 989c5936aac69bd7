add_languages('c', native: false)

foreach linkage, library : {'static': core_library, 'shared': c_shared_library}
  foreach scalar, defines : {'double': [], 'float': ['-DIN_FLOAT']}
    name = '-'.join('c', linkage, scalar)
    program = executable(
      name,
      'api_test.c',
      c_args: ['-pedantic'] + defines,
      include_directories: '../../lib/include',
      link_with: library,
      link_language: get_option('b_sanitize') == 'none' ? 'c' : 'cpp',  # The sanitizers' runtime for C lacks the C++ checks.
      dependencies: meson.get_compiler('c').find_library('m'),
      override_options: ['c_std=' + (linkage == 'static' ? 'c99' : 'c23'), 'optimization=0'],  # Firmware's, and today's.
    )
    test(name, program, suite: 'portable')
  endforeach
endforeach
