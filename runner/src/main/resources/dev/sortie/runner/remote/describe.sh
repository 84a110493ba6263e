# Sets "describe" to the action by which find prints a record for a path: its mode as ls shows it, size, modification time,
# change time and name, and then "//" and a line end, which no name holds. NodeFile.java reads them.
# shellcheck shell=bash disable=SC2034

# choose_describe [-L]
choose_describe() {
  if find / -prune -printf '' 2>/dev/null; then
    describe=(-printf '%M %s %T@ %C@ %p//\n')
  elif stat -c %s / &>/dev/null; then
    describe=(-exec stat "$@" -c '%A %s %Y %Z %n//' {} +)
  else
    describe=(-exec stat "$@" -f '%Sp %z %m %c %N//' {} +)
  fi
}

# describe_paths PATH...: passes over those that are not there.
describe_paths() {
  (($# == 0)) || find "$@" -prune "${describe[@]}" 2>/dev/null
  return 0
}
