#!/bin/bash
# Removes files and folders, read-only ones too. BusyBox's rm stops at the longest path, so deep folders are moved up.
# shellcheck disable=SC2016
remove() {
  local top
  rm -rf "$@" 2>/dev/null && return
  for top; do
    while [[ -d $top && ! -L $top ]]; do
      chmod -R u+rwx "$top"
      rm -rf "$top" && break
      [[ $(find "$top" -mindepth 12 -maxdepth 12 -type d -exec sh -c 'mv "$1" "$(mktemp -d "$0/XXXXXX")" && echo moved' "$top" {} \;) ]] || break
    done
  done 2>/dev/null
  rm -rf "$@"
}
