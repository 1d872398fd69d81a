#!/bin/sh
# Unpacks Debian Trixie's libcamera, with a virtual camera, and picamera2 into the folder $1.
# Runs on Debian, and changes nothing outside that folder.
set -eu
mkdir -p "$1"
root=$(realpath "$1")
apt=$root/.apt
mkdir -p "$apt/lists/partial" "$apt/cache/archives/partial"
: >"$apt/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian trixie main" \
    >"$apt/sources.list"
private_apt() {
    apt-get -qq -o Dir::Etc::sourceparts=- -o Dir::Etc::sourcelist="$apt/sources.list" \
        -o Dir::State::lists="$apt/lists" -o Dir::State::status="$apt/status" -o Dir::Cache="$apt/cache" "$@"
}
private_apt update
private_apt install -y -d --no-install-recommends python3 python3-libcamera libcamera-ipa python3-numpy \
    python3-pil python3-prctl python3-jsonschema python3-libarchive-c
for package in "$apt"/cache/archives/*.deb; do dpkg-deb -x "$package" "$root"; done
rm -r "$apt"
ln -sfn usr/lib "$root/lib"
ln -sfn usr/lib64 "$root/lib64"
mkdir -p "$root/tmp" "$root/dev" "$root/proc" "$root/sys" "$root/project"

"${PYTHON:-python3}" -m pip install -q --upgrade --target "$root/site" --python-version 3.13 \
    --only-binary=:all: --no-deps picamera2==0.3.38 piexif simplejpeg videodev2 av tqdm OpenEXR
# Screens and raw files play no part.
mkdir -p "$root/site/pidng"
echo "from unittest.mock import MagicMock as _Any; __getattr__ = lambda name: _Any()" |
    tee "$root/site/kms.py" "$root/site/pidng/camdefs.py" >"$root/site/pidng/core.py"

mkdir -p "$root/usr/share/libcamera/pipeline/virtual"
cat >"$root/usr/share/libcamera/pipeline/virtual/virtual.yaml" <<YAML
"Virtual0":
  test_pattern: bars
  supported_formats:
  - {width: 1280, height: 960, frame_rates: [30]}
  - {width: 640, height: 480, frame_rates: [30]}
YAML
