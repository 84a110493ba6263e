# The slot's main loop. The rules of slot.sh apply.
# shellcheck shell=bash disable=SC2154

# Orders set:
#   _s_id _s_log _s_cwd     the attempt, its log and its folder, which the order also enters
#   _s_script _s_check      bash text; the check runs after an exit code in _s_ok (",0,3," or "any")
#   _s_fork _s_prelude      whether a fork will do; if not, what to run before the new shell
#   _s_after                bash text that ends the task's container; see _s_end_container
#   _s_json                 the parameters
#   _s_limit _s_grace       seconds until TERM (0: never), and from TERM to KILL
# While the check runs, _s_checking holds the script's exit code.
#
# Bash copies a function each time it is called, and after a fork every page written to is a fault, so
# each command costs about a hundredth of a short task. The path of a task that ends normally is therefore
# all here, calls nothing, and is as short as can be, most of all in the fork. It is run as one line at the top level of a
# "bash -c", which gives a task the $0 and error messages of a shell of its own.
# It must hold no "{ }" group, which bash prints in a form that needs its line ends. Before bash 5, runner.sh
# puts whole seconds in place of $EPOCHREALTIME.
_s_serve() {
  set -o pipefail --
  while IFS='' read -r -u 3 _s_order || _s_read_on; do
    _s_erase_order
    eval "$_s_order"
    [[ $_s_id ]] || continue
    : 4>"$_s_log" || [[ $_s_attached ]] || _s_claim || continue
    # Overwriting in place is many times cheaper than a new or emptied file, and will do unless a rest remains.
    if ! echo "$_s_json" >&4 || read -r -n 1 -u 4 _s_part; then false; fi 4<>"$_s_params" ||
      echo "$_s_json" >|"$_s_params" || _s_call _s_rewrite_params
    [[ -z $_s_after ]] || _s_call _s_save_after

    while :; do
      set -me +C
      (
        [[ . -ef $_s_cwd && $_s_fork$_s_checking == yes ]] || _s_own_shell
        eval "$_s_script"
      ) >>"$_s_log" 2>&1 3<&- 5<&- 6<&- 7<&- 8<&- 9<&- &
      set +me -C
      _s_group=$! _s_began=$EPOCHREALTIME _s_part="@S $_s_id $_s_began $! ;"
      [[ $_s_checking ]] || echo "$_s_part" || _s_call _s_insist "$_s_part"
      [[ $_s_limit$_s_woken == 0 ]] || _s_call _s_attend
      wait "$_s_group"
      _s_status=$?
      [[ -z $_s_woken && $_s_status -le 128 ]] || _s_call _s_wait_on
      _s_how=${_s_how:-exit} _s_left=1
      # While the list of children is empty it need not be opened again. Where there is none, _s_left stays set.
      read -r -u 8 _s_left
      [[ $_s_left$_s_check$_s_timer$_s_after ]] && _s_call _s_wind_up && continue
      break
    done
    _s_ended="@E $_s_id $EPOCHREALTIME $_s_how $_s_status ;" _s_group='' _s_id='' _s_how=''
    echo "$_s_ended" || _s_call _s_insist "$_s_ended"
  done
}
