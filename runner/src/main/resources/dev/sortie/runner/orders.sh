# Reads a slot's orders, which Orders.java writes. The rules at the top of slot.sh hold here too.
#
# An order is one line of fields with the character \037 between them. The first field is its kind and the last is ";",
# so a line that a crash cut short is never acted on. The others are NAME=VALUE, with escapes as for printf's %b.
#
#   base   what the attempts after it share, in place of the last base:
#            script, check   bash text; the check runs after an exit code in "ok"
#            ok              accepted exit codes, as ",0,3," or "any"
#            after           bash text that ends the task's container; see end_task_container
#            limit, grace    seconds until TERM (0: never), and from TERM to KILL
#            var, function   one per variable (NAME=VALUE) and per exported function (NAME BODY)
#   run    an attempt: id, log, folder, params (its parameters as JSON), and a "var" for each variable of its own
#   pass   id: asks for a record that the slot has come this far
# shellcheck shell=bash disable=SC2034

# Orders.java has this number too. A slot is given only orders of its own version.
ORDERS_VERSION=2

order_script='' order_check='' order_ok='' order_after='' order_limit=0 order_grace=0
order_id='' order_log='' order_folder='' order_params=''

# parse_order LINE: sets order_kind, and for each field NAME the variable order_NAME. A base's variables and functions go
# to the arrays base_variables and base_functions, and an attempt's variables to own_variables. Fails if the line is not
# a whole order.
parse_order() {
  local IFS=$'\037' field fields
  set -f
  # shellcheck disable=SC2206
  fields=($1)
  set +f
  ((${#fields[@]} > 1)) && [[ ${fields[${#fields[@]} - 1]} == ';' ]] || return 1
  order_kind=${fields[0]} own_variables=()
  [[ $order_kind != base ]] || base_variables=() base_functions=()
  for field in "${fields[@]}"; do
    [[ $field != *\\* ]] || printf -v field %b "$field"
    case $order_kind:$field in
      base:var=*) base_variables+=("${field#var=}") ;;
      base:function=*) base_functions+=("${field#function=}") ;;
      run:var=*) own_variables+=("${field#var=}") ;;
      *=*) printf -v "order_${field%%=*}" %s "${field#*=}" ;;
    esac
  done
}
