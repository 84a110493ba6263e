# shellcheck shell=bash
# Shared by sshd.sh, docker.sh, rootless.sh, slurm.sh and sge.sh. Set NAME, then source it.
#
# Each fake machine is a "box": its own pid, mount, host name and (usually) network
# namespace. Ending the box's recorded first process ends everything started inside it.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin
umask 022

ROOT=$(realpath -m "${TESTBED_DIR:-/tmp/testbed}")
DIR=$ROOT/${NAME:?}
KEYS=$ROOT/ssh-keys
TB_USER=tbuser
APPTAINER_PREFIX=/opt/testbed/apptainer
# shellcheck disable=SC2034
PORT_BASE=${TESTBED_PORT_BASE:-22200}

die() { echo "$NAME: $*" >&2; exit 1; }

# wait_for WHAT COMMAND...
wait_for() {
  local what=$1 end=$((SECONDS + 60)); shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < end)) || die "timed out waiting for $what; see the logs in $DIR"
    sleep 0.1
  done
}

# apt_install PACKAGE...: also creates the test user. No package may start its service.
apt_install() (
  set -- "$@" iproute2 procps socat tini
  if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]]; then
    if [[ ! -e /usr/sbin/policy-rc.d ]]; then
      trap 'rm -f /usr/sbin/policy-rc.d' EXIT
      printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
      chmod +x /usr/sbin/policy-rc.d
    fi
    export DEBIAN_FRONTEND=noninteractive
    local apt=(apt-get -qy -o DPkg::Lock::Timeout=900)
    "${apt[@]}" -s install "$@" >/dev/null 2>&1 || "${apt[@]}" update
    "${apt[@]}" install --no-install-recommends "$@"
  fi
  id $TB_USER >/dev/null 2>&1 || useradd -m -s /bin/bash -p '*' $TB_USER
)

# A pid file holds the pid and its start time, so that a reused pid is never signalled.
started_at() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" {print $20}'; }
record() { echo "$2 $(started_at "$2")" >"$DIR/pids/$1"; }
pid_of() { cut -d' ' -f1 "$DIR/pids/$1"; }
gone() {
  local pid since
  [[ -f $DIR/pids/$1 ]] && read -r pid since <"$DIR/pids/$1" || return 0
  [[ -z $since || $(started_at "$pid") != "$since" ]]
}
stop_recorded() {
  local f
  for f in "$DIR"/pids/*; do
    gone "${f##*/}" || kill -KILL "$(pid_of "${f##*/}")" 2>/dev/null || true
    wait_for "${f##*/} to end" gone "${f##*/}"
    rm -f "$f"
  done
  rm -f "$DIR/env"
}

# box_start BOX NETWORK: NETWORK is "host", "private" (loopback only) or another box's name.
box_start() {
  local box=$1 net=$2 cmd=(unshare)
  case $net in
    host) ;;
    private) cmd+=(--net) ;;
    *) cmd=(nsenter -t "$(pid_of "$net")" -n unshare) ;;
  esac
  setsid "${cmd[@]}" --pid --uts --ipc --fork --mount-proc tini -- sleep infinity \
    </dev/null >>"$DIR/box.log" 2>&1 &
  local parent=$!
  wait_for "box $box" pgrep -xP $parent tini
  record "$box" "$(pgrep -xP $parent tini)"
  install -d -o $TB_USER -g $TB_USER "$DIR/$box/home"
  echo "127.0.0.1 $box localhost" >"$DIR/$box/hosts"
  in_box "$box" hostname "$box"
  in_box "$box" mount -t tmpfs -o mode=755 tmpfs /run
  in_box "$box" mount -t tmpfs tmpfs /dev/shm
  in_box "$box" mount --bind "$DIR/$box/hosts" /etc/hosts
  in_box "$box" mount --bind "$DIR/$box/home" /home/$TB_USER
  if [[ $net == private ]]; then
    in_box "$box" ip link set lo up
    in_box "$box" ip addr add 127.0.0.2/8 dev lo # getaddrinfo(AI_ADDRCONFIG) ignores 127.0.0.1
  fi
}

# in_box BOX COMMAND...: as root, with a clean environment.
in_box() {
  local box=$1; shift
  gone "$box" && die "not up"
  nsenter -t "$(pid_of "$box")" -p -m -u -i -n /usr/bin/env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"
}

# daemon BOX LOG COMMAND...
daemon() {
  local box=$1 log=$2; shift 2
  in_box "$box" setsid -f "$@" </dev/null >>"$DIR/$log.log" 2>&1
}

listening() { [[ -n $(ss -Hltn "sport = :$1") ]]; }

