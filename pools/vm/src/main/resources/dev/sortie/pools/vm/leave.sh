#!/bin/bash
# Run as the login user on a machine whose server has been away too long. Succeeds if the machine may end: no task runs,
# and what the server has not collected is saved. The archive is gzip over one tar of the journal and one per attempt,
# each made by the attempt's packing list. It goes up in parts, and then a last object says that it is whole.
site=''
# VALUES
set -o pipefail
urls=$(dirname "$0")/urls
cd "$site" 2>/dev/null && [[ -f runner/journal ]] || exit 0

before=$(cksum <runner/journal)
if ! awk '$1 == "@S" {running[$2]} $1 == "@E" || $1 == "@L" {delete running[$2]} END {for (id in running) exit 1}' runner/journal; then
  [[ $(bash runner/runner.sh check "$PWD/runner") != *@(alive|frozen|outdated)* ]] || exit 1
fi

lists=()
while read -r kind id _; do
  [[ $kind == @E && -f packing/$id ]] && lists+=("packing/$id")
done <runner/journal

# send NAME: stores standard input. The address is as good as a password, so it is no argument.
send() {
  grep -q "^$1 " "$urls" && cat >saving &&
    sed -n "s/^$1 \(.*\)/url = \"\1\"/p" "$urls" | curl -fsS --retry 5 -o /dev/null -T saving -K -
}

pack() {
  local list
  tar -b1 -cf - runner/journal || return
  for list in "${lists[@]}"; do bash "$list" || return; done
}

trap 'rm -f saving' EXIT
if ((${#lists[@]} == 0)); then
  echo "0 $(date +%s)" | send whole
else
  [[ -s $urls ]] || exit 1
  export urls && export -f send
  # shellcheck disable=SC2016
  parts=$(pack | gzip -1 | SHELL=$BASH split -b 4G -d --filter='send "$FILE" && echo' - '' | wc -l) &&
    echo "$parts $(date +%s)" | send whole || exit 1
fi

# A slot may have been between two tasks.
sleep 1
[[ $(cksum <runner/journal) == "$before" ]]
