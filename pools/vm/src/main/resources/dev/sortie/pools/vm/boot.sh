#!/bin/bash
# A rented machine's user data, which cloud-init runs once, as root. Others may be able to read it, so its only secret
# is a host key that is trusted for the first login alone. That login brings the boot script and the mounts.
#
#   inbox/setup   from the server: bash text that sets boot_script and mounts. Taken once, before any task runs
#   inbox/beat    from the server: it is still there, and may be away for this many seconds (0: for ever)
#   inbox/leave   from the server: run as the user; succeeds once the machine may end
#   status        "ready", or "failed" and why
#   host_keys     the machine's own public keys, which have never left it
user='' host_key='' host_public='' login_public='' patience=0
# VALUES
state=/var/lib/sortie

let_in() {
  local home
  id "$user" >/dev/null 2>&1 || useradd -m -s /bin/bash -p '*' "$user" || return
  home=$(getent passwd "$user" | cut -d: -f6)
  install -d -m 700 -o "$user" "$home/.ssh" "$state/inbox" || return
  printf '\n%s\n' "$login_public" >>"$home/.ssh/authorized_keys"
  chown "$user" "$home/.ssh/authorized_keys"
  chmod 600 "$home/.ssh/authorized_keys"
  restorecon -R "$home/.ssh" 2>/dev/null || true
}

show_host_key() {
  local key file=/etc/ssh/ssh_host_ed25519_key
  # Where systemd starts sshd for the first login, as on Ubuntu, the folder that "sshd -T" needs is not there yet.
  mkdir -p /run/sshd
  for key in $(sshd -T 2>/dev/null | awk 'tolower($1) == "hostkey" {print $2}'); do
    [[ $key == "$file" || ! -s $key ]] || cut -d' ' -f1,2 "$key.pub"
  done >"$state/host_keys"
  (umask 077 && printf '%s\n' "$host_key" >"$file")
  printf '%s\n' "$host_public" >"$file.pub"
  systemctl try-reload-or-restart sshd || systemctl try-reload-or-restart ssh || service ssh reload || service sshd reload
}

# run_part WHAT TEXT
run_part() {
  local shell=(bash -e -o pipefail)
  [[ $2 == '#!'* ]] && shell=()
  (umask 077 && printf '%s\n' "$2" >"$state/part" && chmod u+x "$state/part" && : >>"$state/log")
  "${shell[@]}" "$state/part" >>"$state/log" 2>&1 && return
  echo "failed its $1 exited with code $?: $(tail -n 1 "$state/log" | cut -c 1-300)" >"$state/status.new"
  chown "$user" "$state/log"
  return 1
}

set_up() {
  local boot_script='' mounts=''
  until [[ -f $state/inbox/setup ]]; do sleep 0.5; done
  install -m 600 "$state/inbox/setup" "$state/setup" && rm "$state/inbox/setup"
  # shellcheck disable=SC1091
  . "$state/setup"
  run_part boot_script "$boot_script" && run_part mounts "$mounts" && echo ready >"$state/status.new"
  ! getent group docker || usermod -aG docker "$user"
  mv "$state/status.new" "$state/status"
}

mount_again() {
  local mounts=''
  # shellcheck disable=SC1091
  . "$state/setup" && run_part mounts "$mounts"
}

# Counts its own pauses, so that a change of the clock ends nothing.
watch_server() {
  local quiet=0 again=0 said
  while sleep 1; do
    if [[ -f $state/inbox/beat ]]; then
      said=$(head -c 9 "$state/inbox/beat")
      [[ $said =~ ^[1-9][0-9]*$|^0$ ]] && patience=$said
      rm -f "$state/inbox/beat"
      quiet=0 again=0
    elif ((patience > 0 && ++quiet >= patience && quiet >= again)); then
      again=$((quiet + (patience < 60 ? patience : 60)))
      [[ ! -f $state/inbox/leave ]] || runuser -u "$user" -- bash "$state/inbox/leave" || continue
      [[ -f $state/inbox/beat ]] || poweroff
    fi
  done
}

export PATH=$PATH:/usr/sbin:/sbin HOME=/root
umask 022
mkdir -p "$state" /var/lib/cloud/scripts/per-boot && let_in || exit
{
  echo '#!/bin/bash'
  declare -p PATH HOME user patience state
  declare -f run_part set_up mount_again watch_server
  # shellcheck disable=SC2016
  echo 'if [[ $1 ]]; then "$1"; exit; fi
    [[ -f $state/status ]] && first=mount_again || first=set_up
    for job in $first watch_server; do setsid bash "$0" "$job" </dev/null >/dev/null 2>&1 & done'
} >/var/lib/cloud/scripts/per-boot/sortie
chmod 700 /var/lib/cloud/scripts/per-boot/sortie
show_host_key
bash /var/lib/cloud/scripts/per-boot/sortie
