"""A node taking its settings: at boot from the card, and later over SSH."""

import itertools
import os
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from support.mosquitto import Mosquitto, tls_mosquitto

from plumewatch.errors import PlumewatchError
from plumewatch.firstboot import network
from plumewatch.firstboot.boot import confirm, take
from plumewatch.firstboot.partition import ERROR_FILE, BootPartition
from plumewatch.firstboot.remote import reconfigure
from plumewatch.firstboot.store import Store, read_files

WIFI = ["--wifi", "Ferme", "--country", "FR", "--wifi-password", "wifi-secret"]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "etc")


@pytest.fixture
def write(provision, boot):
    def write(*options):
        barn = ["--node", "barn", "--broker", "mqtt://barn:broker-secret@127.0.0.1:1", "--camera", "usb"]
        provision(boot, *barn, *options)

    return write


@pytest.fixture
def programs(monkeypatch):
    """What would have been run on the node. The one that starts with `programs.failing` fails."""

    class Programs(list):
        failing = "nothing"

    def run(*command):
        ran.append(" ".join(map(str, command)))
        if ran[-1].startswith(ran.failing):
            raise PlumewatchError("nmcli: no network with that name")
        return "wlan0 disconnected\n"

    ran = Programs()
    monkeypatch.setattr(network, "run", run)
    return ran


def test_secrets_leave_the_boot_partition(write, boot, store, tmp_path):
    write(*WIFI)
    os.link(boot / "plumewatch/system.toml", tmp_path / "undeleted")
    command = [sys.executable, "-m", "plumewatch.firstboot", "take", "--boot", boot, "--store", store.folder]
    subprocess.run(command, check=True)
    assert list(contents(boot)) == ["cmdline.txt"]
    assert set((tmp_path / "undeleted").read_bytes()) == {0}
    secrets = {name: text for name, text in contents(store.folder).items() if b"secret" in text}
    modes = {name: (store.folder / name).stat().st_mode & 0o777 for name in secrets}
    assert modes == {"plumewatch.toml": 0o640, "system/plumewatch-wifi.nmconnection": 0o600}


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("plumewatch.toml", b'"barn"\n', b"barn\n", "plumewatch.toml: not valid TOML"),
        ("plumewatch.toml", b"source", b"sorce", "sorce: unknown key"),
        ("plumewatch.toml", b'node = "barn"', b"", "node: missing"),
        ("plumewatch.toml", b"password =", b"password_file = 'absent' #", "absent: No such file"),
        ("system.toml", b"Ferme", b"Ferm\xe9", "system.toml: not UTF-8"),
        ("system.toml", b"wifi-secret", b"secret", "wifi.password: must be 8 to 63"),
        ("system.toml", b"version = 1", b"version = 2", "needs a newer Plumewatch"),
    ],
)
def test_wrong_card_leaves_a_reason_and_the_old_settings(write, boot, store, name, old, new, cause):
    write()
    take(BootPartition(boot), store)
    before = contents(store.folder)
    write(*WIFI)
    file = boot / "plumewatch" / name
    right = file.read_bytes()
    file.write_bytes(right.replace(old, new))
    with pytest.raises(PlumewatchError):
        take(BootPartition(boot), store)
    report = (boot / ERROR_FILE).read_text().replace(str(boot), "")
    assert cause in report and "secret" not in report
    assert contents(store.folder) == before

    # Corrected in Notepad, on a card that has been in a Mac.
    file.write_bytes(b"\xef\xbb\xbf" + right.replace(b"\n", b"\r\n"))
    (boot / "plumewatch/._system.toml").write_bytes(b"\0\5\26\7\xff")
    take(BootPartition(boot), store)
    assert list(contents(boot)) == ["cmdline.txt"] and (store.system / "country").exists()


def test_misnamed_network_settings_are_not_passed_over(write, boot, store):
    write(*WIFI)
    (boot / "plumewatch/system.toml").rename(boot / "plumewatch/system.toml.txt")
    with pytest.raises(PlumewatchError, match="rename it"):
        take(BootPartition(boot), store)


