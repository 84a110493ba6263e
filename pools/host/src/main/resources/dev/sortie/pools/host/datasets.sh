# The versions of datasets on a node, each a folder named by its hash. Needs remove.sh.
# shellcheck shell=bash

# enter_datasets FOLDER
enter_datasets() {
  mkdir -p "$1" && cd "$1" || exit
}

# Prints each path of a version and a zero byte. What can't be listed counts as deleted.
list_dataset() {
  find "$1" -print0 2>/dev/null || true
}

# Unpacks standard input. Tar takes a stream that ends between two entries for whole, so a last entry says that it is.
receive_dataset() {
  version=$1
  remove "$version".*
  trap 'remove "$version".*' EXIT
  mkdir "$1.part" && tar -xmpf - && [[ -e $1.whole ]] || exit
  if [[ -d $1 ]]; then
    move_into "$1.part" "$PWD/$1" && chmod -R a+rX,a-w "$1"
  else
    chmod -R a+rX,a-w "$1.part" && mv "$1.part" "$1"
  fi
}

# move_into FROM TO: each file appears whole, and TO stays the folder that running tasks have open or mounted.
# shellcheck disable=SC2016
move_into() (
  cd "$1" && find "$2" -type d -exec chmod u+w {} + &&
    find . -type d -exec sh -c 'cd "$0" && mkdir -p "$@"' "$2" {} + &&
    find . ! -type d -exec sh -c 'for file; do mv -f "$file" "$0/$file" || exit; done' "$2" {} +
)

# remove_dataset FOLDER HASH: it is moved away first, so that no task finds half of it.
remove_dataset() {
  cd "$1" || exit
  remove "$2".* && { [[ ! -e $2 ]] || mv "$2" "$2.old"; } && remove "$2.old"
}
