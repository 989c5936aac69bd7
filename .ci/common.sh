# shellcheck shell=bash
# Helpers for the project's scripts. Source this from the top of the tree.
set -euo pipefail
checkout=$PWD
tools=$checkout/.cache/tools
# GCC collects garbage from 2 GiB on, instead of 256 MiB. That shortens the compile of a large unit, and changes no code.
gcc_heap_flag=--param=ggc-min-heapsize=1048576

# Installs those of the named Debian packages that are missing.
install_missing() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  # Checks run side by side, and apt does not.
  flock .ci/common.sh "${as_root[@]}" apt-get update -qq
  flock .ci/common.sh "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

# install_from_conda_forge NAME PACKAGE... makes the directory $tools/NAME, for programs that are too old in Debian.
install_from_conda_forge() {
  mkdir -p "$tools"
  (
    flock 8
    [[ ! -f $tools/$1/installed ]] || exit 0
    if ! command -v micromamba >/dev/null; then
      echo "This needs ${*:2}, which micromamba would fetch from conda-forge. Install micromamba first." >&2
      exit 1
    fi
    echo "Installing ${*:2}"
    micromamba create -qy -p "$tools/$1" -c conda-forge "${@:2}"
    touch "$tools/$1/installed"
  ) 8>"$tools/lock"
}

is_recent_meson() { dpkg --compare-versions "$1" ge 1.4; }

# What the library and the command need, besides GCC 16.
install_build_tools() {
  install_missing python3 ninja-build pkgconf libcli11-dev nlohmann-json3-dev
  if is_recent_meson "$(meson --version 2>/dev/null)"; then return; fi
  if is_recent_meson "$(apt-cache show meson 2>/dev/null | sed -n '/^Version: /{s///p;q}')"; then
    install_missing meson
    return
  fi
  install_from_conda_forge meson 'meson>=1.4'
  mkdir -p "$tools/bin"
  [[ -L $tools/bin/meson ]] || ln -sf "$tools/meson/bin/meson" "$tools/bin"  # Only that, and not its Python.
  PATH=$tools/bin:$PATH
}

# The option with which Clang takes GCC 16's standard library, wherever that is installed.
with_gcc_library() { echo "--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")"; }

# configure DIRECTORY [OPTION...] sets up a build directory, or gives these options to one that exists.
configure() {
  if [[ -f $1/build.ninja ]]; then meson setup --reconfigure "$@"; else meson setup "$@"; fi
}

# The optimised GCC build of everything. Compiling file by file would spend most of its time on the same headers.
# Several checks share it, so the caller has it to itself until it exits.
configure_release() {
  install_build_tools
  install_missing libgtest-dev libbenchmark-dev
  mkdir -p build/checks
  exec 9>build/checks/release.lock
  flock 9
  CC=gcc CXX=g++ configure build/checks/release -Dwerror=true -Dauto_features=enabled -Dunity=on -Dunity_size=48 \
    -Dcpp_args=$gcc_heap_flag
}

# Slow builds leave the coverage studies to the release check. Each repeats one fit thousands of times.
skip_studies() { export GTEST_FILTER='-Calibration.*:*.BandsCover*:*.NullPValuesAreUniform'; }

# The slowest builds also leave these, which take minutes there, on paths that other tests take.
skip_long_tests() {
  skip_studies
  export WILKS_TEST_CONVEX_PAIRINGS_ONLY=1
  GTEST_FILTER+=$(printf ':%s*' Glm.FloatIsWithin PassCounts.A{Large,Wide} \
    Accelerations.{AnIncrementalPass{Ig,Ov},SinglePrecisionChanges,NoRowEnds,TheLastStepMay,ASampleOfManyColumns} \
    Separation.{AgreesWithAnExactSearch,FiniteEstimatesAre} Additive.{FitsEveryFamily,SeparationAndAliasing} \
    Network.{LearnsASurface,BacktracksInto,FindsNothing,WithNoHidden} Net.EstimatesTheta \
    ThetaRefit.NullTestEquals LargeFactors.InverseAgrees \
    Refit.AgreesWithColdStart DistributedRows.ReachTheSame RemlSearch.IsNotAboveAGrid \
    GlobalOptimum.{IsNotAboveAGrid,CompactFit,IsFoundForANullModel})
}

# configure_tests NAME [OPTION...] sets up a build in which each target is one unit, and warnings are errors.
configure_tests() {
  configure "build/checks/$1" -Dwerror=true -Dtests=enabled -Dbench=disabled -Dunity=on -Dunity_size=1000 "${@:2}"
}

# run_tests NAME [OPTION...] builds what the selected tests need, and runs them.
run_tests() { meson test -C "build/checks/$1" --print-errorlogs --timeout-multiplier 3 "${@:2}"; }

# files_named PATTERN... lists the project's files with such names.
files_named() {
  local pattern
  for pattern in "$@"; do find .ci bench docs lib linalg models tests -type f -name "$pattern"; done | sort
}

# recipe NAME prints the code block that follows the comment "recipe: NAME" in the docs. It fails if there is none.
recipe() { sed -n "/^<!-- recipe: $1 -->$/,/^\`\`\`$/p" "$checkout"/docs/*.md | grep -vE '^(<!--|```)'; }

# follow SCRIPT runs a recipe as a reader would type it, after showing it. An empty one is a failure.
follow() {
  echo "${1:?}"
  eval "$1"
}
