# METABEGIN
# X-Env-Layer-Name: plumewatch-card
# X-Env-Layer-Category: image
# X-Env-Layer-Desc: A read-only boot partition and root, with one partition for
#  settings and one for state. The stock read-only layout, image-rota, does not
#  support the Zero 2 W or the Pi 3.
# X-Env-Layer-Version: 1.0.0
# X-Env-Layer-Requires: image-base
# X-Env-Layer-Provides: image
#
# X-Env-VarPrefix: image
#
# X-Env-Var-assetdir: ${DIRECTORY}/../card
# X-Env-Var-assetdir-Desc: Holds the partition table, pre-image.sh and the read-only system's files.
# X-Env-Var-assetdir-Required: n
# X-Env-Var-assetdir-Valid: string
# X-Env-Var-assetdir-Set: y
#
# X-Env-Var-rootfs_type: ext4
# X-Env-Var-rootfs_type-Desc: Tells the initramfs which fsck to carry.
# X-Env-Var-rootfs_type-Required: n
# X-Env-Var-rootfs_type-Valid: keywords:ext4
# X-Env-Var-rootfs_type-Set: y
# METAEND
---
mmdebstrap:
  packages:
    - dosfstools
    - e2fsprogs
    - initramfs-tools
