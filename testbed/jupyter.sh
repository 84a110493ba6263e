#!/usr/bin/env bash
# JupyterLab from conda-forge, where the test user of every host can run it.
# Usage: jupyter.sh install | up | down
set -euo pipefail
PREFIX=/opt/testbed-jupyter

case ${1:-} in
  install | up)
    [[ -x $PREFIX/bin/jupyter-lab ]] || micromamba create -qy -p $PREFIX --override-channels -c conda-forge jupyterlab >&2
    echo "export TESTBED_JUPYTER=$PREFIX/bin"
    ;;
  down) ;;
  *) echo "usage: $0 install | up | down" >&2 && exit 1 ;;
esac
