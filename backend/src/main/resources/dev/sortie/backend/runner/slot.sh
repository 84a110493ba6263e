# A slot of runner.sh: the long-lived shell that takes orders and forks each task. Keep to bash 3.2.
# Once its traps are set it uses backticks, because a trap that runs while bash 5.2 parses a $( ) can end the shell.
# shellcheck shell=bash disable=SC2006

# What the main loop uses is set first, which puts it on few pages of memory.
_s_order='' _s_part='' _s_id='' _s_log='' _s_cwd='' _s_json='' _s_script='' _s_check='' _s_fork='' _s_after='' _s_limit=0
_s_left='' _s_began=0 _s_woken='' _s_checking='' _s_ended=''
_s_params='' _s_loadavg='' _s_ok='' _s_prelude='' _s_grace=0 _s_all='' _s_last='' _s_children=''
_s_counter='' _s_kills=''
# shellcheck source=processes.sh
. "${BASH_SOURCE[0]%/*}/processes.sh" || exit

# For when a record could not be written at once, as on a full disk.
_s_insist() {
  until "$_s_sleep" 1 && echo "$1"; do :; done
}

# For when a log could not be created. Succeeds if that is because someone else has the claim or the
# run has been removed, and fails if there is no telling, as on a full disk.
_s_taken() {
  [[ -e $1 || ! -d ${1%/*} ]]
}

# Arguments: the runner's folder, the slot's number, whether it is attached, and whether it adopts orphans.
_s_open() {
  _s_at "$1" "$2"
  set -C
  echo $$ >"$_s_slot/pid" || exit
  exec 3<"$_s_slot/orders" 5<>"$_s_dir/bell" 6<>"$_s_slot/wake" 7<>"$_s_slot/quiet" 8<&- || exit
  exec 19<"$_s_slot" >>"$_s_dir/journal" 2>/dev/null || exit
  [[ $_s_proc ]] && _s_read_stat $$ && _s_born=${_s_stat[19]}
  _s_children=$_s_proc/$$/task/$$/children
  [[ $4 && -r $_s_children ]] && exec 8<"$_s_children" || _s_children=''
  [[ ${EPOCHREALTIME-} ]] || _s_epoch=$(($(date +%s) - SECONDS))
  _s_loadavg=${_s_proc:-/dev/null}/loadavg _s_params=$_s_slot/params.json _s_rm=$(type -P rm)
  _s_number=$2 _s_attached=$3
  _s_by_usr1=$((128 + $(kill -l USR1)))
  trap _s_interrupted USR1
  [[ -z $_s_attached ]] || trap ': >|"$_s_slot/evicted.$_s_id"; _s_interrupted' TERM
  echo >&7
  _s_await_orders
}

# An order calls this to start over from an empty environment.
_s_reset() {
  local _s_name
  for _s_name in `compgen -e`; do
    case $_s_name in PWD | SHLVL | SORTIE_SLOT) ;; *) unset -v "$_s_name" ;; esac
  done
  export SORTIE_PARAMS=$_s_params
}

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

# An order calls this with the file in which a cgroup counts its kills for lack of memory, if the task is alone there.
_s_count_kills() {
  local name count
  _s_counter=$1
  while read -r name count; do [[ $name != oom_kill ]] || _s_kills=$count; done <"$1"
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
  # A batch scheduler signals a job's processes one by one, so the slot's own TERM may be yet to come.
  while [[ $_s_attached && -z $_s_how ]] && ((_s_status == 143 && rounds++ < 20)); do "$_s_sleep" 0.1; done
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
  if [[ $_s_children ]]; then
    exec 8<"$_s_children"
    [[ $_s_left != "$_s_timer" ]] || _s_left=''
  fi
  # Linux hands out ids in order, so after a short task only the few since its own need a look. Most are
  # another slot's. One that is gone may just have forked, which takes a further round.
  _s_pid=$_s_group
  while [[ $_s_left ]] && read -r -u 4 _ _ _ _ _s_last 4<"$_s_loadavg" &&
    ((SECONDS - _s_began < 3 && _s_last >= _s_pid && _s_last - _s_group < 200)); do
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
      ) >>"$_s_log" 2>&1 3<&- 5<&- 6<&- 7<&- 8<&- &
      set +m
      _s_group=$! _s_began=$SECONDS _s_part="@S $_s_id ${EPOCHREALTIME:-$((_s_epoch + SECONDS))} $! ;"
      [[ $_s_checking ]] || echo "$_s_part" || _s_insist "$_s_part"
      [[ $_s_limit$_s_woken == 0 ]] || _s_attend
      wait "$_s_group"
      _s_status=$?
      [[ -z $_s_woken && $_s_status -le 128 ]] || _s_wait_on
      _s_how=${_s_how:-exit} _s_left=1
      # While the list of children is empty it need not be opened again. Where there is none, _s_left stays set.
      read -r -u 8 _s_left
      [[ $_s_left$_s_check$_s_timer$_s_after ]] && _s_wind_up && continue
      break
    done
    _s_ended="@E $_s_id ${EPOCHREALTIME:-$((_s_epoch + SECONDS))} $_s_how $_s_status ;" _s_group='' _s_id='' _s_how=''
    echo "$_s_ended" || _s_insist "$_s_ended"
  done
}
