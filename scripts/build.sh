#!/usr/bin/env bash
# Builds the two binaries if they are missing or older than their source, and prints their folder.
set -euo pipefail

script=$(readlink -f -- "$0")
cd -- "${script%/*}/.."
bin=$PWD/target/bin
if [[ ! -x $bin/pathroll-mapper || ! -x $bin/pathroll-reducer ||
  -n $(find Cargo.toml Cargo.lock common mapper reducer -newer "$bin/.built" -print -quit 2>&1) ]]; then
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
  mkdir -p "$bin"
  touch "$bin/.building.$$"
  trap 'rm -f "$bin/.building.$$"' EXIT
  cargo build "${quiet[@]}" --release --locked --target "$host" --target-dir target \
    -p pathroll-mapper -p pathroll-reducer >&2 </dev/null
  ln -sf "../$host/release/pathroll-mapper" "../$host/release/pathroll-reducer" "$bin"
  mv "$bin/.building.$$" "$bin/.built"
fi
printf '%s\n' "$bin"
