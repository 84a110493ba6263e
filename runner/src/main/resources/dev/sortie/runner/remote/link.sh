# How the server reaches the runner in the folder $runner. The session that has these functions lives on between calls,
# and keeps the journal open as file 9, and so its place in it, which spares a process per look.
# shellcheck shell=bash disable=SC2154

# call_runner VERB ARGUMENT...
call_runner() {
  env -i PATH="$PATH" bash "$runner/runner.sh" "$1" "$runner" "${@:2}" 9<&-
}

# send_orders SLOT TEXT
send_orders() {
  printf %s "$2" >>"$runner/slots/$1/orders" && echo 1<>"$runner/slots/$1/wake"
}

# read_journal BYTES FROM_START: passes over the zeros that a power cut leaves.
read_journal() {
  local text
  [[ -z $2 ]] || command exec 9<"$runner/journal" || return
  while IFS= read -r -d '' -n "$1" -u 9 text && ((${#text} < $1)); do printf %s "$text"; done
  printf %s "$text"
}

# The reader goes when the connection does, which shows as the end of its input.
pass_on_bell() {
  cat <>"$runner/bell" &
  read -r
  kill $!
}
