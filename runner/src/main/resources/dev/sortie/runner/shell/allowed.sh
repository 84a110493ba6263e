# Tests where paths really lead; see AllowedFolders.java. This is put on one line, so every command ends with a semicolon.
# shellcheck shell=bash

_sortie_roots=();

# Sets _sortie_end. The part of a path that does not exist yet is taken as it is written. The dot keeps a name's last
# line end.
_sortie_resolve() {
  local p=$1 rest=;
  while [[ $p == /?* && ! -e $p && ! -L $p ]]; do rest=/${p##*/}$rest; p=${p%/*}; done;
  [[ $rest/ != */../* ]] && p=$(command -p readlink -f -- "${p:-/}" && echo .) || return;
  p=${p%?.};
  _sortie_end=${p%/}$rest;
};

_sortie_allow() {
  local root;
  for root; do ! _sortie_resolve "$root" || _sortie_roots+=("$_sortie_end"); done;
};

_sortie_allowed() {
  local root;
  _sortie_resolve "$1" || return;
  for root in "${_sortie_roots[@]}"; do [[ $_sortie_end/ != "$root"/* ]] || return 0; done;
  return 1;
};

# _sortie_require WHY PATH...
_sortie_require() {
  local path;
  for path in "${@:2}"; do _sortie_allowed "$path" || { printf '%s\n' "$path $1" >&2; exit 1; }; done;
};
