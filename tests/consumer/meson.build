# Someone else's project. It takes wilks from a wrap in subprojects/, or from pkg-config.
project('consumer', 'cpp', default_options: ['cpp_std=c++23'])

# The checks give the whole build -ffast-math, which files that include wilks must switch off.
own_args = ['-fno-fast-math']
executable('fit', 'fit.cpp', cpp_args: own_args, dependencies: dependency('wilks'))
executable('core', 'core.cpp', cpp_args: own_args, dependencies: dependency('wilks-core'))

json_dep = dependency('wilks-json', required: false)
if json_dep.found()
  executable('json', 'json.cpp', cpp_args: own_args, dependencies: json_dep)
endif
