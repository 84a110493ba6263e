# Writes files that appear whole or not at all.
# shellcheck shell=bash

# publish FILE TEXT: its folder is made if need be.
publish() {
  local folder=${1%/*}
  { [[ -d $folder ]] || mkdir -p "$folder"; } && printf %s "$2" >"$folder/new.$$" && mv "$folder/new.$$" "$1" || exit
}

# The same, unless the file is there already.
publish_once() {
  [[ -s $1 ]] || publish "$@"
}
