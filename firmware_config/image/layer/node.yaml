# METABEGIN
# X-Env-Layer-Name: plumewatch-node
# X-Env-Layer-Category: application
# X-Env-Layer-Desc: Raspberry Pi OS Trixie with Plumewatch, picamera2, SSH,
#  and NetworkManager for Ethernet, Wi-Fi and 4G.
# X-Env-Layer-Version: 1.0.0
# X-Env-Layer-Requires: debian-trixie-arm64,rpi-debian-trixie,systemd-timesyncd,
#  network-manager,openssh-server,wireless-regulatory,ca-certificates
#
# X-Env-VarPrefix: plumewatch
#
# X-Env-Var-project: ${DIRECTORY}/../../..
# X-Env-Var-project-Desc: The Plumewatch checkout to install.
# X-Env-Var-project-Required: n
# X-Env-Var-project-Valid: string
# X-Env-Var-project-Set: y
# METAEND
---
mmdebstrap:
  packages:
    - avahi-daemon
    - dbus
    - iw
    - libnss-mdns
    - libnss-myhostname
    - modemmanager
    - nano
    - python3-numpy
    - python3-picamera2
    - python3-venv
    - usb-modeswitch
    - wpasupplicant
  customize-hooks:
    - |-
      set -eu
      mkdir "$1/tmp/plumewatch"
      tar -C "$IGconf_plumewatch_project" -c --exclude=__pycache__ \
        pyproject.toml README.md edge export systemd firmware_config/install.sh firmware_config/system |
        tar -C "$1/tmp/plumewatch" -x --no-same-owner
      chroot "$1" /tmp/plumewatch/firmware_config/install.sh
      rm -r "$1/tmp/plumewatch"
