#!/usr/bin/env bash
# Writes an Oozie application for a job. See --help.
set -euo pipefail
bin=$("$(dirname -- "$(readlink -f -- "$0")")/build.sh")
exec "$bin/pathroll-mapper" launch oozie "$@"
