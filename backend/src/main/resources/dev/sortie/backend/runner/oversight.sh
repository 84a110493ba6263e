# What a slot does when a task needs more than a fork and a wait: time limits, signals, a full disk, leftovers.
# A slot defines these functions in the midst of its work, so the file holds nothing else. The rules of slot.sh apply.
# shellcheck shell=bash disable=SC2006,SC2154

# For when a record could not be written at once, as on a full disk.
_s_insist() {
  until "$_s_sleep" 1 && echo "$1"; do :; done
}

# For when a log could not be created. Succeeds if that is because someone else has the claim or the
# run has been removed, and fails if there is no telling, as on a full disk.
_s_taken() {
  [[ -e $1 || ! -d ${1%/*} ]]
}

# For when the log is not there and could not be created. Fails if the attempt is not this slot's to run.
_s_claim_again() {
  until : >"$_s_log"; do
    _s_taken "$_s_log" && return 1
    "$_s_sleep" 1
  done
  return 0
}

# For _s_pin. The file "pinned" holds the CPU last chosen, and those that the slot had before.
_s_choose_cpu() {
  local range cpu usable=() all='' wanted
  _s_allowed $$ || return 0
  read -r _ all <"$_s_slot/pinned"
  wanted=${all:=$_s_cpus}
  for range in ${all//,/ }; do
    for ((cpu = ${range%-*}; cpu <= ${range#*-}; cpu++)); do usable+=("$cpu"); done
  done
  if (($2 >= ${#usable[@]})); then
    wanted=${usable[$1 % ${#usable[@]}]}
    echo "$wanted $all" >|"$_s_slot/pinned" || wanted=$all
  fi
  [[ $wanted == "$_s_cpus" ]] || "$_s_taskset" -cp "$wanted" $$ >/dev/null
}

# An order calls this with the file in which a cgroup counts its kills for lack of memory, if the task is alone there.
_s_count_kills() {
  local name count
  _s_counter=$1
  while read -r name count; do [[ $name != oom_kill ]] || _s_kills=$count; done <"$1"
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

# Once the task exists. A signal that came before could do nothing.
_s_attend() {
  [[ $_s_limit == 0 || $_s_timer ]] || _s_start_timer
  [[ -z $_s_woken ]] || _s_interrupted
}

# If a signal comes just as a child ends, bash may reap it and yet list it as running, so that no wait would end well.
_s_forgotten() {
  ! kill -0 "$_s_group" && [[ ! -d $_s_proc/$_s_group && $'\n'`jobs -pr`$'\n' == *$'\n'$_s_group$'\n'* ]]
}

# A signal ends a wait as if it had ended the task. One that comes just after a wait ends the next, with no trap.
_s_wait_on() {
  local rounds=0 doubts=0 kills=$_s_kills
  while [[ $_s_woken ]] && ((_s_status > 128)) || ((_s_status == _s_by_usr1 && doubts++ < 3)); do
    _s_woken=''
    if _s_forgotten; then
      disown "$_s_group"
      _s_how=${_s_how:-lost} _s_status=255
      break
    fi
    wait "$_s_group"
    _s_status=$?
  done
  # A batch scheduler, or a system that shuts down, signals processes one by one, so the slot's own TERM may be yet to come.
  while [[ -z $_s_how ]] && ((_s_status == 143 && rounds++ < 20)); do "$_s_sleep" 0.1; done
  if [[ $_s_kills && -z $_s_how ]] && ((_s_status == 137)); then
    _s_count_kills "$_s_counter"
    [[ $_s_kills == "$kills" ]] || _s_how=memory
  fi
  _s_woken=''
}

# Whether a process that is no other slot's may have been left by the task. One that has exited has no folder.
_s_suspect() {
  kill -0 -- "-$_s_group" || { [[ -e $_s_proc/$1/cwd ]] && _s_marked "$1"; }
}

# Clears _s_left if it can tell, without a look at every process, that the task has left none.
_s_rule_out() {
  local now=${EPOCHREALTIME:-$((_s_epoch + SECONDS))}
  if [[ $_s_children ]]; then
    exec 8<"$_s_children"
    [[ $_s_left != "$_s_timer" ]] || _s_left=''
  fi
  # Linux hands out ids in order, so after a short task only the few since its own need a look. Most are
  # another slot's. One that is gone may just have forked, which takes a further round.
  _s_pid=$_s_group
  while [[ $_s_left ]] && read -r -u 4 _ _ _ _ _s_last 4<"${_s_proc:-/dev/null}/loadavg" &&
    ((${now%%[!0-9]*} - ${_s_began%%[!0-9]*} < 3 && _s_last >= _s_pid && _s_last - _s_group < 200)); do
    _s_left=''
    while ((_s_pid < _s_last && ++_s_pid)); do
      [[ ! $_s_proc/$_s_pid/fd/19 -ef $_s_slot && -p $_s_proc/$_s_pid/fd/19/wake ]] && continue
      _s_left=1
      [[ -d $_s_proc/$_s_pid ]] && _s_suspect "$_s_pid" && return
    done
  done
}

# Ends what the script or its check has left. Succeeds if the check is to run next.
_s_wind_up() {
  [[ -z $_s_left ]] || _s_rule_out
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
