#!/usr/bin/env bash
# Java 25, from conda-forge if this machine has none.
# Usage: java25.sh install | up | down
set -euo pipefail
PREFIX=/opt/testbed-java25

case ${1:-} in
  install | up)
    for home in /usr/lib/jvm/*-25-* $PREFIX/lib/jvm; do [[ ! -x $home/bin/java ]] || break; done
    [[ -x $home/bin/java ]] || micromamba create -qy -p $PREFIX --override-channels -c conda-forge openjdk=25 >&2
    echo "export TESTBED_JAVA_25=$home"
    ;;
  down) ;;
  *) echo "usage: $0 install | up | down" >&2 && exit 1 ;;
esac
