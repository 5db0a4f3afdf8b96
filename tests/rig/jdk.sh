#!/usr/bin/env bash
# Prints the home of the JDK that the cluster runs on: JAVA17_HOME, or else where distributions put it.
# Hadoop 3.4 and Oozie need the security manager, which Java 24 removed.
set -euo pipefail
compilers=(/usr/lib/jvm/*-17*/bin/javac)
echo "${JAVA17_HOME:-${compilers[0]%/bin/javac}}"
