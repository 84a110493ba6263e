#!/usr/bin/env bash
# Sortie's runner: executes attempts on a node, and outlives whoever started it. Keep to bash 3.2.
#
#   runner.sh check DIR                   prepare DIR; print "alive N", "frozen N" or "dead N" for each slot
#   runner.sh start DIR N...              start those slots, detached
#   runner.sh withdraw DIR N [ID LOG]...  take back those attempts that are unclaimed
#   runner.sh stop DIR N [ID LOG]...      the same, and have the slot end the one it is running
#   runner.sh reap DIR N GROUP [ID LOG]...  end slot N and all it left, settle its attempts, print "gone"
#   runner.sh loosen DIR N                if slot N is pinned to a CPU, give it and its task all CPUs back
#
# A slot (slot.sh) is a long-lived shell that runs one attempt at a time. To give it work, append lines to
# DIR/slots/N/orders, then a line "_s_rest", and write a newline to the pipe DIR/slots/N/wake. Once
# through all such batches, the slot writes its number to the pipe DIR/bell.
# An order is a line of bash text in braces, so one that a crash cut short is never run. It
# changes the slot's exported variables, which are the task's environment, and those listed in loop.sh. The slot
# overwrites each with spaces once it has read it.
#
# An attempt is claimed by creating its log, which only one process can do. What becomes of it is
# appended to DIR/journal:
#   @S ID TIME GROUP ;              started
#   @E ID TIME HOW CODE ;           ended, with no process left; HOW is exit, check, stopped, timeout, evicted,
#                                   memory, or lost if the exit code is not known
#   @W ID ;                         withdrawn: never ran, never will
#   @L ID ;                         its slot is gone, and so are its processes
#   @P ID ;                         its slot has passed it by, so if it has not started it never will
#
# Tasks are forked from the slot and share its variables, so every global name here starts with _s_.

_s_files=${BASH_SOURCE[0]%/*}
# shellcheck source=processes.sh
. "$_s_files/processes.sh" || exit
# shellcheck source=oversight.sh
. "$_s_files/oversight.sh" || exit
# shellcheck source=loop.sh
. "$_s_files/loop.sh" || exit
_s_format='@sortie-journal 1 ;' _s_env=()
_s_group='' _s_pid='' _s_status=0 _s_how='' _s_timer='' _s_slot='' _s_born=0 _s_known=' '
_s_proc=${SORTIE_RUNNER_PROC:-/proc}
[[ -r $_s_proc/loadavg ]] || _s_proc=
_s_sleep=$(type -P sleep) _s_ps=$(type -P ps) _s_taskset=$(type -P taskset)

_s_at() {
  _s_dir=$1 _s_slot=$1/slots/${2-}
}

# Whether a process has been stopped, by a signal or a debugger.
_s_frozen() {
  if [[ $_s_proc ]]; then
    _s_read_stat "$1" && [[ ${_s_stat[0]} == [Tt] ]]
  else
    [[ $("$_s_ps" -o state= -p "$1") == T* ]]
  fi
}

_s_do_check() {
  local first
  [[ -d $_s_dir/slots ]] || mkdir -p "$_s_dir/slots" || return
  [[ -p $_s_dir/bell ]] || mkfifo "$_s_dir/bell" || return
  [[ -s $_s_dir/journal ]] || echo "$_s_format" >>"$_s_dir/journal" || return
  read -r first <"$_s_dir/journal"
  if [[ $first == @sortie-journal* && $first != "$_s_format" ]]; then
    echo "$_s_dir/journal was written by a newer Sortie" >&2
    return 1
  fi
  for _s_slot in "$_s_dir"/slots/*; do
    [[ -d $_s_slot ]] || continue
    if ! _s_alive; then
      echo "dead ${_s_slot##*/}"
    elif _s_frozen "$_s_pid"; then
      echo "frozen ${_s_slot##*/}"
    else
      echo "alive ${_s_slot##*/}"
    fi
  done
}

