"""The image, as near as it can be built and booted without a Pi. Needs root; takes many minutes."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
from support.arm import PROJECT, build_wheel
from support.card_image import BROKER, booted, build_system, make_image, on_boot_partition
from support.image_recipe import Recipe
from support.mosquitto import Mosquitto

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(7200)]
PATIENCE = 1800
NODE = "ridge_3"
ACCESS = "for place in / /boot/firmware; do findmnt -no OPTIONS $place | cut -c-2; done"


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(10)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    work = tmp_path_factory.mktemp("image")
    recipe = Recipe("rpizero2w", work)
    build_system(recipe, work / "root")
    yield make_image(recipe, work / "root", work), work / "root"
    shutil.rmtree(work)


def test_image_holds_no_password_and_no_identity(built):
    _, root = built
    assert all(line.split(":")[1][0] in "*!" for line in (root / "etc/shadow").read_text().splitlines())
    assert not list(root.glob("etc/ssh/ssh_host_*")) and not list(root.glob("etc/plumewatch/*"))
    assert not (root / "etc/machine-id").read_text()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Mosquitto(tmp_path_factory.mktemp("broker"), users={NODE: "first-secret", "test": "test"}) as server:
        yield server


@pytest.fixture(scope="module")
def card(provision, ssh_key, tmp_path_factory):
    def card(password, *network):
        folder = tmp_path_factory.mktemp("card")
        options = ["--broker", BROKER, "--broker-password", password, "--ssh-key", f"{ssh_key}.pub"]
        provision(folder, "--node", NODE, "--camera", "picamera", *network, *options)
        return folder / "plumewatch"

    return card


@pytest.fixture(scope="module")
def power_on(built, card, server, ssh_key):
    """Boots the one card that all these tests share, and waits for its node and for SSH."""
    image, root = built
    on_boot_partition("mcopy", image, "-s", card("first-secret"), "::").check_returncode()

    @contextmanager
    def power_on():
        server.restart()  # Forgets what the last boot retained.
        heard = server.listen(user="test")
        with booted(image, root, server.port, ssh_key) as node:
            heard.wait(f"plumewatch/{NODE}/camera/fault", b"ON", PATIENCE)  # There is no camera.
            eventually(lambda: node.run("test ! -e /etc/plumewatch/unconfirmed")[0] == 0)
            yield node

    return power_on


def archive(*paths):
    return subprocess.check_output(["tar", "-c", *(part for p in paths for part in ("-C", p.parent, p.name))])


def test_first_boot_is_clean_and_read_only_and_takes_remote_changes(power_on, card, server):
    with power_on() as node:
        assert node("systemctl --failed --no-legend") == ""
        assert node("hostname") == "ridge-3"
        assert node(ACCESS) == "ro\nro"
        assert node("findmnt -no FSTYPE /var/lib/plumewatch; findmnt -no FSTYPE /var/log") == "ext4\ntmpfs"
        assert node("systemctl show --value -p RuntimeWatchdogUSec") == "14s"
        assert "plumewatch" not in node("sudo ls /boot/firmware")

        apply = "sudo plumewatch-reconfigure --patience 1 /tmp/plumewatch"
        reconfigure = f"tar -xC /tmp && {apply}"
        status, output = node.run(reconfigure, archive(card("mistyped-secret")))
        assert status == 1 and "old settings are kept" in output, output
        # This address cuts the node off, SSH included, until it goes back by itself.
        node("tar -xC /tmp", archive(card("first-secret", "--address", "192.0.2.9/24")))
        node(f"sh -c '{apply}; echo $? >/tmp/status' >/dev/null 2>&1 &")
        eventually(lambda: node.run("cat /tmp/status") == (0, "1"))

        server.users[NODE] = "second-secret"
        server.restart()
        node(reconfigure, archive(card("second-secret", "--address", "10.0.2.15/24", "--dns", "10.0.2.99")))
        assert "-secret" not in node("sudo journalctl")
        node("sudo touch /var/lib/plumewatch/kept; sync")

    with power_on() as node:  # With the new password, and the same host key.
        node("sudo test -e /var/lib/plumewatch/kept")
        assert "plumewatch-ethernet" in node("nmcli -g NAME connection show --active")
        assert "nameserver 10.0.2.99" in node("cat /etc/resolv.conf")


def test_upgrade_that_does_not_start_is_undone_and_a_good_one_is_kept(power_on, tmp_path):
    wheel = build_wheel(tmp_path)
    install = f"sudo /tmp/firmware_config/install.sh /tmp/{wheel.name}"
    spoil = "sed -i s/Type=notify/ExecStartPre=false/ /tmp/systemd/plumewatch.service"
    files = archive(PROJECT / "firmware_config", PROJECT / "systemd", wheel)
    with power_on() as node:
        status, output = node.run(f"tar -xC /tmp && {spoil} && {install}", files)
        assert status == 1 and "the old one is back" in output, output
        assert node("systemctl is-active plumewatch; readlink /opt/plumewatch/venv") == "active\na"
        node(f"tar -xC /tmp && {install}", files)
        assert node("systemctl is-active plumewatch; readlink /opt/plumewatch/venv") == "active\nb"
        assert node(ACCESS) == "ro\nro"


def test_wiped_state_partition_does_not_stop_the_node(power_on, built):
    image, _ = built
    size = image.stat().st_size
    os.truncate(image, 512 * int(subprocess.check_output(["partx", "-go", "START", "-n", "4", image])))
    os.truncate(image, size)
    with power_on() as node:
        assert node("findmnt -no FSTYPE /var/lib/plumewatch") == "tmpfs"
