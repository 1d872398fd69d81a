#!/bin/sh
# Installs the real programs that the tests talk to, where this machine allows it.
# A test whose program is missing is skipped, and says so.
set -u
PATH=$PATH:/usr/sbin

missing=
for pair in mosquitto:mosquitto ffmpeg:ffmpeg chromium:chromium openssl:openssl systemd-analyze:systemd shellcheck:shellcheck ssh-keygen:openssh-client; do
    command -v "${pair%:*}" >/dev/null || missing="$missing ${pair#*:}"
done
if [ -n "$missing" ]; then
    [ "$(id -u)" = 0 ] && as_root=env || as_root="sudo -n env"
    # shellcheck disable=SC2086
    { $as_root apt-get update -qq &&
        $as_root DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null; } ||
        echo "Could not install:$missing. Tests that need them will be skipped." >&2
fi

if ! command -v mediamtx >/dev/null && [ ! -x .tools/mediamtx/bin/mediamtx ]; then
    micromamba create --quiet --yes --prefix "$PWD/.tools/mediamtx" --channel conda-forge mediamtx ||
        echo "Could not install MediaMTX with micromamba. The RTSP tests will be skipped." >&2
fi