# Finds out, once, how slots can be started on this node. _s_facts is the text that tells them of it.
_s_survey() {
  local prctl loop now
  [[ -z ${_s_env[*]} ]] || return 0
  # Signals that whoever started the server ignored or blocked must not reach tasks that way.
  env --default-signal true 2>/dev/null && _s_env=(env --default-signal) || _s_env=(env)
  # _s_adopter starts a program as the parent of its orphaned descendants. Such a slot knows that a task has left nothing
  # when it has no child. Bash can't call prctl, and Perl is nearly everywhere.
  case $HOSTTYPE in x86_64) prctl=157 ;; aarch64) prctl=167 ;; powerpc64*) prctl=171 ;; esac
  # 36 and 37 are PR_SET_CHILD_SUBREAPER and PR_GET_CHILD_SUBREAPER.
  # shellcheck disable=SC2016
  _s_adopter=("$(type -P perl)" -e '$n = 0 + shift; $is = pack "i", 0; syscall $n, 36, 1; syscall $n, 37, $is;
    exec @ARGV if 1 == unpack "i", $is; exit 1' "${prctl-}")
  [[ $_s_proc && ${prctl-} ]] && "${_s_adopter[@]}" true 2>/dev/null || _s_adopter=()
  _s_rm=$(type -P rm) _s_by_usr1=$((128 + $(kill -l USR1)))
  printf -v _s_facts 'ulimit -Su %q; _s_proc=%q _s_sleep=%q _s_ps=%q _s_taskset=%q _s_rm=%q _s_by_usr1=%q' \
    "$(ulimit -Su)" "$_s_proc" "$_s_sleep" "$_s_ps" "$_s_taskset" "$_s_rm" "$_s_by_usr1"
  loop=$(declare -f _s_serve)
  loop=${loop#*\{} && loop=${loop%\}}
  # shellcheck disable=SC2016
  if [[ -z ${EPOCHREALTIME-} ]]; then
    printf -v _s_facts '%s _s_epoch=$(($(%q +%%s) - SECONDS))' "$_s_facts" "$(type -P date)"
    now='$((_s_epoch + SECONDS))' && loop=${loop//\$EPOCHREALTIME/$now}
  fi
  _s_loop=${loop//$'\n'/ }
}

# Given "attached", the slot stays in its caller's session, where a batch scheduler can find it, inherits the job's
# exported functions, and takes its attempts to have been claimed by its caller.
_s_start_slot() {
  local launch attached=${1-}
  mkdir "$_s_slot" && mkfifo "$_s_slot/wake" "$_s_slot/quiet" && : >"$_s_slot/orders" || return
  [[ $_s_proc ]] || ps -o lstart= -p 1 >"$_s_slot/boot"
  _s_survey
  launch=("${_s_env[@]}")
  # Orders bring the tasks' environment. Without SHELL, bash would ask the user database for it.
  [[ $attached ]] || launch+=(-i "SHELL=${SHELL-}" ${LD_LIBRARY_PATH:+"LD_LIBRARY_PATH=$LD_LIBRARY_PATH"})
  [[ $_s_proc && -z $attached ]] && command -v setsid >/dev/null && launch=(setsid "${launch[@]}")
  exec 7<>"$_s_slot/quiet"
  set -m
  # Without malloc's cache a slot writes to fewer pages after each fork. Its first order clears this variable.
  # Bash sizes its table of ended children by the limit on processes at its start, and each fork would copy that.
  # shellcheck disable=SC2016
  "${launch[@]}" "SORTIE_SLOT=$_s_slot" GLIBC_TUNABLES=glibc.malloc.tcache_count=0 "${_s_adopter[@]}" \
    "$BASH" --norc -c '[[ $BASH_ENV ]] || ulimit -Su 64; exec "$BASH" --norc -c "$@"' bash \
    "$_s_facts; . \"\$1\" \"\$2\" \"\$3\" \"$attached\" \"${_s_adopter:+yes}\"; $_s_loop" \
    bash "$_s_files/slot.sh" "$_s_dir" "${_s_slot##*/}" </dev/null >>"$_s_slot/errors" 2>&1 &
  set +m
  read -r -t 20 -u 7 && return
  cat "$_s_slot/errors" >&2
  return 1
}

_s_do_start() {
  local number starters='' status=0
  _s_survey
  set -m
  for number in "${_s_slot##*/}" "$@"; do
    (_s_at "$_s_dir" "$number" && _s_start_slot) &
    starters="$starters $!"
  done
  set +m
  for number in $starters; do wait "$number" || status=1; done
  return $status
}

# _s_settle ACTION [ID LOG]...: withdraws what is unclaimed, and calls ACTION for the rest.
_s_settle() {
  local action=$1
  shift
  exec 4>>"$_s_dir/journal"
  set -C
  while (($#)); do
    if { : >"$2"; } 2>/dev/null; then
      echo "@W $1 ;" >&4 || return
    elif _s_taken "$2"; then
      "$action" "$1" || return
    else
      echo "can't create $2; is the disk full?" >&2
      return 1
    fi
    shift 2
  done
}

_s_do_withdraw() {
  _s_settle : "$@"
}

_s_ask_to_stop() {
  [[ -d $_s_slot ]] || return 0
  _s_noted=1
  : >|"$_s_slot/stop.$1"
}

_s_do_stop() {
  _s_noted=''
  _s_settle _s_ask_to_stop "$@" || return
  [[ -z $_s_noted ]] || ! _s_alive || kill -USR1 "$_s_pid"
}

_s_lost() {
  echo "@L $1 ;" >&4
}

_s_do_reap() {
  # Without /proc a task is known only by its group, and that number means nothing after a reboot.
  [[ -z $_s_proc && -f $_s_slot/boot && $(<"$_s_slot/boot") == "$(ps -o lstart= -p 1)" && $1 != 0 ]] && _s_group=$1
  shift
  _s_alive && kill -KILL "$_s_pid"
  _s_end 0 5 && _s_end_container || return 0
  _s_settle _s_lost "$@" && rm -rf "$_s_slot" && echo gone
}

_s_do_loosen() {
  local pinned all pid rounds=0 changed=1
  [[ -s $_s_slot/pinned ]] && read -r pinned all <"$_s_slot/pinned" || return 0
  # A process may fork while its turn is still to come.
  while [[ $changed ]] && ((rounds++ < 5)) && _s_find; do
    changed=
    for pid in $_s_found; do
      _s_allowed "$pid" && [[ $_s_cpus == "$pinned" ]] && "$_s_taskset" -acp "$all" "$pid" && changed=1
    done
  done >/dev/null 2>&1
  return 0
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  _s_at "${2:?usage: see the top of this file}" "${3-}"
  "_s_do_$1" "${@:4}"
fi
