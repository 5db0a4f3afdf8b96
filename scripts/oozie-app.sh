#!/usr/bin/env bash
# Writes an Oozie application for a job. See --help.
set -euo pipefail
script=$(readlink -f -- "$0")
bin=${script%/*}
[[ -x $bin/pathroll-mapper ]] || bin=$("$bin/build.sh")
exec "$bin/pathroll-mapper" launch oozie "$@"
