# shellcheck shell=bash
# Shared by aws.sh, s3.sh and postgres.sh, each of which runs one program on a loopback port. Set NAME and PORT, source
# this, define do_install, start (which writes $DIR/env and $DIR/pid) and ready, then call main.
set -euo pipefail
DIR=${TESTBED_DIR:-/tmp/testbed}/${NAME:?}

die() { echo "$NAME: $*" >&2; exit 1; }
# The pid file holds a pid and its start time, so a reused pid is never taken for ours.
stamp() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk -v p="$1" '$1 != "Z" {print p, $20}'; }
alive() { [ -s "$DIR/pid" ] && [ "$(stamp "$(pid)")" = "$(cat "$DIR/pid")" ]; }
pid() { cut -d' ' -f1 "$DIR/pid"; }

# shellcheck source=/dev/null
load_env() { . "$DIR/env"; }

# aws_env ENDPOINT_VARIABLE
aws_env() {
  printf 'export %s\n' "$1=http://127.0.0.1:$PORT" AWS_ACCESS_KEY_ID=testbed AWS_SECRET_ACCESS_KEY=testbed-secret \
    AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true >"$DIR/env"
}

do_up() {
  do_install
  if ! alive; then
    [ -z "$(ss -Hltn "sport = :$PORT")" ] || die "port $PORT is taken; set TESTBED_${NAME^^}_PORT"
    start
  fi
  load_env
  for _ in $(seq 300); do
    alive || break
    if ready; then
      cat "$DIR/env"
      return
    fi
    sleep 0.2
  done
  do_down
  die "did not start; see $DIR/log"
}

do_down() {
  if alive; then kill "-${STOP_SIGNAL:-TERM}" "$(pid)"; fi
  for _ in $(seq 100); do alive || break; sleep 0.1; done
  if alive; then kill -KILL "$(pid)"; fi
  rm -f "$DIR/pid" "$DIR/env"
}

main() {
  case ${1:-} in
    install | up | down) "do_$1" ;;
    *) die "usage: $0 install|up|down" ;;
  esac
}
