#!/bin/sh
# Installs or upgrades Plumewatch as a service. Settings and state are kept.
#
#   sudo firmware_config/install.sh [WHEEL]
#
# Without a wheel it installs the checkout that it lies in. The image build runs it too.
set -eu
umask 022

here=$(dirname "$(realpath "$0")")
project=$(dirname "$here")
home=/opt/plumewatch
settings=/etc/plumewatch/plumewatch.toml
units=/usr/local/lib/systemd/system
# /tmp may be a small piece of RAM.
work=$home/work

say() { echo "plumewatch: $*" || true; }
fail() {
    say "$*" >&2
    exit 1
}
booted() { [ -d /run/systemd/system ] && ! systemd-detect-virt --quiet --chroot; }

check_machine() {
    [ "$(id -u)" = 0 ] || fail "run this with sudo"
    case $(dpkg --print-architecture 2>/dev/null) in
    arm64 | amd64) ;;
    *) fail "needs 64-bit Raspberry Pi OS or Debian: onnxruntime has no 32-bit build" ;;
    esac
    if command -v python3 >/dev/null; then
        /usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
            fail "needs Python 3.11, which comes with Bookworm or later"
    fi
    [ "$(findmnt -no SOURCE / 2>/dev/null)" != overlayroot ] ||
        fail "changes would be lost at the next boot: turn the overlay file system off in raspi-config"
}

unlock_root() {
    locked=no
    if [ ! -w /opt ]; then
        mount -o remount,rw /
        locked=yes
    fi
}

finish() {
    rm -rf "$work"
    sync -f "$home"
    if [ "$locked" = yes ]; then
        mount -o remount,ro / || say "the root file system stays writable until you reboot"
    fi
}

installed() { [ "$(dpkg-query -Wf '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }

install_packages() {
    # apt pairs picamera2 with the right libcamera, which pip cannot.
    wanted="ca-certificates python3-numpy python3-venv"
    if grep -Eqrs '^[^#]*archive\.raspberrypi\.' /etc/apt/sources.list /etc/apt/sources.list.d; then
        wanted="$wanted python3-picamera2"
    else
        say "this is not Raspberry Pi OS, so picamera2 is left out; USB and network cameras work"
    fi
    set --
    for package in $wanted; do installed "$package" || set -- "$@" "$package"; done
    if [ $# -gt 0 ]; then
        apt-get -qq update
        DEBIAN_FRONTEND=noninteractive apt-get -qqy install --no-install-recommends "$@"
    fi
}

# Two environments take turns, so that the running one is never changed.
build_spare() {
    running=$(readlink "$home/venv" || true)
    if [ "$running" = a ]; then spare=b; else spare=a; fi
    rm -rf "${home:?}/$spare"
    mkdir "$home/$spare"
    # Starting from the running one's libraries saves their download. pip replaces files, never edits them.
    [ -z "$running" ] || cp -al "$home/$running/lib" "$home/$spare/"
    /usr/bin/python3 -m venv --system-site-packages "$home/$spare"

    # apt's picamera2 is compiled against apt's NumPy, and newer OpenCV wheels need NumPy 2.
    numpy=$(/usr/bin/python3 -c 'from importlib.metadata import version; print(version("numpy"))')
    set -- "numpy==$numpy"
    case $numpy in 1.*) set -- "$@" "opencv-python-headless<4.12" ;; esac

    if [ -z "$wheel" ]; then
        spare_pip wheel --no-deps --wheel-dir "$work" "$project"
        wheel=$(echo "$work"/plumewatch-*.whl)
    fi
    # The code may have changed under the same version number.
    spare_pip install --force-reinstall --no-deps "$wheel"
    spare_pip install --only-binary=:all: "$wheel" "$@"
}

spare_pip() {
    TMPDIR=$work "$home/$spare/bin/python" -Im pip --quiet --no-cache-dir --disable-pip-version-check "$@" ||
        fail "pip failed; the installed version is unchanged"
}

try_spare() {
    "$home/$spare/bin/python" -I - <<'PYTHON' || fail "the new version fails its test; the installed one is unchanged"
import importlib.util

import plumewatch.firstboot.__main__
import plumewatch.node.process

plumewatch.load_model().self_test()
if importlib.util.find_spec("picamera2"):
    import picamera2
PYTHON
}

install_system_files() {
    [ ! -e "$units/plumewatch.service" ] || cp "$units/plumewatch.service" "$work/"
    put 644 "$units" "$project"/systemd/*.service "$project"/systemd/*.path "$here"/system/*.service
    put 644 "$units/plumewatch.service.d" "$here/system/needs-settings.conf"
    put 644 /etc/systemd/system.conf.d "$here/system/50-plumewatch-watchdog.conf"
    put 644 /etc/udev/rules.d "$here/system/60-plumewatch-camera.rules"
    put 644 /etc/sysusers.d "$project/systemd/plumewatch.sysusers.conf"
    put 755 /usr/local/lib/plumewatch "$here/system/activate"
    put 755 /usr/local/sbin "$here/system/plumewatch-reconfigure"
    ln -sfn "$home/venv/bin/plumewatch" /usr/local/bin/plumewatch
    systemd-sysusers plumewatch.sysusers.conf
    # Files made in it take its group, so that the service can read them.
    install -d -m 2755 -g plumewatch /etc/plumewatch
    systemctl --quiet enable plumewatch.service plumewatch-recover.path plumewatch-firstboot.service \
        plumewatch-activate.service plumewatch-confirm.service
}

# put MODE FOLDER FILE...: a power cut leaves each file old or new, never empty.
put() {
    mode=$1 folder=$2
    shift 2
    for file; do
        install -D -m "$mode" "$file" "$folder/.unfinished"
        sync "$folder/.unfinished"
        mv "$folder/.unfinished" "$folder/${file##*/}"
    done
}

switch_to() {
    sync -f "$home"
    ln -sfn "$1" "$work/venv"
    mv -T "$work/venv" "$home/venv"
}

restart() {
    systemctl daemon-reexec
    udevadm control --reload || true
    udevadm trigger --subsystem-match=dma_heap || true
    systemctl start plumewatch-recover.path
    # The unit is Type=notify, so this waits until the node is watching.
    if ! systemctl restart plumewatch.service; then
        [ -n "$running" ] || fail "the node does not start: see journalctl -u plumewatch"
        switch_to "$running"
        put 644 "$units" "$work/plumewatch.service"
        systemctl daemon-reload
        systemctl restart plumewatch.service || true
        fail "the new version does not start, so the old one is back: see journalctl -u plumewatch"
    fi
}

case ${1-} in
-h | --help) exec sed -n '2,6s/^# \?//p' "$0" ;;
"") wheel= ;;
*)
    case ${1##*/} in plumewatch-*.whl) ;; *) fail "$1: not a Plumewatch wheel" ;; esac
    [ -f "$1" ] || fail "$1: no such file"
    wheel=$(realpath "$1")
    ;;
esac
check_machine
# A dropped SSH connection must not stop an upgrade half-way.
trap '' HUP PIPE
exec 9</opt
flock -n 9 || fail "another install is running"
unlock_root
trap finish EXIT
trap 'exit 1' INT TERM
rm -rf "$work"
mkdir -p "$work"
[ -L "$home/venv" ] || [ ! -e "$home/venv" ] || fail "$home/venv was not made by this script; move it away"

install_packages
say "installing into $home"
build_spare
try_spare
install_system_files
switch_to "$spare"
if booted; then restart; fi
say "installed: $("$home/venv/bin/plumewatch" --version)"
[ -e "$settings" ] || say "no settings yet: run plumewatch provision /boot/firmware, then reboot"
