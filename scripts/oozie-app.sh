#!/usr/bin/env bash
# Writes an Oozie application for a job. See --help.
set -euo pipefail
script=$0
[[ $script == */* && ! -L $script ]] || script=$(readlink -f -- "$0")
bin=${script%/*}
# shellcheck source=scripts/build.sh
[[ -x $bin/pathroll-mapper ]] || source "$bin/build.sh"
exec "$bin/pathroll-mapper" launch oozie "$@"
