#!/usr/bin/env bash
# The last release, built from this repository's history, for the suite that opens its home with today's code.
# Usage: release.sh install | up | down
set -euo pipefail
COMMIT=2c59389
PREFIX=${TESTBED_TOOLS:-$HOME/.cache/testbed}/sortie-$COMMIT

case ${1:-} in
  install | up)
    if [[ ! -e $PREFIX/built ]]; then
      mkdir -p "$PREFIX"
      git -C "$(dirname "$0")/.." archive $COMMIT | tar -x -C "$PREFIX"
      "$PREFIX/sortie" --version >&2
      touch "$PREFIX/built"
    fi
    echo "export TESTBED_RELEASE=$PREFIX/sortie"
    ;;
  down) ;;
  *) echo "usage: $0 install | up | down" >&2 && exit 1 ;;
esac
