# For rpi-image-gen 2.8. docs/flashing.md has the command, and how to choose another board.
device:
  layer: rpi4
  hostname: plumewatch
  user1: pi
  # The account has no password, so only an SSH key from `plumewatch provision` opens it.
  user1sudo: nopasswd

image:
  layer: plumewatch-card
  name: plumewatch-${IGconf_device_class}

layer:
  node: plumewatch-node

ssh:
  pubkey_only: y

locale:
  timezone: Etc/UTC

# A power cut during an unattended bootloader update would mean a drive.
rpisec:
  eepromupd: n

# The scanner would be fetched with curl and run unchecked.
sbom:
  enable: n
