# Moves one large file to or from Sortie's folder on a node, so that a transfer which was cut can go on.
# shellcheck shell=bash

size_of() {
  stat -L -c %s "$1" 2>/dev/null || stat -L -f %z "$1"
}

# arrived HASH: prints how much of the content is there from an earlier try. That counts only if it can be checked.
arrived() {
  if [[ -f partial/$1 ]] && type sha256sum &>/dev/null; then size_of "partial/$1"; else echo 0; fi
}

# write_at FILE OFFSET: writes standard input, with holes for its zeros if this dd can.
write_at() {
  local options=(conv="sparse,notrunc" iflag=fullblock oflag=seek_bytes status=none)
  if dd "${options[@]}" count=0 of=/dev/null </dev/null 2>/dev/null; then
    dd "${options[@]}" bs=64K seek="$2" of="$1"
  else
    cat >>"$1"
  fi
}

# receive_rest HASH OFFSET SIZE MODE YYYYMMDDhhmm.ss TARGET
receive_rest() {
  local file=partial/$1
  mkdir -p partial "${6%/*}" || exit
  (($2)) || rm -f "$file"
  write_at "$file" "$2" || { rm -f "$file" && exit 1; }
  (($(size_of "$file") >= $3)) || exit
  if (($2)) && [[ $(sha256sum <"$file") != "$1"* ]]; then
    rm -f "$file"
    echo "what had arrived of a file was damaged, so it is sent anew" >&2
    exit 1
  fi
  chmod "$4" "$file" && TZ=UTC0 touch -m -t "$5" "$file" && mv -f "$file" "$6"
}

# send_rest FILE OFFSET SIZE
send_rest() {
  (($(size_of "$1") == $3)) || exit
  if (($2)); then tail -c +$(($2 + 1)) <"$1"; else cat <"$1"; fi
}

# compresses FILE SIZE: judges by a piece from its middle.
compresses() {
  local packed
  packed=$(dd if="$1" bs=262144 skip=$(($2 / 524288)) count=1 2>/dev/null | gzip -1 | wc -c)
  ((packed > 235000)) || echo yes
}
