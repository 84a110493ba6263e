#!/usr/bin/env bash
# The first process of a stand-in VM, in namespaces of its own: an sshd with its own keys, and then the user data, as
# cloud-init would run it. It lasts until its input ends or it is turned off. Arguments: FOLDER ADDRESS:PORT GPUS
set -euo pipefail
(($$ == 1)) || { echo 'this must be the first process of new namespaces' >&2 && exit 1; }
dir=$1
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

mkdir "$dir/bin"
cp -a /etc "$dir/etc"
for program in shutdown reboot halt mount s3fs service; do
  printf '#!/bin/sh\necho "%s $*" >>%s/calls\n' $program "$dir" >"$dir/bin/$program"
done
cat >"$dir/bin/poweroff" <<END
#!/bin/sh
touch $dir/off; kill \$(cat /run/main.pid)
END
cat >"$dir/bin/systemctl" <<'END'
#!/bin/sh
kill -HUP "$(cat /run/sshd.pid)"
END
# Late versions print their settings in mixed case.
cat >"$dir/bin/sshd" <<'END'
#!/bin/sh
/usr/sbin/sshd "$@" | sed 's/^hostkey /HostKey /'
END
cat >"$dir/bin/mountpoint" <<END
#!/bin/sh
grep -qF " \$2 " $dir/calls
END
cat >"$dir/bin/nvidia-smi" <<END
#!/bin/sh
[ "\$1" != -L ] || for i in \$(seq $3); do echo "GPU \$((i - 1)): Tesla T4 (UUID: GPU-0000000\$i)"; done
END
chmod +x "$dir"/bin/*
for folder in /run /home /root /mnt /var/lib /var/log /var/mail /usr/local; do mount -n -t tmpfs -o mode=755 tmpfs $folder; done
mount -n --bind "$dir/etc" /etc
cp -a "$dir/bin" /usr/local/bin
hash -r

rm -rf /etc/ssh/ssh_host_* /etc/profile.d
for type in ecdsa ed25519; do ssh-keygen -q -t $type -N '' -f /etc/ssh/ssh_host_${type}_key; done
sed -i 's/^root:[^:]*/root:*/' /etc/shadow
printf '%s\n' "ListenAddress $2" 'PasswordAuthentication no' "SetEnv PATH=$PATH" >/etc/ssh/sshd_config
mkdir /run/sshd
/usr/sbin/sshd -E "$dir/sshd.log"
until [[ -s /run/sshd.pid ]]; do sleep 0.05; done

cat <&0 >/dev/null &
echo $! >/run/main.pid
[[ ! -f $dir/user-data ]] || bash "$dir/user-data"
wait
