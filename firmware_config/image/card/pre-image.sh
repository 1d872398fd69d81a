#!/bin/sh
# Makes the built system in $1 fit for a read-only root, and writes its partition table to the folder $2.
# rpi-image-gen runs it in this folder, once nothing more needs the network.
set -eu
umask 022
root=$1
output=$2

disk=$(od -An -N4 -tx4 /dev/urandom | tr -d ' ')
fill_in() {
    sed -e "s/@DISK@/$disk/g" -e "s|@NAME@|${IGconf_image_name:?}.${IGconf_image_suffix:?}|g" "$1"
}
fill_in genimage.cfg.in >"$output/genimage.cfg"
find files -type f | while read -r file; do
    target=$root/${file#files/}
    mkdir -p "${target%/*}"
    fill_in "$file" >"$target"
done
chmod 755 "$root/usr/local/lib/plumewatch/mount-state"

# panic: reboot rather than wait for a person. net.ifnames: the port is eth0 on every board.
echo "console=serial0,115200 console=tty1 root=PARTUUID=$disk-02 ro rootwait fsck.repair=yes" \
    "panic=10 net.ifnames=0" >"$root/boot/firmware/cmdline.txt"

mkdir -p "$root/state" "$root/var/lib/plumewatch" "$root/var/lib/systemd/timesync" "$root/var/lib/systemd/linger"
ln -sfn ../run/NetworkManager/resolv.conf "$root/etc/resolv.conf"
# Every card is written from this image, so it must hold no identity.
rm -f "$root/etc/hostname"
: >"$root/etc/machine-id"
ln -sfn /etc/machine-id "$root/var/lib/dbus/machine-id"

# These would write to the root, or spend a metered link on package lists.
for unit in apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer \
    console-setup.service keyboard-setup.service \
    systemd-random-seed.service systemd-rfkill.service systemd-rfkill.socket systemd-pstore.service; do
    ln -sfn /dev/null "$root/etc/systemd/system/$unit"
done
mkdir -p "$root/etc/systemd/system/sysinit.target.wants"
ln -sfn ../plumewatch-state.service "$root/etc/systemd/system/sysinit.target.wants/"
