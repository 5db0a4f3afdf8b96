#!/usr/bin/env bash
# Runs a benchmark: run.sh BENCHMARK [CASE]... [--scale FACTOR | --records N] [--seed N]. --help lists them.
# The peers and the inputs are kept in target/bench. Run nothing else meanwhile.
set -euo pipefail
here=$(dirname -- "$(readlink -f -- "$0")")
work=$(readlink -m -- "$here/../../target/bench")

if ! cmp -s "$here/requirements.txt" "$work/venv/requirements.txt"; then
  python3 -m venv "$work/venv"
  "$work/venv/bin/pip" install --quiet --requirement "$here/requirements.txt"
  cp "$here/requirements.txt" "$work/venv"
fi
PATH=$("$here/../build.sh"):${here%/*}:$PATH
command=("$work/venv/bin/python" -B "$here/main.py" "$@")
mkdir -p "$work/data"
cd "$work/data"
[[ ${1:-} != spark ]] || export RIG_DAEMONS=none
[[ ${1:-} != @(hadoop|spark|doors) ]] || exec "$here/../../tests/rig/with-cluster.sh" "${command[@]}"
LC_ALL=C exec "${command[@]}"
