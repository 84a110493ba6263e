# afresh PATH...: makes a network file system ask its server again, as SharedDisk.lookAfresh does.
# shellcheck shell=bash
afresh() {
  local path
  for path; do [[ -d $path || -f $path ]] && : <"$path"; done 2>/dev/null
  return 0
}
