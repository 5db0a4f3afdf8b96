#!/usr/bin/env bash
# Builds the two binaries if they are missing or older than their source, and prints their folder.
# The launchers source it instead, for `bin`: on a small input, each process would be felt.
set -euo pipefail

build() (
  cd -- "$checkout"
  PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  if ! command -v cargo >/dev/null; then
    echo "pathroll: building needs Rust's cargo; install it with rustup" >&2
    exit 1
  fi
  host=$(rustc --print host-tuple)
  # Static, so that cluster nodes need no particular C library. Naming the target keeps the flag
  # away from procedural macros, which cannot be static.
  [[ $host != *-linux-* ]] || export RUSTFLAGS="${RUSTFLAGS:-} -C target-feature=+crt-static"
  quiet=(--quiet)
  [[ ! -t 2 ]] || quiet=(--color always)
  mkdir -p target/bin
  started=$(mktemp target/bin/.building.XXXXXX)
  trap 'rm -f "$started"' EXIT
  cargo build "${quiet[@]}" --release --locked --target "$host" --target-dir target \
    -p pathroll-mapper -p pathroll-reducer >&2 </dev/null
  ln -sf "../$host/release/pathroll-mapper" "../$host/release/pathroll-reducer" target/bin
  mv "$started" target/bin/.built
)

checkout=${BASH_SOURCE[0]%build.sh}..
[[ $checkout == /* ]] || checkout=$PWD/$checkout
bin=${checkout%/scripts/..}/target/bin
shopt -s globstar
for source in "$checkout"/{Cargo.*,{common,mapper,reducer}/**}; do
  [[ ! $source -nt $bin/.built ]] || break
done
if [[ $source -nt $bin/.built || ! -x $bin/pathroll-mapper || ! -x $bin/pathroll-reducer ]]; then
  build
fi
[[ ${BASH_SOURCE[0]} != "$0" ]] || printf '%s\n' "$bin"
