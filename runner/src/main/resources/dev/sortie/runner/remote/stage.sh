# Fills workspaces in Sortie's folder on a node; WorkspaceUpload.java says how. Needs remove.sh.
# shellcheck shell=bash

resumed='' # Whether the attempt at hand goes on in a workspace that is already there.

# receive SCRATCH: unpacks standard input. What it puts in the folder SCRATCH, if one is named, goes at the exit.
receive() {
  scratch=$1
  [[ -z $scratch ]] || trap 'rm -rf "$scratch"' EXIT
  tar -xpf - || exit
}

# Tar takes a stream that ends between two entries for whole, so its last entry is looked for.
require() {
  [[ -e $1 ]] || exit
}

make_folders() {
  mkdir -p "$@" || exit
}

# copy_tree FROM TO
copy_tree() {
  [[ $resumed ]] || cp -pRP "$1/." "$2" || exit
}

# copy_if_there FROM TO
copy_if_there() {
  [[ ! -d $1 ]] || copy_tree "$@"
}

# set_mode MODE FILE...
set_mode() {
  [[ $resumed ]] || printf '%s\0' "${@:2}" | xargs -0 chmod "$1" || exit
}

# set_time YYYYMMDDhhmm.ss FILE...
set_time() {
  [[ $resumed ]] || printf '%s\0' "${@:2}" | TZ=UTC0 xargs -0 touch -m -t "$1" || exit
}

# link_mount TARGET LINK NOTE: prints "absent", NOTE and a zero byte if the link can't be made.
link_mount() {
  [[ $resumed ]] || { [[ -e $1 ]] && mkdir -p "${2%/*}" && ln -s "$1" "$2"; } || printf 'absent %s\0' "$3"
}

# begin_resumable WORKSPACE AFRESH NOTE: if the workspace is there and up to date, it prints "resumed", NOTE and a zero byte,
# and nothing is done until end_resumable.
begin_resumable() {
  [[ -z $2 ]] || remove "$1" || exit
  if [[ -d $1 ]]; then
    resumed=1
    printf 'resumed %s\0' "$3"
  elif [[ -e $1.started ]]; then
    rm -f "$1.started"
  fi
}

# end_resumable STAGED WORKSPACE: the workspace appears in one move, so a later attempt never finds it half made.
end_resumable() {
  [[ $resumed ]] || mv "$1" "$2" || exit
  resumed=''
}

# save_text FILE TEXT
save_text() {
  printf %s "$2" >"$1" || exit
}
