# The queue of attempts on the cluster's disk, and their logs as claims. allocation.sh gives the format.
# shellcheck shell=bash

# Prints each file's path, and then the first field of its lines.
list_queue() {
  local file
  for file in queue/*/[0-9]*; do [[ ! -f $file ]] || { echo "$file" && cut -f 1 "$file"; } || exit; done
}

# print_claimed [ID LOG]...
print_claimed() {
  while (($#)); do
    [[ ! -e $2 ]] || echo "$1"
    shift 2
  done
}

# print_missing PATH...
print_missing() {
  local path
  for path; do [[ -e $path ]] || echo "$path"; done
}

# Each folder goes in one move, after which nothing can be claimed in it.
remove_log_folders() {
  local folder
  for folder; do mv "$folder" "$folder.gone" && rm -rf "$folder.gone"; done 2>/dev/null
}
