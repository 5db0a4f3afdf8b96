#!/usr/bin/env bash
# Runs a job on Hadoop. See --help.
set -euo pipefail
bin=$("$(dirname -- "$(readlink -f -- "$0")")/build.sh")
exec "$bin/pathroll-mapper" launch hadoop "$@"
