# Ends a task's container, with the exit codes that the runner's end_task_container expects.
# shellcheck shell=bash

# As in options.sh.
unset SORTIE_SLOT
exec 18<&- 19<&-

# Outputs are collected outside the container, where a link could lead to the host's own files. So links that leave the
# folders in $reachable are removed, as are those that a realpath without GNU's -m can't follow.
remove_escaping_links() {
  local folder link end ends=() missing=(-m)
  realpath -m /no/such/path || missing=()
  for folder in "${reachable[@]}"; do ends+=("$(realpath "${missing[@]}" "$folder" || echo nowhere)"); done
  cd / && chmod -R u+rX "${reachable[0]}"
  find "${reachable[0]}" -type l -print0 | while IFS= read -r -d '' link; do
    end=$(realpath "${missing[@]}" "$link")
    for folder in "${ends[@]}"; do [[ $end/ != "$folder"/* ]] || continue 2; done
    chmod u+w "${link%/*}"
    rm -f "$link"
  done
}

# confine_links WORKSPACE MOUNT...: has that done at the exit, when the container can make no more.
confine_links() {
  reachable=("$@")
  trap remove_escaping_links EXIT
}

# remove_container CLIENT NAME OPTION...
# shellcheck disable=SC2086
remove_container() {
  local ids killed
  ids=$("$1" ps -aq --filter "name=^/?$2(-check)?$") || exit 1
  [[ $ids ]] || exit 0
  killed=$("$1" inspect -f '{{.State.OOMKilled}}' $ids)
  "$1" rm -fv "${@:3}" $ids || exit 1
  [[ $killed != *true* ]] || exit 3
}
