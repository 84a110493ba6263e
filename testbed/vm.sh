#!/usr/bin/env bash
# A real virtual machine in QEMU: Debian 13 with systemd, cloud-init, OpenSSH and s3fs. It can reach only the test bed's S3.
# Usage: vm.sh install | boot FOLDER ADDRESS:PORT
#   boot  runs FOLDER/user-data in a new machine, with its SSH server at ADDRESS:PORT and S3 at 10.0.2.100:9000.
#         The process is the machine, and prints its console. It is emulated, and takes a minute or two to start
NAME=vm
. "$(dirname "$0")/clusters-lib.sh"
IMAGE=${TESTBED_TOOLS:-$HOME/.cache/testbed}/$NAME

make_image() {
  local root=$IMAGE/root
  apt_install debootstrap debian-archive-keyring e2fsprogs genisoimage qemu-system-x86 systemd
  [[ ! -f $IMAGE/disk ]] || return 0
  mkdir -p "$IMAGE"
  rm -rf --one-file-system "$root"
  unshare --mount debootstrap --variant=minbase \
    --include=ca-certificates,cloud-init,curl,dbus,e2fsprogs,kmod,libpam-systemd,linux-image-cloud-amd64,netplan.io,openssh-server,procps,s3fs,sudo,systemd-sysv,udev \
    trixie "$root"
  rm -f "$root"/etc/ssh/ssh_host_* "$root"/var/cache/apt/archives/*.deb
  : >"$root/etc/machine-id"
  echo localhost >"$root/etc/hostname"
  echo '127.0.0.1 localhost' >"$root/etc/hosts"
  # As on Ubuntu, the first login starts the SSH server.
  systemctl --root "$root" disable ssh.service
  systemctl --root "$root" enable ssh.socket
  echo 'datasource_list: [NoCloud]' >"$root/etc/cloud/cloud.cfg.d/90_testbed.cfg"
  cp "$root"/boot/vmlinuz-* "$IMAGE/kernel"
  cp "$root"/boot/initrd.img-* "$IMAGE/initrd"
  mkfs.ext4 -qF -d "$root" "$IMAGE/disk.part" 4G
  mv "$IMAGE/disk.part" "$IMAGE/disk"
  rm -rf --one-file-system "$root"
}

boot() {
  cd "$1"
  echo "instance-id: ${1##*/}" >meta-data
  genisoimage -quiet -output seed.iso -volid cidata -joliet -rock user-data meta-data
  # With a thread per CPU, a guest's kernel and its Java have crashed under QEMU 7.2.
  exec qemu-system-x86_64 -accel tcg,thread=single -smp 2 -m 1G -nodefaults -display none -serial stdio -device virtio-rng-pci \
    -kernel "$IMAGE/kernel" -initrd "$IMAGE/initrd" -append 'root=/dev/vda rw console=ttyS0 quiet' \
    -drive "file=$IMAGE/disk,format=raw,if=virtio,snapshot=on" -drive file=seed.iso,format=raw,if=virtio,readonly=on \
    -nic "user,model=virtio-net-pci,restrict=on,hostfwd=tcp:$2-:22,guestfwd=tcp:10.0.2.100:9000-cmd:socat - TCP4:127.0.0.1:${TESTBED_S3_PORT:-19000}"
}

case ${1:-} in
  install) make_image ;;
  boot) boot "$2" "$3" ;;
  *) die "usage: $0 install | boot FOLDER ADDRESS:PORT" ;;
esac
