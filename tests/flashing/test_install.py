"""install.sh in an emulated arm64 Bookworm, and the node that it installs. Needs root; takes many minutes."""

import shutil
import subprocess
import zipfile

import pytest
from support.arm import NICE, PROJECT, build_wheel, debian_root, inside, run_with_arm, start_with_arm
from support.footage import save_video

from plumewatch.synthetic.scenery import SyntheticScene

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(3600)]
INSTALL = "/srv/checkout/firmware_config/install.sh"


def chroot(root, command):
    return run_with_arm(inside(root, f'chroot "$1" {command}'))


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("stock") / "root"
    stock = debian_root(
        "root-stock", "bookworm", ["ca-certificates", "python3", "systemd", "systemd-sysv", "udev"]
    )
    subprocess.run([*NICE, "cp", "-a", stock, root], check=True)
    for folder in ("edge", "export", "firmware_config", "systemd"):
        shutil.copytree(PROJECT / folder, root / "srv/checkout" / folder)
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(PROJECT / file, root / "srv/checkout")
    status, output = chroot(root, INSTALL)
    assert status == 0 and "no settings yet" in output, output
    yield root
    shutil.rmtree(root)


def test_installed_node_takes_its_card_and_reports_a_fire(root, provision, mosquitto):
    scene = SyntheticScene(fire_at=2, size=(320, 240))
    save_video(root / "srv/fire.mp4", [scene.frame(step / 2) for step in range(60)], rate=2)
    (root / "boot/firmware").mkdir()
    provision(
        root / "boot/firmware", "--node", "barn", "--broker", mosquitto.url, "--camera", "/srv/fire.mp4"
    )
    heard = mosquitto.listen()
    script = """chroot "$1" /opt/plumewatch/venv/bin/python -m plumewatch.firstboot take
        chroot "$1" install -d -o plumewatch /var/lib/plumewatch
        chroot "$1" setpriv --reuid plumewatch --regid plumewatch --clear-groups \
            /usr/local/bin/plumewatch run --state-dir /var/lib/plumewatch"""
    assert start_with_arm(inside(root, script)).wait() == 0
    assert heard.wait_json("plumewatch/barn/camera/event", lambda event: event["kind"] == "fire")
    assert not list((root / "boot/firmware").iterdir())
    assert (root / "etc/systemd/system/multi-user.target.wants/plumewatch.service").is_symlink()
    assert not list(root.glob("opt/plumewatch/a/lib/*/site-packages/numpy")), "picamera2 needs apt's NumPy"


def test_upgrade_keeps_settings_and_state_and_a_broken_one_changes_nothing(root, tmp_path):
    kept = [root / "etc/plumewatch/plumewatch.toml", root / "var/lib/plumewatch/outbox-entry"]
    for file in kept:
        file.parent.mkdir(exist_ok=True)
        file.write_text("kept")
    built = build_wheel(tmp_path)

    def install_with(member, content):
        with zipfile.ZipFile(built) as old, zipfile.ZipFile(root / "srv" / built.name, "w") as new:
            for name in old.namelist():
                new.writestr(name, content if name == member else old.read(name))
        return chroot(root, f"{INSTALL} /srv/{built.name}")

    def running(member):
        return (
            (root / "opt/plumewatch" / (root / "opt/plumewatch/venv").readlink())
            .joinpath("lib/python3.11/site-packages", member)
            .read_bytes()
        )

    model = running("plumewatch/default.pwm")
    status, output = install_with("plumewatch/default.pwm", b"damaged")
    assert status == 1 and "unchanged" in output, output
    assert running("plumewatch/default.pwm") == model

    status, output = install_with("plumewatch/py.typed", b"newer")
    assert status == 0, output
    assert running("plumewatch/py.typed") == b"newer"
    assert [file.read_text() for file in kept] == ["kept", "kept"]
