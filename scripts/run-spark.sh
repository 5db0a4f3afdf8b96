#!/bin/sh
# Runs a job on Spark. See --help.
set -eu
scripts=${0%/*}
[ "$scripts" != "$0" ] && [ ! -L "$0" ] || scripts=$(dirname -- "$(readlink -f -- "$0")")
bin=$scripts
# shellcheck source=scripts/build.sh
[ -x "$bin/pathroll" ] || . "$scripts/build.sh"
exec "$bin/pathroll" --script run-spark.sh "$@"
