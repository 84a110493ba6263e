#!/usr/bin/env bash
# Six real OpenSSH servers, each with its own host name, host key, home and processes.
#   tb-one, tb-two  plain
#   tb-noisy        banner, and a .bashrc that writes to stdout and stderr; tar is BSD's
#   tb-jump         jump host
#   tb-inner        reachable only through tb-jump; BusyBox's tools and no Perl, as on Alpine
#   tb-extra        also lets in "tbsecure" with a password and a one-time code, and root with the key
# Usage: sshd.sh install | up | down
NAME=sshd
. "$(dirname "$0")/clusters-lib.sh"

ONE=$((PORT_BASE + 1)) TWO=$((PORT_BASE + 2))
NOISY=$((PORT_BASE + 3)) JUMP=$((PORT_BASE + 4)) INNER=$((PORT_BASE + 5))
EXTRA=$((PORT_BASE + 6)) PASSWORD=testbed-password TOTP=KRSXG5DCMVSFGZLDOJSXIS3FPE

# The extra user and the PAM rules exist only inside the box.
start_extra() {
  local d=$DIR/tb-extra file
  box_start tb-extra host
  { cat /etc/passwd; getent passwd $TB_USER | sed "s/^$TB_USER/tbsecure/"; } >"$d/passwd"
  printf '%s:%s:19000::::::\n' root '*' $TB_USER '*' tbsecure "$(openssl passwd -6 $PASSWORD)" >"$d/shadow"
  printf '%s\n' 'auth required pam_unix.so' 'auth required pam_google_authenticator.so' \
    'account required pam_permit.so' 'session required pam_permit.so' >"$d/pam"
  printf '%s\n" TOTP_AUTH\n' $TOTP | install -m 600 -o $TB_USER /dev/stdin "$d/home/.google_authenticator"
  for file in passwd shadow; do in_box tb-extra mount --bind "$d/$file" /etc/$file; done
  in_box tb-extra mount --bind "$d/pam" /etc/pam.d/sshd
  sshd_start tb-extra $EXTRA $EXTRA "AllowUsers tbsecure root
UsePAM yes
StrictModes no
Match User tbsecure
  AuthenticationMethods keyboard-interactive
Match User root
  AuthorizedKeysFile $KEYS/id_ed25519.pub"
}

# stand_in BOX PROGRAM NAME...: in the box, those names lead to the program.
stand_in() {
  local box=$1 program=$2 name; shift 2
  mkdir -p "$DIR/$box/bin"
  for name; do ln -s "$program" "$DIR/$box/bin/$name"; done
  in_box "$box" mount --bind "$DIR/$box/bin" /usr/local/bin
}

start() {
  local port applets
  for port in $ONE $TWO $NOISY; do listening "$port" && die "port $port is in use"; done
  box_start tb-one host
  sshd_start tb-one $ONE $ONE
  box_start tb-two host
  sshd_start tb-two $TWO $TWO

  box_start tb-noisy host
  echo '*** Authorised users only. Maintenance on Sunday 02:00. ***' >"$DIR/banner"
  cat >"$DIR/tb-noisy/home/.bashrc" <<'END'
echo "Welcome to the cluster! 3 modules loaded."
echo "WARNING: your home quota is 97% full" >&2
printf '\033[32mno newline here\033[0m'
END
  echo '. ~/.bashrc' >"$DIR/tb-noisy/home/.bash_profile"
  stand_in tb-noisy /usr/bin/bsdtar tar
  sshd_start tb-noisy $NOISY $NOISY "Banner $DIR/banner"

  box_start tb-jump private
  sshd_start tb-jump 22 $JUMP
  box_start tb-inner tb-jump
  mapfile -t applets < <(busybox --list)
  stand_in tb-inner /bin/busybox "${applets[@]}" perl
  sshd_start tb-inner $INNER $INNER '' 'ProxyJump tb-jump'
  start_extra
}

healthy() {
  local host
  for host in tb-one tb-two tb-noisy tb-inner tb-extra; do
    ssh -n -F "$KEYS/ssh_config" -o ConnectTimeout=5 $host true || return 1
  done
}

print_env() {
  ssh_env
  echo "export TESTBED_SSH_PORT_ONE=$ONE"
  echo "export TESTBED_SSH_PORT_TWO=$TWO"
  echo "export TESTBED_SSH_PORT_NOISY=$NOISY"
  echo "export TESTBED_SSH_PORT_JUMP=$JUMP"
  echo "export TESTBED_SSH_PORT_INNER=$INNER"
  echo "export TESTBED_SSH_PORT_EXTRA=$EXTRA TESTBED_SSH_PASSWORD=$PASSWORD TESTBED_SSH_TOTP=$TOTP"
}

case ${1:-} in
  install) apt_install openssh-server openssh-client openssl libpam-google-authenticator python3 busybox-static libarchive-tools ;;
  up | down) "$1" ;;
  *) die "usage: $0 install | up | down" ;;
esac
