# Lists what attempts have left in Sortie's folder on a node. Needs afresh.sh, describe.sh, and these variables:
#   files        logs, metrics, workspaces and their marks, which are listed themselves
#   roots        where outputs may be
#   workspaces   where changes may be
#   skipped      patterns of the paths to stay out of
#   noise        patterns of the names that are no changes
#   keep_links   whether links among the outputs are listed as they are, or followed
#   shared       whether another machine wrote all this; "ways" are then the paths to look at afresh
# shellcheck shell=bash disable=SC2154,SC2016

# find_in FOLLOW PATHS_NAME EXPRESSION...
find_in() {
  local path paths="$2[@]" prune=()
  for path in "${skipped[@]}"; do prune+=(-path "$path" -prune -o); done
  find ${1:+"$1"} "${!paths}" "${prune[@]}" "${@:3}" 2>/dev/null
}

# Opening a file makes a network file system ask for its size again.
open_files() {
  [[ -z $shared ]] || find_in "$@" -type f -size 0 -exec sh -c 'for f; do true <"$f"; done' sh {} +
}

list_outputs() {
  local follow=-L links=()
  [[ -z $keep_links ]] || follow='' links=(-o -type l)
  choose_describe $follow
  open_files "$follow" roots
  find_in "$follow" roots \( -type f "${links[@]}" -o -type d -empty \) "${describe[@]}"
  (($? == 1)) || return 0
  # Find also fails at an absent output or a circle of links, so a second pass looks for folders that are unreadable, or
  # too deep for a name within them to fit a path. What such a folder hides is listed as "*", which can't be fetched.
  find_in "$follow" roots -type d -exec sh -c 'for d; do [ -r "$d" ] && [ -x "$d" ] && [ ${#d} -lt 3840 ] || printf "%s 0 0 0 %s/*//\n" ---------- "$d"; done' sh {} +
}

# list_workspaces ACTION...
list_workspaces() {
  local name prune=()
  ((${#workspaces[@]})) || return 0
  for name in "${noise[@]}"; do prune+=(-name "$name" -prune -o); done
  open_files '' workspaces "${prune[@]}"
  find_in '' workspaces "${prune[@]}" \( -type f -o -type l \) "$@"
}

# Prints the records of the files and the outputs, an empty record, and those of all that is in the workspaces.
list_results() {
  afresh "${ways[@]}"
  choose_describe
  describe_paths "${files[@]}"
  local plain=("${describe[@]}")
  ((${#roots[@]} == 0)) || list_outputs
  echo //
  list_workspaces "${plain[@]}"
  return 0
}

# Prints the names that a server may ask for after that listing, each with a zero byte after it. It needs GNU find, and is
# for a single attempt.
list_wanted() {
  local file since=0 follow=-L
  for file in "${files[@]}"; do
    [[ $file != *.started || ! -f $file ]] || since=$(($(stat -c %Y "$file") - 1))
    [[ ! -f $file ]] || printf '%s\0' "$file"
  done
  [[ -z $keep_links ]] || follow=''
  ((${#roots[@]} == 0)) || find_in "$follow" roots \( -type f -o -type l -o -type d -empty \) -print0
  list_workspaces -type f -newerct "@$since" -print0
  return 0
}
