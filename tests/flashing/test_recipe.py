"""The installer, its units and the image recipe, before anything is built."""

import os
import shutil
import subprocess

import pytest
from support.arm import PROJECT
from support.image_recipe import BOARDS, SOURCE, Recipe, engine
from support.mosquitto import program

FIRMWARE = PROJECT / "firmware_config"
FILES = [path for path in FIRMWARE.rglob("*") if path.is_file()]


def test_scripts_pass_shellcheck_and_can_be_run():
    scripts = [path for path in FILES if path.read_bytes().startswith(b"#!")]
    subprocess.run([program("shellcheck"), *scripts], check=True)
    # The builder skips a hook that is not executable, with only a warning.
    assert len(scripts) >= 5 and all(os.access(script, os.X_OK) for script in scripts)


def test_units_have_no_misspelt_key_and_no_cycle(tmp_path):
    shutil.copytree("/usr/lib/systemd/system", tmp_path / "usr/lib/systemd/system", symlinks=True)
    units = tmp_path / "etc/systemd/system"
    (units / "plumewatch.service.d").mkdir(parents=True)
    shutil.copy(FIRMWARE / "system/needs-settings.conf", units / "plumewatch.service.d")
    services = [path for path in FILES if path.suffix == ".service"] + [
        PROJECT / "systemd/plumewatch.service"
    ]
    for service in services:
        text = service.read_text().replace("@DISK@", "0a1b2c3d")
        (units / service.name).write_text(text)
        for line in text.splitlines():
            if line.startswith("Exec"):
                stand_in = tmp_path / line.partition("=")[2].split()[0].lstrip("-/")
                stand_in.parent.mkdir(parents=True, exist_ok=True)
                stand_in.touch(0o755)
    verify = [program("systemd-analyze"), "verify", f"--root={tmp_path}", "--recursive-errors=no", "--man=no"]
    subprocess.run([*verify, *(service.name for service in services)], check=True)


@pytest.mark.parametrize(
    ("wheel", "cause"), [("model.pwm", "not a Plumewatch wheel"), ("plumewatch-0.whl", "no such")]
)
def test_installer_refuses_a_wrong_file_before_it_changes_anything(wheel, cause):
    done = subprocess.run([FIRMWARE / "install.sh", wheel], capture_output=True, text=True)
    assert done.returncode == 1 and cause in done.stderr


@pytest.mark.heavy
def test_layers_pass_the_builders_lint():
    assert [engine("metadata", "--lint", layer).strip() for layer in SOURCE.glob("layer/*")] == ["OK", "OK"]


@pytest.mark.heavy
@pytest.mark.parametrize("board", BOARDS)
def test_builder_resolves_the_recipe_for_every_board(board, tmp_path):
    recipe = Recipe(board, tmp_path)
    assert board.endswith(recipe.variables["IGconf_image_name"].removeprefix("plumewatch-"))
    kernel = "linux-image-rpi-2712" if board == "rpi5" else "linux-image-rpi-v8"
    assert {kernel, "python3-picamera2", "network-manager", "modemmanager"} <= recipe.packages
    assert not recipe.variables.keys() & {"IGconf_device_user1pass", "IGconf_device_user1passhash"}
    assert recipe.variables["IGconf_ssh_pubkey_only"] == "y"
