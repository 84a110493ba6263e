# The versions of datasets on a node, each a folder named by its hash. Needs remove.sh.
# shellcheck shell=bash

# enter_datasets FOLDER
enter_datasets() {
  mkdir -p "$1" && cd "$1" || exit
}

# The mark is newer than all files of the version, and holds how many lines a listing of it has. Slots read it too.
mark_published() {
  find "$1" | wc -l >"published.$1"
}

# Prints each path of a version and a zero byte, but for files that were written after it was published. What can't be listed
# counts as deleted.
list_dataset() {
  [[ ! -d $1 || -e published.$1 ]] || mark_published "$1"
  find "$1" \( -type d -o ! -newer "published.$1" \) -print0 2>/dev/null || true
}

# Makes the folder into which a version's files, or those that it lacks, are written.
begin_dataset() {
  remove "$1".* && mkdir "$1.part"
}

# Puts those files in place. Standard input has the paths that don't belong to the version, with zero bytes between them.
publish_dataset() {
  version=$1
  trap 'remove "$version".*' EXIT
  if [[ -d $1 ]]; then
    # The first name spares rm an empty list.
    find "$1" -type d -exec chmod u+w {} + && xargs -0 rm -rf "$1.old" || exit
    [[ ! -e published.$1 ]] || find "$1" ! -type d -newer "published.$1" -exec rm -f {} + || exit
    move_into "$1.part" "$PWD/$1" && chmod -R a+rX,a-w "$1"
  else
    chmod -R a+rX,a-w "$1.part" && mv "$1.part" "$1"
  fi && mark_published "$1"
}

# move_into FROM TO: each file appears whole, and TO stays the folder that running tasks have open or mounted.
# shellcheck disable=SC2016
move_into() (
  cd "$1" &&
    find . -type d -exec sh -c 'cd "$0" && mkdir -p "$@"' "$2" {} + &&
    find . ! -type d -exec sh -c 'for file; do mv -f "$file" "$0/$file" || exit; done' "$2" {} +
)

# Each version's "used" file holds its kilobytes, and when it was last given to a task, by the server's clock.
read_use() {
  { read -r size used <"used.$1"; } 2>/dev/null && return
  used=0
  read -r size _ <<<"$(du -sk "$1" 2>/dev/null)"
  echo "$size $used" >"used.$1"
}

# note_use HASH TIME
note_use() {
  [[ -d $1 ]] || return 0
  read_use "$1"
  echo "$size $2" >"used.$1"
}

# Prints "HASH KILOBYTES TIME" for each version.
list_uses() {
  for version in *; do
    [[ -d $version && $version != *.* ]] || continue
    read_use "$version"
    echo "$version $size $used"
  done
}

# remove_dataset FOLDER HASH: it is moved away first, so that no task finds half of it.
remove_dataset() {
  cd "$1" || exit
  remove "$2".* && { [[ ! -e $2 ]] || mv "$2" "$2.old"; } && remove "$2.old" "published.$2" "used.$2"
}
