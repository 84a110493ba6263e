# A slot of runner.sh: the long-lived shell that takes orders and forks each task. It reads this file, then runs loop.sh.
# Arguments: the runner's folder, the slot's number, whether it is attached, and whether it adopts orphans.
# _s_survey in runner.sh names the variables that are set beforehand.
# Keep to bash 3.2. Once the traps are set use backticks, because a trap that runs while bash 5.2 parses a $( ) can end the shell.
#
# After a fork, each page of memory that either side writes to is a fault, and the more a shell has ever parsed, the
# more pages that is. So this file holds only what an ordinary task needs. The rest would make a short one a tenth slower.
# shellcheck shell=bash disable=SC2006

# What the main loop uses is set first, which puts it on few pages.
_s_order='' _s_part='' _s_id='' _s_log='' _s_cwd='' _s_json='' _s_script='' _s_check='' _s_fork='' _s_after='' _s_limit=0
_s_left='' _s_began=0 _s_woken='' _s_checking='' _s_ended='' _s_group='' _s_status=0 _s_how='' _s_timer=''
_s_ok='' _s_prelude='' _s_grace=0 _s_known=' '
_s_dir=$1 _s_number=$2 _s_attached=$3 _s_slot=$1/slots/$2
_s_params=$_s_slot/params.json _s_children=$_s_proc/$$/task/$$/children _s_files=${BASH_SOURCE[0]%/*}
[[ $_s_files == /* ]] || _s_files=$PWD/$_s_files

# Calls a function of oversight.sh or processes.sh, which stay text until one is needed.
_s_call() {
  eval "$_s_unread"
  _s_unread=''
  "$@"
}

# An order calls this to start over from an empty environment.
_s_reset() {
  local _s_name
  for _s_name in `compgen -e`; do
    case $_s_name in PWD | SHLVL | SORTIE_SLOT) ;; *) unset -v "$_s_name" ;; esac
  done
  export SORTIE_PARAMS=$_s_params SORTIE_RUNNER=$_s_files
}

# An order calls this to say that the slot is number $1 of $2 that run very short tasks. It is pinned while
# those fill the machine.
_s_pin() {
  [[ ! $_s_taskset || ! $_s_proc || ($2 == 0 && ! -e $_s_slot/pinned) ]] || (_s_call _s_choose_cpu "$@")
}

# Orders hold variables and secrets, so each is overwritten as soon as it has been read. The locale makes lengths count bytes.
_s_erase_order() {
  local LC_ALL=C
  printf '%*s\n' "${#_s_order}" '' >&9
}

# Waits for the next batch of orders. Ends the slot after a minute without one.
_s_await_orders() {
  local _s_since=$SECONDS
  until read -r -t 60 -u 6 _s_part; do ((SECONDS - _s_since < 60)) || exit 0; done
}

# While more orders wait, the server reads the journal anyway, and waking it would only take the next task's CPU.
# An idle slot leaves its folder, so that the disk can be unmounted.
_s_rest() {
  read -r -t 0 -u 6 || { builtin cd / || :; echo "$_s_number" >&5; }
  _s_await_orders
}

# The orders end in the middle of a line, or with no _s_rest, so the writer has more to come.
_s_read_on() {
  until _s_rest; IFS='' read -r -u 3 _s_part; do _s_order=$_s_order$_s_part; done
  _s_order=$_s_order$_s_part
}

# Says that the order's attempt will not run here.
_s_pass() {
  echo "@P $_s_id ;" || _s_call _s_insist "@P $_s_id ;"
  _s_id=''
}

# An order calls this to run only if the attempt given was the slot's last, and exited with 0.
_s_follow() {
  [[ $_s_ended == "@E $1 "*" exit 0 ;" ]] || _s_pass
}

# For when the log could not be created at once, mostly because the attempt was withdrawn. Fails if it is not to run.
_s_claim() {
  [[ ! -e $_s_log ]] && _s_call _s_claim_again || _s_id=''
  [[ $_s_id ]]
}

# In the task's process, when a fork of the slot would not pass for a shell of its own, or is not in its folder.
_s_own_shell() {
  set +e
  builtin cd "$_s_cwd" || exit
  [[ -z $_s_checking ]] || _s_script=$_s_check
  eval "$_s_prelude"
  builtin exec -a bash "$BASH" -e -o pipefail -c "$_s_script"
}

_s_unread=$(<"$_s_files/processes.sh")$'\n'$(<"$_s_files/oversight.sh") || exit
set -C
echo $$ >"$_s_slot/pid" || exit
# shellcheck disable=SC2094
exec 3<"$_s_slot/orders" 9<>"$_s_slot/orders" 5<>"$_s_dir/bell" 6<>"$_s_slot/wake" 7<>"$_s_slot/quiet" 8<&- || exit
exec 19<"$_s_slot" >>"$_s_dir/journal" 2>/dev/null || exit
[[ $4 && -r $_s_children ]] && exec 8<"$_s_children" || _s_children=''
# A trap may run while -e is set for the next fork.
trap '_s_call _s_interrupted || :' USR1
[[ -z $_s_attached ]] || trap '{ : >|"$_s_slot/evicted.$_s_id"; _s_call _s_interrupted; } || :' TERM
echo >&7
_s_await_orders
