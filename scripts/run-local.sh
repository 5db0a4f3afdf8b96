#!/usr/bin/env bash
# Runs a job on this machine. See --help.
set -euo pipefail
bin=$("$(dirname -- "$(readlink -f -- "$0")")/build.sh")
exec "$bin/pathroll-mapper" launch local "$@"
