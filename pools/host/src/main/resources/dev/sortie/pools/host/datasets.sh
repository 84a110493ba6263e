# The versions of datasets on a node, each a folder named by its hash. Needs remove.sh.
# shellcheck shell=bash

# enter_datasets FOLDER
enter_datasets() {
  mkdir -p "$1" && cd "$1" || exit
}

print_if_absent() {
  [[ -d $1 ]] || echo absent
}

# Unpacks standard input. Tar takes a stream that ends between two entries for whole, so a last entry says that it is.
receive_dataset() {
  version=$1
  remove "$version".*
  trap 'remove "$version".*' EXIT
  mkdir "$1.part" && tar -xmpf - && [[ -e $1.whole ]] && chmod -R a+rX,a-w "$1.part" && mv "$1.part" "$1"
}

# remove_dataset FOLDER HASH: it is moved away first, so that no task finds half of it.
remove_dataset() {
  cd "$1" || exit
  remove "$2".* && { [[ ! -e $2 ]] || mv "$2" "$2.old"; } && remove "$2.old"
}
