# read_journal FOLDER OFFSET: prints the byte 1 and the job's last heartbeat as a line, then its journal from the offset
# on. Needs afresh.sh.
# shellcheck shell=bash
read_journal() {
  local beat=''
  afresh "$1" "$1/journal"
  [[ ! -f $1/beat ]] || read -r beat <"$1/beat"
  echo $'\1'"$beat"
  [[ ! -s $1/journal ]] || tail -c +$(($2 + 1)) "$1/journal"
}
