# Lists what attempts have left in Sortie's folder on a node. Needs afresh.sh, and these variables:
#   files        logs and metrics, which are listed unless they are empty
#   roots        where outputs may be
#   skipped      patterns of the paths to stay out of
#   keep_links   whether links are listed as they are, or followed
#   shared       whether another machine wrote all this; "ways" are then the paths to look at afresh
# shellcheck shell=bash disable=SC2154,SC2016

find_in_roots() {
  local path follow=(-L) prune=()
  [[ -z $keep_links ]] || follow=()
  for path in "${skipped[@]}"; do prune+=(-path "$path" -prune -o); done
  find "${follow[@]}" "${roots[@]}" "${prune[@]}" "$@" 2>/dev/null
}

list_outputs() {
  local links=() open_empty=()
  [[ -z $keep_links ]] || links=(-o -type l)
  # Tar opens, and so sees afresh, every file but one that seems empty.
  [[ -z $shared ]] || open_empty=(-type f -size 0 -exec sh -c 'for f; do true <"$f"; done' sh {} +)
  find_in_roots \( -type f "${links[@]}" -o -type d -empty \) -print0 "${open_empty[@]}"
  (($? == 1)) || return 0
  # Find also fails at an absent output or a circle of links, so a second pass looks for folders that are unreadable, or
  # too deep for a name within them to fit a path. What such a folder hides is listed as "*", which can't be fetched.
  find_in_roots -type d -exec sh -c 'for d; do [ -r "$d" ] && [ -x "$d" ] && [ ${#d} -lt 3840 ] || printf "%s/*\000" "$d"; done' sh {} +
}

# Prints the names, each with a zero byte after it.
list_results() {
  local file
  afresh "${ways[@]}"
  for file in "${files[@]}"; do [[ ! -s $file ]] || printf '%s\0' "$file"; done
  ((${#roots[@]} == 0)) || list_outputs
  return 0
}