# relay PORT BOX BOX_PORT: 127.0.0.1:PORT here leads to 127.0.0.1:BOX_PORT in the box.
relay() {
  gone "relay-$1" || return 0
  listening "$1" && die "port $1 is in use"
  local enter
  enter="nsenter -t $(pid_of "$2") -n"
  setsid socat "TCP4-LISTEN:$1,bind=127.0.0.1,reuseaddr,fork,backlog=128,nodelay" \
    "EXEC:$enter socat - TCP4\\:127.0.0.1\\:$3\\,nodelay,nofork" </dev/null >>"$DIR/relay.log" 2>&1 &
  record "relay-$1" $!
  wait_for "port $1" listening "$1"
}

# sshd_start BOX LISTEN_PORT CLIENT_PORT [SSHD_CONFIG_LINE [SSH_CONFIG_LINE]]
# Keys outlive "down", and one ssh_config names every host.
sshd_start() {
  local box=$1 d=$DIR/$1 key
  mkdir -p "$KEYS/conf.d"
  (
    flock 9
    for key in id_ed25519 "host_$box"; do
      [[ -f $KEYS/$key ]] || ssh-keygen -q -t ed25519 -N '' -C testbed -f "$KEYS/$key"
    done
    local name="[127.0.0.1]:$3"
    [[ $3 != 22 ]] || name=127.0.0.1
    echo "$name $(cat "$KEYS/host_$box.pub")" >"$KEYS/conf.d/$box.known"
    cat >"$KEYS/conf.d/$box.conf" <<END
Host $box
  HostName 127.0.0.1
  Port $3
  User $TB_USER
  IdentityFile $KEYS/id_ed25519
  IdentitiesOnly yes
  UserKnownHostsFile $KEYS/known_hosts
  StrictHostKeyChecking yes
  BatchMode yes
  ${5:-}
END
    cat "$KEYS"/conf.d/*.known >"$KEYS/known_hosts"
    cat "$KEYS"/conf.d/*.conf >"$KEYS/ssh_config"
  ) 9>"$KEYS/lock"
  install -d -m 700 -o $TB_USER "$d/home/.ssh"
  install -m 600 -o $TB_USER "$KEYS/id_ed25519.pub" "$d/home/.ssh/authorized_keys"
  cat >"$d/sshd_config" <<END
ListenAddress 127.0.0.1:$2
HostKey $KEYS/host_$box
PidFile none
AllowUsers $TB_USER
AuthenticationMethods publickey
SetEnv XDG_RUNTIME_DIR=/run/user/$TB_USER PATH=/usr/local/bin:/usr/bin:/bin:$APPTAINER_PREFIX/bin
Subsystem sftp /usr/lib/openssh/sftp-server
${4:-}
END
  in_box "$box" mkdir -p /run/sshd /run/user
  in_box "$box" install -d -m 700 -o $TB_USER /run/user/$TB_USER
  daemon "$box" "$box-sshd" /usr/sbin/sshd -D -e -f "$d/sshd_config"
  [[ $2 == "$3" ]] || relay "$3" "$box" "$2"
  wait_for "ssh to $box" ssh -n -F "$KEYS/ssh_config" -o ConnectTimeout=5 "$box" true
}

ssh_env() {
  echo "export TESTBED_SSH_CONFIG=$KEYS/ssh_config"
  echo "export TESTBED_SSH_USER=$TB_USER"
  echo "export TESTBED_SSH_KEY=$KEYS/id_ed25519"
  echo "export TESTBED_SSH_KNOWN_HOSTS=$KEYS/known_hosts"
}

# make_rootfs DIRECTORY: the file system of a tiny image, from busybox-static.
make_rootfs() {
  local applet
  mkdir -p "$1"/{bin,etc,root}
  install -d -m 1777 "$1/tmp" "$1/var/tmp"
  cp /bin/busybox "$1/bin/"
  for applet in $(/bin/busybox --list); do
    [[ -e $1/bin/$applet ]] || ln -s busybox "$1/bin/$applet"
  done
  echo 'root:x:0:0::/root:/bin/sh' >"$1/etc/passwd"
  echo 'root:x:0:' >"$1/etc/group"
}

is_up() {
  local f
  [[ -f $DIR/env ]] || return 1
  for f in "$DIR"/pids/*; do gone "${f##*/}" && return 1; done
  healthy >/dev/null 2>&1
}

# The script defines start, healthy and print_env, and may redefine down.
down() { stop_recorded; }
up() {
  id $TB_USER >/dev/null 2>&1 || die "run '$0 install' first"
  if ! is_up; then
    down
    [[ ! -e $DIR || -d $DIR/pids ]] || die "$DIR exists and is not test bed state"
    rm -rf "$DIR"
    mkdir -p "$DIR/pids"
    runuser -u $TB_USER -- test -x "$DIR" || die "$ROOT must be readable by every user"
    trap down EXIT
    start >&2
    trap - EXIT
    print_env >"$DIR/env"
  fi
  cat "$DIR/env"
}
