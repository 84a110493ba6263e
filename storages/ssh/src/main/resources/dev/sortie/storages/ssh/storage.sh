# shellcheck shell=bash disable=SC2154
# What an SSH storage does on its host. $may_reach names a function that tests whether a path ends within the storage,
# and is empty if links may lead anywhere.

confine() {
  [[ -z $may_reach ]] || "$may_reach" "$1" || {
    echo "$1 leads out of the storage through a link" >&2
    exit 1
  }
}

# list_files ROOT: prints the size, mode, version and path of each file.
list_files() {
  find / -prune -printf '' 2>/dev/null || {
    echo 'the host needs GNU find, from findutils'
    exit 1
  }
  confine "$1"
  [[ -e $1 ]] || exit 0
  if [[ $may_reach ]]; then
    while IFS= read -rd '' link; do [[ ! -e $link ]] || confine "$link"; done < <(find -L "$1" -xtype l -print0 2>/dev/null)
  fi
  find -L "$1" -type f -printf '%s %m %T@:%C@ %P\0'
}

# read_file FILE FIRST_BYTE. Linux says which file is open, so a link that has changed since the listing is noticed.
read_file() {
  # shellcheck disable=SC2094
  {
    if [[ -L /dev/fd/0 ]]; then confine /dev/fd/0; else confine "$1"; fi
    tail -c "+$2"
  } <"$1"
}

# write_file FILE SIZE MODE. It is written from within its folder, so that a link that changes after the check has no effect.
write_file() {
  confine "${1%/*}"
  mkdir -p "${1%/*}" && cd -P "${1%/*}" || exit
  confine "$PWD"
  to=./${1##*/}
  trap 'rm -f "$to.$$"' EXIT
  rm -f "$to.$$"
  set -C
  cat >"$to.$$" && (($(wc -c <"$to.$$") == $2)) && chmod "$3" "$to.$$" && { [[ ! -L $to ]] || rm "$to"; } && mv "$to.$$" "$to"
}
