# Removes what attempts have left in Sortie's folder on a node. Needs remove.sh.
# shellcheck shell=bash

# keep_failed WORKSPACE KEPT MOST: keeps a workspace in place of its task's last one, unless its run has MOST already.
keep_failed() {
  local failed=${2%/*} others
  remove "$2"
  others=("$failed"/*)
  ((${#others[@]} < $3)) && mkdir -p "$failed" && mv "$1" "$2"
}

# Removes kept workspaces. Most runs have none, which spares a process.
remove_kept() {
  local kept=(work/*/failed/*)
  [[ ! -e ${kept[0]} ]] || remove "$@"
}

# The logs stay, as the claims of their attempts.
empty_logs() {
  local log
  for log; do [[ ! -s $log ]] || : >"$log"; done
}

# remove_run RUN KEEP_RESUMABLE: prints an empty line for each workspace that it removes, or why it could not.
remove_run() {
  local run=work/$1 workspace
  for workspace in "$run"/failed/* "$run"/[0-9]*; do
    [[ -d $workspace && ${workspace##*/} != *.spare-* ]] && remove "$workspace" && echo
  done
  remove "$run"/shared "$run"/[0-9]*.* 2>/dev/null
  if [[ $2 ]]; then rmdir "$run"/{failed,resume,} 2>/dev/null; else remove "$run"; fi
  return 0
}

# A long removal may outlast the session, by which time new attempts use the shared folders again. So the workspaces are
# listed first, and those folders go before them. A workspace with a file WORKSPACE.left beside it stays, and for a day so does
# a transfer that was cut.
tidy() {
  local workspace workspaces=()
  for workspace in work/*/[0-9]*; do [[ -e $workspace.left || $workspace == *.left ]] || workspaces+=("$workspace"); done
  remove logs incoming packing work/*/shared
  remove "${workspaces[@]}"
  find partial -type f -mmin +1440 -exec rm -f {} + 2>/dev/null
  rmdir partial work/*/failed work/*/resume work/* 2>/dev/null
  return 0
}
