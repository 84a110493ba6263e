# Mounts a rented machine's shared folders. This runs as root, under -e, at every boot.
# shellcheck shell=bash

# A mount can succeed and then die, which only a look into the folder shows.
is_mounted() {
  ls "$1" >/dev/null && mountpoint -q "$1"
}

# mount_nfs SOURCE FOLDER OPTIONS
mount_nfs() {
  mkdir -p "$2"
  mount -t nfs "$1" "$2" -o "$3"
  is_mounted "$2" || { echo "$2 is not mounted"; exit 1; }
}

# save_keys FILE TEXT
save_keys() {
  (umask 077 && echo "$2" >"$1")
}

# mount_s3 SOURCE FOLDER OPTIONS
mount_s3() {
  local options=$3
  mkdir -p "$2"
  # Without compat_dir, which came with version 1.92, s3fs takes a prefix only if an object has that name.
  [[ $(s3fs --help) != *' compat_dir'* ]] || options+=,compat_dir
  s3fs "$1" "$2" -o "$options"
  # It tells only the system's log why it died.
  is_mounted "$2" || {
    echo "$2 is not mounted: $(journalctl --sync; journalctl -qn1 -p crit -o cat -t s3fs | sed 's/^[^ ]*): //')"
    exit 1
  }
}
