# libFuzzer targets, built only when named. They need Clang:
#
#     CXX=clang++-22 meson setup build-fuzz -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1 \
#       -Dunity=on -Dunity_size=1000 \
#       -Dcpp_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all -gline-tables-only -Dalways_inline=noinline'
#     ninja -C build-fuzz tests/fuzz/formula-fuzzer
#     mkdir corpus
#     build-fuzz/tests/fuzz/formula-fuzzer corpus tests/fuzz/seeds/formula -dict=tests/fuzz/formula.dict -max_len=160
#
# The table's takes -max_len=256. The model's takes -max_len=6000, and its seeds are tests/data/models/v1.
# The storage fuzzer takes -max_len=600.
fuzzers = {'formula': wilks_dep, 'table': wilks_dep, 'storage': wilks_core_dep}
if nlohmann_dep.found()
  fuzzers += {'model': wilks_json_dep}
endif
foreach name, library : fuzzers
  executable(
    name + '-fuzzer',
    name + '_fuzzer.cpp',
    include_directories: '../..',
    dependencies: library,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
