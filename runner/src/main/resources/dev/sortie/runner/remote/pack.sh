#!/bin/bash
# Functions that take names on standard input, each with a zero byte after it. Links are followed unless
# $keep_links is set.
export COPYFILE_DISABLE=1 LC_ALL=C options=--no-recursion
[[ ${keep_links-} ]] || options+=' -h'
# BusyBox's tar can't read such a list.
export lists=1
tar --null -cf - -T /dev/null &>/dev/null || lists=''

# Writes tars in a row. If it fails they can't be trusted: at a read error, one tar pads the file and another just stops.
# shellcheck disable=SC2086
pack() {
  local said
  { said=$(if [[ $lists ]]; then tar -cf - $options --null -T -; else xargs -0 tar -cf - $options; fi 2>&1 >&3); } 3>&1 && return
  # Network file systems cause this complaint about files that nobody is writing to.
  [[ $said ]] && ! printf '%s\n' "$said" | grep -v 'file changed as we read it$' >&2
}

# GNU's tar reads nothing if it writes straight to /dev/null.
print_if_packed() {
  printf '%s\0' "$@" | pack 2>/dev/null | cat >/dev/null
  ((PIPESTATUS[1] == 0)) && printf '%s\0' "$@"
}

# Prints the names that can be packed.
readable() {
  export -f pack print_if_packed
  # shellcheck disable=SC2016
  xargs -0 -n 100 "$BASH" -c '(($# == 0)) || print_if_packed "$@" || for name; do print_if_packed "$name"; done; true' bash
}

# pack_with_listing FILE: packs all that list.sh finds, and its listing, which shows what could not be read. The pipe makes
# a full disk a failure. Needs GNU tar.
pack_with_listing() {
  options+=' --hard-dereference'
  list_results | cat >"$1" && { printf '%s\0' "$1" && list_wanted | readable; } | pack
}
