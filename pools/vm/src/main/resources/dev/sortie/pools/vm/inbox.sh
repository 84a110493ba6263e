# What the server does on a rented machine, as its login user. boot.sh describes the files.
# shellcheck shell=bash

state=/var/lib/sortie
umask 077

# put NAME TEXT
put() {
  printf %s "$2" >"$state/inbox/$1.$$" && mv "$state/inbox/$1.$$" "$state/inbox/$1" || exit
}

# Hands the setup over unless that has been done. Prints the status, if there is one yet, and the host keys.
hand_over() {
  local tries
  [[ -e $state/inbox/setup || -e $state/setup ]] || put setup "$1"
  for ((tries = 0; tries < 10; tries++)); do [[ -e $state/status ]] || sleep 0.2; done
  cat "$state/status" 2>/dev/null && cat "$state/host_keys"
  return 0
}
