# Finds and ends the processes and the container of the slot in $_s_slot, for the slot itself and for runner.sh.
# The rules at the top of oversight.sh hold here too.
# shellcheck shell=bash disable=SC2006,SC2154

# Whether the slot's shell lives. Sets _s_pid. A reused process id is never taken for it.
_s_alive() {
  read -r _s_pid <"$_s_slot/pid" || return 1
  if [[ $_s_proc ]]; then
    [[ $_s_proc/$_s_pid/fd/19 -ef $_s_slot ]]
  else
    [[ `"$_s_ps" -ww -o command= -p "$_s_pid"` == *"$_s_dir ${_s_slot##*/}" ]]
  fi
} 2>/dev/null

# Sets _s_cpus to the CPUs that a process may run on, such as 0-3,8.
_s_allowed() {
  local name
  while read -r name _s_cpus; do [[ $name == Cpus_allowed_list: ]] && return 0; done <"$_s_proc/$1/status"
  return 1
} 2>/dev/null

# Whether a process came from this slot. It takes both clearing the environment and closing
# inherited files to hide from this.
_s_marked() {
  local entry
  [[ $_s_proc/$1/fd/19 -ef $_s_slot ]] && return 0
  while IFS= read -r -d '' entry; do
    [[ $entry == "SORTIE_SLOT=$_s_slot" ]] && return 0
  done <"$_s_proc/$1/environ"
  return 1
} 2>/dev/null

# Sets _s_stat to a process's fields from its state on.
_s_read_stat() {
  local line=
  IFS= read -r -d '' line <"$_s_proc/$1/stat"
  # shellcheck disable=SC2206
  _s_stat=(${line##*) })
  [[ $line ]]
} 2>/dev/null

# Sorts one process into _s_found or _s_others. Arguments: pid, state, parent, group, start time.
_s_sort() {
  [[ $2 == Z* || $1 == "$$" || $1 == "$_s_timer" ]] && return
  if [[ $4 == "$_s_group" || $_s_known == *" $1:$5 "* ]] || { [[ $_s_proc ]] && _s_marked "$1"; }; then
    _s_found="$_s_found$1 " _s_known="$_s_known$1:$5 "
  else
    _s_others="$_s_others $3:$1:$5"
  fi
}

# Sets _s_found to the task's processes: its group, those marked, and all their descendants.
# Once found, a process stays known, since its parent may die first. None is older than _s_born, by default this shell.
_s_find() {
  local entry pid state parent group since grew=1
  _s_found=' ' _s_others=
  if [[ $_s_proc ]]; then
    [[ $_s_born ]] || { _s_read_stat $$ && _s_born=${_s_stat[19]}; }
    for entry in "$_s_proc"/[0-9]*; do
      _s_read_stat "${entry##*/}" && ((_s_stat[19] >= _s_born)) &&
        _s_sort "${entry##*/}" "${_s_stat[@]:0:3}" "${_s_stat[19]}"
    done
  else
    while read -r pid state parent group since; do
      _s_sort "$pid" "$state" "$parent" "$group" "${since// /_}"
    done < <("$_s_ps" -A -o pid= -o state= -o ppid= -o pgid= -o lstart=)
  fi
  while [[ $grew ]]; do
    grew=
    for entry in $_s_others; do
      pid=${entry#*:} && pid=${pid%%:*}
      if [[ $_s_found == *" ${entry%%:*} "* && $_s_found != *" $pid "* ]]; then
        _s_found="$_s_found$pid " _s_known="$_s_known${entry#*:} " grew=1
      fi
    done
  done
  [[ $_s_found != ' ' ]]
}

# _s_end GRACE [PATIENCE]: TERM, then KILL after GRACE seconds, until nothing is left.
# Gives up PATIENCE seconds after that, if given.
# shellcheck disable=SC2086
_s_end() {
  local since=$SECONDS
  _s_find || return 0
  kill -TERM $_s_found
  kill -CONT $_s_found
  while "$_s_sleep" 0.05; _s_find; do
    (($1 == 0 || SECONDS - since > $1)) && kill -KILL $_s_found
    [[ ${2-} ]] && ((SECONDS - since > $1 + $2)) && return 1
  done
  return 0
} 2>/dev/null

# Runs the text that the slot saved before its task began. That exits with 0 once the container is
# gone, and with 3 if it also ran out of memory; anything else means that it may still be there.
_s_end_container() {
  [[ -s $_s_slot/after ]] || return 0
  # The slot is in the task's folder, which may be gone.
  (builtin cd / && exec "$BASH" "$_s_slot/after") </dev/null >/dev/null 2>&1 3<&- 5<&- 6<&- 7<&- 8<&- 9<&-
  case $? in
    0) ;;
    3) [[ $_s_how == exit || $_s_how == check ]] && ((_s_status != 0)) && _s_how=memory ;;
    *) return 1 ;;
  esac
  : >|"$_s_slot/after"
}
