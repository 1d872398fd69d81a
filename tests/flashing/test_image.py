"""The image, as near as it can be built and booted without a Pi. Needs root; takes many minutes."""

import io
import shutil
import subprocess
import tarfile
import time

import pytest
from support.card_image import BROKER, booted, build_system, make_image, on_boot_partition
from support.image_recipe import Recipe
from support.mosquitto import Mosquitto

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(7200)]
PATIENCE = 1800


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


def test_card_boots_read_only_is_changed_remotely_and_survives_damage(built, provision, ssh_key, tmp_path):
    image, root = built

    def card(password):
        options = ["--broker", BROKER, "--broker-password", password, "--ssh-key", f"{ssh_key}.pub"]
        provision(
            tmp_path, "--node", "ridge_3", "--camera", "picamera", "--address", "10.0.2.15/24", *options
        )
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(tmp_path / "plumewatch", "plumewatch")
        return archive.getvalue()

    card("first-secret")
    on_boot_partition("mcopy", image, "-s", tmp_path / "plumewatch", "::").check_returncode()
    reconfigure = "tar -xC /tmp && sudo plumewatch-reconfigure --patience 1 /tmp/plumewatch"
    with Mosquitto(tmp_path / "broker", users={"ridge_3": "first-secret", "test": "test"}) as server:
        heard = server.listen(user="test")
        with booted(image, root, server.port, ssh_key) as node:
            heard.wait("plumewatch/ridge_3/camera/fault", b"ON", PATIENCE)  # There is no camera.
            eventually(lambda: node.run("test ! -e /etc/plumewatch/unconfirmed")[0] == 0)
            assert node("systemctl --failed --no-legend") == ""
            assert node("hostname") == "ridge-3"
            assert node("nmcli -g NAME connection show --active").startswith("plumewatch-ethernet")
            assert node("for m in / /boot/firmware; do findmnt -no OPTIONS $m | cut -c-2; done") == "ro\nro"
            assert (
                node("findmnt -no FSTYPE /var/lib/plumewatch; findmnt -no FSTYPE /var/log") == "ext4\ntmpfs"
            )
            assert node("systemctl show --value -p RuntimeWatchdogUSec") == "14s"
            assert "plumewatch" not in node("sudo ls /boot/firmware")

            status, output = node.run(reconfigure, card("mistyped-secret"))
            assert status == 1 and "old settings are kept" in output, output
            server.users["ridge_3"] = "second-secret"
            server.restart()
            node(reconfigure, card("second-secret"))
            assert "secret" not in node("sudo journalctl")
            node("sudo touch /var/lib/plumewatch/kept; sync")

        server.restart()
        heard.messages.clear()
        with booted(image, root, server.port, ssh_key) as node:
            heard.wait("plumewatch/ridge_3/availability", b"online", PATIENCE)
            eventually(lambda: node.run("true")[0] == 0)  # With the same host key.
            node("sudo test -e /var/lib/plumewatch/kept")

        start = subprocess.check_output(["partx", "-go", "START", "-n", "4", image])
        with image.open("r+b") as file:
            file.seek(int(start) * 512)
            file.write(bytes(image.stat().st_size - file.tell()))
        server.restart()
        heard.messages.clear()
        with booted(image, root, server.port, ssh_key):
            heard.wait("plumewatch/ridge_3/availability", b"online", PATIENCE)
