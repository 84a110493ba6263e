#!/usr/bin/env bash
# Sortie's runner: executes attempts on a node, and outlives whoever started it. Keep to bash 3.2.
#
#   runner.sh check DIR                   prepare DIR; print "alive N" or "dead N" for each slot
#   runner.sh start DIR N...              start those slots, detached
#   runner.sh withdraw DIR N [ID LOG]...  take back those attempts that are unclaimed
#   runner.sh stop DIR N [ID LOG]...      the same, and have the slot end the one it is running
#   runner.sh reap DIR N GROUP [ID LOG]...  end slot N and all it left, settle its attempts, print "gone"
#   runner.sh loosen DIR N                if slot N is pinned to a CPU, give it and its task all CPUs back
#
# A slot is a long-lived shell that runs one attempt at a time. To give it work, append lines to
# DIR/slots/N/orders, then a line "_s_rest", and write a newline to the pipe DIR/slots/N/wake. Once
# through all such batches, the slot writes its number to the pipe DIR/bell.
# An order is bash text in braces, so one that a crash cut short is never run. It
# changes the slot's exported variables, which are the task's environment, and those listed at _s_serve.
#
# An attempt is claimed by creating its log, which only one process can do. What becomes of it is
# appended to DIR/journal:
#   @S ID TIME GROUP ;              started
#   @E ID TIME HOW CODE ;           ended, with no process left; HOW is exit, check, stopped, timeout, evicted or memory
#   @W ID ;                         withdrawn: never ran, never will
#   @L ID ;                         its slot is gone, and so are its processes
#   @P ID ;                         its slot has passed it by, so if it has not started it never will
#
# Tasks are forked from the slot and share its variables, so every global name here starts with _s_.

# What the main loop uses is set first, which puts it on few pages of memory.
_s_order='' _s_part='' _s_id='' _s_log='' _s_cwd='' _s_json='' _s_script='' _s_check='' _s_fork='' _s_after='' _s_limit=0
_s_group='' _s_pid='' _s_last='' _s_left='' _s_began=0 _s_status=0 _s_how='' _s_woken='' _s_checking='' _s_timer='' _s_ended=''
_s_slot='' _s_params='' _s_loadavg='' _s_ok='' _s_prelude='' _s_grace=0 _s_born=0 _s_known=' ' _s_all=''
_s_format='@sortie-journal 1 ;'
_s_proc=${SORTIE_RUNNER_PROC:-/proc}
[[ -r $_s_proc/loadavg ]] || _s_proc=
_s_sleep=$(type -P sleep) _s_ps=$(type -P ps) _s_taskset=$(type -P taskset)

_s_at() {
  _s_dir=$1 _s_slot=$1/slots/${2-}
}

# For when a record could not be written at once, as on a full disk.
_s_insist() {
  until "$_s_sleep" 1 && echo "$1"; do :; done
}

