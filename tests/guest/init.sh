#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. It puts a root together, and hands over to systemd,
# which runs /share/run.sh and powers off.
set -e
/bin/busybox --install -s /bin
for module in /modules/*; do insmod "$module"; done

mount -t tmpfs -o mode=755 root /new
cd /new
mkdir -p usr layers/host layers/changes layers/work tests share etc/systemd/system \
  proc sys dev run var root
mkdir -m 1777 tmp var/tmp
options=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o $options,ro,cache=loose usr layers/host
mount -t 9p -o $options,ro,cache=loose tests tests
mount -t 9p -o $options share share
cp -a share/package/usr/. layers/changes
mount -t overlay -o lowerdir=layers/host,upperdir=layers/changes,workdir=layers/work usr usr
for name in bin sbin lib lib64; do ln -s usr/$name $name; done

cp usr/share/base-passwd/passwd.master etc/passwd
cp usr/share/base-passwd/group.master etc/group
echo 0123456789abcdef0123456789abcdef >etc/machine-id
echo guest >etc/hostname
echo 127.0.0.1 localhost guest >etc/hosts
cat >etc/systemd/system/tests.service <<END
[Unit]
Wants=dbus.socket
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
Type=oneshot
ExecStart=sh -c 'bash -e /share/run.sh >/share/output 2>&1 && touch /share/passed'
END
exec switch_root /new /lib/systemd/systemd --unit=tests.service
