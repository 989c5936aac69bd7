# shellcheck shell=bash
# Helpers for the checks that build tests/consumer as someone else's project.
source .ci/common.sh

# Moves to a new directory outside the checkout, which holds a copy of the consumer and goes when the check ends.
leave_checkout() {
  outside=$(mktemp -d)
  trap 'rm -rf "$outside"' EXIT
  cd "$outside" || exit
  cp -r "$checkout/tests/consumer" .
  cp consumer/fit.cpp consumer/main.cpp  # The recipes' name for it.
}

# Makes ./origin a git repository of the checkout's files, committed or not.
commit_copy() {
  git init --quiet origin
  cp -r "$checkout"/{LICENSE,README.md,bench,docs,lib,linalg,meson.build,meson_options.txt,models,tests} origin
  git -C origin add .
  git -C origin -c user.name=wilks -c user.email=wilks@localhost -c commit.gpgsign=false commit --quiet -m Snapshot
}

# configure_with_wrap [OPTION...] sets up an unoptimized build of the consumer, on the wrap that is standard input.
configure_with_wrap() {
  mkdir consumer/subprojects
  cat >consumer/subprojects/wilks.wrap
  meson setup consumer built --force-fallback-for=wilks -Dbuildtype=plain -Db_ndebug=true -Dunity=on -Dunity_size=1000 \
    -Dwilks:vectors=false "$@"
}

# expect_slope COMMAND... runs a fit whose slope is log 8.
expect_slope() {
  local output
  output=$("$@")
  echo "$*: ${output:0:80}"
  grep -qF 2.0794 <<<"$output"
}