# For when a log could not be created. Succeeds if that is because someone else has the claim or the
# run has been removed, and fails if there is no telling, as on a full disk.
_s_taken() {
  [[ -e $1 || ! -d ${1%/*} ]]
}

# ---- Finding and ending processes ----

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
# Once found, a process stays known, since its parent may die first.
_s_find() {
  local entry pid state parent group since grew=1
  _s_found=' ' _s_others=
  if [[ $_s_proc ]]; then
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
  while "$_s_sleep" 0.05 && _s_find; do
    (($1 == 0 || SECONDS - since > $1)) && kill -KILL $_s_found
    [[ ${2-} ]] && ((SECONDS - since > $1 + $2)) && return 1
  done
  return 0
} 2>/dev/null

# Runs the text that the slot saved before its task began. That exits with 0 once the container is
# gone, and with 3 if it also ran out of memory; anything else means that it may still be there.
_s_end_container() {
  [[ -s $_s_slot/after ]] || return 0
  "$BASH" "$_s_slot/after" </dev/null >/dev/null 2>&1 3<&- 5<&- 6<&- 7<&-
  case $? in
    0) ;;
    3) [[ $_s_how == exit || $_s_how == check ]] && ((_s_status != 0)) && _s_how=memory ;;
    *) return 1 ;;
  esac
  : >|"$_s_slot/after"
}

# ---- Pinning ----

# Sets _s_cpus to the CPUs that a process may run on, such as 0-3,8.
_s_allowed() {
  local name
  while read -r name _s_cpus; do [[ $name == Cpus_allowed_list: ]] && return 0; done <"$_s_proc/$1/status"
  return 1
} 2>/dev/null

# An order calls this to say that the slot is number $1 of $2 that run very short tasks. It is pinned while
# those fill the machine.
_s_pin() {
  [[ $_s_taskset && $_s_proc && $2$_s_all != 0 ]] && _s_allowed $$ || return 0
  local range cpu usable=() wanted=${_s_all:=$_s_cpus}
  for range in ${_s_all//,/ }; do
    for ((cpu = ${range%-*}; cpu <= ${range#*-}; cpu++)); do usable+=("$cpu"); done
  done
  if (($2 >= ${#usable[@]})); then
    wanted=${usable[$1 % ${#usable[@]}]}
    echo "$wanted $_s_all" >|"$_s_slot/pinned" || wanted=$_s_all
  fi
  [[ $wanted == "$_s_cpus" ]] || "$_s_taskset" -cp "$wanted" $$ >/dev/null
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

# ---- The slot ----

_s_open() {
  _s_at "$1" "$2"
  set -C
  echo $$ >"$_s_slot/pid" || exit
  exec 3<"$_s_slot/orders" 5<>"$_s_dir/bell" 6<>"$_s_slot/wake" 7<>"$_s_slot/quiet" || exit
  exec 19<"$_s_slot" >>"$_s_dir/journal" 2>/dev/null || exit
  [[ $_s_proc ]] && _s_read_stat $$ && _s_born=${_s_stat[19]}
  [[ ${EPOCHREALTIME-} ]] || _s_epoch=$(($(date +%s) - SECONDS))
  _s_loadavg=${_s_proc:-/dev/null}/loadavg _s_params=$_s_slot/params.json _s_rm=$(type -P rm)
  _s_number=$2 _s_attached=$3
  trap _s_interrupted USR1
  [[ -z $_s_attached ]] || trap ': >|"$_s_slot/evicted.$_s_id"; _s_interrupted' TERM
  echo >&7
  _s_await_orders
}

# An order calls this to start over from an empty environment.
_s_reset() {
  local _s_name
  for _s_name in $(compgen -e); do
    case $_s_name in PWD | SHLVL | SORTIE_SLOT) ;; *) unset -v "$_s_name" ;; esac
  done
  export SORTIE_PARAMS=$_s_params
}

# Waits for the next batch of orders. Ends the slot after a minute without one.
_s_await_orders() {
  local _s_since=$SECONDS
  until read -r -t 60 -u 6 _s_part; do ((SECONDS - _s_since < 60)) || exit 0; done
}

# While more orders wait, the server reads the journal anyway, and waking it would only take the next task's CPU.
_s_rest() {
  read -r -t 0 -u 6 || echo "$_s_number" >&5
  _s_await_orders
}

# The orders end in the middle of a line, or with no _s_rest, so the writer has more to come.
_s_read_on() {
  until _s_rest; IFS='' read -r -u 3 _s_part; do _s_order=$_s_order$_s_part; done
  _s_order=$_s_order$_s_part
}

# Says that the order's attempt will not run here.
_s_pass() {
  echo "@P $_s_id ;" || _s_insist "@P $_s_id ;"
  _s_id=''
}

# An order calls this to run only if the attempt given was the slot's last, and exited with 0.
_s_follow() {
  [[ $_s_ended == "@E $1 "*" exit 0 ;" ]] || _s_pass
}

# For when the log could not be created at once. Fails if the attempt is not this slot's to run.
_s_claim() {
  until [[ $_s_attached ]] || : >"$_s_log"; do
    _s_taken "$_s_log" && _s_id='' && return 1
    "$_s_sleep" 1
  done
  return 0
}

# The server, the timer or the batch job has left a note and sent a signal.
_s_interrupted() {
  _s_woken=1
  [[ $_s_group && -z $_s_how ]] || return 0
  [[ -e $_s_slot/timeout.$_s_id ]] && _s_how=timeout
  [[ -e $_s_slot/evicted.$_s_id ]] && _s_how=evicted
  [[ -e $_s_slot/stop.$_s_id ]] && _s_how=stopped
  [[ -z $_s_how ]] || _s_end "$_s_grace"
}

_s_start_timer() {
  (
    while read -r -t "$_s_limit" -u 7; do :; done
    : >"$_s_slot/timeout.$_s_id"
    _s_alive && kill -USR1 $$
  ) &
  _s_timer=$!
}

_s_stop_timer() {
  kill -KILL "$_s_timer"
  wait "$_s_timer"
  _s_timer=
}

_s_rewrite_params() {
  until printf '%s\n' "$_s_json" >|"$_s_params"; do
    "$_s_rm" -rf "$_s_params"
    "$_s_sleep" 1
  done
}

_s_save_after() {
  until echo "$_s_after" >|"$_s_slot/after"; do "$_s_sleep" 1; done
}

# In the task's process, when a fork of the slot would not pass for a shell of its own.
_s_own_shell() {
  [[ -z $_s_checking ]] || _s_script=$_s_check
  eval "$_s_prelude"
  builtin exec -a bash "$BASH" -e -o pipefail -c "$_s_script"
}

# Once the task exists. A signal that came before could do nothing.
_s_attend() {
  [[ $_s_limit == 0 || $_s_timer ]] || _s_start_timer
  [[ -z $_s_woken ]] || _s_interrupted
}

# A signal ends a wait as if it had ended the task.
_s_wait_on() {
  local rounds=0
  while [[ $_s_woken ]] && ((_s_status > 128)); do
    _s_woken=''
    wait "$_s_group"
    _s_status=$?
  done
  # A batch scheduler signals a job's processes one by one, so the slot's own TERM may be yet to come.
  while [[ $_s_attached && -z $_s_how ]] && ((_s_status == 143 && rounds++ < 20)); do "$_s_sleep" 0.1; done
  _s_woken=''
}

# Whether a process that is no other slot's may have been left by the task. One that has exited has no folder.
_s_suspect() {
  kill -0 -- "-$_s_group" || { [[ -e $_s_proc/$1/cwd ]] && _s_marked "$1"; }
}

# Ends what the script or its check has left. Succeeds if the check is to run next.
_s_wind_up() {
  if [[ $_s_left ]] && { [[ $_s_proc ]] || kill -0 -- "-$_s_group"; }; then _s_end "$_s_grace"; fi
  _s_group='' _s_known=' '
  if [[ $_s_checking ]]; then
    [[ $_s_how != exit ]] || if ((_s_status)); then _s_how=check; else _s_status=$_s_checking; fi
  elif [[ $_s_check && $_s_how == exit && ($_s_ok == any || $_s_ok == *",$_s_status,"*) ]]; then
    _s_checking=$_s_status _s_how=''
    return 0
  fi
  _s_checking=''
  [[ -z $_s_timer ]] || _s_stop_timer
  while [[ $_s_after ]] && ! _s_end_container; do "$_s_sleep" 2; done
  return 1
}

# The slot's main loop. Orders set:
#   _s_id _s_log _s_cwd     the attempt, its log and its folder
#   _s_script _s_check      bash text; the check runs after an exit code in _s_ok (",0,3," or "any")
#   _s_fork _s_prelude      whether a fork will do; if not, what to run before the new shell
#   _s_after                bash text that ends the task's container; see _s_end_container
#   _s_json                 the parameters
#   _s_limit _s_grace       seconds until TERM (0: never), and from TERM to KILL
# While the check runs, _s_checking holds the script's exit code.
#
# Bash copies a function each time it is called, and after a fork every page written to is a fault, so
# each command costs about a hundredth of a short task. The path of a task that ends normally is therefore
# all here, calls nothing, and is as short as can be. It is run as one line at the top level of a
# "bash -c", which gives a task the $0 and error messages of a shell of its own.
# It must hold no "{ }" group, which bash prints in a form that needs its line ends.
_s_serve() {
  while IFS='' read -r -u 3 _s_order || _s_read_on; do
    eval "$_s_order"
    [[ $_s_id ]] || continue
    : 4>"$_s_log" || _s_claim || continue
    # Overwriting in place is many times cheaper than a new or emptied file, and will do unless a rest remains.
    if ! echo "$_s_json" >&4 || read -r -n 1 -u 4 _s_part; then false; fi 4<>"$_s_params" || _s_rewrite_params
    [[ -z $_s_after ]] || _s_save_after

    while :; do
      set -m
      (
        cd "$_s_cwd" || exit
        unset OLDPWD
        [[ $_s_fork$_s_checking == yes ]] || _s_own_shell
        set +C -e -o pipefail --
        eval "$_s_script"
      ) >>"$_s_log" 2>&1 3<&- 5<&- 6<&- 7<&- &
      set +m
      _s_group=$! _s_pid=$! _s_began=$SECONDS _s_part="@S $_s_id ${EPOCHREALTIME:-$((_s_epoch + SECONDS))} $! ;"
      [[ $_s_checking ]] || echo "$_s_part" || _s_insist "$_s_part"
      [[ $_s_limit$_s_woken == 0 ]] || _s_attend
      wait "$_s_group"
      _s_status=$?
      [[ -z $_s_woken && $_s_status != 143 ]] || _s_wait_on
      _s_how=${_s_how:-exit} _s_left=1

      # Has it left a process? Linux hands out ids in order, so after a short task only the few since its own
      # need a look. Most are another slot's. One that is gone may just have forked, which takes a further round.
      while [[ $_s_left ]] && read -r -u 4 _ _ _ _ _s_last 4<"$_s_loadavg" &&
        ((SECONDS - _s_began < 3 && _s_last >= _s_pid && _s_last - _s_group < 200)); do
        _s_left=''
        while ((_s_pid < _s_last && ++_s_pid)); do
          [[ ! $_s_proc/$_s_pid/fd/19 -ef $_s_slot && -p $_s_proc/$_s_pid/fd/19/wake ]] && continue
          _s_left=1
          [[ -d $_s_proc/$_s_pid ]] && _s_suspect "$_s_pid" && break 2
        done
      done
      [[ $_s_left$_s_check$_s_timer$_s_after ]] && _s_wind_up && continue
      break
    done
    _s_ended="@E $_s_id ${EPOCHREALTIME:-$((_s_epoch + SECONDS))} $_s_how $_s_status ;" _s_group='' _s_id='' _s_how=''
    echo "$_s_ended" || _s_insist "$_s_ended"
  done
}

# ---- Commands ----

# Whether the slot's shell lives. Sets _s_pid. A reused process id is never taken for it.
_s_alive() {
  read -r _s_pid <"$_s_slot/pid" || return 1
  if [[ $_s_proc ]]; then
    [[ $_s_proc/$_s_pid/fd/19 -ef $_s_slot ]]
  else
    [[ $("$_s_ps" -ww -o command= -p "$_s_pid") == *"$_s_dir ${_s_slot##*/}" ]]
  fi
} 2>/dev/null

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
    if _s_alive; then echo "alive ${_s_slot##*/}"; else echo "dead ${_s_slot##*/}"; fi
  done
}

# Given "attached", the slot stays in its caller's session, where a batch scheduler can find it, and
# takes its attempts to have been claimed by its caller.
_s_start_slot() {
  local launch=(env) loop attached=${1-}
  loop=$(declare -f _s_serve)
  loop=${loop#*\{} && loop=${loop%\}}
  mkdir "$_s_slot" && mkfifo "$_s_slot/wake" "$_s_slot/quiet" && : >"$_s_slot/orders" || return
  [[ $_s_proc ]] || ps -o lstart= -p 1 >"$_s_slot/boot"
  # Signals that whoever started the server ignored or blocked must not reach tasks that way.
  env --default-signal true 2>/dev/null && launch=(env --default-signal)
  [[ $_s_proc && -z $attached ]] && command -v setsid >/dev/null && launch=(setsid "${launch[@]}")
  exec 7<>"$_s_slot/quiet"
  set -m
  # Without malloc's cache a slot writes to fewer pages after each fork. Its first order clears this variable.
  # Bash sizes its table of ended children by the limit on processes at its start, and each fork would copy that.
  # shellcheck disable=SC2016
  "${launch[@]}" "SORTIE_SLOT=$_s_slot" GLIBC_TUNABLES=glibc.malloc.tcache_count=0 \
    "$BASH" -c '[[ $BASH_ENV ]] || ulimit -Su 64; exec "$BASH" --norc -c "$@"' bash \
    "ulimit -Su $(ulimit -Su); . \"\$1\"; _s_open \"\$2\" \"\$3\" \"$attached\"; ${loop//$'\n'/ }" \
    bash "${BASH_SOURCE[0]}" "$_s_dir" "${_s_slot##*/}" </dev/null >>"$_s_slot/errors" 2>&1 &
  set +m
  read -r -t 20 -u 7 && return
  cat "$_s_slot/errors" >&2
  return 1
}

_s_do_start() {
  local number starters='' status=0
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
  : >|"$_s_slot/stop.$1"
}

_s_do_stop() {
  _s_settle _s_ask_to_stop "$@" || return
  ! _s_alive || kill -USR1 "$_s_pid"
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

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  _s_at "${2:?usage: see the top of this file}" "${3-}"
  "_s_do_$1" "${@:4}"
fi
