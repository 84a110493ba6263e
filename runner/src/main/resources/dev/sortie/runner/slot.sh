#!/usr/bin/env bash
# A slot: the long-lived shell that takes orders and runs one attempt at a time. runner.sh starts it, and gives the
# format of the journal.
#
#   slot.sh KIND ADOPTS DIR N
#
# KIND is "detached", or "attached" within a batch job. ADOPTS is "yes" if the slot is the parent of its tasks' orphans.
#
# Keep to bash 3.2. Once the traps are set use backticks, because a trap that runs while bash 5.2 parses a $( ) can end
# the shell.
#
# Open files: 1 the journal; 3 and 9 the orders, to read and to erase; 5 the bell; 6 the pipe that wakes it; 7 a pipe that
# stays silent; 19 its folder, which tasks inherit as a mark.
# shellcheck disable=SC2006,SC2154

programs_dir=${BASH_SOURCE[0]%/*}
[[ $programs_dir == /* ]] || programs_dir=$PWD/$programs_dir
# shellcheck source=processes.sh
. "$programs_dir/processes.sh" || exit
# shellcheck source=orders.sh
. "$programs_dir/orders.sh" || exit

slot_kind=$1 runner_dir=$3 slot_number=$4 slot_dir=$3/slots/$4
slot_started=0   # When this process started, as /proc counts. No task's process is older.
children_file='' # Where Linux lists its children, if it adopts orphans.
task_started=0   # When the task's script or check started.
task_code=0      # The exit code of that.
task_end=''      # How the task ended, as the journal words it, once that is known.
signalled=''     # Whether a signal has come since the last look.

# Sets "now" to the seconds since 1970.
read_clock() {
  now=${EPOCHREALTIME:-`command date +%s`}
}

# Appends to the journal. On a full disk this waits for room.
write_record() {
  until echo "@$* ;"; do command sleep 1; done
}

# ---- Orders ----

# Sets order_line to the next line, and waits for one if need be. The slot ends after a minute without any.
read_order() {
  local part
  order_line=''
  until IFS='' read -r -u 3 part; do
    order_line=$order_line$part
    # If a wake-up is waiting there are more orders, and the bell would be wrong.
    read -r -t 0 -u 6 || echo "$slot_number" >&5
    wait_for_wake
  done
  order_line=$order_line$part
}

wait_for_wake() {
  local idle_since=$SECONDS
  until read -r -t 60 -u 6; do ((SECONDS - idle_since < 60)) || exit 0; done
}

# Orders hold variables and secrets, so each is overwritten as soon as it has been read. The locale makes lengths count bytes.
erase_order() {
  local LC_ALL=C
  printf '%*s\n' "${#order_line}" '' >&9
}

# Creates the attempt's log, which only one process can do. Fails if the attempt is not this slot's to run.
claim_attempt() {
  [[ $slot_kind == detached ]] || return 0
  until : >"$order_log"; do
    claim_is_taken "$order_log" && return 1
    command sleep 1
  done
}

# ---- The task's process ----

# Replaces this process, a fork of the slot, with a shell that runs the text $1 as a task.
become_task() {
  local definition
  export SORTIE_PARAMS=$slot_dir/params.json
  if [[ $slot_kind == attached ]]; then
    # shellcheck disable=SC1091
    . "$slot_dir/environment"
  fi
  cd "$order_folder" || exit
  until { printf '%s\n' "$order_params" >|"$SORTIE_PARAMS"; } 2>/dev/null; do
    command rm -rf "$SORTIE_PARAMS"
    command sleep 1
  done
  export SORTIE_RUNNER=$programs_dir
  [[ $slot_kind == attached ]] || unset -v PATH SHELL LD_LIBRARY_PATH SORTIE_RUNNER_PROC
  unset -v OLDPWD
  for definition in "${base_functions[@]}"; do
    builtin eval "$definition" && builtin export -f "${definition%% *}"
  done
  # From here on the slot's own variables may have been replaced by the task's of the same name.
  builtin set -- "$1" "${base_variables[@]}" "${own_variables[@]}"
  builtin unset -v base_variables base_functions own_variables process_stat
  builtin export "${@:2}" 2>/dev/null
  builtin exec -a bash "$BASH" -e -o pipefail -c "$1"
}

# Starts bash text in a process group of its own.
start_task() {
  set -m
  become_task "$1" >>"$order_log" 2>&1 3<&- 5<&- 6<&- 7<&- 8<&- 9<&- &
  set +m
  task_group=$!
  read_clock
  task_started=$now
}

# ---- Signals and time limits ----

# The server, the timer or the batch job has left a note and sent a signal.
handle_signal() {
  signalled=1
  [[ $task_group && -z $task_end ]] || return 0
  [[ -e $slot_dir/timeout.$order_id ]] && task_end=timeout
  [[ -e $slot_dir/evicted.$order_id ]] && task_end=evicted
  [[ -e $slot_dir/stop.$order_id ]] && task_end=stopped
  [[ -z $task_end ]] || end_task_processes "$slot_started" "$order_grace"
}

start_timer() {
  (
    while read -r -t "$order_limit" -u 7; do :; done
    : >"$slot_dir/timeout.$order_id"
    slot_is_alive && kill -USR1 $$
  ) &
  timer_pid=$!
}

stop_timer() {
  kill -KILL "$timer_pid"
  wait "$timer_pid"
  timer_pid=
}

# If a signal comes just as a child ends, bash may reap it and yet list it as running, so that no wait would end well.
bash_lost_task() {
  ! kill -0 "$task_group" && [[ ! -d $proc_dir/$task_group && $'\n'`jobs -pr`$'\n' == *$'\n'$task_group$'\n'* ]]
}

# Sets task_code. A signal ends a wait as if it had ended the task, and one that comes just after a wait ends the next,
# with no trap.
wait_for_task() {
  local doubts=0 rounds=0
  # A signal that came before the task existed could do nothing.
  [[ -z $signalled ]] || handle_signal
  wait "$task_group"
  task_code=$?
  while [[ $signalled ]] && ((task_code > 128)) || ((task_code == CODE_OF_USR1 && doubts++ < 3)); do
    signalled=''
    if bash_lost_task; then
      disown "$task_group"
      task_end=${task_end:-lost} task_code=255
      break
    fi
    wait "$task_group"
    task_code=$?
  done
  # A batch scheduler, or a system that shuts down, signals processes one by one, so the slot's own TERM may be yet to come.
  while [[ -z $task_end ]] && ((task_code == 143 && rounds++ < 20)); do command sleep 0.1; done
  signalled=''
}

# Sets memory_kills to how often the kernel has killed for lack of memory in the task's cgroup. A batch job names the
# file that counts this, if the task is alone there.
count_memory_kills() {
  local counter name count
  memory_kills=''
  [[ -f $slot_dir/kill_counter ]] && read -r counter <"$slot_dir/kill_counter" || return 0
  while read -r name count; do [[ $name != oom_kill ]] || memory_kills=$count; done <"$counter"
}

# ---- What a task leaves ----

# Whether the task may have left a process. Ruling that out cheaply spares a look at every process of the node.
may_have_left_processes() {
  local children pid=$task_group newest more=1
  if [[ $children_file ]]; then
    read -r children <"$children_file"
    [[ $children != "$timer_pid" ]] || return 1
  fi
  if [[ -z $proc_dir ]]; then
    kill -0 -- "-$task_group"
    return
  fi
  # Linux hands out ids in order, so after a short task only the few since its own need a look. Most are another
  # slot's. One that is gone may just have forked, which takes a further round.
  read_clock
  while [[ $more ]]; do
    read -r _ _ _ _ newest <"$proc_dir/loadavg" || return 0
    ((${now%%[!0-9]*} - ${task_started%%[!0-9]*} < 3 && newest >= pid && newest - task_group < 200)) || return 0
    more=''
    while ((pid < newest && ++pid)); do
      [[ ! $proc_dir/$pid/fd/19 -ef $slot_dir && -p $proc_dir/$pid/fd/19/wake ]] && continue
      more=1
      [[ -d $proc_dir/$pid ]] || continue
      kill -0 -- "-$task_group" || { [[ -e $proc_dir/$pid/cwd ]] && comes_from_slot "$pid"; } && return 0
    done
  done
  return 1
}

remove_container() {
  until end_task_container; do
    if (($? == 3)); then
      [[ $task_end == exit || $task_end == check ]] && ((task_code != 0)) && task_end=memory
      return
    fi
    command sleep 2
  done
}

# ---- An attempt ----

# Waits for the script or check that has just started, and ends what it leaves.
finish_task() {
  local kills=$memory_kills
  [[ $order_limit == 0 || $timer_pid ]] || start_timer
  wait_for_task
  if [[ $kills && -z $task_end ]] && ((task_code == 137)); then
    count_memory_kills
    [[ $memory_kills == "$kills" ]] || task_end=memory
  fi
  task_end=${task_end:-exit}
  ! may_have_left_processes || end_task_processes "$slot_started" "$order_grace"
  task_group=''
}

run_check() {
  local script_code=$task_code
  task_end=''
  start_task "$order_check"
  finish_task
  [[ $task_end == exit ]] || return
  if ((task_code)); then task_end=check; else task_code=$script_code; fi
}

run_attempt() {
  claim_attempt || return
  [[ -z $order_after ]] || until echo "$order_after" >|"$slot_dir/after"; do command sleep 1; done
  task_end=''
  count_memory_kills
  start_task "$order_script"
  write_record S "$order_id" "$task_started" "$task_group"
  finish_task
  if [[ $order_check && $task_end == exit && ($order_ok == any || $order_ok == *",$task_code,"*) ]]; then
    run_check
  fi
  [[ -z $timer_pid ]] || stop_timer
  [[ -z $order_after ]] || remove_container
  read_clock
  write_record E "$order_id" "$now" "$task_end" "$task_code"
}

# ---- The slot ----

CODE_OF_USR1=$((128 + $(kill -l USR1)))
[[ -z $proc_dir ]] || { read_process_stat $$ && slot_started=${process_stat[19]}; }
[[ $2 != yes || ! -r $proc_dir/$$/task/$$/children ]] || children_file=$proc_dir/$$/task/$$/children
# An idle slot must not keep a disk from being unmounted.
cd / || exit
set -C
echo "$ORDERS_VERSION" >"$slot_dir/version" && echo $$ >"$slot_dir/pid" || exit
# shellcheck disable=SC2094
exec 3<"$slot_dir/orders" 9<>"$slot_dir/orders" 5<>"$runner_dir/bell" 6<>"$slot_dir/wake" 7<>"$slot_dir/quiet" 8<&- || exit
exec 19<"$slot_dir" >>"$runner_dir/journal" 2>/dev/null || exit
trap handle_signal USR1
[[ $slot_kind == detached ]] || trap ': >|"$slot_dir/evicted.$order_id"; handle_signal' TERM
echo >&7
wait_for_wake
while :; do
  read_order
  erase_order
  parse_order "$order_line" || continue
  case $order_kind in
    run) run_attempt ;;
    pass) write_record P "$order_id" ;;
  esac
done
