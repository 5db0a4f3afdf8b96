#!/usr/bin/env bash
# Runs a job on this machine. See --help.
set -euo pipefail
script=$(readlink -f -- "$0")
bin=${script%/*}
[[ -x $bin/pathroll-mapper ]] || bin=$("$bin/build.sh")
exec "$bin/pathroll-mapper" launch local "$@"
