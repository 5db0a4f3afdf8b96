#!/bin/sh
# Builds the three binaries if they are missing or older than their source, and prints their folder.
# The launchers set `scripts` and source it instead, for `bin`. On a small input, each process and
# each listing of a folder would be felt, so a build notes its sources for the next check.
set -eu

build() (
  cd -- "$checkout"
  PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  if ! command -v cargo >/dev/null; then
    echo "pathroll: building needs Rust's cargo; install it with rustup" >&2
    exit 1
  fi
  host=$(rustc --print host-tuple)
  # Static, so that cluster nodes need no particular C library. Naming the target keeps the flag
  # away from procedural macros, which cannot be static. Fixed addresses spare each start a
  # millisecond of adjusting the pointers in Arrow's tables.
  case $host in
  *-linux-*) export RUSTFLAGS="${RUSTFLAGS:-} -C target-feature=+crt-static -C relocation-model=static" ;;
  esac
  form=--quiet
  [ ! -t 2 ] || form=--color=always
  mkdir -p target/bin
  note=$(mktemp target/bin/.building.XXXXXX)
  trap 'rm -f "$note"' EXIT
  trap 'exit 1' HUP INT TERM
  # With the folders, whose times tell of new files. The note is read as code, so names are plain.
  echo "sources='$(find Cargo.* cli command common evaluator mapper reducer view ! -path '*[!A-Za-z0-9_./-]*')'" >"$note"
  chmod +r "$note"
  cargo build "$form" --release --locked --target "$host" --target-dir target \
    -p pathroll -p pathroll-mapper -p pathroll-reducer >&2 </dev/null
  ln -sf "../$host/release/pathroll" "../$host/release/pathroll-mapper" "../$host/release/pathroll-reducer" target/bin
  mv "$note" target/bin/.sources
)

is_fresh() {
  [ -x "$bin/pathroll" ] && [ -x "$bin/pathroll-mapper" ] && [ -x "$bin/pathroll-reducer" ] || return 1
  [ -r "$bin/.sources" ] || return 1
  # shellcheck source=/dev/null
  . "$bin/.sources"
  for source in ${sources:?}; do
    # shellcheck disable=SC3013 # -nt is in POSIX since 2024, and in every shell before.
    [ "$bin/.sources" -nt "$checkout/$source" ] || return 1
  done
}

case $0 in
*build.sh) checkout=$(readlink -f -- "$(dirname -- "$(readlink -f -- "$0")")/..") ;;
*) checkout=${scripts:?}/.. ;;
esac
bin=$checkout/target/bin
is_fresh || build
case $0 in *build.sh) printf '%s\n' "$bin" ;; esac