class PowerCut(BaseException):
    pass


def test_power_cut_at_any_step_loses_no_settings(write, boot, store, tmp_path, monkeypatch):
    write("--apn", "old")
    take(BootPartition(boot), store)
    write(*WIFI, "--camera", "yard=picamera")

    def after_boot(cut):
        card, etc = (
            shutil.copytree(folder, tmp_path / f"{cut}{folder.name}") for folder in (boot, store.folder)
        )
        steps = itertools.count()

        def step(_):
            if next(steps) == cut:
                raise PowerCut

        monkeypatch.setattr(os, "fsync", step)
        with suppress(PowerCut):
            take(BootPartition(card), Store(etc))
        count = next(steps)
        take(BootPartition(card), Store(etc))
        return count, (contents(card), contents(etc))

    count, whole = after_boot(None)
    assert count > 20 and b"yard" in whole[1]["plumewatch.toml"]
    assert "system/plumewatch-gsm.nmconnection" not in whole[1]
    for cut in range(count):
        assert after_boot(cut)[1] == whole, cut


def test_wrong_broker_password_is_explained_on_the_card(write, boot, store, tmp_path, programs):
    with Mosquitto(tmp_path / "broker", users={"barn": "another"}) as server:
        write("--broker", server.url, "--broker-password", "broker-secret")
        take(BootPartition(boot), store)
        with pytest.raises(PlumewatchError):
            confirm(BootPartition(boot), store, 0)
        report = (boot / ERROR_FILE).read_text()
        assert server.url in report and "wlan0 disconnected" in report and "secret" not in report
        server.users["barn"] = "broker-secret"
        server.restart()
        confirm(BootPartition(boot), store, 60)
    assert not (boot / ERROR_FILE).exists() and not store.unconfirmed.exists()


def test_certificates_travel_with_the_settings(write, boot, store, tmp_path):
    with tls_mosquitto(tmp_path) as url:
        write("--broker", url)
        (tmp_path / "barn.key").unlink()
        take(BootPartition(boot), store)
        confirm(BootPartition(boot), store, 60)
    assert list(contents(boot)) == ["cmdline.txt"] and (store.folder / "client.key").exists()


@pytest.fixture
def installed(write, boot, store, mosquitto, ssh_key):
    """The options of a node that is running."""
    options = ["--broker", mosquitto.url, *WIFI, "--ssh-key", f"{ssh_key}.pub"]
    write(*options)
    take(BootPartition(boot), store)
    return options


def test_remote_change_is_tried_before_it_is_kept(installed, write, boot, store, programs):
    write(*installed, "--wifi-password", "new-password")
    reconfigure(boot / "plumewatch", store, 60)
    assert programs[-2].endswith("plumewatch-wifi.nmconnection") and "restart" in programs[-1]
    assert b"new-password" in read_files(store.system)["plumewatch-wifi.nmconnection"]


@pytest.mark.parametrize(
    ("change", "failing"), [(["--broker", "127.0.0.1:1"], "nothing"), ([], "nmcli connection up")]
)
def test_remote_mistake_brings_the_old_network_back(installed, write, boot, store, programs, change, failing):
    before, programs.failing = contents(store.folder), failing
    write(*installed, "--wifi", "Mistyped", *change)
    with pytest.raises(PlumewatchError, match="old settings are kept"):
        reconfigure(boot / "plumewatch", store, 0)
    assert contents(store.folder) == before
    assert programs[-3] == f"{network.ACTIVATE} {store.system}"


def test_remote_change_cannot_lock_the_operator_out(installed, write, boot, store, programs):
    (store.system / "plumewatch-added-vpn.nmconnection").touch()
    for options, cause in [
        (installed[:-2], "no SSH key"),
        (installed, "lack the profile vpn"),
        ([*installed, "--node", "ridge"], "this node is barn"),
    ]:
        write(*options)
        with pytest.raises(PlumewatchError, match=cause):
            reconfigure(boot / "plumewatch", store, 0)
    assert not programs
