project(
  'wilks',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.4.0',
  # In a subproject, a default build type or standard would override the parent's.
  default_options: ['warning_level=2', 'b_ndebug=if-release'] + (meson.is_subproject() ? [] : [
    'cpp_std=c++23,c++20',
    'buildtype=release',
    'pkgconfig.relocatable=true',
  ]),
)

version_parts = meson.project_version().split('.')
version_macros = '''#define WILKS_VERSION_MAJOR @0@
#define WILKS_VERSION_MINOR @1@
#define WILKS_VERSION_PATCH @2@
#define WILKS_VERSION_STRING "@0@.@1@.@2@"'''.format(version_parts[0], version_parts[1], version_parts[2])
assert(import('fs').read('lib/include/wilks/version.h').contains(version_macros), 'version.h has another version')

# Cross compilers lag behind, and the core, which is all that firmware takes, keeps to C++20 for them.
compiler = meson.get_compiler('cpp')
least_version = {'gcc': '16', 'clang': '22'}.get(compiler.get_id(), '0')
if not meson.is_cross_build() and compiler.version().version_compare('<' + least_version)
  error('wilks needs GCC 16 or Clang 22, and this is', compiler.get_id(), compiler.version())
endif

add_project_arguments('-Wconversion', '-Wshadow', '-Wdouble-promotion', language: 'cpp')
if get_option('unity') != 'off' or get_option('unity_tests')
  # GCC takes the source files of a unity build for headers.
  add_project_arguments(compiler.get_supported_arguments('-Wno-subobject-linkage'), language: 'cpp')
endif

# Inside another project, wilks installs nothing, builds only the libraries unless asked, and keeps IEEE arithmetic.
standalone = not meson.is_subproject()
public_args = get_option('vectors') ? [] : ['-DWILKS_NO_VECTORS']
library_args = public_args + (standalone ? [] : ['-fno-fast-math'])

# Outside the core, the sources are C++23 whatever a parent project's are.
hosted_options = ['cpp_std=c++23']

# A cross toolchain without threads is for bare metal. It gets only the core, as does one without <format>.
bare_metal = meson.is_cross_build() and not compiler.has_header_symbol('mutex', 'std::mutex')
hosted = get_option('hosted').require(
  not bare_metal and (not meson.is_cross_build() or compiler.has_header('format')),
  error_message: 'the toolchain lacks std::mutex or <format>',
).allowed()

core_args = ['-fno-exceptions', '-fno-math-errno', '-ffunction-sections', '-fdata-sections']
if bare_metal or not standalone
  # Unless b_ndebug is set, Meson enables the standard library's assertions, which call abort.
  core_args += ['-U_GLIBCXX_ASSERTIONS', '-D_GLIBCXX_NO_ASSERTIONS']
endif

# lib/package/cmake reads the same lists: every quoted .cpp path in these directories' meson.build, and in lib's.
core_sources = []
subdir('linalg')
subdir('models')
subdir('lib/c')

# The freestanding core. Each function has a section of its own, so that the linker drops what a program leaves unused.
core_library = static_library(
  'wilks-core',
  core_sources,
  cpp_args: library_args + core_args + get_option('core_args').split(),
  pic: get_option('b_staticpic') and not bare_metal,
  override_options: ['cpp_std=c++23,c++20'],
  install: standalone,
)
wilks_core_dep = declare_dependency(link_with: core_library, include_directories: 'lib/include', compile_args: public_args)
meson.override_dependency('wilks-core', wilks_core_dep)

# The same as a shared library, for C programs and for other languages' foreign function interfaces.
if standalone and not bare_metal
  c_shared_library = shared_library('wilks-c', link_whole: core_library, version: meson.project_version(), install: true)
endif

if hosted
  subdir('lib')
endif
if standalone
  subdir('lib/package')
endif
if not hosted
  subdir_done()
endif

test_unity = get_option('unity_tests') ? ['unity=on'] : []
gtest_dep = dependency('gtest', main: true, required: get_option('tests').disable_auto_if(not standalone))
if gtest_dep.found()
  subdir('tests')
endif
benchmark_dep = dependency('benchmark', required: get_option('bench').disable_auto_if(not standalone))
if benchmark_dep.found()
  subdir('bench')
endif
